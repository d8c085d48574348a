"""Tells the other ranks of a race, so that they do not wait for a rank that has stopped on it but has not ended."""

from __future__ import annotations

import atexit
import json
import threading
from contextlib import suppress
from typing import Any

import torch.distributed as dist

from atenbind.generated.python import raw
from atenbind.runtime.npu.python import checks

# How long the others wait for a rank that has met a race. A program may catch the error, and go on.
PATIENCE_SECONDS = 20.0
_KEY = "atenbind race"
# The store goes when rank 0 ends, and when this rank destroys its process group.
_STORE_IS_GONE = (RuntimeError, ValueError, KeyError)


class Notices:
    """The notices in the store that all ranks share. A rank withdraws its own when it next joins a collective."""

    def __init__(self, rank: int) -> None:
        self._rank = rank
        self._lock = threading.Lock()
        self._seen, self._posted = checks.race_count(), False

    @property
    def _store(self) -> Any:
        """It is not kept, since a store that outlived its group would give the next group stale addresses."""
        return dist.distributed_c10d._get_default_store()

    def post(self) -> None:
        with self._lock, suppress(*_STORE_IS_GONE):
            if self._seen != checks.race_count() and checks.get_race_mode() == "error":
                self._seen, self._posted = checks.race_count(), True
                races = json.loads(raw.npu_account())["races"]
                self._store.set(f"{_KEY} {self._rank}", races[-1]["message"] if races else "NPU race")

    def withdraw(self) -> None:
        with self._lock, suppress(*_STORE_IS_GONE):
            self._seen = checks.race_count()
            if self._posted:
                self._posted = False
                self._store.set(f"{_KEY} {self._rank}", "")

    def read(self, ranks: list[int]) -> str:
        with suppress(*_STORE_IS_GONE):
            for rank in ranks:
                key = f"{_KEY} {rank}"
                if rank != self._rank and self._store.check([key]) and (race := self._store.get(key).decode()):
                    return f"hccl: rank {rank} has not joined since it stopped on this: {race}"
        return ""


notices: Notices | None = None
_stopping = threading.Event()


def _post_all_along() -> None:
    while not _stopping.wait(PATIENCE_SECONDS / 10):
        if notices:
            notices.post()


_poster = threading.Thread(target=_post_all_along, name="atenbind hccl races", daemon=True)


def watch(rank: int) -> None:
    global notices
    notices = Notices(rank)
    if _poster.ident is None:
        _poster.start()
        atexit.register(_stop)


def _stop() -> None:
    """A thread that came back from the store while Python is being torn down would abort the process."""
    _stopping.set()
    _poster.join()
