import json

from commands import run_cli
from toy_models import EventRecorder

from reordernat.experiments.runner import run_experiments

EXPERIMENT = """
preset = "tiny"
latency = 3
set = { teacher.steps = 60, student.steps = 30, corpus.held_out = 20 }
sweep = { setting = "student.layers", values = [1, 2] }
corpus = [{ name = "toy", train = ["toy.en", "toy.art"] }]
system = [{ name = "teacher", model = "teacher" }, { name = "AT" }, { name = "gold", model = "gold" }]
"""


def test_experiment_shares_stages_and_rebuilds_none(corpus, tmp_path):
    (path := tmp_path / "depth.toml").write_text(EXPERIMENT)
    tables = run_cli("experiment", path, "--data", corpus[0].parent, "--out", tmp_path, "--jobs", 2)
    assert "| AT, 2 " in tables and "| gold, 1 " in tables
    names = "subwords", "teacher", "distil", "align", "student"
    assert [len(list(tmp_path.glob(f"stages/{name}-*"))) for name in names] == [1, 1, 1, 1, 2]
    rows = json.loads((tmp_path / "results/depth/toy.json").read_text())["systems"]
    teacher, same_teacher, one_layer, two_layers, *gold = (row["chrf"] for row in rows)
    assert teacher == same_teacher and one_layer != two_layers and min(gold) > max(one_layer, two_layers)
    assert (rows[2]["guidance"], rows[2]["training"]["steps"]) == ("DGD", 30)
    assert ["milliseconds" in row for row in rows] == [True] * 4 + [False] * 2
    expected_files = {"tables.md", "toy.json", "toy.html", "toy-length.svg", "toy-sweep.svg"}
    assert {path.name for path in (tmp_path / "results/depth").iterdir()} == expected_files

    recorder = EventRecorder()
    assert len(list(run_experiments([path], corpus[0].parent, tmp_path, 1, lambda label: [recorder]))) == 1
    assert recorder.events == []
