import pytest

from reordernat.translation.repetitions import remove_repetitions
from reordernat.translation.tokens import AlignedToken


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Save", "Speichern Speichern speichern .", "Speichern"),
        ("face to face", "von Angesicht zu Angesicht", "von Angesicht zu Angesicht"),
        ("we wash", "nous nous lavons", "nous nous lavons"),
        ("the man who sees it", "der der der es sieht", "der der es sieht"),
        ("no no no it is not", "nein nein nein ist es nicht", "nein nein nein ist es nicht"),
    ],
)
def test_remove_repetitions_keeps_those_that_source_explains(source, output, expected):
    tokens = [AlignedToken(f" {word}", 0) for word in output.split()]
    assert [token.text.strip() for token in remove_repetitions(tokens, source)] == expected.split()
