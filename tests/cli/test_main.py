import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from reordernat.cli import BASE_MODULES


@pytest.mark.parametrize(
    ("module_name", "arguments", "message"),
    [
        ("yaml", ["translate", "--format", "yaml"], "yaml is missing; reinstall reordernat"),
        ("babel", ["translate"], "is missing; reinstall reordernat"),
        ("fastapi", ["serve"], "needs fastapi: install the serve extra"),
        ("torch", ["align", "a", "b"], "needs torch: install the train extra"),
    ],
)
def test_main_says_what_to_install_for_missing_module(module_name, arguments, message):
    script = f"import sys; sys.modules[{module_name!r}] = None; from reordernat.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", script, *arguments], input="1,000.5", capture_output=True, text=True)
    assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr


def test_base_modules_match_project_dependencies():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    names = {re.match(r"\w+", requirement)[0] for requirement in project["dependencies"]}
    assert {{"pyyaml": "yaml", "text2num": "text_to_num"}.get(name, name) for name in names} == BASE_MODULES
