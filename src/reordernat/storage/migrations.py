"""Converts stored models and runs of earlier formats, in memory. This is the only module that has their names.

Each `migrate_` function returns a stored value in the current format. Nothing on disk is changed.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

MODEL_FORMAT = 2
RUN_FORMAT = 2
"""The format of `run.json`, and of each stage record and checkpoint. A resumed run can have some of each format."""

type Json = dict[str, Any]

_FORMAT_1_MODULE_NAMES = {
    "block": "stack",
    "blocks": "layers",
    "chain": "crf",
    "contract": "ffn_output",
    "expand": "ffn_input",
    "following": "current",
    "goes_on": "continuation",
    "joins": "is_continuation",
    "jumps": "position_bias",
    "length": "length_predictor",
    "memory": "min_gru",
    "pieces": "token_ids",
    "source_attention": "cross_attention",
    "source_norm": "cross_norm",
    "tally": "coverage",
}
_FORMAT_1_TRAIN_STATE_NAMES = {
    "tokens": "token_count",
    "skipped": "skipped_batch_count",
    "validations_due": "validation_index",
    "curve": "learning_curve",
}
_FORMAT_1_TRAINING_STAGES = ("teacher", "student", "ndgd")
_FORMAT_1_SETTINGS = {
    "shape": "dim ffn heads encoder_layers",
    "decoding": "decoder layers reorderer pointer coverage patience slips shortlist chain speller caution "
    "mask_diagonal",
    "recipe": "optimizer learning_rate schedule final_rate warmup weight_decay dropout dropout_epochs label_smoothing "
    "batch_tokens epochs steps seed",
    "distil": "beam keep_targets repeats splices",
}
"""The keys that format 1 hashed into the name of a resumable stage."""


def _rename_keys(values: Mapping[str, Any], new_names: Mapping[str, str]) -> Json:
    return {new_names.get(key, key): value for key, value in values.items()}


def _select_keys(values: Mapping[str, Any], keys: str) -> Json:
    return {key: values[key] for key in keys.split()}


def _migrate_decoder_config(decoding: Json) -> Json:
    if decoding.keys() == {"decoder", "layers"}:  # All that an autoregressive model stores.
        return decoding
    return _rename_keys(decoding, {"patience": "coverage_penalty"}) | {"crf_rank": 128}


def _migrate_model_config(config: Json) -> Json:
    config = _rename_keys(config, {"vocabulary": "vocabulary_size"})
    return config | {"decoding": _migrate_decoder_config(config["decoding"])}


def migrate_manifest(manifest: Json, format_version: int) -> Json:
    """Convert the contents of a model's `settings.json`."""
    if format_version > 1:
        return manifest
    return manifest | {
        "networks": {name: _migrate_model_config(config) for name, config in manifest["networks"].items()}
    }


def migrate_tensor_names[T](tensors: Mapping[str, T], format_version: int) -> dict[str, T]:
    """Convert the keys of `tensors`. The file is never rewritten, since the graph addresses it by byte offset."""
    new_names = _FORMAT_1_MODULE_NAMES if format_version == 1 else {}
    return {".".join(new_names.get(part, part) for part in name.split(".")): value for name, value in tensors.items()}


def migrate_run_record(record: Json) -> Json:
    """Convert the contents of `run.json`."""
    if record["format"] > 1:
        return record
    settings = record["settings"]
    return record | {"settings": settings | {"student": _migrate_decoder_config(settings["student"])}}


def get_unreliable_settings(run_format: int, *, adapts_ndgd_model: bool) -> tuple[str, ...]:
    """Return the keys of `run.json` that an unchanged command may now give other values."""
    # Format 1 did not take these from the initial model.
    return ("student.guidance", "ndgd.temperature") if run_format == 1 and adapts_ndgd_model else ()


def _migrate_stage_inputs(stage_name: str, inputs: Json) -> Json:
    match stage_name:
        case "init" | "given":
            return {"checksums": inputs}
        case "subwords":
            tokenizer = inputs["size"] if isinstance(inputs["size"], str) else {"size": inputs["size"]}
            return {"text": inputs["corpus"], "tokenizer": tokenizer, "max_length": inputs["max_length"]}
        case "distil":
            config = {key: inputs.get(key, 0.0) for key in _FORMAT_1_SETTINGS["distil"].split()}
            if "teacher" in inputs:
                return {"teacher": inputs["teacher"], "config": config}
            corpus, teacher = inputs["after"]
            return {"corpus": corpus, "teacher": teacher, "config": config} | _select_keys(inputs, "languages minutes")
        case "align":
            return {"dataset": inputs["distilled"], "config": _select_keys(inputs, "model share")}
        case "mix":
            return {"alignment": inputs["links"], "config": _select_keys(inputs, "share")}
        case _ if stage_name in _FORMAT_1_TRAINING_STAGES:
            dataset, *others = inputs["after"]
            alignment = others.pop(0) if others and others[0].startswith(("align-", "mix-")) else None
            return _select_keys(inputs, "budget languages") | {
                "dataset": dataset,
                "alignment": alignment,
                "initial_model": others[0] if others else None,
                "model": _migrate_model_config(inputs["architecture"]),
                "trainer": inputs["recipe"],
                "step_ratio": inputs["length"],
            }
        case "translate":
            return _rename_keys(inputs, {"after": "model", "model": "model_type"})
    return inputs


def migrate_stage_record(stage_name: str, record: Json) -> Json:
    """Convert the contents of `stage.json`. Every stage of format 1 has algorithm version 1."""
    if "format" in record:
        return record
    inputs = _migrate_stage_inputs(stage_name, record["inputs"])
    return _rename_keys(record, {"facts": "metrics"}) | {"format": RUN_FORMAT, "version": 1, "inputs": inputs}


def recover_stage_record(stage_name: str, stage_key: str, inputs: Json) -> Json | None:
    """Return the record of the unfinished format-1 stage `stage_key`, if `inputs` has the values that it started with.

    Format 1 wrote a record only at the end, so the hash in the key is all that identifies such a stage's inputs.
    """
    if stage_name in _FORMAT_1_TRAINING_STAGES:
        model, decoding = inputs["model"], _rename_keys(inputs["model"]["decoding"], {"coverage_penalty": "patience"})
        decoding_keys = _FORMAT_1_SETTINGS["decoding"] if decoding["decoder"] == "parallel" else "decoder layers"
        old_inputs = _select_keys(inputs, "budget languages") | {
            "after": [inputs[key] for key in ("dataset", "alignment", "initial_model") if inputs[key]],
            "architecture": {
                "vocabulary": model["vocabulary_size"],
                "shape": _select_keys(model["shape"], _FORMAT_1_SETTINGS["shape"]),
                "decoding": _select_keys(decoding, decoding_keys),
                "temperature": model["temperature"],
            },
            "recipe": _select_keys(inputs["trainer"], _FORMAT_1_SETTINGS["recipe"]),
            "length": inputs["step_ratio"],
        }
    elif stage_name == "distil":
        old_inputs = _select_keys(inputs["config"], _FORMAT_1_SETTINGS["distil"])
        if "corpus" in inputs:
            del old_inputs["splices"]
            old_inputs |= _select_keys(inputs, "languages minutes") | {"after": [inputs["corpus"], inputs["teacher"]]}
        else:
            old_inputs["teacher"] = inputs["teacher"]
    else:
        return None
    digest = hashlib.sha256(json.dumps(old_inputs, sort_keys=True).encode()).hexdigest()[:12]
    return migrate_stage_record(stage_name, {"inputs": old_inputs}) if stage_key == f"{stage_name}-{digest}" else None


def migrate_checkpoint_header(header: Mapping[str, str]) -> dict[str, str]:
    """Convert a checkpoint's safetensors metadata. `format` and the text of `state` stay as they were stored."""
    return {"format": "1"} | _rename_keys(header, {"notes": "state"})


def migrate_checkpoint(
    tensors: Mapping[str, Any], state: Json, format_version: int, parameter_groups: Sequence[Sequence[Sequence[str]]]
) -> tuple[Json, Json]:
    """Convert a checkpoint's tensors and state. `parameter_groups` has the names in each group of each optimizer."""
    if format_version > 1:
        return dict(tensors), state
    migrated = migrate_tensor_names({key: tensor for key, tensor in tensors.items() if "/" not in key}, format_version)
    # Format 1 has "OPTIMIZER/INDEX/NAME". Muon's momentum is stacked for a group, under its first parameter's index.
    for optimizer_index, groups in enumerate(parameter_groups):
        members = [(parameter, group) for group in groups for parameter in group]
        for index, (parameter, group) in enumerate(members):
            prefix = f"{optimizer_index}/{index}/"
            for name in (key.removeprefix(prefix) for key in tensors if key.startswith(prefix)):
                tensor = tensors[prefix + name]
                values = zip(group, tensor, strict=True) if name == "momentum" else [(parameter, tensor)]
                migrated |= {f"{owner}/{name}": value for owner, value in values}
    return migrated, _rename_keys(state, _FORMAT_1_TRAIN_STATE_NAMES)
