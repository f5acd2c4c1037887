"""Translating and serving write nothing but their output, open no connection, and do not depend on a model's files."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from stored_models import TOY_MODEL

from reordernat import ModelError, Translator

TRACER = shutil.which("strace")
SIDE_EFFECT = re.compile(r"\b(connect|mkdir\w*|rename\w*|\w*link(at)?|creat)\(|O_WRONLY|O_RDWR|O_CREAT|SOCK_DGRAM")


def start_process(directory, *arguments):
    """Start a command with an empty home and temporary directory and, if strace is installed, a system call log."""
    (home := directory / "home").mkdir()
    # ONNX Runtime disables its telemetry by itself where a variable such as CI is set, so none is inherited.
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment |= {"HOME": str(home), "TMPDIR": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
    tracer = [TRACER, "--seccomp-bpf", "-fo", directory / "trace", "-e", "trace=%file,socket,connect"] if TRACER else []
    command = [*tracer, sys.executable, "-m", "reordernat", *arguments]
    return subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.PIPE, text=True, process_group=0)


def find_side_effects(directory):
    """Return the files in the home directory, and the system calls that write a file or open a connection."""
    calls = (directory / "trace").read_text().splitlines() if TRACER else []
    files = [str(path) for path in (directory / "home").rglob("*")]
    return files + [call for call in calls if SIDE_EFFECT.search(call) and "readlink" not in call]


def test_translate_writes_only_its_output(tmp_path):
    (page := tmp_path / "page.html").write_text("<p>The dog runs.</p>")
    with start_process(tmp_path, "translate", page, "--output", tmp_path / "output.html") as process:
        assert process.communicate()[1] == ""
    assert (tmp_path / "output.html").read_text().startswith("<p>")
    expected_paths = ("output.html", f"{tmp_path}/.reordernat.", f"{tmp_path}/..reordernat.")  # With its lock file.
    assert [effect for effect in find_side_effects(tmp_path) if not any(map(effect.count, expected_paths))] == []


def test_serve_writes_nothing(tmp_path):
    with start_process(tmp_path, "serve", "--port", "0") as process:
        try:
            url = process.stderr.readline().split()[-1]
            body = json.dumps({"q": "The dog runs through the snow.", "source": "auto", "target": "de"}).encode()
            request = Request(f"{url}/translate", body, {"Content-Type": "application/json"})
            with build_opener(ProxyHandler({})).open(request) as response:
                assert json.load(response)["translatedText"]
        finally:
            os.killpg(process.pid, signal.SIGTERM)
    # py3langid decompresses its own model into an unnamed temporary file, after `tempfile` has probed the directory.
    allowed = re.compile(r'"/dev/null"|O_TMPFILE|/home/\w{8}"')
    assert [effect for effect in find_side_effects(tmp_path) if not allowed.search(effect)] == []


def test_loaded_model_survives_truncation_of_its_files(tmp_path):
    script = """if True:
        import pathlib, sys, reordernat
        translator = reordernat.Translator.load(sys.argv[1])
        expected = translator.translate("the cat sees the dog .")
        for path in pathlib.Path(sys.argv[1]).iterdir():
            path.write_bytes(b"")
        assert translator.translate("the cat sees the dog .") == expected
    """
    subprocess.run([sys.executable, "-c", script, shutil.copytree(TOY_MODEL, tmp_path / "model")], check=True)


def test_model_files_may_be_symbolic_links(tmp_path):
    for path in TOY_MODEL.iterdir():
        (tmp_path / path.name).symlink_to(path)
    source = "the cat sees the dog ."
    assert Translator.load(tmp_path).translate(source) == Translator.load(TOY_MODEL).translate(source)


@pytest.mark.parametrize(
    "edit", [{"max_source": 86.0}, {"source_scripts": "Latin"}, {"source_scripts": ["Foo"]}, {"source_lang": 5}]
)
def test_manifest_value_of_wrong_type_is_model_error(tmp_path, edit):
    path = shutil.copytree(TOY_MODEL, tmp_path / "model") / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | edit))
    with pytest.raises(ModelError, match=f"{next(iter(edit))}=.* must be"):
        Translator.load(path.parent)
