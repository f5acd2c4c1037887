"""Tokenized corpora on disk. They are memory-mapped, so that a corpus is never held as Python objects."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray

from reordernat.constants import EOS, PAD
from reordernat.inference.runtime import IntArray
from reordernat.models.base import Batch

_FILE_STEMS = {"source": "source", "target": "target", "alignment": "links"}


def get_dataset_path(directory: Path, column: Literal["source", "target", "alignment"]) -> Path:
    """Return the path, without a suffix, of one column of a `TokenizedCorpus`."""
    return directory / _FILE_STEMS[column]


class IndexedDataset:
    """Sequences of integers, as one flat array and their lengths."""

    def __init__(self, values: NDArray[np.integer], lengths: NDArray[np.int32]) -> None:
        self.values, self.lengths = values, lengths
        self.offsets = self.lengths.cumsum(dtype=np.int64) - self.lengths

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open `PATH.values`, which is uint16, and `PATH.lengths`, which is int32."""
        values = np.asarray(np.memmap(path.with_suffix(".values"), np.uint16, mode="r"))
        return cls(values, np.fromfile(path.with_suffix(".lengths"), np.int32))

    @classmethod
    def from_sequences(cls, sequences: Iterable[Sequence[int]]) -> Self:
        values, lengths = array("i"), array("i")
        for sequence in sequences:
            values.extend(sequence)
            lengths.append(len(sequence))
        return cls(np.asarray(values), np.asarray(lengths))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> list[int]:
        return self.values[(start := self.offsets[index]) : start + self.lengths[index]].tolist()

    def __iter__(self) -> Iterator[list[int]]:
        return map(self.__getitem__, range(len(self)))

    def count_tokens(self, vocabulary_size: int) -> IntArray:
        """Return the frequency of each token id."""
        chunks = np.array_split(self.values, len(self.values) // 10_000_000 + 1)  # `bincount` widens them to 64 bits.
        return np.sum([np.bincount(chunk, minlength=vocabulary_size) for chunk in chunks], axis=0)

    def gather_rows(self, indices: IntArray, end_id: int) -> IntArray:
        """Return the sequences at `indices` as rows: the values, then `end_id`, then padding."""
        lengths = self.lengths[indices, None]
        columns = np.arange(lengths.max() + 1)
        values = self.values.take(self.offsets[indices, None] + columns, mode="clip")
        return np.where(columns < lengths, values, np.where(columns == lengths, end_id, PAD)).astype(np.int64)


class IndexedDatasetWriter:
    def __init__(self, path: Path) -> None:
        self._path, self._lengths = path, array("i")

    def __enter__(self) -> Self:
        self._file = self._path.with_suffix(".values").open("wb")
        return self

    def write(self, sequence: Sequence[int]) -> None:
        array("H", sequence).tofile(self._file)
        self._lengths.append(len(sequence))

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._path.with_suffix(".lengths").write_bytes(self._lengths.tobytes())


def write_dataset(path: Path, sequences: Iterable[Sequence[int]]) -> None:
    with IndexedDatasetWriter(path) as writer:
        for sequence in sequences:
            writer.write(sequence)


@dataclass(frozen=True)
class TokenizedCorpus:
    source: IndexedDataset
    target: IndexedDataset
    alignment: IndexedDataset | None = None
    """The source position of each target token, counted from 1; 0 for NULL."""

    @classmethod
    def open(cls, directory: Path) -> Self:
        """Open the source and the target in `directory`."""
        source, target = get_dataset_path(directory, "source"), get_dataset_path(directory, "target")
        return cls(IndexedDataset.open(source), IndexedDataset.open(target))

    def with_alignment(self, directory: Path) -> Self:
        """Return this corpus with the alignment in `directory`."""
        return replace(self, alignment=IndexedDataset.open(get_dataset_path(directory, "alignment")))

    def __len__(self) -> int:
        return len(self.source)

    def get_batch(self, indices: IntArray, device: torch.device | str = "cpu") -> Batch:
        arrays = [self.source.gather_rows(indices, EOS), self.target.gather_rows(indices, EOS)]
        if self.alignment:
            arrays.append(self.alignment.gather_rows(indices, 0))
        return Batch(*(torch.from_numpy(values).to(device, non_blocking=True) for values in arrays))
