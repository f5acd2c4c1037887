import json

from commands import run_cli
from stored_models import TOY_MODEL


def test_bench_scores_trained_baselines_and_labels_untrained_ones(test_set, tmp_path):
    for name, lines in (("source", test_set.sources), ("reference", test_set.references)):
        (tmp_path / name).write_text("\n".join(lines[:20]))
    options = ["--model", TOY_MODEL, "--peer", TOY_MODEL.with_name("autoregressive"), "--plot", tmp_path / "a.svg"]
    rows = json.loads(run_cli("bench", tmp_path / "source", *options, "--reference", tmp_path / "reference", "--json"))[
        "systems"
    ]
    assert "1 decoder layer" in (tmp_path / "a.svg").read_text()
    assert [row.get("bleu", 0) > 90 for row in rows] == [True] * 3 + [False] * 3
    assert ["random weights" in row["name"] for row in rows] == [False] * 3 + [True] * 3
    assert all(row["p99_milliseconds"] >= row["milliseconds"] > 0 for row in rows)
    assert rows[0]["single_ratio"] == rows[0]["bulk_ratio"] == 1
