"""Training the tokenizer, tokenizing parallel text, and the properties of a vocabulary that depend on a corpus."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from reordernat.data.corpus import MIN_PAIR_COUNT, ParallelFiles, ParallelText
from reordernat.data.dataset import IndexedDataset, get_dataset_path, write_dataset
from reordernat.errors import InputError
from reordernat.fileio.lines import read_lines
from reordernat.records import TokenizationMetrics
from reordernat.text.placeholders import find_scripts
from reordernat.text.tokenizer import RESERVED_TOKEN_COUNT, Tokenizer, train_sentencepiece

_MAX_SAMPLE_PAIRS = 500_000
_MAX_DEFAULT_VOCABULARY_SIZE = 32_000
_MAX_CONTINUATION_RATIO = 0.65


def train_tokenizer(text: ParallelText, vocabulary_size: int | None) -> Tokenizer:
    """Train on an evenly spaced sample of both sides. Without `vocabulary_size`, the size follows that of the text."""

    def read_sample() -> Iterator[str]:
        stride = math.ceil(text.pair_count / _MAX_SAMPLE_PAIRS)
        return chain.from_iterable(islice(read_lines(path), 0, None, stride) for path in text.files)

    if vocabulary_size is None:
        # The number of distinct words grows about as the square root of the text, and each character needs a token.
        merge_count = 3 * math.isqrt(sum(path.stat().st_size for path in text.files))
        character_count = len(set(chain.from_iterable(read_sample())))
        vocabulary_size = min(RESERVED_TOKEN_COUNT + character_count + merge_count, _MAX_DEFAULT_VOCABULARY_SIZE)
    return Tokenizer(train_sentencepiece(read_sample(), vocabulary_size))


def tokenize_text(files: ParallelFiles, tokenizer: Tokenizer, max_length: int, directory: Path) -> TokenizationMetrics:
    """Write the pairs with at most `max_length` tokens a side into `directory`, as a `TokenizedCorpus`."""
    unfiltered_paths = directory / "unfiltered-source", directory / "unfiltered-target"
    for path, text_path in zip(unfiltered_paths, files, strict=True):
        write_dataset(path, map(tokenizer.encode, read_lines(text_path)))
    source, target = map(IndexedDataset.open, unfiltered_paths)
    is_kept = np.maximum(source.lengths, target.lengths) <= max_length
    if is_kept.sum() < MIN_PAIR_COUNT:
        raise InputError(
            f"only {is_kept.sum()} of {len(is_kept)} pairs have at most corpus.max_length={max_length} tokens a side; "
            "the files should have one sentence a line"
        )
    write_dataset(get_dataset_path(directory, "source"), compress(source, is_kept))
    write_dataset(get_dataset_path(directory, "target"), compress(target, is_kept))
    # A model translates badly at lengths that it has hardly seen, so longer input is split.
    quantiles = np.quantile(source.lengths[is_kept], [0.995, 0.9995], method="higher").clip(min=16)
    del source, target  # Windows cannot delete a file that is mapped.
    for path in directory.glob("unfiltered-*"):
        path.unlink()
    return TokenizationMetrics(
        vocabulary_size=len(tokenizer),
        pair_count=int(is_kept.sum()),
        overlong_count=int((~is_kept).sum()),
        max_source_length=int(quantiles[0]),
        max_recombined_length=int(quantiles[1]),
    )


def find_continuation_tokens(tokenizer: Tokenizer, text: IndexedDataset) -> list[int]:
    """Return the ids of the tokens that continue a word in `text`.

    If few tokens start a word, the language is written without spaces, and each token counts as a word.
    """
    token_ids = tokenizer.get_continuation_token_ids()
    if text.count_tokens(len(tokenizer))[token_ids].sum() > _MAX_CONTINUATION_RATIO * len(text.values):
        return [token_id for token_id in token_ids if token_id < RESERVED_TOKEN_COUNT]
    return token_ids


def detect_scripts(tokenizer: Tokenizer, text: IndexedDataset) -> list[str]:
    """Return the Unicode scripts that `text` is written in."""
    token_counts = zip(tokenizer.tokens, text.count_tokens(len(tokenizer)).tolist(), strict=True)
    character_counts: Counter[str] = Counter()
    for token, count in islice(token_counts, RESERVED_TOKEN_COUNT, None):
        for character in token:
            character_counts[character] += count
    return find_scripts(character_counts)
