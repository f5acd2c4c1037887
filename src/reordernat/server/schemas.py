"""The schemas of requests and responses, and their limits. See docs/serving.md."""

from typing import Annotated

from pydantic import BaseModel, Field, Json

from reordernat.formats.registry import FORMATS, PLAIN_TEXT
from reordernat.translation.results import Translation

AUTO = "auto"
"""The `source` that requests language detection."""
MAX_BODY_SIZE = 5_000_000
"""In bytes."""
MAX_XML_SIZE = 10 * MAX_BODY_SIZE
"""Of a zip package once it is decompressed, in bytes."""
MAX_TEXT_COUNT = 1000
MAX_EXPLAIN_LENGTH = 100_000
MAX_GLOSSARY_LENGTH = 100_000
"""The two lengths are in characters."""

LanguageCode = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,35}$")]
GlossaryTerms = Annotated[dict[str, str], Field(fail_fast=True)]
FormatName = Annotated[str, Field(pattern=f"^({'|'.join(FORMATS)})?$")]


class AuthenticatedRequest(BaseModel):
    api_key: str | None = None


class DetectRequest(AuthenticatedRequest):
    q: str | Annotated[list[str], Field(max_length=MAX_TEXT_COUNT, fail_fast=True)]

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class LanguagePairRequest(AuthenticatedRequest):
    source: Annotated[LanguageCode, Field(description="A language code, or auto.")]
    target: LanguageCode
    glossary: Annotated[
        GlossaryTerms | Json[GlossaryTerms] | None, Field(description="Terms and their translations.")
    ] = None
    columns: Annotated[
        str | None, Field(max_length=10_000, description="For CSV and TSV: names or numbers, separated by commas.")
    ] = None


class TranslateRequest(LanguagePairRequest, DetectRequest):
    format: Annotated[FormatName | None, Field(description="An empty string means text.")] = PLAIN_TEXT
    alternatives: Annotated[int | None, Field(description="Accepted, but the model has only one translation.")] = 0
    explain: Annotated[bool, Field(description="Add links and confidence.")] = False


class TranslateFileRequest(LanguagePairRequest):
    file: bytes
    filename: str = ""


class DetectedLanguage(BaseModel):
    confidence: Annotated[float, Field(ge=0, le=100)]
    language: str


class TranslateResponse(BaseModel):
    """Each field is a list if `q` was."""

    translatedText: str | list[str]
    detectedLanguage: DetectedLanguage | list[DetectedLanguage] | None = None
    alternatives: list[str] | list[list[str]] | None = None
    explanation: Translation | list[Translation] | None = None


class TranslateFileResponse(BaseModel):
    translatedFileUrl: str


class LanguageInfo(BaseModel):
    code: str
    name: str
    targets: list[str]


class ErrorResponse(BaseModel):
    error: str
