"""Prints the table of docs/validation.md, and fails if a bar is missed."""

import sys
import tempfile
from pathlib import Path

from .studies import STUDIES

passed = True
print("| Study | Error | Found | Bar |\n|---|---|--:|--:|")
with tempfile.TemporaryDirectory() as folder:
    for study in STUDIES:
        for number, finding in enumerate(study(Path(folder))):
            bar = (
                f"{finding.most:g}"
                if finding.most
                else f"≥ {finding.least}"
                if finding.least
                else ""
            )
            value = f"{finding.value:.{3 if finding.least else 2}g}" + (
                "" if finding.passed else " **missed**"
            )
            print(
                f"| {'' if number else study.__doc__} | {finding.what} | {value} | {bar} |",
                flush=True,
            )
            passed &= finding.passed
sys.exit(not passed)
