"""The tools a user would pick instead, each giving a shape as a snugfit report holds it."""

# The peers are only partly annotated.
# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray

Points = NDArray[np.float64]
Shape = dict[str, Any]


def trimesh_sphere(points: Points) -> Shape:
    center, radius = trimesh.nsphere.minimum_nsphere(points)
    return {"type": "sphere", "center": center, "radius": radius}


def trimesh_cylinder(points: Points) -> Shape:
    found = trimesh.bounds.minimum_cylinder(trimesh.PointCloud(points).convex_hull)
    pose, size = found["transform"], {"half_length": found["height"] / 2, "radius": found["radius"]}
    return {"type": "cylinder", "center": pose[:3, 3], "axis": pose[:3, 2], **size}


def trimesh_box(points: Points) -> Shape:
    world_to_box, extents = trimesh.bounds.oriented_bounds(points)
    pose = np.linalg.inv(world_to_box)
    return {"type": "box", "center": pose[:3, 3], "axes": pose[:3, :3].T, "half_extents": extents / 2}


def open3d_box(points: Points) -> Shape:
    """Open3D's most exact box, by Jylänki's method."""
    from open3d.t import geometry

    box = geometry.OrientedBoundingBox.create_from_points(points, False, geometry.MethodOBBCreate.MINIMAL_JYLANKI)
    center, rotation, extent = (value.numpy().astype(float) for value in (box.center, box.rotation, box.extent))
    return {"type": "box", "center": center, "axes": rotation.T, "half_extents": extent / 2}


def jax_capsule(points: Points, steps: int = 300) -> Shape:
    """Plain Adam on the capsule's volume, from the principal axis. Each call compiles, as each new mesh size would."""
    import jax
    import jax.numpy as jnp
    from jax.example_libraries import optimizers

    center, size = points.mean(0), np.ptp(points, axis=0).max()
    cloud = (points - center) / size
    axis = np.linalg.eigh(cloud.T @ cloud)[1][:, -1]
    start = np.outer([(cloud @ axis).min(), (cloud @ axis).max()], axis) / 2
    init, update, get = optimizers.adam(optimizers.exponential_decay(0.02, steps, 0.01))

    def cost(ends: jax.Array, cloud: jax.Array) -> jax.Array:
        offset, span = cloud - ends[0], ends[1] - ends[0]
        t = jnp.clip(offset @ span / (span @ span + 1e-12), 0, 1)
        r = jnp.sqrt(jnp.max(jnp.sum((offset - t[:, None] * span) ** 2, axis=1)))
        return r * r * (jnp.sqrt(span @ span + 1e-12) + 4 * r / 3)

    def descend(ends: jax.Array, cloud: jax.Array) -> jax.Array:
        state = jax.lax.fori_loop(0, steps, lambda i, s: update(i, jax.grad(cost)(get(s), cloud), s), init(ends))
        return jnp.asarray(get(state))

    a, b = np.array(jax.jit(descend)(start, cloud), float) * size + center
    segment = {"type": "capsule", "a": a, "b": b, "radius": 0.0}
    return segment | {"radius": overshoot(segment, points)}


@dataclass(frozen=True)
class Peer:
    name: str
    # The module it needs besides trimesh.
    needs: str
    fit: Callable[[Points], Shape]
    # The flags that give snugfit the same job.
    flags: str


PEERS = [
    Peer("trimesh sphere", "scipy", trimesh_sphere, "--shape sphere --method welzl"),
    Peer("trimesh cylinder", "scipy", trimesh_cylinder, "--shape cylinder"),
    Peer("trimesh box", "scipy", trimesh_box, "--shape box"),
    Peer("Open3D box", "open3d", open3d_box, "--shape box"),
    Peer("JAX capsule", "jax", jax_capsule, "--shape capsule"),
]


def overshoot(shape: Shape, points: Points) -> float:
    """How far the worst point lies beyond a face of the shape; negative if all are inside."""
    if shape["type"] == "capsule":
        offset, span = points - shape["a"], np.subtract(shape["b"], shape["a"])
        t = np.clip(offset @ span / max(span @ span, 1e-300), 0, 1)
        return float(np.linalg.norm(offset - t[:, None] * span, axis=1).max() - shape["radius"])
    offset = points - shape["center"]
    if shape["type"] == "sphere":
        return float(np.linalg.norm(offset, axis=1).max() - shape["radius"])
    if shape["type"] == "cylinder":
        radial = np.linalg.norm(np.cross(offset, shape["axis"]), axis=1).max() - shape["radius"]
        return float(max(radial, np.abs(offset @ shape["axis"]).max() - shape["half_length"]))
    return float((np.abs(offset @ np.transpose(shape["axes"])) - shape["half_extents"]).max())


def volume(shape: Shape) -> float:
    if shape["type"] == "box":
        return float(8 * np.prod(shape["half_extents"]))
    disc = np.pi * shape["radius"] ** 2
    if shape["type"] == "cylinder":
        return float(disc * 2 * shape["half_length"])
    length = np.linalg.norm(np.subtract(shape["b"], shape["a"])) if shape["type"] == "capsule" else 0.0
    return float(disc * (length + 4 * shape["radius"] / 3))
