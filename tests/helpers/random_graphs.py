"""Seeded random graphs, with views, writes in place and the layers that `freeze()` fuses.

A graph is a list of calls of ATen's operators by name, so that it runs in torch, for export, and in atenbind, for
recording.
"""

import random
from typing import NamedTuple

import torch


class Value(NamedTuple):
    """By its place among the inputs, the state, and then the results of the calls."""

    place: int


class Weight(NamedTuple):
    place: int


def call(aten, name, arguments, values, weights):
    def actual(argument):
        if isinstance(argument, Value | Weight):
            return (values if isinstance(argument, Value) else weights)[argument.place]
        return [actual(item) for item in argument] if isinstance(argument, list) else argument

    return getattr(aten, name)(*map(actual, arguments))


class RandomGraph:
    SHAPE = (3, 4, 5, 6)

    def __init__(self, seed, length=14):
        self.random, self.generator = random.Random(seed), torch.Generator().manual_seed(seed)
        self.state = self.noise(self.SHAPE[-1])
        self.calls, self.weights, self.values = (
            [],
            [],
            [self.noise(*self.SHAPE), self.noise(*self.SHAPE), self.state.clone()],
        )
        makers = [getattr(self, name) for name in dir(self) if name.startswith("_add_")]
        makers += [self._add_view, self._add_view, self._add_write, self._add_binary]
        for _ in range(length):
            try:
                self.random.choice(makers)(self.pick())
            except (RuntimeError, IndexError, ValueError):
                # The call does not suit that tensor. The earlier calls of its pattern stay.
                continue
        self.results = [len(self.values) - 1, self.pick().place, self.pick().place]

    def run(self, aten, inputs, state, weights):
        values = [*inputs, state]
        for name, arguments in self.calls:
            values.append(call(aten, name, arguments, values, weights))
        return [values[place] for place in self.results]

    def __str__(self):
        lines = [f"{place + 3}: {name}{arguments}" for place, (name, arguments) in enumerate(self.calls)]
        return "\n".join([*lines, f"return {self.results}"])

    def inputs(self, batch=SHAPE[0], height=SHAPE[2]):
        """The second has a NaN half of the time."""
        x, y = (self.noise(batch, self.SHAPE[1], height, self.SHAPE[3]) for _ in range(2))
        if self.random.random() < 0.5:
            y[0, 1, 0, 2] = torch.nan
        return x, y

    def noise(self, *shape):
        return torch.randn(shape, generator=self.generator)

    def weight(self, *shape, positive=False):
        values = self.noise(*shape)
        self.weights.append(values.abs() + 0.5 if positive else values / values[0].numel() ** 0.5)
        return Weight(len(self.weights) - 1)

    def pick(self):
        """Mostly the latest, so that chains form."""
        count = len(self.values)
        return Value(count - 1 if count > 3 and self.random.random() < 0.6 else self.random.randrange(count))

    def alike(self, x):
        """A value of that shape in other memory, since a write that overlaps its source has no defined result."""
        tensor = self.values[x.place]
        places = [
            place
            for place, other in enumerate(self.values)
            if other.shape == tensor.shape and other.untyped_storage().data_ptr() != tensor.untyped_storage().data_ptr()
        ]
        return Value(self.random.choice(places))

    def size(self, x, dimension):
        return self.values[x.place].shape[dimension]

    def emit(self, name, *arguments):
        self.values.append(call(torch.ops.aten, name, arguments, self.values, self.weights))
        self.calls.append((name, arguments))
        return Value(len(self.values) - 1)

    def emit_one(self, x, *choices):
        name, *rest = self.random.choice(choices)
        return self.emit(name, x, *rest)

    def finish_layer(self, x):
        if self.random.random() < 0.4:
            x = self.emit(self.random.choice(["add", "add_"]), x, self.alike(x))
        if self.random.random() < 0.6:
            self.emit_one(x, ["relu"], ["relu_"], ["gelu"], ["silu"], ["hardtanh_", 0.0, 6.0], ["mul", 0.5])

    def _add_unary(self, x):
        names = [
            "relu",
            "sigmoid",
            "tanh",
            "gelu",
            "silu",
            "neg",
            "abs",
            "hardswish",
            "hardsigmoid",
            "leaky_relu",
            "cos",
        ]
        self.emit_one(x, *([name] for name in names), ["clamp", -0.5, 0.5], ["mul", 1], ["add", 0.25], ["div", 2])

    def _add_binary(self, x):
        other = self.random.choice([self.pick, lambda: self.alike(x), lambda: self.weight(self.size(x, -1))])()
        self.emit(self.random.choice(["add", "sub", "mul", "maximum", "minimum"]), x, other)

    def _add_view(self, x):
        last = self.size(x, -1)
        self.emit_one(
            x, ["transpose", -1, -2], ["transpose", 1, -1], ["permute", [0, 2, 3, 1]], ["slice", -1, 1, last],
            ["slice", 1, 0, 9, 2], ["slice", 0], ["select", 1, 0], ["unsqueeze", 1], ["reshape", [-1, last]],
            ["view", [-1, last]], ["flatten", 1], ["contiguous"], ["clone"], ["detach"], ["dropout", 0.5, False],
        )  # fmt: skip

    def _add_write(self, x):
        if self.random.random() < 0.5:
            self.emit(self.random.choice(["add_", "mul_", "copy_"]), x, self.alike(x))
        else:
            self.emit_one(x, ["relu_"], ["tanh_"], ["mul_", 0.5], ["add_", 1.0], ["fill_", 0.25])

    def _add_repeat(self, x):
        name, arguments = self.random.choice(self.calls)
        self.emit(name, *arguments)

    def _add_constant(self, x):
        self.emit("add", x, self.emit_one(self.weight(self.size(x, -1)), ["cos"], ["clone"], ["mul", 1]))

    def _add_linear(self, x):
        for _ in range(self.random.choice([1, 1, 2])):
            width = self.random.choice([self.size(x, -1), 3, 18])
            bias = self.weight(width) if self.random.random() < 0.5 else None
            self.finish_layer(self.emit("linear", x, self.weight(width, self.size(x, -1)), bias))

    def _add_convolution(self, x):
        channels, size = self.size(x, -3), self.random.choice([1, 3])
        groups = self.random.choice([1, channels])
        weight = self.weight(channels, channels // groups, size, size)
        x = self.emit("conv2d", x, weight, self.weight(channels), [1, 1], [size // 2] * 2, [1, 1], groups)
        if self.random.random() < 0.5:
            statistics = [self.weight(channels, positive=True) for _ in range(4)]
            x = self.emit("batch_norm", x, *statistics, False, 0.1, 1e-5, False)
        self.finish_layer(x)

    def _add_pooling(self, x):
        self.emit("max_pool2d", x, [3, 3], [1, 2], [1, 1])

    def _add_norm(self, x):
        # A large epsilon keeps a row of equal values from magnifying their rounding.
        length = self.size(x, -1)
        if self.random.random() < 0.5:
            return self.emit("layer_norm", x, [length], self.weight(length), None, 0.1)
        factor = self.emit("rsqrt", self.emit("add", self.emit("mean", self.emit("pow", x, 2), [-1], True), 0.1))
        return self.emit("mul", self.emit("mul", x, factor), self.weight(length))

    def _add_attention(self, x):
        key, value = self.alike(x), self.alike(x)
        scores = self.emit("mul", self.emit("matmul", x, self.emit("transpose", key, -1, -2)), 0.3)
        self.emit("matmul", self.emit("softmax", scores, -1), value)

    def _add_rotary(self, x):
        half = self.size(x, -1) // 2
        first, second = self.emit("slice", x, -1, 0, half), self.emit("slice", x, -1, half, 2 * half)
        turned = self.emit("mul", self.emit("cat", [self.emit("neg", second), first], -1), self.weight(2 * half))
        self.emit("add", self.emit("mul", x, self.weight(2 * half)), turned)
