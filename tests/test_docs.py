"""The manual's snippets run, and its links lead somewhere."""

import re
import shlex

import pytest
from support import ROOT, atenbind, compile_c, python, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    for name in ("examples", "docs"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "declarations.yaml").write_bytes((ROOT / "declarations.yaml").read_bytes())
    return tmp_path


@blocks("python")
def test_python(code, checkout):
    python(code, cwd=checkout)


@blocks("console")
def test_commands(code, checkout):
    for line in re.findall(r"^\$ atenbind (.*)$", code, re.M):
        # Status 1 reports findings, which some of the examples are meant to have.
        assert atenbind(*shlex.split(line, comments=True), cwd=checkout, status=None).returncode in (0, 1), line


@blocks("c")
def test_c(code, tmp_path):
    source = tmp_path / "snippet.c"
    source.write_text(
        code if "int main" in code else f"#include <atenbind.h>\n{code}\nint main(void) {{ return 0; }}\n"
    )
    run(compile_c(source, tmp_path / "snippet"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
