import contextlib

import pytest
import torch
from hypothesis import given, settings, strategies as st
from schema_strategies import mangled, schemas

from atenbind.codegen.schema.model import Constant
from atenbind.codegen.schema.parser import parse_schema
from atenbind.runtime.support.paths import DECLARATIONS
from atenbind.runtime.support.problems import InputError


def test_names_defaults_and_mutability_agree_with_libtorch(load):
    for operator in load(DECLARATIONS).declarations.operators:
        ours, theirs = operator.schema, torch._C.parse_schema(str(operator.schema))
        assert len(ours.results) == len(theirs.returns)
        for argument, other in zip(ours.arguments, theirs.arguments, strict=True):
            facts = argument.name, argument.keyword_only, argument.type.mutable, argument.default is not None
            assert facts == (other.name, other.kwarg_only, other.is_write, other.has_default_value()), ours
            if argument.default and not isinstance(value := argument.default.value, Constant):
                assert (list(value) if isinstance(value, tuple) else value) == other.default_value, ours


@settings(max_examples=150)
@given(schemas())
def test_printing_gives_the_text_back(text):
    schema = parse_schema(text)
    assert str(schema) == text
    assert parse_schema(text.replace("(", " ( ", 1) + " ") == schema


@settings(max_examples=300)
@given(mangled(schemas()) | st.text())
def test_any_text_is_refused_or_prints_to_the_same_model(text):
    with contextlib.suppress(InputError):
        schema = parse_schema(text)
        try:
            assert parse_schema(str(schema)) == schema
        except InputError as fault:
            pytest.fail(f"cannot read back {schema}: {fault}")


@settings(max_examples=200)
@given(schemas() | mangled(schemas()))
def test_tidy_text_means_what_untidy_text_does(text):
    def outcome(written):
        with contextlib.suppress(InputError):
            return parse_schema(written)

    assert outcome(text) == outcome(f" {text}")


@pytest.mark.parametrize(
    ("text", "cause", "hint"),
    [
        ("f(Tensro self) -> Tensor", "unknown type 'Tensro'", "did you mean 'Tensor'"),
        ("f(double x) -> Tensor", "unknown type 'double'", "did you mean 'float'"),
        ("f(Tensor self)", "expected '->'", "-> ()"),
        ("f(Tensor a, Tensor a) -> ()", "declared twice", "rename"),
        ("f(int n=None) -> ()", "does not suit", "int?"),
        ("f(int n=9223372036854775808) -> ()", "does not suit", "64 bits"),
        ("f(int[99] n) -> ()", "bad list size", "up to 64"),
        ("f(Tensor(a self) -> ()", "bad alias", "(a!)"),
        ("f(str s='a) -> ()", "expected a default", "quotes"),
        ("f(Tensor x) -> Tensor, Tensor", "after the results", "parentheses"),
        ("f(" + "int a, " * 3000 + ") -> ()", "over the limit", "16384"),
    ],
)
def test_a_fault_has_a_cause_and_a_hint(text, cause, hint):
    with pytest.raises(InputError) as caught:
        parse_schema(text)
    assert cause in str(caught.value)
    assert hint in str(caught.value)
