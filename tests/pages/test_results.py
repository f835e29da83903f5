"""Every tool's result shows itself, gives DataFrames and writes its page."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import pytest
from helpers import HOSTILE
from IPython.core.formatters import DisplayFormatter

from takamatsu import InputError
from takamatsu.pages.blocks import Text
from takamatsu.pages.results import Result


@dataclass
class Made(Result):
    seed: int
    words: list
    findings: list


def made(findings):
    result = Made(1, ["a"], findings)
    result.set_page("A title", [Text(HOSTILE), Text("the evidence")], [Text(HOSTILE)])
    return result


def shown(result):
    return DisplayFormatter().format(result)[0]["text/html"]


def test_a_notebook_shows_the_overview_and_the_page_has_the_rest():
    result = pickle.loads(pickle.dumps(made([])))
    assert "&lt;/script&gt;" in shown(result) and "evidence" not in shown(result)
    assert vars(result) == {"seed": 1, "words": ["a"], "findings": []}
    result.report("page.md")
    assert Path("page.md").read_text("utf-8").startswith("# A title")
    assert "the evidence" in Path("page.md").read_text("utf-8")
    with pytest.raises(InputError, match="End its name in"):
        result.report("page.txt")


def test_tables_are_flat():
    finding = {"size": {"low": 1}, "names": ["a", "b"], "rates": [{"seat": 0}, {"seat": 1}]}
    ((name, table),) = made([finding]).tables.items()
    assert name == "findings"
    assert table.to_dict("list") == {"names": [["a", "b"]] * 2, "seat": [0, 1], "size_low": [1, 1]}
    assert made([]).tables["result"].seed.tolist() == [1]
