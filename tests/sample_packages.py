"""Minimal DOCX and EPUB files."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def create_archive(parts):
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data, ZIP_STORED if name == "mimetype" else ZIP_DEFLATED)
    return buffer.getvalue()


def read_archive(content):
    with ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def create_docx(body, namespace=WORD_NAMESPACE, **other_parts):
    """Each of `other_parts`, such as `footnotes`, is the content of that part's root element."""
    parts = {"document": f"<w:body>{body}</w:body>", **other_parts}
    overrides = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="application/vnd.openxmlformats-officedocument.'
        f'wordprocessingml.{"document.main" if name == "document" else name}+xml"/>'
        for name in parts
    )
    relationship_type = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    return create_archive(
        {
            "[Content_Types].xml": f"<Types>{overrides}</Types>",
            "_rels/.rels": f'<Relationships><Relationship Type="{relationship_type}" Target="word/document.xml"/>'
            "</Relationships>",
            "word/media/image.png": b"\x89PNG",
        }
        | {f"word/{name}.xml": f'<w:{name} xmlns:w="{namespace}">{xml}</w:{name}>' for name, xml in parts.items()}
    )


def create_epub(body, other_parts=()):
    return create_archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
            "OPS/book.opf": '<package xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>a book</dc:title>'
            "<dc:creator>ann</dc:creator><dc:language>en</dc:language>"
            '<item href="text/../one%20page.xhtml" media-type="application/xhtml+xml"/>'
            '<item href="missing.xhtml" media-type="application/xhtml+xml"/>'
            '<item href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
            '<item href="style.css" media-type="text/css"/></package>',
            "OPS/toc.ncx": '<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/"><docAuthor><text>ann</text></docAuthor>'
            '<navLabel><text>the start</text></navLabel><content src="one%20page.xhtml"/></ncx>',
            "OPS/one page.xhtml": '<?xml version="1.0" encoding="UTF-8"?>\n<html xmlns="http://www.w3.org/1999/xhtml">'
            f'<head><title/><script src="a.js"/></head><body>{body}</body></html>',
            "OPS/style.css": "p { color: red }",
        }
        | dict(other_parts)
    )
