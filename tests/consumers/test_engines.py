"""Other programs load our files, and what they loaded still encloses the model."""

import json
import subprocess
from pathlib import Path

import jsonschema
import mujoco
import numpy as np
import pytest
import trimesh
import yaml
import yourdfpy
from consumer_models import Collider, assert_snug, bar, robot
from consumer_readers import read_glb, read_mjcf, read_urdf, read_usd
from pxr import Usd, UsdGeom
from trimesh.transformations import translation_matrix

HERE = Path(__file__).parent


def test_mujoco_loads_and_steps(export, model):
    path, _ = export("model.xml")
    assert_snug(read_mjcf(path), model.points)
    physics = mujoco.MjModel.from_xml_path(str(path))
    state = mujoco.MjData(physics)
    mujoco.mj_step(physics, state, 300)
    assert np.isfinite(state.qpos).all() and not state.warning.number.any()


def test_mujoco_gets_the_mechanism(run, tmp_path):
    run("fit", *robot(tmp_path).arguments, "-o", "model.xml", "-o", "new.urdf")
    physics = mujoco.MjModel.from_xml_path(str(tmp_path / "model.xml"))
    assert (physics.nv, physics.neq) == (12, 1) and physics.nexclude >= 5
    assert physics.joint("joint1").range.tolist() == [-0.5, 0.75] and not physics.joint("joint2").limited
    assert physics.body("link1").mass == 2
    assert sorted(physics.body("link1").inertia) == pytest.approx([0.01, 0.02, 0.025])

    positions = {"joint1": 0.4, "joint2": -2.0}
    state = mujoco.MjData(physics)
    for name, position in (positions | {"joint3": 0.2}).items():
        state.joint(name).qpos = position
    mujoco.mj_kinematics(physics, state)
    urdf = yourdfpy.URDF.load(str(tmp_path / "model.urdf"), load_meshes=False)
    urdf.update_cfg(positions)
    assert state.body("link3").xpos == pytest.approx(urdf.get_transform("link3")[:3, 3])
    assert state.body("link3").xmat == pytest.approx(urdf.get_transform("link3")[:3, :3].ravel())


def test_yourdfpy_loads(export, model):
    path, _ = export("model.urdf")
    urdf = yourdfpy.URDF.load(str(path), load_meshes=False)
    assert urdf.validate() and len(urdf.link_map) == len(urdf.robot.links)
    assert_snug(read_urdf(path), model.points)
    links = urdf.robot.links
    assert all((path.parent / visual.geometry.mesh.filename).is_file() for link in links for visual in link.visuals)


def test_usd_loads(export, model):
    path, _ = export("model.usda")
    stage = Usd.Stage.Open(str(path))
    assert stage.GetDefaultPrim() and UsdGeom.GetStageMetersPerUnit(stage) == 1
    assert_snug(read_usd(path), model.points)


def test_glb_is_valid(export, model):
    path, _ = export("model.glb")
    script = """
        const bytes = new Uint8Array(require("fs").readFileSync(process.argv[1]));
        require("gltf-validator").validateBytes(bytes).then(report => console.log(JSON.stringify(report.issues)));
    """
    issues = json.loads(subprocess.check_output(["node", "-e", script, path], cwd=HERE))
    assert issues["numErrors"] == issues["numWarnings"] == 0, issues
    assert trimesh.load(path).geometry
    assert_snug(read_glb(path), model.points)


def test_curobo_file_is_yaml(export, model):
    path, report = export("model.yml")
    config = yaml.safe_load(path.read_text(encoding="utf-8"))
    names, spheres = config["collision_link_names"], config["collision_spheres"]
    assert names == list(spheres) and config["self_collision_buffer"] == {}
    assert all({link, *others} <= set(names) for link, others in config["self_collision_ignore"].items())
    outside = []
    for name, part in zip(names, report["parts"], strict=True):
        for sphere in spheres[name]:
            assert all(isinstance(value, float) for value in [*sphere["center"], sphere["radius"]])
            to_world = np.array(part["part_to_world"]) @ translation_matrix(sphere["center"])
            outside.append(Collider("sphere", to_world, [sphere["radius"]]).outside(model.points))
    assert np.min(outside, axis=0).max() <= 0


@pytest.mark.parametrize("command", [["fit", "--trace", "--margin", "1%", "--method", "adam,pca-mean"], ["compare"]])
def test_reports_follow_the_schema(run, model, command):
    jsonschema.validate(json.loads(run(*command, *model.arguments, "--json")), json.loads(run("schema")))


def test_the_unity_script_compiles(run, tmp_path):
    run("fit", *bar(tmp_path).arguments, "-o", "model.unity.json")
    sources = ["Editor/SnugfitColliders.cs", HERE / "UnityStubs.cs"]
    subprocess.run(
        ["mcs", "-target:library", "-langversion:7.2", "-warnaserror", "-out:colliders.dll", *sources],
        cwd=tmp_path,
        check=True,
    )


def test_curobo_can_hold_an_object(run, tmp_path):
    run("fit", *robot(tmp_path).arguments, "--shape", "sphere", "--attached-object", "link4", "-o", "model.yml")
    config = yaml.safe_load((tmp_path / "model.yml").read_text())
    assert config["collision_link_names"] == [*config["collision_spheres"], *config["extra_collision_spheres"]]
    assert config["extra_links"]["attached_object"]["parent_link_name"] == "link4"
    touching = [link for link, others in config["self_collision_ignore"].items() if "attached_object" in others]
    assert touching == ["link4", "link5"]


def test_a_locked_joint_and_its_follower_stay_where_they_are_locked(run, tmp_path):
    robot(tmp_path)
    text = (tmp_path / "model.urdf").read_text()
    (tmp_path / "model.urdf").write_text(text.replace('lower="-0.5" upper="0.75"', 'lower="0.4" upper="0.4"', 1))
    run("fit", "model.urdf", "-o", "model.xml")
    physics = mujoco.MjModel.from_xml_path(str(tmp_path / "model.xml"))
    state = mujoco.MjData(physics)
    mujoco.mj_kinematics(physics, state)
    urdf = yourdfpy.URDF.load(str(tmp_path / "model.urdf"), load_meshes=False)
    urdf.update_cfg({"joint1": 0.4})
    assert state.body("link2").xpos == pytest.approx(urdf.get_transform("link2")[:3, 3])
    mujoco.mj_step(physics, state, 500)
    assert state.joint("joint1").qpos == pytest.approx(0.4, abs=1e-3)
    assert state.joint("joint3").qpos == pytest.approx(0.2, abs=2e-2)
