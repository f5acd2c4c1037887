import gzip
import json
import os
import shutil

import pytest
from commands import run_cli, run_cli_expecting_error
from fake_project import Project
from sample_documents import SAMPLES
from stored_models import EXPECTED, SOURCE, TOY_MODEL

from reordernat import InputError, SettingsError
from reordernat.formats.registry import FORMATS
from reordernat.projects.lock import JOURNAL_NAME, LOCK_NAME, LockFile


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def read_tree(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def test_directory_is_translated_and_other_files_are_copied(project):
    copied_files = {
        "logo.png": b"\x89PNG\r\0",
        "a/guide.rst": b"the dog",
        "a/layout.xml": b"<!-- <resources> --><a>the dog</a>",
        "package.json": b'{"name": "the dog"}',
        "table.csv": b"the dog,the cat",
        "README": b"the dog",
        ".github/ci.yml": b"name: the dog",
        "vendor/b/c.md": b"the dog",
    }
    project.write({"a/b.md": "# the cat\n", "c.txt.gz": gzip.compress(b"the cat"), ".git/a.txt": "a", **copied_files})
    project.run(exclude="vendor")
    tree = read_tree(project.output)
    assert tree.pop("a/b.md") == b"# THE CAT\n"
    assert gzip.decompress(tree.pop("c.txt.gz")) == b"THE CAT"
    assert tree.pop(LOCK_NAME)
    assert tree == copied_files


def test_second_run_translates_and_writes_nothing(project):
    project.write({name + entry.suffixes[0]: SAMPLES[name] for name, entry in FORMATS.items() if entry.suffixes})
    assert set(project.get_statuses().values()) == {"translated", "copied"}
    times = {path: path.stat().st_mtime_ns for path in project.output.iterdir()}
    assert set(project.get_statuses().values()) == {"unchanged"}
    assert project.report.was_up_to_date and not project.sentences
    assert {path: path.stat().st_mtime_ns for path in project.output.iterdir()} == times


def test_segments_are_batched_across_files_and_translated_once(project, monkeypatch):
    project.write({f"{index}.md": f"the cat\n\nthe {word}\n" for index, word in enumerate(["dog", "bird", "dog"] * 5)})
    project.run()
    assert (project.sentences, project.batch_count) == (["the bird", "the cat", "the dog"], 1)
    monkeypatch.setattr("reordernat.projects.api.BATCH_SIZE", 1)
    progress = []
    project.run(overwrite=True, on_progress=lambda *sizes: progress.append(sizes))
    assert project.sentences == ["the bird", "the cat", "the dog"]
    assert progress == sorted(progress) and 0 < progress[0][0] < progress[-1][0] == progress[-1][1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.json", '{\n"a" 1}', "b.json, line 2: not valid JSON"),
        ("b.txt", b"caf\xe9", "b.txt, line 1: not valid UTF-8"),
        ("b.txt", "a" * 1_000_001, "b.txt: a line of 1,000,001 characters"),
    ],
    ids=["syntax", "encoding", "pipeline"],
)
def test_faulty_file_does_not_stop_others(project, name, content, message):
    project.write({"a.txt": "the cat", name: content, "c.txt": "the dog"})
    assert message in str(project.run()[name].error)
    assert (project.read("a.txt"), project.read("c.txt")) == ("THE CAT", "THE DOG")
    assert not (project.output / name).exists() and not project.report.was_up_to_date


def test_outputs_inside_source_are_not_read(project):
    project.write({"a.txt": "the cat"})
    for _ in range(2):
        for language in ("de", "fr"):
            assert list(project.run(output=project.source / language)) == ["a.txt"]
    assert len(read_tree(project.source)) == 5


def test_source_is_never_overwritten(project):
    project.write({"a.txt": "the cat", "en/a.txt": "the dog"})
    with pytest.raises(SettingsError, match="must differ from"):
        project.run(output=project.source)
    project.run(output=project.source.parent, overwrite=True)
    assert "is inside the source" in str(project.report.failures[0].error)
    assert (project.source / "a.txt").read_text() == "the cat"


def test_links_are_copied_and_not_followed(project, tmp_path):
    project.write({"private/a.txt": "the cat"}, tmp_path)
    project.source.mkdir()
    for name, target in {"a.txt": "../private/a.txt", "b": "../private", "c": "."}.items():
        (project.source / name).symlink_to(target)
    assert set(project.get_statuses().values()) == {"copied"}
    assert os.readlink(project.output / "b") == "../private"  # noqa: PTH115
    for name in ("a.txt", "b"):
        (project.source / name).unlink()
    project.write({"a.txt": "the dog", "b/a.txt": "the dog"})
    project.run(overwrite=True)
    assert read_tree(tmp_path / "private") == {"a.txt": b"the cat"}


def test_several_sources_go_into_output_by_name(project):
    project.write({"a.txt": "the cat", "b/a.txt": "the dog", "c.pdf": ""})
    results = project.run([project.source / name for name in ("a.txt", "b", "c.pdf")])
    assert (project.read("a.txt"), project.read("b/a.txt")) == ("THE CAT", "THE DOG")
    assert "PDF files (.pdf) are not supported" in str(results["c.pdf"].error)
    with pytest.raises(SettingsError, match="would both be written to"):
        project.run([project.source / "a.txt", project.source / "b/a.txt"])


def test_edited_document_is_kept_until_accepted_or_overwritten(project):
    project.write({"a.md": "the cat\n", "b.md": "the cat\n", "c.png": "1"})
    project.run()
    project.edit("a.md", "CAT", "Katze")
    project.edit("c.png", "1", "2")
    assert project.get_statuses() == {"a.md": "kept", "b.md": "unchanged", "c.png": "kept"}
    assert project.report.was_up_to_date

    project.write({"a.md": "the dog\n", "b.md": "the dog\n", "c.png": "3"})
    for _ in range(2):
        assert [name for name, result in project.run().items() if result.is_stale] == ["a.md", "c.png"]
    assert [project.read(name) for name in ("a.md", "b.md", "c.png")] == ["THE Katze\n", "THE DOG\n", "2"]

    project.edit("a.md", "Katze", "Hund")
    assert [name for name, result in project.run().items() if result.is_stale] == ["c.png"]
    project.run(accept_edits=True)
    project.run(check=True)
    assert project.report.was_up_to_date and project.read("a.md") == "THE Hund\n"
    project.run(overwrite=True)
    assert (project.read("a.md"), project.read("c.png")) == ("THE DOG\n", "3")


def test_document_without_record_is_kept_unless_empty_or_untranslated(project):
    project.write({"a.md": "the cat", "b.md": "the cat", "c.md": "the cat"})
    project.write({"a.md": "die Katze", "b.md": "", "c.md": "the cat"}, project.output)
    results = project.run(project.source / "a.md", project.output / "a.md")
    assert "no record says that reordernat wrote it" in str(results["a.md"].error)
    assert project.get_statuses() == {"a.md": "kept", "b.md": "translated", "c.md": "translated"}
    assert project.read("a.md") == "die Katze"


def test_edit_during_run_is_kept(project):
    project.write({"a.md": "the cat"})
    results = project.run(on_progress=lambda *_: project.write({"a.md": "die Katze"}, project.output))
    assert "changed while its source was being translated" in str(results["a.md"].error)
    assert project.read("a.md") == "die Katze"


def test_output_of_removed_source_is_removed_unless_edited(project, tmp_path):
    project.write({"a/a.md": "the cat", "b.md": "the cat", "c.json": '{"a": "the cat"}'})
    project.write({"d.md": "the dog"}, tmp_path / "other")
    project.run(tmp_path / "other")
    project.run()
    project.edit("b.md", "CAT", "Katze")
    project.edit("c.json", "CAT", "Katze")
    project.run()
    shutil.rmtree(project.source)
    shutil.rmtree(tmp_path / "other")
    project.source.mkdir()
    assert project.get_statuses() == {"a.md": "removed", "b.md": "kept", "c.json": "kept"}
    assert sorted(path.name for path in project.output.iterdir()) == [LOCK_NAME, "b.md", "c.json", "d.md"]


def test_check_writes_nothing(project):
    project.write({"a.md": "the cat", "b.json": '{"a": "the cat"}', "c.md": "the cat"})
    assert set(project.get_statuses(check=True).values()) == {"translated"} and not project.output.exists()
    project.run()
    tree = read_tree(project.output)
    project.write({"a.md": "the dog", "b.json": '{"a": "the dog"}'})
    (project.source / "c.md").unlink()
    assert project.get_statuses(check=True) == {"a.md": "translated", "b.json": "translated", "c.md": "removed"}
    assert read_tree(project.output) == tree and not project.sentences and not project.report.was_up_to_date


def test_changed_glossary_redoes_only_machine_translations(project):
    project.write({"a.md": "the cat", "b.json": '{"a": "the cat", "b": "a cat"}'})
    project.run()
    project.edit("b.json", "A CAT", "eine Katze")
    project.run(glossary={"cat": "Kater"})
    assert (project.read("a.md"), json.loads(project.read("b.json"))) == (
        "THE Kater",
        {"a": "THE Kater", "b": "eine Katze"},
    )


def test_changed_memory_redoes_machine_translations(project):
    project.write({"a.json": '{"a": "the cat"}'})
    for target in ("die Katze", "der Kater"):
        project.translator = project.translator.with_memory({"the cat": target})
        project.run()
        assert json.loads(project.read("a.json")) == {"a": target}


def test_records_survive_move_and_conversion_of_line_endings(project, tmp_path):
    project.write({"a/b.md": "the cat\n"})
    project.run()
    moved = Project(tmp_path / "clone")
    moved.write({name: data.replace(b"\n", b"\r\n") for name, data in read_tree(tmp_path).items()}, tmp_path / "clone")
    assert moved.get_statuses() == {"b.md": "unchanged"}
    moved.write({"a/b.md": "the dog\n"})
    assert moved.get_statuses(sources=moved.source / "a/b.md", output=moved.output / "a/b.md") == {"b.md": "translated"}
    assert moved.get_statuses() == {"b.md": "unchanged"}


def test_killed_run_leaves_machine_translations_recorded(project, monkeypatch):
    project.write({"a.md": "the cat"})
    with monkeypatch.context() as patch:
        patch.setattr(LockFile, "save", lambda self: None)
        project.run()
    project.write({"a.md": "the dog"})
    assert project.get_statuses() == {"a.md": "translated"}
    assert not (project.output / JOURNAL_NAME).exists()


@pytest.mark.parametrize(
    "content", ["<<<<<<< HEAD", "[]", '{"version": 1, "files": {"../a": {"source": "", "settings": "", "file": ""}}}']
)
def test_corrupt_lock_file_is_rejected(project, content):
    project.write({"a.md": "the cat"})
    project.write({LOCK_NAME: content}, project.output)
    with pytest.raises(InputError, match=f"{LOCK_NAME} is corrupt"):
        project.run()


def test_command_reports_failures_and_outdated_files(project):
    command = ("translate", project.source, "--output", project.output, "--model", TOY_MODEL)
    project.write({"a.md": SOURCE, "b.json": "{"})
    message = run_cli_expecting_error(*command)
    assert "b.json, line 1: not valid JSON" in message and "1 translated, 1 failed" in message
    assert project.read("a.md") == EXPECTED
    (project.source / "b.json").unlink()
    assert run_cli(*command, "--check") == ""
    project.edit("a.md", EXPECTED, "edited")
    project.write({"a.md": "the cat", "c.md": "the cat"})
    message = run_cli_expecting_error(*command, "--check")
    assert "a.md: kept an edited translation whose source has changed" in message and "c.md: out of date" in message
    assert "need --output DIRECTORY" in run_cli_expecting_error("translate", project.source)
