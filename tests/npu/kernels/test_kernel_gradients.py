"""The steps of upstream's autograd, against torch's own."""

import pytest
import torch
import torch.nn.functional as F
from npu_harness import call, gradients, int32, matches, own_gradients, randn, rejections, uniform

import atenbind as ab

X, Y, EMPTY = randn(3, 4), uniform(3, 4), torch.zeros(0)
WINDOW = {"stride": [2, 1], "padding": [1, 0], "dilation": [1, 2]}
IMAGE, FILTERS = randn(1, 2, 4, 5), randn(2, 2, 2, 2)
MISSHAPEN = "the gradient must have shape"


def convolution(name, forward, grad="grad_output", x="input", mask="output_mask", **more):
    """A test of one of the convolutions' steps, which differ in the names of their arguments."""
    given = {x: IMAGE, "weight": FILTERS, **WINDOW, mask: [True] * 3} | more
    settings = {key: value for key, value in given.items() if key in (*WINDOW, "groups", "output_padding")}
    result = forward(given[x], given["weight"], **settings)

    def reference(a):
        inputs = getattr(a, x), a.weight, torch.zeros(result.shape[1]).double()
        found = gradients(lambda *leaves: forward(*leaves, **settings), getattr(a, grad), *inputs)
        return [one if wanted else EMPTY for one, wanted in zip(found, getattr(a, mask), strict=True)]

    rejection = (MISSHAPEN, {grad: result[:, :, 1:]})
    return matches(name, given | {grad: randn(*result.shape)}, reference, rejection, {mask: [False, True, False]})


VOLUME = {"input": IMAGE[:, :, None], "weight": randn(2, 1, 1, 2, 2), "groups": 2}
VOLUME |= {"stride": [1, 2, 1], "padding": [0, 1, 0], "dilation": [1, 1, 2]}
SIZED, WIDER = {"x": "self", "kernel_size": [2, 2]}, {"output_padding": [1, 0]}
test_convolution = convolution("npu_convolution_backward", F.conv2d, groups=1)
test_conv3d = convolution("npu_conv3d_backward", F.conv3d, "grad", **VOLUME)
test_dilated = convolution("slow_conv_dilated2d_backward", F.conv2d, **SIZED)
test_transposed = convolution("npu_conv_transpose2d_backward", F.conv_transpose2d, groups=1, **WIDER)
test_transposed_too = convolution(
    "npu_convolution_transpose_backward", F.conv_transpose2d, "grad", mask="grad_input_mask", groups=1, **WIDER
)
test_slow_transposed = convolution("slow_conv_transpose2d_backward", F.conv_transpose2d, **SIZED, **WIDER)
test_linear = matches(
    "npu_linear_backward",
    {"grad": randn(3, 3), "input": X, "weight": Y},
    lambda a: gradients(F.linear, a.grad, a.input, a.weight),
    ("grad must have shape", {"grad": X}),
)


def loss(name, function, position=0, *variants):
    def reference(a):
        reduction = ("none", "mean", "sum")[a.reduction]
        return gradients(lambda x, y: function(a, x, y, reduction), a.grad_output, a.self, a.target)[position]

    given = {"grad_output": randn(1)[0], "self": X, "target": Y / 2, "reduction": 2}
    given |= {"weight_opt": None, "pos_weight_opt": None} if "logits" in name else {}
    return matches(name, given, reference, (MISSHAPEN, {"reduction": 0}), {"reduction": 0, "grad_output": Y}, *variants)


def divergence(a, x, y, reduction):
    return F.kl_div(x, y, reduction=reduction, log_target=a.log_target)


test_kl_div = loss("kl_div_backward", divergence, 0, {"log_target": True})
test_kl_div_target = loss("kl_div_target_backward", divergence, 1, {"log_target": True})
test_l1_loss = loss("l1_loss_backward", lambda a, x, y, how: F.l1_loss(x, y, reduction=how), 0, {"reduction": 1})
test_binary_cross_entropy = loss(
    "npu_binary_cross_entropy_with_logits_backward",
    lambda a, x, y, how: F.binary_cross_entropy_with_logits(
        x, y, a.weight_opt, reduction=how, pos_weight=a.pos_weight_opt
    ),
    0,
    {"weight_opt": Y, "pos_weight_opt": Y[0]},
)


def single(name, given, function):
    """The first two arguments are the gradient and the input."""
    grad, x = list(given)[:2]

    def reference(a):
        return gradients(function, getattr(a, grad), getattr(a, x))[0]

    wrong = {key: randn(7) for key in given if key in (grad, "gelu")}
    return matches(name, given, reference, (MISSHAPEN, wrong))


test_softmax_cross_entropy = single(
    "npu_softmax_cross_entropy_with_logits_backward",
    {"grad": randn(3), "self": X, "labels": Y.softmax(1)},
    lambda x: F.cross_entropy(x, Y.softmax(1).double(), reduction="none"),
)
test_mish = single("npu_mish_backward", {"grad": Y, "input": X}, F.mish)
test_silu = single("npu_silu_backward", {"grad_output": Y, "x0": X, "x1": F.silu(X)}, F.silu)
test_geglu = single(
    "npu_geglu_grad",
    {"grad_output": Y[:, :2], "self": X, "gelu": Y[:, :2]},
    lambda x: x[:, :2] * F.gelu(x[:, 2:], approximate="tanh"),
)
test_renorm = single(
    "npu_renorm_backward", {"grad": Y, "self": X, "p": 2, "dim": 0, "maxnorm": 0.5}, lambda x: x.renorm(2, 0, 0.5)
)
test_max = matches(
    "npu_max_backward",
    {"grad": Y[:, 0], "dim": 1, "indices": X.argmax(1).int(), "sizes": [3, 4], "keepdim": False},
    lambda a: gradients(lambda x: x.amax(1), a.grad, X.double())[0],
    ("indices must have shape", {"indices": int32([0])}),
)
PICKS = torch.tensor([[0, 0], [2, 1], [1, 1]])
test_gather = matches(
    "npu_gather_backward",
    {"grad": Y[:, :2], "self_size": [3, 4], "dim": 1, "index": PICKS, "sparse_grad": False},
    lambda a: torch.zeros(3, 4).double().scatter_add(1, PICKS, a.grad),
    ("sparse_grad=True is not supported", {"sparse_grad": True}),
)
test_gather_rows = matches(
    "npu_gather_sparse_index_backward",
    {"grad": randn(3, 2, 4), "self_sizes": [3, 4], "index": PICKS},
    lambda a: gradients(lambda x: x[PICKS], a.grad, X.double())[0],
    (MISSHAPEN, {"self_sizes": [3, 5]}),
)


def boxes(forward, **more):
    def reference(a):
        loss = getattr(ab.ops.npu, forward)
        return own_gradients(lambda x, y: loss(x, y, True, False).flatten(), a.grad, a.bboxes, a.gtboxes)

    given = {"grad": randn(3), "bboxes": uniform(4, 3), "gtboxes": uniform(4, 3), "trans": True} | more
    return matches(f"{forward}_backward", given, reference, (MISSHAPEN, {"grad": randn(4)}))


test_giou, test_diou = boxes("npu_giou"), boxes("npu_diou")

ORDER = PICKS.flatten().argsort(stable=True)
PERMUTED = {"grad_permuted_tokens": randn(6, 4), "sorted_indices": ORDER.argsort().int()}
UNPERMUTED = {"permuted_tokens": randn(6, 4), "grad_unpermuted_tokens": X, "probs": Y[:, :2]}
UNPERMUTED |= {"sorted_indices": ORDER.argsort().int()}
TOO_FEW = ("sorted_indices must have shape", {"sorted_indices": int32([0])})


def permuted(a):
    return gradients(lambda x: x[ORDER // 2], a.grad_permuted_tokens, X.double())[0]


def unpermuted(a):
    def forward(rows, probs):
        return (rows[ORDER.argsort()].view(3, 2, 4) * probs[..., None]).sum(1)

    return gradients(forward, a.grad_unpermuted_tokens, a.permuted_tokens, a.probs)


test_permute = matches("npu_moe_token_permute_grad", PERMUTED | {"tokens": X, "indices": PICKS}, permuted, TOO_FEW)
test_permute_v2 = matches(
    "npu_moe_token_permute_grad_v2",
    PERMUTED | {"tokens_size_0": 3, "tokens_dtype": torch.float32, "num_topK": 2},
    permuted,
    TOO_FEW,
)
test_unpermute = matches(
    "npu_moe_token_unpermute_grad", UNPERMUTED, unpermuted, (MISSHAPEN, {"grad_unpermuted_tokens": X[1:]})
)
test_unpermute_v2 = matches(
    "npu_moe_token_unpermute_grad_v2",
    UNPERMUTED | {"permuted_tokens_size_0": 6, "permuted_tokens_dtype": torch.float32},
    unpermuted,
    ("probs needs permuted_tokens", {"permuted_tokens": None}),
)

DEPTHWISE = {"self": IMAGE, "weight": randn(4, 1, 2, 2), "kernel_size": [2, 2], **WINDOW, "output_mask": [True, True]}
test_depthwise = matches(
    "_conv_depthwise2d_backward",
    DEPTHWISE | {"grad_output": randn(1, 4, 3, 3)},
    lambda a: gradients(lambda x, w: F.conv2d(x, w, groups=2, **WINDOW), a.grad_output, a.self, a.weight),
    (MISSHAPEN, {"grad_output": IMAGE}),
)


def deformable(a):
    options = {key: getattr(a, key) for key in ("kernel_size", "stride", "padding")}
    inputs = a.input, a.weight, a.offset, torch.zeros(2)
    return own_gradients(lambda *xs: ab.ops.npu.npu_deformable_conv2d(*xs, **options)[0], a.grad_output, *inputs)


test_deformable = matches(
    "npu_deformable_conv2dbk",
    {"input": IMAGE, "grad_output": randn(1, 2, 3, 4), "offset_out": X, "weight": FILTERS, "offset": randn(1, 12, 3, 4)}
    | {"kernel_size": [2, 2], "stride": [1] * 4, "padding": [0] * 4},
    deformable,
    (MISSHAPEN, {"grad_output": IMAGE}),
)
test_ps_roi_pooling = matches(
    "npu_ps_roi_pooling_backward",
    {"output_grad": randn(1, 1, 2, 2), "rois": torch.tensor([[[0.0], [0], [0], [3], [3]]]), "spatial_scale": 1.0}
    | {"group_size": 2, "output_dim": 1, "input_size": [4, 4]},
    lambda a: torch.kron(a.output_grad.view(4, 1, 1) * torch.eye(4).view(4, 2, 2), torch.ones(1, 2, 2) / 4)[None],
    (MISSHAPEN, {"output_dim": 2}),
)
STACKS = {"grad": randn(2, 3, 5), "mat1": randn(2, 3, 4), "mat2": randn(4, 5)}
test_first_operand = matches(
    "npu_bmm_v2_mat1_backward",
    STACKS | {"size": [2, 3, 4]},
    lambda a: a.grad @ a.mat2.T,
    ("must have shape", {"size": [3, 4]}),
)
test_second_operand = matches(
    "npu_bmm_v2_mat2_backward",
    STACKS | {"size": [4, 5]},
    lambda a: (a.mat1.mT @ a.grad).sum(0),
    (MISSHAPEN, {"grad": X}),
)


def second_derivative(a):
    def backward(grad, x, y):
        return torch.autograd.grad(x @ y, [x, y], grad, create_graph=True)

    found = gradients(backward, [a.grad_self, a.grad_other], a.grad_out, a.self, a.other)
    return [one if wanted else EMPTY for one, wanted in zip(found, a.mask, strict=True)]


test_matmul_double = matches(
    "matmul_double_backward",
    {"grad_self": randn(2, 3, 4), "grad_other": randn(4, 5), "grad_out": STACKS["grad"], "self": STACKS["mat1"]}
    | {"other": STACKS["mat2"], "mask": [True] * 3},
    second_derivative,
    ("grad_other must have shape", {"grad_other": X}),
    {"mask": [False, True, False]},
)
KEPT = (randn(128) > 0).byte()
test_byte_mask = matches(
    "_dropout_with_byte_mask_backward",
    {"grad_output": X, "mask": KEPT, "p": 0.75},
    lambda a: a.grad_output * KEPT[:12].view(3, 4) * 4,
    ("mask must hold a byte for each", {"mask": KEPT[:3]}),
)
test_add_softmax = matches(
    "npu_dropout_with_add_softmax_backward",
    {"grad": Y, "mask": KEPT, "softmax_out": (X * 3).softmax(1), "alpha": 3, "prob": 0.5, "dim": -1},
    lambda a: [*gradients(lambda x: (x * 3).softmax(1) * KEPT[:12].view(3, 4) * 2, a.grad, X.double()), a.grad],
    ("dim must be in", {"dim": 2}),
)
test_ciou = boxes("npu_ciou", atan_sub=None, is_cross=False)

SPECTRUM = torch.randn(3, 3, dtype=torch.complex64)
TO_COMPLEX = {"grad": SPECTRUM, "dim": [0, 1], "normalization": 0, "onesided": True, "last_dim_size": 4}
test_c2r_errors = rejections(
    "fft_c2r_backward", {"grad": X, "dim": [0, 1], "normalization": 0}, ("normalization must", {"normalization": 3})
)
test_r2c_errors = rejections("fft_r2c_backward", TO_COMPLEX, (MISSHAPEN, {"last_dim_size": 6}))


@pytest.mark.parametrize("norm", [0, 1, 2])
@pytest.mark.parametrize("dim", [[1], [0, 1]])
def test_fourier_transforms(dim, norm):
    (exact,) = gradients(lambda x: torch._fft_c2r(x, dim, norm, 4), X, SPECTRUM)
    torch.testing.assert_close(call("fft_c2r_backward", X, dim, norm), exact)
    for onesided, x in ((True, X), (False, X[:, :3])):
        (exact,) = gradients(lambda x, half=onesided: torch._fft_r2c(x, dim, norm, half), SPECTRUM, x)
        torch.testing.assert_close(call("fft_r2c_backward", SPECTRUM, dim, norm, onesided, x.shape[1]), exact)


def short_time(a):
    options = {"center": False, "normalized": a.normalized, "return_complex": True}
    return gradients(lambda x: torch.view_as_real(x.stft(4, 2, 3, a.window, **options)), a.grad_output, a.self)[0]


test_stft = matches(
    "stft_backward",
    {"grad_output": randn(2, 3, 4, 2), "self": randn(2, 10), "n_fft": 4, "hop_length": 2, "win_length": 3}
    | {"window": uniform(3)},
    short_time,
    (MISSHAPEN, {"hop_length": 1}),
    {"normalized": True},
)
test_layer_norm = matches(
    "npu_layernorm_grad",
    {"grad_out": Y, "input": X, "normalized_shape": [4], "weight": Y[0], "bias": X[0]}
    | {"mean": X.mean(1, True), "rstd": X.var(1, False, True).rsqrt()},
    lambda a: gradients(lambda x, w, b: F.layer_norm(x, [4], w, b, 0), a.grad_out, a.input, a.weight, a.bias),
    ("weight and bias must have shape", {"bias": X}),
)
GROUPED = randn(2, 4, 3)
test_group_norm = matches(
    "npu_group_norm_swish_grad",
    {"grad": randn(2, 4, 3), "input": GROUPED, "num_groups": 2, "weight": Y[0], "bias": X[0], "swish_scale": 2.0}
    | {"mean": GROUPED.view(2, 2, 6).mean(2), "rstd": GROUPED.view(2, 2, 6).var(2, False).rsqrt()}
    | {"grad_input_mask": [True] * 3},
    lambda a: gradients(lambda x, w, b: F.silu(2 * F.group_norm(x, 2, w, b, 0)) / 2, a.grad, a.input, a.weight, a.bias),
    ("mean and rstd must have shape", {"mean": X}),
)
test_confusion_transpose = matches(
    "npu_confusion_transpose_backward",
    {"grad": randn(4, 2, 3), "perm": [2, 0, 1], "shape": [2, 3, 4], "transpose_first": False},
    lambda a: gradients(
        lambda x: x.view(2, 3, 4).permute(2, 0, 1).reshape(a.grad.shape), a.grad, a.grad.reshape(a.shape)
    )[0],
    ("perm must name each", {"perm": [0, 0, 1]}),
    {"grad": randn(24)},
    {"shape": [6, 4], "transpose_first": True},
)
test_cast, test_private_cast = (
    matches(
        name,
        {"grad": X, "dtype": torch.half},
        lambda a: (a.grad, torch.half),
        ("dtype=.* is not supported", {"dtype": torch.uint16}),
    )
    for name in ("npu_dtype_cast_backward", "_npu_dtype_cast_backward")
)
