import json

import numpy as np
import pytest

WORKED = np.array([[0, 0, 0], [0.25, 0, 0], [0.5, 0, 0], [1.25, 0, 0], [0, 0.5, 0], [0, 0, 0]])


def audit(nearcell, *arguments):
    np.save("points.npy", WORKED)
    return nearcell.run("audit", "points.npy", "-r", 0.5, *arguments)


def test_our_own_rows(nearcell):
    assert json.loads(audit(nearcell, "--k-max", 2, "--json").stdout) == {
        "recall": pytest.approx(10 / 14),
        "overflow": True,
        "points": 6,
        "entries": 14,
        "missing": 4,
        "false_positives": 0,
        "duplicates": 0,
        "asymmetric_pairs": 4,
        "pairs_on_cutoff": 4,
        "coincident_pairs": 1,
        "overfull_rows": 4,
        "k_max_needed": 3,
        "Bcap_needed": 3,
    }
    assert "Recall               1\nOverflow             no\n" in audit(nearcell).stdout
    assert "Overflow             yes\n" in audit(nearcell, "--bcap", 3, "--cell-size", 1).stdout


@pytest.mark.parametrize("layout", [np.int64, ">i2", "F"])
def test_a_users_rows(nearcell, layout):
    ids = np.array([[1, 1, 3], [0, 6, -1]] + [[-1] * 3] * 4)
    np.save("ids.npy", np.asfortranarray(ids) if layout == "F" else ids.astype(layout))
    np.save("mask.npy", ids >= 0)
    keys = "missing", "false_positives", "duplicates", "asymmetric_pairs"
    for mask, expected in ([], [12, 1, 1, 1]), (["--mask", "mask.npy"], [12, 2, 1, 1]):
        report = json.loads(audit(nearcell, "--ids", "ids.npy", *mask, "--json").stdout)
        assert [report[key] for key in keys] == expected


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--ids", "short.npy"], 1, "short.npy has 2 rows, and points.npy has 6 points"),
        (["--ids", "points.npy"], 1, "integers"),
        (["--ids", "ids.npy", "--mask", "short.npy"], 1, "the mask's shape"),
        (["--ids", "ids.npy", "--mask", "ids.npy"], 1, "only true and false"),
        (["--mask", "ids.npy"], 2, "needs --ids"),
        (["--cell-size", 0.1], 2, "at least the cutoff"),
    ],
)
def test_bad_input(nearcell, arguments, code, words):
    np.save("short.npy", np.zeros((2, 3), int))
    np.save("ids.npy", np.full((6, 3), 2))
    result = audit(nearcell, *arguments)
    assert (result.returncode, words in result.stderr) == (code, True), result.stderr


@pytest.mark.parametrize(
    ("far", "options"), [("-1e15 0 0", []), ("-1e9 -1e9 -1e9", ["--cell-size", 1e4])]
)
def test_a_widely_spread_cloud(nearcell, far, options):
    result = nearcell.run("audit", "-", "-r", 1, "--json", *options, input=f"{far}\n0 0 0\n0.5 0 0")
    report = json.loads(result.stdout)
    assert (report["entries"], report["Bcap_needed"]) == (2, 2)


def test_too_many_cells(nearcell):
    message = nearcell.refusal("-", "-r", 1, command="audit", code=2, input="0 0 0\n1e9 1e9 1e9\n")
    assert "give a larger --cell-size" in message
