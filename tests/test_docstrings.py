"""Every public name explains itself, with an example that runs."""

import doctest
import inspect
import textwrap

import pytest
from helpers import plugin

import takamatsu
from takamatsu import kernel
from takamatsu.strategies.features import Features


def public_things():
    for module in (takamatsu, takamatsu.charts):
        for name in module.__all__:
            yield name, (thing := getattr(module, name))
            if isinstance(thing, type):
                members = (member for member in vars(thing) if member[0] != "_")
                found = ((f"{name}.{member}", getattr(thing, member)) for member in members)
                yield from (pair for pair in found if not inspect.ismemberdescriptor(pair[1]))


THINGS = dict(public_things())


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.name != "self" and p.kind != p.VAR_KEYWORD]


@pytest.mark.parametrize("name", THINGS)
def test_a_docstring_names_the_arguments_and_its_example_runs(name):
    thing, text = THINGS[name], inspect.getdoc(THINGS[name])
    assert text
    if inspect.isfunction(thing):
        assert [word for word in arguments(thing) if f" {word}: " not in text] == []
    if callable(thing) and not getattr(thing, "__isabstractmethod__", False):
        test = doctest.DocTestParser().get_doctest(text, {"takamatsu": takamatsu}, name, None, 0)
        results = doctest.DocTestRunner().run(test)
        assert results.attempted and not results.failed


@pytest.mark.soak
def test_the_kernels_examples_run():
    lines = [
        "colour, move = kernel.colour(position), kernel.moves(position, workspace)[0]",
        "game = kernel.sample(position, rng, workspace)",
    ]
    for name in [name for name in kernel.__all__ if name.islower()]:
        text, _, example = inspect.getdoc(getattr(kernel, name)).partition("Example:")
        assert [a for a in arguments(getattr(kernel, name).py_func) if f"`{a}" not in text] == []
        assert f"kernel.{name}(" in example
        lines.append(textwrap.dedent(example))
    path = plugin("bot.py", "\n".join([*lines, "return move"]), base="CompiledStrategy")
    view = takamatsu.Game().view()
    assert takamatsu.strategy(path).choose(view) in view.moves


def test_the_help_of_a_rating_strategy_lists_its_columns():
    text = inspect.getdoc(takamatsu.RatingStrategy)
    columns = [name for name in vars(Features) if name[0] != "_"]
    assert [name for name in columns if f" {name}," not in text and f" {name}:" not in text] == []
