"""Batches over tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from atenbind.generated.python import raw
from atenbind.runtime.python.generators import Generator
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.support import errors


class batches:
    """Gives a tuple of each tensor's rows for each batch. Each loop over it is an epoch, with an order of its own.

    Of `world_size` processes, each gets its own share of the rows. To shuffle, they need generators with the same seed.
    """

    def __init__(
        self,
        tensors: Sequence[Tensor],
        batch_size: int,
        shuffle: bool = False,
        drop_last: bool = False,
        generator: Generator | None = None,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        if isinstance(tensors, Tensor):
            raise errors.TypeError("argument 'tensors' must be a list of Tensors: write [tensor] for one")
        self._epoch = partial(
            raw.batches_new, list(tensors), batch_size, drop_last=drop_last, rank=rank, world_size=world_size
        )
        self._shuffle, self._generator = shuffle, generator
        # Unshuffled, so that counting draws no random numbers.
        self._count = raw.batches_count(self._epoch())

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[tuple[Tensor, ...]]:
        epoch = self._epoch(shuffle=self._shuffle, generator=self._generator)
        return (tuple(raw.batches_get(epoch, index)) for index in range(raw.batches_count(epoch)))
