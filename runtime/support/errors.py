"""`ab.Error` and its subclasses, each also the built-in exception that callers would catch."""

from __future__ import annotations

import builtins


class Error(RuntimeError):
    """Any failure. `operator` names the operator or runtime function, where there is one."""

    operator: str | None = None


class ValueError(Error, builtins.ValueError):
    pass


class TypeError(Error, builtins.TypeError):
    pass


class IndexError(Error, builtins.IndexError):
    pass


class OverflowError(ValueError, builtins.OverflowError):
    """A number does not fit its C type."""


class BufferError(Error, builtins.BufferError):
    """A tensor cannot be shared through DLPack."""


class NotImplementedError(Error, builtins.NotImplementedError):
    pass


class OutOfMemoryError(Error, MemoryError):
    pass


class UnavailableError(Error):
    """The operator, device or library is not there in this installation."""


class RaceError(Error):
    """Two streams used the same memory with no synchronisation between them."""


class CaptureError(Error):
    """Something that graph capture does not allow."""


class LinAlgError(Error):
    """A matrix is singular, not positive definite, or the like."""


class BuildError(Error):
    """The native library could not be built."""


# By ab_error_kind.
KINDS: dict[int, type[Error]] = {
    1: Error,
    2: ValueError,
    3: TypeError,
    4: IndexError,
    5: NotImplementedError,
    6: OutOfMemoryError,
    7: UnavailableError,
    8: RaceError,
    9: CaptureError,
    10: LinAlgError,
}
