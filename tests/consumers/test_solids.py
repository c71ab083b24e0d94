"""Other programs use our grids for what they are meant for."""

import numpy as np
import pytest
import trimesh
from consumer_models import robot


def test_numpy_loads_a_grid(run, tmp_path):
    half = np.array([1, 0.5, 0.25])
    trimesh.creation.box(2 * half).export(tmp_path / "box.obj")
    run("sdf", "box.obj", "--resolution", "24", "--gradient", "-o", "box.npz")
    with np.load(tmp_path / "box.npz") as file:
        grid = dict(file)
    shape = grid["distance"].shape
    assert len(shape) == 3 and shape[0] == 24
    assert {name: (array.dtype, array.shape) for name, array in grid.items()} == {
        "distance": (np.float32, shape),
        "gradient": (np.float32, (*shape, 3)),
        "origin": (np.float64, (3,)),
        "spacing": (np.float64, ()),
        "name": (np.uint8, (len("box"),)),
    }

    def to_box(points):
        past = np.abs(points) - half
        return np.linalg.norm(past.clip(min=0), axis=-1) + past.max(axis=-1).clip(max=0)

    nodes = grid["origin"] + np.moveaxis(np.indices(shape), 0, -1) * grid["spacing"]
    assert grid["distance"] == pytest.approx(to_box(nodes), abs=1e-6)
    assert np.abs(to_box(nodes - grid["distance"][..., None] * grid["gradient"])).max() < 1e-6


def test_numpy_loads_a_grid_for_each_link(run, tmp_path):
    run("sdf", *robot(tmp_path).arguments, "--resolution", "8", "-o", "robot.npz")
    with np.load(tmp_path / "robot.npz") as file:
        parts = {name.split("/")[0] for name in file}
        names = ["distance", "origin", "spacing", "part_to_world"]
        assert "link1" in parts and set(file) == {f"{part}/{name}" for part in parts for name in names}
        assert all(file[f"{part}/part_to_world"][3].tolist() == [0, 0, 0, 1] for part in parts)
