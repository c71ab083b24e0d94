"""The tightest collision shapes for a mesh, point cloud, skinned character or robot, with proof.

Every function takes a path, an ``(n, 3)`` array of points, a ``(vertices, faces)`` pair or a trimesh
object. A list of those, or a folder, runs as one batch and gives a list. Keywords are the command
line's flags, with ``_`` for ``-``.
"""

from __future__ import annotations

from typing import Any, overload

from . import _native
from ._inputs import Source, encode, to_inputs
from ._native import VERSION as __version__
from ._native import BackendError, ReadError
from ._queries import Contacts, Hits, Queries
from ._results import Field, Grid, Report, warn

__all__ = [
    "BackendError",
    "Contacts",
    "Field",
    "Grid",
    "Hits",
    "Queries",
    "ReadError",
    "Report",
    "__version__",
    "compare",
    "decompose",
    "fit",
    "sdf",
]


def _run(job: str, source: Any, options: dict[str, Any]) -> Any:
    inputs, is_batch = to_inputs(source)
    natives = _native.run(job, inputs, encode(options))
    warn([note for native in natives for note in native.notes()], depth=2)
    reports = [Report(native) for native in natives]
    return reports if is_batch else reports[0]


@overload
def fit(source: list[Source], shape: str | list[str] | None = None, **options: Any) -> list[Report]: ...
@overload
def fit(source: Source, shape: str | list[str] | None = None, **options: Any) -> Report: ...
def fit(source: Any, shape: str | list[str] | None = None, **options: Any) -> Any:
    """Enclosing primitives for each part: one of each shape, or several with `count` or `tolerance`."""
    return _run("fit", source, {"shape": shape, **options})


@overload
def compare(source: list[Source], shape: str | list[str] | None = None, **options: Any) -> list[Report]: ...
@overload
def compare(source: Source, shape: str | list[str] | None = None, **options: Any) -> Report: ...
def compare(source: Any, shape: str | list[str] | None = None, **options: Any) -> Any:
    """PCA, Adam alone, the refined fit and Welzl, side by side."""
    return _run("compare", source, {"shape": shape, **options})


@overload
def decompose(source: list[Source], **options: Any) -> list[Report]: ...
@overload
def decompose(source: Source, **options: Any) -> Report: ...
def decompose(source: Any, **options: Any) -> Any:
    """Convex hulls that cover each part."""
    return _run("decompose", source, options)


@overload
def sdf(source: list[Source], **options: Any) -> list[Field]: ...
@overload
def sdf(source: Source, **options: Any) -> Field: ...
def sdf(source: Any, **options: Any) -> Any:
    """A signed distance grid for each part."""
    inputs, is_batch = to_inputs(source)
    baked = [_native.bake(one, encode(options)) for one in inputs]
    warn([note for _, notes in baked for note in notes])
    fields = [Field(target) for target, _ in baked]
    return fields if is_batch else fields[0]
