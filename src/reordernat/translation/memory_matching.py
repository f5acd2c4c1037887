"""Applying a translation memory to the output of a text translator: to whole texts, lines and sentences."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise, tee

from reordernat.text.segment import REPLACED_CHARACTERS
from reordernat.text.words import find_words
from reordernat.translation.memory import MemoryMatch
from reordernat.translation.results import TextTranslator, TranslatedSentence, TranslatedSpan
from reordernat.translation.word_alignment import build_translation

type MemoryLookup = Callable[[str], MemoryMatch | None]
"""Returns the stored translation of a text, as `TranslationMemory.find_match` does."""

_STEM_LENGTH = 4


def translate_with_memory(
    translate_texts: TextTranslator, lookup: MemoryLookup, texts: Iterable[str], *, needs_links: bool
) -> Iterator[list[TranslatedSpan]]:
    """Translate texts lazily. Without `needs_links`, a text that matches as a whole bypasses the model."""
    lookups, lookahead = tee((text, lookup(text) if isinstance(text, str) else None) for text in texts)
    model_inputs = (text if match is None or needs_links else "" for text, match in lookahead)
    for (text, match), spans in zip(lookups, translate_texts(model_inputs), strict=True):
        if match is None:
            yield replace_matching_spans(spans, lookup, needs_links=needs_links)
        else:
            yield create_memory_spans(text, match, spans if needs_links else None)


def replace_matching_spans(
    spans: list[TranslatedSpan], lookup: MemoryLookup, *, needs_links: bool
) -> list[TranslatedSpan]:
    """Return the spans of a text that did not match as a whole, with its matching lines and sentences replaced."""
    if len(spans) < 2:
        return spans
    result = []
    for _, group in groupby(spans, lambda span: span.source == "\n"):
        line_spans = list(group)
        line = "".join([span.source for span in line_spans])
        if 1 < len(line_spans) < len(spans) and (match := lookup(line)):
            result += create_memory_spans(line, match, line_spans if needs_links else None)
            continue
        for span in line_spans:
            match = None if span.source.isspace() else lookup(span.source)
            result += create_memory_spans(span.source, match, [span] if needs_links else None) if match else [span]
    return result


def create_memory_spans(
    text: str, match: MemoryMatch, model_spans: Sequence[TranslatedSpan] | None
) -> list[TranslatedSpan]:
    """Return spans that translate `text` as `match` does. They have links if the model's own translation is given."""
    leading_space, source, trailing_space = text.partition(text.strip())
    sentence = None if model_spans is None else _estimate_alignment(text, match, model_spans)
    spans = [TranslatedSpan(space, space) for space in (leading_space, trailing_space)]
    return [span for span in (spans[0], TranslatedSpan(source, match.target, sentence), spans[1]) if span.source]


def _estimate_alignment(text: str, match: MemoryMatch, model_spans: Sequence[TranslatedSpan]) -> TranslatedSentence:
    """Link a word to the same source word, or as a similar word of the model's translation is linked.

    The remaining words are paired in order.
    """
    target = match.target
    source_words, target_words = find_words(text), find_words(target)
    positions_by_offset = {word.start: position for position, word in enumerate(source_words)}
    known_words = [(word.text, position) for position, word in enumerate(source_words)]
    known_words += [
        (link.target.text, positions_by_offset[link.source.start])
        for link in build_translation(model_spans).links
        if link.source and link.source.start in positions_by_offset and link.source.text[0].isalnum()
    ]
    positions = [-1] * len(target_words)
    source_objects, target_objects = (
        [index for index, word in enumerate(words) if word.text in REPLACED_CHARACTERS.values()]
        for words in (source_words, target_words)
    )
    for index, rank in zip(target_objects, match.object_order, strict=False):
        positions[index] = source_objects[rank]
    for prefix_length in (None, _STEM_LENGTH):
        candidates: defaultdict[str, deque[int]] = defaultdict(deque)
        for word_text, position in known_words:
            candidates[word_text.casefold()[:prefix_length]].append(position)
        for index, word in enumerate(target_words):
            if positions[index] < 0 and (queue := candidates.get(word.text.casefold()[:prefix_length])):
                positions[index] = queue.popleft()

    linked_positions = set(positions)
    free_positions = [p for p, word in enumerate(source_words) if p not in linked_positions and word.text[0].isalnum()]
    free_indices = [index for index, word in enumerate(target_words) if positions[index] < 0 and word.text[0].isalnum()]
    for rank, index in enumerate(free_indices if free_positions else ()):
        positions[index] = free_positions[(2 * rank + 1) * len(free_positions) // (2 * len(free_indices))]
    target_tokens = [target[start:end] for start, end in pairwise([0, *(word.end for word in target_words)])]
    source_tokens = [word.text for word in source_words]
    return TranslatedSentence(target, source_tokens, target_tokens, positions, 1.0, False, is_from_memory=True)
