"""The kernels of frozen programs against ATen's, on sizes that leave every kind of remainder."""

import itertools
import os
import sys

import pytest
import torch
from frozen_tools import steps
from program_tools import assert_same, ours, theirs
from support import run

import atenbind as ab

aten = ab.ops.aten
SPECIAL = [0.0, -0.0, 1e-30, 1e-4, 0.29, 0.31, 3.0, 6.0, 20.0, 87.5, 88.6, 89.0, 100.0, 1e6, torch.inf, torch.nan]


@pytest.fixture(autouse=True, params=[1, 3], ids=["one thread", "three threads"])
def threads(request):
    before = ab.get_num_threads()
    ab.set_num_threads(request.param)
    yield
    ab.set_num_threads(before)


def noise(*shape, scale=1.0):
    return ours(torch.randn(shape) * scale)


def check(kernel, function, *inputs, rtol=1e-4, atol=2e-5):
    frozen = ab.record(function, *inputs).freeze()
    assert steps(frozen) == {kernel}
    assert_same(frozen(*inputs), theirs(function(*inputs)), rtol=rtol, atol=atol)


@pytest.mark.parametrize(
    "rows, depth, columns",
    [(0, 3, 2), *((n, 7, 11 * n + 1) for n in range(1, 8)), (1, 2100, 200), (13, 1, 64), (250, 1030, 70), (500, 9, 16)],
)
def test_linear(rows, depth, columns):
    weight, bias = noise(columns, depth, scale=depth**-0.5), noise(columns)
    check("packed_linear", lambda x: aten.linear(x, weight), noise(2, rows, depth + 1)[:, :, 1:])
    fused = lambda x, y: aten.gelu(aten.linear(x, weight, bias) + y)  # noqa: E731
    check("packed_linear", fused, noise(depth, rows).t(), noise(columns, rows).t())


WINDOWS = [
    # size, stride, padding, dilation
    ([1, 1], [1, 1], [0, 0], [1, 1]),
    ([1, 1], [2, 2], [0, 0], [1, 1]),
    ([3, 3], [1, 1], [1, 1], [1, 1]),
    ([3, 3], [1, 1], [0, 2], [1, 1]),
    ([3, 3], [2, 2], [1, 1], [1, 1]),
    ([2, 5], [3, 1], [1, 2], [2, 3]),
]


@pytest.mark.parametrize("size, stride, padding, dilation", WINDOWS)
@pytest.mark.parametrize("channels", [1, 19, 130])
def test_windows(channels, size, stride, padding, dilation):
    full, bias = noise(29, channels, *size, scale=(channels * size[0] * size[1]) ** -0.5), noise(channels)
    single, x = noise(channels, 1, *size), noise(2, channels, 9, 23)
    x[1, 0, 4, 0] = torch.nan
    dense = lambda x: aten.relu(aten.conv2d(x, full, None, stride, padding, dilation))  # noqa: E731
    depthwise = lambda x: aten.silu(aten.conv2d(x, single, bias, stride, padding, dilation, channels))  # noqa: E731
    for images in (x, x.permute([0, 2, 3, 1]).contiguous().permute([0, 3, 1, 2]), x[1, :, 1:, ::1], x[:, :, :, 1::2]):
        if images.shape[-1] + 2 * padding[1] <= (size[1] - 1) * dilation[1]:
            continue
        check("packed_convolution", dense, images)
        check("depthwise_convolution" if channels > 1 else "packed_convolution", depthwise, images)
        if padding[1] <= size[1] // 2:
            check("max_pooling", lambda x: aten.max_pool2d(x, size, stride, padding, dilation), images, rtol=0, atol=0)


@pytest.mark.parametrize(
    "shape, padding", [((1, 32, 3, 3), 0), ((2, 35, 7, 12), 1), ((33, 40, 37), 2), ((0, 32, 4, 4), 1)]
)
@pytest.mark.parametrize("pixel", [1.0, torch.nan, torch.inf])
def test_winograd_spreads_no_nan_and_makes_none_of_an_infinity(shape, padding, pixel):
    weight, bias, x = noise(70, shape[-3], 3, 3, scale=0.06), noise(70), noise(*shape)
    x[..., 5, 2, 1] = pixel
    convolve = lambda x, bias=None: aten.conv2d(x, weight, bias, [1], [padding])  # noqa: E731
    check("winograd_convolution", lambda x, y: aten.relu(convolve(x, bias) + y), x, noise(*convolve(x).shape))
    check("winograd_convolution", lambda x: aten.tanh(convolve(x)), x)


def test_convolutions_of_one_dimension_and_with_named_padding():
    line, square = noise(5, 3, 3), noise(5, 3, 3, 5)
    check("packed_convolution", lambda x: aten.conv1d(x, line, None, [2], [1]), noise(2, 3, 31))
    check("packed_convolution", lambda x: aten.conv1d(x, line, None, [1], "valid"), noise(3, 31))
    check("packed_convolution", lambda x: aten.conv2d(x, square, None, [1], "same", [2]), noise(2, 3, 6, 7))


@pytest.mark.parametrize(
    "queries, keys, size, value_size", [(1, 70, 64, 64), (2, 3, 5, 7), (9, 17, 16, 80), (130, 150, 24, 16)]
)
@pytest.mark.parametrize("key_heads", [4, 2, 1])
def test_attention(queries, keys, size, value_size, key_heads):
    q, k = noise(2, queries, 4, size).transpose(1, 2), noise(2, key_heads, keys, size)
    v, attend = noise(2, key_heads, keys, value_size), aten.scaled_dot_product_attention
    check("attention", lambda *x: attend(*x, is_causal=True, enable_gqa=True), q, k, v)
    for mask in (
        noise(queries, keys) > 0.5,
        noise(2, 1, 1, keys),
        noise(2, 4, keys, queries).transpose(2, 3),
        noise(queries, 1) > 0,
    ):
        check("attention", lambda *x: attend(*x, scale=0.3, enable_gqa=True), q, k, v, mask)


def test_attention_to_a_cache_that_is_masked_past_its_end():
    def attend(q, k, place):
        mask = (ab.arange(100) <= place).unsqueeze(0)
        cache = aten.index_copy_(stored, 2, place, k)
        return aten.scaled_dot_product_attention(q, cache, cache, mask)

    stored = ab.zeros([1, 2, 100, 16])
    frozen = ab.record(attend, noise(1, 2, 1, 16), ab.zeros([1, 2, 1, 16]), ab.tensor([0])).freeze()
    for place in (0, 1, 70, 2, 99):
        inputs = noise(1, 2, 1, 16), noise(1, 2, 1, 16), ab.tensor([place])
        assert_same(frozen(*inputs), theirs(attend(*inputs)))


@pytest.mark.parametrize("length", [1, 5, 16, 100])
def test_norms(length):
    weight, bias, x = noise(length), noise(length), noise(400, 3, length + 2)[:, :, 2:]
    x[0, 0, 0] = torch.nan
    check("layer_norm", lambda x: aten.layer_norm(x, [length], weight, bias, 1e-3), x, atol=1e-4)
    check("rms_norm", lambda x: aten.rms_norm(x, [length], weight), x)


@pytest.mark.parametrize(
    "name",
    [
        "relu",
        "relu6",
        "leaky_relu",
        "silu",
        "sigmoid",
        "tanh",
        "hardsigmoid",
        "hardswish",
        "exp",
        "neg",
        "abs",
        "sqrt",
        "rsqrt",
        "reciprocal",
        "square",
    ],
)
def test_functions_of_one_element_to_the_last_digits(name):
    special = torch.tensor(SPECIAL)
    x = ours(torch.cat([special, -special, torch.linspace(-12, 12, 70_001)]))
    check("elementwise", lambda x: getattr(aten, name)(x), x, rtol=2e-6, atol=1e-30)


@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu_against_float64(approximate):
    x = torch.cat([torch.tensor(SPECIAL), -torch.tensor(SPECIAL), torch.linspace(-12, 12, 10_001)])
    frozen = ab.record(lambda x: aten.gelu(x, approximate=approximate), ours(x)).freeze()
    assert_same(
        frozen(ours(x)), torch.nn.functional.gelu(x.double(), approximate=approximate).float(), rtol=1e-6, atol=5e-7
    )


@pytest.mark.parametrize("name", ["add", "sub", "mul", "div", "maximum", "minimum"])
def test_functions_of_two_elements_exactly(name):
    x = ours(torch.tensor([*SPECIAL, -torch.inf]))
    for a, b in itertools.permutations([x, x.unsqueeze(1), x[6], x[:1].expand([17])], 2):
        check("elementwise", lambda a, b: getattr(aten, name)(a, b), a.clone(), b, rtol=0, atol=0)


def test_a_dense_operand_with_a_stride_of_zero():
    transposed = noise(5, 3).t().unsqueeze(1).expand([3, 4, 5])[:, :1]
    check("elementwise", lambda a, b: aten.add(a, b), transposed, noise(3, 2, 5)[:, :1], rtol=0, atol=0)


@pytest.mark.slow
@pytest.mark.parametrize("capability", ["avx2", "default"])
def test_narrower_vectors(capability, threads):
    if ab.get_num_threads() > 1 or (capability == "avx2" and torch.backends.cpu.get_cpu_capability() != "AVX512"):
        pytest.skip("the other tests cover it")
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-x", "-k", "three and not narrower"]
    run(*command, env=os.environ | {"ATEN_CPU_CAPABILITY": capability})
