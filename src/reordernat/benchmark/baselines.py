"""The CTranslate2 models to time beside ours, from string to string."""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from sentencepiece import SentencePieceProcessor

from reordernat.config import DecoderConfig, ModelConfig
from reordernat.distillation.teacher import Teacher
from reordernat.errors import ModelError, SettingsError
from reordernat.export.ctranslate2 import export_ctranslate2, is_ctranslate2_model, load_ctranslate2
from reordernat.models.autoregressive import AutoregressiveModel
from reordernat.storage.model_directory import TOKENIZER_FILE, ModelDirectory
from reordernat.storage.weights import load_network
from reordernat.text.tokenizer import RESERVED_TOKEN_COUNT

_SHORTLIST_FILE = "vmap.txt"
_FREQUENT_TOKEN_COUNT = 200
_TRANSLATIONS_PER_TOKEN = 20
_BATCH_SIZES = (16, 32, 64, 128)


@dataclass
class CTranslate2Baseline:
    name: str
    path: Path
    tokenizer_path: Path
    beam_size: int
    thread_count: int
    device: str
    forced_lengths: Mapping[str, int] | None = None
    """For random weights: the number of tokens to generate for each sentence."""

    def __post_init__(self) -> None:
        try:
            compute_type = "int8" if self.device == "cpu" else "float16"
            self._model = load_ctranslate2(self.path, self.thread_count, device=self.device, compute_type=compute_type)
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"CTranslate2 cannot run {self.path} on {self.device}: {error}") from None
        self._tokenizer = SentencePieceProcessor(str(self.tokenizer_path))

    def get_option_grid(self, *, is_batched: bool) -> list[dict[str, Any]]:
        """Return the decoding options among which the benchmark selects the fastest."""
        shortlist_options = (True, False) if (self.path / _SHORTLIST_FILE).exists() else (False,)
        batch_sizes = _BATCH_SIZES if is_batched else _BATCH_SIZES[:1]
        return [
            {"use_vmap": use_vmap, "max_batch_size": size} for use_vmap in shortlist_options for size in batch_sizes
        ]

    def encode(self, sentence: str) -> list[str]:
        return self._tokenizer.encode(sentence, out_type=str)

    def translate_tokens(self, sources: list[list[str]], **options: Any) -> list[list[str]]:
        results = self._model.translate_batch(sources, beam_size=self.beam_size, **options)
        return [result.hypotheses[0] for result in results]

    def translate(self, sentences: Sequence[str], options: Mapping[str, Any]) -> list[str]:
        indices_by_length = defaultdict(list)
        for index, sentence in enumerate(sentences):
            indices_by_length[self.forced_lengths[sentence] if self.forced_lengths else 0].append(index)
        outputs: dict[int, str] = {}
        for length, indices in indices_by_length.items():
            limits = {"min_decoding_length": length, "max_decoding_length": length} if length else {}
            targets = self.translate_tokens([self.encode(sentences[index]) for index in indices], **limits, **options)
            outputs |= zip(indices, map(self._tokenizer.decode, targets), strict=True)
        return [outputs[index] for index in range(len(sentences))]


def _write_shortlist(directory: Path, vocabulary: Sequence[str], pairs: Sequence[tuple[list[str], list[str]]]) -> None:
    """Write an oracle shortlist of the usual size, which covers every target token of the tokenized `pairs`.

    Each infrequent target token is listed for the rarest token of its source, and short lists are filled at random.
    """
    tokens, rng = [token for token in vocabulary[RESERVED_TOKEN_COUNT:] if token.isprintable()], random.Random(0)
    source_counts, target_counts = (Counter(token for pair in pairs for token in pair[side]) for side in (0, 1))
    frequent = dict.fromkeys([*(token for token, _ in target_counts.most_common()), *tokens][:_FREQUENT_TOKEN_COUNT])
    translations: dict[str, set[str]] = {token: set() for token in (*tokens, *source_counts)}
    for source, target in pairs:
        missing = set(target).difference(frequent, *(translations[token] for token in source))
        translations[min(source, key=source_counts.__getitem__)] |= missing
    lines = [f"\t{' '.join(frequent)}\n"]
    for token, targets in translations.items():
        fillers = rng.choices(tokens, k=max(0, _TRANSLATIONS_PER_TOKEN - len(targets)))
        lines.append(f"{token}\t{' '.join([*sorted(targets), *fillers])}\n")
    (directory / _SHORTLIST_FILE).write_text("".join(lines), encoding="utf-8")


@dataclass(frozen=True)
class BaselineFactory:
    """Creates the baselines for `model`."""

    model: ModelDirectory
    thread_count: int
    device: str
    temporary_directory: Path

    def _export_network(self, network: AutoregressiveModel, vocabulary: Sequence[str]) -> Path:
        directory = Path(tempfile.mkdtemp(dir=self.temporary_directory))
        export_ctranslate2(network, vocabulary, directory)
        return directory

    def load_trained(self, path: Path, sentences: Sequence[str]) -> list[CTranslate2Baseline]:
        """Load one of our Transformers or a CTranslate2 directory, with beam search and with greedy search."""
        if is_ctranslate2_model(path):
            converted_path = path
            tokenizer_path = (path if (path / TOKENIZER_FILE).exists() else self.model.path) / TOKENIZER_FILE
        else:
            directory = ModelDirectory.open(path)
            if (decoder := directory.manifest.decoder) != "transformer":
                raise ModelError(f"the baseline {path} must be an autoregressive Transformer, not decoder={decoder!r}")
            network, vocabulary = load_network(directory), directory.load_tokenizer().tokens
            assert isinstance(network, AutoregressiveModel)
            converted_path, tokenizer_path = self._export_network(network, vocabulary), directory.path / TOKENIZER_FILE
            greedy = CTranslate2Baseline("", converted_path, tokenizer_path, 1, self.thread_count, self.device)
            sources = [*map(greedy.encode, sentences)]
            targets = greedy.translate_tokens(sources, max_batch_size=32)
            _write_shortlist(converted_path, vocabulary, [*zip(sources, targets, strict=True)])
        return [
            CTranslate2Baseline(
                f"{path}, {search}", converted_path, tokenizer_path, beam_size, self.thread_count, self.device
            )
            for search, beam_size in (("beam 4", 4), ("greedy", 1))
        ]

    def create_untrained(self, forced_lengths: Mapping[str, int]) -> list[CTranslate2Baseline]:
        """Create Transformers with the encoder dimensions and the vocabulary of `model`, and random weights."""
        config = ModelConfig.model_validate(self.model.manifest.networks["model"])
        vocabulary, paths = self.model.load_tokenizer().tokens, {}
        torch.manual_seed(0)
        for layer_count in (6, 1):
            decoding = DecoderConfig(decoder="transformer", layers=layer_count)
            network = AutoregressiveModel(config.model_copy(update={"decoding": decoding}))
            paths[layer_count] = self._export_network(network, vocabulary)
        _write_shortlist(paths[1], vocabulary, [])
        variants = (
            ("6 decoder layers, beam 4", 6, 4),
            ("6 decoder layers, greedy", 6, 1),
            ("1 decoder layer, greedy", 1, 1),
        )
        tokenizer_path = self.model.path / TOKENIZER_FILE
        return [
            CTranslate2Baseline(
                f"{name} (random weights)",
                paths[layer_count],
                tokenizer_path,
                beam_size,
                self.thread_count,
                self.device,
                forced_lengths,
            )
            for name, layer_count, beam_size in variants
        ]


def load_baseline_teacher(name: str, model: ModelDirectory, device: str, thread_count: int) -> Teacher:
    """Load the Hugging Face model `name` as training does, with greedy search and the languages of `model`."""
    from reordernat.distillation.huggingface import HuggingFaceTeacher, convert_teacher  # Slow to import.

    if not (source_lang := model.manifest.source_lang) or not (target_lang := model.manifest.target_lang):
        raise SettingsError(
            f"teacher={name!r} requires a model that records its languages, and {model.path} does not",
            parameter="teacher",
        )
    with tempfile.TemporaryDirectory() as temporary_path:
        convert_teacher(name, (source_lang, target_lang), Path(temporary_path))
        return HuggingFaceTeacher(Path(temporary_path), (source_lang, target_lang), 1, device, thread_count)
