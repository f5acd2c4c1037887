"""Hugging Face translation models as teachers, in CTranslate2. Neither remote code nor a pickle is ever loaded."""

import json
import math
import shutil
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import torch
import transformers
from ctranslate2.converters import TransformersConverter

from reordernat.constants import MAX_LENGTH_DELTA
from reordernat.distillation.teacher import run_ctranslate2, translate_within_limit
from reordernat.errors import ModelError, ReorderNATError, SettingsError
from reordernat.export.ctranslate2 import is_ctranslate2_model, load_ctranslate2
from reordernat.fileio.atomic import write_json
from reordernat.languages import get_english_name, get_language_and_script, get_primary_subtag

_MODEL_TYPES = ("marian", "m2m_100", "t5")
_TASKS_FILE = "tasks.json"
"""Lists the translation tasks in a T5 model's configuration."""


class _TeacherPrompt(NamedTuple):
    source_prefix: str = ""
    target_prefix: Sequence[str] = ()
    """The tokens that the translation is forced to start with."""


class _SafetensorsConverter(TransformersConverter):  # type: ignore[misc]
    def load_model(self, model_class: Any, name: str, **options: Any) -> Any:
        return model_class.from_pretrained(name, use_safetensors=True, **options)

    def load_tokenizer(self, _: Any, name: str, **options: Any) -> Any:
        tokenizer = _load_tokenizer(name)
        # M2M-100's tokenizer can omit its language tokens from the vocabulary that the converter reads.
        tokenizer.add_tokens(list(getattr(tokenizer, "lang_token_to_id", ())))
        return tokenizer


@contextmanager
def _wrap_loading_errors(name: object) -> Iterator[None]:
    """Silence Transformers, and convert its errors and CTranslate2's to `ModelError`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ReorderNATError:
        raise
    except Exception as error:  # The errors of these libraries have no narrower base class.
        raise ModelError(f"cannot load the teacher {name}: {error}") from None


def _load_tokenizer(name: str | Path) -> Any:
    return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def convert_teacher(name: str, languages: tuple[str, str], output_directory: Path) -> None:
    """Write a CTranslate2 model and its tokenizer. `name` is a hub name, or a Transformers or CTranslate2 directory."""
    is_converted = is_ctranslate2_model(Path(name))
    if is_converted and not (Path(name) / "tokenizer_config.json").exists():
        raise ModelError(f"the teacher in {name} has no tokenizer_config.json; copy its tokenizer's files beside it")
    with _wrap_loading_errors(name):
        tasks = []
        if not is_converted:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            if config.model_type not in _MODEL_TYPES:
                raise ModelError(f"the teacher {name} is a {config.model_type} model, not Marian, NLLB, M2M-100 or T5")
            tasks = [task for task in getattr(config, "task_specific_params", None) or () if "translation_" in task]
        tokenizer = _load_tokenizer(name)
        _create_prompt(tokenizer, tasks, *languages)  # Checks the languages before any weights are downloaded.
        if is_converted:
            shutil.copytree(
                name, output_directory, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "stage.json")
            )
        else:
            _SafetensorsConverter(name).convert(str(output_directory), quantization="int8", force=True)
            tokenizer.save_pretrained(output_directory)
            write_json(output_directory / _TASKS_FILE, tasks)


def _find_language_code(language: str, teacher_codes: Iterable[str]) -> str:
    """Return the teacher's code for `language`, such as `deu_Latn` for `de`. One with the same script is preferred."""
    tags = {code: code.strip("<>_") for code in sorted(teacher_codes)}
    for subtag_count in (2, 1):
        expected = get_language_and_script(language)[:subtag_count]
        if matches := [code for code, tag in tags.items() if get_language_and_script(tag)[:subtag_count] == expected]:
            return next((code for code in matches if tags[code] == language), matches[0])
    raise SettingsError(f"the teacher does not support the language {language}; it has {', '.join(tags.values())}")


def _create_prompt(tokenizer: Any, tasks: Sequence[str], source_lang: str, target_lang: str) -> _TeacherPrompt:
    """Return the prompt that the tokenizer's model family needs, and set the tokenizer's source language."""
    family = type(tokenizer).__name__
    if family.startswith("Nllb"):
        codes = [token for token in tokenizer.get_added_vocab() if token[3:4] == "_"]
        tokenizer.src_lang = _find_language_code(source_lang, codes)
        return _TeacherPrompt(target_prefix=[_find_language_code(target_lang, codes)])
    if family.startswith("M2M100"):
        tokenizer.src_lang = _find_language_code(source_lang, tokenizer.lang_code_to_token)
        target_code = _find_language_code(target_lang, tokenizer.lang_code_to_token)
        return _TeacherPrompt(target_prefix=[tokenizer.get_lang_token(target_code)])
    if family.startswith("Marian"):
        for requested, declared in ((source_lang, tokenizer.source_lang), (target_lang, tokenizer.target_lang)):
            # A longer code, or a list of codes, names a group of languages.
            language = get_language_and_script(declared)[0] if declared and "+" not in declared else ""
            if len(language) == 2 and language != get_language_and_script(requested)[0]:
                raise SettingsError(
                    f"the teacher translates {tokenizer.source_lang} to {tokenizer.target_lang}, "
                    f"not {source_lang} to {target_lang}"
                )
        codes = tokenizer.supported_language_codes
        return _TeacherPrompt(f"{_find_language_code(target_lang, codes)} " if codes else "")
    if family.startswith("T5"):
        # Given a target language that it was not trained on, T5 translates into another one.
        source, target = get_primary_subtag(source_lang), get_primary_subtag(target_lang)
        if tasks and f"translation_{source}_to_{target}" not in tasks:
            supported = ", ".join(task.removeprefix("translation_").replace("_", " ") for task in tasks)
            raise SettingsError(f"the teacher does not translate {source_lang} to {target_lang}, only {supported}")
        return _TeacherPrompt(f"translate {get_english_name(source)} to {get_english_name(target)}: ")
    raise ModelError(f"the teacher has a {family}, which is not Marian's, NLLB's, M2M-100's or T5's")


class HuggingFaceTeacher:
    """Loads a directory that `convert_teacher` wrote. It outputs U+FFFD for a character outside its vocabulary."""

    def __init__(self, path: Path, languages: tuple[str, str], beam_size: int, device: str, thread_count: int) -> None:
        is_gpu = device == "cuda" and ctranslate2.get_cuda_device_count() > 0
        self._beam_size = beam_size
        self.shard_size = 4000 if is_gpu else math.ceil(2000 / beam_size)
        with _wrap_loading_errors(f"in {path}"):
            self._tokenizer = _load_tokenizer(path)
            tasks = json.loads((path / _TASKS_FILE).read_bytes()) if (path / _TASKS_FILE).exists() else []
            self._prompt = _create_prompt(self._tokenizer, tasks, *languages)
            options = {"device": "cuda", "device_index": torch.cuda.current_device()} if is_gpu else {}
            self._translator = load_ctranslate2(path, 1 if is_gpu else thread_count, compute_type="auto", **options)

    def translate(self, sentences: Sequence[str]) -> list[str]:
        token_ids = (self._tokenizer.encode(self._prompt.source_prefix + sentence) for sentence in sentences)
        return translate_within_limit([*map(self._tokenizer.convert_ids_to_tokens, token_ids)], self._translate_tokens)

    def _translate_tokens(self, sentences: list[list[str]]) -> list[str]:
        tokenizer, prefix = self._tokenizer, list(self._prompt.target_prefix)
        outputs = run_ctranslate2(
            self._translator,
            sentences,
            self._beam_size,
            target_prefix=[prefix] * len(sentences) if prefix else None,
            max_decoding_length=2 * max(map(len, sentences)) + MAX_LENGTH_DELTA,
        )
        token_ids = (tokenizer.convert_tokens_to_ids(output[len(prefix) :]) for output in outputs)
        texts = (tokenizer.decode(ids, clean_up_tokenization_spaces=False) for ids in token_ids)
        return [text.replace(tokenizer.unk_token, "\ufffd") for text in texts]
