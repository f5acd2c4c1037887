"""Building a model directory's ONNX graphs from its manifest and its int8 weights, which the graphs read in place."""

import json
import logging
import warnings
from pathlib import Path

import onnx_ir as ir
import onnxscript.optimizer
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, NameFixPass
from torch import Tensor, nn
from torch.export import Dim

from reordernat.constants import EOS
from reordernat.export.onnx_loops import TracingControlFlow, fold_loops
from reordernat.export.onnx_operators import gather_rows, replace_layers
from reordernat.fileio.atomic import write_bytes
from reordernat.models.autoregressive import AutoregressiveModel
from reordernat.models.base import ModelOutput
from reordernat.models.factory import Network
from reordernat.storage.migrations import migrate_tensor_names
from reordernat.storage.model_directory import ModelDirectory
from reordernat.storage.weights import load_network, read_weights

OPSET = 23


class _ExportWrapper(nn.Module):
    """Maps the graph's named inputs to a call of `network`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        if isinstance(self.network, AutoregressiveModel):
            return (self.network.score_targets(inputs["source"], inputs["target"]),)
        return tuple(self.network(inputs["source"], inputs.get("once"), inputs.get("offsets"), TracingControlFlow()))


def _create_example_inputs(network: Network) -> dict[str, tuple[Tensor, tuple[str, ...]]]:
    """Return an example of each graph input, with the names of its axes."""
    source = {"source": (torch.full((3, 7), EOS), ("batch", "source_length"))}
    if isinstance(network, AutoregressiveModel):
        return source | {"target": (torch.full((3, 5, 11), EOS), ("batch", "candidates", "target_length"))}
    if network.config.decoding.predicts_length:
        return source | {"offsets": (torch.zeros(5, dtype=torch.int64), ("candidates",))}
    return source | {"once": (torch.zeros(3, 7, dtype=torch.bool), ("batch", "source_length"))}


def _trace_network(network: Network, weights: dict[str, Tensor]) -> ir.Model:
    """Return the optimized graph of `network`, in which each tensor of `weights` is an input."""
    replace_layers(network, weights)
    examples = _create_example_inputs(network)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        exported = torch.export.export(
            _ExportWrapper(network).eval(),
            ({name: example for name, (example, _) in examples.items()},),
            dynamic_shapes=({name: [Dim.DYNAMIC] * len(axes) for name, (_, axes) in examples.items()},),
            strict=False,
        )
        program = torch.onnx.export(
            exported,
            input_names=list(examples),
            output_names=["log_probs"] if isinstance(network, AutoregressiveModel) else list(ModelOutput._fields),
            opset_version=OPSET,
            custom_translation_table={torch.ops.aten.index.Tensor: gather_rows},
            optimize=False,
            verbose=False,
        )
    assert program
    graph = program.model.graph
    # While they are inputs, the optimizer can neither fold the stored tensors into copies nor merge equal ones.
    for value in list(graph.initializers.values()):
        if (name := str(value.name).removeprefix("network.")) in weights:
            graph.initializers.pop(str(value.name))
            value.name, value.const_value = name, None
            graph.inputs.append(value)
    onnxscript.optimizer.optimize(program.model)
    for value, (_, axes) in zip(graph.inputs, examples.values(), strict=False):
        value.shape = ir.Shape(axes)
    return program.model


def _link_external_weights(graph: ir.Graph, weights_path: Path, format_version: int) -> None:
    """Turn the inputs that name stored tensors into initializers whose data is inside the safetensors file."""
    with weights_path.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        header = migrate_tensor_names(json.loads(file.read(header_size)), format_version)
    for value in [value for value in graph.inputs if value.name in header]:
        assert value.name and value.dtype
        (start, stop), shape = header[value.name]["data_offsets"], ir.Shape(header[value.name]["shape"])
        value.const_value = ir.ExternalTensor(
            weights_path.name, 8 + header_size + start, stop - start, value.dtype, shape=shape, name=value.name
        )
        graph.inputs.remove(value)
        graph.register_initializer(value)


def _clear_annotations(model: ir.Model) -> None:
    """Remove the exporter's stack traces, which hold local paths, and its shapes, which assume two steps or more."""
    ClearMetadataAndDocStringPass()(model)
    for graph in model.graphs():
        for value in (
            *graph.inputs,
            *graph.initializers.values(),
            *(value for node in graph for value in node.outputs),
        ):
            value.metadata_props.clear()
            if not (value.is_graph_input() or value.is_graph_output()):
                value.type = value.shape = None
        for value in graph.outputs:
            value.shape = ir.Shape([None] * len(value.shape)) if graph is model.graph and value.shape else None


def build_graphs(directory: ModelDirectory) -> ModelDirectory:
    """Write a graph for each network of `directory`, which has int8 weights. The weights are not rewritten."""
    for network in directory.manifest.networks:
        model = _trace_network(load_network(directory, network), read_weights(directory, network))
        fold_loops(model.graph)
        _link_external_weights(model.graph, directory.get_weights_path(network), directory.format_version)
        NameFixPass()(model)
        _clear_annotations(model)
        write_bytes(directory.get_graph_path(network), ir.to_proto(model).SerializeToString())
    return directory.update_checksums()
