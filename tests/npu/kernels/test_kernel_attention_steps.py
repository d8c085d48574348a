"""The inner and backward steps of the attention operators, against formulas under torch's autograd."""

import pytest
import torch
import torch.nn.functional as F
from npu_harness import agrees, call, gradients, int32, matches, randn, rejections, wide, zeros


def halves(*shape, scale=1):
    return (randn(*shape) * scale).half()


LAYERS = {f"{name}_layer": halves(2, 3, 4, 5) for name in ("query", "key", "value")}
MASK, KEPT = halves(4, 4), (randn(96) > 0).byte()


def merged(x):
    return x.transpose(1, 2).flatten(2).flatten(0, 1)


def probabilities(q, k):
    return (q @ k.mT * 0.5 + MASK).softmax(3)


test_score = matches(
    "npu_fused_attention_score_fwd",
    LAYERS | {"attention_mask": MASK, "scale": 0.5, "keep_prob": 1.0},
    lambda a: [merged((p := probabilities(a.query_layer, a.key_layer)) @ a.value_layer), p, torch.ones(96).byte()],
    ("key_layer must have shape", {"key_layer": MASK}),
)


def score_gradients(a):
    def forward(q, k, v):
        return merged(probabilities(q, k) * KEPT.view(2, 3, 4, 4) * 2 @ v)

    return gradients(forward, a.grad_output, a.query_layer, a.key_layer, a.value_layer)


SCORED = LAYERS | {"grad_output": halves(8, 15, scale=0.2), "mask": KEPT, "scale": 0.5, "keep_prob": 0.5}
SCORED |= {"softmax_output": probabilities(LAYERS["query_layer"].float(), LAYERS["key_layer"].float()).half()}
FLAG = ("a transpose flag is not supported", {"dx_transpose": True})
test_score_backward = matches("npu_fused_attention_score_backward", SCORED, score_gradients, FLAG)
test_score_grad = matches("npu_fused_attention_score_grad", SCORED, lambda a: [*map(merged, score_gradients(a))], FLAG)

PARTS = ("query", "key", "value")


def normed_projections(a):
    norm = F.layer_norm(a.x, [6], a.gamma, a.beta)
    projected = [norm @ getattr(a, f"kernel_{name}") + getattr(a, f"bias_{name}") for name in PARTS]
    return [norm, *(x.view(2, 4, 3, 2).transpose(1, 2) for x in projected), a.x.mean(1), a.x.var(1, False)]


test_layernorm_qkv = matches(
    "npu_fused_attention_layernorm_qkv_fwd",
    {"x": halves(8, 6), "gamma": halves(6), "beta": halves(6), "seq_len": 4, "num_heads": 3}
    | {f"kernel_{name}": halves(6, 6) for name in PARTS}
    | {f"bias_{name}": halves(6) for name in PARTS},
    normed_projections,
    ("seq_len must divide", {"seq_len": 3}),
)
test_qkv_grad = matches(
    "npu_fused_attention_qkv_grad",
    {f"grad_output_{name}": halves(8, 6) for name in (*PARTS, "ln")}
    | {f"{name}_kernel": halves(6, 6) for name in PARTS}
    | {"hidden_states": halves(8, 6)},
    lambda a: gradients(
        lambda x, *rest: [*(x @ kernel + bias for kernel, bias in zip(rest[:3], rest[3:], strict=True)), x],
        [getattr(a, f"grad_output_{name}") for name in (*PARTS, "ln")],
        a.hidden_states,
        *(getattr(a, f"{name}_kernel") for name in PARTS),
        *torch.zeros(3, 6).double(),
    ),
    ("each kernel must have shape", {"key_kernel": MASK}),
)

PROJECTED = {f"{name}_weight": halves(256, 256, scale=0.05) for name in (*PARTS, "out_proj")}
PROJECTED |= {name: halves(16 if name == "query" else 32, 256) for name in PARTS}
PROJECTED |= {f"{name}_bias": halves(256, scale=0.1) for name in (*PARTS, "out_proj")}
HEADS = {"attn_head_num": 16, "attn_dim_per_head": 16, "src_len": 32, "tgt_len": 16, "dropout_prob": 0.5}
HEADS |= {"softmax_use_float": True}
RESULTS = ["y", "dropout_mask", "query_res", "key_res", "value_res", "attn_scores", "attn_res", "context"]
FORWARD = call("npu_multi_head_attention", **PROJECTED | HEADS, attn_mask=zeros(1), dropout_mask=None)
MULTI_HEAD = (
    PROJECTED | HEADS | dict(zip(RESULTS[1:], FORWARD[1:], strict=True)) | {"y_grad": halves(16, 256, scale=0.05)}
)


def multi_head(*leaves):
    a = dict(zip(PROJECTED, leaves, strict=True))
    q, k, v = (
        F.linear(a[name], a[f"{name}_weight"], a[f"{name}_bias"]).view(-1, 16, 16).transpose(0, 1) for name in PARTS
    )
    dropped = (q @ k.mT / 4).softmax(2) * (MULTI_HEAD["attn_res"][0] != 0) * 2
    return F.linear((dropped @ v).transpose(0, 1).flatten(1), a["out_proj_weight"], a["out_proj_bias"])


def multi_head_gradients(a):
    found = gradients(multi_head, a.y_grad, *map(wide, PROJECTED.values()))
    return [*found[:7], *(bias[None] for bias in found[7:])]


test_multi_head = matches(
    "npu_multi_head_attention_backward",
    MULTI_HEAD,
    multi_head_gradients,
    ("query_res must have shape", {"tgt_len": 32}),
)

Q, KV = halves(2, 4, 3, 8), halves(2, 2, 5, 8)
NO_LAYOUT = ("input_layout must be", {"input_layout": "NONE"})
OUT, EMPTY = torch.zeros(2, 4, 3, 8), torch.zeros(0)
test_fusion_outputs = matches(
    "_npu_fusion_attention_v3_infer_output",
    {"query": Q, "key": KV, "value": KV, "head_num": 4, "input_layout": "BNSD"},
    lambda a: [OUT, (OUT, torch.float32), (OUT, torch.float32)],
    NO_LAYOUT,
)
test_fusion_gradient_outputs = matches(
    "_npu_fusion_attention_grad_v3_infer_output",
    {"query": Q, "key": KV, "value": KV, "sink": randn(4)},
    lambda a: [OUT, a.key * 0, a.value * 0, EMPTY, (torch.zeros(4), torch.float32)],
    ("query must be", {"query": Q.int()}),
)
test_inference_outputs, test_second_inference_outputs = (
    matches(
        f"_npu_fused_infer_attention_score{version}_infer_output",
        {"query": Q, "value": KV, "input_layout": "BNSD_BSND", heads: 4, "num_key_value_heads": 2, lse: True},
        lambda a: [OUT.transpose(1, 2), (OUT[..., :1], torch.float32)],
        NO_LAYOUT,
    )
    for version, heads, lse in [("", "num_heads", "softmax_lse_flag"), ("_v2", "num_query_heads", "return_softmax_lse")]
)

FLOYD = {"query_ik": halves(1, 2, 3, 4, 5)}
FLOYD |= {name: halves(1, 2, 3, 6, 5) for name in ("key_ij", "value_ij")}
FLOYD |= {name: halves(1, 2, 6, 4, 5) for name in ("key_jk", "value_jk")}
STATISTICS = {"softmax_max": randn(2), "softmax_sum": randn(2)}


def floyd(q, key_ij, value_ij, key_jk, value_jk):
    keys, values = (
        ij[:, :, :, None] + jk.transpose(2, 3)[:, :, None] for ij, jk in [(key_ij, key_jk), (value_ij, value_jk)]
    )
    return F.scaled_dot_product_attention(q[..., None, :], keys, values, scale=0.25).squeeze(-2)


test_floyd = matches(
    "npu_fused_floyd_attention_backward",
    FLOYD | {"grad_output": halves(1, 2, 3, 4, 5), "attention_out": Q, "scale_value": 0.25} | STATISTICS,
    lambda a: gradients(floyd, a.grad_output, *(getattr(a, name) for name in FLOYD)),
    ("the gradient must have shape", {"grad_output": Q}),
)

CHOSEN = int32([[[0, 2]], [[1, -1]], [[2, 1]]])
SEEN = F.one_hot(CHOSEN[:, 0].long() + 1, 4).any(1)[:, 1:].repeat_interleave(2, 1)
TOKENS = {"query": halves(3, 2, 8), "key": halves(6, 1, 8), "value": halves(6, 1, 8)}


def chosen_gradients(grad, *inputs):
    def forward(*qkv):
        heads = (x.transpose(0, 1) for x in qkv)
        return F.scaled_dot_product_attention(*heads, SEEN, scale=0.25, enable_gqa=True).transpose(0, 1)

    return gradients(forward, grad, *inputs)


def causal_step(a):
    """FlashAttention's backward formula, from the given results, over the chosen keys that do not follow the query."""
    key, value = a.key[:, 0], a.value[:, 0]
    weights = (0.25 * a.query @ key.T - a.softmax_max[..., :1]).exp() / a.softmax_sum[..., :1] * SEEN.tril()[:, None]
    scores = 0.25 * weights * (a.grad @ value.T - (a.grad * a.attention_out).sum(2, True))
    return [scores @ key, *((x.mT @ y).sum(0)[:, None] for x, y in ((scores, a.query), (weights, a.grad)))]


test_nsa_select = matches(
    "npu_nsa_select_attention_grad",
    TOKENS
    | {
        "grad": halves(3, 2, 8),
        "attention_out": halves(3, 2, 8),
        "topk_indices": CHOSEN,
        "scale_value": 0.25,
        "head_num": 2,
    }
    | {"select_block_size": 2, "select_block_count": 2, "actual_seq_qlen": [3], "actual_seq_kvlen": [6]}
    | {"softmax_max": randn(3, 2, 1).repeat(1, 1, 8), "softmax_sum": randn(3, 2, 1).abs().repeat(1, 1, 8) + 2},
    causal_step,
    ("topk_indices must have shape", {"select_block_count": 3}),
)
test_sparse_flash = matches(
    "npu_sparse_flash_attention_grad",
    TOKENS
    | {"sparse_indices": CHOSEN, "d_out": halves(3, 2, 8), "out": Q, "scale_value": 0.25, "sparse_block_size": 2}
    | {"actual_seq_qlen": int32([3]), "actual_seq_kvlen": int32([6]), "layout": "TND", "sparse_mode": 0}
    | STATISTICS,
    lambda a: [*chosen_gradients(a.d_out, a.query, a.key, a.value), EMPTY, EMPTY],
    ("sparse_mode must be 0 or 3", {"sparse_mode": 1}),
)

INDEXER = {name: TOKENS[name][None] for name in ("query", "key")} | {"weights": halves(1, 3, 2)}
INDEXER |= {"dy": halves(1, 3, 1, 2), "sparse_indices": int32([[[[0, 5]], [[4, -1]], [[5, 1]]]])}
test_indexer_errors = rejections(
    "npu_lightning_indexer_grad", INDEXER, ("must hold values", {"sparse_indices": INDEXER["sparse_indices"] + 1})
)


@pytest.mark.parametrize("mode", [0, 3])
def test_the_indexers_gradients_leave_out_fillers_and_hidden_keys(mode):
    picks = INDEXER["sparse_indices"][:, :, 0].long()
    counted = (picks >= 0) & (picks <= torch.tensor([[3], [4], [5]] if mode else 5))

    def scores(q, k, weights):
        every = (weights[..., None] * torch.einsum("bqnd,bkd->bqnk", q, k[:, :, 0]).relu()).sum(2)
        return (every.gather(2, picks.relu()) * counted)[:, :, None]

    exact = gradients(scores, *(wide(INDEXER[name]) for name in ("dy", "query", "key", "weights")))
    for actual, one in zip(call("npu_lightning_indexer_grad", **INDEXER, sparse_mode=mode), exact, strict=True):
        agrees(actual, one, torch.float16)
