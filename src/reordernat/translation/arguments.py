"""The texts that a caller passes to `Translator`: type checks, batches, and errors that name an index."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from reordernat.errors import InputError

MAX_BATCH_COUNT = 4096
MAX_BATCH_LENGTH = 500_000
"""A lazy call reads at most this many texts ahead, or as many as reach this number of characters."""


def check_collection(texts: object, parameter: str) -> None:
    """Reject an argument whose iteration would not yield texts, or would yield its keys."""
    if isinstance(texts, list):
        return
    if isinstance(texts, Mapping):
        advice = "; pass its values()"
    elif hasattr(type(texts), "columns"):  # A table of pandas, Polars or Arrow.
        advice = "; pass one column"
    elif isinstance(texts, os.PathLike):
        advice = "; use translate_file"
    elif isinstance(texts, bytes | bytearray):
        advice = "; decode it, or use translate_documents"
    elif isinstance(texts, Iterable) or hasattr(texts, "__getitem__"):
        return
    else:
        advice = ""
    raise TypeError(f"{parameter} must be a str or an iterable of str, not {type(texts).__name__}{advice}")


def check_texts(texts: Iterable[str], parameter: str) -> Iterator[str]:
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"{parameter}[{index}] must be a str, not {type(text).__name__}")
        yield text


def iter_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Yield batches that start at one text and double, so that the first result does not wait for a full batch."""
    batch: list[str] = []
    max_count, length = 1, 0
    for text in texts:
        batch.append(text)
        length += len(text)
        if len(batch) >= max_count or length >= MAX_BATCH_LENGTH:
            yield batch
            batch, max_count, length = [], min(2 * max_count, MAX_BATCH_COUNT), 0
    if batch:
        yield batch


def map_with_indexed_errors[T, R](
    translate: Callable[[Iterable[T]], Iterable[R]], items: Sequence[T], parameter: str, first_index: int = 0
) -> list[R]:
    """Return the results of the lazy function `translate`. An InputError starts with the index of its item."""
    results: list[R] = []
    remaining_indices = iter(range(len(items)))
    try:
        for result in translate(items[index] for index in remaining_indices):
            results.append(result)
    except InputError:
        # An item fails as it is read, or as its result is written.
        for index in (next(remaining_indices, len(items)) - 1, len(results)):
            try:
                list(translate(items[index : index + 1]))
            except InputError as error:
                raise error.with_filename(f"{parameter}[{first_index + index}]") from None
        raise
    return results
