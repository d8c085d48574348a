"""Bindings for every PyTorch operator, and a simulated Ascend NPU to run them on.

Names load on first use, which builds the native library if need be: the command line must work while that library or
the generated code is missing or broken.
"""

import builtins as _builtins
import importlib.util as _imports
import sys as _sys
import typing as _typing
from importlib import import_module as _import

from atenbind.runtime.support.errors import (
    BufferError as BufferError,
    BuildError as BuildError,
    CaptureError as CaptureError,
    Error as Error,
    IndexError as IndexError,
    LinAlgError as LinAlgError,
    NotImplementedError as NotImplementedError,
    OutOfMemoryError as OutOfMemoryError,
    OverflowError as OverflowError,
    RaceError as RaceError,
    TypeError as TypeError,
    UnavailableError as UnavailableError,
    ValueError as ValueError,
)

__version__ = "0.1.0"

if _typing.TYPE_CHECKING:
    from atenbind import npu as npu, torch_npu as torch_npu
    from atenbind.runtime.python.api import *  # noqa: F403
else:

    def _names() -> set[str]:
        errors = (name for name in vars(_sys.modules[__name__]) if name.endswith("Error"))
        return {*errors, *(name for name in vars(_import("atenbind.runtime.python.api")) if not name.startswith("_"))}

    def __getattr__(name: str) -> object:
        if name == "__all__":
            # `import *` leaves the importer's own sqrt and the built-in sum alone.
            functions = map(_import, ("atenbind.generated.python.functions", "atenbind.runtime.python.functional"))
            return sorted(_names().difference(vars(_builtins), *(module.__all__ for module in functions)))
        if name.isidentifier() and not name.startswith("_"):
            if _imports.find_spec(f"{__name__}.{name}"):
                return _import(f"{__name__}.{name}")
            if hasattr(api := _import("atenbind.runtime.python.api"), name):
                # Kept, as an import keeps a submodule.
                setattr(_sys.modules[__name__], name, getattr(api, name))
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*_names(), "npu", "__version__"})
