"""The public names of `atenbind` that are operators. Their tables load when the first of them is used."""

from atenbind.generated.python import functions as _functions
from atenbind.generated.python.functions import *  # noqa: F403
from atenbind.runtime.python.functional import *  # noqa: F403
from atenbind.runtime.python.overloads import Namespace as _Namespace


def _family(prefix: str) -> _Namespace:
    names = {name.removeprefix(f"{prefix}_"): name for name in _functions.__all__ if name.startswith(f"{prefix}_")}
    return _Namespace(f"function of {prefix}", names, lambda short, name: getattr(_functions, name))


fft, linalg, special = _family("fft"), _family("linalg"), _family("special")
