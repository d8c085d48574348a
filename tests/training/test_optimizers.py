"""Optimisers, clipping and the scaler, against torch.optim, torch.nn.utils and torch.amp."""

import itertools
import math

import pytest
import torch

import atenbind as ab

ADAM = {
    "weight_decay": [0, 0.1],
    "amsgrad": [False, True],
    "maximize": [False, True],
    "betas": [(0.8, 0.9)],
    "eps": [1e-3],
}
OPTIONS = {
    "SGD": {
        "momentum": [0, 0.9],
        "dampening": [0, 0.2],
        "weight_decay": [0, 0.1],
        "nesterov": [False, True],
        "maximize": [False, True],
    },
    "Adam": ADAM | {"decoupled_weight_decay": [False, True]},
    "AdamW": ADAM,
    "RMSprop": {
        "alpha": [0.9],
        "eps": [1e-3],
        "weight_decay": [0, 0.1],
        "momentum": [0, 0.5],
        "centered": [False, True],
        "maximize": [False, True],
    },
}


def every_combination(name):
    combined = (dict(zip(OPTIONS[name], values, strict=True)) for values in itertools.product(*OPTIONS[name].values()))
    return [{}] + [
        o | {"lr": 0.02} for o in combined if not o.get("nesterov") or (o["momentum"] and not o["dampening"])
    ]


def copied(tensor, device="cpu"):
    return ab.from_torch(tensor.detach().clone()).to(device)


def twins(device="cpu"):
    """The same parameters for both libraries: a matrix, one that is not contiguous, a number, and other dtypes."""
    torch.manual_seed(0)
    theirs = [torch.randn(3, 40), torch.randn(5, 4).T, torch.randn(()), torch.randn(2)]
    if device == "cpu":
        theirs += [torch.randn(3, dtype=torch.float64), torch.randn(3, dtype=torch.complex64)]
    return [copied(p, device).requires_grad_() for p in theirs], [p.requires_grad_() for p in theirs]


def give_gradients(ours, theirs, step, scale=1):
    torch.manual_seed(step)
    for at, (left, right) in enumerate(zip(ours, theirs, strict=True)):
        # One parameter sits out some steps, and so has a count of its own.
        right.grad = None if at == 3 and step % 3 == 0 else torch.randn(right.shape, dtype=right.dtype) * scale
        left.grad = None if right.grad is None else copied(right.grad, left.device)


def assert_close(ours, theirs):
    for left, right in zip(ours, theirs, strict=True):
        torch.testing.assert_close(left.detach().cpu().to_torch(), right.detach(), rtol=2e-5, atol=2e-6)


def train(optimizers, ours, theirs, steps):
    for step in steps:
        give_gradients(ours, theirs, step)
        for optimizer in optimizers:
            optimizer.step()
    assert_close(ours, theirs)


@pytest.mark.parametrize("device", ["cpu", "npu"])
@pytest.mark.parametrize("name", OPTIONS)
def test_twenty_steps_match_torch_for_every_option(name, device):
    for options in every_combination(name)[:: 1 if device == "cpu" else 4]:
        ours, theirs = twins(device)
        optimizers = getattr(ab.optim, name)(ours, **options), getattr(torch.optim, name)(theirs, **options)
        train(optimizers, ours, theirs, range(20))


@pytest.mark.parametrize("name", OPTIONS)
def test_groups_have_their_own_options_and_a_settable_rate(name):
    def grouped(library, params):
        special = every_combination(name)[-1]
        return getattr(library.optim, name)([{"params": params[:2], **special}, {"params": iter(params[2:4])}], lr=0.1)

    ours, theirs = twins()
    optimizers = grouped(ab, ours), grouped(torch, theirs)
    train(optimizers, ours, theirs, range(5))
    for optimizer, params in zip(optimizers, (ours, theirs), strict=True):
        optimizer.add_param_group({"params": params[4:], **every_combination(name)[-1]})
        for group in optimizer.param_groups:
            group["lr"] *= 0.5
    train(optimizers, ours, theirs, range(5, 10))
    for left, right in zip(*(optimizer.param_groups for optimizer in optimizers), strict=True):
        assert all(left[key] == right[key] for key in left if key != "params")


@pytest.mark.parametrize("name", OPTIONS)
def test_each_library_resumes_from_the_others_state(name, tmp_path):
    options = every_combination(name)[-1]
    ours, theirs = twins()
    optimizers = getattr(ab.optim, name)(ours, **options), getattr(torch.optim, name)(theirs, **options)
    train(optimizers, ours, theirs, range(7))
    ab.save(optimizers[0].state_dict(), tmp_path / "ours.pt")
    torch.save(optimizers[1].state_dict(), tmp_path / "theirs.pt")
    resumed = getattr(ab.optim, name)(ours), getattr(torch.optim, name)(theirs)
    resumed[0].load_state_dict(ab.load(tmp_path / "theirs.pt"))
    resumed[1].load_state_dict(torch.load(tmp_path / "ours.pt", weights_only=True))
    train(resumed, ours, theirs, range(7, 14))


def test_a_state_that_does_not_fit_is_named_and_changes_nothing():
    ours, theirs = twins()
    optimizers = ab.optim.Adam(ours), torch.optim.Adam(theirs)
    train(optimizers, ours, theirs, range(2))
    state = optimizers[0].state_dict()
    state["param_groups"][0]["lr"] = 5.0
    state["state"][1]["exp_avg"] = ab.zeros([7])
    with pytest.raises(ab.ValueError, match=r"'exp_avg' in the state of parameter 1 has shape \[7\].*\[4, 5\]"):
        optimizers[0].load_state_dict(state)
    with pytest.raises(ab.ValueError, match="not Adam's"):
        optimizers[0].load_state_dict(ab.optim.SGD(ours).state_dict())
    with pytest.raises(ab.ValueError, match="has 1 parameters"):
        optimizers[0].load_state_dict(ab.optim.Adam(ours[:1]).state_dict())
    train(optimizers, ours, theirs, range(2, 4))


def test_misuse_is_named():
    weight = ab.ones([2]).requires_grad_()
    for make, words in [
        (lambda: ab.optim.SGD([]), "empty"),
        (lambda: ab.optim.SGD({"w": weight}), r"values\(\)"),
        (lambda: ab.optim.SGD([weight, weight]), "already"),
        (lambda: ab.optim.SGD([weight * 2]), "not a leaf"),
        (lambda: ab.optim.SGD([weight], lr=math.nan), "'lr'"),
        (lambda: ab.optim.SGD([weight], nesterov=True), "'nesterov'"),
        (lambda: ab.optim.Adam([weight], betas=(0.9, 1)), "'beta2'"),
        (lambda: ab.optim.Adam([{"params": [weight], "momentum": 1}]), "'momentum'"),
    ]:
        with pytest.raises(ab.Error, match=words):
            make()
    optimizer = ab.optim.Adam([weight])
    with pytest.raises(ab.ValueError, match="'lr'"):
        optimizer.add_param_group({"params": [ab.ones([1])], "lr": -1})
    assert len(optimizer.state_dict()["param_groups"]) == 1


def test_a_step_between_forward_and_backward_is_noticed():
    weight = ab.ones([2]).requires_grad_()
    weight.grad = ab.ones([2])
    loss = (weight * weight).sum()
    ab.optim.AdamW([weight]).step()
    with pytest.raises(ab.Error, match="modified by an inplace operation"):
        loss.backward()


def test_zero_grad_and_a_closure():
    weight = ab.tensor([1.0, 2.0]).requires_grad_()
    optimizer = ab.optim.SGD([("weight", weight)], lr=0.25)
    with ab.no_grad():
        optimizer.step(lambda: (weight * weight).sum().backward())
    assert weight.tolist() == [0.5, 1]
    optimizer.zero_grad(set_to_none=False)
    assert weight.grad.tolist() == [0, 0]
    optimizer.zero_grad()
    assert weight.grad is None


def test_sparse_gradients_suit_sgd_and_are_refused_by_adam():
    table = ab.ones([4, 2]).requires_grad_()
    ab.ops.aten.embedding(table, ab.tensor([1, 1, 3]), sparse=True).sum().backward()
    with pytest.raises(ab.ValueError, match="sparse"):
        ab.optim.Adam([table]).step()
    ab.optim.SGD([table], lr=0.5, momentum=0.5).step()
    assert table[:, 0].tolist() == [1, 0, 1, 0.5]


@pytest.mark.parametrize("device", ["cpu", "npu"])
@pytest.mark.parametrize(("limit", "order"), [(1, 2), (1000, 2), (0.5, math.inf), (3, 1)])
def test_clipping_matches_torch(device, limit, order):
    ours, theirs = (params[:4] for params in twins(device))
    give_gradients(ours, theirs, 1)
    norms = ab.optim.clip_grad_norm_(ours, limit, order), torch.nn.utils.clip_grad_norm_(theirs, limit, order)
    ab.optim.clip_grad_value_(ours, 0.1)
    torch.nn.utils.clip_grad_value_(theirs, 0.1)
    assert_close([norms[0], *(p.grad for p in ours)], [norms[1], *(p.grad for p in theirs)])
    ours[0].grad[0, 0] = math.inf
    with pytest.raises(ab.Error, match="norm is inf"):
        ab.optim.clip_grad_norm_(ours, limit, order, error_if_nonfinite=True)


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_the_scaler_skips_overflows_and_adjusts_as_torchs_does(device):
    ours, theirs = (params[:4] for params in twins(device))
    options = {"init_scale": 8.0, "growth_factor": 3.0, "backoff_factor": 0.25, "growth_interval": 2}
    scaler, reference = ab.optim.GradScaler(**options), torch.amp.GradScaler("cpu", **options)
    optimizers = ab.optim.SGD(ours, lr=0.1), torch.optim.SGD(theirs, lr=0.1)
    for step in range(12):
        assert scaler.scale(ab.tensor(2.0, device=device)).item() == reference.scale(torch.tensor(2.0)).item()
        give_gradients(ours, theirs, step, math.inf if step % 5 == 3 else scaler.get_scale())
        if step % 2:
            scaler.unscale_(optimizers[0])
        assert scaler.step(optimizers[0]) == (step % 5 != 3)
        reference.step(optimizers[1])
        scaler.update()
        reference.update()
        assert scaler.state_dict() == reference.state_dict()
        scaler = ab.optim.GradScaler()
        scaler.load_state_dict(reference.state_dict())
    assert_close(ours, theirs)
    with pytest.raises(ab.Error, match="call step first"):
        scaler.update()
