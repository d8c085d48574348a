"""The examples, which also compile the whole of each committed package."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from language_toolchains import LANGUAGES, require
from support import ROOT, atenbind, run


def make(target):
    return run("make", "--silent", "--old-file=build", f"BIN={Path(sys.executable).parent}", target, cwd=ROOT).stdout


def losses(output):
    return [float(loss) for loss in re.findall(r"loss (\S+)", output)]


@pytest.fixture(scope="module")
def from_c():
    return losses(make("example-c"))


def test_the_loss_falls_in_c(from_c):
    assert len(from_c) == 5
    assert from_c == sorted(from_c, reverse=True)
    assert from_c[-1] < from_c[0] / 20


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_reaches_the_losses_of_c(language, from_c):
    require(language)
    assert losses(make(f"example-{language}")) == from_c


def test_pkg_config_gives_the_flags(from_c, tmp_path):
    require("pkg-config")
    folder = atenbind("config", "--pkg-config-dir").stdout.strip()
    flags = run("pkg-config", "--cflags", "--libs", "atenbind", env={"PKG_CONFIG_PATH": folder}).stdout
    run("cc", ROOT / "examples/c/train.c", *shlex.split(flags), "-o", tmp_path / "train")
    assert losses(run(tmp_path / "train").stdout) == from_c


def test_cmake_finds_the_package(from_c, tmp_path):
    require("cmake")
    folder = atenbind("config", "--cmake-dir").stdout.strip()
    run("cmake", "-S", ROOT / "examples/c", "-B", tmp_path, f"-Datenbind_DIR={folder}")
    run("cmake", "--build", tmp_path)
    assert losses(run(tmp_path / "train").stdout) == from_c


def test_lua_and_dune_ask_atenbind_where_pkg_config_does_not_know(from_c, tmp_path):
    require("lua")
    make("example-lua")
    alone = {"PKG_CONFIG_PATH": "", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = run("luajit", "examples/lua/train.lua", cwd=ROOT, env=alone | {"LUA_PATH": "build/lua/luajit/?.lua"})
    assert losses(done.stdout) == from_c
    run("sh", ROOT / "generated/ocaml/raw/find_library.sh", cwd=tmp_path, env=alone)
    assert '"-latenbind"' in (tmp_path / "libs.sexp").read_text()
