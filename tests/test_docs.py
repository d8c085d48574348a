"""The manual's snippets run, and its links lead somewhere."""

import re
import shutil

import pytest
from support import ROOT, atenbind, compile_c, python, run, run_script, skip_outside_ci

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = [
        (f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}", block[1])
        for page in PAGES
        for text in [page.read_text()]
        for block in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)
    ]
    return pytest.mark.parametrize("code", [code for _, code in found], ids=[where for where, _ in found])


@pytest.fixture
def checkout(tmp_path):
    """A working folder with the files that snippets name, so that what they write stays out of the repository."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    shutil.copytree(ROOT / "generated" / "manifest", tmp_path / "generated" / "manifest")
    shutil.copy(ROOT / "examples/custom_op/declarations.yaml", tmp_path / "mylib.yaml")
    for name in ("declarations.yaml", "examples/custom_op/main.c", "examples/c/train.c", "examples/c/CMakeLists.txt"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


@pytest.mark.slow
@blocks("python")
def test_python(code, checkout):
    python(code, cwd=checkout)


@pytest.mark.slow
@blocks("(?:console|sh)")
def test_commands(code, checkout):
    if code.startswith("make "):
        assert re.findall(r"^make\b ?(\w*)", code, re.M) == ["", "test"]
        assert "\nmake\n" in (ROOT / ".ci" / "run").read_text(), "CI is what runs the README's first commands"
        return
    if missing := [tool for tool in ("cmake", "pkg-config") if f"{tool} " in code and not shutil.which(tool)]:
        skip_outside_ci(f"install {' and '.join(missing)}")
    run_script(re.sub(r"^\$ ", "", code, flags=re.M), checkout)


@blocks("yaml")
def test_declarations(code, tmp_path):
    (tmp_path / "declarations.yaml").write_text(code)
    atenbind("generate", "--target", "c", cwd=tmp_path)


@blocks("toml")
def test_project_files(code, tmp_path):
    (tmp_path / "atenbind.toml").write_text(code)
    (tmp_path / "declarations.yaml").write_text(
        "- func: add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor\n"
        "- func: mylib::scale(Tensor self, float factor=2.0) -> Tensor\n"
    )
    atenbind("generate", "--target", "c,rust,go", cwd=tmp_path)
    atenbind("build", "--help", cwd=tmp_path)  # Checks the [build] table, and builds nothing.


@blocks(r"(?:yml|cpp|ocaml(?=\n\(\* From ))")
def test_excerpts(code):
    """The first line names a file that is built or tested, and each paragraph after it is in that file."""
    heading, _, body = code.partition("\n")
    source = " ".join((ROOT / heading.split()[2]).read_text().split())
    assert [part for part in body.split("\n\n") if " ".join(part.split()) not in source] == []


@blocks("c")
def test_c(code, tmp_path):
    source = tmp_path / "snippet.c"
    source.write_text(
        code if "int main" in code else f"#include <atenbind.h>\n{code}\nint main(void) {{ return 0; }}\n"
    )
    run(compile_c(source, tmp_path / "snippet"), cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
