import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reordernat import ModelError, SettingsError, Translator
from reordernat.storage import installation
from reordernat.storage.installation import install_model, pack_model, remove_model
from reordernat.storage.model_directory import ModelDirectory

CARD = """---
license: mit
model-index:
  - name: toy
    results:
      - dataset: {name: toy-test}
        metrics: [{type: bleu, name: BLEU, value: 12.5}]
---
# A toy model
"""
COMMIT = "a" * 40


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def run_models_command(*arguments):
    command = [sys.executable, "-m", "reordernat", "models", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def model_path(create_model):
    path = create_model("en", "fr")
    (path / "README.md").write_text(CARD)
    return path


@pytest.fixture
def local_hub(model_path, tmp_path, monkeypatch):
    """Serve `model_path` as the repository owner/toy, with the part of the hub's API that a download uses."""
    files = read_files(model_path) | {"setup.py": b"raise SystemExit"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            if "owner/toy/resolve/" in path:
                body = files[path.rpartition("/")[2]]
            elif "owner/toy/tree/" in path:
                entries = [{"type": "file", "path": n, "size": len(data), "oid": COMMIT} for n, data in files.items()]
                body = json.dumps(entries).encode()
            elif "owner/toy" in path:
                siblings = [{"rfilename": name} for name in files]
                body = json.dumps({"id": "owner/toy", "sha": COMMIT, "siblings": siblings}).encode()
            else:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-cache"))
        yield
        server.shutdown()


def test_models_command_packs_adds_lists_and_removes(model_path, install_directory, tmp_path):
    assert run_models_command("pack", model_path, "--output", tmp_path / "toy.zip").returncode == 0
    assert run_models_command("add", tmp_path / "toy.zip").returncode == 0
    assert read_files(install_directory / "en-fr") == read_files(model_path)
    *builtin_models, installed = json.loads(run_models_command("--json").stdout)
    assert all(model["builtin"] for model in builtin_models)
    assert (installed["name"], installed["license"]) == ("en-fr", "mit")
    assert installed["bytes"] == sum(map(len, read_files(model_path).values()))
    assert "12.5 BLEU, toy-test" in run_models_command().stdout
    assert Translator.load("en-fr").translate("the cat") == Translator.load(model_path).translate("the cat")
    assert run_models_command("remove", "en-fr").returncode == 0
    assert not any(install_directory.iterdir())


@pytest.mark.parametrize("archive_format", ["zip", "gztar", None])
def test_install_model_reads_a_directory_and_archives_of_it(model_path, archive_format, tmp_path):
    expected = read_files(model_path)
    (model_path / "corpus.txt").write_text("private")
    source = archive_format and shutil.make_archive(tmp_path / "toy", archive_format, tmp_path, model_path.name)
    assert read_files(install_model(source or str(model_path))) == expected


def test_install_model_downloads_a_repository(local_hub, model_path, install_directory):
    result = run_models_command("add", "owner/toy")
    assert result.returncode == 0, result.stderr
    assert read_files(install_directory / "en-fr") == read_files(model_path)
    assert "error: owner/other is not a local path" in run_models_command("add", "owner/other").stderr


def test_install_model_ignores_the_paths_and_links_of_an_archive(model_path, tmp_path):
    link = tarfile.TarInfo("LICENSE")
    link.type, link.linkname = tarfile.SYMTYPE, str(model_path / "README.md")
    with tarfile.open(tmp_path / "toy.tar", "w") as archive:
        archive.addfile(link)
        archive.add(model_path / "README.md", f"../../../../../..{tmp_path}/escaped.txt")
        for path in model_path.iterdir():
            archive.add(path, f"../{path.name}")
    assert read_files(install_model(str(tmp_path / "toy.tar"))) == read_files(model_path)
    assert not (tmp_path / "escaped.txt").exists()


def test_install_model_rejects_a_corrupt_or_oversized_archive(model_path, install_directory, tmp_path, monkeypatch):
    archive_path = tmp_path / "toy.zip"
    pack_model(ModelDirectory.open(model_path), archive_path)
    (tmp_path / "truncated.zip").write_bytes(archive_path.read_bytes()[:1000])
    with pytest.raises(ModelError, match=r"truncated\.zip: it is not a complete zip or tar archive"):
        install_model(str(tmp_path / "truncated.zip"))
    with zipfile.ZipFile(tmp_path / "changed.zip", "w") as archive:
        for name, data in read_files(model_path).items():
            archive.writestr(name, data + b" ")
    with pytest.raises(ModelError, match=r"changed\.zip is corrupt: .* does not match its checksum"):
        install_model(str(tmp_path / "changed.zip"))
    monkeypatch.setattr(installation, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(ModelError, match="more than the limit of 1,000 bytes"):
        install_model(str(archive_path))
    assert not install_directory.exists()


@pytest.mark.parametrize("name", ["../outside", ".hidden", "", "builtin", "en-de", "en-fr"])
def test_install_model_rejects_an_invalid_or_used_name(model_path, install_directory, name):
    install_model(str(model_path))
    with pytest.raises(SettingsError, match=f"name={name!r}"):
        install_model(str(model_path), name)
    assert [path.name for path in install_directory.iterdir()] == ["en-fr"]


def test_remove_model_rejects_a_builtin_model():
    with pytest.raises(SettingsError, match="name='en-de' is not an installed model"):
        remove_model("en-de")
