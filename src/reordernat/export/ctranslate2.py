"""Writing our autoregressive Transformers as CTranslate2 models, and loading any CTranslate2 model."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from ctranslate2.specs import TransformerSpec
from torch import nn

from reordernat.constants import BOS, EOS, UNK
from reordernat.models.autoregressive import AutoregressiveModel, TransformerDecoder


def _copy_weights(spec: Any, module: Any) -> None:
    names = ("gamma", "beta") if hasattr(spec, "gamma") else ("weight", "bias")
    for name, value in zip(names, (module.weight, module.bias), strict=True):
        setattr(spec, name, value.detach().numpy())


def _get_projections(attention: nn.Module) -> list[nn.Linear]:
    return [module for module in attention.children() if isinstance(module, nn.Linear)]


def _copy_stack(spec: Any, stack: Any) -> None:
    spec.position_encodings.encodings = stack.positional_encoding.table.numpy()
    _copy_weights(spec.layer_norm, stack.norm)
    for layer_spec, layer in zip(spec.layer, stack.layers, strict=True):
        pairs = [
            (layer_spec.self_attention.layer_norm, layer.self_norm),
            *zip(layer_spec.self_attention.linear, _get_projections(layer.self_attention), strict=True),
            (layer_spec.ffn.layer_norm, layer.ffn_norm),
            (layer_spec.ffn.linear_0, layer.ffn_input),
            (layer_spec.ffn.linear_1, layer.ffn_output),
        ]
        if hasattr(layer, "cross_attention"):
            pairs.append((layer_spec.attention.layer_norm, layer.cross_norm))
            pairs += zip(layer_spec.attention.linear, _get_projections(layer.cross_attention), strict=True)
        for pair in pairs:
            _copy_weights(*pair)


def export_ctranslate2(model: AutoregressiveModel, vocabulary: Sequence[str], output_directory: Path) -> None:
    """Write `model` with int8 weights. The result takes token strings, and appends EOS to the source itself."""
    assert isinstance(model.decoder, TransformerDecoder)
    layer_counts = len(model.encoder.layers), len(model.decoder.layers)
    spec = TransformerSpec.from_config(layer_counts, model.config.shape.heads)
    table = model.embedding.weight.detach().numpy()
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = spec.decoder.projection.weight = table
    spec.decoder.projection.bias = model.embedding.output_bias.numpy()
    _copy_stack(spec.encoder, model.encoder)
    _copy_stack(spec.decoder, model.decoder)
    spec.register_source_vocabulary(list(vocabulary))
    spec.register_target_vocabulary(list(vocabulary))
    config = spec.config
    config.unk_token, config.eos_token = vocabulary[UNK], vocabulary[EOS]
    config.bos_token = config.decoder_start_token = vocabulary[BOS]
    config.add_source_eos = True
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(output_directory))


def is_ctranslate2_model(path: Path) -> bool:
    return (path / "model.bin").exists()


def load_ctranslate2(path: Path | str, thread_count: int, **options: Any) -> Any:
    """Return a `ctranslate2.Translator` that runs `thread_count` batches at once."""
    if torch.backends.cpu.get_cpu_capability() == "AVX512":  # CTranslate2 uses at most AVX2 by default.
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
    torch_thread_count = torch.get_num_threads()
    translator = ctranslate2.Translator(str(path), inter_threads=thread_count, intra_threads=1, **options)
    torch.set_num_threads(torch_thread_count)  # CTranslate2 has changed the OpenMP setting that the two share.
    return translator
