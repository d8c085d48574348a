"""What the targets for other languages share."""

from __future__ import annotations

import re
from collections.abc import Set

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function, Item, runtime_functions
from atenbind.codegen.abi.model import Enumeration
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.reference import notes
from atenbind.codegen.rendering import BANNER
from atenbind.runtime.support.paths import RUNTIME

_COMMENTS = {
    ".rs": "// {}",
    ".go": "// {}",
    ".java": "// {}",
    ".cs": "// {}",
    ".ml": "(* {} *)",
    ".mli": "(* {} *)",
    ".c": "/* {} */",
    ".h": "/* {} */",
    ".sh": "# {}",
    "": "; {}",
}
# The library refuses this with an error that names the argument.
_NOT_A_DEVICE = -2


def fixed_files(target: str) -> dict[str, str]:
    """The part of a package that is the same for any operators. It is kept as plain source, for the formatters."""
    folder = RUNTIME / "languages" / target
    return {
        path.relative_to(folder).as_posix(): f"{_COMMENTS[path.suffix].format(BANNER)}\n\n{path.read_text('utf-8')}"
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.suffix in _COMMENTS and not path.name.startswith(".")
    }


def safe_functions() -> list[Function]:
    return [function for function in runtime_functions() if function.is_safe]


def internal_functions() -> list[Function]:
    """Those that belong in no safe layer, but whose types let its hand-written part have a private wrapper."""
    api = runtime_api()
    untyped = {"pointer", *api.handles} - set(api.safe_handles)
    return [
        function
        for function in runtime_functions()
        if function.raw and not any(i.kind in untyped or i.consumed for i in function.arguments + function.results)
    ]


def changes_thread(function: Function) -> bool:
    """Whether it sets or uses state of the calling thread, and does not merely report it."""
    takes_handle = any(item.kind in runtime_api().handles for item in function.arguments)
    return function.thread_bound and (takes_handle or not function.results)


def remarks(function: Function) -> str:
    """What an operator's documentation says after its schema."""
    return str(notes(function.stub)) if function.stub else ""


def safe_enums() -> list[Enumeration]:
    return [enum for enum in runtime_api().enums.values() if not enum.raw]


def types_with(local_name: str) -> list[str]:
    """The handles and enums that have a function of this name, such as `to_string`."""
    return [f.group for f in runtime_functions() if f.is_method and f.local_name == local_name]


def argument_names(function: Function, reserved: Set[str]) -> dict[str, str]:
    """Each argument's name in lower case, with underscores added where that is reserved or taken."""
    namer = Namer(reserved)
    # Those in lower case already choose first, so that `l` stays `l` beside `L`.
    ordered = sorted((item.name for item in function.arguments), key=lambda name: name != name.lower())
    return {name: namer.claim(name.lower()) for name in ordered}


def title(name: str) -> str:
    """`memory_format` as `MemoryFormat`."""
    return name.title().replace("_", "")


def snake(name: str) -> str:
    """`IsContiguous` as `is_contiguous`."""
    return re.sub("(?<=.)(?=[A-Z])", "_", name).lower()


def device_number(name: str) -> int:
    """The ab_device of a default such as "npu:1"."""
    types = {member.name: member.value for member in runtime_api().enums["device"].members}
    match = re.fullmatch(r"(\w+)(?::([0-9]{1,3}))?", name)
    if not match or match[1] not in types or int(match[2] or 0) > 127:
        return _NOT_A_DEVICE
    return types[match[1]] + (int(match[2]) + 1 if match[2] else 0)


def library_fills_default(item: Item) -> bool:
    """A required scalar that is NULL gets its default from the stub."""
    return item.kind == "scalar" and not item.is_list and not item.optional
