"""Bindings for every PyTorch operator, and a simulated Ascend NPU to run them on.

Names load on first use: the command line must work while the generated code is missing or broken.
"""

import importlib.util as _imports
import typing as _typing

__version__ = "0.1.0"

if _typing.TYPE_CHECKING:
    from atenbind import npu as npu, torch_npu as torch_npu
    from atenbind.runtime.python.api import *  # noqa: F403
else:

    def _api() -> dict[str, object]:
        from atenbind.runtime.python import api

        return {name: value for name, value in vars(api).items() if not name.startswith("_")}

    def __getattr__(name: str) -> object:
        import builtins
        import importlib

        if name == "__all__":
            return [public for public in _api() if not hasattr(builtins, public)]
        if name.isidentifier() and not name.startswith("_"):
            if _imports.find_spec(f"{__name__}.{name}"):
                return importlib.import_module(f"{__name__}.{name}")
            if name in _api():
                return globals().setdefault(name, _api()[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*_api(), "npu", "__version__"})
