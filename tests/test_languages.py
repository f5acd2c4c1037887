import pytest

from reordernat.languages import (
    get_english_name,
    get_language_and_script,
    get_primary_subtag,
    match_language,
    parse_language_label,
)


@pytest.mark.parametrize("code", ["pt", "PT", "pt-BR", "pt_BR.UTF-8", "pt@latin", "por", "por_Latn"])
def test_get_primary_subtag_accepts_any_spelling(code):
    assert get_primary_subtag(code) == "pt"


@pytest.mark.parametrize(
    ("code", "expected"),
    [("deu_Latn", ("de", "Latn")), ("zh-TW", ("zh", "Hant")), ("cmn", ("zh", "Hans")), ("*all*", ("*all*", ""))],
)
def test_get_language_and_script_infers_script(code, expected):
    assert get_language_and_script(code) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("PT_br", "pt-BR"),
        ("pt", "pt-BR"),
        ("pt-PT", None),
        ("de-CH", "de-CH"),
        ("de-ch", "de-CH"),
        ("de-AT", "de"),
        ("en", "eng"),
        ("fr", None),
        ("-", None),
    ],
)
def test_match_language_prefers_exact_variety(code, expected):
    assert match_language(code, ["pt-BR", "de", "de-CH", "eng"]) == expected


def test_get_english_name_includes_variety():
    assert list(map(get_english_name, ["de", "pt-BR", "deu", "xx-Y"])) == [
        "German",
        "Portuguese (BR)",
        "German",
        "xx-Y",
    ]


def test_parse_language_label_accepts_codes_and_names():
    assert set(map(parse_language_label, ["de-AT", "German", " Deutsch ", "deu", "deu_Latn"])) == {"de"}
    assert list(map(parse_language_label, ["zh-TW", "ace_Latn", "dog", "the-word"])) == ["zh-Hant", "ace", None, None]
