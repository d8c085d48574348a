"""Archives with other names and layouts, unusual constants, PT2E's operators, and TorchScript beyond `forward`."""

import io
import json
import threading
import zipfile
from pathlib import Path

import pytest
import torch
import torch.ao.quantization.fx._decomposed
from program_tools import Lambda, assert_same, export, in_the_old_layout, ours, records, write_records
from support import run
from torch import nn
from torch.export.pt2_archive._package import load_pt2, package_pt2
from torch.testing._internal.two_tensor import TwoTensor

import atenbind as ab

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def test_a_program_is_chosen_by_name_and_saved_under_it(file):
    models, x = {"encoder": nn.Linear(2, 3), "decoder": nn.Linear(2, 1)}, torch.ones(1, 2)
    programs = {name: torch.export.export(model, (x,)) for name, model in models.items()}
    package_pt2(str(file), exported_programs=programs, extra_files={"notes": "kept"})
    for source in (file, file.read_bytes()):
        assert ab.program_names(source) == ["decoder", "encoder"]
        for name, model in models.items():
            assert_same(ab.load_program(source, name=name)(ours(x)), model(x))
        for name in (None, "absent"):
            with pytest.raises(ab.ValueError, match="'decoder', 'encoder'"):
                ab.load_program(source, name=name)
    program = ab.load_program(file, name="decoder", mmap=True)
    assert (program.extra_files, program.method_names) == ({"notes": b"kept"}, [])
    with pytest.raises(ab.NotImplementedError, match="only TorchScript"):
        program.eval()
    for bias in (program.weight("bias"), models["decoder"].bias):
        bias.detach().add_(1)
    program.save(file)
    for name, again in load_pt2(str(file)).exported_programs.items():
        torch.testing.assert_close(again.module()(x), models[name](x))


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_the_old_layout_is_read_and_saved_in_the_new(file, tmp_path, compression):
    model = Lambda(lambda self, x: self.layer(x) + self.shift, layer=nn.Linear(2, 2), shift=torch.randn(2))
    x = torch.randn(3, 2)
    program = ab.load_program(in_the_old_layout(export(file, model, x), tmp_path / "old.pt2", compression))
    assert_same(program(ours(x)), model(x))
    program.save(file)
    torch.testing.assert_close(torch.export.load(file, extra_files=(found := {"notes": ""})).module()(x), model(x))
    assert found == {"notes": "kept"}


def test_a_graph_that_expands_past_the_limit_is_refused_unread(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("serialized_exported_program.json", bytes(100_000_001))
    with pytest.raises(ab.ValueError, match="limit is 100000000"):
        ab.load_program(file)


def test_constants_of_every_kind_of_tensor(file):
    base = torch.arange(6.0)
    constants = {"empty": torch.zeros(0, 2), "flag": torch.tensor(True), "wave": torch.tensor([1j]), "view": base[1::2]}
    constants |= {"base": base, "expanded": torch.ones(1).expand(3)}
    model = Lambda(lambda self, x: [getattr(self, name) * x for name in constants], **constants)
    x = torch.tensor(2.0)
    for _ in range(2):
        program = ab.load_program(file if file.exists() else export(file, model, x))
        assert_same(program(ours(x)), model(x))
        program.save(file)


def test_a_pickled_weight_is_read_unless_it_needs_its_class(file, tmp_path):
    model, x = nn.Linear(2, 2), torch.ones(2)
    contents, name = records(export(file, model, x)), "data/weights/model_weights_config.json"
    index = json.loads(contents[name])
    index["config"]["bias"]["use_pickle"] = True

    def with_bias(bias):
        torch.save(bias, pickled := io.BytesIO())
        changes = {name: json.dumps(index), "data/weights/" + index["config"]["bias"]["path_name"]: pickled.getvalue()}
        return ab.load_program(write_records(tmp_path / "pickled.pt2", contents | changes))

    assert_same(with_bias(model.bias)(ours(x)), model(x))
    with pytest.raises(ab.Error, match=r"weight 'bias'.*TwoTensor"):
        with_bias(TwoTensor(x, x.clone()))


COUNTER = """
#include <torch/custom_class.h>
#include <torch/library.h>
struct Counter : torch::CustomClassHolder {
  explicit Counter(int64_t count) : count(count) {}
  int64_t count;
};
using Self = c10::intrusive_ptr<Counter>;
TORCH_LIBRARY(forms, m) {
  m.class_<Counter>("Counter").def(torch::init<int64_t>())
      .def("add", [](Self self, at::Tensor x, int64_t step) { return x.add(self->count += step); })
      .def("__obj_flatten__", [](Self self) { return std::make_tuple(std::tuple(std::string("n"), self->count)); })
      .def_pickle([](const Self& self) { return self->count; }, [](int64_t count) { return Self::make(count); });
}
"""


@pytest.mark.slow
@pytest.mark.usefixtures("unfrozen_only")
def test_an_object_of_a_cpp_class_loads_only_with_allow_code(file, tmp_path):
    (tmp_path / "counter.cpp").write_text(COUNTER)
    root, library = Path(torch.__file__).parent, tmp_path / "counter.so"
    run(
        "c++",
        "-std=c++20",
        "-shared",
        "-fPIC",
        f"-I{root}/include",
        tmp_path / "counter.cpp",
        "-o",
        library,
        f"-L{root}/lib",
        "-ltorch_cpu",
        "-lc10",
    )
    torch.ops.load_library(library)

    @torch._library.register_fake_class("forms::Counter")
    class FakeCounter:
        @classmethod
        def __obj_unflatten__(cls, fields):
            return cls()

        def add(self, x, step):
            return x + step

    model = Lambda(lambda self, x: self.counter.add(x, 2), counter=torch.classes.forms.Counter(10))
    for decomposed in (False, True):
        export(file, model, torch.ones(1), decomposed=decomposed)
        with pytest.raises(ab.ValueError, match=r"constant 'counter'.*allow_code=True"):
            ab.load_program(file)
        ab.load_program(file, allow_code=True).save(file)
        program = ab.load_program(file, allow_code=True)
        with pytest.raises(NotImplementedError, match="cannot be frozen"):
            program.freeze()
        assert [program(ab.ones(1)).item() for _ in range(2)] == [13, 15]
        with pytest.raises(ab.Error, match="cannot be recorded"):
            ab.record(program, ab.ones(1))
        program.save(file)
        assert torch.export.load(file).module()(torch.ones(1)).item() == 17


@pytest.mark.parametrize("device", [None, "cpu"])
def test_weights_without_values_are_refused_by_name(file, device):
    export(file, nn.Linear(2, 2, device="meta"), torch.ones(2, device="meta"))
    with pytest.raises(ab.ValueError, match="weight 'weight': it has no values"):
        ab.load_program(file, device)


def quantized(x):
    q, limits, results = torch.ops.quantized_decomposed, (-128, 127, torch.int8), []
    scales, zeros = torch.tensor([0.01, 0.02, 0.05, 0.1]), torch.tensor([3, -2, 0, 1])
    ends = torch.tensor(-100), torch.tensor(100), torch.int8

    def there_and_back(kind, overload, *arguments, back=()):
        results.append(getattr(getattr(q, f"quantize_{kind}"), overload)(x, *arguments))
        results.append(getattr(getattr(q, f"dequantize_{kind}"), overload)(results[-1], *arguments, *back))

    there_and_back("per_tensor", "default", 0.013, 5, *limits)
    there_and_back("per_tensor", "tensor2", scales[:1], zeros[:1], *ends)
    there_and_back("per_channel", "default", scales, zeros, 1, *limits)
    there_and_back("per_channel_group", "default", scales.view(2, 2), zeros.view(2, 2), *limits, 2, back=[torch.half])
    for choose in (q.choose_qparams.tensor, q.choose_qparams_symmetric.tensor):
        results.extend(chosen := choose(x, -128, 127, 1e-7, torch.int8))
        there_and_back("per_tensor", "tensor", *chosen, *limits)
    for choose in (q.choose_qparams_per_token, q.choose_qparams_per_token_asymmetric):
        there_and_back("per_token", "default", *choose(x, torch.int8), *limits, back=[torch.float32])
    return results


def test_the_int8_operators_equal_those_of_torch(file):
    torch.manual_seed(0)
    program = ab.load_program(export(file, quantized, torch.randn(2, 4)))
    for x in [*torch.randn(20, 2, 4) * 2, torch.zeros(2, 4), torch.rand(2, 4)]:
        assert_same(program(ours(x)), quantized(x), rtol=0, atol=0)
    plain = ab.load_program(export(file, lambda x: quantized(x)[:2], x, decomposed=True))
    assert_same(ab.record(plain, ours(x))(ours(-x)), quantized(-x)[:2], rtol=0, atol=0)
    assert "quantized_decomposed::quantize_per_channel" in program.operators


@torch.jit.script
class Pair:
    def __init__(self, left: torch.Tensor, names: list[str]):
        self.left = left
        self.names = names


class Codec(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.calls = nn.BatchNorm1d(2), 0

    @torch.jit.export
    def encode(self, x):
        return Pair(self.norm(x), ["a"])

    @torch.jit.export
    def decode(self, pair: Pair):
        return pair.left * len(pair.names), pair.left.device

    @torch.jit.export
    def run(self) -> int:
        self.calls += 1
        return self.calls


@pytest.fixture
def codec():
    torch.jit.save(torch.jit.script(Codec()), file := io.BytesIO(), {"vocabulary": b"a\0b"})
    return ab.load_program(file.getvalue(), allow_code=True)


def test_methods_take_and_give_objects_as_dicts(codec):
    x = torch.randn(4, 2)
    assert (codec.method_names, codec.extra_files) == (["decode", "encode", "run"], {"vocabulary": b"a\0b"})
    assert codec.decode.input_names == ["pair"] and not hasattr(codec, "absent")
    pair = codec.encode(ours(x))
    decoded, device = codec.decode(pair | {"names": ["a", "b"]})
    assert_same(decoded, Codec().norm(x) * 2)
    assert (pair["names"], device) == (["a"], "cpu")
    with pytest.raises(ab.TypeError, match="lacks the field 'names'"):
        codec.decode({"left": ours(x)})
    with pytest.raises(ab.Error, match="no method 'forward': its methods are decode, encode, run"):
        codec(ours(x))


def test_the_mode_reaches_every_method_and_submodule(codec):
    model, encode, x = Codec(), codec.encode, torch.randn(4, 2)
    for mode in (False, True, False):
        codec.train(mode)
        assert_same(encode(ours(x))["left"], model.train(mode).norm(x))


def test_methods_and_modes_take_turns_between_threads(codec):
    def work():
        for step in range(100):
            codec.method("run")()
            codec.train(step % 2 == 0).encode(ab.ones(2, 2))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert codec.method("run")() == 401
