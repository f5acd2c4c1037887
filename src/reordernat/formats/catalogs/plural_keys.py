"""Plurals that are sibling entries, one for each category, as in i18next, Rails and Android."""

import re
from collections.abc import Iterator, Mapping

from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import Catalog
from reordernat.formats.catalogs.entries import Entry, get_leading_whitespace, iter_containers
from reordernat.formats.edits import Edit
from reordernat.formats.messages.patterns import count_placeholders
from reordernat.formats.messages.plurals import (
    CATEGORIES,
    get_source_categories,
    get_target_forms,
    has_different_categories,
    select_source_category,
)

_SUFFIXED_NAME = re.compile(rf"(.+_)({'|'.join(CATEGORIES)})", re.DOTALL)


def adapt_plural_keys(catalog: Catalog, options: FormatOptions) -> Iterator[Edit]:
    """Yield the edits for every group of sibling entries whose names are plural categories or end in one."""
    for container in iter_containers(catalog.root):
        for prefix, indices in _find_plural_groups(container, options).items():
            yield from adapt_plural_group(catalog.text, container, prefix, indices, options)


def _find_plural_groups(container: Entry, options: FormatOptions) -> dict[str, dict[str, int]]:
    """Return the child index of each category, by the prefix of the names: `file_` for `file_one`, or none."""
    children = container.children or ()
    groups: dict[str, dict[str, int]] = {}
    for index, child in enumerate(children):
        if child.name in CATEGORIES and child.fields:
            groups.setdefault("", {})[child.name] = index
        elif child.fields and (match := _SUFFIXED_NAME.fullmatch(child.name)):
            groups.setdefault(match[1], {})[match[2]] = index
    if len(groups.get("", ())) < len(children):
        groups.pop("", None)
    # A single `other` is more often a choice in a list than a plural.
    min_size = min(2, len(get_source_categories(options))) if groups else 0
    return {prefix: group for prefix, group in groups.items() if "other" in group and len(group) >= min_size}


def adapt_plural_group(
    text: str, container: Entry, prefix: str, indices: Mapping[str, int], options: FormatOptions
) -> Iterator[Edit]:
    """Yield the edits that give a group the target's categories, each with the source text that suits it."""
    is_ordinal = prefix.endswith("_ordinal_")
    if not has_different_categories(options, is_ordinal=is_ordinal):
        return
    children = container.children or ()
    entries = {category: children[index] for category, index in indices.items()}
    placeholder_counts = {category: count_placeholders(entry.value or "") for category, entry in entries.items()}
    forms = get_target_forms(options, is_ordinal=is_ordinal)
    other = entries["other"]
    for category, form in forms.items():
        source_category = select_source_category(form, placeholder_counts)
        source = entries[source_category]
        name_pattern = rf"{re.escape(source_category)}(?=[\"']?\s*+:)|(?<=[\"']){source_category}(?=[\"'])"
        copy = re.sub(name_pattern, category, text[source.start : source.end], count=1)
        if category not in entries:
            separator = container.delimiter + get_leading_whitespace(text, other.start)
            yield Edit(other.start, other.start, copy + separator)
        elif source_category != category:
            yield Edit(entries[category].start, entries[category].end, copy)
    # A category that the source language lacks too is an explicit case, as `zero` is in Rails and i18next.
    for category in get_source_categories(options, is_ordinal=is_ordinal):
        if category in indices and category not in forms:
            index = indices[category]
            if index < indices["other"]:
                yield Edit(children[index].outer_start, children[index + 1].outer_start, "")
            else:
                yield Edit(children[index - 1].outer_end, children[index].outer_end, "")
