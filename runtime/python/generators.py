"""Random number generators."""

from __future__ import annotations

import numbers
import operator
from typing import TYPE_CHECKING, Self

from atenbind.runtime.python import arguments, devices
from atenbind.runtime.python.native import adopt, check, ffi, lib, query
from atenbind.runtime.python.owners import GeneratorBase
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

# What an unseeded torch.Generator starts from.
_DEFAULT_SEED = 67280421310721


def unsigned(value: object, name: str, lowest: int = 0) -> int:
    """A uint64. torch reads a negative seed as its two's complement, hence `lowest`."""
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise arguments.wrong_type(value, name, "an int")
    if not lowest <= operator.index(value) < 2**64:
        raise errors.OverflowError(f"argument {name!r} is out of range for a 64-bit integer")
    return operator.index(value) % 2**64


def seed_value(seed: object) -> int:
    return unsigned(seed, "seed", -(2**63))


class Generator(GeneratorBase):
    """A stream of random numbers of its own, for the `generator` argument of random operators."""

    def __init__(self, device: devices.device | str = "cpu", *, seed: int = _DEFAULT_SEED) -> None:
        self._own(query("ab_generator", lib.ab_generator_new, arguments.device(device, "device"), seed_value(seed)))

    @property
    def device(self) -> devices.device:
        return devices.from_number(query("ab_device", lib.ab_generator_device, self._pointer))

    def manual_seed(self, seed: int) -> Self:
        check(lib.ab_generator_manual_seed(self._pointer, seed_value(seed)))
        return self

    def initial_seed(self) -> int:
        seed: int = query("uint64_t", lib.ab_generator_initial_seed, self._pointer)
        return seed

    def get_state(self) -> Tensor:
        return adopt(query("ab_tensor", lib.ab_generator_get_state, self._pointer))

    def set_state(self, new_state: Tensor) -> Self:
        check(
            lib.ab_generator_set_state(self._pointer, ffi.cast("ab_tensor", arguments.tensor(new_state, "new_state")))
        )
        return self

    def get_offset(self) -> int:
        offset: int = query("uint64_t", lib.ab_generator_get_offset, self._pointer)
        return offset

    def set_offset(self, offset: int) -> Self:
        check(lib.ab_generator_set_offset(self._pointer, unsigned(offset, "offset")))
        return self

    def __repr__(self) -> str:
        return f"atenbind.Generator({str(self.device)!r}, seed={self.initial_seed()})"


def default_generator(device: devices.device | str = "cpu") -> Generator:
    """The generator that operators on this device use when given none."""
    return Generator._adopt(query("ab_generator", lib.ab_generator_default, arguments.device(device, "device")))


def manual_seed(seed: int) -> None:
    """Seeds the default generators of the CPU and of every npu."""
    check(lib.ab_manual_seed(seed_value(seed)))
