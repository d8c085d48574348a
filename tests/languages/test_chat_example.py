"""The chat example: its export, and the Go program that talks to it."""

import runpy
import shutil

import pytest
import torch
import transformers
from language_toolchains import require
from support import FULL, ROOT, atenbind, download_weights, manual_commands, run, run_script

pytestmark = pytest.mark.toolchain

CHAT = ROOT / "examples/chat"
# In place of the tokenizer library, which a machine with no Go proxy cannot fetch. An answer is printed as its ids.
BYTES_AS_TOKENS = """package main

import "fmt"

type tokenizer struct{}

func newTokenizer(settings) (tokenizer, error) { return tokenizer{}, nil }
func (tokenizer) decode(id int64) string       { return fmt.Sprint(id, " ") }
func (tokenizer) encode(text string) (ids []int64) {
	for _, character := range []byte(text) {
		ids = append(ids, int64(character))
	}
	return ids
}
"""


@pytest.fixture(scope="module")
def example():
    require("go")
    return runpy.run_path(str(CHAT / "export.py"))


def linking():
    return {
        "PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir").stdout.strip(),
        "CGO_LDFLAGS": atenbind("config", "--libs").stdout.strip(),
    }


def build(folder):
    for source in [*CHAT.glob("*.go"), CHAT / "go.mod"]:
        shutil.copy(source, folder)
    (folder / "tokenizer.go").write_text(BYTES_AS_TOKENS)
    run("go", "mod", "edit", "-replace", f"atenbind={ROOT / 'generated/go'}", cwd=folder)
    run("go", "mod", "edit", "-droprequire", "github.com/pkoukk/tiktoken-go", cwd=folder)
    run("go", "build", "-o", "chat", cwd=folder, env=linking())

    def chat(messages, *options, **settings):
        return run(folder / "chat", *options, "model.pt2", input="\n".join(messages), cwd=folder, **settings)

    return chat


def greedy(model, prompt, count):
    found = model.generate(torch.tensor([prompt]), max_new_tokens=count, do_sample=False)[0, len(prompt) :].tolist()
    return [token for token in found if token != model.config.eos_token_id]


def test_a_small_llama_answers_as_transformers_does(example, tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(vocab_size=128, num_hidden_layers=1, initializer_range=0.3, **sizes)
    model = transformers.LlamaForCausalLM(config).eval()

    def turn(text):
        return [2, *b"\n", 1, *b"user\n", *text, 2, *b"\n", 1, *b"assistant\n"]

    opening = [1, *b"system\nBe brief", *turn(b"Hello")]
    first = greedy(model, opening, 12)
    second = greedy(model, opening + first + turn(b"Again"), 12)
    example["export"](model, tmp_path / "model.pt2", 100, {"special": {"<|im_start|>": 1, "<|im_end|>": 2}})
    chat = build(tmp_path)

    def answers(messages, *options):
        done = chat(messages, "-system", "Be brief", "-tokens", 12, *options)
        return [list(map(int, line.split())) for line in done.stdout.splitlines()], done.stderr

    for device in ("cpu", "npu"):
        said, notes = answers(["Hello", "Again", "Too much", "/new", "Hello"], "-temperature", 0, "-device", device)
        assert said == [first, second, first] and "limit of 100 tokens" in notes
    drawn = [answers(["Hello"], "-temperature", 2, "-seed", seed)[0] for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]
    assert answers(["Hello"], "-temperature", 2, "-top-p", 1e-6)[0] == [first]
    assert "must be positive" in chat([], "-top-k", 0, status=1).stderr


@pytest.mark.skipif(not FULL, reason="it downloads and runs a whole model: set ATENBIND_FULL_TESTS=1")
def test_smollm2_answers_as_transformers_does(example, tmp_path):
    download_weights(example["MODEL"])
    folder = shutil.copytree(CHAT, tmp_path / "examples/chat")
    (tmp_path / "generated").symlink_to(ROOT / "generated")
    if run("go", "mod", "download", cwd=folder, status=None).returncode:
        pytest.skip("Go cannot fetch the tokenizer library")
    model = transformers.AutoModelForCausalLM.from_pretrained(example["MODEL"], dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(example["MODEL"])
    questions, messages, expected = ["What's the capital of France?", "Is  2024 après 1999? 🙂"], [], ""
    for question in questions:
        messages.append({"role": "user", "content": question})
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
        messages.append({"role": "assistant", "content": tokenizer.decode(greedy(model, prompt, 24))})
        expected += messages[-1]["content"] + "\n"
    assert run_script(manual_commands("generation"), tmp_path, input="Hello\n").stdout.strip()
    run_script(f"go build -o {tmp_path}/chat", folder, env=linking())
    answers = run(
        tmp_path / "chat", "-temperature", 0, "-tokens", 24, folder / "smollm2.pt2", input="\n".join(questions)
    )
    assert answers.stdout == expected
