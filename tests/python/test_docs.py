"""The examples in the docs, the docstrings and examples/ do what they say."""

import doctest
import re
import runpy

import pytest

import nearcell
from validation.runs import ROOT

PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if ">>>" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples(page):
    examples = doctest.DocTestParser().get_doctest(
        page.read_text().replace("```", ""), {}, page.name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted > 0) == (0, True)


def test_the_packages_docstring():
    assert tuple(doctest.testmod(nearcell)) == (0, 2)


def test_descent_evens_the_density(capsys):
    runpy.run_path(f"{ROOT}/examples/density_gradient.py")
    errors = [float(error) for error in re.findall(r"by ([\d.]+)", capsys.readouterr().out)]
    assert errors[-1] < errors[0] / 10
