"""Schedules of the learning rate, with the arguments and the saved state of torch.optim.lr_scheduler."""

from atenbind.runtime.python import api as _api  # noqa: F401
from atenbind.runtime.python.training.schedules import *  # noqa: F403
from atenbind.runtime.python.training.schedules import __all__ as __all__
