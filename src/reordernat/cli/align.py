from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reordernat.cli.options import Encoding
from reordernat.errors import InputError
from reordernat.fileio.lines import read_parallel


def align(
    source: Annotated[Path, Argument(help="Source sentences, as tokens between whitespace.")],
    target: Annotated[Path, Argument(help="Their translations, likewise.")],
    hmm: Annotated[bool, Option("--hmm", help="Use the HMM that training uses, not fast_align.")] = False,
    encoding: Encoding = None,
) -> None:
    """Print the i-j alignment of each pair: source token i, target token j, counted from 0."""
    from reordernat.alignment.aligner import MAX_SENTENCE_LENGTH, align_words

    def read_pairs() -> Iterator[list[list[str]]]:
        for line_number, lines in enumerate(read_parallel(source, target, encoding=encoding), 1):
            sides = [line.split() for line in lines]
            for path, words in zip((source, target), sides, strict=True):
                if len(words) > MAX_SENTENCE_LENGTH:
                    raise InputError(
                        f"{path}, line {line_number}: more than the limit of {MAX_SENTENCE_LENGTH:,} tokens"
                    )
            yield sides

    for alignment in align_words(read_pairs(), use_hmm=hmm):
        print(" ".join(f"{i - 1}-{j}" for j, i in enumerate(alignment) if i))
