import unicodedata

from hypothesis import example
from properties import concatenate_samples, for_all
from stored_models import TOY_SOURCES

from reordernat.constants import PLACEHOLDERS
from reordernat.text.tokenizer import Tokenizer, normalize_source, train_sentencepiece
from reordernat.text.words import find_words, map_words_to_tokens

TOKENIZER = Tokenizer(train_sentencepiece(TOY_SOURCES, 500))
TEXTS = concatenate_samples(
    [
        *"abc the .,-'▁ \t\u00a0\u0085\u2028\u200d\x1f⁶，。猫かé\u0301한🎉１ﬁส",
        "<s>",
        "<null>",
        "<span0>",
        "<0x41>",
        "👨‍👩‍👧",
    ]
)


@for_all(TEXTS, max_examples=1000)
@example("10⁶ m")
def test_tokenizer_round_trips_text_without_control_tokens(text):
    text = unicodedata.normalize("NFC", text)
    ids = TOKENIZER.encode(text)
    assert TOKENIZER.decode(ids) == text
    assert all(token_id >= PLACEHOLDERS.stop for token_id in ids)


@for_all(TEXTS, max_examples=1000)
def test_token_texts_spell_every_word(text):
    token_texts, words = TOKENIZER.get_token_texts(TOKENIZER.encode(normalize_source(text))), find_words(text)
    assert "".join(word.text for word in words) == "".join(text.split())
    for word, token_range in zip(words, map_words_to_tokens(words, token_texts), strict=True):
        spelling = "".join(token_texts[token_range.start : token_range.stop])
        assert unicodedata.normalize("NFD", word.text.replace("\u200d", "")) in unicodedata.normalize(
            "NFD", spelling.replace("\u200d", "")
        )
