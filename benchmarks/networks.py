"""The networks that programs are timed on: well-known shapes with random weights, so that nothing is downloaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
import transformers
from torch import nn


class Network(NamedTuple):
    model: nn.Module
    inputs: tuple[torch.Tensor, ...]
    dynamic_shapes: Any = None
    # What it is exported with, if not the inputs.
    samples: tuple[torch.Tensor, ...] | None = None


class _FirstResult(nn.Module):
    """Takes tensors by position and gives one, as both kinds of file do."""

    def __init__(self, inner: nn.Module, *names: str, **options: object) -> None:
        super().__init__()
        self.inner, self.names, self.options = inner, names, options

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = self.inner(**dict(zip(self.names, inputs, strict=True)), **self.options)[0]
        return result


def _bert(width: int, layers: int, heads: int, words: int, batch: int, length: int) -> Network:
    config = transformers.BertConfig(
        vocab_size=words,
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        intermediate_size=4 * width,
    )
    model = _FirstResult(transformers.BertModel(config, add_pooling_layer=False), "input_ids", "attention_mask")
    ids, mask = torch.randint(words, (batch, length)), torch.ones(batch, length, dtype=torch.int64)
    mask[-1, -3:] = 0
    sizes = {0: torch.export.Dim.AUTO, 1: torch.export.Dim.AUTO}
    # Export would take a batch of one as fixed.
    samples = torch.randint(words, (2, 12)), torch.ones(2, 12, dtype=torch.int64)
    return Network(model, (ids, mask), ((sizes, sizes),), samples)


def _llama() -> Network:
    config = transformers.LlamaConfig(
        vocab_size=8192,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=8,
        num_attention_heads=9,
        num_key_value_heads=3,
    )
    model = _FirstResult(transformers.LlamaForCausalLM(config), "input_ids", use_cache=False)
    return Network(model, (torch.randint(8192, (1, 1)),))


def _resnet() -> Network:
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    return _classifier(transformers.ResNetForImageClassification(config))


def _vit() -> Network:
    config = transformers.ViTConfig(hidden_size=192, num_attention_heads=3, intermediate_size=768, num_labels=1000)
    return _classifier(transformers.ViTForImageClassification(config))


def _classifier(model: nn.Module) -> Network:
    return Network(_FirstResult(model, "pixel_values"), (torch.randn(1, 3, 224, 224),))


def _convolution(inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False), nn.BatchNorm2d(outputs)]


class _InvertedResidual(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int) -> None:
        wide = inputs * expansion
        widening = [*_convolution(inputs, wide), nn.ReLU6(inplace=True)] if expansion > 1 else []
        depthwise = [*_convolution(wide, wide, 3, stride, groups=wide), nn.ReLU6(inplace=True)]
        super().__init__(*widening, *depthwise, *_convolution(wide, outputs))
        self.adds_input = stride == 1 and inputs == outputs

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = super().forward(x)
        return x + result if self.adds_input else result


def _mobilenet() -> Network:
    layers, channels = [*_convolution(3, 32, 3, 2), nn.ReLU6(inplace=True)], 32
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]
    for expansion, outputs, repeats, stride in stages:
        for place in range(repeats):
            layers.append(_InvertedResidual(channels, outputs, 1 if place else stride, expansion))
            channels = outputs
    layers += [*_convolution(channels, 1280), nn.ReLU6(inplace=True), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    model = nn.Sequential(*layers, nn.Dropout(0.2), nn.Linear(1280, 1000))
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d):
            # With torch's default the signal dies out, and every result is the last bias.
            nn.init.kaiming_normal_(layer.weight)
    return Network(model, (torch.randn(1, 3, 224, 224),))


def _whisper() -> Network:
    config = transformers.WhisperConfig(d_model=384, encoder_layers=4, encoder_attention_heads=6, encoder_ffn_dim=1536)
    encoder = transformers.models.whisper.modeling_whisper.WhisperEncoder._from_config(config)
    return Network(_FirstResult(encoder, "input_features"), (torch.randn(1, 80, 3000),))


NETWORKS: dict[str, Callable[[], Network]] = {
    "BERT of width 32, 1 x 16": partial(_bert, 32, 2, 2, 1000, 1, 16),
    "MiniLM, 1 x 16": partial(_bert, 384, 6, 12, 30522, 1, 16),
    "MiniLM, 8 x 64": partial(_bert, 384, 6, 12, 30522, 8, 64),
    "ResNet-18": _resnet,
    "Llama of width 576, one token": _llama,
    "ViT-Tiny": _vit,
    "MobileNetV2": _mobilenet,
    "Whisper-Tiny's encoder": _whisper,
}
