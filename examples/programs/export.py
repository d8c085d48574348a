"""Exports a model from PyTorch, with dynamic shapes: `python export.py minilm minilm.pt2`. Needs transformers.

`--tiny` downloads nothing: it makes a small model of the same architecture with random weights.
"""

import argparse

import torch
import transformers
from torch.export import Dim


class Text(torch.nn.Module):
    """Takes token ids and their mask, and returns one field of a transformers model's result."""

    def __init__(self, model, field):
        super().__init__()
        self.model, self.field = model, field

    def forward(self, input_ids, attention_mask):
        return getattr(self.model(input_ids, attention_mask=attention_mask), self.field)

    @staticmethod
    def inputs(batch, length):
        mask = torch.ones(batch, length, dtype=torch.int64)
        mask[1:, length // 2 :] = 0
        return torch.randint(100, (batch, length)), mask

    shapes = ({0: Dim("batch", min=1), 1: Dim("length", min=2, max=512)},) * 2


class Image(torch.nn.Module):
    """Takes [batch, 3, height, width] pixels, and returns [batch, classes] logits."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, pixels):
        return self.model(pixels).logits

    @staticmethod
    def inputs(batch, length):
        return (torch.randn(batch, 3, 8 * length, 8 * length + 16),)

    shapes = ({0: Dim("batch", min=1), 2: Dim.DYNAMIC, 3: Dim.DYNAMIC},)


def minilm(tiny):
    if not tiny:
        return Text(
            transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"), "last_hidden_state"
        )
    config = transformers.BertConfig(
        vocab_size=100, hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64
    )
    return Text(transformers.BertModel(config), "last_hidden_state")


def distilgpt2(tiny):
    if not tiny:
        return Text(transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2", use_cache=False), "logits")
    config = transformers.GPT2Config(
        vocab_size=100, n_embd=32, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0, use_cache=False
    )
    return Text(transformers.GPT2LMHeadModel(config), "logits")


def resnet18(tiny):
    """The architecture, with random weights."""
    config = transformers.ResNetConfig(
        layer_type="basic",
        depths=[1, 1] if tiny else [2, 2, 2, 2],
        embedding_size=8 if tiny else 64,
        hidden_sizes=[8, 16] if tiny else [64, 128, 256, 512],
        num_labels=10 if tiny else 1000,
    )
    return Image(transformers.ResNetForImageClassification(config))


MODELS = {"minilm": minilm, "distilgpt2": distilgpt2, "resnet18": resnet18}


def export(name, path, tiny=False):
    torch.manual_seed(0)
    model = MODELS[name](tiny).eval()
    torch.export.save(torch.export.export(model, model.inputs(2, 12), dynamic_shapes=model.shapes), path)
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("path")
    parser.add_argument("--tiny", action="store_true")
    options = parser.parse_args()
    export(options.model, options.path, options.tiny)
