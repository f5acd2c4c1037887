"""Scoring several systems' translations of one test set."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from nltk.translate.ribes_score import corpus_ribes
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest

from reordernat.errors import InputError
from reordernat.evaluation.metrics import create_bleu, mark_duplicate_tokens, mark_missing_tokens, mark_oov_tokens
from reordernat.evaluation.results import ComparisonResult, ScoresByLength, SystemScores
from reordernat.fileio.lines import read_parallel
from reordernat.text.words import find_words
from reordernat.translation.translator import Translator

_LENGTH_GROUP_COUNT = 5


@dataclass(frozen=True)
class SystemOutput:
    name: str
    hypotheses: Sequence[str]
    pseudo_translations: Sequence[str] | None = None


def read_test_set(*paths: Path, encoding: str | None = None) -> list[tuple[str, ...]]:
    """Return the lines of each of several parallel files, in NFC as a model's output is."""
    rows = [[unicodedata.normalize("NFC", line) for line in row] for row in read_parallel(*paths, encoding=encoding)]
    if not rows:
        raise InputError(f"{paths[0]} is empty")
    return list(zip(*rows, strict=True))


def translate_test_set(name: str, translator: Translator, sources: Sequence[str]) -> SystemOutput:
    if not translator.directory.manifest.has_alignment:
        return SystemOutput(name, translator.translate(sources))
    results = translator.explain(sources)
    return SystemOutput(name, [result.text for result in results], [result.pseudo_translation for result in results])


def _compute_percentage(masks: Iterable[Iterable[bool]]) -> float:
    flags = list(chain.from_iterable(masks))
    return 100 * sum(flags) / max(len(flags), 1)


def _compute_relative_change(value: float | None, baseline: float | None) -> float | None:
    return 100 * (value / baseline - 1) if baseline and value is not None else None


class SystemComparison:
    """The first system is the baseline for the p-values, and for the relative Dup and Mis."""

    def __init__(
        self,
        sources: Sequence[str],
        references: Sequence[str],
        systems: Sequence[SystemOutput],
        language: str | None = None,
        training_targets: Iterable[str] | None = None,
    ) -> None:
        self.sources, self.references, self.systems = sources, references, systems
        self._bleu, self._chrf = create_bleu(references, language), CHRF(references=[references])
        self._training_vocabulary = (
            None if training_targets is None else set(chain.from_iterable(map(self.tokenize, training_targets)))
        )

    def tokenize(self, text: str) -> list[str]:
        """Split `text` with BLEU's tokenizer."""
        return self._bleu.tokenizer(text.rstrip()).split()

    def get_result(self) -> ComparisonResult:
        rows = [*map(self._score_system, self.systems)]
        signatures = {"bleu": str(self._bleu.get_signature()), "chrf": str(self._chrf.get_signature())}
        if len(rows) > 1:
            rows, signatures["bootstrap"] = self._compare_with_baseline(rows)
        return ComparisonResult(
            sentence_count=len(self.sources), systems=rows, signatures=signatures, by_length=self._score_by_length()
        )

    def _score_system(self, system: SystemOutput) -> SystemScores:
        hypotheses, references = [*map(self.tokenize, system.hypotheses)], [*map(self.tokenize, self.references)]
        scores = SystemScores(
            name=system.name,
            bleu=self._bleu.corpus_score(system.hypotheses, None).score,
            chrf=self._chrf.corpus_score(system.hypotheses, None).score,
            ribes=100 * corpus_ribes([[reference] for reference in references], hypotheses),
            dup=_compute_percentage(map(mark_duplicate_tokens, hypotheses)),
            mis=_compute_percentage(map(mark_missing_tokens, references, hypotheses, strict=True)),
        )
        if (vocabulary := self._training_vocabulary) is None:
            return scores
        pairs = zip(hypotheses, map(self.tokenize, self.sources), strict=True)
        masks = (mark_oov_tokens(hypothesis, source, vocabulary) for hypothesis, source in pairs)
        return scores.replace(oov_percentage=_compute_percentage(masks))

    def _compare_with_baseline(self, rows: list[SystemScores]) -> tuple[list[SystemScores], str]:
        """Return `rows` with the results of a paired bootstrap test, and the test's signature."""
        outputs = [(str(index), system.hypotheses) for index, system in enumerate(self.systems)]
        signatures, results = PairedTest(outputs, {"BLEU": self._bleu}, references=None, test_type="bs", n_jobs=1)()
        compared: list[SystemScores] = []
        for system, row, result in zip(self.systems, rows, results["BLEU"], strict=True):
            assert not isinstance(result, str)
            row = row.replace(bleu_interval=float(result.ci or 0))
            if compared:
                # sacreBLEU counts only strictly larger differences, so it would call identical output significant.
                is_identical = list(system.hypotheses) == list(self.systems[0].hypotheses)
                row = row.replace(
                    p_value=1.0 if is_identical else result.p_value,
                    dup_relative=_compute_relative_change(row.dup, rows[0].dup),
                    mis_relative=_compute_relative_change(row.mis, rows[0].mis),
                )
            compared.append(row)
        return compared, str(signatures["BLEU"])

    def _score_by_length(self) -> ScoresByLength:
        """Compute BLEU in groups of similar source length and about equal size."""
        lengths = [len(find_words(source)) for source in self.sources]
        sorted_lengths = sorted(lengths)
        max_lengths = {
            sorted_lengths[(len(lengths) * group - 1) // _LENGTH_GROUP_COUNT]
            for group in range(1, _LENGTH_GROUP_COUNT + 1)
        }
        labels, sentence_counts, min_length = [], [], sorted_lengths[0]
        scores: dict[str, list[float]] = {system.name: [] for system in self.systems}
        for max_length in sorted(max_lengths):
            indices = [index for index, length in enumerate(lengths) if min_length <= length <= max_length]
            references = [[self.references[index] for index in indices]]
            for system in self.systems:
                hypotheses = [system.hypotheses[index] for index in indices]
                scores[system.name].append(self._bleu.corpus_score(hypotheses, references).score)
            labels.append(f"{min_length}–{max_length}" if min_length < max_length else str(min_length))
            sentence_counts.append(len(indices))
            min_length = max_length + 1
        return ScoresByLength(labels=labels, sentence_counts=sentence_counts, bleu=scores)
