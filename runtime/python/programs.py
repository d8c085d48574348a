"""Models that run without their source code: loading and calling them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, Self

from atenbind.generated.python import handles, raw
from atenbind.runtime.python import contents, devices
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.sources import Source, path_or_bytes
from atenbind.runtime.python.training.values import from_value, to_value


class Program(handles.Program, public=True):
    """A model with its weights, from `load_program` or `record`. Several threads may call one at once."""

    def __init__(
        self,
        source: Source,
        device: devices.device | str | None = None,
        *,
        name: str | None = None,
        allow_code: bool = False,
        mmap: bool = False,
    ) -> None:
        given = path_or_bytes(source, mmap)
        if isinstance(given, memoryview):
            self._own(raw.program_load_bytes(given, given.nbytes, name, device, allow_code))
        elif name is not None:
            self._own(raw.program_load_named(given, name, device, allow_code, mmap))
        else:
            self._own((raw.program_load_mapped if mmap else raw.program_load)(given, device, allow_code))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """The results are nested as the model returned them. A class that holds results becomes a dict."""
        keywords = to_value(kwargs, "kwargs") if kwargs else None
        return from_value(raw.program_call(self, to_value(args, "args"), keywords))

    def run(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Takes a tensor for each of `input_names`, and gives the results as one flat list."""
        return raw.program_run(self, inputs)

    def freeze(self) -> Program:
        """A snapshot that is optimised for inference on its device. It has its own weights, and gives no gradients."""
        return Program._adopt(raw.program_freeze(self))

    def session(self) -> Program:
        """Shares a frozen program's weights, and has its own buffers, such as a cache, as they were at the freeze."""
        return Program._adopt(raw.program_session(self))

    @property
    def optimizations(self) -> dict[str, int]:
        """The passes that changed a frozen program, in their order, with the number of changes by each."""
        counts: dict[str, int] = from_value(raw.program_optimizations(self))
        return counts

    def profile(self, /, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Calls a frozen program once, and gives the seconds spent in each kernel or operator, longest first."""
        keywords = to_value(kwargs, "kwargs") if kwargs else None
        seconds: dict[str, float] = from_value(raw.program_profile(self, to_value(args, "args"), keywords))
        return seconds

    @property
    def method_names(self) -> list[str]:
        """The methods of a TorchScript module. Each is also an attribute, unless `Program` has one of that name."""
        return raw.program_method_names(self)

    def method(self, name: str) -> Program:
        """A program that calls this method of a TorchScript module in place of `forward`, and shares the module."""
        return Program._adopt(raw.program_method(self, name))

    def __getattr__(self, name: str) -> Program:
        if name.startswith("_") or name not in raw.program_method_names(self):
            raise AttributeError(f"the program has no attribute or method {name!r}", name=name, obj=self)
        return self.method(name)

    def train(self, mode: bool = True) -> Self:
        """Puts a TorchScript module in training mode. The other kinds keep the mode that they were made in."""
        raw.program_set_training(self, mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    @property
    def extra_files(self) -> dict[str, bytes]:
        files = from_value(raw.program_extra_files(self))
        return {name: bytes(contents.to_bytes(data)) for name, data in files.items()}

    @property
    def kind(self) -> str:
        """One of "exported", "aot_inductor", "torchscript" and "frozen"."""
        return raw.program_get_kind(self).name.lower()

    @property
    def input_names(self) -> list[str]:
        return raw.program_input_names(self)

    @property
    def signature(self) -> dict[str, list[Any]]:
        """What printing the program shows, under "inputs", "results" and "checks"."""
        signature: dict[str, list[Any]] = from_value(raw.program_signature(self))
        return signature

    @property
    def operators(self) -> list[str]:
        return raw.program_operators(self)

    def parameters(self) -> list[Tensor]:
        return raw.program_parameters(self)

    def named_parameters(self) -> list[tuple[str, Tensor]]:
        return list(zip(raw.program_parameter_names(self), self.parameters(), strict=True))

    def buffers(self) -> list[Tensor]:
        return raw.program_buffers(self)

    def named_buffers(self) -> list[tuple[str, Tensor]]:
        return list(zip(raw.program_buffer_names(self), self.buffers(), strict=True))

    def weight(self, name: str) -> Tensor:
        """A parameter, buffer or constant by any of its names."""
        return raw.program_weight(self, name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the program with its weights as they are now, whole or not at all."""
        raw.program_save(self, path)

    def __repr__(self) -> str:
        return f"<atenbind.Program({', '.join(self.input_names)}), {self.kind}>"

    def __str__(self) -> str:
        return raw.program_describe(self)


def load_program(
    source: Source,
    device: devices.device | str | None = None,
    *,
    name: str | None = None,
    allow_code: bool = False,
    mmap: bool = False,
) -> Program:
    """Loads what torch.export.save wrote, an AOTInductor package or TorchScript, whichever the file holds.

    `source` is a path, bytes or a binary file, and `name` one of its `program_names`.

    The first kind runs no code from the file. The other two hold code and must be trusted; without `allow_code` they
    are refused. With `mmap`, an exported program's weights on the CPU are mappings of the file, and nothing may write
    over it while they live.
    """
    return Program(source, device, name=name, allow_code=allow_code, mmap=mmap)


def program_names(source: Source) -> list[str]:
    """The names of the programs in a .pt2 file, sorted. TorchScript has none."""
    given = path_or_bytes(source)
    if isinstance(given, memoryview):
        return raw.program_names_in_bytes(given, given.nbytes)
    return raw.program_names(given)
