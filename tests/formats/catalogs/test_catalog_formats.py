"""What is particular to each catalog format."""

import json

import pytest
import yaml
from fakes import UPPERCASE_TRANSLATOR, WordTranslator
from sample_catalogs import CATALOG_SAMPLES, translate_catalog


def translate_to_uppercase(content, format, target_lang="de"):
    return translate_catalog(content, format, target_lang, UPPERCASE_TRANSLATOR)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            {"a": {"title": "one", "message": "two"}, "b": ["three", {"id": "four", "label": "five"}], "c": 1},
            {"a": {"title": "ONE", "message": "TWO"}, "b": ["THREE", {"id": "four", "label": "FIVE"}], "c": 1},
        ),
        (
            {"a": {"message": "hi $user$", "description": "kept", "placeholders": {"user": {"example": "kept"}}}},
            {"a": {"message": "HI $user$", "description": "kept", "placeholders": {"user": {"example": "kept"}}}},
        ),
        (
            {"a": {"defaultMessage": "one", "description": "kept"}},
            {"a": {"defaultMessage": "ONE", "description": "kept"}},
        ),
        ([{"id": "kept", "defaultMessage": "one"}], [{"id": "kept", "defaultMessage": "ONE"}]),
        (
            {"@@locale": "en", "a": "one", "@a": {"description": "kept"}},
            {"@@locale": "de", "a": "ONE", "@a": {"description": "kept"}},
        ),
        ({"date": "MMM d, yyyy", "a": "no car | one car"}, {"date": "MMM d, yyyy", "a": "NO CAR | ONE CAR"}),
        (["one", "two"], ["ONE", "TWO"]),
    ],
    ids=["nested", "chrome", "react-intl", "descriptor-list", "arb", "patterns", "array"],
)
def test_json_translates_only_messages(source, expected):
    assert translate_to_uppercase(json.dumps(source), "json") == json.dumps(expected)


def test_json_keeps_comments_and_ascii_escapes():
    assert translate_to_uppercase('{ // kept\n"a": "caf\\u00e9"}', "json") == '{ // kept\n"a": "CAF\\u00c9"}'


@pytest.mark.parametrize(
    ("target_lang", "expected"),
    [
        ("de", {"a_zero": "NONE", "a_one": "ONE FILE", "a_other": "{{count}} FILES"}),
        ("ja", {"a_zero": "NONE", "a_other": "{{count}} FILES"}),
        ("ru", {"a_zero": "NONE"} | {f"a_{key}": "{{count}} FILES" for key in ("one", "few", "many", "other")}),
    ],
)
def test_i18next_plural_keys_follow_target_language(target_lang, expected):
    source = json.dumps({"a_zero": "none", "a_one": "one file", "a_other": "{{count}} files", "sex_other": "other"})
    assert json.loads(translate_to_uppercase(source, "json", target_lang)) == expected | {"sex_other": "OTHER"}


@pytest.mark.parametrize(
    "plural",
    ["\n    one: '%{count} file'\n    other: '%{count} files'", " {one: '%{count} file', other: '%{count} files'}"],
)
def test_yaml_root_key_and_plural_keys_follow_target_language(plural):
    output = yaml.safe_load(translate_to_uppercase(f"en:\n  a:{plural}\n", "yaml", "pl"))
    assert output == {"pl": {"a": {"one": "%{count} FILE"} | dict.fromkeys(("few", "many", "other"), "%{count} FILES")}}


def test_yaml_root_key_is_quoted_if_it_would_be_boolean():
    assert translate_to_uppercase("en:\n  a: one\n", "yaml", "no") == '"no":\n  a: ONE\n'


def test_yaml_keeps_values_that_are_not_text():
    source = "a: true\nb:\n- :year\n- ~\n- 3\nc: !ruby/regexp /one/\nd: '%Y-%m-%d'\ne: 2020-01-01\nf:\n"
    source += "order: [year, month, day]\nround_mode: default\n"
    assert translate_to_uppercase(source, "yaml") == source


@pytest.mark.parametrize("header", ["|", "|-", "|+", ">", ">-", ">2 # A comment"])
def test_yaml_block_scalar_keeps_header_and_line_structure(header):
    source = f"a: {header}\n  one\n  two\n\n  three\n    four\n\nb: five\n"
    output = translate_to_uppercase(source, "yaml")
    assert output.startswith(f"a: {header}\n")
    assert yaml.safe_load(output) == {key: value.upper() for key, value in yaml.safe_load(source).items()}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("\n  one\n  two\n", "\n  ONE TWO\n"),
        ('"it\'s  one "', '"IT\\\'S ONE "'),
        ("one\\u0020", "ONE\\u0020"),
        ('<![CDATA[<a href=\\"x\\">one</a> & two]]>', '<![CDATA[<a href=\\"x\\">ONE</a> & TWO]]>'),
        ("&lt;b>one&lt;/b> two", "&lt;b&gt;ONE&lt;/b&gt; TWO"),
        ("one &app; <xliff:g>kept</xliff:g>", "ONE &app; <xliff:g>kept</xliff:g>"),
        ("@string/other", "@string/other"),
    ],
)
def test_android_value_keeps_its_syntax(source, expected):
    template = '<!DOCTYPE resources [<!ENTITY app "Acme">]><resources><string name="a">{}</string></resources>'
    assert translate_to_uppercase(template.format(source), "android") == template.format(expected)


def test_android_translates_arrays_but_not_other_resources():
    template = (
        '<resources><string-array name="a"><item>{}</item></string-array><color name="b">red</color>'
        '<string-array name="c" translatable="false"><item>kept</item></string-array></resources>'
    )
    assert translate_to_uppercase(template.format("one"), "android") == template.format("ONE")


def test_android_removes_plural_category_that_target_lacks():
    lines = translate_to_uppercase(CATALOG_SAMPLES["android"], "android", "ja").splitlines()
    assert lines[-4:-1] == [
        '    <plurals name="c">',
        '        <item quantity="other">%d SMALL FILES</item>',
        "    </plurals>",
    ]


def test_xml_declaration_gives_encoding():
    template = '<?xml version="1.0" encoding="ISO-8859-1"?><resources><string name="a">{}</string></resources>'
    output = translate_to_uppercase(template.format("café ÿ").encode("latin-1"), "android")
    assert output == template.format("CAFÉ &#376;").encode("latin-1")


def test_xliff_1_fills_only_missing_targets():
    template = """<xliff version="1.2"><file source-language="en" target-language="de"><body>
<trans-unit id="a"><source>one</source><target>eins</target></trans-unit>
<trans-unit id="b"><source>two</source>{}</trans-unit>
<trans-unit id="c"><source>two</source>{}</trans-unit>
<group translate="no"><trans-unit id="d"><source>kept</source></trans-unit></group>
</body></file></xliff>"""
    target = '<target state="needs-review-translation">TWO</target>'
    source = template.format("<target/>", '<target state="new">two</target>')
    assert translate_to_uppercase(source, "xliff") == template.format(target, target)


def test_xliff_in_source_language_is_translated_from_its_targets():
    template = (
        '<xliff version="1.2"><file source-language="en" target-language="{}"><body>'
        '<trans-unit id="a"><source>app.title</source>{}</target></trans-unit></body></file></xliff>'
    )
    expected = template.format("de", '<target state="needs-review-translation">MY TITLE')
    assert translate_to_uppercase(template.format("en", "<target>my title"), "xliff") == expected


def test_xliff_2_fills_each_missing_segment():
    template = (
        '<xliff version="2.1" srcLang="en"{}><file id="f"><unit id="u">'
        "<segment><source>one</source><target>eins</target></segment>"
        '<segment{}><source>two <pc id="1">three</pc> <ph id="2"/></source>{}</segment></unit></file></xliff>'
    )
    state, target = (
        ' state="translated" subState="reordernat:needs-review"',
        '<target><ph id="2"/> <pc id="1">THREE</pc> TWO</target>',
    )
    assert translate_catalog(template.format("", "", ""), "xliff") == template.format(' trgLang="de"', state, target)


def test_xcstrings_adds_localization_in_xcode_layout():
    def create_plural(state, **values):
        units = {key: {"stringUnit": {"state": state, "value": value}} for key, value in values.items()}
        return {"variations": {"plural": units}}

    def serialize(**localizations):
        catalog = {"sourceLanguage": "en", "strings": {"a": {"comment": "kept", "localizations": localizations}}}
        return json.dumps(catalog, indent=2, separators=(",", " : "))

    english = create_plural("translated", one="%lld file", other="%lld files")
    polish = create_plural("needs_review", few="%lld FILES", many="%lld FILES", one="%lld FILE", other="%lld FILES")
    assert translate_to_uppercase(serialize(en=english, sv={}), "xcstrings", "pl") == serialize(
        en=english, pl=polish, sv={}
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a\\:b : one \\\n   two\n! kept\n", "a\\:b : ONE TWO\n! kept\n"),
        ("a=café", "a=CAFÉ"),
        ("a=caf\\u00e9 \\ud83d\\ude00", "a=CAF\\u00c9 \\ud83d\\ude00"),
        ("a=can''t open {0}", "a=CAN''T OPEN {0}"),
        ("a=found {0,choice,0#no file|1<{0} files}", "a={0,choice,0#FOUND NO FILE|1<FOUND {0} FILES}"),
    ],
)
def test_properties_value_keeps_its_syntax(source, expected):
    assert translate_to_uppercase(source, "properties") == expected


def test_message_format_argument_is_not_quoted_by_new_apostrophe():
    translator = WordTranslator(lambda words: [(0, "l'" + words[1])])
    assert translate_catalog("a=the {0}", "properties", translator=translator) == "a=l\\u2019{0}"


def test_fluent_expands_selector_and_keeps_code_attributes():
    expected = """### A header

-brand = ACME
# A comment
a = OPEN { -brand } NOW
    .title = ONE TWO
    .accesskey = o
b =
    { $n ->
       *[other] YOU HAVE { $n } FILES
    }
"""
    assert translate_to_uppercase(CATALOG_SAMPLES["fluent"], "fluent", "ja") == expected


def test_fluent_keeps_keys_and_default_of_other_selector():
    source = "a =\n    { PLATFORM() ->\n       *[linux] one {$x}\n        [macos] two\n    }\n"
    assert translate_to_uppercase(source, "fluent", "ru") == source.replace("one", "ONE").replace("two", "TWO")
