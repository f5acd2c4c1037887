"""The SentencePiece tokenizer, which source and target share. It encodes NFC text without loss."""

import codecs
import io
import unicodedata
from collections.abc import Iterable, Sequence

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from reordernat.constants import BOS, EOS, PAD, PLACEHOLDERS, UNK
from reordernat.errors import SettingsError
from reordernat.text.characters import replace_invisible

_SPACE_SYMBOL = "▁"
_STRAIGHT_QUOTES = str.maketrans("‘’‚ʼ´“”„", "'''''\"\"\"")
RESERVED_TOKEN_COUNT = PLACEHOLDERS.stop + 256
"""The number of control, placeholder and byte tokens, which have the lowest ids."""
_BYTE_TOKEN_IDS = frozenset(range(PLACEHOLDERS.stop, RESERVED_TOKEN_COUNT))


def normalize_source(source: str) -> str:
    """Return source text as a model reads it: in NFC, with straight quotes, single spaces and nothing invisible."""
    if not source.isascii():
        source = unicodedata.normalize("NFC", replace_invisible(source)).translate(_STRAIGHT_QUOTES)
    return " ".join(source.split())


def train_sentencepiece(sentences: Iterable[str], size: int) -> bytes:
    """Return a SentencePiece model of at most `size` tokens."""
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            byte_fallback=True,
            split_digits=True,
            character_coverage=0.9999,
            pad_id=PAD,
            unk_id=UNK,
            bos_id=BOS,
            eos_id=EOS,
            # Unlike user-defined symbols, control symbols are never matched in text.
            control_symbols=["<null>", *(f"<span{number}>" for number in range(len(PLACEHOLDERS)))],
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        raise SettingsError(f"cannot train a vocabulary of subwords.size={size} on this corpus: {error}") from None
    return model.getvalue()


class Tokenizer:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = SentencePieceProcessor(model_proto=model)
        self.tokens: list[str] = self._processor.id_to_piece(list(range(len(self._processor))))
        self._texts = [token.replace(_SPACE_SYMBOL, " ") for token in self.tokens]
        self._texts[: PLACEHOLDERS.stop] = [""] * PLACEHOLDERS.stop
        self._bytes = [text.encode() for text in self._texts]
        self._bytes[PLACEHOLDERS.stop : RESERVED_TOKEN_COUNT] = [bytes([value]) for value in range(256)]

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, text: str) -> list[int]:
        # SentencePiece would read its own space symbol as a space, so encode that character as bytes.
        first_part, *other_parts = text.split(_SPACE_SYMBOL)
        ids: list[int] = self._processor.encode(first_part)
        for part in other_parts:
            ids += [PLACEHOLDERS.stop + value for value in _SPACE_SYMBOL.encode()] + self.encode_continuation(part)
        return ids

    def encode_continuation(self, text: str) -> list[int]:
        """Encode text from the middle of a line, without the space that `encode` puts first."""
        ids = self.encode("\n" + text)
        return ids[ids.index(PLACEHOLDERS.stop + ord("\n")) + 1 :]

    def decode(self, ids: Iterable[int]) -> str:
        """Return the text of `ids`, without any byte tokens that form no character."""
        return b"".join(map(self._bytes.__getitem__, ids)).decode(errors="ignore").removeprefix(" ")

    def get_token_texts(self, ids: Sequence[int]) -> list[str]:
        """Return the text of each token. A character that is encoded as bytes belongs to its last byte token."""
        if _BYTE_TOKEN_IDS.isdisjoint(ids):
            return list(map(self._texts.__getitem__, ids))
        decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        return [decoder.decode(self._bytes[token_id]) for token_id in ids]

    def get_continuation_token_ids(self) -> list[int]:
        """Return the tokens that continue a word: those that start with a letter, mark, hyphen or continuation byte."""
        starts = (data.decode(errors="replace")[:1] for data in self._bytes)
        return [
            token_id
            for token_id, (data, start) in enumerate(zip(self._bytes, starts, strict=True))
            if data and (0x80 <= data[0] < 0xC0 or start == "-" or unicodedata.category(start)[0] in "LM")
        ]

    def get_unprintable_token_ids(self) -> list[int]:
        """Return the tokens that a model must never output: control tokens, control characters and line breaks."""
        return [
            token_id
            for token_id, data in enumerate(self._bytes)
            if (not data and token_id != EOS)
            or any(unicodedata.category(character) in ("Cc", "Zl", "Zp") for character in data.decode(errors="ignore"))
        ]
