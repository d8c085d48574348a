"""libtorch's switches for the whole process, under torch's names."""

from __future__ import annotations

from typing import Any

from atenbind.generated.python import raw
from atenbind.generated.python.enums import BackendFlag


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Has every operator use an algorithm that repeats its results, and fail, or else warn, if it has none."""
    raw.use_deterministic_algorithms(mode, warn_only)


def are_deterministic_algorithms_enabled() -> bool:
    return raw.deterministic_algorithms()[0]


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    return raw.deterministic_algorithms()[1]


def is_anomaly_enabled() -> bool:
    return raw.get_detect_anomaly()[0]


class detect_anomaly:
    """Inside it, a derivative that gives NaN is an error, with a warning of where its operator was called."""

    def __init__(self, check_nan: bool = True) -> None:
        self._check_nan = check_nan
        self._replaced: list[tuple[bool, bool]] = []

    def __enter__(self) -> None:
        before = raw.get_detect_anomaly()
        raw.set_detect_anomaly(True, self._check_nan)
        self._replaced.append(before)

    def __exit__(self, *exception: object) -> None:
        raw.set_detect_anomaly(*self._replaced.pop())


class set_detect_anomaly:
    """Turns anomaly detection on or off at once; as a context manager, only for its body."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        self._replaced = raw.get_detect_anomaly()
        raw.set_detect_anomaly(mode, check_nan)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        raw.set_detect_anomaly(*self._replaced)


def _flag(flag: BackendFlag) -> Any:
    return property(lambda self: raw.get_backend_flag(flag), lambda self, enabled: raw.set_backend_flag(flag, enabled))


# With no attributes of their own, these refuse a misspelt switch.
class _Cudnn:
    __slots__ = ()
    enabled: bool = _flag(BackendFlag.CUDNN_ENABLED)
    benchmark: bool = _flag(BackendFlag.CUDNN_BENCHMARK)
    deterministic: bool = _flag(BackendFlag.CUDNN_DETERMINISTIC)
    allow_tf32: bool = _flag(BackendFlag.CUDNN_ALLOW_TF32)


class _Matmul:
    __slots__ = ()
    allow_tf32: bool = _flag(BackendFlag.CUDA_MATMUL_ALLOW_TF32)


class _Cuda:
    __slots__ = ()
    matmul = _Matmul()


class _Backends:
    __slots__ = ()
    cudnn = _Cudnn()
    cuda = _Cuda()


backends = _Backends()
