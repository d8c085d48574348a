"""The generated packages, as their ecosystems' own tools see them. Nothing is published."""

import re
import shutil
import tomllib
import zipfile

import pytest
from shipping import ONLY_THE_COMMAND, assert_it_greets, need
from support import ROOT, atenbind, run

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.starters import write_project

pytestmark = pytest.mark.toolchain

MODULE = "example.com/team/fork/generated/go"
PROJECT = f"""
[generate]
targets = ["rust", "go", "ocaml"]
only = ["matmul", "sum.*"]

[package]
go-module = "{MODULE}"
authors = "Zoë <zoe@example.com>"
repository = "https://example.com/team/fork"
license = "MIT"
"""


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fork")
    (folder / "atenbind.toml").write_text(PROJECT)
    atenbind("generate", cwd=folder)
    return folder / "generated"


def test_cargo_packages_the_crate_without_a_warning(fork, tmp_path):
    need("cargo")
    crate = shutil.copytree(fork / "rust", tmp_path / "crate")
    assert "warning" not in run("cargo", "package", "--offline", cwd=crate, env=ONLY_THE_COMMAND).stderr
    (manifest,) = crate.glob("target/package/*/Cargo.toml")
    assert tomllib.loads(manifest.read_text())["package"]["authors"] == ["Zoë <zoe@example.com>"]


def test_opam_misses_only_what_the_owner_must_choose(fork, tmp_path):
    need("opam")

    def findings(bindings):
        done = run("opam", "lint", bindings / "ocaml/atenbind.opam", env={"OPAMROOT": tmp_path / "none"})
        return re.findall(r"(?:warning|error) +\d+: (.*)", done.stdout + done.stderr)

    assert findings(fork) == []
    missing = {f"Missing field '{name}'" for name in ("homepage", "bug-reports", "license")}
    assert set(findings(ROOT / "generated")) <= missing


def test_go_gets_a_fork_by_its_module_path_and_its_starter_uses_that(fork, tmp_path):
    need("go", "pkg-config")
    versions = tmp_path / "proxy" / MODULE / "@v"
    versions.mkdir(parents=True)
    (versions / "v0.2.0.info").write_text('{"Version": "v0.2.0"}')
    shutil.copy(fork / "go/go.mod", versions / "v0.2.0.mod")
    with zipfile.ZipFile(versions / "v0.2.0.zip", "w") as file:
        for path in filter(lambda path: path.is_file(), (fork / "go").rglob("*")):
            file.write(path, f"{MODULE}@v0.2.0/{path.relative_to(fork / 'go')}")

    project = tmp_path / "project"
    write_project("go", project, ensure_built()._replace(bindings=fork))
    assert f"{MODULE}/raw" in run("go", "list", "-deps", cwd=project, env={"GOPROXY": "off"}).stdout.split()
    shutil.rmtree(project / "atenbind")
    (project / "go.mod").unlink()
    environment = {"GOPROXY": (tmp_path / "proxy").as_uri(), "GOSUMDB": "off", "GOMODCACHE": tmp_path / "modules"}
    environment |= {"GOFLAGS": "-modcacherw", "PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir").stdout.strip()}
    script = f"go mod init hello && go get {MODULE}@v0.2.0 && go vet . {MODULE}/... && go run ."
    assert_it_greets(run("sh", "-ec", script, cwd=project, env=environment).stdout)
