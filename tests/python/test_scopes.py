"""A scope covers its body, whatever kind of function that is, and under asyncio only its own task."""

import asyncio
import inspect

import pytest
from support import python

import atenbind as ab


def records():
    return (ab.ones(1, requires_grad=True) * 2).requires_grad


def on_a_side_stream():
    return ab.npu.current_stream() != ab.npu.default_stream()


SCOPES = {
    "no_grad": (ab.no_grad, lambda: not records()),
    "set_grad_enabled": (lambda: ab.set_grad_enabled(False), lambda: not records()),
    "inference_mode": (ab.inference_mode, lambda: ab.tensor([1.0]).is_inference()),
    "stream": (lambda: ab.npu.stream(ab.npu.Stream()), on_a_side_stream),
    "device": (lambda: ab.npu.device(1), lambda: ab.ones(1, device="npu").device == "npu:1"),
    "autocast": (lambda: ab.autocast("cpu", ab.bfloat16), lambda: (ab.eye(2) @ ab.eye(2)).dtype is ab.bfloat16),
}
each_scope = pytest.mark.parametrize(("scope", "inside"), SCOPES.values(), ids=SCOPES)


@each_scope
def test_a_scope_can_be_entered_again_and_ends_with_an_exception(scope, inside):
    made = scope()
    for _ in range(2):
        with pytest.raises(KeyError), made:
            with made:
                assert inside()
            assert inside()
            raise KeyError
        assert not inside()


@each_scope
def test_functions_and_methods(scope, inside):
    class Model:
        @scope()
        def method(self, depth):
            """Its own words."""
            return (not depth or self.method(depth - 1)) and inside()

        static = scope()(staticmethod(inside))
        of_class = scope()(classmethod(lambda cls: inside()))

    assert not inside()
    assert Model().method(2) and Model().static() and Model.of_class() and not inside()
    assert Model.method.__doc__ == "Its own words."


@each_scope
def test_a_generators_body_is_inside_and_its_caller_outside(scope, inside):
    closed = []

    @scope()
    def tokens():
        try:
            sent = yield inside()
            yield sent, inside()
        except KeyError:
            yield "thrown", inside()
        finally:
            closed.append(inside())

    stream = tokens()
    assert inspect.isgeneratorfunction(tokens)
    assert [next(stream), inside(), stream.send(1), inside()] == [True, False, (1, True), False]
    assert stream.throw(KeyError()) == ("thrown", True)
    stream.close()
    assert closed == [True] and not inside()


@each_scope
def test_a_scope_belongs_to_its_task(scope, inside):
    async def watch(turns):
        seen = set()
        for _ in range(turns):
            await asyncio.sleep(0)
            seen.add(inside())
        return seen

    async def with_block(turns):
        with scope():
            return await watch(turns)

    @scope()
    async def items():
        for _ in range(2):
            yield await watch(2)

    async def consume():
        return [(item, await watch(1)) async for item in items()]

    async def main():
        return await asyncio.gather(with_block(1), with_block(3), scope()(watch)(2), watch(6), consume())

    assert asyncio.run(main()) == [{True}, {True}, {True}, {False}, [({True}, {False})] * 2]
    assert not inside()


def test_work_that_a_task_starts_is_inside_its_scope_until_that_ends():
    async def child():
        return records()

    async def main():
        with ab.no_grad():
            inside = await asyncio.gather(child(), asyncio.to_thread(records))
            later = asyncio.create_task(child())
        return inside, await later, await asyncio.to_thread(records)

    assert asyncio.run(main()) == ([False, False], True, True)


def test_a_cancelled_task_leaves_nothing_behind():
    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(asyncio.create_task(ab.no_grad()(asyncio.sleep)(60)), 0.01)
        return records()

    assert asyncio.run(main()) and records()


def test_the_bare_decorators():
    assert not ab.no_grad(records)() and ab.inference_mode(ab.is_inference_mode_enabled)()
    assert ab.no_grad(ab.enable_grad(records))()
    with pytest.raises(ab.TypeError, match="decorates a function, not bool"):
        ab.no_grad(True)


def test_scopes_do_not_import_asyncio():
    python("""
        import sys, atenbind as ab
        with ab.no_grad():
            ab.inference_mode(ab.ones)(1)
        assert "asyncio" not in sys.modules
    """)
