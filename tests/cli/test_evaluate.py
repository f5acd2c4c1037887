import json

import pytest
from commands import run_cli, run_cli_expecting_error
from stored_models import TOY_MODEL


def test_evaluate_scores_exactly_what_translate_prints(test_set, tmp_path):
    source, reference, output = (tmp_path / name for name in ("source", "reference", "output"))
    source.write_text("\n".join(["", "the the goat", *test_set.sources]))
    reference.write_text("\n".join(["", "kapra", *test_set.references]))
    run_cli("translate", source, "--model", TOY_MODEL, "--output", output)
    arguments = ["evaluate", source, reference, "--model", TOY_MODEL, "--hypothesis", output]
    printed = run_cli(*arguments, "--baseline", reference, "--json", "--report", tmp_path / "report.html")
    baseline, from_model, from_file = json.loads(printed)["systems"]
    assert baseline["bleu"] == pytest.approx(100)
    assert from_model | {"name": ""} == from_file | {"name": ""}
    assert "Pseudo-translation" in (tmp_path / "report.html").read_text()
    output.write_text("one line\n")
    assert "output has 1" in run_cli_expecting_error(*arguments)
