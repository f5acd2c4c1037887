"""Documents that are zip archives of XML parts. Every limit is checked before anything is decompressed."""

import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from lxml import etree

from reordernat.errors import InputError
from reordernat.formats.base import MAX_DOCUMENT_SIZE

MAX_UNCOMPRESSED_SIZE = 1_000_000_000
MAX_COMPRESSION_RATIO = 200
MAX_ENTRY_COUNT = 50_000
_RATIO_EXEMPT_SIZE = 10_000_000
_XML_SUFFIXES = ("xml", "html", "htm", "opf", "ncx")
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ENTITY_DECLARATIONS = [b"<!ENTITY", "<!ENTITY".encode("utf-16-le")[:-1]]

type Element = etree._Element


@contextmanager
def _report_corruption(description: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError) as error:
        raise InputError(f"{description} ({error})") from None


class ZipPackage:
    def __init__(self, content: str | bytes, format_name: str) -> None:
        if not isinstance(content, bytes):
            raise InputError(f"format={format_name!r} is binary, so it requires a file or bytes, not text")
        if content.startswith(_OLE_SIGNATURE):
            raise InputError(f"the file is password-protected or in an older format; save it as a plain {format_name}")
        with _report_corruption(f"not a valid {format_name} file"):
            self._archive = ZipFile(BytesIO(content))
        self._content = content
        self._format_name = format_name
        entries = self._archive.infolist()
        total_size = sum(entry.file_size for entry in entries)
        max_size = min(max(MAX_COMPRESSION_RATIO * len(content), _RATIO_EXEMPT_SIZE), MAX_UNCOMPRESSED_SIZE)
        if total_size > max_size:
            raise InputError(f"the archive expands to {total_size:,} bytes; the limit for its size is {max_size:,}")
        if len(entries) > MAX_ENTRY_COUNT:
            raise InputError(f"the archive has {len(entries):,} entries; the limit is {MAX_ENTRY_COUNT:,}")
        self.xml_size = sum(entry.file_size for entry in entries if entry.filename.lower().endswith(_XML_SUFFIXES))
        if self.xml_size > MAX_DOCUMENT_SIZE:
            raise InputError(f"the archive has {self.xml_size:,} bytes of XML; the limit is {MAX_DOCUMENT_SIZE:,}")
        for entry in entries:
            if entry.flag_bits & 1 or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise InputError(f"{entry.filename} in the archive is encrypted, or not compressed with Deflate")

    def __contains__(self, name: str) -> bool:
        return name in self._archive.NameToInfo

    def read_part(self, name: str) -> bytes:
        """Return a part that is to be parsed as XML."""
        if name not in self:
            raise InputError(f"not a valid {self._format_name} file: it has no {name}")
        size = self._archive.getinfo(name).file_size
        with _report_corruption(f"{name} in the archive is corrupt"), self._archive.open(name) as stream:
            data = stream.read(size + 1)  # With a size, a false one in the header cannot make it decompress more.
        if any(declaration in data for declaration in _ENTITY_DECLARATIONS):
            raise InputError(f"{name} declares XML entities, which are rejected because they can expand without limit")
        return data

    def read_xml(self, name: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
        try:
            return etree.fromstring(self.read_part(name), parser)
        except etree.XMLSyntaxError as error:
            raise InputError(f"{name}, line {error.lineno}: not valid XML ({error.msg})") from None

    def write(self, replaced_parts: Mapping[str, bytes]) -> bytes:
        """Return the archive with `replaced_parts`. Its entries keep their order, dates and compression method."""
        if not replaced_parts:
            return self._content
        buffer = BytesIO()
        with ZipFile(buffer, "w") as output:
            for entry in self._archive.NameToInfo.values():
                new_entry = ZipInfo(entry.filename, entry.date_time)
                new_entry.compress_type, new_entry.external_attr = entry.compress_type, entry.external_attr
                with _report_corruption(f"{entry.filename} in the archive is corrupt"):
                    data = replaced_parts.get(entry.filename)
                    source = self._archive.open(entry) if data is None else BytesIO(data)
                    with source, output.open(new_entry, "w") as target:
                        shutil.copyfileobj(source, target)
        return buffer.getvalue()


def serialize_xml(root: Element) -> bytes:
    tree = root.getroottree()
    return etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=tree.docinfo.standalone or None)
