import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from reordernat.cli.options import Json
from reordernat.storage.model_directory import ModelDirectory
from reordernat.storage.registry import list_builtin_models, list_installed_models, resolve_model_path

app = typer.Typer(rich_markup_mode=None)


def _describe_model(name: str, path: Path, *, is_builtin: bool) -> dict[str, Any]:
    from reordernat.storage.model_card import read_card_metadata

    manifest = ModelDirectory.open(path, verify_checksums=False).manifest
    return {
        "name": name,
        "source_lang": manifest.source_lang,
        "target_lang": manifest.target_lang,
        "builtin": is_builtin,
        "path": str(path),
        "bytes": sum(file.stat().st_size for file in path.iterdir()),
        **asdict(read_card_metadata(path)),
    }


@app.callback(invoke_without_command=True)
def list_models(context: typer.Context, as_json: Json = False) -> None:
    """List the built-in and installed models, or add, pack or remove one."""
    if context.invoked_subcommand:
        return
    from tabulate import tabulate

    models = [_describe_model(name, path, is_builtin=True) for name, path in list_builtin_models().items()]
    models += [_describe_model(name, path, is_builtin=False) for name, path in list_installed_models().items()]
    rows = (
        (
            model["name"],
            f"{model['source_lang'] or '?'} to {model['target_lang'] or '?'}",
            "built-in" if model["builtin"] else "installed",
            f"{model['bytes'] / 1e6:.1f} MB",
            model["license"],
            "\n".join("{value:.1f} {metric}, {dataset}".format(**score) for score in model["scores"]),
        )
        for model in models
    )
    headers = ("Name", "Pair", "Origin", "Size", "Licence", "Scores")
    print(json.dumps(models, indent=2) if as_json else tabulate(rows, headers, disable_numparse=True))


@app.command("add")
def add_model(
    source: Annotated[str, Argument(help="A model or run directory, an archive, or a Hugging Face OWNER/NAME.")],
    name: Annotated[str | None, Option(help="Default: the language pair, such as en-fr.")] = None,
) -> None:
    """Verify a model's checksums and install it. A Hugging Face repository is downloaded."""
    from reordernat.storage.installation import install_model

    path = install_model(source, name)
    print(f"Installed {path.name} in {path}")


@app.command("pack")
def pack_model(
    model: Annotated[str, Argument(help="A model or run directory, or the name of a known model.")],
    output: Annotated[Path, Option(help="The archive to write.", metavar="FILE.zip")],
) -> None:
    """Write a model and its card as an archive for `models add`."""
    from reordernat.storage import installation

    installation.pack_model(ModelDirectory.open(resolve_model_path(model)), output)


@app.command("remove")
def remove_model(name: Annotated[str, Argument(help="The name of an installed model.")]) -> None:
    """Delete an installed model."""
    from reordernat.storage import installation

    installation.remove_model(name)
