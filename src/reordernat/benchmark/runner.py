"""Timing a model and its baselines, interleaved in one run."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import torch

from reordernat.benchmark.baselines import BaselineFactory, CTranslate2Baseline, load_baseline_teacher
from reordernat.benchmark.results import BenchmarkResult, BenchmarkScores
from reordernat.device import get_processor_name
from reordernat.errors import ModelError
from reordernat.evaluation.latency import TranslateFunction, measure_seconds, sample_sentences, time_sentences
from reordernat.evaluation.metrics import create_bleu
from reordernat.export.ctranslate2 import is_ctranslate2_model
from reordernat.storage.registry import get_display_name
from reordernat.translation.translator import Translator

REPEAT_COUNT = 3
_LATENCY_SENTENCES = 200
_SINGLE_TUNING_SENTENCES = 100
_BULK_TUNING_SENTENCES = 1000
_LENGTH_GROUP_COUNT = 8

_TRANSLATOR_SCRIPT = "from reordernat import Translator; Translator.load(sys.argv[1]).translate(sys.argv[2])"
# CTranslate2 imports PyTorch and Transformers if they are installed, though it needs neither to translate.
_CTRANSLATE2_SCRIPT = """sys.modules.update(torch=None, transformers=None); import ctranslate2, sentencepiece
tokens = sentencepiece.SentencePieceProcessor(sys.argv[3]).encode(sys.argv[2], out_type=str)
model = ctranslate2.Translator(sys.argv[1], compute_type="int8", intra_threads=1)
model.translate_batch([tokens], beam_size=1, max_decoding_length=len(tokens))"""
_PEAK_MEMORY_SCRIPT = """import pathlib
status = pathlib.Path("/proc/self/status")
print(status.read_text().partition("VmHWM:")[2].split()[0] if status.exists() else "")"""


@dataclass(frozen=True)
class BenchmarkTarget:
    scores: BenchmarkScores
    """The fields that are known before any timing."""
    translate_single: TranslateFunction
    translate_bulk: TranslateFunction
    cold_start_command: Sequence[str] = ()
    """A script that loads the model and translates one sentence, followed by its arguments."""


class _ColdStart(NamedTuple):
    seconds: float
    peak_megabytes: float | None


def _create_translator_target(name: str, translator: Translator, sentence: str) -> BenchmarkTarget:
    scores = BenchmarkScores(name=name, megabytes=translator.directory.size_in_bytes / 1e6)
    command = [_TRANSLATOR_SCRIPT, str(translator.directory.path), sentence]
    return BenchmarkTarget(scores, translator.translate, translator.translate, command)


def _tune_baseline(baseline: CTranslate2Baseline, sentences: Sequence[str]) -> BenchmarkTarget:
    """Select the baseline's fastest options, separately for single sentences and for bulk text."""

    def time_single(options: dict[str, Any]) -> float:
        sample = sentences[:_SINGLE_TUNING_SENTENCES]
        return sum(measure_seconds(baseline.translate, [sentence], options) for sentence in sample)

    def time_bulk(options: dict[str, Any]) -> float:
        return measure_seconds(baseline.translate, sentences[:_BULK_TUNING_SENTENCES], options)

    single_grid = baseline.get_option_grid(is_batched=False)
    baseline.translate(sentences[:_SINGLE_TUNING_SENTENCES], single_grid[0])  # Warm-up.
    single, bulk = min(single_grid, key=time_single), min(baseline.get_option_grid(is_batched=True), key=time_bulk)
    size_in_bytes = sum(path.stat().st_size for path in {*baseline.path.iterdir(), baseline.tokenizer_path})
    return BenchmarkTarget(
        BenchmarkScores(
            name=baseline.name, megabytes=size_in_bytes / 1e6, tuned_options={"single": single, "bulk": bulk}
        ),
        partial(baseline.translate, options=single),
        partial(baseline.translate, options=bulk),
        [_CTRANSLATE2_SCRIPT, str(baseline.path), sentences[0], str(baseline.tokenizer_path)],
    )


def _measure_cold_start(target: BenchmarkTarget) -> _ColdStart:
    """Time a new process up to its first translation. Its peak memory is known only where /proc reports it."""
    script, *arguments = target.cold_start_command
    command = [sys.executable, "-c", f"import sys; {script}\n{_PEAK_MEMORY_SCRIPT}", *arguments]
    start_time = time.perf_counter()
    peak_kibibytes = subprocess.run(command, capture_output=True, check=True).stdout.strip()
    return _ColdStart(time.perf_counter() - start_time, int(peak_kibibytes) * 1024 / 1e6 if peak_kibibytes else None)


def _time_targets(
    targets: Sequence[BenchmarkTarget], sentences: Sequence[str], *, with_cold_start: bool
) -> list[BenchmarkScores]:
    sample = sample_sentences(sentences, _LATENCY_SENTENCES)
    single_timings, bulk_timings = [], []
    cold_starts: list[list[_ColdStart]] = [[] for _ in targets]
    for _ in range(REPEAT_COUNT):
        single_timings.append(time_sentences([target.translate_single for target in targets], sample))
        bulk_timings.append([measure_seconds(target.translate_bulk, sentences) for target in targets])
        for target, starts in zip(targets, cold_starts, strict=True):
            if with_cold_start and target.cold_start_command:
                starts.append(_measure_cold_start(target))

    single, bulk = np.array(single_timings), np.array(bulk_timings)  # [repeat, target, sentence] and [repeat, target]
    medians, word_count = np.median(single, axis=2), sum(len(sentence.split()) for sentence in sentences)
    lengths = np.array([len(sentence.split()) for sentence in sample])
    groups = [group for group in np.array_split(lengths.argsort(), _LENGTH_GROUP_COUNT) if len(group)]
    rows = []
    for index, (target, starts) in enumerate(zip(targets, cold_starts, strict=True)):
        row = target.scores.replace(
            milliseconds=1000 * np.median(medians[:, index]),
            p99_milliseconds=1000 * np.quantile(single[:, index], 0.99),
            single_ratio=np.median(medians[:, index] / medians[:, 0]),
            by_length=[(lengths[group].mean(), 1000 * np.median(single[:, index, group])) for group in groups],
            words_per_second=word_count / np.median(bulk[:, index]),
            bulk_ratio=np.median(bulk[:, index] / bulk[:, 0]),
            spread=100 * max(np.ptp(seconds) / np.median(seconds) for seconds in (medians[:, index], bulk[:, index])),
        )
        if starts:
            start_seconds = median(start.seconds for start in starts)
            row = row.replace(start_seconds=start_seconds, peak_megabytes=starts[0].peak_megabytes)
        rows.append(row)
    return rows


def run_benchmark(
    model_path: Path,
    sentences: Sequence[str],
    references: Sequence[str] | None = None,
    baseline_paths: Sequence[Path] = (),
    teacher: str | None = None,
    thread_count: int = 1,
    device: str = "cpu",
) -> BenchmarkResult:
    """Time the model beside the trained baselines, the Hugging Face `teacher`, and Transformers with random weights."""
    translator, is_gpu = Translator.load(model_path, threads=thread_count, device=device), device == "cuda"
    targets = [_create_translator_target(get_display_name(model_path), translator, sentences[0])]
    if teacher:
        translate = load_baseline_teacher(teacher, translator.directory, device, thread_count).translate
        targets.append(BenchmarkTarget(BenchmarkScores(name=f"{teacher}, greedy"), translate, translate))
    for path in baseline_paths:
        if is_gpu and not is_ctranslate2_model(path):
            baseline = Translator.load(path, device=device)
            targets.append(_create_translator_target(f"{path}, PyTorch, beam 4", baseline, sentences[0]))
    processor = torch.cuda.get_device_name() if is_gpu else get_processor_name()
    signatures = {
        "processor": f"{processor}, {thread_count} thread{'s' * (thread_count > 1)}",
        "versions": ", ".join(f"{name} {version(name)}" for name in ("reordernat", "onnxruntime", "ctranslate2")),
    }
    # An untrained baseline generates as many tokens as our model does, and then EOS.
    tokenizer, outputs = translator.directory.load_tokenizer(), translator.translate(sentences)
    lengths = {source: len(tokenizer.encode(output)) + 1 for source, output in zip(sentences, outputs, strict=True)}

    with tempfile.TemporaryDirectory() as temporary_path:
        factory = BaselineFactory(translator.directory, thread_count, device, Path(temporary_path))
        untrained_targets = []
        try:
            for path in baseline_paths:
                targets += [_tune_baseline(baseline, sentences) for baseline in factory.load_trained(path, sentences)]
            untrained_targets = [_tune_baseline(baseline, sentences) for baseline in factory.create_untrained(lengths)]
        except (ModelError, RuntimeError) as error:
            if not is_gpu:
                raise
            signatures["not timed"] = str(error)  # CTranslate2's wheels need one version of CUDA's libraries.
        rows = _time_targets([*targets, *untrained_targets], sentences, with_cold_start=not is_gpu)
        if references:
            bleu = create_bleu(references, translator.target_lang)
            for index, target in enumerate(targets):
                rows[index] = rows[index].replace(bleu=bleu.corpus_score(target.translate_bulk(sentences), None).score)
            signatures["bleu"] = str(bleu.get_signature())
    return BenchmarkResult(sentence_count=len(sentences), systems=rows, signatures=signatures)
