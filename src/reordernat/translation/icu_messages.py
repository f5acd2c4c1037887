"""ICU messages inside any text: a line, a PO entry, a table cell. Each variant is translated as a sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import tee

from reordernat.formats.base import FormatOptions
from reordernat.translation.results import TextTranslator, TranslatedSentence, TranslatedSpan

_ARGUMENT_TYPE = re.compile(r",\s*+(?:plural|select|selectordinal|choice|number|date|time)\s*+[,}]")


def may_have_messages(text: str) -> bool:
    """A fast test, which keeps the ICU parser off the path of plain text."""
    return isinstance(text, str) and "{" in text and bool(_ARGUMENT_TYPE.search(text))


def translate_with_messages(
    translate_texts: TextTranslator, options: FormatOptions, texts: Iterable[str]
) -> Iterator[list[TranslatedSpan]]:
    """Translate texts lazily, as `translate_texts` does, except that a line with ICU syntax is one span."""
    part_lists, lookahead = tee(map(_split_at_messages, texts))
    plain_translations = translate_texts(part for parts in lookahead for part in parts[::2])
    for parts in part_lists:
        spans = next(plain_translations)
        for message in parts[1::2]:
            spans += [_translate_message(translate_texts, options, message), *next(plain_translations)]
        yield spans


def _split_at_messages(text: str) -> list[str]:
    """Return plain text and messages alternately, starting and ending with plain text."""
    if not may_have_messages(text):
        return [text]
    from reordernat.formats.messages.icu import iter_message_ranges

    parts, offset = [], 0
    for start, end in iter_message_ranges(text):
        leading_space, message, _ = text[start:end].partition(text[start:end].strip())
        parts += [text[offset : start + len(leading_space)], message]
        offset = start + len(leading_space) + len(message)
    return [*parts, text[offset:]]


def _translate_message(translate_texts: TextTranslator, options: FormatOptions, source: str) -> TranslatedSpan:
    from reordernat.formats.messages.icu import parse_message
    from reordernat.translation.documents import translate_segments

    sentences: list[TranslatedSentence] = []

    def translate_and_record(texts: Iterable[str]) -> Iterator[list[TranslatedSpan]]:
        for spans in translate_texts(texts):
            sentences.extend(span.sentence for span in spans if span.sentence)
            yield spans

    message = parse_message(source, options)
    translations = list(translate_segments(translate_and_record, message.segments))
    is_unchanged = not message.is_restructured and translations == list(message.segments)
    target = source if is_unchanged else message.render(translations)
    # A source word can occur in several branches of the translation, so no word is linked.
    confidence = min((sentence.confidence for sentence in sentences), default=1.0)
    is_repaired = any(sentence.is_repaired for sentence in sentences)
    return TranslatedSpan(source, target, TranslatedSentence(target, [source], [target], [-1], confidence, is_repaired))
