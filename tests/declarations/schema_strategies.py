"""Random schemas as text, written without the parser's help, and random damage."""

from hypothesis import strategies as st

_TEXTS = ['"a"', "'it is: #1'", r'"q\"\\"', '"*/ \u00e9\u2028\u201c"', "''", '"a, b) -> c"']
_DEFAULTS = {
    "Tensor": [], "Tensor(a!)": [], "Tensor(b -> *)": [], "Tensor[]": [], "Tensor?[]": [], "Dimname": [],
    "Tensor?": ["None"], "Generator?": ["None"], "ScalarType?": ["None", "long"], "Device?": ["None"],
    "int": ["0", "-1", "Mean"], "SymInt": ["1"], "int?": ["None", "3"], "int[2]": ["1", "[1,2]"], "SymInt[]?": ["None"],
    "float": ["1e-05", "0.5", "1"], "bool": ["True", "False"], "Scalar": ["1", "1.0", "True"], "Scalar?": ["None"],
    "str": _TEXTS, "MemoryFormat": ["contiguous_format"],
}  # fmt: skip
_RESULTS = ["()", "Tensor", "Tensor[]", "int", "(Tensor, bool)", "(Tensor values, Tensor indices)", "Tensor(a!) out"]
_SCRAPS = [
    *"()[]{}*,?!=:#-&|>'\"\\\n\t\r \0\u201c\u2028\ufeff\u00b2",
    "->",
    "::",
    "- ",
    "func: ",
    "&a ",
    "*a",
    "---\n",
    "9" * 50,
]


@st.composite
def schemas(draw, names=("aten::f", "my::op_.out", "npu::__g__.Tensor")):
    parts = []
    for name in draw(st.lists(st.sampled_from(["self", "dim", "x", "y", "from", "out"]), unique=True)):
        type_ = draw(st.sampled_from(list(_DEFAULTS)))
        default = draw(st.sampled_from(["", *(f"={text}" for text in _DEFAULTS[type_])]))
        parts.append(f"{type_} {name}{default}")
    if (star := draw(st.integers(0, 8))) < len(parts):
        parts.insert(star, "*")
    return f"{draw(st.sampled_from(names))}({', '.join(parts)}) -> {draw(st.sampled_from(_RESULTS))}"


@st.composite
def mangled(draw, texts):
    text = draw(texts)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = (
            text[:start]
            + draw(st.sampled_from(["", *_SCRAPS]))
            + text[start + draw(st.sampled_from([0, 1, 2, 9, 40])) :]
        )
    return text
