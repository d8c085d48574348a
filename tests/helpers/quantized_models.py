"""Small models as torchao quantises them. Importing it takes seconds, so only slow tests do."""

import torch
from torch import nn
from torchao import quantization as ao
from torchao.quantization.granularity import PerAxis, PerGroup
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

_SCHEMES = {
    "int8 weights": ao.Int8WeightOnlyConfig,
    "int8 both": ao.Int8DynamicActivationInt8WeightConfig,
    "int4 groups": lambda: ao.IntxWeightOnlyConfig(weight_dtype=torch.int4, granularity=PerGroup(32)),
    "int8 tokens": lambda: ao.Int8DynamicActivationIntxWeightConfig(torch.int8, PerAxis(0)),
    "float8 weights": ao.Float8WeightOnlyConfig,
}


def torchao_model(scheme):
    model = nn.Sequential(nn.Linear(64, 96), nn.ReLU(), nn.Linear(96, 70, bias=False)).eval()
    ao.quantize_(model, _SCHEMES[scheme]())
    return model


def pt2e_model(model, x, is_dynamic=False):
    """With PT2E's settings for x86, and calibrated on `x`."""
    settings = x86.get_default_x86_inductor_quantization_config(is_dynamic=is_dynamic)
    prepared = prepare_pt2e(
        torch.export.export(model.eval(), (x,)).module(), x86.X86InductorQuantizer().set_global(settings)
    )
    prepared(x)
    return convert_pt2e(prepared)
