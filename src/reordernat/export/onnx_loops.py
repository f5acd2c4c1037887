"""Exporting a step function as an ONNX `Loop`.

The step is traced once, between marker nodes, and the nodes that depend on its state are then moved into a loop body.
Unlike `torch.while_loop`, this stacks each step's outputs without copying a buffer on every step, and hoists whatever
does not depend on the state out of the loop.
"""

from typing import cast

import onnx_ir as ir
import torch
from torch.onnx.ops import symbolic, symbolic_multi_out

from reordernat.models.control_flow import ControlFlow, StepFunction, Tensors

_MARKER_DOMAIN = "reordernat"


def _add_marker(op_type: str, inputs: Tensors, example_outputs: Tensors, **attributes: int) -> Tensors:
    dtypes, shapes = [tensor.dtype for tensor in example_outputs], [tensor.shape for tensor in example_outputs]
    name = f"{_MARKER_DOMAIN}::{op_type}"
    return tuple(symbolic_multi_out(name, inputs, {**attributes}, dtypes=dtypes, shapes=shapes, version=1))


class TracingControlFlow(ControlFlow):
    """Traces a loop as `Enter`, one step, `Exit`, and a `Stack` for each output. `fold_loops` replaces the markers."""

    def run_loop(self, step_function: StepFunction, state: Tensors, max_steps: int) -> tuple[Tensors, Tensors]:
        next_state, outputs, condition = step_function(_add_marker("Enter", state, state))
        *final_state, step_count = _add_marker(
            "Exit",
            (condition, *next_state, *outputs),
            (*state, torch.zeros((), dtype=torch.int64)),
            max_steps=max_steps,
        )
        # Tracing needs a symbol for the number of steps. The graph itself reads it from the stacked outputs' shape.
        length = cast(int, step_count.item())
        torch._check(length >= 2)
        name = f"{_MARKER_DOMAIN}::Stack"
        stacked = (
            symbolic(
                name, (step_count,), {"index": index}, dtype=output.dtype, shape=(length, *output.shape), version=1
            )
            for index, output in enumerate(outputs)
        )
        return tuple(final_state), tuple(stacked)


def _fold_loop(graph: ir.Graph, enter: ir.Node) -> None:
    nodes = list(graph)
    start = nodes.index(enter) + 1
    exit_node = next(node for node in nodes[start:] if node.op_type == "Exit")
    *final_state, step_count = exit_node.outputs
    stacks = [node for node in step_count.consumers() if node.op_type == "Stack"]

    dependent_values, body = set(enter.outputs), []
    for node in nodes[start : nodes.index(exit_node)]:
        if dependent_values.intersection(node.inputs):
            dependent_values.update(node.outputs)
            body.append(node)
    graph.remove(body)

    state = [ir.val(f"{value.name}/state", value.dtype) for value in enter.outputs]
    ir.convenience.replace_all_uses_with(enter.outputs, state)
    first_output = 1 + len(state)
    stacked_results = [exit_node.inputs[first_output + node.attributes["index"].as_int()] for node in stacks]
    results: list[ir.Value] = []
    for index, value in enumerate([*exit_node.inputs[:first_output], *stacked_results]):
        assert value is not None
        # Each output of a body must be a distinct value that one of its own nodes produces.
        if value not in dependent_values or value in results:
            copy = ir.val(f"{enter.name}/result{index}", value.dtype)
            body.append(ir.node("Identity", [value], outputs=[copy]))
            value = copy
        results.append(value)
    counters = [
        ir.val(f"{enter.name}/step", ir.DataType.INT64, []),
        ir.val(f"{enter.name}/active", ir.DataType.BOOL, []),
    ]
    body_graph = ir.Graph([*counters, *state], results, nodes=body, name=enter.name)

    max_steps = ir.node("Constant", [], {"value_int": exit_node.attributes["max_steps"].as_int()})
    condition = ir.node("Constant", [], {"value": ir.tensor(True, ir.DataType.BOOL)})
    loop_inputs = [*max_steps.outputs, *condition.outputs, *enter.inputs]
    loop = ir.node("Loop", loop_inputs, {"body": body_graph}, num_outputs=len(results) - 1)
    shape = ir.node("Shape", [loop.outputs[len(state)]], {"end": 1})
    length = ir.node("Squeeze", shape.outputs)
    ir.convenience.replace_nodes_and_values(
        graph,
        exit_node,
        old_nodes=[enter, exit_node, *stacks],
        new_nodes=[max_steps, condition, loop, shape, length],
        old_values=[*final_state, *(node.outputs[0] for node in stacks), step_count],
        new_values=[*loop.outputs, *length.outputs],
    )


def fold_loops(graph: ir.Graph) -> None:
    """Replace each set of markers that `TracingControlFlow` added with a `Loop`."""
    for enter in [node for node in graph if node.op_type == "Enter"]:
        _fold_loop(graph, enter)
    graph.opset_imports.pop(_MARKER_DOMAIN, None)
