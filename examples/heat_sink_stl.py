"""Writes heat-sink.stl, in millimetres: a hub with twelve tapered fins."""

from pathlib import Path

import numpy as np

FINS, HUB, TIP, HEIGHT = 12, 12, 32, 30

# Radius and angle of the corners of one fin, anticlockwise, with points of the hub between.
fin = np.array([(HUB, -0.15), (TIP, -0.025), (TIP, 0.025), (HUB, 0.15), (HUB, np.pi / FINS)])
radii = np.tile(fin[:, 0], FINS)
angles = (fin[:, 1] + 2 * np.pi / FINS * np.arange(FINS)[:, None]).ravel()
low = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), 0 * radii])
up = np.array([0, 0, HEIGHT])
ahead, axis = np.roll(low, -1, axis=0), 0 * low
faces = (
    (axis, ahead, low),
    (low, ahead, ahead + up),
    (low, ahead + up, low + up),
    (axis + up, low + up, ahead + up),
)
corners = np.concatenate([np.stack(face, axis=1) for face in faces])
records = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("_", "<u2")])
records["corners"] = corners
header = b"nearcell heat sink, mm".ljust(80) + len(records).to_bytes(4, "little")
Path(__file__).with_name("heat-sink.stl").write_bytes(header + records.tobytes())
