"""What a frozen program promises: a snapshot, no history, the original's checks, and many threads."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from frozen_tools import frozen, steps
from program_tools import Lambda, assert_same, edited, export, ours, theirs
from torch import nn

import atenbind as ab

ROWS = ({0: torch.export.Dim("rows", max=500)},)


def layer_program():
    weight, table = ab.randn([300, 4]).requires_grad_(), ab.randn([300])
    program = ab.record(lambda x: ab.linear(x, weight).relu().cumsum(0) * table, ab.randn([5, 4]))
    return program, [weight, table]


def test_it_is_a_snapshot():
    (program, weights), x = layer_program(), ab.randn([5, 4])
    snapshot, before = program.freeze(), theirs(program(x))
    with ab.no_grad():
        for weight in weights:
            weight.zero_()
    del program
    assert_same(snapshot(x), before)
    assert (snapshot.kind, snapshot.parameters(), snapshot.input_names) == ("frozen", [], ["x"])


@pytest.mark.parametrize("mode", [ab.enable_grad, ab.no_grad, ab.inference_mode, lambda: ab.autocast("cpu")])
def test_no_mode_changes_it_or_gives_it_history(mode):
    program, x = layer_program()[0], ab.randn([5, 4]).requires_grad_()
    with mode():
        snapshot = program.freeze()
        inside = snapshot(x)
    for result in (inside, snapshot(x)):
        assert not result.requires_grad
        assert_same(result, theirs(program(x)))
    # It is an ordinary tensor, which a trained layer can take.
    (snapshot(x) * x.sum()).sum().backward()


def test_an_input_that_is_returned_has_no_history_either():
    x = ab.ones([2]).requires_grad_()
    assert not ab.record(lambda x: x.contiguous(), ab.ones([2])).freeze()(x).requires_grad


def test_autograd_hears_of_a_write_to_an_input():
    x, weight = ab.ones([2]), ab.ones([2]).requires_grad_()
    loss = (x * weight).sum()
    ab.record(lambda x: x.add_(1) * 2, ab.ones([2])).freeze()(x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_it_updates_its_own_copy_of_a_buffer():
    total = ab.zeros([2])
    program = ab.record(lambda x: total.add_(x)[:1], ab.ones([2]), weights={"total": total})
    snapshot = program.freeze()
    results = [snapshot(ab.ones([2])) for _ in range(2)]
    assert [result.tolist() for result in results] == [[2], [3]]
    assert (total.tolist(), snapshot.weight("total").tolist()) == ([1, 1], [3, 3])


def test_sizes_that_a_recording_found_in_values_are_not_taken_as_fixed():
    snapshot = ab.record(lambda x: x[x > 0][:2].reshape([-1]).sum(), ab.tensor([1.0, 2.0, -1.0])).freeze()
    assert snapshot(ab.tensor([1.0, 2.0, 4.0])).item() == 3


def test_it_checks_its_inputs_and_its_operators_as_the_original_does(file):
    model = Lambda(
        lambda self, x, ids: self.layer(x).sum() + self.bag(ids), layer=nn.Linear(4, 2), bag=nn.EmbeddingBag(3, 2)
    )
    x, ids = torch.ones(3, 4), torch.zeros(1, 2, dtype=torch.int64)
    program = ab.load_program(export(file, model, x, ids, shapes=(*ROWS, None)))
    snapshot = program.freeze()
    for wrong in [(x.double(), ids), (x[:, :3], ids), (torch.ones(501, 4), ids), (x,), (x, ids + 3)]:
        with pytest.raises((TypeError, ValueError, IndexError, RuntimeError)) as original:
            program(*ours(wrong))
        with pytest.raises(original.type) as error:
            snapshot(*ours(wrong))
        assert str(error.value) == str(original.value)


def test_a_file_that_lies_about_its_tensors_gets_an_error(file, tmp_path):
    def shorten(model):
        nodes = model["graph_module"]["graph"]["nodes"]
        nodes[0]["inputs"][3]["arg"]["as_int"] = 3

    model = Lambda(lambda self, x: self.layer(x[:, 1:5]), layer=nn.Linear(4, 2))
    path = edited(export(file, model, torch.ones(2, 6)), tmp_path / "lying.pt2", shorten)
    with pytest.raises(ValueError, match=r"a linear layer of 4 inputs is given the shape \[2, 2\]"):
        ab.load_program(path).freeze()(ab.ones([2, 6]))


def test_threads_share_it_while_shapes_change_and_results_are_kept(file):
    model = nn.Sequential(nn.Linear(4, 300), nn.GELU(), nn.Linear(300, 300), nn.LayerNorm(300))
    snapshot = frozen(file, model, torch.randn(3, 4), shapes=ROWS)
    inputs = [torch.randn(rows * 7 % 90, 4) for rows in range(60)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(snapshot, ours(inputs)))
    del snapshot
    assert_same(results, [model(x).detach() for x in inputs], rtol=1e-4, atol=1e-4)


def test_blocks_in_a_grad_mode_are_optimised_with_the_rest(file):
    def forward(self, x):
        with torch.no_grad():
            hidden = self.layer(x)
        return hidden.relu()

    assert steps(frozen(file, Lambda(forward, layer=nn.Linear(4, 2)), torch.randn(3, 4))) == {"packed_linear"}


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_other_dtypes_run_on_atens_kernels(file, dtype):
    model = nn.Sequential(nn.Linear(4, 3), nn.Dropout(), nn.ReLU()).to(dtype)
    assert steps(frozen(file, model, torch.randn(2, 4, dtype=dtype))) == {"linear", "relu"}


def test_other_devices_get_the_passes_that_need_no_kernel(file):
    model, x = nn.Sequential(nn.Conv2d(2, 3, 1), nn.BatchNorm2d(3), nn.ReLU()).eval(), torch.randn(2, 2, 3, 3)
    snapshot = ab.load_program(export(file, model, x), "npu").freeze()
    assert steps(snapshot) == {"conv2d", "relu"}
    assert_same(snapshot(ours(x, "npu")), model(x).detach())


def test_it_says_where_its_time_goes(tmp_path):
    snapshot, x = layer_program()[0].freeze(), ab.randn([5, 4])
    seconds = snapshot.profile(x)
    assert sorted(seconds) == snapshot.operators
    assert list(seconds.values()) == sorted(seconds.values(), reverse=True) and min(seconds.values()) > 0
    with ab.profiler.profile() as profile:
        snapshot(x)
    profile.export_chrome_trace(tmp_path / "trace.json")
    assert "packed_linear" in {
        event["name"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    }


def test_what_it_cannot_do_is_an_error_that_says_why(file):
    program, x = layer_program()[0], ab.randn([5, 4])
    snapshot = program.freeze()
    with pytest.raises(NotImplementedError, match="save the original"):
        snapshot.save(file)
    assert not file.exists()
    with pytest.raises(RuntimeError, match="a frozen program cannot be recorded"):
        ab.record(lambda x: snapshot(x), x)
    with pytest.raises(IndexError, match="only those that its calls update"):
        snapshot.weight("weight")
    with pytest.raises(ValueError, match="frozen already"):
        snapshot.freeze()
    with pytest.raises(ValueError, match="not frozen"):
        program.profile(x)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_is_refused(file):
    torch.jit.trace(nn.ReLU(), torch.ones(1)).save(file)
    with pytest.raises(NotImplementedError, match="TorchScript cannot be frozen"):
        ab.load_program(file, allow_code=True).freeze()
