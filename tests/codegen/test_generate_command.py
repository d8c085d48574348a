"""`atenbind generate`, as a user runs it."""

import random
import re
import resource
import shutil
import signal

import pytest
from support import ROOT, atenbind, python

from atenbind.codegen.generate import plan
from atenbind.codegen.rendering import BANNER
from atenbind.runtime.support.problems import InputError

SCHEMAS = [
    "add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
    "add.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)",
    "_sparse_sum.dim(Tensor self, int[1] dim) -> Tensor",
    "view(Tensor(a) self, SymInt[] size) -> Tensor(a)",
    "my::mixed(Tensor? x, int? default, float[]? result, str? how) -> (int, Tensor, Tensor[], Tensor)",
]


def declare(path, schemas=SCHEMAS):
    path.write_text("".join(f"- func: {schema}\n" for schema in schemas))
    return path


def generate(folder, *options, **more):
    return atenbind("generate", folder / "ops.yaml", "-o", folder / "out", "--target", "c,python", *options, **more)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def prototypes(folder):
    return re.findall(r"^ab_error \*(.*);$", (folder / "out" / "c" / "atenbind_ops.h").read_text(), re.M)


@pytest.fixture
def project(tmp_path):
    declare(tmp_path / "ops.yaml")
    generate(tmp_path)
    return tmp_path


def test_the_prototypes(project):
    assert prototypes(project) == [
        "ab_aten__sparse_sum_dim(ab_tensor *result, ab_tensor self, const int64_t *dim, int dim_len)",
        "ab_aten_add_out(ab_tensor *result, ab_tensor out, ab_tensor self, ab_tensor other, const ab_scalar *alpha)",
        "ab_aten_add_tensor(ab_tensor *result, ab_tensor self, ab_tensor other, const ab_scalar *alpha)",
        "ab_aten_view(ab_tensor *result, ab_tensor self, const int64_t *size, int size_len)",
        "ab_my_mixed(ab_tensor *result, int64_t *result0, ab_tensor **result2, int *result2_len, ab_tensor x, "
        "int64_t default_, int default_is_null, const double *result_, int result_len, const char *how)",
    ]


def test_reordering_changes_nothing_and_a_new_overload_renames_nothing(project):
    before, old = contents(project / "out"), prototypes(project)
    declare(project / "ops.yaml", random.Random(0).sample(SCHEMAS, len(SCHEMAS)))
    generate(project)
    assert contents(project / "out") == before
    declare(project / "ops.yaml", ["add(Tensor self) -> Tensor", *SCHEMAS])
    generate(project)
    assert set(prototypes(project)) - {"ab_aten_add(ab_tensor *result, ab_tensor self)"} == set(old)


def test_check_finds_stale_missing_and_extra_files_and_generate_mends_its_own(project):
    out = project / "out"
    before = contents(out)
    generate(project, "--check")
    (out / "python" / "stubs.py").unlink()
    shutil.copy(out / "c" / "stubs_my.cpp", out / "c" / "stubs_old.cpp")
    (out / "c" / "stubs_my.cpp").write_text((out / "c" / "stubs_my.cpp").read_text() + "// edited\n")
    (out / "c" / "notes.txt").write_text("mine")
    assert generate(project, "--check", status=1).stdout.replace(f"{out}/", "").splitlines() == [
        "missing: python/stubs.py", "stale: c/stubs_my.cpp", "extra: c/notes.txt", "extra: c/stubs_old.cpp",
    ]  # fmt: skip
    report = generate(project).stderr
    assert "stubs_my.cpp, which had been edited" in report
    for name in ("notes.txt", "stubs_old.cpp"):
        assert f"{name} is not ours" in report
        (out / "c" / name).unlink()
    assert contents(out) == before


def test_only_what_was_written_and_never_changed_is_removed(project):
    c = project / "out" / "c"
    mine = {"empty": "", "sub/__init__.py": "", "notes.md": f"Never edit what says: {BANNER}"}
    (c / "sub").mkdir()
    for name, text in mine.items():
        (c / name).write_text(text)
    (c / "stubs_my.cpp").write_text(edited := (c / "stubs_my.cpp").read_text() + "// a day's work\n")
    declare(project / "ops.yaml", SCHEMAS[:3])
    report = generate(project).stderr
    assert re.findall(r"^removed .*/(.*)", report, re.M) == ["stubs_aten-sq.cpp"]
    assert not (c / "stubs_aten-sq.cpp").exists()
    assert "stubs_my.cpp is no longer generated, but was edited" in report
    assert {name: (c / name).read_text() for name in [*mine, "stubs_my.cpp"]} == mine | {"stubs_my.cpp": edited}


def test_a_file_without_a_banner_is_replaced_only_while_it_is_as_written(tmp_path):
    path = tmp_path / "mine" / "package.json"
    for data in (b"1", b"2"):
        plan(tmp_path, {"mine": {"package.json": data}}).apply()
        assert path.read_bytes() == data
    path.write_text("edited")
    with pytest.raises(InputError, match="was edited"):
        plan(tmp_path, {"mine": {"package.json": b"3"}}).apply()


def test_what_a_packages_own_build_leaves_is_not_extra(tmp_path):
    plan(tmp_path, {"java": {"build.sh": ""}}).apply()
    (tmp_path / "java" / "atenbind.jar").touch()
    assert plan(tmp_path, {"java": {"build.sh": ""}}).findings() == []


def test_a_users_file_is_never_overwritten(project):
    (project / "out" / "python" / "stubs.py").write_text("precious = 1\n")
    assert "was not generated by atenbind" in generate(project, status=2).stderr
    assert (project / "out" / "python" / "stubs.py").read_text() == "precious = 1\n"


def test_only_changed_files_are_written(project):
    header = project / "out" / "c" / "stubs_my.cpp"
    before = header.stat().st_mtime_ns
    declare(project / "ops.yaml", [*SCHEMAS, "relu(Tensor self) -> Tensor"])
    generate(project)
    assert header.stat().st_mtime_ns == before


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [("add", 2), ("aten::add.out", 1), ("my::*", 1), ("view.default,*sum*", 2), ("ab_aten_add_tensor", 1)],
)
def test_only_selects_by_name_symbol_or_glob(project, patterns, expected):
    generate(project, "--only", patterns)
    assert len(prototypes(project)) == expected


def test_tag_selects_the_core_operators(tmp_path):
    import torch

    atenbind("generate", "--tag", "core", "--target", "c", "-o", tmp_path / "out", cwd=tmp_path)
    names = re.findall(r"^/\* aten::(\w+)\.?(\w*)\(", (tmp_path / "out" / "c" / "atenbind_ops.h").read_text(), re.M)
    assert len(names) > 180
    assert all(torch.Tag.core in getattr(getattr(torch.ops.aten, a), b or "default").tags for a, b in names)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "vew"], "did you mean 'view'"),
        (["--tag", "core"], "no operator has the tag"),
        (["--target", "pyton"], "did you mean 'python'"),
    ],
)
def test_a_choice_that_selects_nothing_is_refused(project, options, message):
    before = contents(project)
    assert message in generate(project, *options, status=2).stderr
    assert contents(project) == before


def test_every_wrong_declaration_is_reported_at_once_and_no_output_is_touched(project):
    before = contents(project / "out")
    declare(project / "ops.yaml", ["a(Tensro x) -> Tensor", SCHEMAS[0], "b(int n=1.5) -> Tensor"])
    report = generate(project, status=2).stderr
    assert re.search(r"ops.yaml:1: unknown type 'Tensro' in aten::a\n.*\n +\^{6} did you mean 'Tensor'", report)
    assert re.search(r"ops.yaml:3: the default of 'n' .*\n.*\n +\^{3} expected an integer", report)
    assert contents(project / "out") == before


@pytest.mark.parametrize(
    ("schemas", "symbol"),
    [(["f.A(int n) -> int", "f_a(int n) -> int"], "ab_aten_f_a"), (["tensor::free(Tensor x) -> ()"], "ab_tensor_free")],
)
def test_two_owners_of_one_symbol_are_an_error(tmp_path, schemas, symbol):
    declare(tmp_path / "ops.yaml", schemas)
    assert symbol in generate(tmp_path, status=2).stderr
    assert not (tmp_path / "out").exists()


def test_a_write_that_fails_changes_nothing(project):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    before = contents(project / "out")
    declare(project / "ops.yaml", [*SCHEMAS, "relu(Tensor self) -> Tensor"])
    assert "cannot write" in generate(project, status=2, preexec_fn=little_room).stderr
    assert contents(project / "out") == before


@pytest.mark.parametrize("renames", [0, 2])
def test_a_killed_run_leaves_whole_files_and_the_next_one_finishes(project, renames):
    old = contents(project / "out")
    declare(project / "ops.yaml", [*SCHEMAS, "relu(Tensor self) -> Tensor"])
    python(
        f"""
        import itertools, os, sys
        from atenbind.cli import main
        count = itertools.count()
        sys.addaudithook(lambda event, _: event == "os.rename" and next(count) == {renames} and os.kill(os.getpid(), 9))
        main(["generate", "ops.yaml", "-o", "out", "--target", "c,python"])
    """,
        cwd=project,
        status=-9,
        env={"PYTHONDONTWRITEBYTECODE": 1},
    )
    killed = contents(project / "out")
    generate(project)
    generate(project, "--check")
    new = contents(project / "out")
    assert all(killed[path] in (old[path], new[path]) for path in old)


@pytest.mark.slow
def test_broken_output_cannot_block_regeneration():
    python(
        """
        import sys
        from atenbind.cli import main
        try:
            main(["generate", "--check"])
        except SystemExit as end:
            assert end.code == 0, "generated/ is stale: run `make generate`"
        heavy = ("torch", "cffi", "atenbind.generated", "atenbind.runtime.python")
        assert [name for name in sys.modules if name.startswith(heavy)] == []
    """,
        cwd=ROOT,
    )
