"""Runs a case with the command, and reads what it wrote with VTK's own reader."""

import csv
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLPPolyDataReader

ROOT = Path(__file__).parents[1]
PROGRAM = Path(os.environ.get("NEARCELL", ROOT / "build/nearcell")).resolve()

Array = NDArray[np.float64]
Case = dict[str, Any]


def read_frame(path: Path) -> dict[str, Array]:
    reader = vtkXMLPPolyDataReader() if path.suffix == ".pvtp" else vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    data = reader.GetOutput().GetPointData()
    arrays = [data.GetArray(k) for k in range(data.GetNumberOfArrays())]
    frame = {array.GetName(): vtk_to_numpy(array) for array in arrays}
    return frame | {"position": vtk_to_numpy(reader.GetOutput().GetPoints().GetData())}


@dataclass
class Results:
    folder: Path
    summary: dict[str, Any]

    def series(self) -> list[tuple[float, Path]]:
        entries = ElementTree.parse(self.folder / "frames.pvd").iter("DataSet")
        return [(float(e.attrib["timestep"]), self.folder / e.attrib["file"]) for e in entries]

    def frame(self, index: int = -1) -> dict[str, Array]:
        return read_frame(self.series()[index][1])

    def table(self, name: str) -> dict[str, Array]:
        with open(self.folder / f"{name}.csv", newline="") as file:
            header, *rows = csv.reader(file)
        return dict(zip(header, np.array(rows, dtype=float).T, strict=True))

    def imbalance(self) -> float:
        """The worst, as a share of the most that was stored."""
        energy = self.table("energy")
        missing = energy["stored_J"] - energy["stored_J"][0] - energy["supplied_J"]
        return float(np.abs(missing).max() / np.abs(energy["stored_J"]).max())


def run(case: Case, folder: Path, *arguments: str) -> Results:
    (folder / "case.yaml").write_text(yaml.safe_dump(case, sort_keys=False))
    command = [str(PROGRAM), "heat", "case.yaml", "--output", "out", "--json", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode or result.stderr:
        raise RuntimeError(result.stderr)
    return Results(folder / "out", json.loads(result.stdout))


def example(name: str) -> Case:
    return dict(yaml.safe_load((ROOT / "examples" / f"{name}.yaml").read_text()))


def unit_case(spacing: float, bodies: list[Case], end: float | None = None, **more: Any) -> Case:
    """Unless a body says otherwise, it starts at 0, and all its properties are 1.

    With no end, the case is steady.
    """
    usual = {"material": "unit", "temperature": 0}
    return (
        {
            "spacing": spacing,
            "materials": {"unit": {"density": 1, "specific_heat": 1, "conductivity": 1}},
            "bodies": [body if "hole" in body else usual | body for body in bodies],
        }
        | ({"time": {"end": end}, "output": {"every": end}} if end else {"time": "steady"})
        | more
    )


def box(low: list[float], high: list[float], **more: Any) -> Case:
    return {"box": {"min": low, "max": high}} | more


def save_points(path: Path, positions: Array, **columns: Array) -> None:
    names = [*"xyz"[: positions.shape[1]], *columns]
    table = np.column_stack([positions, *columns.values()])
    np.savetxt(path, table, delimiter=",", header=",".join(names), comments="")


def lattice(*sides: int) -> Array:
    """The centres of unit cells."""
    return np.asarray(np.indices(sides).reshape(len(sides), -1).T + 0.5)
