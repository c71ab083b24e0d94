"""Reports and fields."""

from __future__ import annotations

import base64
import html
import json
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._inputs import Floats, Path, encode, triples
from ._queries import Queries


def warn(notes: list[str], depth: int = 1) -> None:
    """Shows notes as warnings from the user's line, which is `depth` calls above the caller."""
    for note in notes:
        warnings.warn(note, stacklevel=depth + 2)


class Report(Queries):
    """The fits of one input."""

    def __init__(self, native: _native.Report) -> None:
        self._report = native

    @cached_property
    def _target(self) -> _native.Target:  # type: ignore[override]
        return self._report.target()

    @staticmethod
    def load(path: Path) -> Report:
        """Reads a saved report."""
        return Report(_native.Report.load(path))

    @staticmethod
    def from_json(text: str) -> Report:
        """Parses and checks one report."""
        return Report(_native.Report(text))

    def to_json(self) -> str:
        """The report on one line."""
        return self._report.json()

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data."""
        report: dict[str, Any] = json.loads(self.to_json())
        return report

    def records(self) -> list[dict[str, Any]]:
        """One flat row for each fit, for `pandas.DataFrame`."""
        rows: list[dict[str, Any]] = json.loads(self._report.rows(False))
        return rows

    def trace_records(self) -> list[dict[str, Any]]:
        """One flat row for each step of each start, if the fit had `trace=True`."""
        rows: list[dict[str, Any]] = json.loads(self._report.rows(True))
        return rows

    def save(self, path: Path, source: Path | None = None, **options: Any) -> None:
        """Writes the format that the extension, or `format`, names. Warns of what the target made it change."""
        warn(self._report.save(path, source, encode(options)))

    def preview(self, path: Path | None = None, source: Path | None = None) -> bytes:
        """A PNG of the shapes over the model, also saved if a path is given. `source` is where a moved model is."""
        picture, notes = self._report.draw("preview", path, None, source)
        warn(notes)
        return picture

    def plot(self, path: Path | None = None, part: str | None = None) -> bytes:
        """A chart of every start if the fit had `trace=True`, else of the stages: SVG by its path, or PNG."""
        return self._report.draw("plot", path, part, None)[0]

    def plot_curve(self, path: Path | None = None) -> bytes:
        """A chart of excess against count, if the cover had `curve=True`."""
        return self._report.draw("curve", path, None, None)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Report.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return self._report.table()

    def _repr_html_(self) -> str:
        picture = base64.b64encode(self.preview()).decode()
        return f'<pre>{html.escape(repr(self))}</pre><img alt="preview" src="data:image/png;base64,{picture}">'


class Grid(NamedTuple):
    """One part's arrays, named as in the NPZ file."""

    distance: NDArray[np.float32]
    gradient: NDArray[np.float32] | None
    origin: Floats
    spacing: float
    part_to_world: Floats


class Field(Queries):
    """The distance grids of one input."""

    @staticmethod
    def load(path: Path) -> Field:
        """Reads a saved NPZ file."""
        return Field(_native.Target.load(path))

    @staticmethod
    def _from_npz(data: bytes) -> Field:
        return Field(_native.Target(data))

    @cached_property
    def grids(self) -> dict[str, Grid]:
        """Copies of the grids, by the name of their part."""
        grids = {}
        for about, distance, gradient in self._target.grids():
            name, pose, origin, spacing, shape = json.loads(about)
            directions = gradient.reshape(*shape, 3) if gradient.size else None
            grids[name] = Grid(distance.reshape(shape), directions, np.array(origin), spacing, np.array(pose))
        return grids

    def posed(self, poses: Mapping[str, ArrayLike]) -> Field:
        """The same grids, with the named parts moved to new 4 x 4 `part_to_world` matrices."""
        return Field(self._posed(poses))

    def push_out(self, points: ArrayLike, radius: float = 0.0, chain: bool = False) -> Floats:
        """The points moved out of the surface: as spheres or, with `chain`, as the joints of a chain of capsules."""
        return self._target.push_out(triples(points, "points").ravel(), radius, chain).reshape(-1, 3)

    def save(self, path: Path) -> None:
        """Writes .npz, .vti or .vf."""
        warn(self._target.save(path))

    def preview(self, path: Path | None = None) -> bytes:
        """A PNG of the surface and three slices, also saved if a path is given."""
        return self._target.preview(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Field._from_npz, (self._target.npz(),)

    def __repr__(self) -> str:
        return f"Field({', '.join(f'{name}: {tuple(size)}' for name, size in self._target.sizes())})"

    def _repr_png_(self) -> bytes:
        return self.preview()
