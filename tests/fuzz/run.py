"""Fuzzes each reader in turn: run.py BUILD SECONDS [READER]...

BUILD keeps a corpus for each reader, and any input that fails.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import samples

ROOT = Path(__file__).resolve().parents[2]
STOPPED = ROOT / "tests/heat/checkpoint-v1"
CHECKPOINT = (STOPPED / "out/checkpoint.nearcell").read_bytes()
PROBES, ENERGY = ((STOPPED / f"out/{name}.csv").read_bytes() for name in ("probes", "energy"))
CLOUD = b"""\
materials: {wax: {density: 1, specific_heat: 1, conductivity: [[0, 1], [50, 2]]}}
bodies: [{points: {file: a.txt, scale: 2}, material: wax, temperature: 20}]
time: {end: 1}
"""
CASES = [path.read_bytes() for path in sorted(ROOT.glob("examples/*.yaml"))]
POINT_FILES = samples.TABLES | samples.ATOMS | samples.ARRAYS | samples.MESHES

# For each corpus: the reader in readers.c, and the seeds.
CORPORA = {
    "tables": ("points", samples.TABLES.values()),
    "atoms": ("points", samples.ATOMS.values()),
    "npy": ("points", samples.ARRAYS.values()),
    "meshes": ("points", samples.MESHES.values()),
    "cloud": ("cloud", POINT_FILES.values()),
    "padded": ("padded", samples.PADDED.values()),
    "stl": ("stl", samples.STL.values()),
    "case": ("case", [*CASES, CLOUD]),
    "checkpoint": ("checkpoint", [CHECKPOINT]),
    "resume": ("resume", [CHECKPOINT]),
    "results": ("results", [PROBES + ENERGY + bytes([len(PROBES)])]),
}


def furnish(folder):
    """Adds the files that the harness and the seeds name, and the readers' keywords."""
    shutil.copy(STOPPED / "case.yaml", folder)
    shutil.copytree(STOPPED / "out", folder / "stopped")
    (folder / "heat-sink.stl").write_bytes(samples.STL["binary.stl"])
    (folder / "cloud.yaml").write_bytes(CLOUD)
    (folder / "a.txt").write_bytes(samples.TABLES["particles.txt"])
    (folder / "ids.npy").write_bytes(samples.PADDED["ids.npy"])
    words = {"1e308", "-1e308", "nan", "2147483648", "999999999999999999"}
    for source in [*ROOT.glob("src/io/*.c"), *ROOT.glob("src/io/case/*.c")]:
        for text in re.findall(r'"([\w :=]+)"', source.read_text()):
            words.update(text.split())
    (folder / "words").write_text("".join(f'"{word}"\n' for word in sorted(words)))


def fuzz(build, name, seconds):
    reader, seeds = CORPORA[name]
    corpus = build / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        choice = b"" if reader in ("case", "results") else b"\0"
        (corpus / f"seed-{number}").write_bytes(seed + choice)
    command = [build / "fuzz_readers", corpus, f"-max_total_time={seconds}", "-dict=words"]
    command += ["-timeout=10", "-malloc_limit_mb=64", f"-artifact_prefix={build}/{name}-"]
    with tempfile.TemporaryDirectory() as folder:
        furnish(Path(folder))
        result = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {"FUZZ_READER": reader, "OMP_NUM_THREADS": "1"},
            stderr=subprocess.PIPE,
            errors="replace",
        )
    last = result.stderr.splitlines()[-80 if result.returncode else -1 :]
    print(f"{name}:", "\n".join(line for line in last if not re.match(r"#\d", line)), flush=True)
    return result.returncode == 0


if __name__ == "__main__":
    build, seconds, *names = sys.argv[1:]
    failed = [name for name in names or CORPORA if not fuzz(Path(build).resolve(), name, seconds)]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
