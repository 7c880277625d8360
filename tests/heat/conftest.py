import subprocess

import pytest

from validation.runs import PROGRAM, ROOT


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def bar():
    """The text of a small, sound case."""
    return (ROOT / "examples/nafems-t3.yaml").read_text().replace("0.00125", "0.005")


@pytest.fixture
def heat(here):
    """Runs the command on a case's text."""

    def run(text, *arguments, **options):
        (here / "case.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        command = [PROGRAM, "heat", "case.yaml", "-o", "out", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)

    return run
