"""Small models, and a check of enclosure that shares nothing with the program."""

import base64
import json
from dataclasses import dataclass

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull
from trimesh.transformations import euler_matrix, transform_points, translation_matrix

TILT = translation_matrix([0.3, -0.2, 0.5]) @ euler_matrix(0.4, -0.9, 2.1)


@dataclass
class Model:
    arguments: list[str]
    # Points of the solid, in the world.
    points: np.ndarray


@dataclass
class Collider:
    """Capsules and cylinders lie along z, and sizes are halves that leave out any caps. A hull's are its vertices."""

    kind: str
    to_world: np.ndarray
    size: ArrayLike

    def outside(self, points):
        """Positive for the points that it misses."""
        if self.kind == "hull":
            planes = ConvexHull(transform_points(self.size, self.to_world)).equations
            return (points @ planes[:, :3].T + planes[:, 3]).max(axis=1)
        local = np.abs(transform_points(points, np.linalg.inv(self.to_world)))
        across, along = np.hypot(local[:, 0], local[:, 1]), local[:, 2]
        match self.kind:
            case "sphere":
                return np.hypot(across, along) - self.size[0]
            case "cylinder":
                return np.maximum(across - self.size[0], along - self.size[1])
            case "capsule":
                return np.hypot(across, np.maximum(along - self.size[1], 0)) - self.size[0]
            case "box":
                return (local - self.size).max(axis=1)
        raise ValueError(self.kind)


def assert_snug(colliders, points):
    """Every point is in a collider, and some point is close to leaving, so that sizes are not too large."""
    outermost = np.min([collider.outside(points) for collider in colliders], axis=0).max()
    assert -1e-3 * np.ptp(points, axis=0).max() <= outermost <= 1e-9, outermost


def as_hull(box):
    mesh = trimesh.creation.box(2 * np.maximum(box["half_extents"], 1e-4))
    vertices = mesh.vertices @ box["axes"] + box["center"]
    return {"type": "hull", "vertices": vertices.tolist(), "triangles": mesh.faces.tolist()}


def surface(mesh):
    return np.vstack([mesh.vertices, mesh.triangles_center])


def obj(mesh):
    vertices = "".join(f"v {x!r} {y!r} {z!r}\n" for x, y, z in mesh.vertices.tolist())
    return vertices + "".join(f"f {a} {b} {c}\n" for a, b, c in (mesh.faces - len(mesh.vertices)).tolist())


def plain(folder, extents):
    mesh = trimesh.creation.box(extents, TILT)
    (folder / "model.obj").write_text(obj(mesh))
    return Model(["model.obj"], surface(mesh))


def bar(folder):
    return plain(folder, [0.1, 0.2, 0.9])


def sheet(folder):
    return plain(folder, [0.4, 0.0, 0.9])


def wire(folder):
    return plain(folder, [0.0, 0.0, 0.9])


def awkward_names(folder):
    names = ["world", "base", "a\"b'<c>&", "1/2: é", "a b", "a_b", "no", "tab\x01", "tab\x02"]
    meshes = [trimesh.creation.box([0.1, 0.2, 0.4], translation_matrix([k, 0, 0]) @ TILT) for k in range(len(names))]
    text = "".join(f"o {name}\n{obj(mesh)}" for name, mesh in zip(names, meshes, strict=True))
    (folder / "model.obj").write_text(text, encoding="utf-8")
    return Model(["model.obj", "--split", "objects"], np.vstack([surface(mesh) for mesh in meshes]))


def character(folder):
    """Three bones in a row, under an armature that is turned and scaled from centimetres."""
    limbs = [trimesh.creation.box([10, 40, 14], translation_matrix([0, 40 * k + 20, 0])) for k in range(3)]
    skin, ones = trimesh.util.concatenate(limbs), np.array([1, 0, 0, 0])
    arrays = [
        (skin.vertices, "<f4", "VEC3"),
        (np.outer(np.arange(24) // 8, ones), "<u2", "VEC4"),
        (np.outer(np.ones(24), ones), "<f4", "VEC4"),
        (skin.faces.ravel(), "<u2", "SCALAR"),
        (np.array([translation_matrix([0, -40 * k, 0]).T for k in range(3)]), "<f4", "MAT4"),
    ]
    blobs = [array.astype(dtype).tobytes() for array, dtype, _ in arrays]
    armature = TILT @ np.diag([0.01, 0.01, 0.01, 1])
    document = {
        "asset": {"version": "2.0"},
        "nodes": [
            {"name": "rig:Hips", "children": [1]},
            {"name": "rig:Spine", "children": [2], "translation": [0, 40, 0]},
            {"translation": [0, 40, 0]},
            {"name": "Armature", "children": [0], "matrix": armature.T.ravel().tolist()},
            {"mesh": 0, "skin": 0},
        ],
        "skins": [{"joints": [0, 1, 2], "inverseBindMatrices": 4}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}, "indices": 3}]}],
        "accessors": [
            {"bufferView": k, "componentType": 5126 if dtype == "<f4" else 5123, "type": shape, "count": len(array)}
            for k, (array, dtype, shape) in enumerate(arrays)
        ],
        "bufferViews": [{"buffer": k, "byteLength": len(blob)} for k, blob in enumerate(blobs)],
        "buffers": [{"byteLength": len(b), "uri": "data:;base64," + base64.b64encode(b).decode()} for b in blobs],
    }
    (folder / "model.gltf").write_text(json.dumps(document))
    return Model(["model.gltf"], transform_points(surface(skin), armature))


def robot(folder):
    """A chain with a joint of each type, and inertia that is sound, missing, singular and impossible."""
    limit = '<axis xyz="0 0.6 0.8"/><limit lower="-0.5" upper="0.75" effort="9" velocity="1"/>'
    joints = [
        ("fixed", "", (1, 2, 2.5)),
        ("revolute", limit, (1, 2, 2.5)),
        ("continuous", '<dynamics damping="0.1"/>', None),
        ("prismatic", limit + '<mimic joint="joint1" multiplier="0.5"/>', (0, 0, 0)),
        ("planar", '<axis xyz="0 0 1"/>', (1, 1, 5)),
        ("floating", "", (1, 1, 1)),
    ]
    mesh = trimesh.creation.box([0.05, 0.1, 0.3], translation_matrix([0.02, 0, 0.1]))
    (folder / "link.obj").write_text(obj(mesh))
    element = '<origin xyz="0 0.01 0" rpy="0.1 0 0"/><geometry><mesh filename="link.obj" scale="-1 1 2"/></geometry>'
    in_link = translation_matrix([0, 0.01, 0]) @ euler_matrix(0.1, 0, 0) @ np.diag([-1, 1, 2, 1])
    lines, points, pose = ['<robot name="chain">', '<link name="world"/>'], [], np.eye(4)
    for k, (motion, details, moments) in enumerate(joints):
        inertia = '<inertia ixx="{}e-2" iyy="{}e-2" izz="{}e-2" ixy="0" ixz="0" iyz="0"/>'
        inertial = f'<inertial><mass value="2"/>{inertia.format(*moments)}</inertial>' if moments else ""
        lines += [
            f'<link name="link{k}">{inertial}<visual>{element}</visual><collision>{element}</collision></link>',
            f'<joint name="joint{k}" type="{motion}"><parent link="{f"link{k - 1}" if k else "world"}"/>',
            f'<child link="link{k}"/><origin xyz="0 0.1 0.5" rpy="0.3 -0.2 0.5"/>{details}</joint>',
        ]
        pose = pose @ translation_matrix([0, 0.1, 0.5]) @ euler_matrix(0.3, -0.2, 0.5)
        points.append(transform_points(surface(mesh), pose @ in_link))
    (folder / "model.urdf").write_text("\n".join([*lines, "</robot>"]))
    return Model(["model.urdf"], np.vstack(points))


MODELS = [bar, sheet, wire, awkward_names, character, robot]
