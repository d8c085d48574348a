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
from types import MethodType, ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor


class WrongTypeError(errors.TypeError):
    """Raised before anything is called, so another overload can be tried."""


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


def _exception(kind: int, message: bytes, operator: bytes) -> errors.Error:
    exception = errors.KINDS.get(kind, errors.Error)(message.decode(errors="replace"))
    exception.operator = operator.decode(errors="replace")
    return exception


def _warn(message: bytes) -> None:
    """From the line that called us, as filters and readers expect."""
    frame, level = sys._getframe(), 1
    while frame.f_back and _OUR_MODULES.match(frame.f_globals.get("__name__", "")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message.decode(errors="replace"), UserWarning, level)


_OUR_MODULES = re.compile(r"atenbind\.(runtime|generated)\.|_atenbind_bindings_|.*\bpython\.stubs$")
_BUILT_IN = ensure_built()
if TYPE_CHECKING:
    from atenbind.runtime.python import extension as extension
else:
    extension = _import(_BUILT_IN, "_atenbind_native")
extension.use_errors(_exception, WrongTypeError)
extension.use_warnings(_warn)
_cffi = _import(_BUILT_IN, "_atenbind_glue")
lib, ffi = _cffi.lib, _cffi.ffi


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


def adopt(handle: Any) -> Tensor:
    """The Tensor that owns an ab_tensor from `lib`; None for NULL."""
    tensor: Tensor = extension.adopt_tensor(address_of(handle))
    return tensor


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


BUILT_IN = Library(_BUILT_IN.bindings, os.fsencode(_BUILT_IN.loadable), lib)


@cache
def library_of(module_file: str) -> Library:
    """That of the bindings which this generated module belongs to, built and loaded."""
    bindings = Path(os.path.realpath(module_file)).parent.parent
    if bindings == _BUILT_IN.bindings:
        return BUILT_IN
    extension.skip_files(os.fsencode(os.path.join(os.path.dirname(module_file), "")))
    build = ensure_built(bindings)
    path = os.fsencode(build.loadable)
    check(lib.ab_load_library(path))
    return Library(bindings, path, _import(build, "_atenbind_glue").lib)


@cache
def _stale_symbols(module_file: str) -> set[str]:
    """Wrappers of that release have no checksums, but each has its schema as its docstring."""
    # Late, since they would slow every start.
    import ast
    import json

    index = json.loads((library_of(module_file).bindings / "c" / "schemas.json").read_bytes())
    built = {name: schema for schemas in index["files"].values() for name, schema in schemas.items()}
    wrapped = re.findall(r"^def (\w+)\(.*\n    (.*)", Path(module_file).read_text(encoding="utf-8"), re.MULTILINE)
    return {f"ab_{name}" for name, doc in wrapped if name in built and ast.literal_eval(doc) != built[name]}


def stub_table(module_file: str, shapes: dict[str, str]) -> Any:
    """For the wrappers that release 0.1.0 generated: a function for each symbol, found by its first call."""
    table = ModuleType(module_file)

    def first_call(symbol: str, *arguments: object) -> object:
        library = library_of(module_file)
        if symbol in _stale_symbols(module_file):
            raise errors.UnavailableError(
                f"{symbol} has another form in the library than in the Python bindings in {library.bindings}: "
                "generate the c and python targets together"
            )
        glue, address = getattr(library.glue, shapes[symbol]), library.address(symbol)

        def call(*arguments: object) -> object:
            extension.follow_task()
            return glue(address, *arguments)

        vars(table)[symbol] = call
        return call(*arguments)

    vars(table).update({symbol: MethodType(first_call, symbol) for symbol in shapes})
    return table
