"""Tables of elements and attributes, from the HTML standard unless noted."""

import re
from collections.abc import Mapping


def _split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


VOID = _split_names(
    "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr"
)
RAW_TEXT = _split_names("script style xmp iframe noembed noframes plaintext textarea title")
"""Their content has no tags."""
FOREIGN = _split_names("svg math")
OPAQUE = RAW_TEXT - {"title"} | FOREIGN
"""Their content is never translated."""
CODE = _split_names("code kbd samp var tt pre listing rt rp")
"""Their content is translated only with `translate="yes"`. `rt` is the pronunciation of the source text."""
_INLINE = _split_names(
    "a abbr acronym b bdi bdo big button cite code data del dfn em font i img ins kbd label mark math nobr output "
    "picture q rb rp rt ruby s samp slot small source span strike strong sub sup svg time tt u var wbr"
)

_P_CLOSERS = _split_names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer form h1 "
    "h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p plaintext pre search section summary table ul xmp"
)
_SCOPE = ("table", "td", "th", "caption", "object", "template")
_TABLE_SCOPE = ("table", "template")
_END_TAG_RULES = (
    # The start tags; the elements that they close; the elements that shield those from start tags inside them.
    (_P_CLOSERS, ("p",), (*_SCOPE, "button")),
    (("li",), ("li",), (*_SCOPE, "ul", "ol", "menu", "dir")),
    (("dt", "dd"), ("dt", "dd"), (*_SCOPE, "dl")),
    (("td", "th", "tr", "tbody", "thead", "tfoot"), ("td", "th", "caption", "colgroup"), _TABLE_SCOPE),
    (("tr", "tbody", "thead", "tfoot"), ("tr",), _TABLE_SCOPE),
    (("tbody", "thead", "tfoot"), ("tbody", "thead", "tfoot"), _TABLE_SCOPE),
    (("option", "optgroup"), ("option",), ("select", "datalist")),
    (("optgroup",), ("optgroup",), ("select",)),
    (("rb", "rt", "rp"), ("rb", "rt", "rp"), ("ruby",)),
    (("body",), ("head",), ()),
)
IMPLIED_END_TAGS = {
    name: [(closed, scope) for others, closed, scope in _END_TAG_RULES if name in others]
    for names, _, _ in _END_TAG_RULES
    for name in names
}
"""For each start tag: the names of the elements that it closes, with the names that limit the search for them."""

_GLOBAL_TEXT_ATTRIBUTES = _split_names(
    "title alt placeholder aria-label aria-description aria-placeholder aria-roledescription aria-valuetext"
)
_TEXT_ATTRIBUTES = {"th": "abbr", "optgroup": "label", "option": "label", "track": "label", "table": "summary"}
_TEXT_METADATA = _split_names(
    "description keywords og:title og:description og:image:alt twitter:title twitter:description twitter:image:alt"
)
"""Open Graph's and Twitter's are not in the standard, but link previews show them."""
_ICON_CLASS = re.compile(r"(?<!\S)material-(?:icons|symbols)")


def is_inline(tag_name: str) -> bool:
    """Return whether an element can be part of a sentence. A custom element is inline by default."""
    return tag_name in _INLINE or "-" in tag_name


def is_control(tag_name: str) -> bool:
    """Return whether an inline element usually has a text of its own, unless it is within a sentence."""
    return tag_name in ("button", "label") or "-" in tag_name


def is_icon(tag_name: str, classes: str) -> bool:
    """Return whether an element's text is the name of a glyph in an icon font."""
    return tag_name in ("mat-icon", "md-icon", "v-icon") or bool(_ICON_CLASS.search(classes))


def is_text_attribute(tag_name: str, name: str, values: Mapping[str, str]) -> bool:
    """Return whether a visitor sees or hears the attribute `name`. `values` has all of the tag's, in lower case."""
    match tag_name, name:
        case "meta", "content":
            return values.get("name", values.get("property")) in _TEXT_METADATA
        case "input", "value":  # A form submits the value of a submit button that has a name.
            kind = values.get("type")
            return kind in ("button", "reset") or (kind == "submit" and "name" not in values)
        case "link" | "style", "title":  # It identifies a set of style sheets.
            return tag_name == "link" and "stylesheet" not in values.get("rel", "")
    return name in _GLOBAL_TEXT_ATTRIBUTES or _TEXT_ATTRIBUTES.get(tag_name) == name
