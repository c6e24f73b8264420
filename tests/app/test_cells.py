import csv
import io

import numpy as np
import pytest

from app.cells import Each, original_cell, safe_cell, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\tx", "\rx", "  =1", "\n=1", "＝1", "-"])
def test_a_formula_becomes_text(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize("value", ["plain", "a=b", "", "-5", "-0.25", -5, 0.5, None])
def test_other_cells_are_left_alone(value):
    assert safe_cell(value) == value


@pytest.mark.parametrize("text", ["=1", "'=1", "''=1", "'tis", "'", "-5", "'-5", "\tx", "'\tx", ""])
def test_the_added_apostrophe_can_be_told_from_a_texts_own(text):
    assert original_cell(safe_cell(text)) == text


def test_a_table_is_written_as_the_csv_module_would():
    values = [1, 1.0, True, "1", 'a "b",\r\nc', "", None, 1e-7, float("nan"), {"é": 1}, "=x", np.float64(0.5)]
    cells = [1, 1.0, "true", "1", 'a "b",\r\nc', "", "", 1e-7, "", '{"é":1}', "'=x", 0.5]
    written, expected = io.StringIO(), io.StringIO()

    write_csv(written, ["=a", "b"], ({"=a": value, "c": 0} for value in values))

    csv.writer(expected, quoting=csv.QUOTE_NONNUMERIC).writerows([("'=a", "b"), *((cell, "") for cell in cells)])
    assert written.getvalue() == expected.getvalue()


def test_a_row_is_repeated_for_each_of_its_values():
    written = io.StringIO()
    write_csv(written, "abc", [{"a": Each([1, 2]), "b": [0], "c": Each("=y")}, {"a": Each()}, {"a": 3}])
    assert written.getvalue().split("\r\n") == ['"a","b","c"', '1,"[0]","\'="', '2,"[0]","y"', '3,"",""', ""]
