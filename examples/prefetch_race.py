"""A prefetcher that copies the next batch on a side stream while the model trains on this one.

    atenbind run examples/prefetch_race.py            # the bug: nothing waits for the copy
    atenbind run examples/prefetch_race.py --mended

On a card the bug feeds the model a half-copied batch now and then. The simulator reports it on the first step.
"""

import argparse

import torch
import torch_npu  # noqa: F401


def prefetch(batches, mended):
    side = torch.npu.Stream()
    ready = None
    for batch in batches:
        with torch.npu.stream(side):
            upcoming = [tensor.to("npu", non_blocking=True) for tensor in batch]
        if ready is not None:
            yield ready
        if mended:
            # The model must wait for the copy, and the allocator for the model before it reuses the memory.
            torch.npu.current_stream().wait_stream(side)
            for tensor in upcoming:
                tensor.record_stream(torch.npu.current_stream())
        ready = upcoming
    yield ready


def main():
    parser = argparse.ArgumentParser(description="Train with a prefetching side stream.")
    parser.add_argument("--mended", action="store_true", help="wait for each copy")
    mended = parser.parse_args().mended

    torch.manual_seed(0)
    inputs = torch.randn(1024, 16)
    data = torch.utils.data.TensorDataset(inputs, inputs @ torch.randn(16, 1))
    loader = torch.utils.data.DataLoader(data, batch_size=32, pin_memory=True)
    model = torch.nn.Linear(16, 1).npu()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    losses = []
    for x, y in prefetch(loader, mended):
        loss = torch.nn.functional.mse_loss(model(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    print(f"loss fell from {losses[0]:.4f} to {losses[-1]:.4f}")


if __name__ == "__main__":
    main()
