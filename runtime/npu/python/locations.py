"""Has the simulator's messages name the user's line: the innermost that is not ours, torch's or Triton's."""

from __future__ import annotations

import atexit
import contextlib
import os
from importlib.machinery import PathFinder

from atenbind.generated.python import raw
from atenbind.runtime.python.native import BUILD, import_extension


def install() -> None:
    extension = import_extension(BUILD, "_atenbind_locations")
    packages = filter(None, map(PathFinder.find_spec, ("torch", "triton")))
    ours = __file__.removesuffix(os.path.join("runtime", "npu", "python", "locations.py"))
    folders = [os.path.join(folder, "") for spec in packages for folder in spec.submodule_search_locations or ()]
    for prefix in (ours, contextlib.__file__, "<frozen ", *folders):
        extension.skip_files(os.fsencode(prefix))
    raw.npu_set_locator(extension.locator_address(), None)
    # The library outlives the interpreter, and must not read a finalised one.
    atexit.register(raw.npu_set_locator, None, None)
