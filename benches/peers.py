"""Times snugfit beside its peers on a folder of meshes, with tightness next to time.

    python benches/peers.py meshes/ --snugfit target/release/snugfit --csv peers.csv

snugfit is timed as a whole process, proof included. A peer is timed on reading and fitting, its imports done.
"""

from __future__ import annotations

import csv
import importlib
import json
import sys
import time
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from statistics import geometric_mean
from typing import Any

try:
    import numpy as np
    import trimesh
except ImportError as missing:
    sys.exit(f"{missing}; install benches/requirements.txt")

import measure
from peer_fits import PEERS, Peer, Points, overshoot, volume

EXTENSIONS = {".obj", ".stl", ".ply", ".glb", ".gltf"}
# A point may lie this share of the mesh's size outside a shape: some peers round to 32 bits.
SLACK = 1e-6


@dataclass
class Row:
    mesh: str
    peer: str
    seconds: float = 0.0
    peer_seconds: float = 0.0
    volume: float = 0.0
    peer_volume: float = 0.0
    encloses: bool = False
    peer_encloses: bool = False
    error: str = ""


def read(path: Path) -> Points:
    """The vertices that faces use, or all of a point cloud's."""
    mesh: Any = trimesh.load_scene(path, process=False, skip_materials=True).to_geometry()
    vertices: Points = np.asarray(mesh.vertices, dtype=np.float64)
    return vertices[mesh.referenced_vertices] if len(getattr(mesh, "faces", ())) else vertices


def race(path: Path, peer: Peer, snugfit: str, repeats: int) -> Row:
    row = Row(str(path), peer.name)
    try:
        ours = measure.best_of(repeats, [snugfit, "fit", str(path), "--json", "--split", "none", *peer.flags.split()])
    except measure.Failure as failure:
        row.error = f"snugfit: {failure}"
        return row
    fit = json.loads(ours.output)["parts"][0]["fits"][0]
    row.seconds, row.volume = ours.seconds, fit["volume"]
    try:
        times = []
        for _ in range(repeats):
            began = time.perf_counter()
            points = read(path)
            shape = peer.fit(points)
            times.append(time.perf_counter() - began)
    except Exception as error:  # noqa: BLE001 - a peer's crash is a result
        row.error = f"peer: {type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        return row
    slack = SLACK * float(np.ptp(points, axis=0).max())
    row.peer_seconds, row.peer_volume = min(times), volume(shape)
    row.encloses, row.peer_encloses = (overshoot(found, points) <= slack for found in (fit["shapes"][0], shape))
    return row


def is_installed(peer: Peer) -> bool:
    try:
        importlib.import_module(peer.needs)
    except ImportError as error:
        print(f"skipping {peer.name}: {error}", file=sys.stderr)
        return False
    return True


def summary(name: str, rows: list[Row]) -> list[str]:
    done = [row for row in rows if not row.error]
    if not done:
        return [name, "0", str(len(rows))]
    ours, theirs = geometric_mean(row.seconds for row in done), geometric_mean(row.peer_seconds for row in done)
    # Flat meshes have no volume to compare.
    ratios = [row.peer_volume / row.volume for row in done if row.volume > 0 and row.peer_volume > 0]
    times = [f"{1e3 * ours:.1f}", f"{1e3 * theirs:.1f}", f"{theirs / ours:.1f}x"]
    tightness = [f"{geometric_mean(ratios):.4f}", f"{max(ratios):.4f}"] if ratios else ["-", "-"]
    enclosing = [str(sum(row.encloses for row in done)), str(sum(row.peer_encloses for row in done))]
    return [name, str(len(done)), str(len(rows) - len(done)), *times, *tightness, *enclosing]


def print_line(cells: list[str]) -> None:
    print(f"{cells[0]:<16}" + "".join(f"{cell:>11}" for cell in cells[1:]), flush=True)


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("folder", type=Path, help="searched for " + " ".join(sorted(EXTENSIONS)))
    parser.add_argument("--csv", type=Path, help="also write one row for each mesh and peer")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix.lower() in EXTENSIONS)
    if not paths:
        parser.error(f"no meshes in {arguments.folder}")
    peers = list(filter(is_installed, PEERS))

    print(
        "Geometric means. `volume` is the peer's over ours, and `worst` its largest; `in` counts shapes that enclose."
    )
    print_line(["peer", "meshes", "failed", "our ms", "peer ms", "speed-up", "volume", "worst", "ours in", "peer in"])
    rows: list[Row] = []
    for peer in peers:
        rows += [race(path, peer, arguments.snugfit, arguments.repeats) for path in paths]
        print_line(summary(peer.name, rows[-len(paths) :]))
    for row in rows:
        if row.error:
            print(f"{row.mesh}, {row.peer}: {row.error}", file=sys.stderr)
    if arguments.csv:
        with arguments.csv.open("w", newline="") as file:
            csv.writer(file).writerows([[field.name for field in fields(Row)], *map(astuple, rows)])


if __name__ == "__main__":
    main()
