"""Selectors of ICU MessageFormat and Fluent: moving each to the top, so that a branch is a whole sentence."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.formats.base import FormatOptions
from reordernat.formats.markup import MarkupToken
from reordernat.formats.messages.message import Message, combine_messages
from reordernat.formats.messages.patterns import count_placeholders
from reordernat.formats.messages.plurals import get_target_forms, select_source_category

MAX_EXPANSION_RATIO = 200
"""The limit on the total length of a message's variants, relative to the length of the message."""
MAX_SELECTOR_DEPTH = 30
"""The limit on the selectors that one variant passes through."""

type Pattern = Sequence[MarkupToken | Selector]


class Selector(NamedTuple):
    expression: str
    """What it selects on. Two selectors with the same expression and keys select the same branch."""
    branches: Mapping[str, Pattern]
    join: Callable[[Selector, list[str]], str]
    """From the text of each branch to the text of the selector."""


type VariantParser = Callable[[list[MarkupToken], Selector | None], Message]
"""From the tokens of one variant, and the selector that directly encloses it, to its message."""


def check_selector_depth(depth: int) -> None:
    if depth > MAX_SELECTOR_DEPTH:
        raise InputError(f"the message exceeds the limit of {MAX_SELECTOR_DEPTH} selectors in one variant")


def expand_selectors(pattern: Pattern, source_length: int, parse_variant: VariantParser) -> Message:
    """Return the message of `pattern`, with the text around each selector copied into each of its branches."""
    remaining_length = MAX_EXPANSION_RATIO * source_length

    def expand(elements: Pattern, path: Sequence[tuple[Selector, str]]) -> Message:
        nonlocal remaining_length
        check_selector_depth(len(path))
        remaining_length -= len(elements)
        tokens: list[MarkupToken] = []
        pending = list(reversed(elements))
        while pending:
            element = pending.pop()
            remaining_length -= len(element.raw) if isinstance(element, MarkupToken) else len(element.branches)
            if remaining_length < 0:
                raise InputError(
                    f"the variants of the message exceed the limit of {MAX_EXPANSION_RATIO} times its length; "
                    "split it into messages with fewer selectors"
                )
            if isinstance(element, MarkupToken):
                tokens.append(element)
            elif (key := _find_selected_key(element, path)) is not None:
                pending += reversed(element.branches[key])
            else:
                branches = [
                    expand([*tokens, *branch, *reversed(pending)], [*path, (element, key)])
                    for key, branch in element.branches.items()
                ]
                return combine_messages(branches, partial(element.join, element))
        return parse_variant(tokens, path[-1][0] if path else None)

    return expand(pattern, [])


def _find_selected_key(selector: Selector, path: Sequence[tuple[Selector, str]]) -> str | None:
    for outer, key in path:
        if outer.expression == selector.expression and outer.branches.keys() == selector.branches.keys():
            return key
    return None


def adapt_plural_branches(
    branches: Mapping[str, Pattern], options: FormatOptions, *, exact_prefix: str, is_ordinal: bool, offset: int = 0
) -> Mapping[str, Pattern]:
    """Return the branches for exact numbers, and one for each plural category of the target language.

    The key of an exact number is `exact_prefix` and the number. `offset` is subtracted to select a category.
    """
    forms = get_target_forms(options, is_ordinal=is_ordinal)
    if not forms or "other" not in branches:
        return branches
    exact_branches = {key: branch for key, branch in branches.items() if not key.isalpha()}
    categories = {key: branch for key, branch in branches.items() if key.isalpha()}
    exact_one = f"{exact_prefix}{1 + offset}"
    if exact_one in branches and not is_ordinal:
        categories.setdefault("one", branches[exact_one])
    placeholder_counts = {category: _count_placeholders(branch) for category, branch in categories.items()}
    # An application that has `zero` in a language without that category uses it for the number 0, as Flutter does.
    adapted = {"zero": branches["zero"]} if "zero" in branches and "zero" not in forms else {}
    for category, form in forms.items():
        source_category = select_source_category(form, placeholder_counts)
        if 1 in form.counts and source_category != "one" and "one" in categories and category != "other":
            exact_branches.setdefault(exact_one, categories["one"])
        is_redundant = category not in branches and list(form.counts) == [1] and exact_one in branches
        if not is_redundant:
            adapted[category] = categories[source_category]
    return exact_branches | adapted


def _count_placeholders(pattern: Pattern) -> int:
    return sum(
        _count_placeholders(element.branches.get("other", ()))
        if isinstance(element, Selector)
        else count_placeholders(element.value)
        if element.is_text
        else 1
        for element in pattern
    )
