"""From the tokens of a paragraph, heading or table cell to its segment."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from reordernat.formats.base import FormatOptions
from reordernat.formats.formulas import find_formula
from reordernat.formats.markdown.embedded import EmbeddedText
from reordernat.formats.markdown.inline_tokenizer import InlineTokenizer, Token, TokenKind, has_letters
from reordernat.formats.markdown.syntax import TEMPLATE_TAG, Event
from reordernat.formats.markup import MarkupToken, build_segment
from reordernat.text.characters import is_sentence_terminal
from reordernat.text.segment import InlineCodeKind, Segment
from reordernat.text.wrapping import get_word_separator

_ATTRIBUTE_LIST = r"\{:? *+(?:[#.][\w\\-]|[\w-]++=)[^{}\n]*+\}"
_EXTENSION = re.compile(
    rf"(?P<attributes>{_ATTRIBUTE_LIST})|(?P<footnote>\[\^[^\s\[\]]++\])|{TEMPLATE_TAG}"
    r"|(?<![\w/])(?:https?://|www\.)[^\s<(]*(?:\([^\s<()]*+\)[^\s<(]*)*(?<![?!.,:;*_~)\]'\"])"
    r"|(?<![\w/])https?://[^\s<(]*+\([^\s<()]*+\)"
    r"|\[\[[^\[\]\n]++\]\]|(?<![\w:]):(?:[a-z][\w+-]*+|[+-]1):(?!\w)|(?<![\w+])\+\+\w++(?:[+-](?:\w++|\"[^\"\n]++\"))*+\+\+"
    r"|(?<![\w^~])\w*+(?:(?:\^[^\s^]{1,30}+\^(?!\^)|~[^\s~]{1,30}+~(?!~))\w*+)++"
    r"|\\\((?:(?!\\[()]).)*+\\\)"
)
"""In text: attribute lists, undefined footnotes, template tags, URLs, wiki links, emoji, keys, x^2^, LaTeX."""
_PAIRED_EXTENSION = re.compile(r"(?<![\w=^])(==|\^\^)(?=\w)(?:(?!\1|\|).)++(?<=\S)(\1)(?![\w=^])", re.DOTALL)
"""Marked and inserted text."""
_EXTENSION_KINDS = {"attributes": TokenKind.SEPARATOR, "footnote": TokenKind.SUFFIX, None: TokenKind.OBJECT}
_LIST_MARKER = re.compile(r"(?<=    )(?:[-*+]|\d{1,2}\.) |(?:(?<=\n)|(?<=  ))(?:[a-z#]|\d{1,2})[.)] ")
_TABLE_PIPE = re.compile(r"(?<!\\)\|")


class InlineContent(NamedTuple):
    """A segment with its range in the source. The `raw` of each code is an index into `code_tokens`."""

    start: int
    end: int
    segment: Segment
    code_tokens: Sequence[Token]
    separators: Sequence[Token]
    """One for each line break in the segment."""
    escapes: dict[str, str]
    """The source's spelling of each character that it never writes literally."""
    line_prefix: str | None
    """If the source is hard-wrapped: its line ending, and the container markers that start the next line."""
    context: str
    """The name of the enclosing block, or "Image"."""
    label_token: Token | None = None
    """For an image whose description is also its reference: the markup after the description."""


class InlineParser:
    """Parses runs of inline events, and collects the text that is nested in their markup."""

    def __init__(self, source: str, masked_source: str, options: FormatOptions) -> None:
        self._source = source
        self._masked_source = masked_source
        self._options = options
        self.embedded_texts: list[EmbeddedText] = []
        self.image_descriptions: list[InlineContent] = []

    def parse(self, events: Sequence[Event], context: str) -> InlineContent | None:
        """Return the content of `events`, or None if there are no words."""
        tokenizer = InlineTokenizer(self._source, self._masked_source, self._options, events)
        if context != "Image":  # A description is rendered as plain text, without its links and images.
            self.embedded_texts += tokenizer.embedded_texts
            for description_events, label_token in tokenizer.images:
                if description_events and (content := self.parse(description_events, "Image")):
                    self.image_descriptions.append(content._replace(label_token=label_token))
        tokens = _join_formulas(_find_extensions(self._source, tokenizer.tokens))
        tokens = _separate_menu_links(_resolve_soft_breaks(self._source, tokens))
        return _build_content(self._source, tokens, context)


def _find_extensions(source: str, tokens: Sequence[Token]) -> list[Token]:
    """Turn the syntax that the parser reads as text into tokens."""
    # Without a header row, this is no table to GitHub, but its cells are still unrelated.
    is_table_row = source[tokens[0].start] == "|" and source[tokens[-1].end - 1] == "|"
    result: list[Token] = []
    for is_text, group in groupby(tokens, lambda token: token.kind in (TokenKind.TEXT, TokenKind.SOFT_BREAK)):
        group_tokens = list(group)
        if not is_text:
            result += group_tokens
            continue
        start, end = group_tokens[0].start, group_tokens[-1].end
        matches = [
            Token(_EXTENSION_KINDS[match.lastgroup], *match.span()) for match in _EXTENSION.finditer(source, start, end)
        ]
        pieces = list(_overlay_tokens(group_tokens, matches))
        # An attribute list belongs to the link, image or code that it touches.
        is_attribute_list = pieces[0].kind is TokenKind.SEPARATOR
        if is_attribute_list and result and result[-1].value in ("Link", "") and result[-1].label is None:
            result[-1] = result[-1]._replace(end=pieces.pop(0).end)
        delimiters = [
            Token(kind, *match.span(number), match[1])
            for match in _PAIRED_EXTENSION.finditer(source, start, end)
            for kind, number in ((TokenKind.START, 1), (TokenKind.END, 2))
        ]
        pieces = list(_overlay_tokens(pieces, delimiters))
        # List items that CommonMark reads as part of the paragraph, and other dialects as a list.
        markers = [Token(TokenKind.SEPARATOR, *match.span()) for match in _LIST_MARKER.finditer(source, start, end)]
        pieces = list(_overlay_tokens(pieces, markers))
        if is_table_row:
            pipes = [Token(TokenKind.SEPARATOR, *match.span()) for match in _TABLE_PIPE.finditer(source, start, end)]
            pieces = list(_overlay_tokens(pieces, pipes))
        result += pieces
    return result


def _overlay_tokens(tokens: Sequence[Token], overlays: Sequence[Token]) -> Iterator[Token]:
    """Yield `tokens`, with each of `overlays` in place of the text that it covers."""
    index, offset = 0, 0  # The next overlay, and the end of the previous one.
    for token in tokens:
        is_text = token.kind is TokenKind.TEXT
        while index < len(overlays) and (overlay := overlays[index]).start < token.end:
            index += 1
            if is_text and overlay.start >= max(offset, token.start):
                if overlay.start > max(offset, token.start):
                    yield _slice_text(token, max(offset, token.start), overlay.start)
                yield overlay
                offset = overlay.end
        if offset <= token.start:
            yield token
        elif offset < token.end:
            yield _slice_text(token, offset, token.end)


def _slice_text(token: Token, start: int, end: int) -> Token:
    """A token's source is longer than its value by a leading backslash, or is a character reference."""
    value_start = token.end - len(token.value)
    return token._replace(
        start=start, end=end, value=token.value[max(start - value_start, 0) : max(end - value_start, 0)]
    )


def _join_formulas(tokens: list[Token]) -> list[Token]:
    """Extend a superscript or subscript over the rest of its formula, such as H<sub>2</sub>O."""
    result: list[Token] = []
    for index, token in enumerate(tokens):
        if token.kind is TokenKind.SUFFIX and token.value and result:
            previous, following = result[-1], tokens[min(index + 1, len(tokens) - 1)]
            before, after = (other.value if other.kind is TokenKind.TEXT else "" for other in (previous, following))
            base, rest = find_formula(before, after, is_subscript=token.value == "<sub>")
            if base and len(base) <= previous.end - previous.start:
                result[-1] = _slice_text(previous, previous.start, previous.end - len(base))
                token = Token(TokenKind.OBJECT, result[-1].end, token.end)
            if rest and len(after) == following.end - following.start:
                tokens[index + 1] = _slice_text(following, following.start + len(rest), following.end)
                token = token._replace(end=tokens[index + 1].start)
        result.append(token)
    return [token for token in result if token.start < token.end]


def _resolve_soft_breaks(source: str, tokens: list[Token]) -> list[Token]:
    """Keep the lines of a paragraph that has one sentence or image a line. Any other paragraph is wrapped again."""
    for previous, token in pairwise(tokens):
        if token.kind is TokenKind.SOFT_BREAK:
            last_character = source[max(token.start - 8, 0) : token.start].rstrip("*_)\"”’'")[-1:]
            is_complete = is_sentence_terminal(last_character) or last_character == "|"
            if not (is_complete or previous.kind is TokenKind.IMAGE) or source[token.end].islower():
                return tokens
    return [
        token._replace(kind=TokenKind.SEPARATOR) if token.kind is TokenKind.SOFT_BREAK else token for token in tokens
    ]


def _separate_menu_links(tokens: list[Token]) -> list[Token]:
    """If there are only links and punctuation, as in a navigation bar, translate each link by itself."""
    depth, link_count = 0, 0
    outside_flags = []
    for token in tokens:
        is_link = token.value in ("Link", "<a>") and token.kind in (TokenKind.START, TokenKind.END)
        depth += is_link and token.kind is TokenKind.START
        link_count += is_link and token.kind is TokenKind.START
        if not depth and has_letters(token):
            return tokens
        outside_flags.append(not depth and token.kind in (TokenKind.TEXT, TokenKind.SOFT_BREAK))
        depth -= is_link and token.kind is TokenKind.END
    if link_count < 2:
        return tokens
    return [
        Token(TokenKind.SEPARATOR, token.start, token.end) if is_outside else token
        for token, is_outside in zip(tokens, outside_flags, strict=True)
    ]


def _merge_separators(tokens: Sequence[Token]) -> list[Token]:
    """Extend each separator over the spaces and other separators next to it, and drop one at either end."""
    merged: list[Token] = []
    for token in tokens:
        if token.kind is TokenKind.SEPARATOR:
            while merged and merged[-1].kind in (TokenKind.TEXT, TokenKind.SOFT_BREAK, TokenKind.SEPARATOR):
                previous = merged.pop()
                start = previous.start
                if previous.kind is TokenKind.TEXT and (value := previous.value.rstrip(" \t")):
                    start = previous.end - (len(previous.value) - len(value))
                    merged.append(_slice_text(previous, previous.start, start))
                token = token._replace(start=start)
                if start > previous.start:
                    break
        elif merged and merged[-1].kind is TokenKind.SEPARATOR and token.kind in (TokenKind.TEXT, TokenKind.SOFT_BREAK):
            value = token.value.lstrip(" \t")
            end = token.start + len(token.value) - len(value) if value else token.end
            merged[-1] = merged[-1]._replace(end=end)
            if not value:
                continue
            token = token._replace(start=end, value=value)
        merged.append(token)
    return merged[merged[0].kind is TokenKind.SEPARATOR : len(merged) - (merged[-1].kind is TokenKind.SEPARATOR)]


def _build_content(source: str, tokens: Sequence[Token], context: str) -> InlineContent | None:
    if not any(map(has_letters, tokens)):
        return None
    tokens = _merge_separators(tokens)
    code_tokens: list[Token] = []
    literal_characters: set[str] = set()
    markup_tokens, separators = [], []
    escapes, line_prefix = {}, None
    for token, next_token in pairwise([*tokens, tokens[-1]]):
        if token.kind is TokenKind.TEXT:
            markup_tokens.append(MarkupToken(None, "", token.value))
            raw = source[token.start : token.end]
            is_escaped = raw != token.value and raw[0] in "\\&" and token.value not in " \t"
            if is_escaped:
                escapes.update({token.value[0]: raw[:2]} if raw[0] == "\\" else {token.value: raw})
            literal_characters.update(token.value[is_escaped:])
        elif token.kind is TokenKind.SOFT_BREAK:
            line_prefix = line_prefix or source[token.start : token.end].lstrip(" \t")
            separator = get_word_separator(source[token.start - 1], source[next_token.start])
            markup_tokens.append(MarkupToken(None, "", separator))
        elif token.kind is TokenKind.SEPARATOR:
            separators.append(token)
            markup_tokens.append(MarkupToken(None, "", "\n"))
        else:
            code_id = str(len(code_tokens))
            code_tokens.append(token)
            markup_tokens.append(MarkupToken(InlineCodeKind[token.kind.name], code_id, token.value))
    segment = build_segment(markup_tokens)
    escapes = {character: raw for character, raw in escapes.items() if character not in literal_characters}
    return InlineContent(
        tokens[0].start, tokens[-1].end, segment, code_tokens, separators, escapes, line_prefix, context
    )
