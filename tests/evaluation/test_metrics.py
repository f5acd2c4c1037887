import pytest

from reordernat.evaluation.metrics import create_bleu, mark_duplicate_tokens, mark_missing_tokens, mark_oov_tokens


def test_mark_duplicate_tokens_looks_back_nine_tokens():
    assert mark_duplicate_tokens("a12345678a")[-1]
    assert not any(mark_duplicate_tokens("a123456789a"))


def test_mark_missing_tokens_counts_with_multiplicity():
    assert mark_missing_tokens("aab", "ac") == [False, True, True]


def test_mark_oov_tokens_excludes_source_words_and_numbers():
    mask = mark_oov_tokens(["Hund", "Hunde", "Rex", "42", "Re"], ["Rex", "barks"], {"Hund"})
    assert mask == [False, True, False, False, True]


@pytest.mark.parametrize(
    ("reference", "language", "expected"),
    [
        ("我喜欢猫。", None, "zh"),
        ("私は猫が好きです。", None, "ja-mecab"),
        ("The character 猫 means cat.", None, "13a"),
        ("x", "zh-Hant", "zh"),
        ("x", "zho_Hans", "zh"),
        ("日本語", "ja", "ja-mecab"),
        ("日本語", "jpn", "ja-mecab"),
    ],
)
def test_bleu_tokenizer_follows_language_or_script(reference, language, expected):
    assert f"tok:{expected}" in str(create_bleu([reference], language).get_signature())
