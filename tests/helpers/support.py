"""Running the product as users do."""

import atexit
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from functools import cache
from pathlib import Path

import pytest

HELPERS = Path(__file__).parent
ROOT = HELPERS.parent.parent
RELEASE = "a047b6c"
FULL = os.environ.get("ATENBIND_FULL_TESTS") == "1"
# The device of the tests that are written for any. `make test-gpu` sets it.
DEVICE = os.environ.get("ATENBIND_TEST_DEVICE", "npu")


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def download_weights(model):
    """The model's file in the hub's cache, where the programs under test also find it by name."""
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(model, "model.safetensors")
    except OSError as fault:
        skip_outside_ci(f"cannot download {model}: {fault}")


def run(*command, status=0, env=None, **options):
    """Runs a command and checks its exit status (unless that is None). `env` adds to the environment."""
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment, **options)
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done


def atenbind(*arguments, **options):
    done = run(sys.executable, "-m", "atenbind", *arguments, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def python(code, **options):
    return run(sys.executable, "-c", textwrap.dedent(code), **options)


def run_script(script, folder, env=None, **options):
    """As a user would, with this environment's `python` and `atenbind` first on the path."""
    settings = os.environ | (env or {})
    path = f"{Path(sys.executable).parent}{os.pathsep}{settings['PATH']}"
    return run("bash", "-ec", script, cwd=folder, env=settings | {"PATH": path}, **options)


def manual_commands(page):
    """The page's one `bash` block. Those need more than a checkout, so each has a test of its own."""
    (script,) = re.findall(r"^```bash\n(.*?)^```$", (ROOT / f"docs/{page}.md").read_text(), re.M | re.S)
    return script


def fork_with(entries, folder):
    """Copies the package into `folder`, where `atenbind` then runs it, with these entries added to api.yaml."""
    shutil.copytree(ROOT / "src/atenbind", folder / "atenbind", ignore=shutil.ignore_patterns("generated", "simulator"))
    (folder / "atenbind/runtime/api.yaml").write_text((ROOT / "runtime/api.yaml").read_text() + entries)
    return folder


@cache
def release_tree():
    """The files of the latest release, from git, in a folder that lasts as long as the test run."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        skip_outside_ci(f"the release {RELEASE} is not in this checkout's history")
    folder = tempfile.mkdtemp(prefix="atenbind-release-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return Path(folder)


@cache
def c_flags(bindings=None):
    return shlex.split(atenbind("config", "--cflags", "--libs", *([bindings] if bindings else [])).stdout)


def compile_c(source, program, *extra, bindings=None):
    """Compiles strict C99 against the built-in bindings, or those in the folder `bindings`."""
    run("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", source, "-o", program, *c_flags(bindings), *extra)
    return program
