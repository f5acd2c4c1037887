import gc
import json
import random
import time

import polib
import pytest
import yaml
from fake_project import Project
from sample_catalogs import CODECS, PO_CODEC

WORDS = ["cat", "dog", "bird", "fish", "small", "green", "old"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("name", [*CODECS, "po"])
@pytest.mark.parametrize("seed", range(3))
def test_random_history_never_loses_edit(project, name, seed):
    """Keys are added, changed, removed and edited at random, and the output is compared with a model of the rules."""
    rng, codec = random.Random(seed), CODECS.get(name, PO_CODEC)
    filename, newline = f"app{codec.suffix}", rng.choice(["\n", "\r\n"])
    texts = iter(rng.sample([f"{a} {b} {c}" for a in WORDS for b in WORDS for c in WORDS], 300))
    sources, translated_sources, edits = {"k0": next(texts)}, {}, {}
    for step in range(1, 12):
        for key in list(translated_sources):
            if key not in edits and rng.random() < 0.15:
                edits[key] = (f"edit {step} {key}", sources[key])
                project.edit(filename, sources[key].upper(), edits[key][0])
        items = [(key, text) for key, text in sources.items() if rng.random() < 0.85]
        # In PO the source text is part of the key, and these tests read a catalog by its contexts.
        items = [(key, next(texts) if rng.random() < 0.2 and name != "po" else text) for key, text in items]
        for index in range(rng.randint(1, 2)):
            items.insert(rng.randint(0, len(items)), (f"k{step}x{index}", next(texts)))
        sources = dict(items)
        project.write({filename: codec.write(sources).replace("\n", newline)})

        result = project.run()[filename]
        assert result.error is None
        machine_sources = {key: text for key, text in sources.items() if key not in edits}
        expected = {key: text.upper() for key, text in machine_sources.items()}
        output = project.read(filename)
        assert codec.read(output) == expected | {key: edit for key, (edit, _) in edits.items()}
        assert [key for key in codec.read(output) if key in sources] == list(sources)
        assert output.count("\n") == output.count(newline)
        assert project.sentences == sorted(set(machine_sources.values()) - set(translated_sources.values()))
        assert set(result.stale_keys) == {key for key in edits if sources.get(key, edits[key][1]) != edits[key][1]}
        assert {key.partition("|")[0] for key in result.obsolete_keys} == edits.keys() - sources.keys()
        translated_sources = machine_sources


@pytest.mark.parametrize("name", [*CODECS, "po"])
def test_update_without_edits_equals_fresh_translation(project, name):
    codec = CODECS.get(name, PO_CODEC)
    for keys in ("bd", "abcde", "ce", "f", "ag"):
        project.write({(filename := f"app{codec.suffix}"): codec.write({key: f"the {key}" for key in keys})})
        project.run()
        updated = project.read(filename)
        project.run(overwrite=True)
        assert updated == project.read(filename)


@pytest.mark.parametrize(
    ("filename", "source", "existing", "expected"),
    [
        (
            "a.json",
            '{\n  "a": {\n    "b": "one",\n    "c": "two"\n  },\n  "d": {\n    "e": "six"\n  },\n  "f": "ten"\n}',
            '{\n\t"f": "",\n\t"mine": 1,\n\t"a": {\n\t\t"b": "eins"\n\t}\n}',
            '{\n\t"f": "TEN",\n\t"mine": 1,\n\t"a": {\n\t\t"b": "eins",\n\t\t"c": "TWO"\n\t},\n'
            '\t"d": {\n\t  "e": "SIX"\n\t}\n}',
        ),
        ("a.json", '{"a": "one"}', "{}\n", '{"a": "ONE"}'),
        (
            "a.yml",
            "en:\n  a: one\n  # Of b\n  b:\n    c: |\n      two\n  size: 1\n",
            "# Mine\nde-AT:\n    a: eins  # Checked\n\n    # Mine too\n    size: 2\n",
            "# Mine\nde-AT:\n    a: eins  # Checked\n    # Of b\n    b:\n      c: |\n        TWO\n\n"
            "    # Mine too\n    size: 2\n",
        ),
        ("a.yml", "en:\n  a: one\n", "# Mine\nde:\n", "# Mine\nde:\n  a: ONE\n"),
        ("a.properties", "a=one\nb=two\n", "# Mine\n", "# Mine\n\na=ONE\nb=TWO\n"),
        ("a.properties", "\n# Of a\na=one\n", "\n# Mine\na=\n", "\n# Mine\na=ONE\n"),
        (
            "a.xml",
            '<resources>\n  <string name="a">one</string>\n'
            '  <string name="b" translatable="false">x</string>\n</resources>',
            "<resources>\n</resources>",
            '<resources>\n  <string name="a">ONE</string>\n</resources>',
        ),
    ],
)
def test_new_keys_are_merged_into_layout_of_existing_translation(project, filename, source, existing, expected):
    project.write({filename: source})
    project.write({filename: existing}, project.output)
    project.run()
    assert project.read(filename) == expected


def test_entry_with_new_comment_is_kept(project):
    project.write({"a.yml": "a: one\nb: two\nc: six\n"})
    project.run()
    project.edit("a.yml", "a: ONE\nb: TWO", "a: ONE  # Approved\n# Approved\nb: TWO")
    project.write({"a.yml": "a: ten\nc: ten\n"})
    result = project.run()["a.yml"]
    assert project.read("a.yml") == "a: ONE  # Approved\n# Approved\nb: TWO\nc: TEN\n"
    assert (result.stale_keys, result.obsolete_keys) == (("a",), ("b",))


def test_reformatting_and_emptying_are_told_apart(project):
    project.write({"a.json": '{"a": "one", "b": "two"}'})
    project.run()
    project.write({"a.json": json.dumps({"b": "", "a": "ONE"}, indent=4)}, project.output)
    project.write({"a.json": '{"a": "six", "b": "two"}'})
    project.run()
    assert project.read("a.json") == json.dumps({"b": "", "a": "SIX"}, indent=4)


def test_string_that_becomes_plural_is_replaced_unless_edited(tmp_path):
    project = Project(tmp_path, target_lang="pl")
    project.write({"a.yml": "en:\n  a: one\n  b: two\n"})
    project.run()
    project.edit("a.yml", "TWO", "dwa")
    project.write({"a.yml": "en:\n" + "".join(f"  {key}:\n    one: cat\n    other: cats\n" for key in "ab")})
    for _ in range(2):
        assert "b.one" in project.run()["a.yml"].stale_keys
        plural = {"one": "CAT", "few": "CATS", "many": "CATS", "other": "CATS"}
        assert yaml.safe_load(project.read("a.yml")) == {"pl": {"a": plural, "b": "dwa"}}


@pytest.mark.parametrize(
    ("filename", "source", "existing", "message"),
    [
        ("a.json", '{"a": "one"}', '{\n"a": eins}', "de/a.json, line 2: not valid JSON"),
        ("a.json", '{"a": "one",\n"b": "{n, plural, x"}', '{"a": "eins"}', "en/a.json, line 2: not valid ICU"),
        ("a.properties", "a=one\nb=two\n", "a=eins\\", "the translation of 'a' would change"),
    ],
)
def test_existing_translation_is_untouched_after_error(project, filename, source, existing, message):
    project.write({filename: source})
    project.write({filename: existing}, project.output)
    assert message in str(project.run()[filename].error)
    assert project.read(filename) == existing


def test_po_update_keeps_reviewed_entry_and_reactivates_obsolete_one(project):
    project.write({"a.po": PO_CODEC.write({"a": "one", "b": "two"})})
    project.run()
    project.edit("a.po", '#, fuzzy\nmsgctxt "a"', 'msgctxt "a"')
    project.write(
        {"a.po": project.read("a.po") + '\n#~ msgctxt "c"\n#~ msgid "six"\n#~ msgstr "sechs"\n'}, project.output
    )
    project.write({"a.po": PO_CODEC.write({"c": "six"})})
    assert project.run()["a.po"].obsolete_keys == ("a|one",)
    entries = polib.pofile(project.read("a.po"))
    assert [(entry.msgstr, bool(entry.obsolete)) for entry in entries] == [("ONE", False), ("sechs", False)]


@pytest.mark.parametrize("name", ["xcstrings", "xliff"])
def test_bilingual_file_is_updated_in_place(project, name):
    codec = CODECS[name]
    project.write(
        {(filename := f"a{codec.suffix}"): codec.write({"a": "cat", "b": "dog", "c": "fish"})}, project.output
    )
    path = project.output / filename
    project.run(path, path)
    for old, new in (("DOG", "Hund"), ("cat", "small cat"), ("dog", "small dog")):
        project.edit(filename, old, new)
    assert project.run(path, path)[filename].stale_keys == ("b",)
    assert project.sentences == ["small cat"]
    assert codec.read(project.read(filename)) == {"a": "SMALL CAT", "b": "Hund", "c": "FISH"}


def test_string_catalog_has_record_for_each_language(tmp_path):
    german, french = Project(tmp_path), Project(tmp_path, target_lang="fr")
    german.write({"a.xcstrings": CODECS["xcstrings"].write({"a": "cat"})}, german.output)
    path = german.output / "a.xcstrings"
    for old, new in (("cat", "dog"), ("dog", "fish")):
        german.edit("a.xcstrings", old, new)
        for project in (german, french):
            project.run(path, path)
    assert german.read("a.xcstrings").count('"FISH"') == 2


def test_po_file_in_place_redoes_machine_translations_for_new_glossary(project):
    project.write({"a.po": PO_CODEC.write({"a": "the cat", "b": "a cat"})}, project.output)
    path = project.output / "a.po"
    project.run(path, path)
    project.edit("a.po", "A CAT", "eine Katze")
    project.run(path, path, glossary={"cat": "Kater"})
    assert PO_CODEC.read(project.read("a.po")) == {"a": "THE Kater", "b": "eine Katze"}
    project.run(path, path, overwrite=True)
    assert PO_CODEC.read(project.read("a.po")) == {"a": "THE CAT", "b": "A CAT"}


@pytest.mark.parametrize("name", ["json", "yaml", "android", "po"])
def test_update_time_is_linear_in_entry_count(tmp_path, name):
    """Eight times the entries take 64 times as long if the time is quadratic."""
    codec, durations = CODECS.get(name, PO_CODEC), []
    for count in (150, 1200):
        project = Project(tmp_path / str(count))
        for step in (2, 3):
            project.write({f"a{codec.suffix}": codec.write({f"k{i * step}": "the cat" for i in range(count)})})
            gc.disable()
            start_time = time.process_time()
            project.run()
            duration = time.process_time() - start_time
            gc.enable()
        assert not project.report.failures
        durations.append(duration)
    assert durations[1] < 24 * durations[0]
