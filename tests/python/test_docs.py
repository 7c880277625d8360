"""The docs, the docstrings and examples/ do what they say, and no name is left out."""

import doctest
import inspect
import re
import runpy

import pytest

import nearcell
import nearcell.jax
from validation.runs import ROOT

PAGES = {page: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def found_in(files, pattern):
    names = {name for file in ROOT.glob(files) for name in re.findall(pattern, file.read_text())}
    assert names
    return names


@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if ">>>" in text], ids=lambda page: page.name
)
def test_a_pages_examples(page):
    examples = doctest.DocTestParser().get_doctest(
        PAGES[page].replace("```", ""), {}, page.name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted > 0) == (0, True)


def test_every_public_name_is_in_the_docs():
    names = found_in("include/nearcell/*.h", r"NEARCELL_API [^(;#]*\b(nearcell_\w+)\(")
    names |= {f"--{name}" for name in found_in("cli/*.c", r'{"([a-z-]+)", \w+_argument')}
    names |= {*nearcell.__all__, *nearcell.heat.__all__}
    for layer in nearcell.spatial, nearcell.jax:
        names |= {name for name, value in vars(layer).items() if inspect.ismethod(value)}
    assert names - set(re.findall(r"[\w-]+", " ".join(PAGES.values()))) == set()


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert target.exists(), (page.name, path)
            assert anchor in ["", *anchors], (page.name, path, anchor)


def test_the_packages_docstring():
    assert tuple(doctest.testmod(nearcell)) == (0, 2)


def test_descent_evens_the_density(capsys):
    runpy.run_path(f"{ROOT}/examples/density_gradient.py")
    errors = [float(error) for error in re.findall(r"by ([\d.]+)", capsys.readouterr().out)]
    assert errors[-1] < errors[0] / 10
