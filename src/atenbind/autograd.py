"""Custom functions, and gradients as results."""

from atenbind.runtime.python.api import grad
from atenbind.runtime.python.training.functions import Function, FunctionCtx

__all__ = ["Function", "FunctionCtx", "grad"]
