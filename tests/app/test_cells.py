import pytest

from app.cells import original_cell, safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\tx", "\rx", "  =1", "\n=1", "＝1", "-"])
def test_a_formula_becomes_text(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize("value", ["plain", "a=b", "", "-5", "-0.25", -5, 0.5, None])
def test_other_cells_are_left_alone(value):
    assert safe_cell(value) == value


@pytest.mark.parametrize("text", ["=1", "'=1", "''=1", "'tis", "'", "-5", "'-5", "\tx", "'\tx", ""])
def test_the_added_apostrophe_can_be_told_from_a_texts_own(text):
    assert original_cell(safe_cell(text)) == text
