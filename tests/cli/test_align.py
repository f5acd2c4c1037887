import pytest
from commands import run_cli
from toy_language import LEXICON


@pytest.mark.parametrize("options", [[], ["--hmm"]])
def test_align_finds_true_alignment(corpus, options, tmp_path):
    sources, targets = (["", "a", *path.read_text().splitlines()] for path in corpus)
    targets[:2] = ["b", " "]
    for name, lines in (("source", sources), ("target", targets)):
        (tmp_path / name).write_text("\n".join(lines))
    lines = run_cli("align", tmp_path / "source", tmp_path / "target", *options).splitlines()
    assert lines[:2] == ["", ""]
    is_correct = [
        LEXICON.get(source.split()[int(i)]) == target.split()[int(j)]
        for source, target, line in zip(sources, targets, lines, strict=True)
        for i, j in (point.split("-") for point in line.split())
    ]
    assert len(is_correct) > 0.95 * len(" ".join(targets).split())
    assert sum(is_correct) > 0.98 * len(is_correct)
