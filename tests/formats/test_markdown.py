import random
import re
from collections import Counter

import pytest
from fakes import create_fake_translator
from markdown_it import MarkdownIt
from segment_translators import (
    assert_linear_time,
    create_random_translator,
    create_translator,
    keep_words,
    list_texts,
    replace_text,
    reverse_words,
    translate_content,
    uppercase_words,
)

from reordernat import InputError, Translator, translate_project

INDEPENDENT_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SPECIAL_WORDS = r"* ** _ ` [ ] [x] ( <b> < & &amp; | # - + 1. > \ ~~ $ ! = === --- : ü 語".split()  # noqa: SIM905


def translate(markdown, translator=uppercase_words):
    return translate_content(markdown, "markdown", translator)


def describe_structure(markdown):
    """Return the blocks in order, each with its code, its links and its other inline elements."""
    blocks = []
    for block in INDEPENDENT_PARSER.parse(markdown):
        elements = Counter(
            re.sub(r"^<(em|strong|del)>$|^(em|strong|s)_open$", "emphasis", name)
            for child in block.children or []
            if child.type not in ("text", "softbreak") and not child.type.endswith("_close")
            if (name := describe_inline_token(child)) and not re.match(r"</|<a id=", name)
        )
        is_code = block.type in ("fence", "code_block")
        blocks.append((block.type, block.tag, block.info, block.content if is_code else "", elements))
    return blocks


def describe_inline_token(token):
    if token.type == "html_inline":
        return re.sub(r"""(?s) (?:alt|title)=("[^"]*"|'[^']*')""", "", token.content)
    if token.type == "code_inline":
        return f"`{token.content}`"
    return token.type + str(token.attrs.get("href", token.attrs.get("src", "")))


def generate_inline(rng, depth=0, *, allows_link=True, line_break=" "):
    def generate_element():
        word = rng.choice(["dog", "the", "größe", "runs.", "it's", r"\*", "&lt;x", "42", "a_b"])
        if depth > 1 or rng.random() < 0.6:
            return word
        inner = f"one {generate_inline(rng, 2, line_break=line_break)} two"
        elements = [f"*{inner}*", f"__{inner}__", f"~~{inner}~~", f"<b>{inner}</b>", "`a *b*`", f"![{word}](i.png)"]
        if allows_link:
            elements += [f'[{inner}](/a_b "a title")', f"[**{inner}**][ref]", "[ref]", "[ref][]", "<https://a.test>"]
        return rng.choice([*elements, "<kbd>Ctrl</kbd>", "x<sup>2</sup>y", "x<!-- note -->y"])

    elements = [generate_element() for _ in range(rng.randint(1, 6))]
    return "".join(element + rng.choice([" ", " ", ", ", line_break]) for element in elements) + "end"


def generate_blocks(rng, depth=0):
    def indent(first, rest):
        lines = generate_blocks(rng, depth + 1).split("\n")
        return "\n".join([first + lines[0], *(rest + line for line in lines[1:])])

    def generate_paragraph():
        return "Text " + generate_inline(rng, line_break=rng.choice([" ", "\n", "\n", "  \n", "\\\n"]))

    generators = [
        generate_paragraph,
        lambda: f"## {generate_inline(rng)}",
        lambda: f"Title {generate_inline(rng)}\n===",
        lambda: "```sh\n# a comment\nrun *this*\n```",
        lambda: f"| {generate_inline(rng)} | b |\n|---|:-:|\n| c | {generate_inline(rng)} |",
        lambda: '<div title="a box">\nsome <i>words</i>\nhere\n</div>',
        lambda: f"{generate_paragraph()}\n\n    indented code",
    ]
    if depth < 2:
        generators += [lambda: indent("> ", "> "), lambda: indent("- ", "  "), lambda: indent("1. ", "   ")]
    return "\n\n".join(rng.choice(generators)() for _ in range(rng.randint(1, 3)))


@pytest.mark.parametrize("seed", range(10))
def test_markdown_keeps_structure_code_and_links(seed):
    rng = random.Random(seed)
    for _ in range(20):
        source = f"{generate_blocks(rng)}\n\n[ref]: /target\n".replace("\n", rng.choice(["\n", "\r\n"]))
        assert translate(source.encode(), keep_words) == source.encode()
        target = translate(source, create_random_translator(rng.random(), SPECIAL_WORDS))
        assert describe_structure(target) == describe_structure(source), (source, target)
        assert all("NEW" in block.content for block in INDEPENDENT_PARSER.parse(target) if block.type == "inline")
        assert ("\r\n" in source) == (target.count("\n") == target.count("\r\n"))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("- [ ] buy milk\n- [x] call\n1. open", "- [ ] BUY MILK\n- [x] CALL\n1. OPEN"),
        ("> [!WARNING]\n> hot water", "> [!WARNING]\n> HOT WATER"),
        ("> [!note]  \n> hot water", "> [!note]  \n> HOT WATER"),
        ("> [!tip]- a title\n> hot water", "> [!tip]- A TITLE\n> HOT WATER"),
        ("a note[^n] here\n\n[^n]: the text", "A NOTE[^n] HERE\n\n[^n]: THE TEXT"),
        ("see the [user guide][guide] now", "SEE THE [USER GUIDE][guide] NOW"),
        ("[guide] or [guide][]\n\n[guide]: /a 'a b'", "[GUIDE][guide] OR [GUIDE][guide]\n\n[guide]: /a 'A B'"),
        ("![logo] or [API]\n\n[logo]: a\n[API]: b", "![LOGO][logo] OR [API]\n\n[logo]: a\n[API]: b"),
        ('[![a badge](b.svg "the title")](/ci)', '[![A BADGE](b.svg "THE TITLE")](/ci)'),
        ("the _old house_ is __ours__", "THE _OLD HOUSE_ IS __OURS__"),
        ("| the dog | eats it |\n| a | b |", "| THE DOG | EATS IT |\n| A | B |"),
        ("a | b\n-|-\nx \\| y | `c\\|d` z<br>w", "A | B\n-|-\nX \\| Y | `c\\|d` Z<br>W"),
        ("## the house {#house .wide}", "## THE HOUSE {#house .wide}"),
        ("a [button](/a){ .md-button } here", "A [BUTTON](/a){ .md-button } HERE"),
        ('!!! note "read this"\n    text\n\n        code', '!!! note "READ THIS"\n    TEXT\n\n        code'),
        ("??? tip\n\n    !!! bug\n        text", "??? tip\n\n    !!! bug\n        TEXT"),
        ('=== "c"\n\n    text\n\n    ```\n    code\n    ```', '=== "C"\n\n    TEXT\n\n    ```\n    code\n    ```'),
        ('```\n!!! note "a"\n{{ b }}\n```', '```\n!!! note "a"\n{{ b }}\n```'),
        (":::tip[a title]\ntext\n:::\n\n::: my.module", ":::tip[A TITLE]\nTEXT\n:::\n\n::: my.module"),
        ("term\n:   meaning\n\ngood\n:smile: day", "TERM\n:   MEANING\n\nGOOD :smile: DAY"),
        ('{% if a %}\nsee [it]({{< ref "b" >}})\n{% endif %}', '{% if a %}\nSEE [IT]({{< ref "b" >}})\n{% endif %}'),
        ("{% highlight c %}\nint a;\n{% endhighlight %}\nb", "{% highlight c %}\nint a;\n{% endhighlight %}\nB"),
        ('[TOC]\n\n*[W3C]: web body\n\n--8<-- "a.md"', '[TOC]\n\n*[W3C]: WEB BODY\n\n--8<-- "a.md"'),
        ("if $a_b$ or https://a.test/b_c?d&e then", "IF $a_b$ OR https://a.test/b_c?d&e THEN"),
        (
            "press <kbd>ctrl</kbd> or <abbr title='a b'>it</abbr>",
            "PRESS <kbd>ctrl</kbd> OR <abbr title='A B'>IT</abbr>",
        ),
        ("> <p>one\n> two</p>\n> <p>three</p>", "> <p>ONE TWO</p>\n> <p>THREE</p>"),
        ('<div translate="no">\n\nkept\n\n</div>\n\ntext', '<div translate="no">\n\nkept\n\n</div>\n\nTEXT'),
        ("a \\*b\\* &lt;c&gt; &copy; snake_case", "A \\*B\\* &lt;C&gt; &copy; SNAKE_CASE"),
        ("forms:\n    * one\n      more\n    * two", "FORMS:\n    * ONE MORE\n    * TWO"),
        ("a) one\nb) two", "A) ONE\nb) TWO"),
        ("---\n\ntext\n\n---\nmore", "---\n\nTEXT\n\n---\nMORE"),
        ("[//]: # (a comment)\n\n<!-- a comment -->", "[//]: # (a comment)\n\n<!-- a comment -->"),
    ],
)
def test_markdown_translates_only_text(source, expected):
    assert translate(source) == expected
    assert translate(source, keep_words) == source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("> she has *bought\n> a* car", ["she has bought a car"]),
        ("One sentence.\nAnother one.", ["One sentence.\nAnother one."]),
        ("first line  \nsecond line", ["first line\nsecond line"]),
        ("[Home](/) | [About us](/about)", ["Home\nAbout us"]),
        ("![](a.png)\nThe text", ["▣\nThe text"]),
        ("日本語の\n文章です", ["日本語の文章です"]),
    ],
)
def test_markdown_joins_lines_of_a_sentence(source, expected):
    assert list_texts(source, "markdown") == expected


def test_markdown_wraps_to_the_source_width_inside_containers():
    source = "> - " + "\n>   ".join(["one two three four five six seven eight nine ten"] * 3)
    target = translate(source, replace_text("word - 1. " * 20 + "end"))
    lines = target.split("\n")
    assert len(lines) > 3 and max(map(len, lines)) <= 52
    assert all(line.startswith(">   word") or line == ">   end" for line in lines[1:])


def test_markdown_moves_a_footnote_with_its_word():
    assert translate("red[^a] house\n\n[^a]: x", reverse_words) == "HOUSE RED[^a]\n\n[^a]: X"


def test_markdown_keeps_extension_delimiters_around_their_words():
    source = "a ==very big== drop of H~2~o or x^2^ ++ctrl+c++"
    assert translate(source, reverse_words) == "++ctrl+c++ x^2^ OR H~2~o OF DROP ==BIG VERY== A"


def test_markdown_copies_formulas_and_note_marks():
    assert translate("use h<sub>2</sub>o as noted<sup>a</sup> here", reverse_words) == (
        "HERE NOTED<sup>a</sup> AS h<sub>2</sub>o USE"
    )


def test_markdown_changes_delimiters_that_would_not_parse():
    def join_words(segment):
        return segment._replace(text=segment.text.replace(" ", "x"))

    assert translate("a _b_ c", join_words) == "ax*b*xc"
    assert translate("**note:** text", join_words) == "<strong>note:</strong>xtext"


def test_markdown_keeps_a_link_whose_words_are_dropped():
    def drop_adverb(words):
        return [(index, word.upper()) for index, word in enumerate(words) if word != "here" or len(words) == 1]

    target = translate("click [here](/a) now", create_translator(drop_adverb))
    assert re.search(r"\[\w+\]\(/a\)", target)


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("title: a # b\nlayout: c", "X Y", "title: X Y # b\nlayout: c"),
        ("title: a", "X: Y", 'title: "X: Y"'),
        ("title: a", "No", 'title: "No"'),
        ("title: 'a'", "it's", "title: 'it''s'"),
        ('"title": "a # b"', 'a "b"', '"title": "a \\"b\\""'),
        ("description: >-\n  a\n  b\nx: y", "X Y", "description: >-\n  X Y\nx: y"),
        ("description: |\n  a\n  b\n\nx: y", "X\nY\n", "description: |\n  X\n  Y\n\nx: y"),
        ("description:\n  a\n  b\nx: y", "X", "description:\n  X\nx: y"),
        ("title: 2024\nmenu:\n  title: a\ndescription:\n  en: b", "X", None),
        ("title:\nglobs: *.ts", "X", None),
    ],
)
def test_front_matter_translates_title_and_description(source, text, expected):
    assert translate(f"---\n{source}\n---\n", replace_text(text)) == f"---\n{expected or source}\n---\n"


def test_front_matter_reads_toml():
    source = "+++\ntitle = 'a'\ndraft = false\n[menu]\ntitle = 'b'\n+++\ntext"
    assert translate(source) == "+++\ntitle = \"A\"\ndraft = false\n[menu]\ntitle = 'b'\n+++\nTEXT"


def test_front_matter_error_names_the_line():
    with pytest.raises(InputError, match=r"line 3: .* not valid YAML"):
        translate("---\na: b\ntitle: one: two\n---\n")


def test_markdown_keeps_heading_links_resolving():
    source = "# Set `it` up\n# Notes here\nNotes here\n---\n# API\n# No link\n\n[a](#set-it-up) [b](#api) [c]\n\n"
    target = translate(f"{source}[c]: #notes-here-1", reverse_words)
    assert target.startswith(
        '# UP `it` SET<a id="set-it-up"></a>\n# HERE NOTES\nHERE NOTES<a id="notes-here-1"></a>\n---\n'
        "# API\n# LINK NO\n"
    )


def test_markdown_keeps_links_between_files_resolving(tmp_path):
    (source := tmp_path / "en").mkdir()
    (source / "a.md").write_text("[one](b.md#the-dog) [two](https://a.test/#the-cat)")
    (source / "b.md").write_text("# the dog\n# the cat")
    translate_project(
        create_fake_translator()[0].with_memory({"the dog": "Hund", "the cat": "Katze"}), source, tmp_path / "de"
    )
    assert (tmp_path / "de/b.md").read_text() == '# Hund<a id="the-dog"></a>\n# Katze'


def test_markdown_resolves_any_number_of_references():
    source = "see [guide] now\n\n" * 300 + f"[guide]: /{'x' * 1000}"
    assert translate(source).count("[GUIDE][guide]") == 300


@pytest.mark.parametrize(
    ("source", "message"),
    [("a\rb\r", "CR alone"), ("a\n\0", "line 2: contains a NUL"), ("<b>a" * 300 + "</b>" * 300, "nested deeper")],
)
def test_markdown_rejects_bad_input(source, message):
    with pytest.raises(InputError, match=message):
        translate(source)


@pytest.mark.parametrize(
    "unit",
    [
        "# ä [b](#ä-b)\n\n",
        "a *b* [c](d 'e')\n",
        "a <b>",
        "a</b><i>",
        "| a | b |\n",
        "{{ a ",
        "[a ",
        "http://a(",
        "a  \n",
    ],
)
def test_markdown_takes_linear_time(unit):
    assert_linear_time(lambda count: unit * count, "markdown")


def test_markdown_works_with_the_builtin_model():
    source = "- [ ] See the [user guide][guide] for the _old red house_.\n\n```python\nfor item in items:\n```\n"
    target = Translator.load().translate(source, format="markdown")
    assert target != source and target.startswith("- [ ] ") and target.endswith("```python\nfor item in items:\n```\n")
    assert re.search(r"\[[^\[\]]+\]\[guide\]", target) and re.search(r"(?<!\w)_[^_]+_(?!\w)", target)
