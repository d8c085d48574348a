"""`atenbind new`. The first page of each language builds its project too, and test_dist.py ships them all."""

import os
import shutil

import pytest
from click.testing import CliRunner
from shipping import ONLY_THE_COMMAND, assert_it_greets, need, readme_commands, without
from support import atenbind, run

from atenbind.cli import main
from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.languages import LANGUAGES
from atenbind.runtime.support.paths import RUNTIME


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starter_opens_with_the_command_that_new_prints(language):
    assert readme_commands(RUNTIME / "starters" / language)[0] == f"{LANGUAGES[language].run}\n"


@pytest.mark.slow
def test_a_project_needs_no_cache_and_does_all_that_its_readme_says(tmp_path):
    need("make")
    first_steps = atenbind("new", "c", "my josé, 1/first", cwd=tmp_path).stdout
    assert_it_greets(without([ensure_built().cache], first_steps, cwd=tmp_path).stdout)

    project = (tmp_path / "my josé, 1/first").rename(tmp_path / "moved")
    start, ship, _, restore = readme_commands(project)
    shutil.rmtree(project / "atenbind")
    assert_it_greets(run("sh", "-ec", restore + start, cwd=project, env=ONLY_THE_COMMAND).stdout)
    assert_it_greets(run("sh", "-ec", ship, cwd=project, env=ONLY_THE_COMMAND).stdout)
    app = (project / "app").rename(tmp_path / "app")
    assert_it_greets(without([project, ensure_built().torch.root], "bin/hello", cwd=app).stdout)
    assert sorted(os.listdir(app / "share/atenbind")) == ["files.txt", "licenses"] and not (app / "include").exists()
    shutil.rmtree(app)


@pytest.mark.slow
def test_a_python_project_joins_the_files_in_its_folder(tmp_path):
    (tmp_path / "notes.txt").touch()
    first_steps = atenbind("new", "python", ".", cwd=tmp_path).stdout
    assert_it_greets(run("sh", "-ec", first_steps, cwd=tmp_path, env=ONLY_THE_COMMAND).stdout)
    assert sorted(os.listdir(tmp_path)) == ["README.md", "hello.py", "notes.txt"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rust", "."], "Cargo.toml exists"),
        (["rust", "Cargo.toml"], "is a file"),
        (["c", "a:b"], "which has ':' in it"),
        (["go", "a,b"], "which has ',' in it"),
        (["ocaml", "a$b"], "which has '$' in it"),
        (["cobol", "new"], "'cobol' is not one of 'c', "),
        (["python", "new", "--no-simulator"], "ATENBIND_NO_SIMULATOR"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Cargo.toml").write_text("mine")
    result = CliRunner().invoke(main, ["new", *arguments])
    assert result.exit_code == 2 and cause in result.stderr
    assert os.listdir() == ["Cargo.toml"] and (tmp_path / "Cargo.toml").read_text() == "mine"
