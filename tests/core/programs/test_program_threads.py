"""Calls of a program that updates its weights take turns, and calls of any other do not."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from program_tools import Lambda, export
from torch import nn

import atenbind as ab

# A second call would take the first one's visitor.
pytestmark = pytest.mark.usefixtures("unfrozen_only")


# For the whole module, since torch caches a scripted class with its operators.
@pytest.fixture(scope="module")
def visitors():
    """Defines the operator turns::visit, which takes the next function off this list and calls it."""
    waiting = []

    def visit(x):
        if waiting:
            waiting.pop(0)()
        return x.clone()

    with torch.library._scoped_library("turns", "FRAGMENT") as library:
        library.define("visit(Tensor x) -> Tensor")
        library.impl("visit", visit, "CPU")
        library.impl("visit", torch.empty_like, "Meta")
        yield waiting


def finishes_during_a_call(program, visitors, action, patience):
    """Whether `action`, on another thread, ends while a call is held up in turns::visit."""
    done, seen = threading.Event(), []
    other = threading.Thread(target=lambda: (action(), done.set()))
    visitors.append(lambda: (other.start(), seen.append(done.wait(patience))))
    program(ab.ones([2, 2]))
    other.join()
    assert done.is_set()
    return seen[0]


def assert_turns(program, visitors, takes_turns):
    overlaps = finishes_during_a_call(program, visitors, lambda: program(ab.ones([2, 2])), 0.1 if takes_turns else 60)
    assert overlaps != takes_turns


def in_block(self, x):
    with torch.no_grad():
        self.state[0].add_(1)
    return x


def reads_in_block(self, x):
    with torch.no_grad():
        scaled = x * self.state
    return scaled.relu_()


STEPS = {
    "in place": (True, lambda self, x: self.state.add_(x)),
    "through views": (True, lambda self, x: self.state.t().unbind()[1].copy_(x[0])),
    "through dropout": (True, lambda self, x: torch.dropout(self.state, 0.5, False).add_(x)),
    "in a block": (True, in_block),
    "norm in training": (True, lambda self, x: torch.batch_norm(x, None, None, *self.state, True, 0.1, 1e-5, False)),
    "norm in evaluation": (False, lambda self, x: self.norm(x).relu_()),
    "read in a block": (False, reads_in_block),
    "an input": (False, lambda self, x: x.add_(self.state)),
}


@pytest.mark.parametrize(("name", "decomposed"), [*((name, False) for name in STEPS), ("through views", True)])
def test_only_calls_that_update_weights_take_turns(file, visitors, name, decomposed):
    takes_turns, step = STEPS[name]
    model = Lambda(
        lambda self, x: torch.ops.turns.visit(step(self, x)),
        state=nn.Buffer(torch.ones(2, 2)),
        norm=nn.BatchNorm1d(2).eval(),
    )
    program = ab.load_program(export(file, model, torch.ones(2, 2), decomposed=decomposed))
    assert_turns(program, visitors, takes_turns)
    assert_turns(program.freeze(), visitors, takes_turns)


class Scripted(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(2)

    def forward(self, x):
        return torch.ops.turns.visit(self.norm(x).relu_())


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("training", [False, True])
def test_torchscript_takes_turns_in_training(file, visitors, training):
    torch.jit.script(Scripted().train(training)).save(file)
    program = ab.load_program(file, allow_code=True)
    assert_turns(program, visitors, training)
    assert program.weight("norm.num_batches_tracked").item() == 2 * training
    for name in ["norm", "norm.", "norm.weight.data"]:
        with pytest.raises(ab.IndexError, match="no weight"):
            program.weight(name)


@pytest.fixture
def counter(file, visitors):
    def count(self, x):
        self.before.add_(1)
        return self.after.add_(torch.ops.turns.visit(x)[0, 0])

    model = Lambda(count, before=nn.Buffer(torch.zeros(())), after=nn.Buffer(torch.zeros(())))
    return ab.load_program(export(file, model, torch.ones(2, 2)))


def test_each_thread_gets_its_own_result(counter):
    with ab.no_grad(), ThreadPoolExecutor(4) as pool:
        results = list(pool.map(counter, [ab.ones([2, 2])] * 100))
    assert sorted(x.item() for x in results) == list(range(1, 101))


def test_a_save_waits_for_the_call(counter, visitors, tmp_path):
    assert not finishes_during_a_call(counter, visitors, lambda: counter.save(tmp_path / "saved.pt2"), 0.1)
    assert [x.item() for x in ab.load_program(tmp_path / "saved.pt2").buffers()] == [1, 1]


def test_an_operator_may_call_the_program_that_is_running_it(counter, visitors):
    visitors.append(lambda: counter(ab.ones([2, 2])))
    assert counter(ab.ones([2, 2])).item() == 2
