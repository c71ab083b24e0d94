"""Distances, contacts and ray hits, on arrays."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._inputs import Floats, encode, triples


class Contacts(NamedTuple):
    """One row for each probe: its distance (negative in overlap), the point on the model, and the way out."""

    distance: Floats
    point: Floats
    normal: Floats


class Hits(NamedTuple):
    """One row for each ray. A miss has an infinite `t`, and NaN for the rest."""

    t: Floats
    point: Floats
    normal: Floats


class Queries:
    """What reports and fields both answer, in world coordinates."""

    def __init__(self, target: _native.Target) -> None:
        self._target = target

    def _answer(
        self, first: Floats, second: Floats, radius: ArrayLike, are_rays: bool
    ) -> tuple[Floats, Floats, Floats]:
        probes = np.empty((np.broadcast_shapes(first.shape, second.shape)[0], 7))
        probes[:, :3], probes[:, 3:6], probes[:, 6] = first, second, radius
        rows = self._target.answer_all(probes.ravel(), are_rays).reshape(-1, 7)
        return rows[:, 0], rows[:, 1:4], rows[:, 4:]

    def contacts(self, points: ArrayLike, radius: ArrayLike = 0.0, ends: ArrayLike | None = None) -> Contacts:
        """Of points, of spheres around them or, with `ends`, of the capsules from each point to its end."""
        starts = triples(points, "points")
        return Contacts(*self._answer(starts, starts if ends is None else triples(ends, "ends"), radius, False))

    def distance(self, points: ArrayLike) -> Floats:
        """The signed distance of each point, negative inside."""
        return self.contacts(points).distance

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> Hits:
        """The first hit of each ray, at `origin + t * direction`."""
        return Hits(*self._answer(triples(origins, "origins"), triples(directions, "directions"), 0.0, True))

    def query(self, probe: Mapping[str, Any]) -> dict[str, Any]:
        """Answers one probe of any kind, as `snugfit query --json` does."""
        answer: dict[str, Any] = json.loads(self._target.answer(encode(probe)))
        return answer

    def posed(self, poses: Mapping[str, ArrayLike]) -> Queries:
        """The same, with the named parts moved to new 4 x 4 `part_to_world` matrices."""
        return Queries(self._posed(poses))

    def _posed(self, poses: Mapping[str, ArrayLike]) -> _native.Target:
        return self._target.posed({name: np.asarray(pose, float).tolist() for name, pose in poses.items()})
