"""Layers with the names, arguments and state dicts of torch.nn."""

from atenbind.nn import init as init
from atenbind.runtime.python.training.nn.activations import *  # noqa: F403
from atenbind.runtime.python.training.nn.containers import *  # noqa: F403
from atenbind.runtime.python.training.nn.module import Module as Module, Parameter as Parameter
from atenbind.runtime.python.training.nn.sequences import *  # noqa: F403
from atenbind.runtime.python.training.nn.weighted import *  # noqa: F403
from atenbind.runtime.python.training.nn.windows import *  # noqa: F403
