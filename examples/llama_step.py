"""One AdamW step of a Llama with 7 billion parameters, on the NPU. With other ranks, FSDP shards the model.

`atenbind run --fit examples/llama_step.py` tells whether it fits a card, and needs neither a card nor the memory.
"""

import os

import torch
import torch.distributed as dist
import transformers
from torch.distributed.fsdp import fully_shard

with torch.device("npu"):
    model = transformers.AutoModelForCausalLM.from_config(transformers.LlamaConfig(), dtype=torch.bfloat16)
if "WORLD_SIZE" in os.environ:
    dist.init_process_group("hccl")
    for layer in [*model.model.layers, model]:
        fully_shard(layer)

optimizer = torch.optim.AdamW(model.parameters(), foreach=False)
tokens = torch.randint(model.config.vocab_size, (1, 512)).npu()
model(tokens, labels=tokens).loss.backward()
optimizer.step()
print(f"{model.num_parameters():,} parameters, and {torch.npu.max_memory_allocated() / 2**30:.1f} GiB at most")

if dist.is_initialized():
    dist.destroy_process_group()
