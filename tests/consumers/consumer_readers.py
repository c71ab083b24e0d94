"""The colliders in each format that we write, in the world, as its consumer or its documented rules give them."""

import json
import re
import struct

import mujoco
import numpy as np
import trimesh
import yourdfpy
from consumer_models import Collider
from pxr import Usd, UsdGeom, UsdPhysics
from trimesh.transformations import euler_matrix, quaternion_matrix, translation_matrix

Z_TO_Y = euler_matrix(np.pi / 2, 0, 0)


def single(values):
    """As an engine with 32-bit numbers holds them."""
    return np.array(values, dtype=np.float32).astype(float)


def read_mjcf(path):
    physics = mujoco.MjModel.from_xml_path(str(path))
    state = mujoco.MjData(physics)
    mujoco.mj_kinematics(physics, state)

    def collider(geom):
        to_world = translation_matrix(state.geom_xpos[geom])
        to_world[:3, :3] = state.geom_xmat[geom].reshape(3, 3)
        kind = mujoco.mjtGeom(physics.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
        if kind == "mesh":
            mesh = physics.mesh(physics.geom_dataid[geom])
            return Collider("hull", to_world, single(physics.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]))
        return Collider(kind, to_world, physics.geom_size[geom].copy())

    return [collider(geom) for geom in range(physics.ngeom) if physics.geom_contype[geom]]


def obj_objects(path):
    """The vertices of each object, by its name."""
    objects = {}
    for keyword, *words in map(str.split, path.read_text(encoding="utf-8").splitlines()):
        if keyword == "o":
            vertices = objects.setdefault(words[0], [])
        elif keyword == "v":
            vertices.append([float(word) for word in words])
    return {name: np.array(vertices) for name, vertices in objects.items()}


def read_urdf(path):
    urdf = yourdfpy.URDF.load(str(path), load_meshes=False)

    def collider(link, collision):
        geometry, to_world = collision.geometry, urdf.get_transform(link.name) @ collision.origin
        if geometry.mesh:
            (vertices,) = obj_objects(path.parent / geometry.mesh.filename).values()
            return Collider("hull", to_world, single(vertices))
        if geometry.box:
            return Collider("box", to_world, geometry.box.size / 2)
        if geometry.cylinder:
            return Collider("cylinder", to_world, [geometry.cylinder.radius, geometry.cylinder.length / 2])
        return Collider("sphere", to_world, [geometry.sphere.radius])

    return [collider(link, collision) for link in urdf.robot.links for collision in link.collisions]


def read_usd(path):
    stage = Usd.Stage.Open(str(path))

    def collider(prim):
        time, value = Usd.TimeCode.Default(), lambda name: prim.GetAttribute(name).Get()
        extent = UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), time)
        assert np.allclose(value("extent"), extent, rtol=0, atol=1e-6) and value("purpose") == "guide"
        to_world = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time)).T
        if prim.IsA(UsdGeom.Mesh):
            assert UsdPhysics.MeshCollisionAPI(prim).GetApproximationAttr().Get() == "convexHull"
            return Collider("hull", to_world, single(value("points")))
        if prim.IsA(UsdGeom.Cube):
            scale = np.linalg.norm(to_world[:, :3], axis=0)
            return Collider("box", to_world / [*scale, 1], scale * value("size") / 2)
        if prim.IsA(UsdGeom.Sphere):
            return Collider("sphere", to_world, [value("radius")])
        assert value("axis") == "Z"
        return Collider(prim.GetTypeName().lower(), to_world, [value("radius"), value("height") / 2])

    return [collider(prim) for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.CollisionAPI)]


def placed(translation, xyzw):
    return translation_matrix(single(translation)) @ quaternion_matrix(np.roll(single(xyzw), 1))


def read_glb(path):
    data = path.read_bytes()
    json_end = 20 + struct.unpack_from("<I", data, 12)[0]
    document = json.loads(data[20:json_end])

    def colliders(index, above):
        node = document["nodes"][index]
        to_world = above @ placed(node["translation"], node["rotation"])
        for child in node.get("children", []):
            yield from colliders(child, to_world)
        if "collider" not in node.get("extensions", {}).get("KHR_physics_rigid_bodies", {}):
            return
        geometry = node["extensions"]["KHR_physics_rigid_bodies"]["collider"]["geometry"]
        if geometry.get("convexHull"):
            mesh = document["meshes"][geometry["mesh"]]
            positions = document["accessors"][mesh["primitives"][0]["attributes"]["POSITION"]]
            start = json_end + 8 + document["bufferViews"][positions["bufferView"]]["byteOffset"]
            yield Collider("hull", to_world, single(np.frombuffer(data, ("<f4", 3), positions["count"], start)))
            return
        shape = document["extensions"]["KHR_implicit_shapes"]["shapes"][geometry["shape"]]
        kind, sizes = shape["type"], shape[shape["type"]]
        assert all(np.min(size) > 0 for size in sizes.values())
        if "height" in sizes:
            radius = min(sizes["radiusTop"], sizes["radiusBottom"])
            yield Collider(kind, to_world @ Z_TO_Y, single([radius, sizes["height"] / 2]))
        else:
            yield Collider(kind, to_world, single(np.divide(sizes["size"], 2) if kind == "box" else [sizes["radius"]]))

    return [found for root in document["scenes"][0]["nodes"] for found in colliders(root, np.eye(4))]


def along_y(kind, to_world, radius, height):
    """Godot's and Unity's heights include any caps."""
    radius, height = single([radius, height])
    return Collider(kind, to_world @ Z_TO_Y, [radius, height / 2 - (radius if kind == "capsule" else 0)])


def read_godot(path):
    resources, colliders, body = {}, [], np.eye(4)
    for section in path.read_text(encoding="utf-8").split("\n\n"):
        head = section.split('"')
        fields = dict(re.findall(r"^(\w+) = (.*)", section, re.MULTILINE))
        lists = {
            name: single(text[text.find("(") + 1 :].strip(")").split(","))
            for name, text in fields.items()
            if name in {"transform", "size", "points", "radius", "height"}
        }
        if section.startswith("[sub_resource"):
            resources[f'SubResource("{head[3]}")'] = head[1].removesuffix("Shape3D").lower(), lists
        elif "transform" in lists and head[3] != "Node3D":
            pose = translation_matrix(lists["transform"][9:])
            pose[:3, :3] = lists["transform"][:9].reshape(3, 3)
            if "shape" not in fields:
                body = pose
                continue
            match resources[fields["shape"]]:
                case "convexpolygon", {"points": points}:
                    colliders.append(Collider("hull", body @ pose, points.reshape(-1, 3)))
                case "box", {"size": size}:
                    colliders.append(Collider("box", body @ pose, size / 2))
                case kind, sizes:
                    colliders.append(along_y(kind, body @ pose, *sizes["radius"], *sizes.get("height", [0])))
    return colliders


def read_unity(path):
    mirror = np.diag([-1.0, 1, 1, 1])

    def vector(item):
        return [item[axis] for axis in "xyzw" if axis in item]

    def collider(part, shape):
        to_part = placed(vector(shape["position"]), vector(shape["rotation"]))
        to_world = mirror @ placed(vector(part["position"]), vector(part["rotation"])) @ to_part
        if shape["type"] == "hull":
            assert len(shape["triangles"]) <= 3 * 255
            return Collider("hull", to_world, single([vector(vertex) for vertex in shape["vertices"]]))
        if shape["type"] == "box":
            return Collider("box", to_world, single(vector(shape["size"])) / 2)
        return along_y(shape["type"], to_world, shape["radius"], shape.get("height", 0))

    parts = json.loads(path.read_text(encoding="utf-8"))["parts"]
    return [collider(part, shape) for part in parts for shape in part["colliders"]]


def read_obj(path):
    return [Collider("hull", np.eye(4), vertices) for vertices in obj_objects(path).values()]


def read_stl(path):
    """One shape follows another, and each is closed when its last edge is matched."""
    colliders, corners, open_edges = [], set(), set()
    for face in trimesh.load(path, process=False).triangles.tolist():
        a, b, c = map(tuple, face)
        corners |= {a, b, c}
        for edge in [(a, b), (b, c), (c, a)]:
            open_edges ^= {frozenset(edge)} if edge[0] != edge[1] else set()
        if not open_edges and len(corners) > 3:
            colliders.append(Collider("hull", np.eye(4), np.array(list(corners))))
            corners = set()
    return colliders


READERS = {
    "xml": read_mjcf,
    "urdf": read_urdf,
    "usda": read_usd,
    "glb": read_glb,
    "tscn": read_godot,
    "unity.json": read_unity,
    "obj": read_obj,
    "stl": read_stl,
}
