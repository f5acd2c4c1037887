"""Parsing a request within its limits, as JSON or as a form."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from reordernat.errors import InputError
from reordernat.server.scheduler import QueueFullError
from reordernat.server.schemas import MAX_BODY_SIZE, MAX_TEXT_COUNT

_MAX_BUFFERED_SIZE = 10 * MAX_BODY_SIZE
_BODY_TIMEOUT_SECONDS = 60
_MAX_FIELD_COUNT = MAX_TEXT_COUNT + 20
_REQUIRED_FIELDS = ("q", "file", "source", "target")


class _InMemoryMultipartParser(MultiPartParser):
    spool_max_size = MAX_BODY_SIZE


async def _parse_multipart(request: Request, body: bytes) -> list[tuple[str, Any]]:
    async def iter_body() -> AsyncGenerator[bytes]:
        yield body

    form = await _InMemoryMultipartParser(
        request.headers, iter_body(), max_files=1, max_fields=_MAX_FIELD_COUNT, max_part_size=MAX_BODY_SIZE
    ).parse()
    fields: list[tuple[str, Any]] = []
    for name, value in form.multi_items():
        if isinstance(value, UploadFile):
            fields += [(name, await value.read()), ("filename", value.filename or "")]
        else:
            fields.append((name, value))
    await form.close()
    return fields


def _group_fields(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return the value of each name, or a list of values if the name is repeated."""
    values_by_name: dict[str, list[Any]] = {}
    for name, value in fields:
        values_by_name.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in values_by_name.items()}


async def _parse_fields(request: Request, body: bytes) -> dict[str, Any]:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "application/json" or media_type.endswith("+json"):
        if not isinstance(fields := from_json(body.removeprefix(b"\xef\xbb\xbf"), cache_strings=False), dict):
            raise InputError("Invalid JSON format: expected an object")
        return fields
    parts = await _parse_multipart(request, body) if media_type == "multipart/form-data" else []
    query = request.scope["query_string"] + (b"" if media_type == "multipart/form-data" else b"&" + body)
    pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELD_COUNT)
    return _group_fields([*pairs, *parts])


class RequestParser:
    def __init__(self) -> None:
        self._buffered_size = 0
        """The total size in bytes of the bodies that are partly received."""

    async def _read_body(self, request: Request) -> bytes:
        size_error = HTTPException(413, f"Invalid request: the body exceeds the limit of {MAX_BODY_SIZE:,} bytes")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_SIZE:
            raise size_error
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_TIMEOUT_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._buffered_size += len(chunk)
                    if len(body) > MAX_BODY_SIZE:
                        raise size_error
                    if self._buffered_size > _MAX_BUFFERED_SIZE and len(body) > len(chunk) > 0:
                        raise QueueFullError
        except TimeoutError:
            raise HTTPException(
                408, f"Invalid request: the body took more than {_BODY_TIMEOUT_SECONDS} seconds"
            ) from None
        finally:
            self._buffered_size -= len(body)
        return bytes(body)

    async def parse[M: BaseModel](self, request: Request, schema: type[M]) -> M:
        body = await self._read_body(request)
        try:
            fields = await _parse_fields(request, body)
        except UnicodeDecodeError:
            raise InputError("Invalid request: the form is not valid UTF-8") from None
        except (ValueError, MultiPartException) as error:
            raise InputError(f"Invalid request: cannot read the body ({error})") from None
        for name in _REQUIRED_FIELDS:
            if name in schema.model_fields and not fields.get(name):
                raise InputError(f"Invalid request: missing {name} parameter")
        try:
            return schema.model_validate(fields)
        except ValidationError as error:
            details = error.errors(include_input=False)
            field = details[0]["loc"][0]
            reasons = dict.fromkeys(detail["msg"] for detail in details[:5] if detail["loc"][0] == field)
            raise InputError(f"Invalid request: {field}: {', or: '.join(reasons)}") from None
