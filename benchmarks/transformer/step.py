"""step.c in Python torch, with its fastest optimiser."""

import os
import time

import torch
from torch import nn

WORDS, WIDTH, HEADS, LAYERS, BATCH, LENGTH, STEPS = 256, 64, 4, 2, 4, 32, 200


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(WORDS, WIDTH)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0, "gelu", batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        )
        self.norm, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WORDS)
        self.mask = nn.Transformer.generate_square_subsequent_mask(LENGTH)

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        x = self.embed(words)
        for block in self.blocks:
            x = block(x, self.mask, is_causal=True)
        logits: torch.Tensor = self.head(self.norm(x))
        return logits


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model: nn.Module = Model()
    words, targets = torch.randint(WORDS, (BATCH, LENGTH)), torch.randint(WORDS, (BATCH, LENGTH)).flatten()
    if "WORLD_SIZE" in os.environ:
        torch.distributed.init_process_group("gloo")
        model = nn.parallel.DistributedDataParallel(model)
    optimizer, fastest = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True), float("inf")
    for _ in range(STEPS):
        start = time.perf_counter()
        loss = nn.functional.cross_entropy(model(words).flatten(0, 1), targets)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        last = loss.item()
        fastest = min(fastest, time.perf_counter() - start)
    print(last, fastest)
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
