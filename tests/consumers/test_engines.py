"""Other programs load our files, and what they loaded still encloses the model."""

import json
import struct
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
from pxr import Usd, UsdGeom, UsdPhysics
from trimesh.transformations import euler_matrix, quaternion_matrix, translation_matrix

HERE = Path(__file__).parent


def test_mujoco_loads_and_steps(export, model):
    physics = mujoco.MjModel.from_xml_path(str(export("model.xml")[0]))
    state = mujoco.MjData(physics)
    mujoco.mj_forward(physics, state)

    def collider(geom):
        to_world = translation_matrix(state.geom_xpos[geom])
        to_world[:3, :3] = state.geom_xmat[geom].reshape(3, 3)
        kind = mujoco.mjtGeom(physics.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
        if kind == "mesh":
            mesh = physics.mesh(physics.geom_dataid[geom])
            return Collider("hull", to_world, physics.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]])
        return Collider(kind, to_world, physics.geom_size[geom])

    assert_snug([collider(geom) for geom in range(physics.ngeom)], model.points)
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

    def collider(link, collision):
        geometry, to_world = collision.geometry, urdf.get_transform(link.name) @ collision.origin
        if geometry.mesh:
            return Collider("hull", to_world, trimesh.load(path.parent / geometry.mesh.filename).vertices)
        if geometry.box:
            return Collider("box", to_world, geometry.box.size / 2)
        if geometry.cylinder:
            return Collider("cylinder", to_world, [geometry.cylinder.radius, geometry.cylinder.length / 2])
        return Collider("sphere", to_world, [geometry.sphere.radius])

    links = urdf.robot.links
    assert_snug([collider(link, collision) for link in links for collision in link.collisions], model.points)
    assert all((path.parent / visual.geometry.mesh.filename).is_file() for link in links for visual in link.visuals)


def test_usd_loads(export, model):
    stage = Usd.Stage.Open(str(export("model.usda")[0]))
    assert stage.GetDefaultPrim() and UsdGeom.GetStageMetersPerUnit(stage) == 1

    def collider(prim):
        time, value = Usd.TimeCode.Default(), lambda name: prim.GetAttribute(name).Get()
        extent = UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), time)
        assert np.array(value("extent")) == pytest.approx(np.array(extent), abs=1e-6)
        to_world = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time)).T
        if prim.IsA(UsdGeom.Mesh):
            assert UsdPhysics.MeshCollisionAPI(prim).GetApproximationAttr().Get() == "convexHull"
            return Collider("hull", to_world, np.array(value("points")))
        if prim.IsA(UsdGeom.Cube):
            scale = np.linalg.norm(to_world[:, :3], axis=0)
            return Collider("box", to_world / [*scale, 1], scale * value("size") / 2)
        if prim.IsA(UsdGeom.Sphere):
            return Collider("sphere", to_world, [value("radius")])
        assert value("axis") == "Z"
        return Collider(prim.GetTypeName().lower(), to_world, [value("radius"), value("height") / 2])

    assert_snug([collider(prim) for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.CollisionAPI)], model.points)


def test_glb_is_valid(export, model):
    path, _ = export("model.glb")
    script = """
        const bytes = new Uint8Array(require("fs").readFileSync(process.argv[1]));
        require("gltf-validator").validateBytes(bytes).then(report => console.log(JSON.stringify(report.issues)));
    """
    issues = json.loads(subprocess.check_output(["node", "-e", script, path], cwd=HERE))
    assert issues["numErrors"] == issues["numWarnings"] == 0, issues
    assert trimesh.load(path).geometry

    data = path.read_bytes()
    json_end = 20 + struct.unpack_from("<I", data, 12)[0]
    document = json.loads(data[20:json_end])

    def colliders(index, above):
        node = document["nodes"][index]
        to_world = above @ translation_matrix(node["translation"]) @ quaternion_matrix(np.roll(node["rotation"], 1))
        for child in node.get("children", []):
            yield from colliders(child, to_world)
        geometry = (
            node["extensions"]["KHR_physics_rigid_bodies"]["collider"]["geometry"] if "extensions" in node else {}
        )
        if geometry.get("convexHull"):
            mesh = document["meshes"][document["nodes"][geometry["node"]]["mesh"]]
            positions = document["accessors"][mesh["primitives"][0]["attributes"]["POSITION"]]
            start = json_end + 8 + document["bufferViews"][positions["bufferView"]]["byteOffset"]
            yield Collider("hull", to_world, np.frombuffer(data, ("<f4", 3), positions["count"], start))
        elif geometry:
            shape = document["extensions"]["KHR_implicit_shapes"]["shapes"][geometry["shape"]]
            kind, sizes = shape["type"], shape[shape["type"]]
            assert all(np.min(size) > 0 for size in sizes.values())
            if "height" in sizes:
                radius = min(sizes["radiusTop"], sizes["radiusBottom"])
                yield Collider(kind, to_world @ euler_matrix(np.pi / 2, 0, 0), [radius, sizes["height"] / 2])
            else:
                yield Collider(kind, to_world, np.divide(sizes["size"], 2) if kind == "box" else [sizes["radius"]])

    assert_snug(
        [found for root in document["scenes"][0]["nodes"] for found in colliders(root, np.eye(4))], model.points
    )


def test_curobo_file_is_yaml(export, model):
    path, report = export("model.yml")
    config = yaml.safe_load(path.read_text(encoding="utf-8"))
    names, spheres = config["collision_link_names"], config["collision_spheres"]
    assert names == list(spheres)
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
