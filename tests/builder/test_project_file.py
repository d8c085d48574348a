"""atenbind.toml: options without flags, and packages under the user's names."""

import pytest
from shipping import ONLY_THE_COMMAND, crate, need
from support import atenbind, run

PROJECT = """
[generate]
declarations = "ops/old.yaml"
output = "bindings"
targets = ["c", "rust", "go", "ocaml"]
only = ["gelu", "mine::*"]

[package]
crate = "my-ops"
go-module = "example.com/team/myops"
opam = "my_ops"
"""
DECLARATIONS = "".join(f"- func: {name}(Tensor self) -> Tensor\n" for name in ("gelu", "relu", "mine::twice"))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "ops").mkdir()
    (tmp_path / "ops" / "old.yaml").write_text(DECLARATIONS)
    (tmp_path / "atenbind.toml").write_text(PROJECT)
    return tmp_path


def test_generate_needs_no_flags_in_any_folder_of_the_project(project):
    atenbind("generate", cwd=project / "ops")
    bindings = project / "bindings"
    assert sorted(folder.name for folder in bindings.iterdir() if folder.is_dir()) == ["c", "go", "ocaml", "rust"]
    header = (bindings / "c/atenbind_ops.h").read_text()
    assert "ab_mine_twice(" in header and "ab_aten_gelu(" in header and "ab_aten_relu(" not in header
    assert "module example.com/team/myops\n" in (bindings / "go/go.mod").read_text()
    assert 'name = "my-ops"' in (bindings / "rust/Cargo.toml").read_text()
    assert [path.name for path in bindings.glob("ocaml/*.opam")] == ["my_ops.opam"]

    atenbind("generate", "--check", cwd=project)
    assert "atenbind_ops.h" in atenbind("generate", "--check", "--only", "relu", cwd=project, status=1).stdout


@pytest.mark.toolchain
def test_a_crate_of_your_own_stands_beside_ours(project):
    need("cargo")
    (project / "atenbind.toml").write_text(PROJECT.replace('"gelu"', '"relu"'))
    atenbind("generate", "--target", "c,rust", cwd=project)
    # Outside the project, so under our names. With no C of its own it uses the built-in library.
    ours = project.with_name(f"{project.name}-ours")
    atenbind("generate", "--target", "rust", "--only", "neg.default", "-o", ours)
    source = """
        fn main() {
            let ours = atenbind::Tensor::from_slice(&[-1.0f32, 2.0], &[2], atenbind::Device::CPU).unwrap();
            let mine = my_ops::Tensor::from_slice(&[-1.0f32, 2.0], &[2], my_ops::Device::CPU).unwrap();
            println!("{:?}", atenbind::ops::aten_neg(&ours).unwrap().to_vec::<f32>().unwrap());
            println!("{:?}", my_ops::ops::aten_relu(&mine).unwrap().to_vec::<f32>().unwrap());
            println!("{}", my_ops::ops::mine_twice(&mine).err().unwrap());
        }"""
    program = crate(ours / "program", source, **{"atenbind": ours / "rust", "my-ops": project / "bindings/rust"})
    run("cargo", "build", "--offline", "--target-dir", "target", cwd=ours / "program", env=ONLY_THE_COMMAND)
    negated, rectified, error = run(program).stdout.splitlines()[:3]
    assert (negated, rectified) == ("[1.0, -2.0]", "[0.0, 2.0]") and "mine::twice" in error
    needed = run("readelf", "-d", program).stdout
    assert "[libatenbind.so" in needed and "[libatenbind-my-ops.so" in needed
    assert atenbind("config", "--library", cwd=project).stdout.endswith("/libatenbind-my-ops.so\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[generate", "not TOML"),
        ("output = 'x'", "'output' is not one of the tables"),
        ("[generate]\ntarget = ['c']", "did you mean 'targets'"),
        ("[generate]\nonly = 3", "generate.only cannot be 3"),
        ("[generate]\ncheck = true", "unknown key generate.check"),
        ("[generate]\nload = 'libmine.so'", "unknown key generate.load"),
        ("[package]\ncrate = 'a\"b'", "package.crate cannot be"),
        ("[package]\ngo-module = 'a/../b'", "package.go-module cannot be"),
        ("[package]\nauthors = 'a\"b'", "package.authors cannot be"),
        ("[package]\nrepository = 'here'", "package.repository cannot be"),
    ],
)
def test_a_fault_in_the_file_is_named_and_nothing_is_written(text, cause, tmp_path):
    (tmp_path / "atenbind.toml").write_text(text)
    report = atenbind("generate", cwd=tmp_path, status=2).stderr
    assert "atenbind.toml" in report and cause in report
    assert [path.name for path in tmp_path.iterdir()] == ["atenbind.toml"]
