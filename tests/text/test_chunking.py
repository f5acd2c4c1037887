import pytest

from reordernat.text.chunking import split_by_length, split_in_half


def test_split_by_length_prefers_best_boundary_and_covers_all_tokens():
    texts = [" a", " b", ".", " c", ",", " d", " e", "f", " g", " h", " i", "j", "k"]
    chunks = ["".join(texts[index] for index in token_range) for token_range in split_by_length(texts, 5)]
    assert chunks == [" a b.", " c,", " d ef g h", " ijk"]
    assert split_by_length(["x"] * 11, 4) == [range(4), range(4, 8), range(8, 11)]


@pytest.mark.parametrize("punctuation", [".", "…", "।", "؟", ",", "،"])
def test_split_in_half_prefers_punctuation_of_any_script(punctuation):
    assert split_in_half([" a", punctuation, " b", " c", " d", " e", " f", " g"], range(8)) == [range(2), range(2, 8)]


def test_split_in_half_never_splits_character():
    assert split_in_half(["", "", "", "🎉"], range(4)) == []
