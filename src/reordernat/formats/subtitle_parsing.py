"""Finding the cues of an SRT or WebVTT file, and the text, tags and speaker of each of their lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from reordernat.errors import InputError
from reordernat.formats.markup import MarkupToken, find_unpaired_tags
from reordernat.text.segment import InlineCodeKind

_TIMESTAMP = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,6})|:\d{3})?"
_TIMING = re.compile(rf"\s*+{_TIMESTAMP}\s*+-->\s*+{_TIMESTAMP}(?:\s.*)?")
_MALFORMED_TIMING = re.compile(r"\s*+\d++:\d++:\d++[,.]\d{3}|(?=.*-->).*\d:\d\d[:.,]\d")
_END_OF_FILE = "\x1a"
"""Ctrl-Z, which DOS editors append."""
_MAX_PAUSE_SECONDS = 2.0
"""A longer pause between two cues ends a sentence."""

_TAG = re.compile(
    r"(<rt\b[^<>]*+>[^<]*+(?:</rt>)?|<(?:/?[A-Za-z]|\d++:)[^<>]*+>|\{\\[^{}]*+\}|\{/?[biu]\}|\{[Yy]:[^{}]*+\})"
)
_ELEMENT_TAG = re.compile(r"[<{](/?)([A-Za-z]++)(?!:)")
_STYLE_SWITCH = re.compile(r"\{\\([bius])([01])\}")
_TIMESTAMP_TAG = re.compile(r"<\d++:")
_SRT_LINE_BREAK = re.compile(r"(?=\\N|<br ?/?>)|(?<=\\N)|(?<=<br>)|(?<=<br/>)|(?<=<br />)")
_SECOND_VOICE = re.compile(r"(?=<v[ .\t])")
_LABEL_END = r"(?: #?\d{1,2})?(?: ?[(\[][^()\[\]]{1,20}[)\]])?:(?:\s++|$)"
_SPEAKER_PREFIX = regex.compile(
    r"\s*+(?P<mark>(?:[-–—](?!\d)|>>|&gt;&gt;|[♪♫])[-–—>♪♫]*+\s*+)?"
    rf"(?P<label>\p{{Lu}}[\p{{Lu}}.'’-]{{1,20}}+(?: \p{{Lu}}[\p{{Lu}}.'’-]{{1,20}}+)?{_LABEL_END})?"
)
_SENTENCE_START = regex.compile(
    rf"\[|\([^()]*+\)(?!\s*+\p{{Ll}})|(?:\p{{Lu}}[\p{{Ll}}.]{{1,20}}+ ?){{1,2}}{_LABEL_END}"
)
"""A sound, or a label such as `Mary:`. Unlike a label in capitals, that may be a word, so it is translated."""
_POSITION_TAG = re.compile(r"<v[ .\t]|\\an?\d|\\pos\(")
_LINE_SUFFIX = regex.compile(r"(?r)\s*+(?:--++|[-–—♪♫]++)?\s*+\Z")


class CueLine(NamedTuple):
    """A displayed line. A line of the file has several if it contains a `\\N` or a second voice."""

    line_index: int
    cue_index: int
    prefix: str
    tokens: list[MarkupToken]
    suffix: str
    """The prefix and the suffix are copied: a speaker's dash or label, and the tags around the whole line."""
    starts_sentence: bool
    """Whether it follows a pause, or has a new speaker."""

    @property
    def text(self) -> str:
        return "".join(token.value for token in self.tokens if token.is_text)

    @property
    def has_timestamps(self) -> bool:
        return any(not token.is_text and _TIMESTAMP_TAG.match(token.raw) for token in self.tokens)

    @property
    def raw(self) -> str:
        return self.prefix + "".join(token.raw for token in self.tokens) + self.suffix


def remove_tags(raw: str) -> str:
    return _TAG.sub("", raw)


def iter_cue_lines(lines: Sequence[str], unescape: Callable[[str], str], *, is_webvtt: bool) -> Iterator[CueLine]:
    """Yield the lines of all cues. The `raw` texts of those with one `line_index` concatenate to that line."""
    for index, cue_index, follows_pause in _find_cue_text(lines, is_webvtt=is_webvtt):
        for rank, part in enumerate((_SECOND_VOICE if is_webvtt else _SRT_LINE_BREAK).split(lines[index])):
            if not is_webvtt and part.startswith(("\\N", "<br>", "<br/>", "<br />")):
                yield CueLine(index, cue_index, part, [], "", starts_sentence=False)
            else:
                yield _parse_cue_line(index, cue_index, part, follows_pause and not rank, unescape)


def _parse_seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _find_cue_text(lines: Sequence[str], *, is_webvtt: bool) -> Iterator[tuple[int, int, bool]]:
    """Yield the index of each line of cue text, that of its cue, and whether it follows a pause."""
    if is_webvtt and not re.match(r"WEBVTT(\s|$)", lines[0]):
        raise InputError("line 1: a WebVTT file starts with WEBVTT")
    state, cue_index, previous_end_time, follows_pause = "comment" if is_webvtt else "between", -1, 0.0, True
    for index, line in enumerate(lines):
        precedes_timing = index + 1 < len(lines) and "-->" in lines[index + 1]
        if not line.strip().strip(_END_OF_FILE):
            state = "cue" if is_webvtt and state == "cue" and line else "between"
        elif timing := _TIMING.fullmatch(line):
            follows_pause = _parse_seconds(*timing.groups()[:4]) - previous_end_time > _MAX_PAUSE_SECONDS
            state, cue_index, previous_end_time = "cue", cue_index + 1, _parse_seconds(*timing.groups()[4:])
        elif state != "comment" and _MALFORMED_TIMING.match(line):
            raise InputError(f"line {index + 1}: cannot parse this cue's timing")
        elif state == "between" and is_webvtt and re.match(r"(NOTE|STYLE|REGION)(\s|$)", line):
            state = "comment"
        elif not is_webvtt and line.strip(f" \t\ufeff{_END_OF_FILE}").isdigit() and (precedes_timing or state != "cue"):
            pass  # A cue number. The blank line before it, or the cue after it, may be missing.
        elif state == "cue" or (state == "between" and not (precedes_timing and _TIMING.fullmatch(lines[index + 1]))):
            if cue_index < 0 and not precedes_timing:
                raise InputError(f"line {index + 1}: this text is in no cue; a timing line must come before it")
            # Players show the text after a blank line as part of the cue before it.
            yield index, cue_index, follows_pause or state == "between"
            state, follows_pause = "cue", False


def _create_tag_token(raw: str) -> MarkupToken:
    if raw.startswith("<rt"):
        return MarkupToken(InlineCodeKind.SUFFIX, raw)
    if tag := _ELEMENT_TAG.match(raw):
        return MarkupToken(InlineCodeKind.END if tag[1] else InlineCodeKind.START, raw, tag[2].lower())
    if switch := _STYLE_SWITCH.fullmatch(raw):
        return MarkupToken(InlineCodeKind.START if switch[2] == "1" else InlineCodeKind.END, raw, switch[1])
    return MarkupToken(InlineCodeKind.POINT, raw)


def _parse_cue_line(
    line_index: int, cue_index: int, line: str, follows_pause: bool, unescape: Callable[[str], str]
) -> CueLine:
    tokens = [
        _create_tag_token(part) if index % 2 else MarkupToken(None, part, unescape(part))
        for index, part in enumerate(_TAG.split(line))
        if part
    ]
    prefix, suffix, has_speaker = "", "", False
    # A dash and a tag can be in either order, so both are removed twice.
    for _ in range(2):
        outer_start, tokens, outer_end = _split_outer_tags(tokens)
        prefix, suffix = prefix + outer_start, outer_end + suffix
        if tokens and tokens[0].is_text:
            match = _SPEAKER_PREFIX.match(tokens[0].raw)
            prefix, raw = prefix + match[0], tokens[0].raw[match.end() :]
            has_speaker |= bool(match["mark"] or match["label"])
            tokens[0] = MarkupToken(None, raw, unescape(raw))
        if tokens and tokens[-1].is_text:
            ending = _LINE_SUFFIX.search(tokens[-1].raw.rstrip(_END_OF_FILE))
            suffix, raw = tokens[-1].raw[ending.start() :] + suffix, tokens[-1].raw[: ending.start()]
            tokens[-1] = MarkupToken(None, raw, unescape(raw))
        tokens = [token for token in tokens if token.raw]
    cue_line = CueLine(line_index, cue_index, prefix, tokens, suffix, follows_pause or has_speaker)
    if _POSITION_TAG.search(prefix) or _SENTENCE_START.match(cue_line.text):
        return cue_line._replace(starts_sentence=True)
    return cue_line


def _split_outer_tags(tokens: list[MarkupToken]) -> tuple[str, list[MarkupToken], str]:
    """Return the source text of the tags that style or position a whole line, on either side of the other tokens."""
    indices = [
        index
        for index, token in enumerate(tokens)
        if (token.is_text and token.value.strip()) or token.kind is InlineCodeKind.SUFFIX
    ]
    if not indices:
        return "".join(token.raw for token in tokens), [], ""
    first, last = indices[0], indices[-1]
    # An outer tag that pairs with one inside the line encloses only some of its words, and moves with them.
    unpaired_kinds = [tokens[first + index].kind for index in find_unpaired_tags(tokens[first : last + 1])]
    for _ in range(unpaired_kinds.count(InlineCodeKind.END)):
        first -= first > 0 and tokens[first - 1].kind is InlineCodeKind.START and tokens[first - 1].value != "v"
    for _ in range(unpaired_kinds.count(InlineCodeKind.START)):
        last += last + 1 < len(tokens) and tokens[last + 1].kind is InlineCodeKind.END
    prefix, suffix = ("".join(token.raw for token in part) for part in (tokens[:first], tokens[last + 1 :]))
    return prefix, tokens[first : last + 1], suffix
