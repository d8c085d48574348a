"""The operators that serve attention and experts on separate cards, through a context of raw addresses."""

import struct

import pytest
import torch
from npu_harness import agrees, int32, randn, rejections, same, to_npu, to_torch, zeros

import atenbind as ab

SESSIONS, MICRO_BATCHES, BATCH, CHOICES, WIDTH, TOKEN_BYTES = 4, 2, 3, 2, 8, 32
PLACES = {"flags": 256, "answers": 272, "requests": 384, "tokens": 400}
PLACES |= {"layers": 512, "sessions": 528, "micro_batches": 544, "experts": 560}
UNSENT = 0x7F7F7F7F
ops = ab.ops.npu


class Worker:
    """Every request and answer is ready. The requests of micro batch m are for layer 10 + m."""

    def __init__(self):
        self.experts = torch.randint(3, (SESSIONS, MICRO_BATCHES, BATCH * CHOICES)).int()
        self.experts[0, :, 1] = UNSENT
        heads = int32([[1, 10], [1, 11]]).expand(SESSIONS, -1, -1)
        self.answers = randn(MICRO_BATCHES, BATCH, CHOICES, WIDTH).half()
        self.tokens = randn(SESSIONS, MICRO_BATCHES, BATCH * CHOICES, TOKEN_BYTES // 4)
        self.tokens[..., :2] = randn(*self.tokens.shape[:3], 4).half().view(torch.float32)
        self.tokens[..., 3] = 0
        buffers = {"flags": torch.ones(MICRO_BATCHES, BATCH, CHOICES).int(), "answers": self.answers}
        buffers |= {"requests": torch.cat([heads, self.experts], 2), "tokens": self.tokens}
        buffers |= dict.fromkeys(["layers", "sessions", "micro_batches"], int32([0] * SESSIONS))
        buffers |= {"experts": self.experts[:, 0].contiguous()}
        self.buffers = {name: to_npu(buffer) for name, buffer in buffers.items()}
        self.sizes = {name: buffer.nbytes for name, buffer in buffers.items()}

    def context(self, running=1):
        raw = bytearray(1024)
        struct.pack_into("6I", raw, 0, SESSIONS, MICRO_BATCHES, BATCH, CHOICES, 3, TOKEN_BYTES)
        struct.pack_into("i", raw, 128, running)
        for name, place in PLACES.items():
            struct.pack_into("2Q", raw, place, self.buffers[name].data_ptr(), self.sizes[name])
        return torch.frombuffer(raw, dtype=torch.int8)

    def __getitem__(self, name):
        return to_torch(self.buffers[name])


IDLE = Worker()
SHORT = "context must have shape"
COMBINE = {"expert_scales": randn(BATCH, CHOICES - 1), "layer_id": int32([4]), "hidden_size": WIDTH}
BATCHING = {"expert_num": 4, "max_out_shape": [SESSIONS, BATCH, CHOICES, WIDTH]}
test_attention_scheduler_errors, test_ffn_scheduler_errors = (
    rejections(f"{name}_worker_scheduler_", {"self": IDLE.context(0)}, (SHORT, {"self": zeros(8, dtype=torch.int8)}))
    for name in ("attention", "ffn")
)
test_combine_errors = rejections(
    "npu_attention_worker_combine",
    COMBINE | {"schedule_context": IDLE.context()},
    ("token_data_buf must have 216 bytes", {"hidden_size": 9}),
    ("no live npu tensor", {"schedule_context": IDLE.context().index_fill(0, torch.arange(272, 280), 1)}),
)
test_batching_errors = rejections(
    "npu_ffn_worker_batching",
    BATCHING | {"schedule_context": IDLE.context()},
    ("max_out_shape must fit", {"max_out_shape": [1, 1, 1, 8]}),
)


@pytest.mark.parametrize("fused", [False, True])
def test_answers_are_combined_one_micro_batch_after_another(fused):
    worker = Worker()
    context, given = to_npu(worker.context()), {key: to_npu(value) for key, value in COMBINE.items()}
    for micro_batch in (1, 0):
        if not fused:
            ops.attention_worker_scheduler_(context)
        y, layer = to_torch(ops.npu_attention_worker_combine(context, **given, need_schedule=int(fused)))
        routed, shared = worker.answers[micro_batch].double().unbind(1)
        agrees([y, layer], [routed * COMBINE["expert_scales"] + shared, int32([5])], torch.float16)
        assert not worker["flags"][micro_batch].any()
    with pytest.raises(NotImplementedError, match="waiting for the flags"):
        ops.attention_worker_scheduler_(context)


@pytest.mark.parametrize("token_dtype", [0, 2])
@pytest.mark.parametrize("fused", [False, True])
def test_tokens_are_batched_by_expert(fused, token_dtype):
    worker = Worker()
    context = to_npu(worker.context())
    for micro_batch in (0, 1):
        if not fused:
            ops.ffn_worker_scheduler_(context, sync_group_size=SESSIONS)
        results = ops.npu_ffn_worker_batching(context, **BATCHING, token_dtype=token_dtype, need_schedule=int(fused))
        y, groups, *ids, scales, count = to_torch(results)
        experts = worker.experts[:, micro_batch]
        order = sorted((experts[s, t].item(), s, t) for s in range(SESSIONS) for t in range(6) if (s, t) != (0, 1))
        assert count.item() == 23
        assert torch.stack(ids, 1)[:23].tolist() == [[s, micro_batch, t // 2, t % 2] for _, s, t in order]
        assert groups.tolist() == [*([e, (experts == e).sum().item()] for e in range(3)), [0, 0]]
        tokens = torch.stack([worker.tokens[s, micro_batch, t] for _, s, t in order])
        same(y[:23].view(torch.int8), tokens.view(torch.int8)[:, : y[0].nbytes])
        same(scales[:23], tokens[:, 2] * (token_dtype == 2))


def test_each_group_of_sessions_gives_its_first_whole_micro_batch():
    worker = Worker()
    worker.buffers["requests"][0, 0, 0] = 0
    ops.ffn_worker_scheduler(to_npu(worker.context()), sync_group_size=2)
    assert [worker[name].tolist() for name in ("sessions", "micro_batches", "layers")] == [
        [0, 1, 2, 3],
        [1, 1, 0, 0],
        [11, 11, 10, 10],
    ]
    same(worker["experts"], worker.experts[range(4), [1, 1, 0, 0]])
    assert worker["requests"][..., 0].tolist() == [[0, 0], [1, 0], [0, 1], [0, 1]]
    assert (worker["requests"][0, 1, 2:] == UNSENT).all()
