"""Packing a model into an archive, and installing one from a directory, an archive or a Hugging Face repository.

Only files with the names in `_FILE_NAMES` are ever copied, and never to a path that the source chose.
"""

import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import IO

from reordernat.errors import ModelError, SettingsError
from reordernat.fileio.atomic import write_atomically
from reordernat.storage.model_card import CARD_FILE, read_card_metadata
from reordernat.storage.model_directory import MANIFEST_FILE, ModelDirectory, list_model_file_names
from reordernat.storage.registry import get_install_directory, list_builtin_models, list_installed_models

MAX_MODEL_BYTES = 2_000_000_000
_DOCUMENT_FILES = (CARD_FILE, "LICENSE")
_FILE_NAMES = (MANIFEST_FILE, *list_model_file_names(), *_DOCUMENT_FILES)
_MODEL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_REPOSITORY_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst")


def _list_files(model: ModelDirectory) -> list[Path]:
    names = (MANIFEST_FILE, *model.manifest.checksums, *_DOCUMENT_FILES)
    return [model.path / name for name in _FILE_NAMES if name in names and (model.path / name).is_file()]


def pack_model(model: ModelDirectory, archive_path: Path) -> None:
    """Write `model` and its card as a zip archive."""
    if archive_path.suffix.lower() != ".zip":
        raise SettingsError(f"archive_path={str(archive_path)!r} must end in .zip")
    with (
        write_atomically(archive_path) as temporary_path,
        zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for path in _list_files(model):
            archive.write(path, path.name)


def _extract_members[T](
    members: Iterable[tuple[str, int, T]], open_member: Callable[[T], IO[bytes] | None], output_directory: Path
) -> None:
    """Copy the model's files among `members`, each a name, a size and the archive's own record."""
    byte_count = 0
    for member_name, size, member in members:
        if (byte_count := byte_count + size) > MAX_MODEL_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_MODEL_BYTES:,} bytes")
        if (name := PurePosixPath(member_name).name) in _FILE_NAMES and (source := open_member(member)):
            if (output_directory / name).exists():
                raise ValueError(f"it has more than one {name}")
            with source, (output_directory / name).open("wb") as output:
                shutil.copyfileobj(source, output)


def _extract_archive(archive_path: Path, output_directory: Path) -> None:
    try:
        if zipfile.is_zipfile(archive_path):
            with zipfile.ZipFile(archive_path) as zip_file:
                zip_members = ((info.filename, info.file_size, info) for info in zip_file.infolist())
                _extract_members(zip_members, zip_file.open, output_directory)
        else:
            with tarfile.open(archive_path) as tar_file:
                tar_members = ((info.name, info.size, info) for info in tar_file if info.isfile())
                _extract_members(tar_members, tar_file.extractfile, output_directory)
    except (ValueError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError) as error:
        reason = "it is not a complete zip or tar archive" if isinstance(error, tarfile.ReadError) else error
        raise ModelError(f"cannot unpack {archive_path}: {reason}") from None


def _download_repository(repository_id: str, output_directory: Path) -> None:
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(repository_id, local_dir=output_directory, allow_patterns=list(_FILE_NAMES))
    except Exception as error:  # The errors of the client and of its HTTP library have no narrower base.
        raise ModelError(
            f"{repository_id} is not a local path, and cannot be downloaded as a Hugging Face repository: {error}"
        ) from None


def _fetch_model(source: str, download_directory: Path) -> ModelDirectory:
    """Open `source` and verify its checksums. An archive or a repository goes into `download_directory`."""
    path = Path(source)
    if path.is_dir():
        return ModelDirectory.open(path)
    if path.exists():
        _extract_archive(path, download_directory)
    elif _REPOSITORY_ID.fullmatch(source) and path.suffix not in _ARCHIVE_SUFFIXES and not path.parent.exists():
        _download_repository(source, download_directory)
    else:
        raise ModelError(f"no model at {source}: no such file or directory")
    try:
        return ModelDirectory.open(download_directory)
    except ModelError as error:
        raise ModelError(str(error).replace(str(download_directory), source)) from None


def install_model(source: str, name: str | None = None) -> Path:
    """Install a model as `name`, by default its language pair, and return its directory."""
    with tempfile.TemporaryDirectory() as download_directory:
        model = _fetch_model(source, Path(download_directory))
        read_card_metadata(model.path)  # An invalid card would break the listing of all models.
        languages = model.manifest.source_lang, model.manifest.target_lang
        if name is None and None in languages:
            raise SettingsError(f"{source} records no language pair to name it by; give it a name")
        name = "{}-{}".format(*languages) if name is None else name
        if not _MODEL_NAME.fullmatch(name):
            raise SettingsError(f"name={name!r} must be up to 100 letters, digits, dots, hyphens and underscores")
        if name == "builtin" or name in list_builtin_models():
            raise SettingsError(f"name={name!r} belongs to a built-in model; choose another name")
        if (model_directory := get_install_directory() / name).exists():
            raise SettingsError(f"name={name!r} belongs to an installed model; remove it, or choose another name")
        model_directory.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(model_directory) as temporary_directory:
            temporary_directory.mkdir()
            for path in _list_files(model):
                shutil.copyfile(path, temporary_directory / path.name)
    return model_directory


def remove_model(name: str) -> None:
    if name not in (models := list_installed_models()):
        raise SettingsError(f"name={name!r} is not an installed model; those are: {', '.join(models) or 'none'}")
    shutil.rmtree(models[name])
