import pytest
from fakes import REVERSING_TRANSLATOR, create_fake_translator
from stored_models import STORED_MODELS, TOY_SOURCES, load_stored_model

from reordernat.text.segment import InlineCode, InlineCodeKind, Segment
from reordernat.translation.documents import translate_segments


def test_translate_segments_moves_codes_and_keeps_context():
    start, end = InlineCode(InlineCodeKind.START, 0, "style-1"), InlineCode(InlineCodeKind.END, 1)
    assert list(translate_segments(REVERSING_TRANSLATOR, [Segment("a bb", (start, end), "key")])) == [
        Segment("BB A", (start._replace(offset=3), end._replace(offset=4)), "key")
    ]


def test_documents_are_batched_like_plain_text():
    (text_translator, text_runtime), (html_translator, html_runtime) = (
        create_fake_translator(),
        create_fake_translator(),
    )
    template = "<p>{}</p><!-- no text -->"
    expected = list(map(template.format, text_translator.translate(TOY_SOURCES)))
    assert html_translator.translate([*map(template.format, TOY_SOURCES), ""], format="html") == [*expected, ""]
    assert html_runtime.batches == text_runtime.batches


def test_glossary_term_crosses_tags():
    source, glossary = "the cat sees the green <i>dog</i> .", {"green dog": "A&B"}
    assert load_stored_model().translate(source, format="html", glossary=glossary) == "miro <i>A&amp;B</i> vidas ."


@pytest.mark.parametrize("name", STORED_MODELS)
def test_tags_do_not_change_translation(name):
    translator = load_stored_model(name)
    output = translator.translate("the cat <b>sees the big dog</b> .", format="html")
    assert output.count("<b>") == output.count("</b>") == 1 and "<b></b>" not in output
    assert output.replace("<b>", "").replace("</b>", "") == translator.translate("the cat sees the big dog .")
