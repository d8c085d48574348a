"""Which tools each language needs."""

import os
import shutil
import subprocess
from functools import cache

from support import ROOT, skip_outside_ci

_NEEDS = {
    "c": (["cc"], "apt-get install gcc pkg-config"),
    "cmake": (["cmake"], "apt-get install cmake"),
    "csharp": (["dotnet"], "make dotnet"),
    "go": (["go"], "apt-get install golang-go pkg-config"),
    "java": (["javac", "java", "jar"], "make jdk, since it needs JDK 22 or later"),
    "lua": (["luajit"], "apt-get install luajit pkg-config"),
    "ocaml": (["dune", "ocamlopt"], "apt-get install ocaml-nox ocaml-dune pkg-config"),
    "pkg-config": ([], "apt-get install pkg-config"),
    "python": ([], "apt-get install pkg-config"),
    "rust": (["cargo", "cargo-clippy"], "rustup toolchain install stable, and apt-get install pkg-config"),
}
LANGUAGES = ("ocaml", "rust", "go", "lua", "java", "csharp")


@cache
def toolchain_settings():
    """The environment in which the tools that the Makefile has installed come first, as examples.mk has it."""
    jdk, dotnet = ROOT / "build/jdk/lib/jvm/bin", ROOT / "build/dotnet/lib/dotnet"
    return ({"DOTNET_ROOT": dotnet} if dotnet.exists() else {}) | {
        "PATH": os.pathsep.join([str(jdk), str(dotnet), os.environ["PATH"]]),
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "DOTNET_NOLOGO": "1",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        # No build server outlives a test.
        "MSBUILDDISABLENODEREUSE": "1",
        "UseSharedCompilation": "false",
    }


@cache
def _has_recent_jdk(javac):
    return subprocess.run([javac, "--release", "22", "-version"], capture_output=True).returncode == 0


def require(language):
    programs, remedy = _NEEDS[language]
    found = [shutil.which(program, path=toolchain_settings()["PATH"]) for program in (*programs, "pkg-config")]
    if not all(found) or (language == "java" and not _has_recent_jdk(found[0])):
        skip_outside_ci(f"{language} is not installed: {remedy}")
