"""What Python and command-line users expect of any tool."""

import multiprocessing
import pickle
from itertools import count, islice
from pathlib import Path

import pytest
from commands import run_cli
from fakes import create_fake_translator
from stored_models import EXPECTED, SOURCE, TOY_MODEL, load_stored_model

from reordernat import InputError, SettingsError, Translator, __version__
from reordernat.translation.arguments import MAX_BATCH_COUNT


class Table:
    columns = ("text",)

    def __iter__(self):
        return iter(self.columns)


@pytest.mark.parametrize(("text", "expected"), [(SOURCE, EXPECTED), ("", "")])
def test_translate_iter_reads_a_bounded_distance_ahead(text, expected):
    counter = count()
    translations = load_stored_model().translate_iter(text for _ in counter)
    assert next(translations) == expected and next(counter) == 1
    assert set(islice(translations, 10_000)) == {expected}
    assert next(counter) <= 10_002 + MAX_BATCH_COUNT


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ({"key": "text"}, "not dict; pass its values"),
        (Table(), "one column"),
        (Path("a"), "translate_file"),
        (b"a", "not bytes"),
        (None, "not NoneType"),
    ],
)
def test_translator_rejects_what_is_not_texts(argument, message):
    translator = load_stored_model()
    for method in (translator.translate, translator.explain, translator.translate_iter):
        with pytest.raises(TypeError, match=message):
            method(argument)


def test_error_in_list_names_index():
    translator = load_stored_model()
    with pytest.raises(TypeError, match=r"text\[1\] must be a str, not float"):
        translator.translate([SOURCE, float("nan")])
    with pytest.raises(InputError, match=r"^text\[1\]: .* not valid Unicode"):
        translator.explain([SOURCE, "\ud800", SOURCE])
    with pytest.raises(InputError, match=r"^texts\[4\], line 1"):
        list(translator.translate_iter(["a"] * 4 + ["<script>", "b"], format="html"))


def test_error_in_rendering_names_index():
    translator = create_fake_translator()[0].with_memory({"dog": "犬"})
    with pytest.raises(InputError, match=r"^contents\[1\]: encoding='ascii' cannot represent"):
        translator.translate_documents([b"cat", b"dog", b"cat"], format="text", encoding="ascii")


def test_translate_file_uses_suffix_and_keeps_output_on_error(tmp_path):
    source, output = tmp_path / "a.md", tmp_path / "b.md"
    source.write_bytes(f"# {SOURCE}\r\n\r\n    code".encode("utf-16"))
    load_stored_model().translate_file(str(source), output)
    expected = f"# {EXPECTED}\r\n\r\n    code".encode("utf-16")
    assert output.read_bytes() == expected
    source.write_bytes(b"\n\xff")
    with pytest.raises(SettingsError, match="overwrite=True"):
        load_stored_model().translate_file(source, output)
    with pytest.raises(InputError, match=r"a\.md, line 2"):
        load_stored_model().translate_file(source, output, overwrite=True)
    assert output.read_bytes() == expected


def test_translator_is_pickled_for_other_processes(monkeypatch):
    monkeypatch.chdir(TOY_MODEL.parent)
    translator = Translator.load(f"./{TOY_MODEL.name}", memory={"Hello": "Moin"})
    monkeypatch.chdir(TOY_MODEL)
    assert len(pickle.dumps(translator)) < 10_000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(translator.translate, [SOURCE, "Hello"], chunksize=1) == [EXPECTED, "Moin"]
    assert pickle.loads(pickle.dumps(translator)).translate("Hello") == "Moin"
    assert pickle.loads(pickle.dumps(Translator.load(TOY_MODEL))).translate("Hello") != "Moin"


def test_command_has_version_and_short_options(tmp_path):
    assert run_cli("--version") == f"reordernat {__version__}\n"
    assert "--memory" in run_cli("translate", "-h")
    run_cli("translate", "--model", TOY_MODEL, "-o", tmp_path / "a.txt", stdin=SOURCE.encode())
    assert (tmp_path / "a.txt").read_text().strip() == EXPECTED
