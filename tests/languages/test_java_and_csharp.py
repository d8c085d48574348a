"""A new project of a fork with awkward runtime entries and names of its own, and what `make dist` writes."""

import runpy
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
import safetensors.torch
from language_toolchains import require
from shipping import ONLY_THE_COMMAND, assert_it_greets, readme_commands, without
from support import ROOT, download_weights, fork_with, run

from atenbind import __version__
from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.starters import write_project

pytestmark = pytest.mark.toolchain

ENTRIES = """
atenbind_odd.h:
  doc: Names that the languages have taken.
  groups: [math, hue]
  handles:
    object: Holds a < b & c */ \\u and ]]>.
  enums:
    hue: {doc: A colour., members: {warm: 0, 9b: 1}}
  closures:
    - func: judge(tensor? event, int in, string[] names) -> (float score, tensor? rest, string item1)
      doc: Scores a candidate.
    - func: >
        census(scalar a, dtype b, device c, bool d, int[] e, float[] f) -> (scalar g, dtype h, device i, bool j,
        int[] k, float[] l, bool[] m, string[] n, tensor[] o, tensor p)
      doc: Takes and gives the other types.
  functions:
    Objects:
      - {func: "object_new(hue hue=warm, int32? frame=None, uint64 native=1, hue[] all=[]) -> object", doc: Makes one.}
      - {func: "object_notify(object self, judge final) -> (hue[] hues, object? other)", doc: Asks a judge.}
      - {func: object_get_type(object self) -> size, doc: Its type.}
      - {func: object_equals(object self) -> uint64, doc: Its like.}
      - {func: object_object(object self), doc: Named as its class.}
      - {func: object_close(object self), doc: Closes it.}
      - {func: object_free(object self), infallible: true, consumes: self, doc: Gives up a handle.}
      - {func: hue_name(hue self) -> string, doc: Its name.}
      - {func: "math_digest(const void* data, size nbytes) -> float", infallible: true, doc: Reads bytes.}
      - {func: collect(), doc: Named as a hand-written function.}
"""
PROJECT = """
[generate]
targets = ["java", "csharp"]
only = ["matmul", "sum.*", "to.*"]

[package]
java-package = "com.example.ops"
csharp-namespace = "Example.Ops"
"""
# These are compiled and never called, so it does not matter that the library lacks the new functions.
USES = {
    "java": (
        "Uses.java",
        """import com.example.ops.*;
        import java.util.List;
        class Uses {
          static double all() {
            TorchObject made = TorchObject.create(new Options.ObjectNew().hue(Hue._9B).frame_(1).native_(2));
            List<Hue> hues = made.notifyOp((event, in, names) -> new Tuple3<>(0.5, event, names.get(0))).first();
            made.closeOp();
            Torch.collectOp();
            return made.getType() + made.equalsOp() + TorchMath.digest(hues.get(0).nameOp().getBytes());
          }
        }""",
    ),
    "csharp": (
        "Uses.cs",
        """using Example.Ops;
        static class Uses {
          static double All() {
            TorchObject made = TorchObject.Create(Hue._9B, frame_: 1, all: [Hue.Warm]);
            Hue[] hues = made.Notify((candidate, step, names) => (0.5, candidate, names[0])).Hues;
            made.Close();
            Torch.CollectOp();
            return TorchMath.Digest("text"u8) + made.GetTypeOp() + made.EqualsOp() + hues[0].Name().Length;
          }
        }""",
    ),
}


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    folder = fork_with(ENTRIES, tmp_path_factory.mktemp("fork"))
    (folder / "atenbind.toml").write_text(PROJECT)
    run(sys.executable, "-m", "atenbind", "generate", cwd=folder)
    return folder / "generated"


@pytest.fixture(scope="module")
def minilm(tmp_path_factory):
    """A folder with the exported model, and an input with torch's result for each of eight threads."""
    download_weights("sentence-transformers/all-MiniLM-L6-v2")
    folder, cases = tmp_path_factory.mktemp("minilm"), {}
    model = runpy.run_path(str(ROOT / "examples/programs/export.py"))["export"]("minilm", folder / "model.pt2")
    for thread in range(8):
        ids, mask = model.inputs(1, 6 + thread)
        cases |= {f"ids{thread}": ids, f"mask{thread}": mask, f"result{thread}": model(ids, mask).detach()}
    safetensors.torch.save_file(cases, folder / "cases.safetensors")
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("language", USES)
def test_a_new_project_of_a_fork_runs_and_ships_a_frozen_model(language, fork, minilm, tmp_path):
    require(language)
    project, build = tmp_path / "for josé", ensure_built()
    write_project(language, project, build._replace(bindings=fork))
    uses = project / USES[language][0]
    uses.write_text(USES[language][1])
    start, ship, _, _ = readme_commands(project)
    settings = ONLY_THE_COMMAND | {"LC_ALL": "C.UTF-8"}
    assert_it_greets(without([build.cache], start, cwd=project, env=settings).stdout)

    shutil.copy(Path(__file__).parent / f"programs/Serve{uses.suffix}", uses.with_stem("Hello"))
    *steps, last = ship.splitlines(keepends=True)
    # The package has been built once already.
    run("sh", "-ec", "".join(steps), cwd=project, env=settings | {"PublishRelease": "false"})
    (project / "app").rename(minilm / "app")
    hidden = [build.cache, build.torch.root, project, sys.executable, sysconfig.get_path("stdlib")]
    rounds = [line.split() for line in without(hidden, last, cwd=minilm, env=settings).stdout.splitlines()]
    shutil.rmtree(minilm / "app")
    assert len(rounds) == 4 and all(float(error) < 1e-4 for error, *_ in rounds), rounds
    # The results of the last three rounds come to 107,000 kB.
    assert int(rounds[-1][2]) - int(rounds[0][2]) < 50_000, rounds


@pytest.mark.parametrize(
    ("language", "name", "entries"),
    [
        ("java", f"atenbind-{__version__}.jar", {"module-info.class", "atenbind/Tensor.class"}),
        ("csharp", f"Atenbind.{__version__}.nupkg", {"Atenbind.nuspec", "Atenbind.dll", "Atenbind.xml"}),
    ],
)
def test_make_dist_writes_the_package(language, name, entries, tmp_path):
    require(language)
    settings = (f"BIN={ROOT / '.venv/bin'}", f"DIST={tmp_path}")
    run("make", "--silent", "--old-file=.venv/installed", *settings, f"dist-{language}", cwd=ROOT)
    with zipfile.ZipFile(tmp_path / name) as package:
        names = package.namelist()
    assert entries <= {*names, *(name.rpartition("/")[2] for name in names)}
