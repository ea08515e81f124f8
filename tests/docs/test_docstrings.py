"""Every public function, class and method has an example, and the examples run."""

import doctest
import inspect

import pytest

import gpugraph as gg

pytestmark = pytest.mark.quick


def public():
    for name in gg.__all__:
        yield name, (subject := getattr(gg, name))
        if inspect.isclass(subject):
            for member, method in inspect.getmembers(subject, inspect.isroutine):
                if not member.startswith("_"):
                    yield f"{name}.{member}", method


PUBLIC = dict(public())
PLOTS = {f"plot.{name}": getattr(gg.plot, name) for name in gg.plot.__all__}  # run in test_plot.py


def examples_of(name, subject):
    return doctest.DocTestParser().get_doctest(subject.__doc__ or "", {}, name, None, None)


def test_each_has_an_example():
    subjects = PUBLIC | PLOTS
    lacking = {name for name in subjects if not examples_of(name, subjects[name]).examples}
    assert not lacking


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_run(name):
    assert doctest.DocTestRunner(verbose=False).run(examples_of(name, PUBLIC[name])).failed == 0
