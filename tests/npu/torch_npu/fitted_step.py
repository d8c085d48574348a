"""One AdamW step of a small Llama, sharded if there are other ranks. Prints the peak memory."""

import os

import torch
import torch.distributed as dist
import transformers
from torch.distributed.fsdp import fully_shard

config = transformers.LlamaConfig(
    hidden_size=64, intermediate_size=96, num_hidden_layers=2, num_attention_heads=4, vocab_size=128
)


def step(wrap):
    torch.npu.reset_peak_memory_stats()
    with torch.device("npu"):
        model = wrap(transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16))
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(128, (2, 32)).npu()
    model(tokens, attention_mask=torch.ones_like(tokens), labels=tokens).loss.backward()
    optimizer.step()
    print(torch.npu.max_memory_allocated(), torch.npu.memory_allocated())


step(lambda model: model)
if "WORLD_SIZE" in os.environ:
    dist.init_process_group("hccl")
    step(fully_shard)
    step(torch.nn.parallel.DistributedDataParallel)
    dist.all_reduce(count := torch.tensor([3]).npu())
    print(count.item())
    dist.destroy_process_group()
