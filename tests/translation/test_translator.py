import subprocess
import sys

import pytest
from stored_models import EXPECTED, SOURCE, TOY_MODEL, copy_stored_model, load_stored_model

from reordernat import InputError, SettingsError, Translator
from reordernat.fileio.lines import MAX_LINE_LENGTH


def test_translate_accepts_strings_iterables_and_lines():
    translator = load_stored_model()
    assert translator.translate(SOURCE) == EXPECTED
    assert translator.translate([]) == []
    assert translator.translate([SOURCE]) == translator.translate(iter([SOURCE])) == [EXPECTED]
    layouts = ["", " \t", "{0}", "  {0}\r\n\n{0}"]
    assert translator.translate(layout.format(SOURCE) for layout in layouts) == [
        layout.format(EXPECTED) for layout in layouts
    ]
    assert (translator.source_lang, translator.target_lang) == ("en", "art")


def test_translate_documents_returns_bytes_in_input_encoding():
    source, expected = (f"<p id=é>{text}</p>".encode("cp1252") for text in (SOURCE, EXPECTED))
    assert load_stored_model().translate_documents([source], format="html", encoding="cp1252") == [expected]
    with pytest.raises(TypeError, match="list of documents"):
        load_stored_model().translate_documents(source, format="html")


@pytest.mark.parametrize(
    ("text", "error_type"),
    [("a" * (MAX_LINE_LENGTH + 1), InputError), ("a\ud800", InputError), ([None], TypeError)],
    ids=["too-long", "surrogate", "none"],
)
@pytest.mark.parametrize("format", ["text", "html"])
def test_translate_rejects_invalid_input(text, error_type, format):
    with pytest.raises(error_type):
        load_stored_model().translate(text, format=format)


def test_errors_name_parameter_and_value():
    with pytest.raises(SettingsError, match=r"^threads=0 "):
        Translator.load(TOY_MODEL, threads=0)
    with pytest.raises(SettingsError, match=r"^format='pdf' "):
        load_stored_model().translate(SOURCE, format="pdf")
    with pytest.raises(SettingsError, match=r"^glossary .* raw=True"):
        load_stored_model(raw=True).translate(SOURCE, glossary={"a": "b"})


def test_explain_rejects_model_without_reorderer(tmp_path):
    with pytest.raises(SettingsError, match="has decoder='transformer'"):
        load_stored_model("autoregressive").explain(SOURCE)
    plain_nat = Translator.load(copy_stored_model(tmp_path / "plain", "nat", reorderer="none"))
    with pytest.raises(SettingsError, match="has reorderer='none'"):
        plain_nat.explain(SOURCE)
    assert (
        plain_nat.translate(f"<b>{SOURCE}</b>", format="html")
        == f"<b>{load_stored_model('nat').explain(SOURCE).text}</b>"
    )


def test_plain_sentence_imports_no_heavy_module():
    script = f"import sys, reordernat; reordernat.Translator.load({str(TOY_MODEL)!r}).explain('a'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    heavy_modules = {"torch", "pydantic", "typer", "rich", "onnx", "babel", "langcodes", "polib", "html.parser"}
    assert not heavy_modules.intersection(modules)
