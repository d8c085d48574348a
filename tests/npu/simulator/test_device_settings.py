"""Settings that hold for a whole process: the chip, a run without values, and races that are accepted."""

import pytest
from support import python

PRELUDE = """
import atenbind as ab
aten = ab.ops.aten
def outcome(call):
    try: return call()
    except ab.Error as error: return str(error).partition("\\n")[0]
"""


def lines(code, **environment):
    done = python(PRELUDE + code, env={f"ATENBIND_NPU_{name}": value for name, value in environment.items()})
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
def test_each_chip_has_its_own_name_memory_dtypes_and_operators():
    code = """
x = aten.ones([2, 2], device="npu")
print(ab.npu.get_device_name(), ab.npu.get_soc_version(), ab.npu.mem_get_info()[1] >> 30)
print(outcome(lambda: x.to(ab.bfloat16).neg().shape))
print(outcome(lambda: x.to(ab.float8_e4m3fn).shape))
print(outcome(lambda: ab.ops.npu.npu_moe_gating_top_k(x, 1)[0].shape))
"""
    name, bfloat16, float8, gating = lines(code, CHIP="310P", LIMITS="error")
    assert name == "Ascend310P3 202 21" and "is bfloat16, for which a 310P" in bfloat16
    assert "is float8_e4m3fn" in float8 and "a 310P has no kernel for it" in gating
    assert lines(code, CHIP="950", LIMITS="error") == ["Ascend950 260 125", "(2, 2)", "(2, 2)", "(2, 1)"]
    assert "must be 910B, 910C, 310P or 950" in lines("print(outcome(ab.npu.init))", CHIP="911")[0]


def test_without_values_only_small_integers_are_computed():
    code = """
big = aten.ones([1 << 16, 1 << 16], device="npu")
with ab.npu.graph(graph := ab.npu.NPUGraph()):
    doubled = big + big
graph.replay()
# Not getrusage, whose peak includes the parent's.
peak = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
print(doubled.shape, ab.npu.memory_allocated() >> 30, peak < 1 << 20)
ids = ab.tensor([3, 1], device="npu")
print((ids * 2).tolist(), ids.sum().item(), (ids > 2).nonzero().tolist())
for read in (lambda: big[0, 0].item(), lambda: big[0].argmax().tolist(), lambda: (big[0] > 0).nonzero()):
    print(outcome(read))
ids.copy_(big[0, :2])
print(outcome(ids.tolist))
print(outcome(lambda: big[:2, :3].mm(big[:2, :3])))
"""
    sizes, integers, *reads, mismatch = lines(code, VALUES="off")
    assert (sizes, integers) == ("(65536, 65536) 32 True", "[6, 2] 4 [[0]]")
    assert len(reads) == 4 and all("needs the values of a tensor, but with --fit" in read for read in reads)
    assert "cannot be multiplied" in mismatch


def test_without_values_a_refusal_is_kept_and_no_stale_integer_is_read():
    code = """
from atenbind.runtime.npu.python import memory
ids, x = ab.tensor([3, 1], device="npu"), aten.ones([2, 2], device="npu")
print(outcome(lambda: aten.silu_(ids).shape))
print(outcome(lambda: ab.ops.npu.npu_grouped_matmul_add_(x, x, x, ids, transpose_x=False).shape))
memory.borrow(ids.data_ptr(), 8).zero_()
print(outcome(ids.tolist))
"""
    dtype, argument, borrowed = lines(code, VALUES="off")
    assert "not implemented for 'Long'" in dtype and "is not supported" in argument
    assert "needs the values of a tensor" in borrowed


def test_a_race_is_accepted_only_between_its_two_lines(tmp_path):
    script = tmp_path / "racy.py"
    script.write_text(
        "x = aten.ones([2], device='npu'); ab.npu.synchronize()\n"
        "with ab.npu.Stream(): x.neg_()\n"
        "print(outcome(lambda: x.sum().shape))\n"
        "print(outcome(lambda: x.abs().shape))\n"
    )
    code = f"exec(compile(open({str(script)!r}).read(), {str(script)!r}, 'exec'))"
    accepted, other = lines(code, ACCEPT_RACES="acy.py:2+acy.py:4, racy.py:3+racy.py:2")
    assert accepted == "()" and "NPU race: read after write" in other
    assert lines(code, ACCEPT_RACES="racy.py:2") == ["()", "(2,)"]


@pytest.mark.parametrize("repeats", [1, 100])
def test_an_accepted_race_hides_no_other_on_the_same_bytes(tmp_path, repeats):
    script = tmp_path / "racy.py"
    script.write_text(
        "x, side = aten.ones([200], device='npu'), ab.npu.Stream(); ab.npu.synchronize()\n"
        "with side: x.neg_()\n"
        f"with side: [(x.abs_(), x[2 * i].abs_()) for i in range({repeats})]\n"
        "print(outcome(lambda: x.sum().shape))\n"
    )
    code = f"exec(compile(open({str(script)!r}).read(), {str(script)!r}, 'exec'))"
    assert "that aten::neg_ on" in lines(code, ACCEPT_RACES="racy.py:3+racy.py:4")[0]


def test_a_kernels_own_limits_hold_without_values():
    code = "print(outcome(lambda: ab.ops.npu.npu_gelu_mul(aten.ones([2, 2048], device='npu'))))"
    assert "the last of at most 1024" in lines(code, VALUES="off", LIMITS="error")[0]
