"""The interface of a teacher, and its implementations for our own Transformers."""

import math
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from reordernat.constants import MAX_LENGTH_DELTA, MAX_SOURCE_LENGTH
from reordernat.device import DeviceConfig
from reordernat.inference.batching import decode_sentences
from reordernat.inference.torch_runtime import TorchRuntime
from reordernat.models.autoregressive import AutoregressiveModel
from reordernat.models.beam_search import LENGTH_PENALTY_ALPHA
from reordernat.storage.model_directory import ModelDirectory
from reordernat.storage.weights import load_network

_CTRANSLATE2_BATCH_TOKENS = 4000
"""Summed over the beam. CTranslate2 repacks the weights for each matrix product, which only large batches amortize."""


class Teacher(Protocol):
    shard_size: int
    """The number of sentences to translate between saves."""

    def translate(self, sentences: Sequence[str]) -> list[str]:
        """Return a translation of each sentence, which is empty if the sentence is too long."""


def translate_within_limit[T](
    sentences: Sequence[list[T]], translate: Callable[[list[list[T]]], list[str]]
) -> list[str]:
    """Apply `translate` to the tokenized `sentences` within MAX_SOURCE_LENGTH, and return "" for the others."""
    accepted = [sentence for sentence in sentences if len(sentence) <= MAX_SOURCE_LENGTH]
    outputs = iter(translate(accepted) if accepted else ())
    return [next(outputs) if len(sentence) <= MAX_SOURCE_LENGTH else "" for sentence in sentences]


def run_ctranslate2(translator: Any, sentences: list[list[str]], beam_size: int, **options: Any) -> list[list[str]]:
    """Return the tokens of the best hypothesis for each of the tokenized `sentences`."""
    batch_tokens = math.ceil(_CTRANSLATE2_BATCH_TOKENS / beam_size)
    results = translator.translate_batch(
        sentences, max_batch_size=batch_tokens, batch_type="tokens", beam_size=beam_size, **options
    )
    return [result.hypotheses[0] for result in results]


class TorchTeacher:
    """One of our Transformers in PyTorch, for a GPU."""

    shard_size = 30_000

    def __init__(self, directory: ModelDirectory, beam_size: int, device: DeviceConfig) -> None:
        self._tokenizer, self._device = directory.load_tokenizer(), device
        self._runtime = TorchRuntime(load_network(directory).to(device.device), beam_size=beam_size)

    def translate(self, sentences: Sequence[str]) -> list[str]:
        return translate_within_limit([*map(self._tokenizer.encode, sentences)], self._translate_ids)

    def _translate_ids(self, sentences: list[list[int]]) -> list[str]:
        with self._device.autocast():
            hypotheses = decode_sentences(self._runtime, sentences)
        return [self._tokenizer.decode(hypothesis.token_ids) for hypothesis in hypotheses]


class CTranslate2Teacher:
    """One of our Transformers in CTranslate2 with int8 weights, for a CPU."""

    shard_size = 1000

    def __init__(self, directory: ModelDirectory, beam_size: int, thread_count: int) -> None:
        from reordernat.export.ctranslate2 import export_ctranslate2, load_ctranslate2  # Not needed on a GPU.

        self._tokenizer, self._beam_size = directory.load_tokenizer(), beam_size
        self._token_ids = {token: token_id for token_id, token in enumerate(self._tokenizer.tokens)}
        model = load_network(directory)
        assert isinstance(model, AutoregressiveModel)
        with tempfile.TemporaryDirectory() as temporary_path:
            export_ctranslate2(model, self._tokenizer.tokens, Path(temporary_path))
            self._translator = load_ctranslate2(temporary_path, thread_count)

    def translate(self, sentences: Sequence[str]) -> list[str]:
        return translate_within_limit([*map(self._tokenizer.encode, sentences)], self._translate_ids)

    def _translate_ids(self, sentences: list[list[int]]) -> list[str]:
        outputs = run_ctranslate2(
            self._translator,
            [[self._tokenizer.tokens[token_id] for token_id in sentence] for sentence in sentences],
            self._beam_size,
            length_penalty=LENGTH_PENALTY_ALPHA,
            max_decoding_length=max(map(len, sentences)) + MAX_LENGTH_DELTA,
        )
        return [
            self._tokenizer.decode(self._token_ids[token] for token in output[: len(sentence) + MAX_LENGTH_DELTA])
            for sentence, output in zip(sentences, outputs, strict=True)
        ]
