"""Calls mylib::scale from Python. The argument is the folder that `make` filled."""

import sys
from pathlib import Path

import atenbind as ab

build = Path(sys.argv[1])
ab.load_library(build / "libmylib.so")
bindings = ab.load_bindings(build / "bindings")

x = ab.tensor([1.0, 2.0, 3.0])
print("from Python:", bindings.ops.mylib.scale(x, shift=x).tolist())
