"""The native library, built and loaded by the first call that needs it.

`lib` has the hand-written C API and `ffi` its types: `check(lib.ab_manual_seed(1))`.
"""

from __future__ import annotations

import importlib.util
import os
import threading
from collections.abc import Callable
from functools import cache
from importlib.machinery import ExtensionFileLoader
from pathlib import Path
from types import MethodType, ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

_lock = threading.RLock()


class _Runtime(NamedTuple):
    build: Build
    api: ModuleType
    handle: ModuleType


_runtime: _Runtime | None = None


def _load() -> _Runtime:
    global _runtime
    if _runtime is None:
        # These import this module.
        from atenbind.runtime.python import arguments, owners, results
        from atenbind.runtime.python.npu import collector, plain_torch
        from atenbind.runtime.python.tensor import Tensor

        with _lock:
            if _runtime is None:
                build = ensure_built()
                api, handle = _import(build, "_atenbind_api"), _import(build, "_atenbind_handle")
                shortcuts = _import(build, "_atenbind_shortcuts")
                slot = vars(owners.TensorBase)["_handle"]
                handle.bind(Tensor, slot, raise_error)
                shortcuts.bind(Tensor, slot)
                arguments.go_native(shortcuts)
                results.go_native(handle)
                _runtime = _Runtime(build, api, handle)
                collector.install()
                plain_torch.install()
    return _runtime


def _import(build: Build, name: str) -> ModuleType:
    path = str(build.extension(name))
    # Under the folder's name too: every build has a module called _atenbind_glue.
    loader = ExtensionFileLoader(f"_{build.folder.name}.{name}", path)
    spec = importlib.util.spec_from_loader(loader.name, loader, origin=path)
    assert spec is not None
    try:
        return importlib.util.module_from_spec(spec)
    except ImportError as fault:
        raise errors.BuildError(
            f"cannot load the native library ({fault}): delete {build.folder} to rebuild it"
        ) from None


def _lazy(find: Callable[[str], Any]) -> Any:
    """An object that finds each attribute once, on first use. A module, since Python reads those fastest."""
    module = ModuleType(__name__)

    def missing(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = vars(module)[name] = find(name)
        return value

    vars(module)["__getattr__"] = missing
    return module


lib = _lazy(lambda name: getattr(_load().api.lib, name))
ffi = _lazy(lambda name: getattr(_load().api.ffi, name))
capsules = _lazy(lambda name: getattr(_import(_load().build, "_atenbind_capsule"), name))
handles = _lazy(lambda name: getattr(_load().handle, name))


def raise_error(address: int) -> NoReturn:
    """Raises the ab_error at this address, and frees it."""
    error = ffi.cast("ab_error *", address)
    exception = errors.KINDS.get(lib.ab_error_get_kind(error), errors.Error)(text(lib.ab_error_message(error)))
    exception.operator = text(lib.ab_error_operator(error))
    lib.ab_error_free(error)
    try:
        raise exception
    finally:
        # Or this frame and the exception would form a cycle, and hold the caller's tensors until a collection.
        del exception


def check(error: Any) -> None:
    """Raises what a function of `lib` returned, unless that is NULL."""
    if error:
        raise_error(address_of(error))


def query(c_type: str, function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function of `lib` whose one result, of this C type, comes through its first parameter."""
    result = ffi.new(c_type + "*")
    check(function(result, *arguments))
    return result[0]


def text(pointer: Any) -> str:
    data: bytes = ffi.string(pointer)
    return data.decode(errors="replace")


def take_text(pointer: Any) -> str:
    """A string that a call returned, which is then freed."""
    try:
        return text(pointer)
    finally:
        lib.ab_list_free(pointer)


def address_of(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def adopt(handle: Any) -> Tensor:
    """The Tensor that owns an ab_tensor from `lib`; None for NULL."""
    tensor: Tensor = handles.adopt(address_of(handle))
    return tensor


def stub_table(module_file: str, shapes: dict[str, str]) -> Any:
    """The `_c` of a generated module: a function for each symbol, which its first call replaces with the real one.

    A module with no `__getattr__`, holding bound methods: the fastest lookup and partial application that Python has.
    """
    table = ModuleType(module_file)

    def first_call(symbol: str, *arguments: object) -> object:
        glue, library = _open(module_file)
        address = glue.find_symbol(library, symbol.encode())
        if not address:
            raise errors.UnavailableError(f"{symbol} is not in the library: generate the c and python targets together")
        function = vars(table)[symbol] = MethodType(getattr(glue, shapes[symbol]), address)
        return function(*arguments)

    vars(table).update({symbol: MethodType(first_call, symbol) for symbol in shapes})
    return table


@cache
def _open(module_file: str) -> tuple[Any, int]:
    """The glue and the library of the bindings that this generated module belongs to."""
    bindings, built_in = Path(os.path.realpath(module_file)).parent.parent, _load().build
    build = built_in if bindings == built_in.bindings else ensure_built(bindings)
    path = os.fsencode(build.library)
    check(lib.ab_load_library(path))
    glue = _import(build, "_atenbind_glue").lib
    return glue, glue.open_library(path)
