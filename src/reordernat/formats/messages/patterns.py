"""A pattern: text with placeholders and tags, but without selectors.

A placeholder becomes an inline code, so it survives translation by construction. One that stands for a count becomes
a sample number instead, since a model orders and inflects the words around a number better than around a name.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count, groupby

from reordernat.formats.markup import MarkupToken, build_segment, find_unpaired_tags
from reordernat.formats.messages.message import Escape, Message, combine_messages, create_constant
from reordernat.text.segment import REPLACED_CHARACTERS, InlineCodeKind, Segment

COUNT = "#"
"""The `value` of an OBJECT token that stands for a count."""
SEPARATOR = "|"
"""The `value` of a POINT token that ends a segment, as `<br>` does."""

_PRINTF_SPECIFIER = r"[-+#0,]{0,4}(?:\d{1,4}|\*)?(?:\.(?:\d{1,4}|\*))?(?:hh|ll|[hlqz])?[A-Za-z@]"
_PLACEHOLDER = "|".join(
    [
        r"(?<!`)`++[^`\n]++`++",  # Markdown's code spans
        r"\{\{\{[^{}]*+\}\}\}",  # Mustache
        r"[$%#]?\{(?:[^{}]|\{[^{}]*+\})*+\}",  # ICU, Java, i18next, Rails and JavaScript
        r"\$t\((?:[^()]|\([^()]*+\))*+\)",  # i18next's nesting
        r"\$[\w@]++\$|\$\d(?![\d.,]?\d)",  # Chrome
        r"@(?:\.\w++)?:(?:\([\w.-]++\)|\w++(?:[.-]\w++)*+)",  # Vue I18n's links
        r"%(?:\d{1,3}\$)?(?:#@\w++@|arg\b)",  # Apple's substitutions
        r"%[A-Za-z_]\w{2,}+%",  # Symfony
        rf"%(?:\d{{1,3}}\$|\(\w++\)|<\w*+>?)?{_PRINTF_SPECIFIER}",  # printf and strftime
        r"<(?:code|kbd|samp|var)>[^<]*+</(?:code|kbd|samp|var)>",
    ]
)
_INTERVAL = r"(?:[\[\]] ?-?\w++ ?, ?[-+]?[\w*]++ ?[\[\]]|\{\d++\})"
_SYNTAX = re.compile(
    # Vue I18n and Symfony separate plural forms by `|`, and Symfony starts each with an interval.
    rf"%%|(?P<separator>\|(?: ?{_INTERVAL}(?= ))?|^[\[\]]-?\w++,[-+]?[\w*]++[\[\]])|(?P<placeholder>{_PLACEHOLDER})"
    r"|<(?P<slash>/?)(?P<tag>\w[\w:.-]*+)(?:\s[^<>]*+|/)?>"
)
_COUNT_PLACEHOLDER = re.compile(
    r"#|%(?:\d+\$)?,?(?:l?l?[diu]|arg)|%count%|%?\{\{? ?\$?(?:count|\w+, ?number) ?\}\}?", re.IGNORECASE
)
_UNNUMBERED_PLACEHOLDER = re.compile(rf"%(?!n){_PRINTF_SPECIFIER}|%#@\w+@|\{{\}}")
_BLOCK_ELEMENTS = frozenset("br p div li ul ol dl dt dd h1 h2 h3 h4 h5 h6 hr table tr td th blockquote".split())  # noqa: SIM905
_DATE_PATTERN = re.compile(r"(?=.*([yYMdDEHhL])\1)(?:(?:([yYMdDEHhLmsSaAzZ])\2*+)(?:[\W\d]++|$))++")
_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[^\x00-\x7f])|[^\W\d_\x00-\u0fff]")
_WRAPPED_LINE_END = re.compile(r"(?<=[^\n]{39}[\w,])\n(?=[a-z])")
_NUMBER = re.compile(r"(\d+)")
_TEXT_DIRECTIONS = ("ltr", "rtl")
_RESERVED_CHARACTERS = "{}|"
_FIRST_SAMPLE_NUMBER = 7


def create_text_token(text: str) -> MarkupToken:
    return MarkupToken(None, text, text)


def count_placeholders(text: str) -> int:
    return sum(match.lastgroup == "placeholder" for match in _SYNTAX.finditer(text))


def parse_pattern(tokens: Iterable[MarkupToken], escape: Escape = str, escape_text: Escape = str) -> Message:
    """Return the message of `tokens`, whose text may include placeholders and tags.

    `escape_text` is the escaping of the message syntax, and applies to text alone. `escape` is that of the file
    format, and applies to everything but the tokens that are codes already.
    """
    tokens = _tokenize_syntax(tokens, escape)
    escape_both = partial(_apply_escapes, escape_text, escape)
    messages = []
    for is_separator, part in _split_at_separators(tokens):
        if is_separator:
            messages.append(create_constant(part[0].raw))
        else:
            messages.append(_build_message(part, escape_both))
    return messages[0] if len(messages) == 1 else combine_messages(messages)


def _apply_escapes(first: Escape, second: Escape, text: str) -> str:
    return second(first(text))


def _tokenize_syntax(tokens: Iterable[MarkupToken], escape: Escape) -> list[MarkupToken]:
    result: list[MarkupToken] = []
    for is_text, group in groupby(tokens, key=lambda token: token.is_text):
        run = list(group)
        result += _tokenize_text("".join(token.value for token in run), escape) if is_text else run
    # A tag without any counterpart, as in "Usage: open <file>", functions as a word.
    end_tag_names = {token.value for token in result if token.kind is InlineCodeKind.END}
    return [
        token._replace(kind=InlineCodeKind.OBJECT)
        if token.kind is InlineCodeKind.START and token.value.startswith("<") and token.value not in end_tag_names
        else token
        for token in result
    ]


def _tokenize_text(text: str, escape: Escape) -> Iterator[MarkupToken]:
    offset = 0
    for match in _SYNTAX.finditer(text):
        if match["placeholder"]:
            kind, value = InlineCodeKind.OBJECT, match[0]
        elif match["separator"] or (match["tag"] or "").lower() in _BLOCK_ELEMENTS:
            kind, value = InlineCodeKind.POINT, SEPARATOR
        elif match["tag"]:
            kind = InlineCodeKind.END if match["slash"] else InlineCodeKind.START
            kind, value = InlineCodeKind.OBJECT if match[0].endswith("/>") else kind, f"<{match['tag']}"
        else:
            continue
        if match.start() > offset:
            yield create_text_token(text[offset : match.start()])
        yield MarkupToken(kind, escape(match[0]), value)
        offset = match.end()
    if offset < len(text):
        yield create_text_token(text[offset:])


def _split_at_separators(tokens: list[MarkupToken]) -> Iterator[tuple[bool, list[MarkupToken]]]:
    """Yield each separator alone and the tokens between them. A tag that is then unpaired is a separator too."""
    if all(token.kind in (None, InlineCodeKind.OBJECT) for token in tokens):
        yield False, tokens
        return
    for is_separator, group in groupby(tokens, key=lambda token: not token.is_text and token.value == SEPARATOR):
        part = list(group)
        separator_indices = range(len(part)) if is_separator else sorted(find_unpaired_tags(part))
        start = 0
        for index in [*separator_indices, len(part)]:
            if start < index:
                yield False, part[start:index]
            if index < len(part):
                yield True, [part[index]]
            start = index + 1


def _build_message(tokens: Sequence[MarkupToken], escape: Escape) -> Message:
    text = " ".join(token.value for token in tokens if token.is_text)
    if not _WORD.search(text) or _DATE_PATTERN.fullmatch(text) or text in _TEXT_DIRECTIONS:
        return create_constant(_serialize_tokens(tokens, escape))
    used_numbers = set(_NUMBER.findall(text))
    unused_numbers = (str(number) for number in count(_FIRST_SAMPLE_NUMBER) if str(number) not in used_numbers)
    counts_by_number = {}
    segment_tokens = []
    for index, token in enumerate(tokens):
        if token.is_text:
            for line_index, line in enumerate(_WRAPPED_LINE_END.split(token.value) if "\n" in text else [token.value]):
                if line_index:
                    segment_tokens += [create_text_token(" "), MarkupToken(InlineCodeKind.LINE_BREAK, "")]
                segment_tokens.append(create_text_token(line))
        elif _is_standalone_count(tokens, index):
            counts_by_number[number := next(unused_numbers)] = token
            segment_tokens.append(create_text_token(number))
        else:
            segment_tokens.append(token)
    return Message([build_segment(segment_tokens)], partial(_render_pattern, tokens, counts_by_number, escape))


def _is_standalone_count(tokens: Sequence[MarkupToken], index: int) -> bool:
    """Return whether the token is a count that cannot merge with adjacent text into another number or a name."""
    if tokens[index].kind is not InlineCodeKind.OBJECT or not _COUNT_PLACEHOLDER.fullmatch(tokens[index].value):
        return False
    # Only the nearest tokens matter, and a run of tags longer than this is rare.
    ignored_kinds = (InlineCodeKind.START, InlineCodeKind.END, InlineCodeKind.POINT)
    before = next((token for token in tokens[max(index - 4, 0) : index][::-1] if token.kind not in ignored_kinds), None)
    after = next((token for token in tokens[index + 1 : index + 5] if token.kind not in ignored_kinds), None)
    starts_word = index < 4 if before is None else before.is_text and before.value[-1:] in " (\n"
    if after is None:
        return starts_word and index + 5 >= len(tokens)
    return starts_word and after.is_text and bool(re.match(r"[ )\n]|[.,:!?](?!\S)|(?:st|nd|rd|th)\b", after.value))


def _render_pattern(
    source_tokens: Sequence[MarkupToken],
    counts_by_number: dict[str, MarkupToken],
    escape: Escape,
    translations: Sequence[Segment],
) -> str:
    """Return the translation, or the source if the translation would change what the application interprets."""
    tokens = list(_restore_tokens(translations[0], counts_by_number))
    source_codes = [token for token in source_tokens if not token.is_text]
    source_text = "\0".join(token.value for token in source_tokens if token.is_text)
    text = "\0".join(token.value for token in tokens if token.is_text)
    reserved_characters = _RESERVED_CHARACTERS + "%" * any(code.value.startswith("%") for code in source_codes)
    if (
        Counter(token.raw for token in tokens if not token.is_text) != Counter(code.raw for code in source_codes)
        or any(text.count(character) != source_text.count(character) for character in reserved_characters)
        or len(_SYNTAX.findall(text)) > len(_SYNTAX.findall(source_text))
    ):
        return _serialize_tokens(source_tokens, escape)
    # The arguments of `%s` and `%d` are consumed in order.
    unnumbered_codes = [code for code in source_codes if _UNNUMBERED_PLACEHOLDER.fullmatch(code.value)]
    if len(unnumbered_codes) > 1:
        raws, remaining = {code.raw for code in unnumbered_codes}, iter(unnumbered_codes)
        tokens = [next(remaining) if not token.is_text and token.raw in raws else token for token in tokens]
    return _serialize_tokens(tokens, escape)


def _restore_tokens(segment: Segment, counts_by_number: dict[str, MarkupToken]) -> Iterator[MarkupToken]:
    """Yield the text and codes of `segment`, with each sample number replaced by its placeholder."""

    def split_text(text: str) -> Iterator[MarkupToken]:
        for part in _NUMBER.split(text) if counts_by_number else [text]:
            yield counts_by_number.get(part) or create_text_token(part)

    offset = 0
    for code in segment.inline_codes:
        text = segment.text[offset : code.offset]
        if code.kind is InlineCodeKind.LINE_BREAK:
            yield from split_text(text.removesuffix(" ") + "\n")
        else:
            yield from split_text(text)
            yield MarkupToken(code.kind, code.raw)
        offset = code.offset + (code.kind in REPLACED_CHARACTERS)
    yield from split_text(segment.text[offset:])


def _serialize_tokens(tokens: Iterable[MarkupToken], escape: Escape) -> str:
    return "".join(
        escape("".join(token.value for token in group)) if is_text else "".join(token.raw for token in group)
        for is_text, group in groupby(tokens, key=lambda token: token.is_text)
    )
