"""Measuring the latency of one sentence, from string to string."""

import time
from collections.abc import Callable, Sequence
from itertools import batched
from statistics import median

from reordernat.evaluation.results import Latency

_SENTENCES_PER_ROUND = 10

type TranslateFunction = Callable[[Sequence[str]], list[str]]


def sample_sentences(sentences: Sequence[str], count: int) -> Sequence[str]:
    """Return at most `count` evenly spaced sentences."""
    return sentences[:: max(1, len(sentences) // count)][:count]


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def time_sentences(systems: Sequence[TranslateFunction], sentences: Sequence[str]) -> list[list[float]]:
    """Return each system's seconds for each sentence.

    The systems alternate every few sentences, after one warm-up call, so a slowdown of the machine affects all equally.
    """
    timings: list[list[float]] = [[] for _ in systems]
    warmup_sentence = sentences[-1]
    for round_sentences in batched(sentences, _SENTENCES_PER_ROUND, strict=False):
        for translate, seconds in zip(systems, timings, strict=True):
            translate([warmup_sentence])
            seconds += [measure_seconds(translate, [sentence]) for sentence in round_sentences]
        warmup_sentence = round_sentences[-1]
    return timings


def measure_latencies(systems: Sequence[TranslateFunction], sentences: Sequence[str], count: int) -> list[Latency]:
    """Return each system's latency on `count` of the sentences."""
    medians = [*map(median, time_sentences(systems, sample_sentences(sentences, count)))]
    return [Latency(milliseconds=1000 * seconds, speed_up=medians[0] / seconds) for seconds in medians]
