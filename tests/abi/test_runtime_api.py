"""runtime/api.yaml: one entry reaches every language, and a wrong one is reported with its line."""

import json
import shutil
import sys

import pytest
from support import ROOT, release_tree, run
from symbols import manifest

from atenbind.codegen.abi.api import read_api
from atenbind.runtime.support.problems import InputError

SOUND = (ROOT / "runtime" / "api.yaml").read_text()
PLACE = "      - func: optimizer_step("
NEW = """\
      - func: optimizer_polish(optimizer self, bool nesterov, tensor? mask=None) -> int
        doc: Makes it shine.
"""


def test_a_new_entry_appears_typed_and_documented_in_every_language(tmp_path):
    package = tmp_path / "atenbind"
    shutil.copytree(ROOT / "src" / "atenbind", package, ignore=shutil.ignore_patterns("generated", "simulator"))
    (package / "runtime" / "api.yaml").write_text(SOUND.replace(PLACE, NEW + PLACE))
    targets = [f"--target={name}" for name in ("runtime", "python", "ocaml", "rust", "go", "manifest")]
    run(sys.executable, "-m", "atenbind", "generate", "--only=neg", "-o", "out", *targets, cwd=tmp_path)
    for target, signature in {
        "runtime": "ab_optimizer_polish(int64_t *result, ab_optimizer self, int nesterov, ab_tensor mask)",
        "python": "optimizer_polish(self: Optimizer, nesterov: bool, mask: Tensor | None = None) -> int",
        "rust": "polish(&self, nesterov: bool, mask: Option<&Tensor>) -> Result<i64>",
        "go": "Polish(nesterov bool, mask *Tensor) (",
        "ocaml": "polish ?(mask : Tensor.t option) (self : Optimizer.t) (nesterov : bool) : int",
    }.items():
        texts = [path.read_text() for path in (tmp_path / "out" / target).rglob("*") if path.is_file()]
        assert any(signature in text and "akes it shine" in text for text in texts), target


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("tensor? mask", "tensro? mask", "'tensro'.*tensor"),
        ("        doc: Makes it shine.\n", "", "no 'doc'"),
        ("doc:", "dock: x\n        doc:", "unknown key 'dock'"),
        ("doc:", "consumes: myself\n        doc:", "no argument 'myself'"),
        ("doc:", "thread: perhaps\n        doc:", "true or false"),
        ("optimizer_polish", "optimizer_lr", "declared twice"),
        ("mask=None", "mask=7", "mask"),
        ("bool nesterov", "bool self", "self"),
    ],
)
def test_a_wrong_entry_gets_file_line_and_cause(tmp_path, old, new, words):
    (tmp_path / "api.yaml").write_text(SOUND.replace(PLACE, NEW.replace(old, new) + PLACE))
    line = SOUND[: SOUND.index(PLACE)].count("\n") + 1
    with pytest.raises(InputError, match=rf"(?s)api\.yaml:({line}|{line + 1}): .*{words}"):
        read_api(tmp_path / "api.yaml")


def test_every_runtime_function_is_documented_and_shows_what_it_returns():
    functions = [function for function in manifest()["functions"] if not function["operator"]]
    assert [function["symbol"] for function in functions if not function["doc"].strip()] == []
    direct = [function for function in functions if function["returns"] not in ("void", "ab_error *")]
    assert len(direct) > 5 and all(len(function["results"]) == 1 for function in direct)


def test_what_the_released_manifest_said_of_a_runtime_function_still_holds():
    def kept(old, new):
        if isinstance(old, dict):
            return all(key == "doc" or kept(item, new[key]) for key, item in old.items())
        if isinstance(old, list) and old:
            return len(old) == len(new) and all(map(kept, old, new))
        return old in ([], new)

    released = json.loads((release_tree() / "generated" / "manifest" / "atenbind.json").read_text())
    now = {function["symbol"]: function for function in manifest()["functions"]}
    runtime = [function for function in released["functions"] if not function["operator"]]
    assert len(runtime) >= 150 and [old["symbol"] for old in runtime if not kept(old, now[old["symbol"]])] == []
