import pytest
from commands import run_cli
from fakes import create_fake_translator
from stored_models import EXPECTED, SOURCE, TOY_MODEL, load_stored_model

from reordernat import InputError, TranslationMemory


@pytest.mark.parametrize(
    ("source", "target", "text", "expected"),
    [
        ("Open the café.", "Auf.", "Open  the cafe\u0301.", "Auf."),
        ("Open it.", "Auf.", "open it.", None),
        ("Open it.", "Auf.", "Open it", None),
        ("Copy 3 of 10", "Von 10: 3", "Copy 4 of 1,200", "Von 1.200: 4"),
        ("Pay 1,000.50 now", "Zahle 1.000,50 jetzt", "Pay 2.75 now", "Zahle 2,75 jetzt"),
        ("Get version 2.1", "Hol Version 2.1", "Get version 3.10", "Hol Version 3.10"),
        ("{a} saw {b}", "{b} wurde von {a} gesehen", "{b} saw %(name)s", "%(name)s wurde von {b} gesehen"),
        ("%s has 3 cats", "3 Katzen hat %1$s", "%s has 4 cats", "4 Katzen hat %1$s"),
        ("See https://a.test/x.", "Siehe https://a.test/x.", "See `b`.", "Siehe `b`."),
        ("Step 1", "Schritt 1", "Step 2", "Schritt 2"),
        ("Items: 1", "1 Eintrag", "Items: 2", None),
        ("Wait 2 days", "Warte zwei Tage", "Wait 3 days", None),
        ("Page 2 of 2", "Seite 2 von 2", "Page 1 of 3", None),
        ("{a} saw {b}", "{b} sah {a}", "%s saw %d", None),
        ("Use H2O", "Nimm H2O", "Use H3O", None),
        ("Hello {name}", "Hallo {name}", "Hello 7", None),
        ("Hello {name}", "Hallo", "Hello \ufffc", None),
        ("One two", "Eins\nzwei", "One two", "Eins zwei"),
        ("Empty", " ", "Empty", None),
    ],
)
def test_find_match_adapts_only_what_is_unambiguous(source, target, text, expected):
    match = TranslationMemory({source: target}).find_match(text, "en", "de")
    assert (match and match.target) == expected


def test_find_match_selects_entry_with_same_plural_form():
    memory = TranslationMemory([("5 files", "alt"), ("5 files", "5 файлов"), ("2 files", "2 файла")])
    matches = [memory.find_match(f"{count} files", "en", "ru") for count in (5, 11, 23, 21)]
    assert [match and match.target for match in matches] == [
        *("5 файлов", "11 файлов", "23 файла"),
        None,
    ]


def test_memory_matches_texts_lines_and_sentences():
    translator, runtime = create_fake_translator()
    with_memory = translator.with_memory({"The dog runs.": "Er rennt.", "One. Two.": "Beide."})
    texts = [" The dog runs.\r", "One. Two.", "cat\nOne. Two.", "A cat. The dog runs.", "cat", ""]
    expected = [" Er rennt.\r", "Beide.", "CAT\nBeide.", f"{translator.translate('A cat.')} Er rennt.", "CAT", ""]
    assert with_memory.translate(texts) == list(map(with_memory.translate, texts)) == expected
    assert [translation.text for translation in with_memory.explain(texts)] == expected
    assert translator.translate("The dog runs.") != "Er rennt."
    runtime.batches.clear()
    assert with_memory.translate(texts[:2]) and not runtime.batches


def test_explain_marks_matches_and_links_their_words():
    translator = create_fake_translator()[0].with_memory({"The dog sees 3 cats.": "3 Cats erblickt the dog."})
    translation = translator.explain("A cat. The dog sees 4 cats.")
    assert [sentence.from_memory for sentence in translation.sentences] == [False, True]
    assert translation.pseudo_translation.endswith("4 cats sees The dog .")


def test_memory_keeps_tags_and_objects_of_documents():
    translator = create_fake_translator()[0].with_memory({"The dog sees {a} and {b}.": "{b} und {a} erblickt the dog."})
    assert (
        translator.translate("The **dog** sees `x` and `y`.", format="markdown") == "`y` und `x` erblickt the **dog**."
    )


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.tsv", "de\ten\nEins\tOne\n"),
        ("a.po", 'msgid "One"\nmsgstr "Eins"\n\n#, fuzzy\nmsgid "Two"\nmsgstr "x"\n\nmsgid "Three"\nmsgstr ""\n'),
        (
            "a.tmx",
            '<tmx><header srclang="fr"/><body><tu><tuv xml:lang="fr"><seg>Un</seg></tuv><tuv xml:lang="de-DE">'
            '<seg>Eins</seg></tuv><tuv xml:lang="en-US"><seg>One</seg></tuv></tu></body></tmx>',
        ),
    ],
)
def test_load_selects_languages(tmp_path, filename, content):
    (tmp_path / filename).write_text(content)
    memory = TranslationMemory.load(tmp_path / filename, source_lang="en", target_lang="de")
    assert (len(memory), memory.find_match("One").target) == (1, "Eins")


def test_load_rejects_other_language(tmp_path):
    (path := tmp_path / "a.po").write_text('msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "One"\nmsgstr "Un"\n')
    with pytest.raises(InputError, match="has fr, but art is required"):
        load_stored_model().with_memory(path)


def test_command_uses_memory_and_says_so(tmp_path):
    (path := tmp_path / "memory.tsv").write_text("Good morning.\tMoin.\n")
    arguments = ("translate", "--model", TOY_MODEL, "--memory", path, "--explain")
    rows = [line.split("\t") for line in run_cli(*arguments, stdin=f"Good morning.\n{SOURCE}\n".encode()).splitlines()]
    assert [(row[0], row[3:]) for row in rows] == [("Moin.", ["memory"]), (EXPECTED, [])]
