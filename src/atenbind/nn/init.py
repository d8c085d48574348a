"""The initialisers of torch.nn.init. Each fills its tensor in place, outside the graph, and returns it."""

from atenbind.runtime.python import api as _api  # noqa: F401
from atenbind.runtime.python.training.nn.initialisers import *  # noqa: F403
from atenbind.runtime.python.training.nn.initialisers import __all__ as __all__
