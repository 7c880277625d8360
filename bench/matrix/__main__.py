"""Prints the matrix as Markdown."""

import argparse
import re
import tempfile
from pathlib import Path

from timing import row

from .cases import GROUPS
from .race import Cell, race

COLUMNS = {
    "C": ("C", True),
    "C, shuffled": ("C", False),
    "NumPy": ("NumPy", True),
    "NumPy, shuffled": ("NumPy", False),
    "JAX": ("JAX", True),
    "Command": ("Command", True),
}


def text_of(cell: Cell | None) -> str:
    if cell is None:
        return ""
    ratio = f"{cell.ratio:.1f}" if cell.ratio < 20 else f"{cell.ratio:.0f}"
    return f"{float(f'{1e3 * cell.seconds:.2g}'):g}, **{ratio}x** {cell.peer[0].upper()}"


parser = argparse.ArgumentParser(prog="matrix", description=__doc__)
parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
parser.add_argument("--rows", default="", metavar="PATTERN", help="by name or group")
parser.add_argument("--columns", default="", metavar="PATTERN")
parser.add_argument("--rounds", type=int, default=3)
asked = parser.parse_args()
columns = {name: column for name, column in COLUMNS.items() if re.search(asked.columns, name)}

print("| Case |", " | ".join(columns), "|\n|---" + "|--:" * len(columns) + "|")
for group in GROUPS:
    for name, make in group():
        if re.search(asked.rows, name) or re.fullmatch(asked.rows, group.__name__):
            problem, cells = make(), {}
            for ordered in {ordered for _, ordered in columns.values()}:
                interfaces = {interface for interface, its in columns.values() if its == ordered}
                with tempfile.TemporaryDirectory() as folder:
                    cells[ordered] = race(
                        problem, ordered, interfaces, asked.peer, Path(folder), asked.rounds
                    )
            row(name, *(text_of(cells[its].get(interface)) for interface, its in columns.values()))
