"""Running the trials of experiments over one shared stage cache, and writing their tables and plots."""

import multiprocessing
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import torch

from reordernat.device import get_processor_name
from reordernat.evaluation.comparison import SystemComparison, read_test_set
from reordernat.evaluation.html_report import render_html_report
from reordernat.evaluation.latency import measure_latencies
from reordernat.evaluation.plots import plot_bleu, plot_bleu_by_length
from reordernat.evaluation.results import Latency, SystemScores
from reordernat.evaluation.tables import format_markdown
from reordernat.experiments.config import ExperimentConfig, Trial, read_experiment
from reordernat.experiments.trial import CallbackFactory, TrialResult, run_trial
from reordernat.fileio.atomic import write_bytes, write_json, write_text
from reordernat.fileio.lines import read_lines
from reordernat.storage.model_directory import ModelDirectory
from reordernat.training.callbacks import Callback
from reordernat.translation.translator import Translator


def _time_trials(results: Sequence[TrialResult], sources: Sequence[str], sentence_count: int) -> dict[str, Latency]:
    """Return the latency of each trial by name. A gold trial has none, since it needs the references."""
    timed = [result for result in results if result.trial.system.model != "gold"]
    translators = [
        Translator.load(result.model.path, beam=result.trial.system.beam, lpd=result.trial.system.lpd, raw=True)
        for result in timed
    ]
    latencies = measure_latencies([translator.translate for translator in translators], sources, sentence_count)
    return {result.trial.name: latency for result, latency in zip(timed, latencies, strict=True)}


def _add_model_details(scores: SystemScores, result: TrialResult, latency: Latency | None) -> SystemScores:
    manifest = ModelDirectory.open(result.model.path).manifest
    if manifest.has_alignment:
        scores = scores.replace(guidance="NDGD" if manifest.temperature else "DGD")
    return (scores.merge(latency) if latency else scores).replace(training=result.model.metrics)


def _write_corpus_results(experiment: ExperimentConfig, results: Sequence[TrialResult], directory: Path) -> str:
    """Write the JSON, HTML and plots for the `results` of one corpus, and return its Markdown section."""
    first, name = results[0], results[0].trial.corpus_name
    sources, references = read_test_set(*first.test_files)
    latencies = _time_trials(results, sources, experiment.latency) if experiment.latency else {}
    outputs, language = [result.output for result in results], first.trial.settings.target_lang
    comparison = SystemComparison(sources, references, outputs, language, read_lines(first.training_targets))
    scores = comparison.get_result()
    rows = [
        _add_model_details(row, result, latencies.get(row.name))
        for row, result in zip(scores.systems, results, strict=True)
    ]
    scores = scores.replace(systems=rows, processor=get_processor_name())

    assert scores.by_length
    write_json(directory / f"{name}.json", scores.to_json())
    write_text(directory / f"{name}.html", render_html_report(comparison, scores))
    write_bytes(directory / f"{name}-length.svg", plot_bleu_by_length(scores.by_length))
    if sweep := experiment.sweep:
        bleu_by_system = defaultdict(list)
        for result, row in zip(results, rows, strict=True):
            bleu_by_system[result.trial.system.name].append(row.bleu or 0.0)
        write_bytes(
            directory / f"{name}-sweep.svg", plot_bleu(sweep.setting, [*map(str, sweep.values)], bleu_by_system)
        )
    heading = f"## {name}, {'test' if first.trial.test_files else 'validation'} set"
    return f"{heading}\n\n{format_markdown(rows, scores.signatures)}\n"


def _run_trials(run: Callable[[Trial], TrialResult], trials: Sequence[Trial], job_count: int) -> list[TrialResult]:
    if job_count == 1:
        return [*map(run, trials)]
    # Alternating among the corpora starts every teacher early, so that fewer workers wait for one.
    ranks = [sum(other.data == trial.data for other in trials[:index]) for index, trial in enumerate(trials)]
    order = sorted(range(len(trials)), key=ranks.__getitem__)
    thread_count, context = max(1, torch.get_num_threads() // job_count), multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(job_count, context, torch.set_num_threads, (thread_count,)) as executor:
        results = dict(zip(order, executor.map(run, [trials[index] for index in order]), strict=True))
    return [results[index] for index in range(len(trials))]


def _create_no_callbacks(_label: str) -> list[Callback]:
    return []


def run_experiments(
    paths: Sequence[Path],
    data_directory: Path,
    output_directory: Path,
    job_count: int = 1,
    create_callbacks: CallbackFactory = _create_no_callbacks,
) -> Iterator[str]:
    """Run the trials that are not yet cached, then yield each experiment's tables. Timing runs last, alone."""
    experiments = [read_experiment(path, data_directory) for path in paths]
    all_trials = [trial for _, trials in experiments for trial in trials]
    for data in {trial.data for trial in all_trials}:
        data.check_files()
    for test_files in {trial.test_files for trial in all_trials if trial.test_files}:
        read_test_set(*test_files)

    results = iter(
        _run_trials(partial(run_trial, output_directory / "stages", create_callbacks), all_trials, job_count)
    )
    for path, (experiment, trials) in zip(paths, experiments, strict=True):
        results_by_corpus = defaultdict(list)
        for result in islice(results, len(trials)):
            results_by_corpus[result.trial.corpus_name].append(result)
        directory = output_directory / "results" / path.stem
        directory.mkdir(parents=True, exist_ok=True)
        sections = [_write_corpus_results(experiment, group, directory) for group in results_by_corpus.values()]
        tables = "\n".join([f"# {path.stem}\n", *sections])
        write_text(directory / "tables.md", tables)
        yield tables
