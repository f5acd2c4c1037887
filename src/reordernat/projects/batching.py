"""Translating the segments of many files together, and each distinct segment once."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from reordernat.text.segment import Segment

MAX_CACHE_LENGTH = 20_000_000
"""The total length, in characters, of the sources whose translations are kept between batches."""
_SEGMENT_OVERHEAD = 100

type SegmentTranslator = Callable[[Iterable[Segment]], Iterator[Segment]]


class CachingTranslator:
    def __init__(self, translate_segments: SegmentTranslator) -> None:
        self._translate_segments = translate_segments
        self._cache: dict[Segment, Segment] = {}
        self._cache_length = 0

    def start_batch(self) -> None:
        if self._cache_length > MAX_CACHE_LENGTH:
            self._cache, self._cache_length = {}, 0

    def prefetch(self, segments: Iterable[Segment], on_progress: Callable[[float], None] = lambda _: None) -> None:
        """Translate the segments that are not cached. `on_progress` receives the completed ratio of their text."""
        new_segments = [segment for segment in dict.fromkeys(segments) if segment not in self._cache]
        total_length, completed_length = sum(len(segment.text) for segment in new_segments), 0
        self._cache_length += total_length + _SEGMENT_OVERHEAD * len(new_segments)
        for source, target in zip(new_segments, self._translate_segments(new_segments), strict=True):
            self._cache[source] = target
            completed_length += len(source.text)
            on_progress(completed_length / (total_length or 1))

    def translate(self, segments: Sequence[Segment]) -> list[Segment]:
        if not all(segment in self._cache for segment in segments):
            self.prefetch(segments)
        return [self._cache[segment] for segment in segments]
