"""The fallback for an inline element that tag projection damages: it is translated apart from its sentence.

The sentence is then translated again with an object in the element's stead, which a model can neither drop nor merge.
These functions identify a code by its `raw`, so that must be unique within the segment.
"""

from collections.abc import Mapping, Sequence

from reordernat.text.segment import (
    OBJECT_CHARACTER,
    REPLACED_CHARACTERS,
    InlineCode,
    InlineCodeKind,
    Segment,
    pair_codes,
)


def _get_content(segment: Segment, start_index: int, end_index: int) -> str:
    return segment.text[segment.inline_codes[start_index].offset : segment.inline_codes[end_index].offset]


def _rank_contents(segment: Segment) -> dict[str, int]:
    """Return, for each START code, 2 if its element has a letter or digit, 1 if it has other text, and otherwise 0."""
    contents = ((start, _get_content(segment, start, end).strip()) for start, end in pair_codes(segment.inline_codes))
    return {segment.inline_codes[start].raw: bool(text) + any(map(str.isalnum, text)) for start, text in contents}


def _find_object_parents(segment: Segment) -> dict[str, str]:
    """Return, for each OBJECT and IMAGE code, the START code of the innermost element around it, or an empty string."""
    parents, stack = {}, [""]
    for code in segment.inline_codes:
        if code.kind is InlineCodeKind.START:
            stack.append(code.raw)
        elif code.kind is InlineCodeKind.END:
            stack.pop()
        elif code.kind in REPLACED_CHARACTERS:
            parents[code.raw] = stack[-1]
    return parents


def find_damaged_elements(source: Segment, target: Segment) -> list[tuple[int, int]]:
    """Return the START and END indices of the outermost elements that lost all words, or lost or gained an object."""
    source_ranks = _rank_contents(source)
    damaged_ids = {element_id for element_id, rank in _rank_contents(target).items() if rank < source_ranks[element_id]}
    source_parents = _find_object_parents(source)
    for object_id, parent_id in _find_object_parents(target).items():
        if parent_id != source_parents[object_id]:
            damaged_ids |= {parent_id, source_parents[object_id]}
    elements: list[tuple[int, int]] = []
    for start, end in sorted(pair_codes(source.inline_codes)) if damaged_ids else ():
        is_outermost = not elements or start > elements[-1][1]
        if is_outermost and source.inline_codes[start].raw in damaged_ids and _get_content(source, start, end).strip():
            elements.append((start, end))
    return elements


def _shift_codes(codes: Sequence[InlineCode], shift: int) -> list[InlineCode]:
    return [code._replace(offset=code.offset + shift) for code in codes]


def extract_elements(source: Segment, elements: Sequence[tuple[int, int]]) -> tuple[Segment, list[Segment]]:
    """Return `source` with an OBJECT code for each of `elements`, and the content of each.

    An OBJECT code has the `raw` of the element's START code.
    """
    text, codes, contents = "", [], []
    offset = next_index = 0
    for start_index, end_index in elements:
        start, end = source.inline_codes[start_index], source.inline_codes[end_index]
        content = _get_content(source, start_index, end_index)
        codes += _shift_codes(source.inline_codes[next_index:start_index], len(text) - offset)
        text += source.text[offset : start.offset] + " " * content[0].isspace()
        codes.append(InlineCode(InlineCodeKind.OBJECT, len(text), start.raw))
        text += OBJECT_CHARACTER + " " * content[-1].isspace()
        content_start, content = start.offset + len(content) - len(content.lstrip()), content.strip()
        inner_codes = [
            code._replace(offset=min(max(code.offset - content_start, 0), len(content)))
            for code in source.inline_codes[start_index + 1 : end_index]
        ]
        contents.append(Segment(content, tuple(inner_codes), source.context))
        offset, next_index = end.offset, end_index + 1
    codes += _shift_codes(source.inline_codes[next_index:], len(text) - offset)
    return Segment(text + source.text[offset:], tuple(codes), source.context), contents


def insert_elements(target: Segment, elements: Mapping[InlineCode, tuple[Segment, InlineCode]]) -> Segment:
    """Undo `extract_elements` on a translation. `elements` maps each START code to its content and its END code."""
    start_codes = {start.raw: start for start in elements}
    parts, codes = [], []
    offset = shift = 0
    for code in target.inline_codes:
        if start := start_codes.get(code.raw):
            content, end = elements[start]
            parts += [target.text[offset : code.offset], content.text]
            codes += [
                start._replace(offset=code.offset + shift),
                *_shift_codes(content.inline_codes, code.offset + shift),
            ]
            offset, shift = code.offset + 1, shift + len(content.text) - 1
            code = end._replace(offset=offset)
        codes.append(code._replace(offset=code.offset + shift))
    return Segment("".join(parts) + target.text[offset:], tuple(codes), target.context)
