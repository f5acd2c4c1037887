import pytest
from fakes import copy_words, create_fake_translator
from stored_models import SOURCE, load_stored_model

from reordernat import Word
from reordernat.translation.results import TranslatedSentence, TranslatedSpan
from reordernat.translation.word_alignment import build_translation


def test_link_follows_majority_of_tokens_and_null_has_no_source():
    source_tokens, target_tokens = [" a", " base", "ball", " player"], [" Base", "ball", "spieler", " zu"]
    sentence = TranslatedSentence("Baseballspieler zu", source_tokens, target_tokens, [1, 2, 3, -1], 0.5, False)
    translation = build_translation([TranslatedSpan("a  baseball player", sentence.text, sentence)])
    assert translation.pseudo_translation == "baseball player ∅"
    assert [link.source for link in translation.links] == [Word("baseball", 3, 11), None]
    assert translation.unlinked == (Word("a", 0, 1),)


def test_link_offsets_refer_to_original_text():
    source = f"\n  {SOURCE.replace(' ', '  ')}\n{SOURCE}"
    translation = load_stored_model().explain(source)
    assert translation.pseudo_translation == "cat small dog sees . cat small dog sees ."
    assert 0.5 < translation.confidence <= 1
    for link in translation.links:
        assert source[link.source.start : link.source.end] == link.source.text
        assert translation.text[link.target.start : link.target.end] == link.target.text
    assert translation.links[5].source.start == source.rindex("cat")


def test_confidence_is_lower_for_ungrammatical_sentence():
    translation = load_stored_model().explain("the cat sees the dog . sees sees near the the in big .")
    grammatical, ungrammatical = translation.sentences
    assert (grammatical.source.text, grammatical.target.text) == ("the cat sees the dog .", "miro bavu vidas .")
    assert translation.confidence == ungrammatical.confidence < grammatical.confidence
    assert [word.text for word in translation.unlinked[:2]] == ["the", "the"]


@pytest.mark.parametrize("part", ["acgt", "a-", "мы идем ", "(a ", "5 km ", "1,"])
def test_explanation_size_is_linear_in_text_length(part):
    translator = create_fake_translator(copy_words)[0]
    small, large = (len(repr(translator.explain(f"He said: {part * count} now."))) for count in (100, 1000))
    assert large < 12 * small
