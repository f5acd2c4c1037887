from pathlib import Path

import pytest

from reordernat import SettingsError
from reordernat.experiments.config import read_experiment


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("lpd = 7", "lpd=7 requires a model that predicts a length"),
        ("beam = 4", "beam=4 requires an autoregressive model"),
        ('model = "teacher", beam = 99', "beam=99 must be from 1 to 32"),
        ('model = "int8", set = { student.decoder = "gru" }', "model='int8' requires a parallel decoder"),
        ('model = "gold", set = { student.reorderer = "none" }', "model='gold' requires a reorderer"),
    ],
)
def test_read_experiment_rejects_invalid_system_before_training(tmp_path, options, message):
    path = tmp_path / "invalid.toml"
    path.write_text(f'corpus = [{{ name = "toy", train = ["a", "b"] }}]\nsystem = [{{ name = "AT", {options} }}]')
    with pytest.raises(SettingsError, match=rf"invalid\.toml, system 'AT': {message}"):
        read_experiment(path, tmp_path)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("experiments/*.toml")), ids=lambda path: path.stem
)
def test_read_experiment_accepts_shipped_file(path):
    assert len(read_experiment(path, Path())[1]) > 1
