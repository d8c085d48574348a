"""The steps of upstream's autograd, against torch's own."""

import torch
import torch.nn.functional as F
from npu_harness import gradients, int32, matches, randn, to_npu, to_torch, uniform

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


def boxes(forward):
    """The forward operators' own gradients are checked against a formula with the other detection operators."""

    def reference(a):
        leaves = [to_npu(tensor.float()).requires_grad_() for tensor in (a.bboxes, a.gtboxes)]
        (getattr(ab.ops.npu, forward)(*leaves, trans=True).flatten() * to_npu(a.grad.float())).sum().backward()
        return [to_torch(leaf.grad) for leaf in leaves]

    given = {"grad": randn(3), "bboxes": uniform(4, 3), "gtboxes": uniform(4, 3), "trans": True}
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
