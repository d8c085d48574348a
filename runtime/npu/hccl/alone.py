"""Runs one rank of a job without the others, which are taken to hold what this one holds."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlparse

import torch.distributed as dist

from atenbind.runtime.support import errors


def is_alone() -> bool:
    """`atenbind run --fit --ranks N` sets this."""
    return os.environ.get("ATENBIND_NPU_ALONE") == "1" and os.environ.get("ATENBIND_NPU_VALUES") == "off"


def _meet_nobody(url: str, **options: Any) -> Iterator[tuple[dist.Store, int, int]]:
    query = dict(parse_qsl(urlparse(url).query))
    rank, size = (int(query.get(name) or os.environ[name.upper()]) for name in ("rank", "world_size"))
    yield dist.HashStore(), rank, size


def refuse_on_host(*arguments: Any) -> None:
    raise errors.NotImplementedError("with --ranks the other ranks do not run, so a collective needs npu tensors")


def install() -> None:
    # Gloo then connects to a rank only when it first sends to it.
    os.environ["TORCH_GLOO_LAZY_INIT"] = "1"
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    handlers = importlib.import_module("torch.distributed.rendezvous")._rendezvous_handlers
    handlers.update(dict.fromkeys(handlers, _meet_nobody))
