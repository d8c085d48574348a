"""What the tests of builds and bundles share."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from language_toolchains import toolchain_settings
from support import ROOT, atenbind, run, skip_outside_ci

from atenbind.runtime.support.paths import GENERATED

EXAMPLES = ROOT / "examples"
ONLY_THE_COMMAND = toolchain_settings() | {
    "PKG_CONFIG_PATH": "",
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{toolchain_settings()['PATH']}",
}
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


def assert_it_greets(output):
    """Every starter prints the square of [[1, 2], [3, 4]], and then the gradient of the square's sum."""
    numbers = [int(number) for number in re.findall(r"(\d+)\.[,\]]", output)]
    assert numbers[:8] == [7, 10, 15, 22, 7, 11, 9, 13], output


def readme_commands(project):
    """A starter's ways to run, to ship, to bundle with no atenbind command, and to write its bundle again."""
    return re.findall(r"^```sh\n(.*?)^```$", (project / "README.md").read_text(), re.M | re.S)


def without(paths, script, **options):
    """Runs a shell script in a view of this machine in which these folders and files are empty."""
    need("unshare")
    hidden = sorted({os.path.realpath(path) for path in paths if path and os.path.exists(path)}, reverse=True)
    mounts = [f"mount {'-t tmpfs none' if os.path.isdir(p) else '--bind /dev/null'} {shlex.quote(p)}" for p in hidden]
    return run("unshare", "--map-root-user", "--mount", "sh", "-ec", "\n".join([*mounts, script]), **options)


def make_bare_root(root, program):
    """Gives `root` the loader and the C and C++ runtimes that every Linux has, and nothing else."""
    need("unshare")
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "-l", program).stdout)[1]
    names = ("c.so.6", "m.so.6", "dl.so.2", "rt.so.1", "pthread.so.0", "util.so.1", "gcc_s.so.1", "stdc++.so.6")
    files = {loader: loader} | {
        f"/lib/lib{name}": run("cc", f"-print-file-name=lib{name}").stdout.strip() for name in names
    }
    for name, source in files.items():
        (root / name[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / name[1:])
    (root / "proc").mkdir()
    (root / "dev").mkdir()
    (root / "dev" / "urandom").touch()


def run_in_root(root, program):
    """With an empty environment. The loader reads $ORIGIN from /proc, and libtorch a seed from /dev/urandom."""
    script = """mount --bind /dev/urandom "$0/dev/urandom"
        exec env -i OMP_NUM_THREADS=1 "$(command -v unshare)" --pid --fork --mount-proc --root="$0" "$1" """
    return run("unshare", "--map-root-user", "--mount", "sh", "-ec", script, root, Path("/", program.relative_to(root)))
