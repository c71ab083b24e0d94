"""What paths.py times: its inputs at the base size, and each feature as a command and as Python."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs

# Name: the writer, its count at the base size, and what it counts.
INPUTS: dict[str, tuple[Callable[[Path, int], None], int, str]] = {
    "mesh.obj": (inputs.obj, 40_000, "triangles"),
    "mesh.stl": (inputs.stl, 40_000, "triangles"),
    "text.stl": (inputs.text_stl, 40_000, "triangles"),
    "mesh.ply": (inputs.ply, 40_000, "triangles"),
    "text.ply": (inputs.text_ply, 40_000, "triangles"),
    "mesh.glb": (inputs.glb, 40_000, "triangles"),
    "mesh.dae": (inputs.collada, 40_000, "triangles"),
    "rig.glb": (inputs.rig, 10_000, "triangles"),
    "solid.stl": (inputs.stl, 10_000, "triangles"),
    "cloud.csv": (inputs.table, 50_000, "points"),
    "cloud.xyz": (inputs.table, 50_000, "points"),
    "cloud.npy": (inputs.npy, 50_000, "points"),
    "robot.urdf": (inputs.robot, 20, "links"),
    "parts.obj": (inputs.assembly, 50, "parts"),
    "meshes": (inputs.folder, 50, "meshes"),
    "points.jsonl": (inputs.point_probes, 50_000, "probes"),
    "capsules.jsonl": (inputs.capsule_probes, 10_000, "probes"),
    "rays.jsonl": (inputs.ray_probes, 50_000, "probes"),
    "large.npy": (inputs.npy, 1_000_000, "points"),
    "sphere.npy": (inputs.sphere, 100_000, "points"),
    "large.obj": (inputs.obj, 500_000, "triangles"),
    "large.stl": (inputs.stl, 500_000, "triangles"),
    "library": (inputs.folder, 1000, "meshes"),
}


@dataclass(frozen=True)
class Case:
    """One feature. `{steps}` and `{resolution}` stand for values whose work grows as the inputs do."""

    name: str
    # The first is the one whose size is shown.
    needs: tuple[str, ...]
    command: str = ""
    python: str = ""
    # Run first, and not timed.
    command_setup: str = ""
    python_setup: str = ""
    stdin: str = ""


def call(verb: str, source: str, **options: object) -> tuple[str, str]:
    """The same job as a command and as Python."""
    flags = [f"--{key.replace('_', '-')}" + ("" if value is True else f" {value}") for key, value in options.items()]
    keywords = [f"{key}={value if str(value).startswith('{') else repr(value)}" for key, value in options.items()]
    return " ".join([verb, source, *flags]), f"snugfit.{verb}({', '.join([repr(source), *keywords])})"


def job(name: str, verb: str, source: str, **options: object) -> Case:
    command, python = call(verb, source, **options)
    return Case(name, (source,), f"{command} --json", python)


def sdf(name: str, source: str, **options: object) -> Case:
    command, python = call("sdf", source, **options)
    return Case(name, (source,), f"{command} -o grid.npz", f"{python}.save('grid.npz')")


def saved(name: str, command: str, python: str, source: str, **options: object) -> Case:
    """Something done with a finished report."""
    fit, python_fit = call("fit", source, **options)
    return Case(name, (source,), command, python, f"{fit} -o report.json", f"report = {python_fit}")


def write(name: str, extension: str, source: str, **options: object) -> Case:
    return saved(name, f"export report.json -o out.{extension}", f"report.save('out.{extension}')", source, **options)


def query(name: str, probes: str, target: str, setup: str, python: str = "", python_setup: str = "") -> Case:
    needs = (probes, "solid.stl", "cloud.npy")
    python_setup += "; points = np.load('cloud.npy')"
    return Case(name, needs, f"query {target} --json", python, f"{setup} -o {target}", python_setup, probes)


def folder(name: str, source: str) -> Case:
    python = f"snugfit.fit(sorted(glob('{source}/*')), shape='capsule')"
    return Case(name, (source,), f"fit {source} --shape capsule -o out.jsonl", python)


# There is no command that only reads, so readers are timed with the cheapest fit.
CHEAPEST = {"shape": "sphere", "method": "pca"}
READ = ["mesh.obj", "mesh.stl", "text.stl", "mesh.ply", "text.ply", "mesh.glb", "mesh.dae"]
READ += ["cloud.csv", "cloud.xyz", "cloud.npy", "rig.glb", "robot.urdf"]
WRITE = ["json", "csv", "obj", "stl", "xml", "urdf", "glb", "usda", "tscn", "unity.json", "yml"]
SHAPES = ["sphere", "cylinder", "capsule", "box"]
FIT, PYTHON_FIT = call("fit", "solid.stl")
GRID, PYTHON_GRID = call("sdf", "solid.stl", resolution=32)

FEATURES = [
    *(job(f"read {name}", "fit", name, **CHEAPEST) for name in READ),
    *(job(f"fit {shape}", "fit", "mesh.stl", shape=shape) for shape in SHAPES),
    job("fit welzl", "fit", "mesh.stl", shape="sphere", method="welzl"),
    Case("fit array", ("cloud.npy",), python="snugfit.fit(points)", python_setup="points = np.load('cloud.npy')"),
    job("fit objects", "fit", "parts.obj", split="objects"),
    job("fit islands", "fit", "parts.obj", split="islands"),
    job("fit robot", "fit", "robot.urdf"),
    job("fit rig", "fit", "rig.glb", shape="capsule"),
    job("fit moving rig", "fit", "rig.glb", shape="capsule", animations=True),
    folder("fit folder", "meshes"),
    job("compare", "compare", "mesh.stl"),
    job("cover 16 spheres", "fit", "solid.stl", shape="sphere", count=16),
    job("cover 8 capsules", "fit", "solid.stl", shape="capsule", count=8),
    job("cover mixed to 5%", "fit", "solid.stl", shape="mixed", tolerance="5%"),
    job("decompose", "decompose", "solid.stl"),
    sdf("sdf", "solid.stl", resolution=64),
    sdf("sdf, 10x nodes too", "solid.stl", resolution="{resolution}", gradient=True),
    query("query points", "points.jsonl", "report.json", FIT, "report.distance(points)", f"report = {PYTHON_FIT}"),
    query("query capsules", "capsules.jsonl", "report.json", FIT),
    query("query rays", "rays.jsonl", "report.json", FIT),
    query("query grid", "points.jsonl", "grid.npz", GRID, "grid.distance(points)", f"grid = {PYTHON_GRID}"),
    *(write(f"write {extension}", extension, "parts.obj", split="objects") for extension in WRITE),
    *(
        write(f"write robot {extension}", extension, "robot.urdf", shape="sphere")
        for extension in ["urdf", "xml", "yml"]
    ),
    *(
        saved(
            f"plot {kind}, 10x steps",
            f"plot report.json -o out.{kind}",
            f"report.plot('out.{kind}')",
            "solid.stl",
            trace=True,
            steps="{steps}",
        )
        for kind in ["svg", "png"]
    ),
    saved("plot landscape", "plot report.json --landscape out.png", "", "mesh.stl", trace=True),
    saved("preview", "plot report.json --preview out.png", "report.preview('out.png')", "mesh.stl"),
    saved("preview robot", "plot report.json --preview out.png", "report.preview('out.png')", "robot.urdf"),
]

LARGE = [
    Case("np.load", ("large.npy",), python="np.load('large.npy')"),
    *(job(f"cloud {shape}", "fit", "large.npy", shape=shape) for shape in SHAPES),
    job("cloud welzl", "fit", "large.npy", shape="sphere", method="welzl"),
    *(job(f"on a sphere, {shape}", "fit", "sphere.npy", shape=shape) for shape in SHAPES),
    job("obj", "fit", "large.obj"),
    job("stl", "fit", "large.stl"),
    folder("folder", "library"),
]
