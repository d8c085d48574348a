"""Where a tensor lives."""

from __future__ import annotations

from functools import cache

from atenbind.runtime.python.native import lib, query, take_text
from atenbind.runtime.support import errors


class device:
    """`device("npu:1")` or `device("npu", 1)`. It equals its name, and a name will do wherever a device is taken."""

    __slots__ = ("_name", "_number")
    _name: str
    _number: int

    def __init__(self, type: str | device, index: int | None = None) -> None:
        if not isinstance(type, str | device):
            raise errors.TypeError(f"argument 'type' must be a device's name, not {type.__class__.__name__}")
        self._number = number_of(str(type) if index is None else f"{type}:{index}")
        self._name = _name_of(self._number)

    @property
    def type(self) -> str:
        return self._name.partition(":")[0]

    @property
    def index(self) -> int | None:
        index = self._name.partition(":")[2]
        return int(index) if index else None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, device):
            return self._number == other._number
        return self._name == other if isinstance(other, str) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._name)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"atenbind.device({self._name!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return device, (self._name,)


# The devices whose names have been used as arguments. The native module looks here first.
BY_NAME: dict[str, device] = {}


@cache
def number_of(name: str) -> int:
    """The ab_device with this name."""
    number: int = query("ab_device", lib.ab_device_parse, name.encode(errors="replace").replace(b"\0", b"\\0"))
    return number


@cache
def _name_of(number: int) -> str:
    return take_text(query("char *", lib.ab_device_to_string, number))


@cache
def from_number(number: int) -> device:
    return device(_name_of(number))
