"""One table for what each language spells in its own way. programs/features.* print their side of it.

Every value comes from torch. The programs are given a device, and a folder that `write_inputs` has filled.
"""

import argparse
import io
from dataclasses import dataclass
from functools import cache

import pytest
import safetensors.torch
import torch
from language_cases import Fails

STEPS = 6
NOT_IN_C = ("arithmetic", "methods", "an error in a chain", "numbers", "a panic in a callback")


@dataclass(frozen=True)
class Has:
    """Equal to a text that holds each of the parts."""

    parts: tuple

    def __eq__(self, text):
        return isinstance(text, str) and all(part in text for part in self.parts)

    __hash__ = None


def has(*parts):
    return Has(parts)


def shown(*tensors):
    return [{"shape": list(t.shape), "values": pytest.approx(t.flatten().tolist(), rel=1e-5)} for t in tensors]


def matrix():
    return torch.arange(6.0).view(2, 3)


def first_weights():
    return {"bias": torch.tensor([0.5, -0.5]), "weight": torch.linspace(-1, 1, 6).view(2, 3)}


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(first_weights()["weight"])
        self.register_buffer("bias", first_weights()["bias"])

    def forward(self, x, *, shift):
        output = torch.nn.functional.linear(x + shift, self.weight, self.bias)
        return {"output": output, "total": output.sum()}


@cache
def exported():
    file, shapes = io.BytesIO(), {"x": {0: torch.export.Dim("batch", min=1)}, "shift": None}
    program = torch.export.export(Model(), (matrix(),), {"shift": matrix()[:1]}, dynamic_shapes=shapes)
    torch.export.save(program, file)
    return file.getvalue()


def tuned_weight():
    model = Model()
    model(matrix(), shift=matrix()[:1])["total"].backward()
    return (model.weight - 0.5 * model.weight.grad).detach()


def write_inputs(folder):
    (folder / "model.pt2").write_bytes(exported())
    safetensors.torch.save_file(first_weights(), folder / "first.safetensors")
    torch.save({"options": argparse.Namespace(rate=0.1)}, folder / "options.pt")
    (folder / "cut.safetensors").write_bytes((folder / "first.safetensors").read_bytes()[:-4])


@cache
def unbroken_run():
    """The programs stop, save and resume halfway, and scale their loss. Neither may change anything."""
    x, weights, losses = matrix(), {name: t.requires_grad_() for name, t in first_weights().items()}, []
    optimizer = torch.optim.AdamW(weights.values(), lr=0.1, weight_decay=0.2)
    for _ in range(STEPS):
        loss = torch.nn.functional.mse_loss(torch.nn.functional.linear(x, weights["weight"], weights["bias"]), x[:, :2])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses, weights


def _assigned():
    x = matrix()
    x[0, 1:] = 7
    x[1] = x[0] * 2
    x[x > 10] = -1
    return x


def expected(device):
    x = matrix()
    return {
        "arithmetic": shown(2 - x * 3 + x / 2, 1 / (x + 1), -x),
        "methods": shown((x @ x.t()).log1p().softmax(-1).sum(0), x.clamp(max=2)),
        "an error in a chain": [Fails("runtime", "aten::view", "invalid for input of size 6")],
        "reading by index": shown(x[1, 1:], x[..., ::2], x[None, -1, :-1], x[x > 3], x[:, torch.tensor([2, 0])]),
        "a wrong index": [Fails("index", "ab_tensor_get_item", "out of bounds")],
        "assigning by index": shown(_assigned()),
        "printing": [has("[[0., 1., 2.],", "[3., 4., 5.]]", "2, 3", "float32", device)],
        "numbers": [15, 5],
        "a named reduction": shown(torch.nn.functional.mse_loss(x, x * 2, reduction="sum")),
        "a custom function, twice derived": shown(x**3, 3 * x**2, 6 * x),
        "a hook, then none": shown(10 * 2 * x, 2 * x),
        "an error in a callback": ["my own error"],
        "a panic in a callback": ["my own panic", True],
        "autocast": ["bfloat16", "float32", "float32"],
        "a warning": [has("resized")],
        "devices": [True, "cpu" if device == "cpu" else "npu:0"],
        "stopping and resuming": [pytest.approx(loss, rel=1e-4) for loss in unbroken_run()[0]],
        "a truncated file": [Fails("value", "ab_weights_load", "cut.safetensors")],
        "an opaque value": ["argparse.Namespace"],
        "files in memory": [*shown(x), ["model"], shown(*Model()(x, shift=x[:1]).values())],
        "an exported program": [
            shown(*Model()(x, shift=x[:1]).values()),
            *shown(Model()(x[1:], shift=x[:1])["total"]),
            ["bias"],
        ],
        "a wrong input": [Fails("value", "ab_program_run", "input x has size 2 in dimension 1")],
        "training a program": shown(tuned_weight()),
        "a read while recording": [Fails("capture", "aten::item", "record")],
        "a frozen read": [shown(2 * x / 5)],
        "a recording": [["weight"], shown((-x @ x.t())[0] + 1)],
        "a nested recording": shown(-2 * x),
        "nothing left": [0],
    }


OPERATORS = """
    add_tensor add_out sub_tensor mul_tensor div_tensor neg add_scalar mul_scalar div_scalar rsub_scalar reciprocal
    matmul t log1p softmax_int sum sum_dim_intlist clamp view gt_scalar max item mse_loss linear to_dtype_layout clone
    fill__scalar resize_ expand view_dtype requires_grad_ set_data set__source_tensor gt_tensor
"""
