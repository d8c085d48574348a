"""Schedules against torch.optim.lr_scheduler, and batches against torch's DataLoader."""

import inspect
import math

import pytest
import torch
from torch.utils.data import DataLoader, DistributedSampler

import atenbind as ab
from atenbind.generated.python import raw
from atenbind.optim import lr_scheduler

pytestmark = pytest.mark.filterwarnings("ignore:Detected call of")

STEPS = 24
SCHEDULES = {
    "step": lambda s, o: s.StepLR(o, 5),
    "exponential": lambda s, o: s.ExponentialLR(o, 0.9),
    "linear": lambda s, o: s.LinearLR(o),
    "linear to zero": lambda s, o: s.LinearLR(o, 0.7, 0.0, 13),
    "cosine": lambda s, o: s.CosineAnnealingLR(o, 7, 0.001),
    "one cycle": lambda s, o: s.OneCycleLR(o, 0.5, STEPS),
    "three phases": lambda s, o: s.OneCycleLR(o, [1, 2], None, 5, 5, 0.2, "linear", True, [0.5, 0.6], 0.9, 5, 9, True),
    "no momentum": lambda s, o: s.OneCycleLR(o, 0.5, 30, cycle_momentum=False),
    "plateau": lambda s, o: s.ReduceLROnPlateau(o, patience=1),
    "highest": lambda s, o: s.ReduceLROnPlateau(o, "max", 0.5, 0, 0.3, "abs", 2, [0.01, 0.002], 0.002),
    "warm-up": lambda s, o: s.SequentialLR(o, [s.LinearLR(o, 0.1), s.CosineAnnealingLR(o, 20)], [4]),
    "in turn": lambda s, o: s.SequentialLR(
        o, [s.StepLR(o, 2), s.OneCycleLR(o, 1, 12), s.LinearLR(o), s.ExponentialLR(o, 0.5)], [5, 15, 20]
    ),
}


def optimizer_of(library, name="SGD", lr=0.1):
    groups = [{"params": [library.ones([1])]}, {"params": [library.ones([1])], "lr": 0.03}]
    return getattr(library.optim, name)(groups, lr=lr)


def settings(optimizer):
    groups = optimizer.param_groups
    return [float(each) for group in groups for each in (group["lr"], group.get("betas", [group.get("momentum")])[0])]


def follow(schedule, steps):
    found = []
    for step in steps:
        found += [*settings(schedule.optimizer), *map(float, schedule.get_last_lr()), schedule.last_epoch]
        schedule.step(*[2 + math.sin(step) - step / 20] * ("Plateau" in type(schedule).__name__))
    return found


def made(library, name, rule="SGD"):
    return SCHEDULES[name](library.optim.lr_scheduler, optimizer_of(library, rule))


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-15)


@pytest.mark.parametrize("rule", ["SGD", "AdamW"])
@pytest.mark.parametrize("name", SCHEDULES)
def test_a_schedule_gives_torchs_rates_and_momenta(name, rule):
    assert follow(made(ab, name, rule), range(STEPS)) == close(follow(made(torch, name, rule), range(STEPS)))


@pytest.mark.parametrize(("saver", "loader"), [(ab, ab), (ab, torch), (torch, ab)], ids=["ours", "to", "from"])
@pytest.mark.parametrize("name", SCHEDULES)
def test_either_library_resumes_from_the_others_file(name, saver, loader, tmp_path):
    first, second = made(saver, name), made(loader, name)
    follow(first, range(9))
    saver.save([first.optimizer.state_dict(), first.state_dict()], tmp_path / "state.pt")
    for part, state in zip((second.optimizer, second), loader.load(tmp_path / "state.pt"), strict=True):
        part.load_state_dict(state)
    assert follow(second, range(9, STEPS)) == close(follow(first, range(9, STEPS)))


@pytest.mark.parametrize("name", SCHEDULES)
def test_a_schedule_may_be_made_after_its_optimiser_has_resumed(name):
    first, optimizer = made(ab, name), optimizer_of(ab)
    follow(first, range(9))
    optimizer.load_state_dict(first.optimizer.state_dict())
    second = SCHEDULES[name](lr_scheduler, optimizer)
    second.load_state_dict(first.state_dict())
    assert follow(second, range(9, STEPS)) == close(follow(first, range(9, STEPS)))


@pytest.mark.parametrize("names", [("exponential", "step"), ("linear to zero", "exponential"), ("plateau", "cosine")])
def test_two_schedules_may_be_made_after_their_optimiser_has_resumed(names):
    first, second = optimizer_of(ab), optimizer_of(ab)
    running = [SCHEDULES[name](lr_scheduler, first) for name in names]
    for step in range(5):
        for schedule in running:
            follow(schedule, [step])
    second.load_state_dict(first.state_dict())
    resumed = [SCHEDULES[name](lr_scheduler, second) for name in names]
    for schedule, saved in zip(resumed, running, strict=True):
        schedule.load_state_dict(saved.state_dict())
    assert settings(second) == settings(first)


def test_two_schedules_a_change_by_hand_and_a_new_group_combine_as_in_torch():
    found = []
    for library in (ab, torch):
        optimizer, kinds = optimizer_of(library), library.optim.lr_scheduler
        decay, steps = kinds.ExponentialLR(optimizer, 0.9), kinds.StepLR(optimizer, 2, 0.5)
        for step in range(8):
            if step == 3:
                optimizer.param_groups[0]["lr"], decay.gamma = 1.0, 0.8
                optimizer.add_param_group({"params": [library.ones([1])]})
            decay.step()
            steps.step()
        found.append(settings(optimizer))
    assert found[0] == close(found[1])


def test_a_rate_that_is_a_tensor_is_changed_in_place():
    lr = ab.tensor(0.5)
    schedule = lr_scheduler.ExponentialLR(optimizer_of(ab, lr=lr), 0.5)
    schedule.step()
    assert lr.item() == 0.25 and schedule.base_lrs == [0.5, 0.03]


@pytest.mark.parametrize(
    ("name", "declared"),
    [
        ("StepLR", raw.schedule_step_decay),
        ("LinearLR", raw.schedule_linear),
        ("CosineAnnealingLR", raw.schedule_cosine),
        ("OneCycleLR", raw.schedule_one_cycle),
        ("ReduceLROnPlateau", raw.schedule_on_plateau),
    ],
)
def test_the_defaults_are_torchs_in_python_and_in_every_other_language(name, declared):
    theirs = inspect.signature(getattr(torch.optim.lr_scheduler, name)).parameters
    for function in (getattr(lr_scheduler, name), declared):
        for key, each in inspect.signature(function).parameters.items():
            assert each.default is each.empty or each.default in (theirs[key].default, (theirs[key].default,))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda s, o: s.StepLR(o, 0), "'step_size' is 0"),
        (lambda s, o: s.ExponentialLR(o, math.nan), "'gamma' is nan"),
        (lambda s, o: s.LinearLR(o, 0), "'start_factor'"),
        (lambda s, o: s.CosineAnnealingLR(o, 0), "'T_max' is 0"),
        (lambda s, o: s.CosineAnnealingLR(None, 5), "'optimizer'"),
        (lambda s, o: s.OneCycleLR(o, 1), "'total_steps'"),
        (lambda s, o: s.OneCycleLR(o, [1, 2, 3], 5), "'max_lr' has 3 numbers"),
        (lambda s, o: s.OneCycleLR(o, 1, 5, anneal_strategy="tan"), "'anneal_strategy' is 'tan'"),
        (lambda s, o: s.ReduceLROnPlateau(o, "least"), "'mode' is 'least'"),
        (lambda s, o: raw.schedule_step(s.ReduceLROnPlateau(o)._handle), "needs a metric"),
        (lambda s, o: s.SequentialLR(o, [], []), "0 'schedulers'"),
        (lambda s, o: s.SequentialLR(o, [s.ReduceLROnPlateau(o)], []), "ReduceLROnPlateau cannot"),
        (lambda s, o: s.SequentialLR(o, [made(ab, "step")], []), "another optimiser"),
        (lambda s, o: s.SequentialLR(o, [s.StepLR(o, 1)] * 3, [4, 2]), "must not decrease"),
        (lambda s, o: s.StepLR(o, 1).load_state_dict(made(ab, "cosine").state_dict()), "no 'step_size'"),
        (lambda s, o: (one := s.StepLR(o, 1)).load_state_dict(one.state_dict() | {"_last_lr": [1] * 3}), "3 groups"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_rates_alone(fault, words):
    optimizer = optimizer_of(ab)
    with pytest.raises(ab.Error, match=words):
        fault(lr_scheduler, optimizer)
    assert settings(optimizer) == [0.1, 0, 0.03, 0]


def test_a_step_past_the_end_of_a_cycle_is_refused_and_not_counted():
    schedule = made(ab, "one cycle")
    follow(schedule, range(STEPS))
    with pytest.raises(ab.ValueError, match="'total_steps' is 24"):
        schedule.step()
    assert schedule.last_epoch == STEPS


@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(("rows", "world_size"), [(12, 1), (13, 1), (13, 3), (12, 2), (2, 5), (0, 2)])
def test_batches_are_those_of_a_data_loader_over_a_distributed_sampler(rows, world_size, shuffle, drop_last):
    for rank in range(world_size):
        sampler = DistributedSampler(range(rows), world_size, rank, shuffle, seed=7, drop_last=drop_last)
        expected = [batch.tolist() for batch in DataLoader(range(rows), 4, sampler=sampler, drop_last=drop_last)]
        generator = ab.Generator(seed=7) if shuffle else None
        ours = ab.batches([ab.arange(rows)], 4, shuffle, drop_last, generator, rank, world_size)
        assert [batch.tolist() for (batch,) in ours] == expected and len(ours) == len(expected)


def test_each_epoch_has_a_new_order_and_batches_are_copies_whose_rows_stay_together():
    inputs, labels = ab.arange(40, device="npu").view(20, 2), ab.arange(20)
    ab.manual_seed(0)
    loader, orders = ab.batches([inputs, labels], 8, shuffle=True), [[], []]
    for order in orders:
        for x, y in loader:
            assert x.device.type == "npu" and x[:, 0].tolist() == (2 * y).tolist()
            order += y.tolist()
            y.zero_()
    assert orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1]) == list(range(20))


@pytest.mark.parametrize(
    ("shapes", "options", "words"),
    [
        ([], {}, "'tensors' is empty"),
        ([[]], {}, "no dimensions"),
        ([[4], [5]], {}, "has 5 rows, but the first has 4"),
        ([[4]], {"batch_size": 0}, "'batch_size' is 0"),
        ([[4]], {"rank": 2, "world_size": 2}, "'rank' is 2"),
        ([[4]], {"shuffle": True, "world_size": 2}, "needs a 'generator'"),
        ([[4]], {"generator": ab.Generator()}, "without 'shuffle'"),
    ],
)
def test_batches_refuse_what_would_go_wrong(shapes, options, words):
    with pytest.raises(ab.ValueError, match=words):
        list(ab.batches([ab.ones(shape) for shape in shapes], **{"batch_size": 2} | options))
