import shutil

import pytest

from reordernat import ModelError, SettingsError, Translator
from reordernat.storage.installation import install_model
from reordernat.storage.registry import DEFAULT_MODEL, find_models, find_route, resolve_model_path

PAIRS = [("en", "de"), ("de", "en"), ("pt-BR", "en"), ("en", "fr"), ("de", "fr")]


@pytest.mark.parametrize(
    ("source_lang", "target_lang", "expected"),
    [
        ("eng", "DE", [("en", "de")]),
        ("de", "fr", [("de", "fr")]),
        ("pt", "de-AT", [("pt-BR", "en"), ("en", "de")]),
        ("pt-PT", "de", []),
        ("fr", "de", []),
        ("de", "de", []),
        ("en", "en", []),
    ],
)
def test_find_route_prefers_a_direct_pair_and_pivots_through_english(source_lang, target_lang, expected):
    assert find_route(PAIRS, source_lang, target_lang) == expected


def test_resolve_model_path_prefers_a_local_model_but_not_another_directory(create_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en-de").mkdir()
    assert resolve_model_path("en-de") == resolve_model_path("builtin") == DEFAULT_MODEL
    shutil.copytree(create_model("en", "de"), "en-de", dirs_exist_ok=True)
    assert resolve_model_path("en-de").resolve() == tmp_path / "en-de"


def test_resolve_model_path_lists_the_known_names(create_model):
    path = install_model(str(create_model("fr", "en")))
    assert resolve_model_path("fr-en") == path
    with pytest.raises(ModelError, match=r"no model at en-xx: .* en-de, fr-en"):
        resolve_model_path("en-xx")


def test_find_models_prefers_an_installed_model_and_completes_the_pair(create_model):
    assert find_models(None, "de") == find_models("en", None) == [DEFAULT_MODEL]
    french = install_model(str(create_model("fr", "en")))
    german = install_model(str(create_model("en", "de")), "captions")
    assert find_models("fr", None) == [french]
    assert find_models("fr", "de") == [french, german]
    assert Translator.load().directory.path == DEFAULT_MODEL
    with pytest.raises(SettingsError, match=r"source_lang='de' to target_lang='fr'.* fr to en"):
        find_models("de", "fr")


def test_load_pivots_and_rejects_a_model_of_another_pair(create_model):
    install_model(str(create_model("fr", "en")))
    translator = Translator.load(source_lang="fr", target_lang="de")
    assert (translator.source_lang, translator.target_lang) == ("fr", "de")
    with pytest.raises(SettingsError, match="target_lang='fr' does not match"):
        Translator.load("en-de", target_lang="fr")
