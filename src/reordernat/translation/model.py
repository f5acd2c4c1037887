"""Everything that the pipeline's functions need of a loaded model."""

from dataclasses import dataclass
from functools import partial
from typing import Self

from reordernat.inference.runtime import Runtime
from reordernat.storage.model_directory import ModelDirectory
from reordernat.text.lexicon import Lexicon
from reordernat.text.placeholders import PlaceholderDetector
from reordernat.text.segmentation import SentenceSegmenter
from reordernat.text.tokenizer import Tokenizer
from reordernat.text.truecasing import is_common_word


@dataclass(frozen=True, slots=True)
class TranslationModel:
    segmenter: SentenceSegmenter
    tokenizer: Tokenizer
    runtime: Runtime
    lexicon: Lexicon | None
    source_lang: str | None
    target_lang: str | None
    lpd: int
    max_source_length: int
    supports_placeholders: bool
    """If False, placeholders are omitted from the model's input, and inserted into its output."""
    has_source_positions: bool
    """Whether each output token has a source position: from a pointer or, in plain NAT, from the uniform copy."""
    is_raw: bool
    """If True, a line is one sentence, and nothing is protected, truecased, checked or repaired."""

    @classmethod
    def create(cls, directory: ModelDirectory, runtime: Runtime, *, lpd: int = 1, is_raw: bool = False) -> Self:
        manifest, tokenizer = directory.manifest, directory.load_tokenizer()
        detector = PlaceholderDetector(
            manifest.source_scripts, {token for token in tokenizer.tokens if len(token) == 1}
        )
        return cls(
            SentenceSegmenter(manifest.source_lang, manifest.target_lang, detector, partial(is_common_word, tokenizer)),
            tokenizer,
            runtime,
            lexicon=directory.load_lexicon(),
            source_lang=manifest.source_lang,
            target_lang=manifest.target_lang,
            lpd=lpd,
            max_source_length=manifest.max_source_length,
            supports_placeholders=manifest.supports_placeholders,
            has_source_positions=not manifest.is_autoregressive,
            is_raw=is_raw,
        )
