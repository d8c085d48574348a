"""SmolLM2-135M-Instruct, one token at a time: against onnxruntime, with int8 weights, and in a second session."""

from __future__ import annotations

import copy
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import psutil
import torch
import transformers

import atenbind as ab
from benchmarks.harness import Row
from examples.chat import export as example

_QUESTION = "Write a long story about a lighthouse keeper."
_TOKENS = 48
# From the new tokens of one conversation to the logits of the next.
_Step = Callable[[list[int]], Any]


def _growing_attention(
    layer: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor, past: Any, **_: object
) -> tuple[torch.Tensor, None]:
    place = 2 * layer.layer_idx
    past[place], past[place + 1] = torch.cat([past[place], key], 2), torch.cat([past[place + 1], value], 2)
    # The heads that share a key go side by side as rows, so that the cache is not repeated for each.
    heads, size = past[place].shape[1], layer.head_dim
    scores = query.reshape(1, heads, -1, size) @ past[place].transpose(2, 3) * layer.scaling
    weights = (scores + mask.repeat(1, 1, layer.num_key_value_groups, 1)).softmax(-1)
    return (weights @ past[place + 1]).reshape(1, heads * layer.num_key_value_groups, -1, size).transpose(1, 2), None


class _WithPast(torch.nn.Module):
    """The usual form for ONNX, which has no buffers: the cache goes in, and comes out longer."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        transformers.AttentionInterface.register("growing", _growing_attention)
        self.model = model
        model.set_attn_implementation("growing")

    def forward(self, ids: torch.Tensor, *cache: torch.Tensor) -> tuple[torch.Tensor, ...]:
        past, seen = list(cache), torch.arange(cache[0].shape[2] + ids.shape[1])
        positions = seen[cache[0].shape[2] :]
        mask = torch.where(seen <= positions[:, None], 0.0, -torch.inf)[None, None]
        body = self.model.model
        hidden = body.embed_tokens(ids)
        rotation = body.rotary_emb(hidden, positions[None])
        for layer in body.layers:
            hidden = layer(hidden, attention_mask=mask, position_embeddings=rotation, past=past)
        return self.model.lm_head(body.norm(hidden[:, -1])), *past


def _export_onnx(model: Any, path: Path) -> None:
    config = model.config
    names = [f"past{number}" for number in range(2 * config.num_hidden_layers)]
    cache = [torch.zeros(1, config.num_key_value_heads, 2, config.head_dim) for _ in names]
    axes = {"ids": {1: "count"}} | {name: {2: "past"} for name in names}
    samples = torch.tensor([[1, 2, 3]]), *cache
    torch.onnx.export(
        _WithPast(model).eval(), samples, path, input_names=["ids", *names], dynamic_axes=axes, dynamo=False
    )


def _onnx_chat(session: onnxruntime.InferenceSession) -> _Step:
    inputs = session.get_inputs()[1:]
    feed: dict[str, Any] = {one.name: np.zeros((1, one.shape[1], 0, one.shape[3]), np.float32) for one in inputs}

    def step(tokens: list[int]) -> Any:
        logits, *cache = session.run(None, feed | {"ids": np.array([tokens])})
        feed.update(zip(feed, cache, strict=True))
        return logits

    return step


def _chat(model: ab.Program) -> _Step:
    session, length = model.session(), 0

    def step(tokens: list[int]) -> Any:
        nonlocal length
        length += len(tokens)
        return session(ab.tensor([tokens]), ab.ones([1, length], dtype=ab.int64)).numpy()

    return step


def _generate(step: _Step, prompt: list[int]) -> tuple[list[int], float]:
    """The greedy tokens, and the median seconds for each after the first."""
    tokens, seconds = [int(step(prompt).argmax())], []
    while len(tokens) < _TOKENS:
        start = time.perf_counter()
        tokens.append(int(step(tokens[-1:]).argmax()))
        seconds.append(time.perf_counter() - start)
    return tokens, float(np.median(seconds))


def _rates(name: str, ours: float, baseline: float, target: float) -> Row:
    return Row(name, ours / baseline, target, detail=f"{1 / ours:.0f} against {1 / baseline:.0f} tokens a second")


def _second_session(model: ab.Program, prompt: list[int]) -> Row:
    cache = sum(buffer.nbytes for buffer in model.buffers())
    # Several, since the first ones fill memory that the process had freed.
    chats, sizes = [], []
    for _ in range(12):
        chats.append(_chat(model))
        chats[-1](prompt)
        sizes.append(psutil.Process().memory_info().rss)
    added = max(np.diff(sizes[-4:]))
    detail = f"{added / 2**20:.1f} against {cache / 2**20:.1f} MiB"
    return Row("Memory of one more session / its cache: SmolLM2", added / cache, 1.02, detail=detail)


def measure() -> list[Row]:
    smollm: Any = transformers.AutoModelForCausalLM.from_pretrained(example.MODEL, dtype=torch.float32)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(example.MODEL)
    messages = [{"role": "user", "content": _QUESTION}]
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    generated = smollm.generate(torch.tensor([prompt]), max_new_tokens=_TOKENS, do_sample=False)
    expected, rows = generated[0, len(prompt) :].tolist(), []
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        quantized, path, onnx_path = copy.deepcopy(smollm), Path(folder, "model.pt2"), Path(folder, "model.onnx")
        example.quantize(quantized)
        _export_onnx(smollm, onnx_path)
        models = []
        for source in (smollm, quantized):
            example.export(source, path, 1024)
            models.append(ab.load_program(path).freeze())
        for threads in (1, 2):
            ab.set_num_threads(threads)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            session = onnxruntime.InferenceSession(onnx_path, options)
            best = [float("inf")] * 3
            for _ in range(2):
                for place, step in enumerate([_onnx_chat(session), *map(_chat, models)]):
                    tokens, seconds = _generate(step, prompt)
                    if place < 2 and tokens != expected:
                        raise AssertionError(f"{['onnxruntime', 'atenbind'][place]} differs from transformers")
                    best[place] = min(best[place], seconds)
            where = f"SmolLM2's next token, {threads} thread{'s' * (threads > 1)}"
            rows.append(_rates(f"Frozen / onnxruntime: {where}", best[1], best[0], 1.0))
            rows.append(_rates(f"int8 weights / float32: {where}", best[2], best[1], 0.5))
    return [*rows, _second_session(models[0], prompt)]
