"""Other programs use our hulls and grids for what they are meant for."""

import xml.etree.ElementTree as ET

import mujoco
import numpy as np
import pytest
import trimesh
from consumer_models import robot


def test_a_ball_comes_to_rest_inside_a_cup(run, tmp_path):
    profile = [[0, 0], [0.04, 0], [0.05, 0.1], [0.044, 0.1], [0.035, 0.008], [0, 0.008]]
    trimesh.creation.revolve(profile, sections=32).export(tmp_path / "cup.obj")
    run("decompose", "cup.obj", "-o", "cup.xml")

    scene = ET.parse(tmp_path / "cup.xml")
    world = scene.find("worldbody")
    # The cup is held still, so nothing else can catch the ball.
    for body in world.iter("body"):
        for joint in body.findall("freejoint") + body.findall("joint"):
            body.remove(joint)
    ball = ET.SubElement(world, "body", name="ball", pos="0.015 0.01 0.13")
    ET.SubElement(ball, "freejoint")
    ET.SubElement(ball, "geom", size="0.015", condim="6", friction="1 0.01 0.003", solref="0.004 1")
    scene.write(tmp_path / "drop.xml")
    physics = mujoco.MjModel.from_xml_path(str(tmp_path / "drop.xml"))
    physics.opt.timestep = 0.0005
    state = mujoco.MjData(physics)
    # Hulls may tilt the floor within the tolerance, and the ball creeps to its lowest point.
    mujoco.mj_step(physics, state, 120_000)

    x, y, z = state.body("ball").xpos
    assert np.hypot(x, y) < 0.025 and z == pytest.approx(0.008 + 0.015, abs=0.0025)
    assert np.abs(state.qvel[:3]).max() < 1e-3 and not state.warning.number.any()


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
