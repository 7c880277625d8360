"""Prints the table of docs/validation.md, and fails if a bar is missed.

Given a path, it also draws the convergence plot there.
"""

import sys
import tempfile
from pathlib import Path

from .findings import Finding
from .plot import draw
from .studies import STUDIES


def cells_of(finding: Finding) -> str:
    bar = f"{finding.most:g}" if finding.most else f"≥ {finding.least}" if finding.least else ""
    value = f"{finding.value:.{3 if finding.least else 2}g}"
    return f"{finding.what} | {value}{'' if finding.passed else ' **missed**'} | {bar}"


studies = {}
print("| Study | Error | Found | Bar |\n|---|---|--:|--:|")
with tempfile.TemporaryDirectory() as folder:
    for study in STUDIES:
        found = studies[str(study.__doc__)] = list(study(Path(folder)))
        for number, finding in enumerate(found):
            print(f"| {'' if number else study.__doc__} | {cells_of(finding)} |", flush=True)
for path in sys.argv[1:]:
    draw(studies, Path(path))
sys.exit(not all(finding.passed for found in studies.values() for finding in found))
