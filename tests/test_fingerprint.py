import importlib
import sys

import pytest

from smoothbench.fingerprint import fingerprint

PACKAGE = {
    "__init__.py": "from kit import first, second",
    "first.py": "from .deep import helper\nclass First: pass",
    "second.py": "class Second:\n    def method(self):\n        import kit.late",
    "third.py": "from kit.first import First\nclass Third(First): pass",
    "late.py": "",
    "deep/__init__.py": "",
    "deep/helper.py": "from ..constants import SCALE",
    "constants.py": "SCALE = 1",
}


@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        ("first.py", {"First", "Third"}),
        ("constants.py", {"First", "Third"}),
        ("late.py", {"Second"}),
        ("third.py", {"Third"}),
        ("__init__.py", set()),
    ],
)
def test_an_edit_changes_the_classes_that_import_that_file(tmp_path, monkeypatch, edited, changed):
    for name, source in PACKAGE.items():
        (tmp_path / "kit" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "kit" / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    for module in [name for name in sys.modules if name.partition(".")[0] == "kit"]:
        del sys.modules[module]
    classes = [getattr(importlib.import_module(f"kit.{name.lower()}"), name) for name in ("First", "Second", "Third")]
    before = [fingerprint(cls) for cls in classes]
    (tmp_path / "kit" / edited).write_text(PACKAGE[edited] + "\nEXTRA = 2")
    assert {cls.__name__ for cls, old in zip(classes, before, strict=True) if fingerprint(cls) != old} == changed


CELL = """
import torch, smoothbench as sb
GAIN, UNUSED, TABLE = 2, 0, torch.tensor([1.0])
class Config:
    def __init__(self, offset): self.offset = offset
CONFIG = Config(7)
def helper(h): return h.tanh() * GAIN + CONFIG.offset
class Mine(sb.Mitigation):
    name: str = "mine"
    space = {"scale": sb.Float(0, 1)}
    def __init__(self, scale=1.0):
        super().__init__()
    @staticmethod
    def shift(h): return h + 3
    def before_activation(self, h, ctx):
        return sum([helper(row) for row in h]) * TABLE if self.name in {"a", "b", "c"} else self.shift(h)
"""


def notebook_fingerprint(cell, file="<cell 1>"):
    namespace = {"__name__": "__main__"}
    exec(compile(cell, file, "exec"), namespace)
    return fingerprint(namespace["Mine"])


def test_running_a_cell_again_keeps_its_fingerprint():
    again = "\n\n# A comment.\n" + CELL.replace("= 2, 0,", "= 2, 9,")
    assert notebook_fingerprint(again, "<cell 7>") == notebook_fingerprint(CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 2,", "= 3,"),
        ("tanh", "sin"),
        ("(7)", "(8)"),
        ("[1.0]", "[2.0]"),
        ("=1.0", "=0.5"),
        ("+ 3", "- 3"),
        ('"c"', '"d"'),
        ("0, 1)", "0, 2)"),
    ],
)
def test_editing_anything_that_a_cells_class_uses_changes_it(old, new):
    assert notebook_fingerprint(CELL.replace(old, new)) != notebook_fingerprint(CELL)


def test_a_class_made_by_a_function_depends_on_its_closure():
    def make(gain):
        class Made:
            def method(self):
                return gain

        return Made

    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))
