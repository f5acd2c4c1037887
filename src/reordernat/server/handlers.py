"""The endpoints that translate and detect."""

import asyncio
import hmac
import secrets
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, cast
from urllib.parse import quote

from cachetools import TTLCache
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from reordernat.errors import InputError
from reordernat.formats.registry import PLAIN_TEXT, get_format_name, list_suffixes
from reordernat.server import schemas
from reordernat.server.jobs import JobResult, TranslationJob, run_jobs
from reordernat.server.model_registry import ModelRegistry
from reordernat.server.request_parsing import RequestParser
from reordernat.server.scheduler import MAX_SHORT_JOB_COST, BatchScheduler
from reordernat.server.schemas import AUTO, MAX_EXPLAIN_LENGTH, MAX_GLOSSARY_LENGTH

_FILE_CACHE_SIZE = 100_000_000
"""In bytes."""
_FILE_TTL_SECONDS = 600


def _create_json_response(value: Any) -> Response:
    return Response(to_json(value), media_type="application/json")


class RequestHandlers:
    def __init__(self, models: ModelRegistry, api_keys: Sequence[str], thread_count: int) -> None:
        self._models, self._api_keys = models, [key.encode() for key in api_keys]
        self.scheduler = BatchScheduler(partial(run_jobs, models), thread_count)
        self._parser = RequestParser()
        self._active_short_job_count = 0
        self._files: TTLCache[str, bytes] = TTLCache(
            _FILE_CACHE_SIZE, _FILE_TTL_SECONDS, getsizeof=lambda data: len(data) + 10_000
        )

    async def _parse_and_authenticate[S: schemas.AuthenticatedRequest](self, request: Request, schema: type[S]) -> S:
        message = await self._parser.parse(request, schema)
        if self._api_keys:
            if not message.api_key:
                raise InputError("Please contact the server operator to get an API key")
            if not any(hmac.compare_digest(message.api_key.encode(), key) for key in self._api_keys):
                raise HTTPException(403, "Invalid API key")
        return message

    def _create_job(
        self,
        message: schemas.LanguagePairRequest,
        contents: Sequence[str | bytes],
        format: str,
        *,
        explain: bool = False,
    ) -> TranslationJob:
        """Return the job, or raise any error that can be detected without translating."""
        source = AUTO if message.source.lower() == AUTO else message.source
        if source == AUTO:
            self._models.list_sources(message.target)
        else:
            self._models.get_translator(source, message.target)
        if sum(map(len, chain.from_iterable((message.glossary or {}).items()))) > MAX_GLOSSARY_LENGTH:
            raise InputError(f"Invalid request: the glossary exceeds the limit of {MAX_GLOSSARY_LENGTH:,} characters")
        if explain and (format != PLAIN_TEXT or sum(map(len, contents)) > MAX_EXPLAIN_LENGTH):
            raise InputError(f"Invalid request: explain takes plain text of at most {MAX_EXPLAIN_LENGTH:,} characters")
        return TranslationJob(contents, source, message.target, format, message.glossary, explain, message.columns)

    async def _run_job(self, request: Request, job: TranslationJob) -> list[JobResult]:
        if (cost := job.estimate_cost()) <= MAX_SHORT_JOB_COST:
            self._active_short_job_count += 1
            try:
                await asyncio.sleep(0)  # Yields to the requests that arrived with this one.
                if self._active_short_job_count == 1:  # Waking a thread would take as long as translating.
                    return run_jobs(self._models, [job])[0]
                return await asyncio.wrap_future(self.scheduler.submit(job, cost))
            finally:
                self._active_short_job_count -= 1
        result = asyncio.wrap_future(self.scheduler.submit(job, cost))
        disconnection = asyncio.ensure_future(request.receive())
        futures: list[asyncio.Future[Any]] = [result, disconnection]
        await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
        disconnection.cancel()
        if result.cancel():
            raise ClientDisconnect
        return await result

    async def translate(self, request: Request) -> Response:
        """Translate a text, or each text of a list."""
        message = await self._parse_and_authenticate(request, schemas.TranslateRequest)
        job = self._create_job(message, message.texts, message.format or PLAIN_TEXT, explain=message.explain)
        results = await self._run_job(request, job)
        fields: dict[str, list[Any]] = {"translatedText": [result.content for result in results]}
        if job.source == AUTO:
            fields["detectedLanguage"] = [result.detected_language for result in results]
        if (message.alternatives or 0) > 0:
            fields["alternatives"] = [[] for _ in results]
        if job.explain:
            fields["explanation"] = [result.explanation for result in results]
        is_single_text = isinstance(message.q, str)
        return _create_json_response({name: values[0] for name, values in fields.items()} if is_single_text else fields)

    async def detect(self, request: Request) -> Response:
        """Detect the language of a text."""
        message = await self._parse_and_authenticate(request, schemas.DetectRequest)
        (result,) = await self._run_job(request, TranslationJob([" ".join(message.texts)]))
        return _create_json_response([result.detected_language])

    async def translate_file(self, request: Request) -> Response:
        """Translate a file, and keep the result in memory for ten minutes."""
        message = await self._parse_and_authenticate(request, schemas.TranslateFileRequest)
        path = PurePosixPath(message.filename.replace("\\", "/")[-200:])
        if path.suffix.lower() not in list_suffixes():
            raise InputError(f"Invalid request: file format not supported; use {', '.join(list_suffixes())}")
        job = self._create_job(message, [message.file], get_format_name(path))
        try:
            (result,) = await self._run_job(request, job)
        except InputError as error:
            if error.parameter == "encoding":  # A request has no such parameter.
                error = InputError(f"{str(error).partition(';')[0]}; save the file as UTF-8")
            raise error.with_filename(path.name) from None
        filename = f"{secrets.token_hex(16)}.{path.stem}_{message.target}{path.suffix}"
        self._files[filename] = cast(bytes, result.content)
        return _create_json_response(
            {"translatedFileUrl": f"{request.base_url}download_file/{quote(filename, safe='')}"}
        )

    async def download_file(self, filename: str) -> Response:
        """Return a translated file."""
        if (data := self._files.get(filename)) is None:
            raise HTTPException(404, "No such file: it may have expired")
        disposition = f"attachment; filename*=UTF-8''{quote(filename.partition('.')[2], safe='')}"
        headers = {"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
        return Response(data, headers=headers, media_type="application/octet-stream")
