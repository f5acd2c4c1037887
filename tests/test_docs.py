"""The manual's examples run, and its settings table is complete."""

import doctest
import re
from pathlib import Path

import pytest

from reordernat.config import Settings
from reordernat.experiments.config import read_experiment

DOCS = Path(__file__).parent.parent / "docs"


@pytest.mark.parametrize("page", ["../README.md", "translating.md"])
def test_python_examples_pass(page):
    text = (DOCS / page).read_text(encoding="utf-8")
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page, None, 0))
    assert results.attempted and not results.failed


def test_experiment_example_has_four_trials(tmp_path):
    example = re.search(r"```toml\n(.*?)```", (DOCS / "experiments.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    (tmp_path / "example.toml").write_text(example)
    assert len(read_experiment(tmp_path / "example.toml", tmp_path)[1]) == 4


def test_settings_tables_list_exactly_the_settings_keys():
    """In a table, `.b` after `a.x` is `a.b`, and a key with no dot is both the teacher's and the student's."""
    text = (DOCS / "training.md").read_text(encoding="utf-8").partition("\n## Settings")[2].partition("\n## ")[0]
    documented = set()
    for cell in re.findall(r"^\| (`.*?) \|", text, re.MULTILINE):
        for key in re.findall(r"`(.*?)`", cell):
            if key.startswith("."):
                documented.add(cell[1:].partition(".")[0] + key)
            else:
                documented |= {key} if "." in key else {f"teacher.{key}", f"student.{key}"}
    sections = {name: value for name, value in Settings().model_dump().items() if isinstance(value, dict)}
    assert documented == {f"{name}.{key}" for name, section in sections.items() for key in section}


def test_module_paths_in_architecture_page_exist():
    paths = re.findall(r"`(\w+/\w+\.py)`", (DOCS / "architecture.md").read_text(encoding="utf-8"))
    assert paths and [path for path in paths if not (DOCS.parent / "src/reordernat" / path).exists()] == []
