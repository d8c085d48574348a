"""Optimisers with torch.optim's arguments, their schedules, gradient clipping and a gradient scaler."""

from atenbind.optim import lr_scheduler
from atenbind.runtime.python.training.gradients import GradScaler, clip_grad_norm_, clip_grad_value_
from atenbind.runtime.python.training.optimizer_base import Optimizer
from atenbind.runtime.python.training.optimizers import SGD, Adam, AdamW, RMSprop

__all__ = [
    "SGD", "Adam", "AdamW", "GradScaler", "Optimizer", "RMSprop", "clip_grad_norm_", "clip_grad_value_", "lr_scheduler",
]  # fmt: skip
