"""Cover, tolerance and caps hold for what each writer wrote, on parts that are thin, tiny or far from the origin."""

import json

import numpy as np
import pytest
import trimesh
import yaml
from consumer_models import TILT, Collider, obj
from consumer_readers import READERS, obj_objects, single
from scipy.spatial import ConvexHull
from trimesh.transformations import scale_matrix, transform_points, translation_matrix

# Each solid is a few boxes, as centres and half sizes, so that the distance to it is known exactly.
SOLIDS = {
    "sheet": [([0, 0, 0], [0.5, 0.5, 0])],
    "bent_sheet": [([0, 0, 0], [0.5, 0.3, 0]), ([0.5, 0, 0.3], [0, 0.3, 0.3])],
    "bracket": [([0, 0, 0], [0.5, 0.3, 0.002]), ([0.5, 0, 0.3], [0.05, 0.3, 0.3])],
}
PLACES = {
    "near": TILT,
    "tiny": scale_matrix(1e-5) @ TILT,
    "small": scale_matrix(3e-4) @ TILT,
    "aligned_at_100": translation_matrix([100.5, 0, 0]),
    "at_100": translation_matrix([100, -30, 7]) @ TILT,
    "surveyed": translation_matrix([4e5, 5e6, 100]) @ TILT,
}
SPHERE = trimesh.creation.icosphere(2).vertices


class Part:
    def __init__(self, boxes, to_world, folder):
        self.boxes, self.to_world = boxes, to_world
        meshes = [trimesh.creation.box(2 * np.array(half), translation_matrix(center)) for center, half in boxes]
        mesh = trimesh.util.concatenate(meshes)
        self.points = transform_points(np.vstack([mesh.vertices, mesh.subdivide().subdivide().vertices]), to_world)
        mesh.vertices = transform_points(mesh.vertices, to_world)
        self.size = np.ptp(mesh.vertices, axis=0).max()
        # What this file's own arithmetic may lose.
        self.slack = 1e-14 * np.abs(mesh.vertices).max()
        (folder / "model.obj").write_text(obj(mesh))

    def distance(self, points):
        local = transform_points(points, np.linalg.inv(self.to_world))
        past = [np.linalg.norm((np.abs(local - center) - half).clip(min=0), axis=1) for center, half in self.boxes]
        return np.min(past, axis=0) * np.linalg.norm(self.to_world[:3, 0])

    def assert_covered(self, colliders):
        assert np.min([outside(collider, self.points) for collider in colliders], axis=0).max() <= self.slack

    def protrusion(self, colliders):
        return max(self.distance(transform_points(extremes(one), one.to_world)).max() for one in colliders)


def outside(collider, points):
    """As `Collider.outside`, with hulls built about their own middle and at unit size."""
    if collider.kind != "hull":
        return collider.outside(points)
    middle, size = collider.size.mean(axis=0), np.ptp(collider.size, axis=0).max()
    planes = ConvexHull((collider.size - middle) / size).equations
    local = (transform_points(points, np.linalg.inv(collider.to_world)) - middle) / size
    return (local @ planes[:, :3].T + planes[:, 3]).max(axis=1) * size


def extremes(collider):
    """Points of a collider that may be the farthest from the solid, in its frame."""
    size = np.array(collider.size)
    match collider.kind:
        case "hull":
            return np.vstack([size, (size + np.roll(size, len(size) // 3, axis=0)) / 2])
        case "box":
            return np.sign(SPHERE) * size
        case "sphere":
            return SPHERE * size[0]
    ends = np.outer(np.sign(SPHERE[:, 2]), [0, 0, size[1]])
    return ends + SPHERE * size[0] * [1, 1, collider.kind == "capsule"]


@pytest.fixture
def write(run_with_notes, tmp_path):
    """Runs a job once, and gives each format's colliders and notes, and the report's fit."""

    def write(*job):
        report = json.loads(run_with_notes(*job, "model.obj", "--json", "-o", "report.json").stdout)
        for extension, read in READERS.items():
            notes = run_with_notes("export", "report.json", "-o", f"out.{extension}").stderr
            yield extension, read(tmp_path / f"out.{extension}"), notes, report["parts"][0]["fits"][0]

    return write


@pytest.mark.parametrize("most_vertices", [8, 64])
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("solid", SOLIDS)
def test_hulls_keep_their_promises(write, tmp_path, solid, place, most_vertices):
    part = Part(SOLIDS[solid], PLACES[place], tmp_path)
    job = ["decompose", "--tolerance", "0.5%", "--max-hulls", "8", "--max-vertices", str(most_vertices)]
    for extension, colliders, notes, fit in write(*job):
        if extension == "stl" and place == "surveyed":
            # Its numbers are half a metre apart there.
            assert "past the tolerance" in notes
            continue
        part.assert_covered(colliders)
        assert len(colliders) <= 8 and max(len(collider.size) for collider in colliders) <= most_vertices, extension
        assert fit["protrusion"] <= 0.005 * part.size
        # Only STL has to round positions in the world.
        limit = 0.005 * part.size if extension == "stl" else fit["protrusion"]
        assert part.protrusion(colliders) <= limit + part.slack, extension
        assert "tolerance" not in notes or extension == "stl", notes


@pytest.mark.parametrize("place", ["near", "tiny", "at_100"])
@pytest.mark.parametrize("kind", ["sphere", "capsule", "cylinder", "box"])
def test_covers_keep_their_promises(write, run_with_notes, tmp_path, kind, place):
    part = Part(SOLIDS["bracket"], PLACES[place], tmp_path)
    for extension, colliders, notes, _ in write("fit", "--shape", kind, "--tolerance", "15%"):
        part.assert_covered(colliders)
        if kind == "cylinder" and extension == "unity.json":
            assert "cannot hold" in notes
        if "past the tolerance" not in notes:
            assert part.protrusion(colliders) <= 0.15 * part.size, extension
        else:
            assert "cannot hold" in notes, extension

    notes = run_with_notes("export", "report.json", "-o", "out.yml").stderr
    (rows,) = yaml.safe_load((tmp_path / "out.yml").read_text())["collision_spheres"].values()
    spheres = [Collider("sphere", translation_matrix(single(row["center"])), single([row["radius"]])) for row in rows]
    part.assert_covered(spheres)
    assert part.protrusion(spheres) <= 0.15 * part.size or (kind != "sphere" and "past the tolerance" in notes)


def test_a_round_mesh_gets_the_facets_that_its_tolerance_needs(run, tmp_path):
    trimesh.creation.icosphere(4).export(tmp_path / "ball.obj")
    run("fit", "ball.obj", "--shape", "sphere", "--tolerance", "0.3%", "-o", "out.obj")
    (vertices,) = obj_objects(tmp_path / "out.obj").values()
    assert 1 < np.linalg.norm(vertices, axis=1).max() <= 1.006
