from fakes import create_fake_translator, uppercase_words

SOURCE = "the cat sees the dog , the fox helps the king ."


def translate_first_clause(words):
    return uppercase_words(words[: words.index(",")] if "," in words else words)


def test_omitted_clause_is_decoded_again_in_halves():
    translator, runtime = create_fake_translator(translate_first_clause)
    translation = translator.explain(SOURCE)
    assert list(map(set, runtime.batches)) == [{SOURCE}, {"the cat sees the dog ,", "the fox helps the king ."}]
    assert translation.text == "THE CAT SEES THE DOG, THE FOX HELPS THE KING ."
    assert translation.sentences[0].repaired


def test_pointer_loop_is_decoded_again_in_halves():
    def loop_on_long_input(words):
        return uppercase_words(words) + [(1, letter) for letter in "abcdef"] * (len(words) > 6)

    assert create_fake_translator(loop_on_long_input)[0].translate(SOURCE) == SOURCE.upper()


def test_retries_are_limited_and_empty_output_copies_source():
    translator, runtime = create_fake_translator(lambda words: [])
    source = " ".join(["the cat sees the dog"] * 30)
    assert translator.translate(source) == source
    assert sum(map(len, runtime.batches)) == 1 + 2 + 4 + 8 + 16


def test_raw_output_is_not_checked():
    translation = create_fake_translator(translate_first_clause, raw=True)[0].explain(SOURCE)
    assert translation.text == "THE CAT SEES THE DOG"
    assert [word.text for word in translation.unlinked] == ["the", "fox", "helps", "the", "king"]
