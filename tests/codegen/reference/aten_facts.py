"""Run this file to write codegen/reference/aten.tsv from the installed PyTorch."""

import inspect
import re
from pathlib import Path

import torch
import torchgen
from torchgen.gen import parse_native_yaml

from atenbind.codegen.reference import ATEN_FACTS

# Most of XPU's kernels are declared in another project, so this file cannot tell which there are.
DEVICES = {"CPU": "cpu", "CUDA": "cuda", "MPS": "mps"}
LAYOUTS = {"Sparse": "sparse", "Quantized": "quantised", "NestedTensor": "nested", "Mkldnn": "mkldnn"}


def devices(function, indices):
    keys = [str(key) for key, index in indices.items() if index.has_kernel(function)]
    dense = [name for key, name in DEVICES.items() if key in keys]
    if function.has_composite_kernel and not (function.structured or function.structured_delegate):
        return "any"
    others = [name for prefix, name in LAYOUTS.items() if any(key.startswith(prefix) for key in keys)]
    return ", ".join(dense or [f"{name} tensors" for name in others])


def documented_as(name):
    """PyTorch's manual has a page for each public function or method that has a docstring."""
    module, bare = re.fullmatch(r"(?:(linalg|fft|special)_)?(.*)", name).groups()
    owners = {"torch": torch, "torch.Tensor": torch.Tensor, "torch.nn.functional": torch.nn.functional}
    if module:
        owners = {f"torch.{module}": getattr(torch, module)}
    elif getattr(torch, name, None) is getattr(torch.nn.functional, name, None):
        del owners["torch"]
    for path, owner in owners.items():
        found = getattr(owner, bare, None)
        # Tensor.index belongs to functorch's named dimensions.
        if not bare.startswith("_") and bare != "index" and inspect.isroutine(found) and found.__doc__:
            return f"{path}.{bare}"
    return ""


def table():
    folder = Path(torchgen.__file__).parent / "packaged/ATen/native"
    functions, indices = parse_native_yaml(str(folder / "native_functions.yaml"), str(folder / "tags.yaml"))
    by_name = {function.func.name: function for function in functions}
    written = {function.func.signature(): function for function in functions if "generated" not in function.tags}
    lines = []
    for function in functions:
        name = str(function.func.name)
        # A structured operator has the kernels of its out form, and a generated one those that it calls.
        owner = written.get(function.func.signature(), function) if "generated" in function.tags else function
        owner = by_name.get(owner.structured_delegate, owner)
        lines.append(f"{name}\t{devices(owner, indices)}\t{documented_as(name.partition('.')[0])}".removesuffix("\t"))
    release = torch.__version__.partition("+")[0]
    return "\n".join([f"# Generated from PyTorch {release}: overload, kernels, name in its manual", *sorted(lines), ""])


if __name__ == "__main__":
    ATEN_FACTS.write_text(table())
