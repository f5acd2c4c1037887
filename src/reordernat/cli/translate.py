import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from io import BufferedIOBase
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reordernat.cli.options import Beam, Device, Encoding, Lpd, Model, SourceLang, TargetLang, Threads
from reordernat.errors import InputError, SettingsError
from reordernat.fileio.lines import read_bytes, read_line_batches
from reordernat.fileio.streams import exit_on_termination, is_directory_output, is_stream, open_input, open_output
from reordernat.formats.base import MAX_DOCUMENT_SIZE
from reordernat.formats.registry import FORMATS, PLAIN_TEXT, get_format_name, load_format
from reordernat.text.glossary import Glossary
from reordernat.translation.results import NO_SOURCE, Translation
from reordernat.translation.translator import Translator


def _format_as_columns(translation: Translation) -> str:
    if not translation.links:
        return translation.text
    links = (
        f"{link.target.text}←{f'{link.source.text}@{link.source.start}' if link.source else NO_SOURCE}"
        for link in translation.links
    )
    columns = [" ".join(translation.text.split()), translation.pseudo_translation, " ".join(links)]
    return "\t".join(columns + ["memory"] * any(sentence.from_memory for sentence in translation.sentences))


def _format_as_json(translation: Translation) -> str:
    return json.dumps(asdict(translation), ensure_ascii=False)


def translate(
    files: Annotated[list[Path] | None, Argument(help="Files or directories; standard input if omitted.")] = None,
    model: Model = None,
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    output: Annotated[
        str | None, Option("--output", "-o", help="The file or directory to write, or to update.", metavar="PATH")
    ] = None,
    format: Annotated[str | None, Option(help="Default: by the file's extension.", metavar="|".join(FORMATS))] = None,
    glossary: Annotated[Path | None, Option(help="Source and target terms, as TSV or CSV.", metavar="FILE")] = None,
    glossary_encoding: Annotated[str | None, Option(help="Default: that of --encoding.", metavar="E")] = None,
    memory: Annotated[Path | None, Option(help="Translations to reuse, as TMX, PO or TSV.", metavar="FILE")] = None,
    columns: Annotated[str | None, Option(help="Of CSV or TSV: names or numbers.", metavar="NAME,NAME")] = None,
    exclude: Annotated[list[str] | None, Option(help="In a directory, copy these files.", metavar="GLOB")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output, even if a person edited it.")] = False,
    check: Annotated[bool, Option("--check", help="Write nothing; exit with 1 if the output is out of date.")] = False,
    accept_edits: Annotated[bool, Option("--accept-edits", help="Mark edited translations as current.")] = False,
    explain: Annotated[bool, Option("--explain", help="Add the pseudo-translation and links, after tabs.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Write each line's explanation as JSON.")] = False,
    threads: Threads = 1,
    device: Device = "cpu",
    encoding: Encoding = None,
    beam: Beam = None,
    lpd: Lpd = None,
) -> None:
    """Translate text, with one output line for each input line, or documents, app strings and directories."""
    sources, output_path = files or [Path("-")], Path(output) if output else None
    is_directory = is_directory_output(sources, output or "-")
    if is_directory and (is_stream(output_path) or explain or jsonl):
        raise SettingsError("a directory or several files need --output DIRECTORY, without --explain or --jsonl")
    requested_format, format = format, format or (PLAIN_TEXT if is_directory else get_format_name(sources[0]))
    load_format(format)  # Rejects an unknown format before loading a model.
    # Lines from a pipe have no source to be updated from, so they are translated as a filter would.
    is_filter = (
        is_stream(output_path)
        or explain
        or jsonl
        or (format == PLAIN_TEXT and not is_directory and is_stream(sources[0]))
    )
    if is_filter and (check or accept_edits):
        raise SettingsError("--check and --accept-edits need a source file and --output, without --explain or --jsonl")
    if format != PLAIN_TEXT and (explain or jsonl):
        raise SettingsError(f"--explain and --jsonl apply to plain text, not to {format}; add --format text")
    if columns and not is_directory and format not in ("csv", "tsv"):
        raise SettingsError(f"--columns applies to csv and tsv, not to {format}; add --format csv")
    if FORMATS[format].is_zip_package and not output and sys.stdout.isatty():
        raise SettingsError(f"a {format} file cannot be written to a terminal", parameter="output")
    translator = Translator.load(
        model, source_lang=source_lang, target_lang=target_lang, threads=threads, device=device, beam=beam, lpd=lpd
    )
    if memory:
        translator = translator.with_memory(memory)
    if explain or jsonl:
        translator.explain([])  # Rejects a model without links before waiting for input.
    terms = None
    if glossary:
        try:
            terms = Glossary.load(
                glossary,
                source_lang=translator.source_lang,
                target_lang=translator.target_lang,
                encoding=glossary_encoding or encoding,
            )
        except InputError as error:
            error.parameter = error.parameter and "glossary_encoding"
            raise

    if output and not is_filter:
        from reordernat.cli.project_report import print_report, show_progress
        from reordernat.projects import translate_project

        with exit_on_termination(), show_progress() as on_progress:
            report = translate_project(
                translator,
                sources,
                output,
                format=requested_format,
                glossary=terms,
                encoding=encoding,
                columns=columns,
                exclude=exclude or (),
                overwrite=overwrite,
                check=check,
                accept_edits=accept_edits,
                on_progress=on_progress,
            )
        print_report(report, is_check=check, has_summary=is_directory)
        raise Exit(int(bool(report.failures) or (check and not report.was_up_to_date)))

    def translate_lines(stream: BufferedIOBase, filename: str) -> Iterator[bytes]:
        for lines in read_line_batches(stream, filename, encoding):
            if jsonl or explain:
                translations = translator.explain([line.removesuffix("\r") for line in lines], glossary=terms)
                output_lines = list(map(_format_as_json if jsonl else _format_as_columns, translations))
            else:
                output_lines = translator.translate(lines, glossary=terms)
            yield "\n".join([*output_lines, ""]).encode()

    def translate_document(stream: BufferedIOBase, filename: str) -> list[bytes]:
        try:
            content = read_bytes(stream, MAX_DOCUMENT_SIZE)
            return translator.translate_documents(
                [content], format=format, glossary=terms, encoding=encoding, columns=columns
            )
        except InputError as error:
            raise error.with_filename(filename) from None

    with open_input(sources[0]) as (stream, filename), open_output(output_path, stream) as output_stream:
        for data in (translate_lines if format == PLAIN_TEXT else translate_document)(stream, filename):
            output_stream.write(data)
            output_stream.flush()
