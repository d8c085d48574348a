"""From a .pt2 file to an .onnx file."""

from __future__ import annotations

import contextlib
import io
import logging
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from atenbind.runtime.onnx import check, loading
from atenbind.runtime.onnx.convert import ConversionError, convert
from atenbind.runtime.support.problems import InputError


@dataclass(frozen=True)
class Outcome:
    is_written: bool
    lines: list[str]


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The exporter logs and prints whole graphs about failures that the outcome reports in a line each."""
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)


def convert_file(program: Path, output: Path, opset: int | None = None, checked: bool = False) -> Outcome:
    """Writes nothing unless the conversion, and the check if there is one, succeed."""
    try:
        scratch = tempfile.TemporaryDirectory(prefix=f".{output.name}.", dir=output.parent)
    except OSError as fault:
        raise InputError(f"cannot write {output}: {fault.strerror}") from None
    with scratch, _quiet():
        source = loading.load(program, Path(scratch.name))
        inputs = check.sample_inputs(source) if checked else []
        try:
            converted = convert(source, opset)
        except ConversionError as fault:
            reasons = [f"  {name}: {reason}" for name, reason in sorted(fault.reasons.items())]
            return Outcome(False, [f"{program} cannot be converted:", *reasons])

        # In a folder, because weights of over 1.5 GB go to a second file that is named after the first.
        staged = Path(scratch.name, "staged", output.name)
        staged.parent.mkdir()
        converted.save(staged)
        lines = [f"wrote {output}, at opset {converted.model.opset_imports['']}"]
        signature = converted.exported_program.graph_signature
        if updated := [*signature.buffers_to_mutate.values(), *signature.user_inputs_to_mutate.values()]:
            lines.append(f"note: ONNX has no state, so it does not update {', '.join(updated)}")
        if checked:
            try:
                lines.append(f"onnxruntime differs by at most {check.check(program, source, inputs, staged):.1e}")
            except check.Mismatch as fault:
                return Outcome(False, [f"{output} is not written, since the check failed: {fault}"])
        for file in sorted(staged.parent.iterdir(), key=lambda file: file == staged):
            file.replace(output.with_name(file.name))
    return Outcome(True, lines)
