"""Converting a full-precision model directory to an int8 one with ONNX graphs."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from reordernat.export.graph import build_graphs
from reordernat.export.quantization import quantize_model
from reordernat.inference.batching import decode_sentences
from reordernat.inference.torch_runtime import TorchRuntime
from reordernat.storage.model_directory import TOKENIZER_FILE, ModelDirectory
from reordernat.storage.weights import write_weights


def export_int8(
    trained: ModelDirectory, calibration_sentences: Sequence[Sequence[int]], output_directory: Path
) -> ModelDirectory:
    """Write the int8 model. Its input scales are measured while it translates `calibration_sentences`."""
    runtime = TorchRuntime.load(trained, "cpu", with_teacher=trained.manifest.has_teacher)
    runtime.thread_count = None
    exported = ModelDirectory(output_directory, trained.manifest)
    shutil.copyfile(trained.path / TOKENIZER_FILE, output_directory / TOKENIZER_FILE)
    run_model = partial(decode_sentences, runtime, calibration_sentences)
    write_weights(exported.get_weights_path(), quantize_model(runtime.model, run_model))
    if runtime.teacher:
        run_teacher = partial(decode_sentences, runtime, calibration_sentences[::3], lpd=3)
        write_weights(exported.get_weights_path("teacher"), quantize_model(runtime.teacher, run_teacher))
    return build_graphs(ModelDirectory.write_manifest(output_directory, trained.manifest))
