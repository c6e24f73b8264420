import pytest

from app.cells import safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\tx", "\rx", "  =1", "\n=1", "＝1", "-"])
def test_a_formula_becomes_text(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize("value", ["plain", "a=b", "", "-5", "-0.25", -5, 0.5, None])
def test_other_cells_are_left_alone(value):
    assert safe_cell(value) == value
