"""Inline codes in a segment that has an ICU message. They are written as tags, which each branch then repeats."""

import re

from reordernat.formats.markup import MarkupToken, build_segment, find_unpaired_tags, serialize_segment
from reordernat.text.line_breaking import find_line_breaks
from reordernat.text.segment import InlineCode, InlineCodeKind, Segment, split_lines

_TAG = re.compile(r"(</?inline-code-\d+/?>)")


def _list_tags(source: Segment) -> list[str]:
    """Return the tag of each code. A line break has none, since the translation is broken into lines again."""
    tags, start_indices = [], []
    for index, code in enumerate(source.inline_codes):
        if code.kind is InlineCodeKind.START:
            start_indices.append(index)
            tags.append(f"<inline-code-{index}>")
        elif code.kind is InlineCodeKind.END:
            tags.append(f"</inline-code-{start_indices.pop()}>")
        else:
            tags.append("" if code.kind is InlineCodeKind.LINE_BREAK else f"<inline-code-{index}/>")
    return tags


def embed_codes(source: Segment) -> str:
    codes = (code._replace(raw=tag) for code, tag in zip(source.inline_codes, _list_tags(source), strict=True))
    return serialize_segment(source._replace(inline_codes=tuple(codes)), str)


def extract_codes(source: Segment, translation: str) -> Segment:
    """Return the segment of a translation of `embed_codes(source)`, or `source` if it lacks a code or a line."""
    codes_by_tag = {tag: code for tag, code in zip(_list_tags(source), source.inline_codes, strict=True) if tag}
    parts = _TAG.split(translation)
    tokens = [
        MarkupToken(code.kind, code.raw, part.strip("</>"))
        if (code := codes_by_tag.get(part))
        else MarkupToken(None, part, part)
        for part in parts
    ]
    if translation == embed_codes(source) or set(parts[1::2]) != codes_by_tag.keys() or find_unpaired_tags(tokens):
        return source
    target = build_segment(tokens)
    if len(codes_by_tag) == len(source.inline_codes):
        return target._replace(context=source.context)
    if (line_breaks := find_line_breaks(target.text, [len(line.text) for line in split_lines(source)])) is None:
        return source
    codes = [*(InlineCode(InlineCodeKind.LINE_BREAK, offset) for offset in line_breaks), *target.inline_codes]
    return Segment(target.text, tuple(sorted(codes, key=lambda code: code.offset)), source.context)
