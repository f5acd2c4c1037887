"""The models inside the package. Only the examples in their cards depend on their wording."""

import json
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
from commands import TIMEOUT_SECONDS, run_cli, run_cli_expecting_error, start_server

from reordernat import Translator
from reordernat.storage.registry import list_builtin_models

NAMES = ("en-de", "de-en")
SOURCE = "Two dogs run through the snow."


@pytest.mark.parametrize("name", NAMES)
def test_builtin_model_is_small_and_selected_by_its_languages(name):
    source_lang, target_lang = name.split("-")
    path = Translator.load(source_lang=source_lang, target_lang=target_lang).directory.path
    assert path == list_builtin_models()[name]
    assert sum(file.stat().st_size for file in path.iterdir()) <= 25_000_000


def test_builtin_model_is_default_of_every_interface():
    translator = Translator.load()
    expected = translator.translate(SOURCE)
    assert (translator.source_lang, translator.target_lang) == ("en", "de") and expected not in ("", SOURCE)
    assert run_cli("translate", stdin=SOURCE.encode()) == f"{expected}\n"
    body = f"source=en&target=de&q={SOURCE}".encode()
    with start_server() as server, urlopen(f"{server.url}/translate", body, TIMEOUT_SECONDS) as response:
        assert json.load(response) == {"translatedText": expected}


def test_builtin_name_is_accepted_by_train(corpus, tmp_path):
    message = run_cli_expecting_error("train", *corpus, "--init", "builtin", "--out", tmp_path)
    assert "target_lang" in message and "art" in message


@pytest.mark.parametrize("name", NAMES)
def test_builtin_model_card_examples_are_current(name):
    table = (list_builtin_models()[name] / "README.md").read_text(encoding="utf-8").partition("| Weakness")[2]
    rows = table.partition("\n\n")[0].splitlines()[2:]
    _, sources, outputs = zip(*(row.strip("| ").split(" | ") for row in rows), strict=True)
    assert Translator.load(name).translate(sources) == list(outputs)


def test_server_detects_the_source_language_in_both_directions():
    with start_server() as server:
        for name, source in zip(NAMES, (SOURCE, "Zwei Hunde laufen durch den tiefen Schnee."), strict=True):
            body = urlencode({"source": "auto", "target": name[3:], "q": source}).encode()
            with urlopen(f"{server.url}/translate", body, TIMEOUT_SECONDS) as response:
                assert json.load(response)["translatedText"] == Translator.load(name).translate(source) != source
