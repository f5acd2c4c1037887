from pathlib import Path

import pytest

from reordernat.data.config import DataConfig


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("train.en", "train.de.gz", ["en", "de"]),
        ("a.pt-BR.txt", "a.zh_Hans", ["pt-BR", "zh_Hans"]),
        ("a.src", "a.tgt", []),
        ("a.txt", "b.txt", []),
        ("a.all", "b.all", []),
    ],
)
def test_detect_languages_reads_suffixes(source, target, expected):
    assert list(DataConfig(Path(source), Path(target)).detect_languages().values()) == expected
