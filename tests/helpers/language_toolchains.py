"""Which tools each language needs."""

import shutil

from support import skip_outside_ci

_NEEDS = {
    "c": (["cc"], "apt-get install gcc pkg-config"),
    "cmake": (["cmake"], "apt-get install cmake"),
    "go": (["go"], "apt-get install golang-go pkg-config"),
    "lua": (["luajit"], "apt-get install luajit pkg-config"),
    "ocaml": (["dune", "ocamlopt"], "apt-get install ocaml-nox ocaml-dune pkg-config"),
    "pkg-config": ([], "apt-get install pkg-config"),
    "python": ([], "apt-get install pkg-config"),
    "rust": (["cargo", "cargo-clippy"], "rustup toolchain install stable, and apt-get install pkg-config"),
}
LANGUAGES = ("ocaml", "rust", "go", "lua")


def require(language):
    programs, remedy = _NEEDS[language]
    if not all(map(shutil.which, [*programs, "pkg-config"])):
        skip_outside_ci(f"{language} is not installed: {remedy}")
