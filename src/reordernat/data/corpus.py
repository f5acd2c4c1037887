"""Parallel text on disk, and cleaning a corpus and splitting it into training, validation and monolingual text."""

import hashlib
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reordernat.data.config import CorpusRow, DataConfig
from reordernat.errors import InputError
from reordernat.fileio.lines import read_parallel
from reordernat.records import CorpusMetrics
from reordernat.text.tokenizer import normalize_source

MIN_PAIR_COUNT = 20
_CORRELATION_BLOCK_SIZE = 500

type Pair = tuple[str, str]


class ParallelFiles(NamedTuple):
    """Two UTF-8 files with one sentence a line. A missing target is an empty line."""

    source: Path
    target: Path

    def read_pairs(self) -> Iterator[Pair]:
        return ((source, target) for source, target in read_parallel(*self))

    @contextmanager
    def open_writer(self) -> Iterator[Callable[[str, str], None]]:
        with (
            self.source.open("w", encoding="utf-8", newline="\n") as sources,
            self.target.open("w", encoding="utf-8", newline="\n") as targets,
        ):

            def write_pair(source: str, target: str) -> None:
                sources.write(source + "\n")
                targets.write(target + "\n")

            yield write_pair


@dataclass(frozen=True)
class ParallelText:
    """Real or distilled text."""

    files: ParallelFiles
    pair_count: int


class _RowLabel(IntEnum):
    TRAIN = 0
    VALID = 1
    MONO = 2
    EMPTY = 3
    DUPLICATE = 4
    IN_VALIDATION = 5


def get_split_files(directory: Path, split: Literal["train", "valid", "mono"]) -> ParallelFiles:
    return ParallelFiles(directory / f"{split}.source", directory / f"{split}.target")


def normalize_target(target: str) -> str:
    """Return `target` on one line, in NFC."""
    return unicodedata.normalize("NFC", " ".join(target.splitlines())).strip()


def _normalize_rows(rows: Iterable[CorpusRow]) -> Iterator[CorpusRow]:
    return ((normalize_source(source), target and normalize_target(target)) for source, target in rows)


def _hash_text(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _mark_first_occurrences(hashes: NDArray[np.int64], mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Among the rows in `mask`, mark the first with each hash."""
    is_first = np.zeros(len(hashes), bool)
    is_first[mask.nonzero()[0][np.unique(hashes[mask], return_index=True)[1]]] = True
    return is_first


def _find_misalignment(lengths: NDArray[np.int64]) -> int | None:
    """If the two columns of `lengths` [pairs, 2] are uncorrelated in many blocks, return where the first one starts."""
    blocks = np.array_split(np.log1p(lengths), max(1, len(lengths) // _CORRELATION_BLOCK_SIZE))
    # In a corpus that is sorted by length, a block has too little variance to show a correlation.
    informative = {
        index: block for index, block in enumerate(blocks) if len(block) >= 100 and block.std(0).min() > 0.15
    }
    uncorrelated = [index for index, block in informative.items() if np.corrcoef(*block.T)[0, 1] < 0.2]
    return sum(map(len, blocks[: uncorrelated[0]])) if len(uncorrelated) > 0.2 * len(informative) else None


def split_corpus(data: DataConfig, max_held_out: int, directory: Path) -> CorpusMetrics:
    """Write each split's files into `directory`. The rows are read twice, and only their hashes are kept in memory."""
    summaries = array("q")
    for source, target in _normalize_rows(data.read_training_rows()):
        target_length = -1 if target is None else len(target)
        summaries.extend((_hash_text(source), _hash_text(f"{source}\n{target}"), len(source), target_length))
    table = np.frombuffer(summaries, np.int64).reshape(-1, 4)
    source_hashes, pair_hashes, lengths = table[:, 0], table[:, 1], table[:, 2:]
    has_target, is_nonempty = lengths[:, 1] >= 0, (lengths != 0).all(1)
    is_first_source = _mark_first_occurrences(source_hashes, is_nonempty)
    labels = np.where(has_target, _RowLabel.TRAIN, _RowLabel.MONO)

    validation_rows = list(_normalize_rows(data.read_validation_rows()))
    if data.valid_source:
        labels[np.isin(source_hashes, [_hash_text(source) for source, _ in validation_rows])] = _RowLabel.IN_VALIDATION
        if not (validation_rows := [(source, target) for source, target in validation_rows if source and target != ""]):
            raise InputError(f"{data.valid_source}: the validation set has no sentence pair")
    else:
        eligible = np.sort(source_hashes[is_first_source & (has_target == data.has_targets)].view(np.uint64))
        is_held_out = np.isin(source_hashes, eligible[: min(max_held_out, max(1, len(eligible) // 20))].view(np.int64))
        labels[is_held_out] = np.where(is_first_source[is_held_out], _RowLabel.VALID, _RowLabel.IN_VALIDATION)
    is_unique = np.where(has_target, _mark_first_occurrences(pair_hashes, is_nonempty), is_first_source)
    labels[~is_unique] = _RowLabel.DUPLICATE
    labels[~is_nonempty] = _RowLabel.EMPTY

    counts = np.bincount(labels, minlength=len(_RowLabel)).tolist()
    counts[_RowLabel.VALID] += len(validation_rows)
    metrics = CorpusMetrics.model_validate({f"{label.name.lower()}_count": counts[label] for label in _RowLabel})
    if (usable_count := metrics.train_count if data.has_targets else metrics.mono_count) < MIN_PAIR_COUNT:
        raise InputError(
            f"{data.source}: the corpus has {usable_count} pairs to train on, and at least {MIN_PAIR_COUNT} are "
            f"needed ({metrics.empty_count} are empty, {metrics.duplicate_count} are duplicates and "
            f"{metrics.in_validation_count} share their source with the validation set)"
        )
    with (
        get_split_files(directory, "train").open_writer() as write_train,
        get_split_files(directory, "valid").open_writer() as write_valid,
        get_split_files(directory, "mono").open_writer() as write_mono,
    ):
        writers = {_RowLabel.TRAIN: write_train, _RowLabel.VALID: write_valid, _RowLabel.MONO: write_mono}
        for (source, target), label in chain(
            ((row, _RowLabel.VALID) for row in validation_rows),
            zip(_normalize_rows(data.read_training_rows()), map(_RowLabel, labels.tolist()), strict=True),
        ):
            if label in writers:
                writers[label](source, target or "")
    if (start := _find_misalignment(lengths[has_target])) is None:
        return metrics
    return metrics.replace(
        warning=f"from about pair {start + 1:,} of {data.source}, the two sides look unrelated; has a line been lost?"
    )
