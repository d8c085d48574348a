"""Greedy text generation with GPT-2 through the wrappers, on the simulated NPU, with torch never imported.

    python examples/gpt2.py "The quick brown fox"

It needs the `examples` extra, and downloads the model from Hugging Face the first time.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import atenbind as ab

_FILES = ["config.json", "model.safetensors", "tokenizer.json"]


class GPT2:
    """`ops` has the functions that the model calls: `ab.ops.aten`, or torch's own for comparison."""

    def __init__(self, folder: Path, ops: Any, to_tensor: Callable[[Any], Any]) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        self.ops, self.to_tensor = ops, to_tensor
        stored = load_file(folder / "model.safetensors")
        self.weights = {name.removeprefix("transformer."): to_tensor(array) for name, array in stored.items()}

    def _norm(self, x: Any, name: str) -> Any:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.ops.layer_norm(x, [self.config["n_embd"]], weight, bias, self.config["layer_norm_epsilon"])

    def _linear(self, x: Any, name: str) -> Any:
        return self.ops.addmm(self.weights[f"{name}.bias"], x, self.weights[f"{name}.weight"])

    def _attend(self, x: Any, name: str, cache: dict[str, Any]) -> Any:
        length = x.shape[0]
        heads = self._linear(x, f"{name}.c_attn").view([1, length, 3, self.config["n_head"], -1])
        query, key, value = heads.permute([2, 0, 3, 1, 4]).unbind(0)
        is_prompt = name not in cache
        if not is_prompt:
            key, value = self.ops.cat([cache[name][0], key], 2), self.ops.cat([cache[name][1], value], 2)
        cache[name] = key, value
        mixed = self.ops.scaled_dot_product_attention(query, key, value, is_causal=is_prompt)
        return self._linear(mixed.transpose(1, 2).reshape([length, -1]), f"{name}.c_proj")

    def _next_token(self, tokens: list[int], position: int, cache: dict[str, Any]) -> int:
        x = self.ops.embedding(self.weights["wte.weight"], self.to_tensor(tokens))
        x = x + self.weights["wpe.weight"].narrow(0, position, len(tokens))
        for layer in (f"h.{index}" for index in range(self.config["n_layer"])):
            x = x + self._attend(self._norm(x, f"{layer}.ln_1"), f"{layer}.attn", cache)
            hidden = self.ops.gelu(
                self._linear(self._norm(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc"), approximate="tanh"
            )
            x = x + self._linear(hidden, f"{layer}.mlp.c_proj")
        return int(self.ops.mv(self.weights["wte.weight"], self._norm(x[-1], "ln_f")).argmax())

    def generate(self, prompt: list[int], count: int) -> Iterator[int]:
        cache: dict[str, Any] = {}
        tokens, position = prompt, 0
        for _ in range(count):
            tokens, position = [self._next_token(tokens, position, cache)], position + len(tokens)
            yield tokens[0]


def find_model(name: str) -> Path:
    return Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=_FILES))


def main() -> None:
    parser = argparse.ArgumentParser(description="Continue a text with GPT-2.")
    parser.add_argument("prompt", nargs="?", default="The quick brown fox")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a Hugging Face name, or a folder")
    parser.add_argument("--device", default="npu")
    parser.add_argument("--tokens", type=int, default=12)
    options = parser.parse_args()
    try:
        folder = find_model(options.model)
        if missing := [name for name in _FILES if not (folder / name).exists()]:
            parser.error(f"{options.model} has no {', '.join(missing)}")
        model = GPT2(folder, ab.ops.aten, lambda data: ab.tensor(data, device=options.device))
    except (OSError, ValueError, ab.Error) as error:
        parser.error(f"cannot load {options.model} on {options.device}: {error}")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    prompt = tokenizer.encode(options.prompt).ids
    if not prompt or len(prompt) + options.tokens > model.config["n_positions"]:
        parser.error(f"the prompt must not be empty, and with --tokens must fit {model.config['n_positions']} tokens")
    with ab.inference_mode():
        print(tokenizer.decode(prompt + list(model.generate(prompt, options.tokens))))
    print(f"on {options.device}; torch imported: {'torch' in sys.modules}", file=sys.stderr)


if __name__ == "__main__":
    main()
