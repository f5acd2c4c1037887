import pytest

from reordernat.distillation.filters import FilterReason, get_filter_reasons

SOURCE = "The old man walks his dog in the park every day."
TRANSLATION = "Der alte Mann führt jeden Tag seinen Hund im Park aus."


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        (SOURCE, TRANSLATION, None),
        ("Angela Merkel, Berlin, 1000000", "Angela Merkel, Berlin, 1000000", None),
        ("No, no, no, no, no!", "Nein, nein, nein, nein, nein!", None),
        (SOURCE, "", FilterReason.EMPTY),
        (SOURCE, "Der alte Mann führt jeden Tag \ufffd Hund im Park aus.", FilterReason.UNKNOWN_CHARACTERS),
        (SOURCE, "Der alte Mann geht im Park im Park im Park im Park", FilterReason.LOOPING),
        (SOURCE, SOURCE, FilterReason.UNTRANSLATED),
        (SOURCE, "Der Mann.", FilterReason.ABNORMAL_LENGTH),
    ],
)
def test_get_filter_reasons_names_defect(source, output, expected):
    assert get_filter_reasons([SOURCE, SOURCE, source], [TRANSLATION, TRANSLATION, output]) == [None, None, expected]


@pytest.mark.parametrize(("output", "reason"), [("", FilterReason.EMPTY), ("im Park " * 60, FilterReason.LOOPING)])
def test_get_filter_reasons_keeps_good_outputs_when_most_are_defective(output, reason):
    assert get_filter_reasons([SOURCE] * 10, [output] * 8 + [TRANSLATION] * 2) == [reason] * 8 + [None] * 2
