"""Decomposed objects weigh what their solids do in every engine, and rest, stack and hold a ball in two of them."""

import json
import re
import struct

import mujoco
import numpy as np
import pybullet
import pytest
import trimesh
from consumer_models import robot
from consumer_readers import READERS, placed
from pxr import Gf, Usd, UsdGeom, UsdPhysics
from trimesh.transformations import euler_matrix, quaternion_matrix

FLOOR = 0.008
BALL = 0.015
SHAPES = {
    "cup": lambda: trimesh.creation.revolve(
        [[0, 0], [0.04, 0], [0.05, 0.1], [0.044, 0.1], [0.035, FLOOR], [0, FLOOR]], sections=32
    ),
    "bun": lambda: trimesh.creation.revolve(
        [[0, 0], *([0.04 + 0.02 * np.sin(t), 0.02 - 0.02 * np.cos(t)] for t in np.linspace(0, np.pi, 12)), [0, 0.04]],
        sections=48,
    ),
    "lid": lambda: trimesh.creation.box([0.12, 0.12, 0.01]).apply_translation([0, 0, 0.005]),
}


@pytest.fixture
def make(run, tmp_path):
    """Writes a shape as an object for both simulators, and returns its mesh."""

    def make(name, *flags):
        mesh = SHAPES[name]()
        mesh.export(tmp_path / f"{name}.obj")
        run("decompose", f"{name}.obj", *flags, "-o", f"{name}.xml", "-o", f"{name}.urdf")
        return mesh

    return make


class MuJoCo:
    """A floor, and objects at some heights above it."""

    def __init__(self, folder, heights, ball=None):
        spheres = "".join(
            f'<body pos="{x} {y} {z}"><freejoint/><geom size="{BALL}" condim="6" friction="1 0.01 0.003"/></body>'
            for x, y, z in ([ball] if ball else [])
        )
        includes = "".join(f'<include file="{name}.xml"/>' for name in heights)
        (folder / "scene.xml").write_text(
            f'<mujoco><default><geom solref="0.004 1"/></default>{includes}<option timestep="0.0005"/>'
            f'<worldbody><geom type="plane" size="1 1 1"/>{spheres}</worldbody></mujoco>'
        )
        self.model = mujoco.MjModel.from_xml_path(str(folder / "scene.xml"))
        self.state = mujoco.MjData(self.model)
        for index, height in enumerate(heights.values()):
            self.state.qpos[7 * index + 2] = height

    def run(self, seconds):
        mujoco.mj_step(self.model, self.state, round(seconds / self.model.opt.timestep))
        assert not self.state.warning.number.any()

    def body(self, index):
        """The position of its origin, where its z axis points, and its speed."""
        body = self.state.body(index + 1)
        return body.xpos, body.xmat.reshape(3, 3)[:, 2], np.linalg.norm(self.state.qvel[6 * index :][:3])


class Bullet:
    def __init__(self, folder, heights, ball=None):
        if not pybullet.isConnected():
            pybullet.connect(pybullet.DIRECT)
        pybullet.resetSimulation()
        pybullet.setGravity(0, 0, -9.81)
        pybullet.setTimeStep(0.001)
        pybullet.createMultiBody(0, pybullet.createCollisionShape(pybullet.GEOM_PLANE))
        self.bodies = [
            pybullet.loadURDF(str(folder / f"{name}.urdf"), [0, 0, height], flags=pybullet.URDF_USE_INERTIA_FROM_FILE)
            for name, height in heights.items()
        ]
        for body in self.bodies:
            # It pads every hull by a millimetre.
            pybullet.changeDynamics(body, -1, collisionMargin=1e-5)
        if ball:
            sphere = pybullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=BALL)
            self.bodies.append(pybullet.createMultiBody(0.014, sphere, basePosition=ball))
            pybullet.changeDynamics(self.bodies[-1], -1, rollingFriction=0.003, spinningFriction=0.003)

    def run(self, seconds):
        for _ in range(round(seconds * 1000)):
            pybullet.stepSimulation()

    def body(self, index):
        body = self.bodies[index]
        to_origin = pybullet.invertTransform(*pybullet.getDynamicsInfo(body, -1)[3:5])
        position, turn = pybullet.multiplyTransforms(*pybullet.getBasePositionAndOrientation(body), *to_origin)
        up = np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3))[:, 2]
        return np.array(position), up, np.linalg.norm(pybullet.getBaseVelocity(body)[0])


@pytest.fixture(params=[MuJoCo, Bullet])
def simulator(request):
    return request.param


def assert_rests(scene, index, height, slack):
    position, up, speed = scene.body(index)
    assert position[2] == pytest.approx(height, abs=slack) and np.hypot(*position[:2]) < 0.005
    assert up[2] > np.cos(np.radians(1)) and speed < 2e-3


@pytest.mark.parametrize("name", ["cup", "bun"])
def test_an_object_rests_on_its_base(make, simulator, tmp_path, name):
    make(name, "--dynamic")
    scene = simulator(tmp_path, {name: 0.003})
    scene.run(1)
    assert_rests(scene, 0, 0, 0.0012)


def test_objects_stack(make, simulator, tmp_path):
    heights = {"bun": 0.001, "cup": 0.044, "lid": 0.148}
    for name in heights:
        make(name, "--dynamic")
    scene = simulator(tmp_path, heights)
    scene.run(2)
    for index, height in enumerate([0, 0.04, 0.14]):
        assert_rests(scene, index, height, 0.0012 * (2 * index + 1))


def test_a_ball_comes_to_rest_inside_a_cup(make, simulator, tmp_path):
    make("cup", "--dynamic")
    scene = simulator(tmp_path, {"cup": 0}, ball=(0.015, 0.01, 0.13))
    scene.run(3)
    (x, y, z), _, speed = scene.body(1)
    assert np.hypot(x, y) < 0.025 and z - scene.body(0)[0][2] == pytest.approx(FLOOR + BALL, abs=0.0012)
    assert speed < 1e-3


def about_axes(frame, moments):
    """The centre and the inertia tensor, given a frame at that centre and along its principal axes."""
    return frame[:3, 3], frame[:3, :3] @ np.diag(moments) @ frame[:3, :3].T


def mass_in_mjcf(path):
    model = mujoco.MjModel.from_xml_path(str(path))
    body = model.body(1)
    assert model.nv == 6 and model.geom_contype.tolist().count(0) == 1
    return body.mass[0], *about_axes(placed(body.ipos, np.roll(body.iquat, -1)), body.inertia)


def mass_in_urdf(path):
    info = pybullet.getDynamicsInfo(Bullet(path.parent, {path.stem: 0}).bodies[0], -1)
    body = pybullet.loadURDF(str(path), flags=pybullet.URDF_USE_INERTIA_FROM_FILE)
    assert len(pybullet.getVisualShapeData(body)) == 1
    return info[0], *about_axes(placed(info[3], info[4]), pybullet.getDynamicsInfo(body, -1)[2])


def mass_in_usd(path):
    stage = Usd.Stage.Open(str(path))
    (prim,) = [prim for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.RigidBodyAPI)]
    mass = UsdPhysics.MassAPI(prim)
    turn = Gf.Quatd(mass.GetPrincipalAxesAttr().Get())
    frame = quaternion_matrix([turn.real, *turn.imaginary])
    frame[:3, 3] = mass.GetCenterOfMassAttr().Get()
    to_world = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default())).T
    return mass.GetMassAttr().Get(), *about_axes(to_world @ frame, mass.GetDiagonalInertiaAttr().Get())


def mass_in_glb(path):
    data = path.read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    (node,) = [document["nodes"][root] for root in document["scenes"][0]["nodes"]]
    motion = node["extensions"]["KHR_physics_rigid_bodies"]["motion"]
    frame = placed(node["translation"], node["rotation"]) @ placed(motion["centerOfMass"], motion["inertiaOrientation"])
    return motion["mass"], *about_axes(frame, motion["inertiaDiagonal"])


def mass_in_godot(path):
    (section,) = [section for section in path.read_text().split("\n\n") if '"RigidBody3D"' in section]
    fields = {
        name: [float(word) for word in text.rpartition("(")[2].strip(")").split(",")]
        for name, text in re.findall(r"^(\w+) = (.*)", section, re.MULTILINE)
    }
    assert fields["center_of_mass_mode"] == [1] and "center_of_mass" not in fields
    frame = np.column_stack([np.reshape(fields["transform"][:9], (3, 3)), fields["transform"][9:]])
    return fields["mass"][0], *about_axes(frame, fields["inertia"])


def mass_in_unity(path):
    def pose(item):
        return placed([item["position"][axis] for axis in "xyz"], [item["rotation"][axis] for axis in "xyzw"])

    (part,) = json.loads(path.read_text())["parts"]
    frame = np.diag([-1.0, 1, 1, 1]) @ pose(part) @ pose(part["body"])
    return part["body"]["mass"], *about_axes(frame, [part["body"]["moments"][axis] for axis in "xyz"])


SCALES = {
    "xml": mass_in_mjcf,
    "urdf": mass_in_urdf,
    "usda": mass_in_usd,
    "glb": mass_in_glb,
    "tscn": mass_in_godot,
    "unity.json": mass_in_unity,
}


@pytest.mark.parametrize("extension", SCALES)
def test_an_object_has_the_mass_of_its_solid(run, tmp_path, extension):
    mesh = SHAPES["cup"]().apply_scale([1, 1.5, 1]).apply_transform(euler_matrix(0.3, -0.8, 2))
    mesh.apply_translation([0.3, -0.1, 0.2]).export(tmp_path / "cup.ply")
    path = tmp_path / f"cup.{extension}"
    run("decompose", "cup.ply", "--density", "500", "--dynamic", "-o", path)
    mass, center, inertia = SCALES[extension](path)
    assert mass == pytest.approx(500 * mesh.volume, rel=1e-4)
    assert center == pytest.approx(mesh.center_mass, abs=1e-6)
    assert inertia == pytest.approx(500 * mesh.moment_inertia, abs=1e-3 * inertia.max())
    outside = np.min([collider.outside(mesh.vertices) for collider in READERS[extension](path)], axis=0)
    assert outside.max() <= 1e-7


@pytest.mark.parametrize("extension", ["usda", "glb", "tscn", "unity.json"])
def test_a_robot_moves_as_one_where_there_are_no_joints(run_with_notes, tmp_path, extension):
    arguments = ["fit", *robot(tmp_path).arguments, "--shape", "box", "--dynamic"]
    notes = run_with_notes(*arguments, "-o", "robot.xml", "-o", f"robot.{extension}").stderr
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "robot.xml"))
    state = mujoco.MjData(model)
    mujoco.mj_forward(model, state)
    mass, center, _ = SCALES[extension](tmp_path / f"robot.{extension}")
    assert "as one body" in notes and model.jnt_type[0] == mujoco.mjtJoint.mjJNT_FREE
    assert mass == pytest.approx(model.body_mass.sum(), rel=1e-3)
    assert center == pytest.approx(state.subtree_com[0], abs=1e-3)


def test_each_object_of_a_scene_moves_on_its_own(run, tmp_path):
    parts = [SHAPES["lid"](), SHAPES["cup"]().apply_translation([0.3, 0, 0])]
    trimesh.util.concatenate(parts).export(tmp_path / "table.obj")
    run("decompose", "table.obj", "--split", "islands", "--dynamic", "--mass", "2", "-o", "table.xml")
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "table.xml"))
    volumes = np.array([part.volume for part in parts])
    assert model.jnt_type.tolist() == [mujoco.mjtJoint.mjJNT_FREE] * 2
    assert sorted(model.body_mass[1:]) == pytest.approx(sorted(2 * volumes / volumes.sum()), rel=1e-5)


def test_a_scene_that_includes_a_robot_still_weighs_its_own_bodies(run, tmp_path):
    run("fit", *robot(tmp_path).arguments, "-o", "robot.xml")
    ball = '<worldbody><body name="ball"><freejoint/><geom size="0.1"/></body></worldbody>'
    (tmp_path / "scene.xml").write_text(f'<mujoco><include file="robot.xml"/>{ball}</mujoco>')
    assert mujoco.MjModel.from_xml_path(str(tmp_path / "scene.xml")).body("ball").mass == pytest.approx(4.19, abs=0.01)
