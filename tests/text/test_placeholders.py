import pytest
from properties import concatenate_samples, for_all

from reordernat.text import placeholders
from reordernat.text.placeholders import PlaceholderDetector

DETECTOR = PlaceholderDetector()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See /usr/local/bin, ~/.bashrc or (./run).", ["/usr/local/bin", "~/.bashrc", "./run"]),
        ("C:\\Users\\me is full.", ["C:\\Users\\me"]),
        ("Open my-config.yaml, src/main.py or a.tar.gz.", ["my-config.yaml", "src/main.py", "a.tar.gz"]),
        ("Tea and/or milk.Then stir, km/h, e.g. in the U.S. or i.e here.", []),
        (
            "Open main.c, example.co.jp, os.path.join(a, b) or .gitignore.",
            ["main.c", "example.co.jp", "os.path.join(a, b)", ".gitignore"],
        ),
        ("Use --force=yes, -v or the -name option - or not -- at all.", ["--force=yes", "-v", "-name"]),
        ("Ein- und -ausgang, Don´t, don`t", []),
        ("Copy %1 to %L2 for %n on %Y or %-d.", ["%1", "%L2", "%n", "%Y", "%-d"]),
        ("Set $HOME, %PATH%, ${A:-b c} or $(pwd).", ["$HOME", "%PATH%", "${A:-b c}", "$(pwd)"]),
        (
            "Hi :name, %{a}, %<b>s, $t(c.d), [X7X] and <%= e %>.",
            [":name", "%{a}", "%<b>s", "$t(c.d)", "[X7X]", "<%= e %>"],
        ),
        ('See :ref:`a b`, B<--c> and key="d e" in getName.', [":ref:`a b`", "B<--c>", 'key="d e"', "getName"]),
        ("a) Press # or \\ & § in R&D [1] :)", ["a)", "#", "\\", "&", "§", "R&D", "[1]", ":)"]),
        ("See https://a.org/x, (www.b.org/y_(z)). Mail a@b.co!", ["https://a.org/x", "www.b.org/y_(z)", "a@b.co"]),
        ("请看https://a.org/x。有3个", ["https://a.org/x", "3"]),
        (
            "It is 50% off, 100%sure, %d%% and -3.5e-2 or 5-7 m².",
            ["50%", "100", "%", "%d", "%%", "-3.5e-2", "5-7", "m²"],
        ),
        ("The 3rd of the 1990s, e.g. well-known, isn't it?", ["3", "1990"]),
        ("Up 5 %(or so)s, %(n)d", ["5", "%", "%(n)d"]),
    ],
)
def test_detector_finds_placeholder_boundaries(text, expected):
    assert [placeholder.text for placeholder in DETECTOR(text)] == expected


def test_detector_shortcuts_do_not_change_result(monkeypatch):
    expected_detector = PlaceholderDetector()
    monkeypatch.setattr(expected_detector, "_supports_latin", False)
    monkeypatch.setattr(
        expected_detector, "_pattern_source", DETECTOR._pattern_source.replace(placeholders._PLAIN_WORDS, "(?!)")
    )

    @for_all(
        concatenate_samples([*' ,;.:"”’–-/@%{}*1_()', "A", "ä", " a", " word", "www", "mailto", "com", "s"]),
        max_examples=1000,
    )
    def check(text):
        assert DETECTOR(text) == expected_detector(text)

    check()
