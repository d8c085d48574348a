"""Custom functions, gradients as results, and anomaly detection."""

from atenbind.runtime.python.api import grad
from atenbind.runtime.python.switches import detect_anomaly, set_detect_anomaly
from atenbind.runtime.python.training.functions import Function, FunctionCtx

__all__ = ["Function", "FunctionCtx", "detect_anomaly", "grad", "set_detect_anomaly"]
