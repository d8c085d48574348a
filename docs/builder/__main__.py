"""Writes the site to build/docs/. A link that leads nowhere is an error."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from . import reference

ROOT = Path(__file__).parents[2]
SOURCES = Path("build/docs-sources")
_LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")
_FENCED = re.compile(r"(^```.*?^```$)", re.MULTILINE | re.DOTALL)
_THEME = {
    "font": False,
    "features": ["navigation.sections", "navigation.footer", "content.code.copy", "search.highlight"],
}


def main() -> int:
    os.chdir(ROOT)
    generated = reference.pages()
    guides = [Path("README.md"), Path("generated/npu/operators.md"), *sorted(Path("docs").glob("*.md"))]
    shutil.rmtree(SOURCES, ignore_errors=True)
    for guide in guides:
        _add_guide(guide)
    for name, text in generated.items():
        _write(Path("reference", name), text)
    listed = [f"reference/{name}" for name in generated if name.count("/") == 0]
    settings = {
        "site_name": "atenbind",
        "docs_dir": SOURCES.name,
        "site_dir": "docs",
        "use_directory_urls": False,
        "theme": _THEME,
        # It makes the search work in a page that is opened as a file.
        "plugins": ["search", "offline"],
        "nav": ["README.md", *_navigation(), {"Reference": listed}],
    }
    configuration = SOURCES.with_name("docs.yml")
    configuration.write_text(yaml.safe_dump(settings, sort_keys=False))
    command = [sys.executable, "-m", "zensical", "build", "--strict", "--clean", "--config-file", str(configuration)]
    return subprocess.run(command).returncode


def _navigation() -> list[dict[str, list[str]]]:
    """The rows of the README's table of pages."""
    table = Path("README.md").read_text(encoding="utf-8").partition("\n## Manual\n")[2]
    rows = (line.split("|")[1:3] for line in table.splitlines() if line.startswith("|") and "](" in line)
    return [{task.strip(): _LINK.findall(links)} for task, links in rows]


def _add_guide(path: Path) -> None:
    """Copies a page, and gives each file of the project that it links to a page in the site."""

    def link(match: re.Match[str]) -> str:
        target = Path(os.path.normpath(path.parent / match[0]))
        if target.suffix == ".md" and target.is_file():
            if not (SOURCES / target).exists():
                _add_guide(target)
        elif target.suffix == ".png":
            (SOURCES / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(target, SOURCES / target)
        elif target.exists():
            # The tool leaves out names that begin with a dot.
            page = Path("source", re.sub(r"\W", "-", str(target)).strip("-") + ".md")
            _write(page, _listing(target))
            return os.path.relpath(page, path.parent)
        return match[0]

    _write(path, "")
    parts = _FENCED.split(path.read_text(encoding="utf-8"))
    _write(path, "".join(part if part.startswith("```") else _LINK.sub(link, part) for part in parts))


def _listing(target: Path) -> str:
    tracked = subprocess.run(["git", "ls-files", target], capture_output=True, text=True).stdout.splitlines()
    files = [target] if target.is_file() else map(Path, tracked)
    blocks = [f"## {file}\n\n~~~~~{file.suffix[1:]}\n{file.read_text(encoding='utf-8')}~~~~~\n" for file in files]
    return "\n".join([f"---\nsearch:\n  exclude: true\n---\n# {target}\n", *blocks])


def _write(path: Path, text: str) -> None:
    (SOURCES / path).parent.mkdir(parents=True, exist_ok=True)
    (SOURCES / path).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main())
