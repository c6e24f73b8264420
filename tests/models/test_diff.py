import random
from collections import Counter

import pytest

from models.text.diff import changed_text


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("a\nold line\nc", "a\nnew line\nc", "new line\nold line"),
        ("a\nb\nc", "  c\r\n\r\na\r\nb\r\n", ""),
        ("a\nb", "a\nb\nb", "b"),
        ("", "First. Draft.", "First. Draft."),
        ("Rain fell. Roads shut. All safe.", "Rain fell. Schools shut. All safe.", "Schools shut.\nRoads shut."),
        ("Rain fell. Roads shut.", "Rain fell.\nRoads shut.\nAll safe.", "All safe."),
        ("login fails on old phones today", "sign in fails on new phones today", "sign in\nnew\nlogin\nold"),
        ("四川地震。道路中断。", "四川地震。学校停课。", "学校停课。\n道路中断。"),
    ],
)
def test_changed_text(old, new, changed):
    assert changed_text(old, new) == changed


def test_every_line_is_kept_or_reported():
    draw = random.Random(0)
    old, new = ([f"line {draw.randrange(30_000)}" for _ in range(90_000)] for _ in range(2))
    expected = (Counter(old) - Counter(new)) + (Counter(new) - Counter(old))
    assert Counter(changed_text("\n".join(old), "\n".join(new)).splitlines()) == expected
