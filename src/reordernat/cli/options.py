"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from reordernat.storage.registry import DEFAULT_MODEL, resolve_model_path


def create_model_option(help: str) -> Any:
    """Return an option for the path or name of a model. A directory named `builtin` is `./builtin`."""
    return Option(
        help=help,
        metavar="DIR|NAME",
        show_default=False,
        parser=lambda text: DEFAULT_MODEL if text == "builtin" else resolve_model_path(text),
    )


Model = Annotated[
    Path | None, create_model_option("A model directory, a run's --out, or a name from `models`. Default: en-de.")
]
SourceLang = Annotated[str | None, Option(help="Select the model by its source language.", metavar="CODE")]
TargetLang = Annotated[str | None, Option(help="Select the model by its target language.", metavar="CODE")]
Json = Annotated[bool, Option("--json", help="Print JSON rather than a table.")]
Encoding = Annotated[str | None, Option(help="Encoding of the input, if not UTF-8.", metavar="E")]
Threads = Annotated[int, Option(help="Batches to translate at once.", metavar="N")]
Beam = Annotated[int | None, Option(help="Beam size, for an autoregressive model (4 unless given).", metavar="N")]
Lpd = Annotated[int | None, Option(help="Lengths to try, for a model that predicts a length.", metavar="N")]
Device = Annotated[str, Option(help="Where to run the model.", metavar="cpu|cuda")]
