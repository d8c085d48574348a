"""The examples and the release's, which share one build of each committed package, and each language's first page."""

import os
import re
import runpy
import shlex
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
import safetensors.torch
import torch
from language_toolchains import LANGUAGES, require, toolchain_settings
from shipping import ONLY_THE_COMMAND
from support import DEVICE, FULL, ROOT, atenbind, download_weights, release_tree, run

pytestmark = pytest.mark.toolchain

BIN = Path(sys.executable).parent
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = [
    "A man is playing a guitar.",
    "Someone plays an instrument.",
    "A man is playing football in the park with two friends.",
    "Three people kick a ball.",
]


def make(target):
    return run("make", "--silent", "--old-file=build", f"BIN={BIN}", target, cwd=ROOT).stdout


def losses(output):
    return [float(loss) for loss in re.findall(r"loss (\S+)", output)]


@cache
def shared_builds():
    """The settings of examples.mk, under which no toolchain compiles a package again."""
    return toolchain_settings() | {
        "PATH": f"{BIN}{os.pathsep}{toolchain_settings()['PATH']}",
        "ATENBIND": ROOT,
        "PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir").stdout.strip(),
        "CGO_LDFLAGS": atenbind("config", "--libs").stdout.strip(),
        "CARGO_TARGET_DIR": ROOT / "build/rust",
        "DUNE_BUILD_DIR": ROOT / "build/ocaml-build",
        "ArtifactsPath": ROOT / "build/csharp",
        "Configuration": "Release",
    }


def shell(script, folder):
    (ROOT / "build").mkdir(exist_ok=True)
    return run("bash", "-ec", script, cwd=folder, env=shared_builds()).stdout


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
    assert losses(make(f"example-{language}")) == pytest.approx(from_c, abs=2e-6)


# Only the path to the package changes, from the release's own to today's.
RELEASED = {
    "c": "cc -std=c99 train.c $(pkg-config --cflags --libs atenbind) -o train && ./train",
    "ocaml": 'ln -s "$ATENBIND/generated/ocaml" atenbind && dune exec --root . ./train.exe',
    "rust": 'sed -i "s|\\.\\./\\.\\.|$ATENBIND|; s/\\"train\\"/\\"released\\"/" Cargo.toml && cargo run --quiet',
    "go": 'go mod edit -replace atenbind="$ATENBIND/generated/go" && go run .',
    "lua": "atenbind generate --templates luajit -o out && LUA_PATH='out/luajit/?.lua' luajit train.lua",
}


@pytest.mark.parametrize("language", RELEASED)
def test_the_example_of_the_release_runs_unchanged(language, from_c, tmp_path):
    require(language)
    shutil.copytree(release_tree() / "examples" / language, tmp_path / "example")
    script = RELEASED[language].replace("generate ", 'generate "$ATENBIND/declarations.yaml" ')
    assert losses(shell(script, tmp_path / "example")) == pytest.approx(from_c, abs=2e-6)


@pytest.mark.parametrize("language", ["c", "ocaml", "rust", "go", "java", "csharp"])
def test_the_first_page_leads_to_a_saved_model(language, tmp_path):
    """A block of code goes to the file that its first line names, and a command's comment is part of its output."""
    require(language)
    page, steps, expected = (ROOT / f"docs/{language}.md").read_text(), [], []
    for kind, text in re.findall(r"^```(?!text)(\w+)\n(.*?)^```$", page, re.M | re.S):
        steps.append(text if kind == "bash" else f"printf %s {shlex.quote(text)} > {text.split()[1]}\n")
        expected += re.findall(r"   # (.*)", text) if kind == "bash" else []
    output = run("bash", "-ec", "".join(steps), cwd=tmp_path, env=ONLY_THE_COMMAND).stdout
    assert expected and [text for text in expected if text not in output] == [], output
    saved = safetensors.torch.load_file(tmp_path / "hello/line.safetensors")
    assert {name: value.item() for name, value in saved.items()} == pytest.approx({"slope": 3, "offset": -1}, abs=1e-3)


def cargo_run(command, folder):
    return shell(f'cargo run -q --manifest-path "$ATENBIND/examples/rust/Cargo.toml" --bin {command}', folder)


def test_the_rust_example_overlaps_two_streams_and_races_without_its_wait(tmp_path):
    require("rust")
    for device in (DEVICE, f"{DEVICE}:0", "cpu"):
        assert cargo_run(f"overlap {device}", tmp_path).endswith(f"add up to {sum(range(8))}\n")
    report = cargo_run("overlap npu --no-wait 2>&1 || echo failed", tmp_path)
    assert re.search(r"(?s)NPU race: read after write.*aten::mm.*aten::copy_.*failed", report), report


def tuning_losses(model, get_loss, lr):
    optimizer, found = torch.optim.AdamW(model.parameters(), lr=lr), []
    for _ in range(3):
        loss = get_loss()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        found.append(loss.item())
    return found


def test_rust_fine_tunes_minilm_as_torch_does(tmp_path):
    require("rust")
    from transformers import AutoModel, AutoTokenizer

    file = download_weights(MINILM)
    tokenizer, model = AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM).eval()
    lines = [" ".join(map(str, ids)) for ids in tokenizer(SENTENCES).input_ids]
    (tmp_path / "tokens.txt").write_text("\n".join(lines))
    output = cargo_run(f"minilm {shlex.quote(file)} tokens.txt .", tmp_path)

    def embed(batch):
        total = (model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)
        return torch.nn.functional.normalize(total)

    batch = tokenizer(SENTENCES, padding=True, return_tensors="pt")
    embeddings = safetensors.torch.load_file(tmp_path / "embeddings.safetensors")["embeddings"]
    torch.testing.assert_close(embeddings, embed(batch), rtol=0, atol=1e-5)

    def loss():
        vectors = embed(batch)
        return torch.nn.functional.cross_entropy(20 * vectors[::2] @ vectors[1::2].T, torch.arange(2))

    expected = tuning_losses(model, loss, lr=2e-5)
    assert losses(output) == pytest.approx(expected, rel=1e-3, abs=2e-6)
    assert expected[-1] < expected[0] / 2

    checkpoint = torch.load(tmp_path / "checkpoint.pt", weights_only=True, mmap=True)
    tuned = safetensors.torch.load_file(tmp_path / "model.safetensors")
    assert all(torch.equal(tuned[name], value) for name, value in checkpoint["model"].items())
    name = "encoder.layer.5.output.dense.weight"
    torch.testing.assert_close(tuned[name], model.state_dict()[name], rtol=0, atol=1e-5)
    for large in ("checkpoint.pt", "model.safetensors"):
        (tmp_path / large).unlink()


def test_rust_fine_tunes_an_exported_model_as_torch_does(tmp_path):
    require("rust")
    model = runpy.run_path(str(ROOT / "examples/programs/export.py"))["export"](
        "distilgpt2", tmp_path / "model.pt2", not FULL
    )
    (tmp_path / "tokens.txt").write_text("5 17 3 99 42 8\n7 7 61 20\n")
    output = cargo_run("fine_tune model.pt2 tokens.txt tuned.pt2", tmp_path)

    targets = torch.tensor([[5, 17, 3, 99, 42, 8], [7, 7, 61, 20, -100, -100]])
    inputs = targets.clamp(min=0), (targets >= 0).long()

    def loss():
        return torch.nn.functional.cross_entropy(model(*inputs)[:, :-1].transpose(1, 2), targets[:, 1:])

    assert losses(output) == pytest.approx(tuning_losses(model, loss, lr=1e-4), rel=1e-4)
    tuned = torch.export.load(tmp_path / "tuned.pt2").module()
    # The loss cannot see a shift of all logits, so there Adam follows rounding errors.
    torch.testing.assert_close(tuned(*inputs).log_softmax(-1), model(*inputs).log_softmax(-1), rtol=1e-3, atol=1e-3)
    for large in ("model.pt2", "tuned.pt2"):
        (tmp_path / large).unlink()


def test_the_network_that_ocaml_records_runs_in_torch_and_onnxruntime(tmp_path):
    require("ocaml")
    import onnxruntime

    make("example-ocaml")
    run(ROOT / "build/ocaml-build/default/example/train.exe", tmp_path / "network.pt2")
    sample = safetensors.torch.load_file(tmp_path / "network.safetensors")
    program = torch.export.load(tmp_path / "network.pt2")
    assert sorted(program.state_dict) == ["b1", "b2", "w1", "w2"]
    torch.testing.assert_close(program.module()(sample["x"]), sample["y"])
    atenbind("onnx", "network.pt2", "-o", "network.onnx", cwd=tmp_path)
    [result] = onnxruntime.InferenceSession(tmp_path / "network.onnx").run(None, {"x": sample["x"].numpy()})
    torch.testing.assert_close(torch.from_numpy(result), sample["y"])


def test_cmake_finds_the_package(from_c, tmp_path):
    require("cmake")
    folder = atenbind("config", "--cmake-dir").stdout.strip()
    run("cmake", "-S", ROOT / "examples/c", "-B", tmp_path, f"-Datenbind_DIR={folder}")
    run("cmake", "--build", tmp_path)
    assert losses(run(tmp_path / "train").stdout) == from_c


def test_lua_and_dune_ask_atenbind_where_pkg_config_does_not_know(from_c, tmp_path):
    require("lua")
    make("example-lua")
    alone = {"PKG_CONFIG_PATH": "", "PATH": shared_builds()["PATH"]}
    done = run("luajit", "examples/lua/train.lua", cwd=ROOT, env=alone | {"LUA_PATH": "build/lua/luajit/?.lua"})
    assert losses(done.stdout) == pytest.approx(from_c, abs=2e-6)
    run("sh", ROOT / "generated/ocaml/raw/find_library.sh", cwd=tmp_path, env=alone)
    assert '"-latenbind"' in (tmp_path / "libs.sexp").read_text()
