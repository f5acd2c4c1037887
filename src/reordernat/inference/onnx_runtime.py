"""Running the int8 graphs on ONNX Runtime."""

from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from reordernat.errors import ModelError
from reordernat.inference.runtime import BatchOutput, IntArray, get_placeholder_mask
from reordernat.storage.model_directory import ModelDirectory


class _Session:
    """A graph with a private copy of its weights. A memory-mapped file would raise SIGBUS once it is overwritten."""

    def __init__(self, directory: ModelDirectory, network: str) -> None:
        onnxruntime.disable_telemetry_events()  # For a program that imported ONNX Runtime before this package.
        graph_path, weights_path = directory.get_graph_path(network), directory.get_weights_path(network)
        self._weights = weights_path.read_bytes()  # The session reads this buffer, and holds no reference to it.
        options = onnxruntime.SessionOptions()
        options.add_external_initializers_from_files_in_memory(
            [weights_path.name], [self._weights], [len(self._weights)]
        )
        options.add_session_config_entry("session.use_external_initializer_file_buffers_directly", "1")
        # Threads take whole batches instead: that scales better, and cannot change the order of a sum.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It caches a plan for every input shape.
        options.enable_cpu_mem_arena = False  # Threads would contend for it, and it never releases memory.
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                graph_path.read_bytes(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors have no narrower base class.
            raise ModelError(f"cannot load {graph_path}: {error}") from None

    def run(self, inputs: dict[str, Any]) -> list[Any]:
        return self._session.run(None, inputs)


class OnnxRuntime:
    batch_tokens = 256
    """Twice as many is hardly faster, and each thread retains the memory of its largest batch."""

    def __init__(self, directory: ModelDirectory, *, with_teacher: bool = False) -> None:
        self._predicts_length = directory.manifest.predicts_length
        self._model = _Session(directory, "model")
        if with_teacher:
            self._teacher = _Session(directory, "teacher")

    def translate(self, source: IntArray, length_offsets: IntArray) -> BatchOutput:
        inputs = {"offsets": length_offsets} if self._predicts_length else {"once": get_placeholder_mask(source)}
        return BatchOutput(*self._model.run({"source": source, **inputs}))

    def score_targets(self, source: IntArray, target: IntArray) -> NDArray[np.float32]:
        return self._teacher.run({"source": source, "target": target})[0]
