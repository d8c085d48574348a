"""Exports a chat model with its cache: `python export.py smollm2.pt2`. Needs transformers, and torchao for `--int8`.

The file also holds the vocabulary, so a chat needs nothing else.
"""

import argparse
import base64
import json

import torch
import transformers
from torch.export import Dim
from transformers.convert_slow_tokenizer import bytes_to_unicode

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def cached_attention(layer, query, key, value, mask, scaling, position_ids, **_):
    """Stores the new keys and values, and attends to as much of the cache as the mask covers."""
    window = mask.shape[-1]
    keys = layer.keys.index_copy_(2, position_ids[0], key)[:, :, :window]
    values = layer.values.index_copy_(2, position_ids[0], value)[:, :, :window]
    output = torch.nn.functional.scaled_dot_product_attention(query, keys, values, mask, scale=scaling, enable_gqa=True)
    return output.transpose(1, 2), None


transformers.AttentionInterface.register("cached", cached_attention)


class Decoder(torch.nn.Module):
    """Takes the new tokens of a conversation, and returns the logits of the next. Its buffers hold the earlier ones.

    `attention_mask` has a 1 for each token so far, the new ones included. Zeros may follow, so that shapes recur.
    """

    def __init__(self, model, context):
        super().__init__()
        self.model = model
        model.set_attn_implementation("cached")
        for layer in model.model.layers:
            shape = (1, model.config.num_key_value_heads, context, layer.self_attn.head_dim)
            for name in ("keys", "values"):
                layer.self_attn.register_buffer(name, torch.zeros(shape, dtype=model.dtype), persistent=False)

    def forward(self, input_ids, attention_mask):
        count, window = input_ids.shape[1], attention_mask.shape[1]
        positions = attention_mask.sum() - count + torch.arange(count)
        mask = torch.arange(window) <= positions[:, None]
        return self.model(
            input_ids, attention_mask=mask[None, None], position_ids=positions[None], use_cache=False, logits_to_keep=1
        ).logits[:, 0]


def quantize(model):
    """Stores the weights of the products as int8, with a scale for each row."""
    from torchao.quantization import Int8WeightOnlyConfig, quantize_

    quantize_(model, Int8WeightOnlyConfig())


def vocabulary(tokenizer):
    """The special tokens, and the bytes of every other token, which is how tiktoken's libraries take them."""
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    special = tokenizer.get_added_vocab()
    return {
        "special": special,
        "tokens": {
            base64.b64encode(bytes(map(byte_of.get, token))).decode(): number
            for token, number in tokenizer.get_vocab().items()
            if token not in special
        },
    }


def export(model, path, context, words=None):
    """Changes `model`, a Llama of transformers, and saves it with room for `context` tokens."""
    samples = torch.tensor([[1, 2, 3]]), torch.ones(1, 5, dtype=torch.int64)
    shapes = {1: Dim("count", max=context)}, {1: Dim.DYNAMIC(max=context)}
    with torch.no_grad():
        program = torch.export.export(Decoder(model, context).eval(), samples, dynamic_shapes=shapes)
    torch.export.save(program, path, extra_files={"chat.json": json.dumps({"context": context} | (words or {}))})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--context", type=int, default=1024, help="the most tokens in a conversation")
    parser.add_argument("--int8", action="store_true", help="quantise the weights with torchao")
    options = parser.parse_args()
    smollm = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    if options.int8:
        quantize(smollm)
    export(smollm, options.path, options.context, vocabulary(transformers.AutoTokenizer.from_pretrained(MODEL)))
