"""Cross entropy, sampling, and the operators that work across ranks."""

import pytest
import torch
import torch.nn.functional as F
from npu_harness import INT4, by_row, call, close, gradients, int32, matches, randn, uniform
from support import python

HALF, FLOAT = torch.float16, torch.float32
LOGITS, TARGET = randn(5, 12), torch.tensor([3, 11, 0, 7, 5])
X, WEIGHT = randn(5, 8, dtype=HALF), randn(12, 8, dtype=HALF)
OPTIONS = {"weight": uniform(12), "reduction": "sum", "ignore_index": 7, "label_smoothing": 0.1}
NO_CLASS = ("target must hold values in 0..11", {"target": TARGET + 1})
SMOOTHED = ("not supported", {"label_smoothing": 0.1})


def loss(x, a):
    return F.cross_entropy(
        x, a.target, a.weight, reduction=a.reduction, ignore_index=a.ignore_index, label_smoothing=a.label_smoothing
    ).view(-1)


test_loss = matches(
    "npu_cross_entropy_loss",
    {"input": LOGITS, "target": TARGET},
    lambda a: [loss(a.input, a), a.input.log_softmax(1), torch.zeros(0), torch.zeros(0)],
    NO_CLASS,
    OPTIONS,
    {"reduction": "none"},
)
test_loss_backward = matches(
    "npu_cross_entropy_loss_backward",
    {"grad_loss": randn(1), "log_prob": LOGITS.log_softmax(1), "target": TARGET},
    lambda a: gradients(lambda x: loss(x, a), a.grad_loss, LOGITS.double())[0],
    NO_CLASS,
    OPTIONS,
)

PRODUCT = X.double() @ WEIGHT.double().T
TOP = PRODUCT.amax(1)
TOTALS = {"logits_max": TOP.float(), "sum_exp_logits": (PRODUCT.logsumexp(1) - TOP).exp().float()}
PREDICTED = PRODUCT[range(5), TARGET] - TOP
INSIDE = torch.tensor([0b11100000], dtype=torch.uint8)


def whole_loss(x, weight):
    return F.cross_entropy(x @ weight.T, TARGET, reduction="none")


test_max_sum = matches(
    "npu_fused_linear_online_max_sum",
    {
        "input": X,
        "weight": WEIGHT,
        "target": TARGET + 20,
        "vocab_start_index": 20,
        "vocab_end_index": 31,
        "return_logits": True,
    },
    lambda a: [(TOP, FLOAT), (TOTALS["sum_exp_logits"], FLOAT), (PREDICTED, FLOAT), INSIDE, TARGET, PRODUCT],
    ("vocab_end_index must be in", {"vocab_end_index": 19}),
)
test_loss_from_max_sum = matches(
    "npu_fused_cross_entropy_loss_with_max_sum",
    TOTALS | {"predicted_logits": PREDICTED.float(), "vocab_parallel_logits": PRODUCT.float()},
    lambda a: [whole_loss(X.double(), WEIGHT.double()), PRODUCT.softmax(1)],
    SMOOTHED,
)
test_max_sum_backward = matches(
    "npu_fused_linear_cross_entropy_loss_with_max_sum_backward",
    dict(input=X, weight=WEIGHT, grad=randn(5), target_mask=INSIDE, masked_target=TARGET, **TOTALS),
    lambda a: gradients(whole_loss, a.grad, a.input, a.weight),
    SMOOTHED,
    {"softmax": PRODUCT.softmax(1).float(), "logits_max": None},
)


def test_a_rank_has_the_gradient_of_its_part_of_the_vocabulary():
    *_, outside, local, _ = call("npu_fused_linear_online_max_sum", X, WEIGHT[4:8], TARGET, 4, 7)
    _, found = call(
        "npu_fused_linear_cross_entropy_loss_with_max_sum_backward",
        torch.ones(5),
        X,
        WEIGHT[4:8],
        outside,
        local,
        **TOTALS,
    )
    close(found, gradients(whole_loss, torch.ones(5).double(), X.double(), WEIGHT.double())[1][4:8], HALF)


def sample(a):
    chosen, filtered = [], torch.full_like(a.logits, -torch.inf)
    for b, (k, p) in enumerate(zip(a.top_k.tolist(), a.top_p.tolist(), strict=True)):
        values, tokens = a.logits[b].topk(k)
        weights = values.softmax(0)
        count = sum(
            1
            for i in range(k)
            if weights[:i].sum() <= p and (a.min_ps is None or weights[i] >= weights[0] * a.min_ps[b])
        )
        chosen.append(tokens[(weights[:count] / (1 if a.q is None else a.q[b, :count])).argmax()])
        filtered[b, tokens[:count]] = values[:count]
    return [torch.stack(chosen), filtered]


def rotated(a):
    values, scales = by_row(a.x @ torch.block_diag(a.rotation, a.rotation), 7 if a.dst_dtype else 127)
    return [(values, torch.int8), scales]


test_sample = matches(
    "npu_top_k_top_p_sample",
    {
        "logits": LOGITS,
        "top_k": int32([1, 4, 12, 6, 9]),
        "top_p": torch.tensor([0.5, 1, 0.7, 0.9, 0.2]),
        "is_need_logits": True,
    },
    sample,
    ("post_sample must be", {"post_sample": "beam"}),
    {"q": torch.rand(5, 12), "min_ps": uniform(5) / 4},
)
test_rotate_quant = matches(
    "npu_rotate_quant",
    {"x": X, "rotation": randn(4, 4, dtype=HALF)},
    rotated,
    ("must divide the 8 columns", {"rotation": randn(3, 3, dtype=HALF)}),
    {"dst_dtype": INT4},
)


def test_multinomial_sampling_follows_the_filtered_probabilities():
    logits = torch.tensor([0.1, 0.6, 0.2, 0.1]).log().repeat(4000, 1)
    chosen, _ = call("npu_top_k_top_p_sample", logits, int32([2] * 4000), torch.ones(4000), post_sample="multiNomial")
    torch.testing.assert_close(chosen.bincount(minlength=4) / 4000, torch.tensor([0, 0.75, 0.25, 0]), atol=0.03, rtol=0)


IDS = int32([[2, 0], [0, 1], [2, 1], [1, 2], [2, 0]])
ALONE = {"expert_ids": IDS, "group_ep": "alone", "ep_world_size": 1, "ep_rank_id": 0, "moe_expert_num": 3}
COPIES = IDS.flatten().argsort(stable=True)
NO_EXPERT = ("expert_ids must hold values in 0..2", {"expert_ids": IDS + 1})
MISROUTED = ("ep_send_counts must be what the dispatching operator returned", {"ep_send_counts": int32([3, 3, 4])})
RETURN = ALONE | {
    "expand_x": randn(10, 8, dtype=HALF),
    "ep_send_counts": int32([3, 6, 10]),
    "expert_scales": uniform(5, 2),
}


def dispatched(a):
    rows = a.x[COPIES // 2]
    values, scales = by_row(rows * a.scales[IDS.flatten()[COPIES].long()]) if a.quant_mode else (rows, None)
    return [
        (values, torch.int8) if a.quant_mode else rows,
        scales,
        None,
        torch.tensor([3, 3, 4] if a.expert_token_nums_type else [3, 6, 10]),
        *[None] * 3,
    ]


def combined(a):
    return (a.expand_x[COPIES.argsort()].view(5, 2, 8) * a.expert_scales[..., None]).sum(1) + (
        0 if a.shared_expert_x is None else a.shared_expert_x
    )


test_dispatch = matches(
    "npu_moe_distribute_dispatch", ALONE | {"x": X}, dispatched, NO_EXPERT, {"expert_token_nums_type": 0}
)
test_dispatch_v2 = matches(
    "npu_moe_distribute_dispatch_v2",
    ALONE | {"x": X},
    dispatched,
    NO_EXPERT,
    {"quant_mode": 2, "scales": uniform(3, 8)},
)
test_combine = matches(
    "npu_moe_distribute_combine", RETURN | {"expand_idx": COPIES.argsort().int()}, combined, MISROUTED
)
test_combine_v2 = matches(
    "npu_moe_distribute_combine_v2",
    RETURN | {"assist_info_for_combine": COPIES.argsort().int()},
    combined,
    NO_EXPERT,
    {"shared_expert_x": X},
)


@pytest.mark.slow
def test_two_ranks_on_hccl_match_one_process(tmp_path):
    done = python(f"""
        import os

        import torch
        import torch.distributed as dist

        import atenbind.torch_npu

        child = os.fork()
        rank = int(child == 0)
        atenbind.torch_npu.install()
        import torch_npu

        dist.init_process_group("hccl", init_method="file://{tmp_path}/store", rank=rank, world_size=2)
        name = dist.group.WORLD._get_backend(torch.device("npu")).get_hccl_comm_name(rank)
        torch.manual_seed(0)
        x, weight = torch.randint(-4, 5, (2, 6, 8)).half(), torch.randint(-4, 5, (2, 8, 3)).half()
        mine = x[rank].npu()
        y, rows = torch_npu.npu_all_gather_base_mm(mine, weight[rank].npu(), name, 2)
        assert rows.cpu().equal(x.flatten(0, 1)) and y.cpu().equal(x.flatten(0, 1) @ weight[rank])
        y = torch_npu.npu_mm_reduce_scatter_base(mine, weight[rank].npu(), name, 2)
        assert y.cpu().equal((x @ weight).sum(0).chunk(2)[rank])

        # Expert e multiplies by e + 1. The last token of each rank is padding.
        ids, scales = torch.rand(2, 6, 4).argsort()[rank, :, :2].int(), torch.randint(1, 4, (6, 2)).float()
        active = torch.arange(6) < 5
        group = dict(group_ep=name, ep_world_size=2, ep_rank_id=rank, moe_expert_num=4, x_active_mask=active.npu())
        rows, _, notes, counts, received, *_ = torch_npu.npu_moe_distribute_dispatch_v2(mine, ids.npu(), **group)
        factors = (torch.arange(2) + 2 * rank + 1).repeat_interleave(counts.cpu())
        rows[: len(factors)] *= factors[:, None].npu()
        y = torch_npu.npu_moe_distribute_combine_v2(rows, ids.npu(), notes, received, scales.npu(), **group)
        assert y.cpu().equal(x[rank] * (((ids + 1) * scales).sum(1) * active)[:, None].half())
        dist.destroy_process_group()
        if child:
            print(os.waitpid(child, 0)[1])
    """)
    assert done.stdout.split() == ["0"]


@pytest.mark.parametrize("name", ["expand_idx", "tp_send_counts", "expand_scales"])
def test_combining_checks_each_routing_tensor(name):
    given = RETURN | {"expand_idx": COPIES.argsort().int(), "tp_send_counts": int32([0]), "expand_scales": uniform(10)}
    wrong = {"expand_idx": given["expand_idx"].flip(0), "tp_send_counts": uniform(1), "expand_scales": uniform(9)}
    call("npu_moe_distribute_combine", **given)
    with pytest.raises((ValueError, TypeError), match=f"{name} must"):
        call("npu_moe_distribute_combine", **given | {name: wrong[name]})
