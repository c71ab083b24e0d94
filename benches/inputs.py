"""Generated inputs for paths.py. Each writer takes a path and a count."""

from __future__ import annotations

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def coil(triangles: int, seed: int = 0) -> tuple[Array, Array]:
    """A closed, concave, lumpy ring of about that many triangles, at no special angle: vertices and faces."""
    rng = np.random.default_rng(seed)
    sides = max(4, round((triangles / 8) ** 0.5))
    rings = max(4, triangles // (2 * sides))
    ring, side = np.divmod(np.arange(rings * sides), sides)
    u, v = 2 * np.pi * ring / rings, 2 * np.pi * side / sides
    thickness = 0.3 + 0.08 * np.sin(3 * u + rng.uniform(0, 6)) + 0.03 * np.sin(5 * u + 2 * v)
    reach = 1 + 0.2 * np.cos(u) + thickness * np.cos(v)
    points = np.column_stack([reach * np.cos(u), reach * np.sin(u), thickness * np.sin(v) + 0.3 * np.sin(2 * u)])
    turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    a, b, c, d = ((ring + i) % rings * sides + (side + j) % sides for i, j in [(0, 0), (1, 0), (1, 1), (0, 1)])
    faces = np.column_stack([a, b, c, a, c, d]).reshape(-1, 3)
    return (points * rng.uniform(0.6, 1.4, 3) @ (turn * np.linalg.det(turn))).astype("<f4"), faces.astype("<u4")


def lines(pattern: str, rows: Array) -> str:
    """`pattern` filled in with each row; several times as fast as numpy.savetxt."""
    blocks = np.array_split(rows, 1 + len(rows) // 100_000)
    return "".join(pattern * len(block) % tuple(block.ravel().tolist()) for block in blocks)


def obj_text(vertices: Array, faces: Array) -> str:
    return lines("v %.6f %.6f %.6f\n", vertices) + lines("f %d %d %d\n", faces + 1)


def obj(path: Path, triangles: int) -> None:
    path.write_text(obj_text(*coil(triangles)))


def assembly(path: Path, parts: int) -> None:
    """An OBJ file of small objects in a grid."""
    with path.open("w") as file:
        for index in range(parts):
            vertices, faces = coil(400, index)
            place = 4.0 * np.array([index % 5, index // 5 % 5, index // 25])
            file.write(f"o part{index}\n" + obj_text(vertices + place, faces + index * len(vertices)))


def stl(path: Path, triangles: int, seed: int = 0) -> None:
    vertices, faces = coil(triangles, seed)
    records = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["corners"] = vertices[faces]
    path.write_bytes(struct.pack("<80xI", len(faces)) + records.tobytes())


def text_stl(path: Path, triangles: int) -> None:
    vertices, faces = coil(triangles)
    facet = "facet normal 0 0 0\nouter loop\n" + "vertex %.6f %.6f %.6f\n" * 3 + "endloop\nendfacet\n"
    path.write_text(f"solid coil\n{lines(facet, vertices[faces])}endsolid coil\n")


def folder(path: Path, meshes: int) -> None:
    path.mkdir()
    for index in range(meshes):
        stl(path / f"{index:05}.stl", 400, index)


def ply_header(encoding: str, vertices: Array, faces: Array) -> str:
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar uint vertex_indices\nend_header\n"
    )


def ply(path: Path, triangles: int) -> None:
    vertices, faces = coil(triangles)
    records = np.zeros(len(faces), [("count", "u1"), ("corners", "<u4", 3)])
    records["count"], records["corners"] = 3, faces
    header = ply_header("binary_little_endian", vertices, faces)
    path.write_bytes(header.encode() + vertices.tobytes() + records.tobytes())


def text_ply(path: Path, triangles: int) -> None:
    vertices, faces = coil(triangles)
    path.write_text(ply_header("ascii", vertices, faces) + lines("%f %f %f\n", vertices) + lines("3 %d %d %d\n", faces))


def cloud(points: int) -> Array:
    """Points that fill a bent, sheared slab."""
    cube = np.random.default_rng(1).uniform(-1, 1, (points, 3))
    cube[:, 2] += cube[:, 0] ** 2
    return np.asarray(cube @ [[1.5, 0.4, 0.2], [-0.3, 0.8, 0.1], [0.1, -0.2, 0.4]])


def npy(path: Path, points: int) -> None:
    np.save(path, cloud(points))


def sphere(path: Path, points: int) -> None:
    """The worst case: every point is on the hull, and every direction is nearly the best."""
    directions = np.random.default_rng(2).normal(size=(points, 3))
    np.save(path, directions / np.linalg.norm(directions, axis=1, keepdims=True))


def table(path: Path, points: int) -> None:
    path.write_text(lines("%f,%f,%f\n" if path.suffix == ".csv" else "%f %f %f\n", cloud(points)))


def point_probes(path: Path, probes: int) -> None:
    path.write_text(lines('{"type": "sphere", "center": [%f, %f, %f], "radius": 0}\n', cloud(probes)))


def capsule_probes(path: Path, probes: int) -> None:
    ends = np.hstack([cloud(probes), cloud(probes) + 0.2])
    path.write_text(lines('{"type": "capsule", "a": [%f, %f, %f], "b": [%f, %f, %f], "radius": 0.1}\n', ends))


def ray_probes(path: Path, probes: int) -> None:
    rays = np.hstack([3 * cloud(probes), cloud(probes)[::-1] - 3 * cloud(probes)])
    path.write_text(lines('{"type": "ray", "origin": [%f, %f, %f], "direction": [%f, %f, %f]}\n', rays))


def collada(path: Path, triangles: int) -> None:
    vertices, faces = coil(triangles)
    path.write_text(f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array id="a" count="{vertices.size}">{lines("%f %f %f ", vertices)}</float_array>
<technique_common><accessor source="#a" count="{len(vertices)}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="{len(faces)}"><input semantic="VERTEX" source="#v" offset="0"/><p>{lines("%d %d %d ", faces)}</p>
</triangles></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><instance_geometry url="#g"/></node></visual_scene>
</library_visual_scenes><scene><instance_visual_scene url="#w"/></scene></COLLADA>""")


def robot(path: Path, links: int) -> None:
    """A URDF file of hinged links in a binary tree, each with a mesh of its own."""
    folder(path.with_suffix(""), links)
    xml = ['<robot name="tree">']
    for index in range(links):
        mesh = f'<geometry><mesh filename="{path.stem}/{index:05}.stl"/></geometry>'
        xml.append(f'<link name="link{index}"><collision>{mesh}</collision></link>')
        if index:
            xml.append(
                f'<joint name="joint{index}" type="continuous"><parent link="link{(index - 1) // 2}"/>'
                f'<child link="link{index}"/><origin xyz="0 0 3" rpy="{index % 2 - 0.5} 0 1"/></joint>'
            )
    path.write_text("\n".join([*xml, "</robot>"]))


def write_glb(path: Path, document: dict[str, Any], arrays: list[Array]) -> None:
    """Writes `document` with one accessor for each two-dimensional array, in order."""
    buffer, views, accessors = b"", [], []
    for index, array in enumerate(arrays):
        views.append({"buffer": 0, "byteOffset": len(buffer), "byteLength": array.nbytes})
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[array.shape[1]]
        component = {"uint8": 5121, "uint32": 5125, "float32": 5126}[array.dtype.name]
        extent = {"min": array.min(0).tolist(), "max": array.max(0).tolist()}
        accessors.append({"bufferView": index, "type": kind, "componentType": component, "count": len(array), **extent})
        buffer += array.tobytes()
    layout = {"buffers": [{"byteLength": len(buffer)}], "bufferViews": views, "accessors": accessors}
    text = json.dumps({"asset": {"version": "2.0"}, "scene": 0, **document, **layout}).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(buffer), len(text), b"JSON")
    path.write_bytes(header + text + struct.pack("<I4s", len(buffer), b"BIN") + buffer)


def glb(path: Path, triangles: int) -> None:
    vertices, faces = coil(triangles)
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}]
    document = {"scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}], "meshes": meshes}
    write_glb(path, document, [vertices, faces.reshape(-1, 1)])


def rig(path: Path, triangles: int, bones: int = 24) -> None:
    """A GLB file of a skin blended along a chain of bones, with a clip that bends every joint."""
    vertices, faces = coil(triangles)
    share, bone = np.modf(np.linspace(0, bones - 1, len(vertices), endpoint=False))
    joints = np.column_stack([bone, bone + 1, 0 * bone, 0 * bone]).astype("u1")
    weights = np.column_stack([1 - share, share, 0 * share, 0 * share]).astype("<f4")
    times = np.linspace(0, 1, 16, dtype="<f4")[:, None]
    turns = np.hstack([np.sin(times / 10), 0 * times, 0 * times, np.cos(times / 10)])
    chain = [{"name": f"bone{i}", **({"children": [i + 1]} if i + 1 < bones else {})} for i in range(bones)]
    channels = [{"sampler": 0, "target": {"node": i, "path": "rotation"}} for i in range(bones)]
    document = {
        "scenes": [{"nodes": [0, bones]}],
        "nodes": [*chain, {"mesh": 0, "skin": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3}, "indices": 1}]}],
        "skins": [{"joints": list(range(bones))}],
        "animations": [{"samplers": [{"input": 4, "output": 5}], "channels": channels}],
    }
    write_glb(path, document, [vertices, faces.reshape(-1, 1), joints, weights, times, turns])
