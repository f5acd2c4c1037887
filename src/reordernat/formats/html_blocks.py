"""Grouping HTML nodes into blocks: the runs of inline content that are translated, and the markup between them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from reordernat.formats import html_elements as elements
from reordernat.formats.formulas import find_formula, is_phrase
from reordernat.formats.html_tokenizer import WHITESPACE, HtmlNode, NodeKind, unescape
from reordernat.formats.markup import MarkupToken, find_unpaired_tags, pair_tags
from reordernat.text.characters import is_sentence_terminal
from reordernat.text.segment import InlineCodeKind

_CODE_KINDS = {
    NodeKind.START_TAG: InlineCodeKind.START,
    NodeKind.END_TAG: InlineCodeKind.END,
    NodeKind.EXPRESSION: InlineCodeKind.OBJECT,
}
_SPACE_RUN = re.compile(f"[{WHITESPACE}]+")
_SPACER = re.compile(rf"((?:&nbsp;|&#160;|\xa0)(?:[{WHITESPACE}]*+(?:&nbsp;|&#160;|\xa0))++)")
"""Several no-break spaces lay out separate texts, as a tab does."""
_REVISION_ELEMENTS = ("del", "ins", "s", "strike")
_FOOTNOTE_MARK = re.compile(r"\[\w{1,4}\]")
_SYMBOL = regex.compile(r"[[\p{S}\p{M}¶§#*†‡•‹›«»]--\p{Sc}]++", regex.V1)
_MAX_MARK_TOKENS = 16
"""The number of tokens in the largest element that can be an exponent, an index or a footnote mark."""


class Block(NamedTuple):
    """Consecutive tokens, which are either one segment or copied."""

    tokens: Sequence[MarkupToken]
    is_segment: bool = False


def iter_blocks(nodes: Iterable[HtmlNode], *, is_attribute: bool = False) -> Iterator[Block]:
    """Yield the blocks of a document or an attribute value. The `raw` texts of their tokens concatenate to it."""
    tokens: list[MarkupToken] = []
    for item in _iter_inline_tokens(nodes, is_attribute):
        if isinstance(item, MarkupToken):
            tokens.append(item)
        else:
            yield from _split_inline_content(tokens)
            yield Block([MarkupToken(InlineCodeKind.POINT, item)])
            tokens = []
    yield from _split_inline_content(tokens)


def _iter_inline_tokens(nodes: Iterable[HtmlNode], is_attribute: bool) -> Iterator[MarkupToken | str]:
    """Yield a token for inline content, and the source text of anything that separates it."""
    for is_translatable, group in groupby(nodes, key=lambda node: node.is_translatable):
        if not is_translatable:
            yield _convert_untranslatable_nodes(list(group))
            continue
        for node in group:
            if node.kind is NodeKind.TEXT:
                for index, raw in enumerate(_SPACER.split(node.raw)):
                    text = unescape(raw, is_attribute=is_attribute)
                    text = text if node.is_preformatted else _SPACE_RUN.sub(" ", text)
                    if raw:
                        yield raw if index % 2 else MarkupToken(None, raw, text)
            elif node.kind is NodeKind.STATEMENT or (node.tag_name and not elements.is_inline(node.tag_name)):
                yield node.raw
            elif node.tag_name == "img":
                yield MarkupToken(InlineCodeKind.IMAGE, node.raw, node.tag_name)
            else:
                yield MarkupToken(_CODE_KINDS.get(node.kind, InlineCodeKind.POINT), node.raw, node.tag_name)


def _convert_untranslatable_nodes(nodes: Sequence[HtmlNode]) -> MarkupToken | str:
    raw, first = "".join(node.raw for node in nodes), nodes[0]
    depth = 0
    for node in nodes:  # Only the outermost elements count, since an `svg` can contain any name.
        if not depth and node.tag_name and not elements.is_inline(node.tag_name):
            return raw
        depth += (node.kind is NodeKind.START_TAG) - (node.kind is NodeKind.END_TAG)
    if first.tag_name in ("rt", "rp"):
        return MarkupToken(InlineCodeKind.SUFFIX, raw)
    classes = first.attributes["class"].value if "class" in first.attributes else ""
    is_image = first.tag_name in ("img", "svg") or elements.is_icon(first.tag_name, classes)
    return MarkupToken(InlineCodeKind.IMAGE if is_image else InlineCodeKind.OBJECT, raw)


def _has_letter(token: MarkupToken) -> bool:
    return token.is_text and any(map(str.isalpha, token.value))


def _split_inline_content(tokens: list[MarkupToken]) -> Iterator[Block]:
    """Split at the tags of controls and menu links, and at tags whose counterpart is in another block."""
    if not any(token.is_text and token.value.strip() for token in tokens):
        yield Block(tokens)
        return
    parts = [tokens]
    for find_separators in (find_unpaired_tags, _find_standalone_controls, _find_menu_links, find_unpaired_tags):
        parts = [piece for part in parts for piece in _split_at(part, find_separators(part) if part[1:] else set())]
    for part in parts:
        yield from _trim_content(_separate_adjacent_words(_merge_marks(part)))


def _split_at(tokens: list[MarkupToken], indices: set[int]) -> Iterator[list[MarkupToken]]:
    """Yield the token at each of `indices` alone, and the tokens between them."""
    boundaries = sorted({0, len(tokens), *indices, *(index + 1 for index in indices)})
    return (tokens[start:stop] for start, stop in pairwise(boundaries))


def _find_standalone_controls(tokens: Sequence[MarkupToken]) -> set[int]:
    """Return the indices of the tags of buttons, labels and custom elements that have no words around them."""
    end_indices = {start: end for start, end in pair_tags(tokens).items() if elements.is_control(tokens[start].value)}
    parents: dict[int, int] = {}
    stack, in_sentence = [-1], set()
    for index, token in enumerate(tokens):
        if index in end_indices:
            parents[index] = stack[-1]
            stack.append(index)
        elif index == end_indices.get(stack[-1]):
            stack.pop()
        elif _has_letter(token):
            in_sentence.add(stack[-1])
    indices = set()
    for start, parent in parents.items():
        if parent in in_sentence:
            in_sentence.add(start)
        else:
            indices |= {start, end_indices[start]}
    return indices


def _find_menu_links(tokens: Sequence[MarkupToken]) -> set[int]:
    """Return the indices of the `a` tags if there is no sentence around them, as in a menu."""
    indices, is_in_link = set(), False
    for index, token in enumerate(tokens):
        if token.is_text:
            if is_sentence_terminal(token.value.rstrip()[-1:]) or (not is_in_link and _has_letter(token)):
                return set()
        elif token.value == "a":
            indices.add(index)
            is_in_link = token.kind is InlineCodeKind.START
    return indices


def _merge_marks(tokens: list[MarkupToken]) -> list[MarkupToken]:
    """Turn each exponent, index, footnote mark and linked symbol into one code, so that no model reads it."""
    end_indices = pair_tags(tokens)
    merged: list[MarkupToken] = []
    index = 0
    while index < len(tokens):
        token, stop = tokens[index], end_indices.get(index, index) + 1
        element = tokens[index:stop] if 2 < stop - index <= _MAX_MARK_TOKENS else []
        text = "".join(
            other.value if other.is_text else "x" * (other.kind is InlineCodeKind.OBJECT) for other in element
        )
        is_attached = bool(merged) and not (merged[-1].is_text and merged[-1].value[-1:].isspace())
        is_script = token.value in ("sup", "sub") and is_attached and not is_phrase(text)
        is_footnote = bool(_FOOTNOTE_MARK.fullmatch(text.strip()))
        if not (text.strip() and (is_script or is_footnote or _SYMBOL.fullmatch(text.strip()))):
            merged.append(token)
            index += 1
            continue
        raw, index = "".join(other.raw for other in element), stop
        if is_script and not is_footnote and all(other.is_text or other.value != "a" for other in element):
            _append_script(merged, raw, tokens, index)
        elif text != text.strip() or not is_attached:
            merged.append(MarkupToken(InlineCodeKind.IMAGE, raw))
        else:
            is_last = all(other.is_text and not other.value.strip() for other in tokens[index : index + 2])
            is_anchor = is_last and not (is_script or is_footnote)  # As the ¶ at the end of a heading is.
            merged.append(MarkupToken(InlineCodeKind.POINT if is_anchor else InlineCodeKind.SUFFIX, raw))
    return [token for token in merged if token.raw]


def _append_script(merged: list[MarkupToken], raw: str, tokens: list[MarkupToken], next_index: int) -> None:
    """Append a superscript or subscript. In a formula, such as H₂O, m² or 10⁶, it is one object with its neighbors.

    The object takes the end of the last of `merged`, and the start of `tokens[next_index]`.
    """
    previous = merged[-1]
    following = tokens[next_index] if next_index < len(tokens) else MarkupToken(None, "")
    before, after = (token.raw if token.is_text else "" for token in (previous, following))
    base, rest = find_formula(before, after, is_subscript=raw.lower().startswith("<sub"))
    if not previous.value.endswith(base) or not base:
        merged.append(MarkupToken(InlineCodeKind.SUFFIX, raw + rest))
    else:
        merged[-1] = MarkupToken(None, previous.raw.removesuffix(base), previous.value.removesuffix(base))
        merged.append(MarkupToken(InlineCodeKind.OBJECT, base + raw + rest))
    if rest:
        tokens[next_index] = MarkupToken(None, following.raw.removeprefix(rest), following.value.removeprefix(rest))


def _separate_adjacent_words(tokens: list[MarkupToken]) -> list[MarkupToken]:
    """Insert a space where only a style separates two words, as in `<del>20</del><ins>15</ins>`."""
    separated = tokens[:2]
    for before, end, start, after in zip(tokens, tokens[1:], tokens[2:], [*tokens[3:], None], strict=False):
        if end.kind is InlineCodeKind.END and start.kind is InlineCodeKind.START and after:
            left, right = before.value[-1:] * before.is_text, after.value[:1] * after.is_text
            is_revision = end.value in _REVISION_ELEMENTS or start.value in _REVISION_ELEMENTS
            if (is_revision and left.strip() and right.strip()) or (left.islower() and right.isupper()):
                separated.append(MarkupToken(None, "", " "))
        separated.append(start)
    return separated


def _trim_content(tokens: list[MarkupToken]) -> Iterator[Block]:
    """Yield the text as a segment, and copy the whitespace, icons, comments and enclosing tags around it."""
    word_indices = [
        index
        for index, token in enumerate(tokens)
        if (token.value.strip() if token.is_text else token.kind in (InlineCodeKind.OBJECT, InlineCodeKind.SUFFIX))
    ]
    if not any(tokens[index].is_text for index in word_indices):
        yield Block(tokens)
        return
    first, last = word_indices[0], word_indices[-1]
    start, stop = first, last + 1
    for start_index, end_index in pair_tags(tokens).items():
        if (first < start_index < last) != (first < end_index < last):
            start, stop = min(start, start_index), max(stop, end_index + 1)
    before, content, after = tokens[:start], tokens[start:stop], tokens[stop:]
    if (token := content[0]).is_text:
        raw = token.raw.lstrip(WHITESPACE)
        before.append(MarkupToken(None, token.raw.removesuffix(raw)))
        content[0] = MarkupToken(None, raw, token.value.lstrip(WHITESPACE) if raw != token.raw else token.value)
    if (token := content[-1]).is_text:
        raw = token.raw.rstrip(WHITESPACE)
        after.insert(0, MarkupToken(None, token.raw.removeprefix(raw)))
        content[-1] = MarkupToken(None, raw, token.value.rstrip(WHITESPACE) if raw != token.raw else token.value)
    yield from (Block(before), Block(content, is_segment=True), Block(after))
