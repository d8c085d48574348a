"""The TestCase that torch_npu's users derive from."""

from __future__ import annotations

import inspect
import numbers
import os
import random
import re
import unittest
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

# Importing torch's helpers would otherwise forbid every later assignment to a flag of torch.backends.
with getattr(torch.backends, "__allow_nonbracketed_mutation")():
    from torch.testing._internal import common_utils

from atenbind.runtime.npu.torch_npu.testing.utilities import set_npu_device

_SEED = 666
_HALVES = (torch.float16, torch.bfloat16)


def run_tests() -> None:
    unittest.main()


def _is_numeric(value: object) -> bool:
    """Whether a tensor can hold it: not text, a Fraction or an integer beyond 64 bits."""
    if isinstance(value, np.ndarray | np.generic | numbers.Number):
        return np.asarray(value).dtype.kind in "biufc"
    return isinstance(value, torch.Tensor)


def _on_cpu(value: Any) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        return torch.from_numpy(np.array(value))
    value = value.detach().cpu()
    return value if value.layout == torch.strided else value.to_dense()


def _widened(x: torch.Tensor, y: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    dtype = torch.complex128 if x.is_complex() or y.is_complex() else torch.float64
    return x.to(dtype), y.to(dtype)


def _distance(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """|x - y|: 0 where both are NaN or the same infinity, and infinite where only one is NaN."""
    x, y = _widened(x, y)
    same = (x == y) | (x.isnan() & y.isnan())
    return (x - y).abs().nan_to_num(torch.inf, torch.inf).masked_fill(same, 0)


def _is_whole(tensor: torch.Tensor) -> bool:
    return not (tensor.is_floating_point() or tensor.is_complex())


class TestCase(common_utils.TestCase):
    """PyTorch's TestCase, with torch_npu's comparisons.

    Each test starts from the same seeds. The comparisons take tensors on any device, arrays, and nests of them.
    """

    _precision = 1e-5
    exact_dtype = False

    def __init__(self, method_name: str = "runTest", **kwargs: str) -> None:
        # pytest passes unittest's own spelling, methodName.
        super().__init__(**({"method_name": method_name} | kwargs))

    @classmethod
    def setUpClass(cls) -> None:
        cls.npu_device = set_npu_device()

    def setUp(self) -> None:
        super().setUp()
        seed = int(os.environ.get("SEED", _SEED))
        torch.manual_seed(seed)
        np.random.seed(seed)
        random.seed(seed)

    def _require(self, holds: object, fault: str, message: str | None) -> None:
        if not holds:
            self.fail(f"{fault} : {message}" if message else fault)

    def _require_none(self, wrong: torch.Tensor, x: torch.Tensor, y: torch.Tensor, message: str | None) -> None:
        if wrong.any():
            at = tuple(wrong.nonzero()[0].tolist())
            first = f"first at {at}: {x[at].item()} != {y[at].item()}"
            self._require(False, f"{int(wrong.sum())} of {wrong.numel()} elements differ, {first}", message)

    def assertRtolEqual(
        self,
        x: Any,
        y: Any,
        prec: float = 1e-4,
        prec16: float = 1e-3,
        auto_trans_dtype: bool = False,
        message: str | None = None,
    ) -> None:
        """Shapes, dtypes and NaNs must agree. The fraction of elements that differ may be at most the tolerance.

        The tolerance is absolute or relative. bfloat16 has torch.allclose's rule.
        """
        if isinstance(x, list | tuple) and isinstance(y, list | tuple):
            self._require(len(x) == len(y), f"lengths differ: {len(x)} != {len(y)}", message)
            for pair in zip(x, y, strict=True):
                self.assertRtolEqual(pair[0], pair[1], prec, prec16, auto_trans_dtype, message)
            return
        if x is None or y is None:
            self._require(x is y, "only one value is None", message)
            return
        if isinstance(x, torch.Tensor) and isinstance(y, list | tuple):
            y = torch.tensor(y, dtype=x.dtype)
        elif isinstance(y, torch.Tensor) and isinstance(x, list | tuple):
            x = torch.tensor(x, dtype=y.dtype)
        x, y = _on_cpu(x), _on_cpu(y)
        if auto_trans_dtype:
            x = x.to(y.dtype)
        self._require(x.shape == y.shape, f"shapes differ: {tuple(x.shape)} != {tuple(y.shape)}", message)
        self._require(x.dtype == y.dtype, f"dtypes differ: {x.dtype} != {y.dtype}", message)
        tolerance = prec16 if x.dtype in _HALVES else prec
        if x.dtype in (torch.bool, torch.bfloat16):
            self._require_none(~torch.isclose(x, y, tolerance, tolerance), x, y, message)
            return
        self._require_none(x.isnan() != y.isnan(), x, y, message)
        magnitude = torch.maximum(*(value.abs() for value in _widened(x, y))).nan_to_num(1, 1).clamp(min=1)
        wrong = _distance(x, y) > tolerance * magnitude
        if wrong.sum() > tolerance * wrong.numel():
            self._require_none(wrong, x, y, message)

    def assertEqual(
        self,
        x: Any,
        y: Any,
        prec: Any = None,
        message: str = "",
        allow_inf: bool = False,
        exact_dtype: bool | None = None,
        **options: Any,
    ) -> None:
        """Numbers are within `prec` of each other. Infinities are an error unless `allow_inf`.

        With any of PyTorch's own keywords, such as `atol` and `rtol`, the comparison is PyTorch's.
        """
        if options:
            exact = self.exact_dtype if exact_dtype is None else exact_dtype
            tolerance = {"atol": prec, "rtol": 0} if isinstance(prec, int | float) else {}
            super().assertEqual(x, y, **{"msg": message or None, "exact_dtype": exact, **tolerance, **options})
            return
        if isinstance(prec, str):
            prec, message = None, prec
        prec = self.precision if prec is None else prec
        if _is_numeric(x) and _is_numeric(y):
            arrays = [isinstance(value, torch.Tensor | np.ndarray) for value in (x, y)]
            x, y = _on_cpu(x), _on_cpu(y)
            if not all(arrays):
                x, y = x.squeeze(), y.squeeze()
            elif self.exact_dtype if exact_dtype is None else exact_dtype:
                self._require(x.dtype == y.dtype, f"dtypes differ: {x.dtype} != {y.dtype}", message)
            self._require(x.shape == y.shape, f"shapes differ: {tuple(x.shape)} != {tuple(y.shape)}", message)
            self._require(allow_inf or not x.isinf().any(), "there is an infinity, and allow_inf is False", message)
            exact = _is_whole(x) and _is_whole(y) and prec < 1
            self._require_none(x != y if exact else _distance(x, y) > prec, x, y, message)
        elif isinstance(x, Mapping) and isinstance(y, Mapping):
            unittest.TestCase.assertEqual(self, set(x), set(y), message)
            self.assertEqual(list(x.values()), [y[key] for key in x], prec, message, allow_inf, exact_dtype)
        elif all(isinstance(value, Iterable) and not isinstance(value, str | bytes | Set) for value in (x, y)):
            x, y = list(x), list(y)
            self._require(len(x) == len(y), f"lengths differ: {len(x)} != {len(y)}", message)
            for pair in zip(x, y, strict=True):
                self.assertEqual(pair[0], pair[1], prec, message, allow_inf, exact_dtype)
        else:
            unittest.TestCase.assertEqual(self, x, y, message or None)

    def assertNotEqual(self, x: Any, y: Any, prec: Any = None, message: str = "") -> None:
        if isinstance(prec, str):
            prec, message = None, prec
        try:
            self.assertEqual(x, y, prec, allow_inf=True)
        except self.failureException:
            return
        self._require(False, f"{x} == {y}", message)

    def assertAlmostEqual(
        self, x: Any, y: Any, places: Any = None, msg: Any = None, delta: Any = None, allow_inf: bool | None = None
    ) -> None:
        self.assertEqual(x, y, delta if places is None else 10**-places, msg or "", bool(allow_inf))

    def assertTensorsSlowEqual(self, x: Any, y: Any, prec: float | None = None, message: str = "") -> None:
        self.assertEqual(x, y, prec, message)

    def genSparseTensor(
        self, size: Any, sparse_dim: int, nnz: int, is_uncoalesced: bool, device: Any = "cpu", dtype: Any = torch.float
    ) -> Any:
        return super().genSparseTensor(size, sparse_dim, nnz, is_uncoalesced, device, dtype)

    def safeCoalesce(self, t: torch.Tensor) -> torch.Tensor:
        """`t.coalesce()`, checked: the same values, and each index once, in order."""
        coalesced = t.coalesce()
        self.assertEqual(coalesced.to_dense(), t.to_dense())
        self.assertEqual(coalesced.indices().T.tolist(), sorted({*map(tuple, t._indices().T.tolist())}))
        return coalesced

    def safeToDense(self, t: torch.Tensor) -> torch.Tensor:
        return self.safeCoalesce(t).to_dense()

    def assertWarns(self, call_fn: Any, msg: Any = "") -> Any:
        """Calling `call_fn` warns. Given a category instead, it is unittest's context manager."""
        if isinstance(call_fn, type | tuple):
            return super().assertWarns(call_fn, msg=msg or None)
        with warnings.catch_warnings(record=True, action="always") as caught:
            call_fn()
        self._require(caught, "there was no warning", msg)
        return None

    def assertNotWarn(self, call_fn: Callable[[], object], msg: str = "") -> None:
        with warnings.catch_warnings(record=True, action="always") as caught:
            call_fn()
        self._require(not caught, f"there were warnings: {[str(each.message) for each in caught]}", msg)

    @contextmanager
    def maybeWarnsRegex(self, category: type[Warning], regex: str = "") -> Iterator[None]:
        """A context that may warn, but only in this way."""
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
        for each in caught:
            allowed = issubclass(each.category, category) and re.search(regex, str(each.message))
            self._require(allowed, f"unexpected {each.category.__name__}: {each.message}", None)

    def assertExpected(self, s: str, subname: str | None = None) -> None:
        """The text equals a file in `expect/` beside the test. With EXPECTTEST_ACCEPT=1 it is written there instead."""
        name = f"{type(self).__name__}.{self._testMethodName}{f'-{subname}' if subname else ''}.expect"
        path = Path(inspect.getfile(type(self))).parent / "expect" / name
        if os.environ.get("EXPECTTEST_ACCEPT") == "1":
            path.parent.mkdir(exist_ok=True)
            path.write_text(s, encoding="utf-8")
        self._require(path.exists(), f"{path} does not exist: run with EXPECTTEST_ACCEPT=1 to write it", None)
        self.assertMultiLineEqual(path.read_text(encoding="utf-8"), s)

    def assertExpectedRaises(
        self, exc_type: type[Exception], call_fn: Callable[..., object], *args: Any, **kwargs: Any
    ) -> None:
        subname = kwargs.pop("subname", None)
        with self.assertRaises(exc_type) as raised:
            call_fn(*args, **kwargs)
        self.assertExpected(str(raised.exception), subname)
