"""The `\\uXXXX` escapes of Java, Android and Apple, which stand for UTF-16 code units."""

import re


def join_surrogates(text: str) -> str:
    """Replace each surrogate pair by its character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def escape_as_utf16(match: re.Match[str]) -> str:
    """Return the escapes of the matched text."""
    return "\\u" + match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")
