import pytest

from reordernat import SettingsError
from reordernat.config import load_settings, parse_assignment


def test_load_settings_overrides_preset_key_by_key():
    settings = load_settings("paper-wmt", parse_assignment("student.layers=2"), parse_assignment("student.steps="))
    assert (settings.student.layers, settings.student.steps, settings.student.batch_tokens) == (2, None, 60_000)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("student.lyers=2", "student.lyers: no such setting"),
        ("shape.heads=5", "dim=256 must be a multiple of heads=5"),
        ("minutes=0", "minutes='0'"),
        ("student=3", "student='3'"),
        ("student.crf_rank=0", "student.crf_rank='0'"),
        ("student.layers", "KEY=VALUE"),
    ],
)
def test_load_settings_names_invalid_key_and_value(assignment, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(None, parse_assignment(assignment))
