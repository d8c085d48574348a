"""The native code. Importing this builds it if need be, and loads it.

`extension` is our own module (see extension.pyi). `lib` and `ffi` are cffi's view of the runtime API, for the few
things that the wrappers of `atenbind.generated.python.raw` cannot do: `check(lib.ab_manual_seed(1))`.
"""

from __future__ import annotations

import importlib.util
import os
import re
import sys
import warnings
from collections.abc import Callable
from functools import cache
from importlib.machinery import ExtensionFileLoader
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.support import errors


class WrongTypeError(errors.TypeError):
    """Raised before anything is called, so another overload can be tried."""


def import_extension(build: Build, name: str) -> ModuleType:
    path = str(build.extension(name))
    # Qualify the name with the build's folder, since every build has a module called _atenbind_glue.
    loader = ExtensionFileLoader(f"_{build.folder.name}.{name}", path)
    spec = importlib.util.spec_from_loader(loader.name, loader, origin=path)
    assert spec is not None
    try:
        return importlib.util.module_from_spec(spec)
    except ImportError as fault:
        raise errors.BuildError(
            f"cannot load the native library ({fault}): delete {build.folder} to rebuild it"
        ) from None


def _exception(kind: int, message: bytes, operator: bytes) -> errors.Error:
    exception = errors.KINDS[_KIND_NAMES.get(kind, "runtime")](message.decode(errors="replace"))
    exception.operator = operator.decode(errors="replace")
    return exception


def _warn(message: bytes) -> None:
    """Attributes the warning to the user's calling line, as warning filters and readers expect."""
    frame, level = sys._getframe(), 1
    while frame.f_back and _OUR_MODULES.match(frame.f_globals.get("__name__", "")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message.decode(errors="replace"), UserWarning, level)


_OUR_MODULES = re.compile(r"atenbind\.(runtime|generated)\.|_atenbind_bindings_|.*\bpython\.stubs$")
BUILD = ensure_built()
# A CUDA wheel's own copies come first, before another library can pull in a toolkit's of the same name.
if _preloaded := [*BUILD.torch.pinned, *([] if BUILD.finds_libtorch else [BUILD.torch.lib / "libtorch.so"])]:
    import ctypes

    for _path in _preloaded:
        ctypes.CDLL(str(_path))
if TYPE_CHECKING:
    from atenbind.runtime.python import extension as extension
else:
    extension = import_extension(BUILD, "_atenbind_native")
extension.use_errors(_exception, WrongTypeError)
extension.use_warnings(_warn)
_cffi = import_extension(BUILD, "_atenbind_glue")
lib, ffi = _cffi.lib, _cffi.ffi
_KIND_NAMES = {getattr(lib, f"AB_ERROR_{name.upper()}"): name for name in errors.KINDS}


def check(error: Any) -> None:
    """Raises what a function of `lib` returned, unless that is NULL."""
    if error:
        extension.raise_error(address_of(error))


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


class Library(NamedTuple):
    """A loaded library, and cffi's functions that call into it."""

    bindings: Path
    path: bytes
    glue: Any

    def address(self, symbol: str) -> int:
        if address := extension.find_symbol(self.path, symbol):
            return address
        raise errors.UnavailableError(f"{symbol} is not in the library: generate the c and python targets together")

    def check_forms(self, forms: bytes) -> None:
        """Raises UnavailableError if a symbol means something else to the library than these checksums say."""
        function = ffi.cast(ffi.typeof(lib.ab_check_forms), self.address("ab_check_forms"))
        check(function(os.fsencode(f"the Python bindings in {self.bindings}"), forms))


BUILT_IN = Library(BUILD.bindings, os.fsencode(BUILD.loadable), lib)


@cache
def library_of(module_file: str) -> Library:
    """Returns the library of the bindings that this generated module belongs to, building it if need be."""
    bindings = Path(os.path.realpath(module_file)).parent.parent
    if bindings == BUILD.bindings:
        return BUILT_IN
    build = ensure_built(bindings)
    path = os.fsencode(build.loadable)
    check(lib.ab_load_library(path))
    return Library(bindings, path, import_extension(build, "_atenbind_glue").lib)
