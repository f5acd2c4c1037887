import pytest

from reordernat.text.words import find_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's well-known, e.g.", ["It's", "well-known", ",", "e", ".", "g", "."]),
        ("東京タワーA1", ["東", "京", "タ", "ワ", "ー", "A1"]),
        ("สวัสดี", ["ส", "วั", "ส", "ดี"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_find_words_splits_scripts_without_spaces_by_character(text, expected):
    words = find_words(text, offset=10)
    assert [word.text for word in words] == [text[word.start - 10 : word.end - 10] for word in words] == expected
