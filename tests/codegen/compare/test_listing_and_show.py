import re

import pytest

from atenbind.codegen.targets import TARGETS
from atenbind.runtime.support.paths import DECLARATIONS, GENERATED


def stub_lines(text, expand):
    """The 0.11 page spells `t` out on all but its last two lines."""
    lines = re.findall(r"val stubs_.*", text)
    return [re.sub(r"(?<=[( ])t(?= )", "unit Ctypes.ptr", line) for line in lines] if expand else lines


@pytest.mark.parametrize(("style", "release", "count"), [("0.11", "1.7.0", 908), ("0.17", "1.13.0", 100)])
def test_the_published_listings_are_reproduced(cli, corpus, native, style, release, count):
    published = stub_lines((corpus / f"listings/ocaml-torch-{style}.txt").read_text(), style == "0.11")
    ours = stub_lines(cli("listing", native(release), "--style", f"ocaml-torch-{style}").stdout, False)
    assert len(published) == count
    assert set(published) <= set(ours)


def test_a_file_with_nothing_to_list_is_refused(cli, write):
    assert "no operator has a stub" in cli("listing", write("my::f(Tensor a) -> Tensor"), status=2).stderr


@pytest.mark.parametrize(
    "query", ["add.Tensor", "aten::add.Tensor", "aten.add.Tensor", "torch.ops.aten.add.Tensor", "ab_aten_add_tensor"]
)
def test_show_takes_any_spelling(cli, write, query):
    path = write("add.Tensor(Tensor a) -> Tensor\nadd.Scalar(Scalar a) -> Tensor\n")
    assert re.findall(r"^\S.*", cli("show", query, "--from", path).stdout, re.MULTILINE) == [
        "aten::add.Tensor(Tensor a) -> Tensor"
    ]


def test_show_prints_what_each_target_generates(cli):
    shown = re.findall(r"^  (\w+) +(.*)", cli("show", "topk.default", "--from", DECLARATIONS).stdout, re.MULTILINE)
    suffixes = {"c": "h", "python": "py", "ocaml": "ml", "rust": "rs", "go": "go", "java": "java", "csharp": "cs"}
    assert set(suffixes) == set(TARGETS) - {"npu", "torch_npu", "manifest", "runtime"}
    for language, suffix in suffixes.items():
        source = "".join(path.read_text() for path in (GENERATED / language).rglob(f"*.{suffix}"))
        lines = [line for label, line in shown if label == language]
        assert lines
        for line in lines:
            # The source has the name without its module or class. An OCaml method is another name for a function.
            unqualified = re.search(r"\w*topk.*", line, re.IGNORECASE)[0]
            assert unqualified in source or (language, line[:7]) == ("ocaml", "Tensor."), line


def test_show_tells_the_history_and_what_is_unbound(cli, write):
    path = write("- func: f(Dimname a) -> ()\n  earlier:\n  - f(int a) -> ()\n  removed: 2.13.0\n")
    shown = cli("show", "f", "--from", path).stdout
    assert all(
        part in shown for part in ("in 2.13.0", "not bound", "earlier form: aten::f(int a)", "ab_aten_f(int64_t a)")
    )


@pytest.mark.parametrize(
    ("query", "suggestion"),
    [("softmx", "aten::softmax"), ("swiglu", "npu::npu_swiglu"), ("softmax.dim", "softmax.int")],
)
def test_show_suggests_for_a_near_miss(cli, write, query, suggestion):
    path = write("softmax.int(Tensor a) -> Tensor\nnpu::npu_swiglu(Tensor a) -> Tensor\n")
    assert suggestion in cli("show", query, "--from", path, status=2).stderr
