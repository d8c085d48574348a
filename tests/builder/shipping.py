"""What the tests of builds and bundles share."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from support import ROOT, atenbind, skip_outside_ci

from atenbind.runtime.support.paths import GENERATED

EXAMPLES = ROOT / "examples"
ONLY_THE_COMMAND = {"PKG_CONFIG_PATH": "", "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
STRICT_C = ("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic")


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        skip_outside_ci(f"install {' and '.join(missing)}")


def flags(*arguments, **options):
    return shlex.split(atenbind("config", "--cflags", "--libs", *arguments, **options).stdout)


def operators_in(*sources):
    """The symbols of the stubs that these C files call, for `generate --only`."""
    declared = set(re.findall(r"\b(ab_\w+)\(", (GENERATED / "c" / "atenbind_ops.h").read_text()))
    return ",".join(sorted(declared & {word for path in sources for word in re.findall(r"ab_\w+", path.read_text())}))


def crate(folder, source, **dependencies):
    (folder / "src").mkdir(parents=True)
    (folder / "src" / "main.rs").write_text(source)
    listed = "".join(f"{name} = {{ path = '{path}' }}\n" for name, path in dependencies.items())
    (folder / "Cargo.toml").write_text(
        f'[package]\nname = "main"\nversion = "0.0.0"\nedition = "2021"\n[dependencies]\n{listed}'
    )
    return folder / "target" / "debug" / "main"


def assert_it_learns(output):
    losses = [float(loss) for loss in re.findall(r"loss ([0-9.]+)", output)]
    assert len(losses) > 1 and losses[-1] < losses[0] / 4, output
