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
from atenbind.runtime.support.hooks import on_npu_start as _on_npu_start

__version__ = "0.2.0"

_on_npu_start.append(lambda: _import("atenbind.runtime.npu.activation"))

if _typing.TYPE_CHECKING:
    from atenbind import (
        autograd as autograd,
        distributed as distributed,
        nn as nn,
        npu as npu,
        optim as optim,
        profiler as profiler,
        torch_npu as torch_npu,
    )
    from atenbind.generated.python.operators import ops as ops
    from atenbind.runtime.python.api import *  # noqa: F403
    from atenbind.runtime.python.operations import *  # noqa: F403
else:
    _API, _OPERATIONS = "atenbind.runtime.python.api", "atenbind.runtime.python.operations"

    def _names(*modules: str) -> set[str]:
        errors = (name for name in vars(_sys.modules[__name__]) if name.endswith("Error"))
        return {"ops", *errors, *(name for path in modules for name in vars(_import(path)) if not name.startswith("_"))}

    def __getattr__(name: str) -> object:
        if name == "__all__":
            # `import *` leaves the importer's own sqrt and the built-in sum alone.
            return sorted(_names(_API).difference(vars(_builtins)))
        if name.isidentifier() and not name.startswith("_"):
            if _imports.find_spec(f"{__name__}.{name}"):
                return _import(f"{__name__}.{name}")
            for module in map(_import, (_API, "atenbind.generated.python.operators" if name == "ops" else _OPERATIONS)):
                if hasattr(module, name):
                    # Kept, as an import keeps a submodule.
                    setattr(_sys.modules[__name__], name, getattr(module, name))
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(
            {*_names(_API, _OPERATIONS), "autograd", "distributed", "nn", "npu", "optim", "profiler", "__version__"}
        )
