"""Running a program here and its ONNX file in onnxruntime, on the same inputs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import onnxruntime  # type: ignore[import-untyped]
import torch
from torch.utils import _pytree as pytree

from atenbind.runtime.onnx.convert import example
from atenbind.runtime.onnx.loading import Source, cause
from atenbind.runtime.python import exchange
from atenbind.runtime.python.programs import load_program

# Of an element, plus the same share of the largest element: sums in another order differ by that much near zero.
_TOLERANCES = {torch.float16: 1e-2, torch.bfloat16: 5e-2}
_TOLERANCE = 1e-4


class Mismatch(Exception):
    pass


def sample_inputs(source: Source) -> list[torch.Tensor]:
    """The inputs other than constants, flat. Where the file has none: random floats, and zeros for other dtypes."""
    program = source.program
    specs = program.graph_signature.input_specs
    nodes = zip(program.graph.find_nodes(op="placeholder"), specs, strict=True)
    wanted = [
        node.meta["val"] for node, spec in nodes if spec.kind == torch.export.graph_signature.InputKind.USER_INPUT
    ]
    values = pytree.tree_leaves(source.samples) if source.samples else []
    if len(values) != len(wanted):
        generator = torch.Generator().manual_seed(0)
        values = [example(value) for value in wanted]
        for value in values:
            if torch.is_tensor(value) and value.is_floating_point():
                value.normal_(generator=generator)
    pairs = zip(values, wanted, strict=True)
    return [torch.as_tensor(value).detach() for value, meta in pairs if isinstance(meta, torch.Tensor | torch.SymInt)]


def _run_here(path: Path, device: str, inputs: list[torch.Tensor]) -> dict[str, torch.Tensor]:
    program = load_program(path, device, allow_code=False)
    with torch.no_grad():
        results = program.run([exchange.from_torch(tensor.clone()).to(device) for tensor in inputs])
    ports = [port for port in program.signature["results"] if port["type"] != "constant" or port["value"] is not None]
    pairs = zip(ports, results, strict=True)
    return {port["name"]: result.cpu().to_torch() for port, result in pairs if port["type"] != "constant"}


def run_there(path: Path, inputs: list[torch.Tensor]) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    feed = {}
    for wanted, tensor in zip(session.get_inputs(), inputs, strict=True):
        real = torch.view_as_real(tensor) if tensor.is_complex() else tensor
        feed[wanted.name] = (real if real.dim() == len(wanted.shape) else real.reshape(1)).numpy(force=True)
    return list(session.run(None, feed))


def check(program: Path, source: Source, inputs: list[torch.Tensor], converted: Path) -> float:
    """The largest difference between the results."""
    expected = _run_here(program, "npu" if source.foreign else "cpu", inputs)
    try:
        results = run_there(converted, inputs)
    except Exception as fault:
        raise Mismatch(f"onnxruntime cannot run it: {cause(fault)}") from None
    if len(results) != len(expected):
        raise Mismatch(f"onnxruntime gives {len(results)} results, and the program {len(expected)}")
    largest = 0.0
    for (name, ours), result in zip(expected.items(), results, strict=True):
        ours = torch.view_as_real(ours) if ours.is_complex() else ours
        theirs = torch.as_tensor(result)
        theirs = theirs.reshape(()) if ours.dim() == 0 and theirs.numel() == 1 else theirs
        if theirs.shape != ours.shape:
            raise Mismatch(f"{name} has shape {list(theirs.shape)} in onnxruntime, and {list(ours.shape)} here")
        if ours.numel() == 0:
            continue
        tolerance = _TOLERANCES.get(ours.dtype, _TOLERANCE) if ours.is_floating_point() else 0
        ours, theirs = ours.double(), theirs.double()
        scale = float(ours.nan_to_num(0, 0, 0).abs().max())
        agree = torch.isclose(theirs, ours, tolerance, tolerance * scale, equal_nan=True)
        difference = (theirs - ours).abs()
        if not agree.all():
            raise Mismatch(f"{name} differs in {int((~agree).sum())} elements, by up to {difference[~agree].max():.3g}")
        largest = max(largest, float(difference.nan_to_num(0, 0, 0).max()))
    return largest
