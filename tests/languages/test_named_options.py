"""The second spelling in Rust and Go, which takes the required arguments and a struct of options."""

import json
import re

import pytest
import torch
from language_toolchains import require
from support import atenbind, run

from atenbind.codegen.abi.lowering import lower_all
from atenbind.codegen.schema.model import Operator
from atenbind.codegen.schema.parser import parse_schema
from atenbind.codegen.targets import render_target

OPERATORS = (
    "arange.default conv2d.default elu_.default topk.default tril_indices.default view.default pow.Tensor_Scalar"
)
RUST = """
use atenbind::*;

fn main() -> Result<()> {
    let floats = TensorOptions::default().dtype(Dtype::FLOAT32).device(Device::CPU);
    let x = Tensor::arange_with(16, floats)?.view(&[1, 1, 4, 4])?;
    let weight = Tensor::from_slice(&[1f32, -2., 3., -4.], &[1, 1, 2, 2], Device::CPU)?;
    let bias = Tensor::try_from([0.5f32])?;
    let y = x.conv2d_with(&weight, Conv2dOptions::default().stride(&[2, 2]).padding(&[1, 1]).bias(&bias))?;
    println!("{:?}", y.to_vec::<f32>()?);
    println!("{:?}", ops::aten_conv2d_with(&x, &weight, Default::default())?.to_vec::<f32>()?);
    println!("{:?}", y.topk_with(1, TopkOptions { largest: false, ..Default::default() })?.1.to_vec::<i64>()?);
    y.elu__with(Elu_Options::default().alpha(2))?;
    println!("{:?}", y.to_vec::<f32>()?);
    println!("{:?}", Tensor::tril_indices_with(2, 2, Default::default())?.to_vec::<i64>()?);
    let options = TrilIndicesOptions::default().offset(-1).dtype(Dtype::INT32);
    println!("{:?}", Tensor::tril_indices_with(2, 2, options)?.to_vec::<i32>()?);

    bias.set_requires_grad(true)?;
    let square = bias.pow(2)?;
    square.backward_with(TensorBackwardOptions::default().retain_graph(true))?;
    square.backward_with(Default::default())?;
    println!("{:?}", bias.grad()?.unwrap().to_vec::<f32>()?);
    Ok(())
}
"""
GO = """
package main

import (
    ab "atenbind"
    "encoding/json"
    "fmt"
)

func must[T any](value T, err error) T {
    if err != nil {
        panic(err)
    }
    return value
}

func show[T ab.Element](tensor *ab.Tensor) { fmt.Println(string(must(json.Marshal(must(ab.ToSlice[T](tensor)))))) }

func main() {
    floats := ab.TensorOptions{Dtype: ab.Ptr(ab.DtypeFloat32), Device: ab.Ptr(ab.DeviceCpu)}
    x := must(ab.AtenArangeWith(ab.Int(16), floats)).View([]int64{1, 1, 4, 4})
    weight := must(ab.FromSlice([]float32{1, -2, 3, -4}, []int64{1, 1, 2, 2}, ab.DeviceCpu))
    bias := must(ab.FromSlice([]float32{0.5}, []int64{1}, ab.DeviceCpu))
    y := x.Conv2dWith(weight, ab.Conv2dOptions{Stride: []int64{2, 2}, Padding: []int64{1, 1}, Bias: bias})
    show[float32](y)
    show[float32](must(ab.AtenConv2dWith(x, weight, ab.Conv2dOptions{})))
    _, positions, err := y.TopkWith(1, ab.TopkOptions{Largest: ab.Ptr(false)})
    show[int64](must(positions, err))
    show[float32](must(y, y.Elu_With(ab.Elu_Options{Alpha: ab.Int(2)})))
    show[int64](must(ab.AtenTrilIndicesWith(2, 2, ab.TrilIndicesOptions{})))
    show[int32](must(ab.AtenTrilIndicesWith(2, 2, ab.TrilIndicesOptions{Offset: -1, Dtype: ab.Ptr(ab.DtypeInt32)})))

    square := must(bias, bias.SetRequiresGrad(true)).Pow(ab.Int(2))
    must(0, square.BackwardWith(ab.TensorBackwardOptions{RetainGraph: true}))
    must(0, square.BackwardWith(ab.TensorBackwardOptions{}))
    show[float32](must(bias.Grad()))
}
"""
PROGRAMS = {
    "rust": {
        "src/main.rs": RUST,
        "Cargo.toml": '[package]\nname = "main"\nedition = "2021"\n[dependencies]\natenbind.path = "bindings/rust"\n',
    },
    "go": {
        "main.go": GO,
        "go.mod": "module named\ngo 1.19\nrequire atenbind v0.0.0\nreplace atenbind => ./bindings/go\n",
    },
}


def from_torch():
    x, weight = torch.arange(16.0).view(1, 1, 4, 4), torch.tensor([1.0, -2, 3, -4]).view(1, 1, 2, 2)
    y = torch.conv2d(x, weight, torch.tensor([0.5]), stride=2, padding=1)
    results = [y, torch.conv2d(x, weight), y.topk(1, largest=False).indices, torch.nn.functional.elu(y, alpha=2)]
    results += [torch.tril_indices(2, 2), torch.tril_indices(2, 2, -1), torch.tensor([2 * 2 * 0.5])]
    return [pytest.approx(result.flatten().tolist(), abs=1e-6) for result in results]


@pytest.mark.toolchain
@pytest.mark.parametrize(("language", "command"), [("rust", "cargo run --quiet"), ("go", "go run .")])
def test_options_that_are_named_and_left_out_give_torchs_results(language, command, tmp_path):
    require(language)
    only = (f"--only={name}" for name in OPERATORS.split())
    atenbind("generate", "--target", language, *only, "-o", tmp_path / "bindings")
    for name, text in PROGRAMS[language].items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    environment = {"PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir").stdout.strip()}
    output = run(*command.split(), cwd=tmp_path, env=environment).stdout
    assert [json.loads(line) for line in output.splitlines()] == from_torch()


def rendered(target, *schemas):
    return "".join(render_target(target, lower_all(Operator(parse_schema(schema)) for schema in schemas)).values())


def declared(text, pattern):
    return sorted(name for name in re.findall(r"(?:\bfn|func|\*Tensor\)|struct|type) (\w+)", text) if pattern in name)


def test_three_defaults_give_a_second_spelling_and_two_do_not():
    schemas = (
        "zig(Tensor self, int a=0, int b=1) -> Tensor",
        "zigzag(Tensor self, int a=0, int b=1, int? c=None) -> ()",
    )
    assert declared(rendered("go", *schemas), "Zig") == [
        *("AtenZig", "AtenZig", "AtenZig_weighed", "AtenZigzag", "AtenZigzag", "AtenZigzagWith"),
        *("Zig", "Zigzag", "ZigzagOptions", "ZigzagWith"),
    ]
    assert declared(rendered("rust", *schemas), "_with").count("zigzag_with") == 1
    assert "zig_with" not in rendered("rust", *schemas)


@pytest.mark.parametrize("target", ["rust", "go"])
def test_a_second_spelling_takes_no_name_that_is_in_use(target):
    rest = "(Tensor self, int a=0, int b=1, int c=2) -> Tensor"
    text = rendered(target, f"zig{rest}", "zig.with(Tensor self) -> Tensor", f"adam{rest}", f"a::b{rest}", f"a_b{rest}")
    structs = declared(text, "Options")
    assert len(structs) == len(set(structs))
    assert "ZigOptions" not in structs
    assert "ABOptions has the options of aten::a_b" in text or "The options of aten::a_b" in text
