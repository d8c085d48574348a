"""The library exports what the headers declare, nothing else, and everything that it ever did."""

import ctypes
import json
import re

from support import atenbind, c_flags, run
from symbols import RELEASED, current, manifest

from atenbind.runtime.support.paths import GENERATED


def library():
    return atenbind("config", "--library").stdout.strip()


def test_the_library_exports_exactly_the_headers_functions():
    header = run("cc", "-E", "-P", *c_flags()[:2], "-", input="#include <atenbind.h>").stdout
    declared = set(re.findall(r"\b(ab_\w+)\(", header))
    # Defined in the header itself, to check the forms that a program was compiled with.
    declared.remove("ab_require_header_forms")
    exported = {line.split()[-1] for line in run("nm", "-D", "--defined-only", library()).stdout.splitlines()}
    # The one function that ab_load_library looks for in a library of further stubs.
    exported.remove("ab_private_attach")
    assert exported == declared == {function["symbol"] for function in manifest()["functions"]}
    assert len({symbol for symbol in declared if symbol.startswith("ab_aten_")}) >= 3101


def test_every_symbol_that_python_names_resolves():
    loaded = ctypes.CDLL(library())
    sources = "".join(path.read_text() for path in (GENERATED / "python").glob("*.py"))
    named = re.findall(r'_bind\("(ab_\w+)"', sources)
    assert len(named) > 3101 and [symbol for symbol in named if not hasattr(loaded, symbol)] == []


def test_the_header_declares_each_stub_as_it_is_defined():
    # The stubs do not include the header, so that one new operator does not recompile them all.
    folder = GENERATED / "c"
    definitions = (path.read_text() for path in sorted(folder.glob("*.cpp")))
    defined = [line for text in definitions for line in re.findall(r"^(ab_error \*.*) \{$", text, re.M)]
    assert sorted(defined) == sorted(re.findall(r"^(ab_error \*.*);$", (folder / "atenbind_ops.h").read_text(), re.M))
    assert len(defined) == sum(map(len, json.loads((folder / "schemas.json").read_text())["files"].values()))


def test_the_header_compiles_as_c99_and_cpp_after_the_usual_headers():
    source = "".join(f"#include <{name}.h>\n" for name in ("complex", "errno", "math", "stdbool", "stdio", "atenbind"))
    for language, standard in (("c", "c99"), ("c", "gnu11"), ("c++", "c++11")):
        flags = ("-fsyntax-only", "-Wall", "-Werror", "-pedantic", f"-std={standard}", *c_flags()[:2])
        assert run("cc", *flags, "-x", language, "-", input=source).stderr == ""


def test_no_released_symbol_changes_or_disappears():
    released, now = set(RELEASED.read_text().splitlines()), set(current())
    assert released - now == set(), "the ABI is frozen: `atenbind sync` keeps an earlier form under its old symbol"


def test_every_symbol_is_recorded():
    unrecorded = set(current()) - set(RELEASED.read_text().splitlines())
    assert unrecorded == set(), "record new symbols with `python tests/abi/symbols.py`"
