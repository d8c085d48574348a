"""Native sparse attention's compression and decoding, against the formulas of its paper."""

import torch
from npu_harness import gradients, int32, matches, randn


def halves(*shape):
    return randn(*shape, dtype=torch.float16)


WINDOWS = {"weight": halves(4, 2), "compress_block_size": 4, "compress_stride": 2}
COMPRESS = {"input": halves(16, 2, 3), "actual_seq_len": [7, 10, 16]} | WINDOWS
TOO_FAR = ("compress_stride must be in", {"compress_stride": 5})


def compress(x, weight):
    return torch.stack([(x[start : start + 4] * weight[..., None]).sum(0) for start in (0, 2, 10, 12)])


test_compress = matches("npu_nsa_compress", COMPRESS, lambda a: compress(a.input, a.weight), TOO_FAR)
test_compress_grad = matches(
    "npu_nsa_compress_grad",
    COMPRESS | {"grad": halves(4, 2, 3) / 8},
    lambda a: gradients(compress, a.grad, a.input, a.weight),
    TOO_FAR,
)
TABLE = int32([[2, 0, 4], [1, 3, 5]])


def compress_last(a):
    """Only the first sequence has just filled a window."""
    tokens = a.input if a.block_table is None else a.input[TABLE[0]].flatten(0, 1)
    a.cache[2] = (tokens[2:6] * a.weight[..., None]).sum(0)
    return a.cache


test_compress_infer = matches(
    "npu_nsa_compress_infer.cache",
    {"input": halves(6, 4, 2, 3), "slot_mapping": int32([2, 0]), "page_block_size": 4, "block_table": TABLE}
    | {"actual_seq_len": [6, 5], "cache": halves(3, 2, 3)}
    | WINDOWS,
    compress_last,
    ("slot_mapping must hold values", {"slot_mapping": int32([3, 0])}),
    {"input": halves(11, 2, 3), "block_table": None},
)

SELECTION = {"scale_value": 0.5, "head_num": 4, "compress_block_size": 4, "compress_stride": 2}
SELECTION |= {"select_block_size": 4, "select_block_count": 4}


def attend(q, k, v, hidden, forced):
    scores = (torch.einsum("qnd,knd->nqk", q, k.repeat_interleave(2, 1)) * 0.5).masked_fill(hidden, -torch.inf)
    p, top = scores.softmax(2), scores.amax(2, True)
    importance = torch.zeros(4, len(q), forced.shape[1]).double()
    for block in range(forced.shape[1]):
        for back in (0, 1, 1, 2):
            if (key := 2 * (block + 1) - back) < len(k):
                importance[..., block] += p[..., key].detach()
    importance = importance.view(2, 2, len(q), -1).sum(1).masked_fill(forced, torch.inf)
    chosen = importance.argsort(dim=2, descending=True, stable=True)[..., :4].transpose(0, 1).int()
    lanes = [x.repeat(1, 1, 8).view(-1, 4, 8) for x in (top, (scores - top).exp().sum(2, True))]
    return torch.einsum("nqk,knd->qnd", p, v.repeat_interleave(2, 1)), chosen, *lanes


def packed(a):
    parts = [
        attend(q, k, v, a.atten_mask[: len(q), : len(k)], a.topk_mask[: len(q), :blocks])
        for q, k, v, blocks in zip(
            a.query.split([3, 2]), a.key.split([11, 9]), a.value.split([11, 9]), [6, 5], strict=True
        )
    ]
    out, chosen, *lanes = map(torch.cat, zip(*parts, strict=True))
    return [out, chosen, *((x, torch.float32) for x in lanes)]


test_compressed_attention = matches(
    "npu_nsa_compress_attention",
    {"query": halves(5, 4, 8), "key": halves(20, 2, 8), "value": halves(20, 2, 6)}
    | {"topk_mask": torch.eye(3, 6).bool(), "atten_mask": torch.ones(3, 11).triu(9).bool()}
    | {"actual_seq_qlen": [3, 5], "actual_cmp_seq_kvlen": [11, 20], "actual_sel_seq_kvlen": [6, 11]}
    | SELECTION,
    packed,
    ("select_block_count must be in 1..5", {"select_block_count": 6}),
)
PAGED = {"query": halves(2, 4, 8), "key": halves(6, 4, 16), "value": halves(6, 4, 12), "block_table": TABLE}
PAGED |= {"key_value_head_num": 2, "page_block_size": 4, "layout": "TND"}
SEVERAL = ("more than one query for each sequence is not supported", {"actual_seq_qlen": [2, 1]})


def sequences(a):
    for q, table, length in zip(a.query.view(2, 1, 4, 8), TABLE, (11, 9), strict=True):
        yield q, a.key[table].view(12, 2, 8)[:length], a.value[table].view(12, 2, 6)[:length]


def decoded(a):
    ends = [torch.tensor([[1, *[0] * between, 1, 1]]).bool() for between in (3, 2)]
    parts = [attend(*qkv, torch.tensor(False), forced)[:2] for qkv, forced in zip(sequences(a), ends, strict=True)]
    return [torch.cat(part) if a.layout == "TND" else torch.stack(part) for part in zip(*parts, strict=True)]


test_compressed_decoding = matches(
    "npu_nsa_compress_attention_infer",
    PAGED | SELECTION | {"actual_cmp_seq_kvlen": [11, 9]},
    decoded,
    SEVERAL,
    {"query": halves(2, 1, 4, 8), "layout": "BSND"},
)


def selected(a):
    outs = []
    for (q, k, v), chosen in zip(sequences(a), a.topk_indices, strict=True):
        seen = (torch.arange(len(k)) // 4 == chosen[..., None]).any(1).repeat_interleave(2, 0)[:, None]
        outs.append(attend(q, k, v, ~seen, torch.zeros(1, 4).bool())[0])
    return torch.cat(outs).reshape(*a.query.shape[:-1], -1)


test_selected_decoding = matches(
    "npu_nsa_select_attention_infer",
    PAGED
    | {"topk_indices": int32([[[0, 2], [1, -1]], [[2, 1], [0, 1]]]), "scale_value": 0.5, "head_num": 4}
    | {"select_block_size": 4, "select_block_count": 2, "actual_seq_kvlen": [11, 9]},
    selected,
    SEVERAL,
    {"query": halves(2, 1, 32), "layout": "BSH"},
)
