import pytest
from support import atenbind

NAMES = (
    "# {{ banner }}\n{% for f in functions if f.operator %}\n{{ f.symbol }} {{ f.arguments | length }}\n{% endfor %}\n"
)


@pytest.fixture
def generate(tmp_path):
    (tmp_path / "ops.yaml").write_text("- func: my::scale(Tensor self, float by=2) -> Tensor\n")

    def generate(files, *options, folder="mine", status=0):
        (tmp_path / folder).mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / folder / name).parent.mkdir(exist_ok=True)
            (tmp_path / folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return atenbind("generate", "ops.yaml", "--templates", folder, *options, cwd=tmp_path, status=status)

    return generate


def test_a_folder_is_a_target_that_is_kept_current(generate, tmp_path):
    files = {"src/names.txt.j2": '{% include "part.inc" %}', "part.inc": NAMES}
    generate(files)
    output = tmp_path / "generated"
    assert [str(path.relative_to(output)) for path in output.rglob("*.*")] == ["mine/src/names.txt"]
    assert (output / "mine/src/names.txt").read_text().splitlines()[1:] == ["ab_my_scale 2"]
    generate({}, "--check")
    assert "stale" in generate({"part.inc": NAMES + "more"}, "--check", status=1).stdout
    generate({}, "--target", "c")
    assert sorted(path.name for path in output.iterdir()) == ["c", "mine"]


def test_plain_files_are_copied_unless_included_or_hidden(generate, tmp_path):
    plain = {"package.json": b'{"name": "{{ as it is }}"}\r\n', "src/icon.bin": bytes(range(256))}
    generate(plain | {"a.json.j2": '{% include "part" %}', "part": "[]", ".env": "x", ".git/config": "x"})
    output = tmp_path / "generated/mine"
    copied = {str(path.relative_to(output)): path.read_bytes() for path in output.rglob("*") if path.is_file()}
    del copied["ATENBIND_FILES"]
    assert copied == plain | {"a.json": b"[]"}
    generate({"package.json": "{}"})
    assert (output / "package.json").read_text() == "{}"
    (tmp_path / "mine/package.json").unlink()
    generate({})
    assert not (output / "package.json").exists()


def test_a_byte_order_mark_and_crlf_change_nothing(generate, tmp_path):
    generate({"plain.j2": NAMES, "windows.j2": NAMES.replace("\n", "\r\n").encode("utf-8-sig")})
    assert (tmp_path / "generated/mine/windows").read_bytes() == (tmp_path / "generated/mine/plain").read_bytes()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"notes.txt": "x"}, "holds no templates"),
        ({"a.j2": "text", "a": "other"}, "a.j2 gives a file of this name too"),
        ({"a.j2": "{{ banner }}\n{% for %}"}, "a.j2:2: "),
        ({"a.j2": "{{ banner }}\n\n{{ stubs }}"}, "a.j2:3: 'stubs' is undefined"),
        ({"a.j2": '{% include "b.inc" %}', "b.inc": "\n{{ 1 / 0 }}"}, "b.inc:2: ZeroDivisionError"),
        ({"a.j2": '{% include "absent" %}'}, "absent"),
        ({"a.j2": NAMES.encode("utf-16")}, "not UTF-8"),
    ],
)
def test_a_faulty_template_is_reported_and_nothing_is_written(generate, tmp_path, files, expected):
    assert expected in generate(files, "--target", "c", status=2).stderr
    assert not (tmp_path / "generated").exists()


def test_the_output_can_replace_neither_a_target_nor_the_templates(generate):
    assert "a target named 'rust'" in generate({"a.j2": NAMES}, folder="rust", status=2).stderr
    assert "among the templates" in generate({"a.j2": NAMES}, "-o", ".", status=2).stderr
