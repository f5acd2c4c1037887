"""SRT and WebVTT subtitles. A segment is the cue lines that one sentence spans."""

import html
import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import regex

from reordernat.fileio.encoding import SIMPLIFY_PUNCTUATION
from reordernat.formats.base import Document, FormatOptions, TextFormat
from reordernat.formats.html_tokenizer import unescape
from reordernat.formats.markup import MarkupToken, build_segment, find_unpaired_tags, serialize_segment
from reordernat.formats.subtitle_parsing import CueLine, iter_cue_lines, remove_tags
from reordernat.text.characters import SENTENCE_TERMINALS
from reordernat.text.line_breaking import find_line_breaks, wrap_segment
from reordernat.text.segment import InlineCode, InlineCodeKind, Segment, get_line_separator, join_lines, split_lines

MAX_LINE_WIDTH = 42
"""The customary limit, in characters. A cue whose lines are within it is wrapped to stay within it."""
_MAX_LINES_PER_SEGMENT = 12
_LINE_ENDING = re.compile(r"(\r{0,2}\n|\r)")
_SENTENCE_END = regex.compile(rf"[{SENTENCE_TERMINALS}…\])][\p{{Pe}}\p{{Pf}}\"']*\s*$")
_INTERRUPTION = re.compile(r"[-–—♪♫]")
_UNFINISHED_END = regex.compile(r"(?:[,;]|(?<!\w)\p{Ll}{1,3})$")
"""A comma, or a word as short as articles and prepositions are."""
_FIRST_WORD = regex.compile(r"\W{0,3}(\p{Lu}\w*+)")
_CAPITALIZED_INNER_WORD = regex.compile(r"(?<=\p{Ll},? )\p{Lu}\w*+")
_LANGUAGE_HEADER = re.compile(r"(Language:[ \t]*)[\w-]+")


class _Skeleton(NamedTuple):
    lines: list[str]
    line_endings: list[str]
    cue_lines: list[CueLine]
    groups: list[list[int]]
    """The indices in `cue_lines` of the lines of each segment."""
    repeats: dict[int, int]
    """For a line that a rolling caption carries over from the previous cue, the index of its first occurrence."""


class _SubtitleFormat(TextFormat[_Skeleton]):
    is_webvtt: bool

    @abstractmethod
    def escape(self, text: str) -> str: ...

    @abstractmethod
    def unescape(self, raw: str) -> str: ...

    def parse_text(self, text: str, options: FormatOptions) -> Document[_Skeleton]:
        parts = _LINE_ENDING.split(text)
        lines, line_endings = parts[::2], [*parts[1::2], ""]
        cue_lines = list(iter_cue_lines(lines, self.unescape, is_webvtt=self.is_webvtt))
        if self.is_webvtt and options.target_lang:
            for index, line in enumerate(lines[: cue_lines[0].line_index] if cue_lines else lines):
                if not line:
                    break
                if header := _LANGUAGE_HEADER.fullmatch(line):
                    lines[index] = header[1] + options.target_lang.replace("_", "-")
        repeats = _find_repeats(cue_lines)
        groups = list(_group_by_sentence(cue_lines, repeats.keys()))
        segments = [_join_cue_lines([cue_lines[index] for index in group]) for group in groups]
        return Document(segments, _Skeleton(lines, line_endings, cue_lines, groups, repeats))

    def render_text(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> str:
        lines, line_endings, cue_lines, groups, repeats = document.skeleton
        targets: dict[int, list[Segment]] = {}
        for group, source, translation in zip(groups, document.segments, translations, strict=True):
            if translation != source:
                fixed_tags = _find_fixed_tags([cue_lines[index] for index in group])
                for index, tag_indices, target in zip(group, fixed_tags, split_lines(translation), strict=True):
                    targets[index] = [_insert_tags(target, cue_lines[index], tag_indices)]
        for index, original_index in repeats.items():
            if original_index in targets:
                line, (target,) = cue_lines[index], targets[original_index]
                is_identical = line.tokens == cue_lines[original_index].tokens
                targets[index] = [target if is_identical else _insert_tags(Segment(target.text), line, _get_tags(line))]
        if not repeats:  # The lines of a rolling caption scroll one by one, so they must stay as they are.
            self._wrap_cues(cue_lines, targets)

        texts_by_line: defaultdict[int, list[str]] = defaultdict(list)
        for index, line in enumerate(cue_lines):
            if index in targets:
                line_ending = line_endings[line.line_index] or line_endings[0]
                text = line_ending.join(serialize_segment(target, self.escape) for target in targets[index])
                texts_by_line[line.line_index] += [line.prefix, text, line.suffix]
            else:
                texts_by_line[line.line_index].append(line.raw)
        return "".join(
            "".join(texts_by_line.get(index, line)) + line_endings[index] for index, line in enumerate(lines)
        )

    def _measure_width(self, raw: str) -> int:
        return len(self.unescape(remove_tags(raw)))

    def _wrap_cues(self, cue_lines: Sequence[CueLine], targets: dict[int, list[Segment]]) -> None:
        """Break the translation of a cue anew, into more lines if necessary, if only it exceeds MAX_LINE_WIDTH."""
        for _, cue in groupby(range(len(cue_lines)), key=lambda index: cue_lines[index].cue_index):
            indices = [index for index in cue if cue_lines[index].tokens]
            if any(self._measure_width(cue_lines[index].raw) > MAX_LINE_WIDTH for index in indices):
                continue
            for paragraph in _split_paragraphs(cue_lines, indices, targets.keys()):
                lines = [targets[index][0] for index in paragraph]
                prefix_widths = [self._measure_width(cue_lines[index].prefix) for index in paragraph]
                suffix_widths = [self._measure_width(cue_lines[index].suffix) for index in paragraph]
                widths = map(sum, zip(prefix_widths, [len(line.text) for line in lines], suffix_widths, strict=True))
                if max(widths) > MAX_LINE_WIDTH:
                    margins = prefix_widths[0], suffix_widths[-1]
                    lines = wrap_segment(join_lines(lines), MAX_LINE_WIDTH, len(lines), margins) or lines
                    targets.update({index: [line] for index, line in zip(paragraph, lines, strict=False)})
                    targets[paragraph[-1]] += lines[len(paragraph) :]


class SrtFormat(_SubtitleFormat):
    """SRT has no escapes. A translation cannot form a tag, since the source's tags never reach the model."""

    is_webvtt = False
    encoding_errors = SIMPLIFY_PUNCTUATION

    def escape(self, text: str) -> str:
        return text

    def unescape(self, raw: str) -> str:
        return raw


class WebVttFormat(_SubtitleFormat):
    is_webvtt = True
    encoding_errors = "xmlcharrefreplace"

    def escape(self, text: str) -> str:
        return html.escape(text, quote=False)

    def unescape(self, raw: str) -> str:
        return unescape(raw).replace("\n", " ").replace("\r", " ")  # A line break would end the cue.


def _find_repeats(cue_lines: Sequence[CueLine]) -> dict[int, int]:
    """Find the lines with which a cue repeats the end of the previous one, before it adds a line or instead of that."""
    indices = (index for index, line in enumerate(cue_lines) if line.text)
    cues = [list(cue) for _, cue in groupby(indices, key=lambda index: cue_lines[index].cue_index)]
    repeats: dict[int, int] = {}
    for previous_cue, cue in pairwise(cues):
        for count in range(min(len(previous_cue), len(cue), 3), 0, -1):
            pairs = list(zip(cue, previous_cue[-count:], strict=False))
            if all(cue_lines[index].text == cue_lines[other].text for index, other in pairs):
                repeats |= {index: repeats.get(other, other) for index, other in pairs}
                break
    # In ordinary subtitles, too, a line is sometimes said twice. In rolling captions, every line is repeated.
    return repeats if 3 * len(repeats) >= len(cues) else {}


def _continues_sentence(previous: CueLine, line: CueLine, capitalized_words: Set[str]) -> bool:
    """`capitalized_words` are those that the file capitalizes within a sentence: names and, in German, nouns."""
    text = previous.text
    if line.starts_sentence or _SENTENCE_END.search(text[-20:]) or _INTERRUPTION.search(remove_tags(previous.suffix)):
        return False
    if line.cue_index == previous.cue_index or _UNFINISHED_END.search(text[-5:]):
        return True
    # A sign or a title has no final punctuation, so only capitalization shows that the next cue is a new sentence.
    if text.isupper() or line.text.isupper():
        return text.isupper() and line.text.isupper()
    first_word = _FIRST_WORD.match(line.text)
    return not first_word or (len(first_word[1]) > 1 and first_word[1] in capitalized_words)


def _group_by_sentence(cue_lines: Sequence[CueLine], repeated_indices: Set[int]) -> Iterator[list[int]]:
    """Yield the indices of the lines that each sentence spans, within one cue or across several."""
    capitalized_words = {word for line in cue_lines for word in _CAPITALIZED_INNER_WORD.findall(line.text)}
    group: list[int] = []
    for index, line in enumerate(cue_lines):
        if index in repeated_indices or not (line.text or line.starts_sentence):
            continue
        if len(group) == _MAX_LINES_PER_SEGMENT or (
            group and not _continues_sentence(cue_lines[group[-1]], line, capitalized_words)
        ):
            yield group
            group = []
        if line.text:
            group.append(index)
    if group:
        yield group


def _get_tags(line: CueLine) -> set[int]:
    return {index for index, token in enumerate(line.tokens) if not token.is_text}


def _find_fixed_tags(group: Sequence[CueLine]) -> list[set[int]]:
    """Return, for each line, the indices of the tags that must not leave it, as they would with their words.

    Those are all the tags of a line with timestamps, and any tag that has no counterpart.
    """
    fixed_tags = [_get_tags(line) if line.has_timestamps else set() for line in group]
    locations = [
        (rank, index) for rank, line in enumerate(group) for index in sorted(_get_tags(line) - fixed_tags[rank])
    ]
    tags = [group[rank].tokens[index] for rank, index in locations]
    unpaired = find_unpaired_tags(tags)
    for tag_index, (rank, index) in enumerate(locations):
        if tag_index in unpaired or (len(group) > 1 and tags[tag_index].kind is InlineCodeKind.POINT):
            fixed_tags[rank].add(index)
    return fixed_tags


def _join_cue_lines(group: Sequence[CueLine]) -> Segment:
    tokens: list[MarkupToken] = []
    for line, fixed_tags in zip(group, _find_fixed_tags(group), strict=True):
        if tokens:
            tokens += [MarkupToken(None, "", get_line_separator(line.text)), MarkupToken(InlineCodeKind.LINE_BREAK, "")]
        tokens += [token for index, token in enumerate(line.tokens) if index not in fixed_tags]
    return build_segment(tokens)


def _insert_tags(target: Segment, line: CueLine, tag_indices: Set[int]) -> Segment:
    """Insert tags of `line` in their order, at the word boundaries of `target` that are proportionally nearest."""
    if not tag_indices:
        return target
    text, source_text = target.text, line.text
    offsets = [0, *accumulate(len(token.value) * token.is_text for token in line.tokens)]
    inner_offsets = sorted({offsets[index] for index in tag_indices} - {0, len(source_text)})
    boundaries = [0, *inner_offsets, len(source_text)]
    word_starts = find_line_breaks(text, [stop - start for start, stop in pairwise(boundaries)])
    if word_starts is None:
        word_starts = [offset * len(text) // len(source_text) for offset in inner_offsets]
    target_offsets = {0: 0, len(source_text): len(text)}
    for offset, word_start in zip(inner_offsets, word_starts, strict=True):
        is_before_space = source_text[offset].isspace() and text[word_start - 1 : word_start].isspace()
        target_offsets[offset] = word_start - is_before_space
    codes = [
        InlineCode(InlineCodeKind.POINT, target_offsets[offsets[index]], line.tokens[index].raw)
        for index in sorted(tag_indices)
    ]
    return target._replace(inline_codes=tuple(sorted([*target.inline_codes, *codes], key=lambda code: code.offset)))


def _split_paragraphs(
    cue_lines: Sequence[CueLine], indices: Sequence[int], translated: Set[int]
) -> Iterator[list[int]]:
    """Yield the runs of translated lines of one cue between which words may move: those of one speaker and style."""
    paragraph: list[int] = []
    for index in indices:
        line = cue_lines[index]
        if paragraph:
            previous = cue_lines[paragraph[-1]]
            has_same_tags = (previous.prefix, previous.suffix) == (line.prefix, line.suffix) and not remove_tags(
                line.prefix + line.suffix
            )
            is_full = len(paragraph) == _MAX_LINES_PER_SEGMENT
            is_joined = has_same_tags or not (previous.suffix + line.prefix).strip()
            if line.starts_sentence or not is_joined or index not in translated or is_full:
                yield paragraph
                paragraph = []
        if index in translated:
            paragraph.append(index)
    if paragraph:
        yield paragraph
