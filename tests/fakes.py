"""Translators whose output and alignment are known.

Each is driven by a word mapping: a function from a sentence's words to a list of (source index, target word).
`WordTranslator` replaces the whole sentence pipeline, for tests of formats and tag projection. `FakeRuntime` replaces
only the network, for tests of the pipeline.
"""

import random
import re
from dataclasses import replace

import numpy as np
from stored_models import TOY_MODEL

from reordernat import Translator
from reordernat.constants import EOS, PAD, PLACEHOLDERS
from reordernat.formats.base import FormatOptions
from reordernat.formats.registry import load_format
from reordernat.inference.runtime import BatchOutput
from reordernat.storage.model_directory import ModelDirectory
from reordernat.text.segment import OBJECT_CHARACTER
from reordernat.text.words import find_words
from reordernat.translation.documents import translate_documents
from reordernat.translation.results import TranslatedSentence, TranslatedSpan


def copy_words(words):
    return list(enumerate(words))


def uppercase_words(words):
    """Format directives are copied, as a model copies placeholders."""
    return [(index, word if word[0] in "%{" else word.upper()) for index, word in enumerate(words)]


def reverse_words(words):
    """In upper case too, so that untranslated text stands out."""
    return uppercase_words(words)[::-1]


class WordTranslator:
    """A `TextTranslator` that treats each line as one sentence, and changes nothing but its words."""

    def __init__(self, map_words):
        self._map_words = map_words

    def __call__(self, texts):
        for text in texts:
            parts = re.split(r"(\s*\n\s*|^\s+|\s+$)", text)
            yield [self._translate_line(part) for part in parts if part]

    def translate(self, content, format, *, target_lang="de", encoding=None):
        """Translate one document, as str or bytes."""
        options = FormatOptions(target_lang, encoding, source_lang="en")
        (output,) = translate_documents(self, [content], load_format(format), options)
        return output

    def _translate_line(self, line):
        words = line.split()
        if not words or (mapped_words := self._map_words(words)) == copy_words(words):
            return TranslatedSpan(line, line)
        source_tokens, word_positions = [], []
        for word in words:
            tokens = [token.text for token in find_words(word)]
            word_positions.append(range(len(source_tokens), len(source_tokens) + len(tokens)))
            source_tokens += tokens
        target_tokens, positions = [], []
        for index, word in mapped_words:
            for rank, token in enumerate(find_words(word)):
                target_tokens.append(token.text if rank else f" {token.text}")
                positions.append(word_positions[index][: rank + 1][-1])
        text = "".join(target_tokens).strip()
        return TranslatedSpan(line, text, TranslatedSentence(text, source_tokens, target_tokens, positions, 1.0, False))


IDENTITY_TRANSLATOR = WordTranslator(copy_words)
UPPERCASE_TRANSLATOR = WordTranslator(uppercase_words)
REVERSING_TRANSLATOR = WordTranslator(reverse_words)


class FakeRuntime:
    """A `Runtime` that applies a word mapping, to which a placeholder is the word OBJECT_CHARACTER.

    `batches` records the words of each sentence of each call.
    """

    batch_tokens = 256

    def __init__(self, tokenizer, map_words):
        self._tokenizer, self._map_words = tokenizer, map_words
        self.batches = []

    def translate(self, source, length_offsets):
        sentences = [self._split_words(row[: row.index(EOS)]) for row in source.tolist()]
        self.batches.append([" ".join(text for _, text, _ in words) for words in sentences])
        rows = [self._translate_words(words) for words in sentences]
        padded = np.full((len(rows), max(map(len, rows)) + 1, 2), (PAD, -1))
        for index, row in enumerate(rows):
            padded[index, : len(row)] = np.reshape(row, (-1, 2))
        return BatchOutput(padded[..., :1], padded[..., 1], np.zeros(padded.shape[:2], np.float32))

    def _split_words(self, ids):
        """Return the first position, the text and the token ids of each word."""
        texts = self._tokenizer.get_token_texts(ids)
        starts = [
            position
            for position, text in enumerate(texts)
            if not position or text[:1] == " " or ids[position] in PLACEHOLDERS or ids[position - 1] in PLACEHOLDERS
        ]
        return [
            (start, "".join(texts[start:stop]).strip() or OBJECT_CHARACTER, ids[start:stop])
            for start, stop in zip(starts, [*starts[1:], len(ids)], strict=True)
        ]

    def _translate_words(self, words):
        """Return each target token id with its source position."""
        output = []
        for index, text in self._map_words([text for _, text, _ in words]):
            start, source_text, source_ids = words[index]
            ids = source_ids if text == source_text else self._tokenizer.encode(text)
            output += [(token_id, start + min(rank, len(source_ids) - 1)) for rank, token_id in enumerate(ids)]
        return output


def create_fake_translator(map_words=uppercase_words, *, threads=1, raw=False, **manifest_fields):
    """Return a real `Translator` on a `FakeRuntime`, and that runtime. It translates en to de unless told otherwise."""
    directory = ModelDirectory.open(TOY_MODEL)
    manifest_fields = {"target_lang": "de", "max_source_length": 200} | manifest_fields
    directory = replace(directory, manifest=replace(directory.manifest, **manifest_fields))
    runtime = FakeRuntime(directory.load_tokenizer(), map_words)
    return Translator(directory, runtime, threads=threads, raw=raw), runtime


def create_erratic_translator(**manifest_fields):
    """Return a `Translator` whose model drops, repeats and shuffles words, and generates digits and delimiters."""
    invented_words = ["(", ")", '"', "1))", "[x", "$", "203", "%", "wort", '"wort', "wort),"]

    def corrupt_words(words):
        rng = random.Random(" ".join(words))
        output = []
        for index, word in enumerate(words):
            if word == OBJECT_CHARACTER:
                output.append((index, word))
            else:
                output += [(index, text) for text in rng.choices([word, *invented_words], k=rng.randrange(3))]
        return rng.sample(output, len(output))

    return create_fake_translator(corrupt_words, **manifest_fields)[0]
