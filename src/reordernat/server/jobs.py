"""Running the jobs of several requests in shared batches."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from reordernat.errors import InputError
from reordernat.formats.base import FormatOptions
from reordernat.formats.registry import FORMATS, PLAIN_TEXT, load_format
from reordernat.formats.zip_package import ZipPackage
from reordernat.server.language_detection import detect_language
from reordernat.server.model_registry import ModelRegistry
from reordernat.server.schemas import AUTO, MAX_BODY_SIZE, MAX_XML_SIZE, DetectedLanguage
from reordernat.text.glossary import Glossary
from reordernat.translation.results import Translation
from reordernat.translation.translator import Translator


class TranslationJob(NamedTuple):
    contents: Sequence[str | bytes]
    """Texts, or the bytes of files."""
    source: str = AUTO
    target: str | None = None
    """If None, the languages are only detected."""
    format: str = PLAIN_TEXT
    glossary: dict[str, str] | None = None
    explain: bool = False
    columns: str | None = None

    def estimate_cost(self) -> int:
        """Return the approximate cost, in characters to translate."""
        if FORMATS[self.format].is_zip_package:  # Its size says little about its text.
            return MAX_BODY_SIZE
        terms = chain.from_iterable((self.glossary or {}).items())
        return sum(len(content) + 10 for content in self.contents) + sum(map(len, terms)) // 5


class JobResult(NamedTuple):
    """The result for one of a job's contents."""

    content: str | bytes
    detected_language: DetectedLanguage | None = None
    explanation: Translation | None = None


class _BatchKey(NamedTuple):
    """Contents with equal keys are translated in one call."""

    translator: Translator
    format: str
    glossary: Glossary | None
    explain: bool
    is_file: bool
    columns: str | None


def run_jobs(models: ModelRegistry, jobs: Sequence[TranslationJob]) -> list[list[JobResult]]:
    """Return a result for each content of each job. One that needs no translation is returned unchanged."""
    results: list[list[JobResult]] = [[] for _ in jobs]
    batches: dict[_BatchKey, list[tuple[int, int]]] = defaultdict(list)
    for job_index, job in enumerate(jobs):
        glossary = Glossary(job.glossary) if job.glossary else None
        for index, content in enumerate(job.contents):
            if FORMATS[job.format].is_zip_package and ZipPackage(content, job.format).xml_size > MAX_XML_SIZE:
                raise InputError(f"the archive has more XML than the limit of {MAX_XML_SIZE:,} bytes")
            detected = _detect_source(models, job, content) if job.source == AUTO else None
            results[job_index].append(JobResult(content, detected))
            source = detected.language if detected else job.source
            if job.target and (translator := models.get_translator(source, job.target)):
                key = _BatchKey(translator, job.format, glossary, job.explain, isinstance(content, bytes), job.columns)
                batches[key].append((job_index, index))

    for key, indices in batches.items():
        outputs = _translate_batch(key, [jobs[job_index].contents[index] for job_index, index in indices])
        for (job_index, index), (content, explanation) in zip(indices, outputs, strict=True):
            results[job_index][index] = JobResult(content, results[job_index][index].detected_language, explanation)
    return results


def _detect_source(models: ModelRegistry, job: TranslationJob, content: str | bytes) -> DetectedLanguage:
    options = FormatOptions(target_lang=job.target and models.resolve_code(job.target), columns=job.columns)
    text = " ".join(segment.text for segment in load_format(job.format).parse(content, options).segments)
    return detect_language(text, models.list_sources(job.target) if job.target else models.language_codes)


def _translate_batch(key: _BatchKey, contents: list[Any]) -> list[tuple[str | bytes, Translation | None]]:
    if key.explain:
        return [
            (explanation.text, explanation) for explanation in key.translator.explain(contents, glossary=key.glossary)
        ]
    translate = key.translator.translate_documents if key.is_file else key.translator.translate
    return [
        (output, None) for output in translate(contents, format=key.format, glossary=key.glossary, columns=key.columns)
    ]
