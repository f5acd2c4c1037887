"""The ids that renderers derive from a heading's text, and that links refer to."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import regex

from reordernat.errors import InputError
from reordernat.fileio.lines import open_binary, read_bytes
from reordernat.formats.base import MAX_DOCUMENT_SIZE

_RELATIVE_LINK = re.compile(rb"""(?:\]\(<?|\]: *+<?|href=["'])[^\s:#"'<>()\[\]]++#([^\s"'<>()\[\]]++)""")
_GITHUB_REMOVED_CHARACTER = regex.compile(r"[^\p{L}\p{M}\p{N}\p{Pc} -]")


def _slugify_for_github(text: str) -> str:
    return _GITHUB_REMOVED_CHARACTER.sub("", text.lower()).replace(" ", "-")


def _slugify_for_mkdocs(text: str) -> str:
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", ascii_text).strip().lower())


def find_link_fragments(paths: Iterable[Path]) -> set[str]:
    """Return the fragments of the relative links in Markdown files, such as `setup` for `[text](guide.md#setup)`."""
    fragments: set[str] = set()
    for path in paths:
        with suppress(OSError, InputError), open_binary(path) as stream:  # Translating the file reports the error.
            data = read_bytes(stream, MAX_DOCUMENT_SIZE)
            fragments.update(unquote(fragment).lower() for fragment in _RELATIVE_LINK.findall(data))
    return fragments


def iter_heading_ids(heading_texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield the id of each heading on GitHub and in MkDocs. Both number the repetitions of an id."""
    counts: Counter[tuple[str, str]] = Counter()

    def make_unique(slug: str, separator: str) -> str:
        count = counts[slug, separator]
        counts[slug, separator] += 1
        return f"{slug}{separator}{count}" if count else slug

    for text in heading_texts:
        yield make_unique(_slugify_for_github(text), "-"), make_unique(_slugify_for_mkdocs(text), "_")
