"""Documents and segments through a text translator: parse, translate, project tags, render."""

from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import Any, cast

from reordernat.formats.base import Format, FormatOptions
from reordernat.text.line_breaking import find_line_breaks
from reordernat.text.segment import InlineCodeKind, Segment, join_lines, split_lines
from reordernat.translation.element_isolation import extract_elements, find_damaged_elements, insert_elements
from reordernat.translation.icu_messages import may_have_messages
from reordernat.translation.link_refinement import has_no_break_space, restore_no_break_spaces
from reordernat.translation.message_codes import embed_codes, extract_codes
from reordernat.translation.results import TextTranslator, Translation, join_targets
from reordernat.translation.tag_projection import project_tags
from reordernat.translation.word_alignment import build_translation


def translate_documents[C: (str, bytes)](
    translate_texts: TextTranslator, contents: Iterable[C], format: Format[Any], options: FormatOptions
) -> Iterator[C]:
    """Translate documents lazily, batching the segments of all of them together."""
    documents, lookahead = tee(format.parse(content, options) for content in contents)
    translations = translate_segments(translate_texts, (segment for other in lookahead for segment in other.segments))
    for document in documents:
        yield cast(C, format.render(document, list(islice(translations, len(document.segments)))))


def translate_segments(translate_texts: TextTranslator, segments: Iterable[Segment]) -> Iterator[Segment]:
    """Translate segments lazily. A translation whose text is unchanged equals its source, inline codes included."""
    sources, lookahead = tee(segments)
    texts = (embed_codes(segment) if _has_coded_message(segment) else segment.text for segment in lookahead)
    for source, spans in zip(sources, translate_texts(texts), strict=True):
        text = join_targets(spans)
        if _has_coded_message(source):
            yield extract_codes(source, text)
            continue
        if text == source.text or not (source.inline_codes or has_no_break_space(source.text)):
            yield source._replace(text=text)
            continue
        # Two codes can be equal, so each gets its index as an identity for the time being.
        codes = source.inline_codes
        numbered_codes = tuple(code._replace(raw=str(index)) for index, code in enumerate(codes))
        target = _project_codes(translate_texts, source._replace(inline_codes=numbered_codes), build_translation(spans))
        target_codes = (code._replace(raw=code.raw and codes[int(code.raw)].raw) for code in target.inline_codes)
        yield target._replace(inline_codes=tuple(target_codes))


def _has_coded_message(segment: Segment) -> bool:
    return bool(segment.inline_codes) and may_have_messages(segment.text)


def _project_codes(translate_texts: TextTranslator, source: Segment, translation: Translation) -> Segment:
    """Project the codes of `source`. If that empties a line or damages an element, translate again in smaller parts."""
    codes = source.inline_codes
    text = restore_no_break_spaces(source.text, translation.text, translation.links)
    lines = split_lines(source) if any(code.kind is InlineCodeKind.LINE_BREAK for code in codes) else []
    line_breaks = find_line_breaks(text, [len(line.text) for line in lines]) if lines else []
    target = project_tags(source, text, translation.links, set(line_breaks or ()))
    elements = find_damaged_elements(source, target)
    if line_breaks is None or (lines and elements):
        return join_lines(list(translate_segments(translate_texts, lines)))
    if not elements:
        return target
    sentence, contents = extract_elements(source, elements)
    sentence, *contents = translate_segments(translate_texts, [sentence, *contents])
    return insert_elements(
        sentence,
        {codes[start]: (content, codes[end]) for (start, end), content in zip(elements, contents, strict=True)},
    )
