"""The served models, by language pair."""

from collections.abc import Iterable
from itertools import permutations

from reordernat.errors import InputError, SettingsError
from reordernat.languages import get_english_name, match_language
from reordernat.server.schemas import AUTO, LanguageInfo
from reordernat.storage.registry import find_route
from reordernat.translation.translator import Translator


class ModelRegistry:
    def __init__(self, translators: Iterable[Translator]) -> None:
        self.translators: dict[tuple[str, str], Translator] = {}
        for translator in translators:
            source, target, path = translator.source_lang, translator.target_lang, translator.directory.path
            if not source or not target:
                raise SettingsError(f"{path} names no languages; set source_lang and target_lang in its settings.json")
            if other := self.translators.get((source, target)):
                raise SettingsError(f"{other.directory.path} and {path} both translate {source} to {target}")
            self.translators[source, target] = translator
        self.language_codes = list(dict.fromkeys(code for pair in self.translators for code in pair))
        direct_pairs = list(self.translators)
        for source, target in permutations(self.language_codes, 2):
            if len(route := find_route(direct_pairs, source, target)) == 2:
                self.translators[source, target] = self.translators[route[0]].chain(self.translators[route[1]])

    def list_languages(self) -> list[LanguageInfo]:
        return [
            LanguageInfo(
                code=code,
                name=get_english_name(code),
                targets=sorted(target for source, target in self.translators if source == code),
            )
            for code in self.language_codes
        ]

    def resolve_code(self, code: str) -> str | None:
        """Return the served language that a request's `code` denotes, as its model spells it."""
        return match_language(code, self.language_codes)

    def list_sources(self, target: str) -> list[str]:
        """Return the languages that can be translated into `target`. Raise an InputError if there are none."""
        resolved_target = self.resolve_code(target)
        if sources := [source for source, other_target in self.translators if other_target == resolved_target]:
            return sources
        raise self._create_unsupported_error(AUTO, target)

    def get_translator(self, source: str, target: str) -> Translator | None:
        """Return None for a served language and itself. Raise an InputError for a pair that is not served."""
        resolved_source, resolved_target = self.resolve_code(source), self.resolve_code(target)
        if resolved_source and resolved_target:
            translator = self.translators.get((resolved_source, resolved_target))
            if translator or resolved_source == resolved_target:
                return translator
        raise self._create_unsupported_error(source, target)

    def _create_unsupported_error(self, source: str, target: str) -> InputError:
        served_pairs = ", ".join(" to ".join(pair) for pair in self.translators)
        return InputError(f"{source} to {target} is not supported; this server translates {served_pairs}")
