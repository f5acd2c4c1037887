import pytest
from stored_models import TOY_SOURCES, copy_stored_model
from toy_language import LEXICON

from reordernat import SettingsError, Translator
from reordernat.alignment import lexicon
from reordernat.storage.model_directory import LEXICON_FILE, ModelDirectory


def test_add_lexicon_stores_translations_of_words_that_are_seldom_unlinked(tmp_path, monkeypatch):
    monkeypatch.setattr(lexicon, "_FUNCTION_WORD_COUNT", 0)
    directory = ModelDirectory.open(copy_stored_model(tmp_path / "model"))
    assert directory.load_lexicon() is None
    expected = Translator.load(directory.path).translate(TOY_SOURCES[:20])
    lexicon.add_lexicon(directory, TOY_SOURCES)

    translator = Translator.load(directory.path)
    stored = translator.directory.load_lexicon()
    assert LEXICON_FILE in translator.directory.manifest.checksums
    assert "the" in stored.known_words and "the" not in stored.translations and len(stored.translations) > 10
    assert all(entry.startswith(LEXICON[word][:3]) for word, entry in stored.translations.items() if word in LEXICON)
    assert translator.translate(TOY_SOURCES[:20]) == expected


def test_add_lexicon_rejects_model_without_alignments(tmp_path):
    with pytest.raises(SettingsError, match="requires a model with a reorderer"):
        lexicon.add_lexicon(ModelDirectory.open(copy_stored_model(tmp_path / "model", "autoregressive")), TOY_SOURCES)
