"""What Python passes, in the forms that the extension takes."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

Path = str | os.PathLike[str]
Floats = NDArray[np.float64]


class HasVertices(Protocol):
    """A trimesh mesh or point cloud."""

    @property
    def vertices(self) -> Any: ...


Source = Path | NDArray[Any] | tuple[ArrayLike, ArrayLike] | HasVertices


def triples(values: ArrayLike, name: str) -> Floats:
    """An `(n, 3)` array of any number type and layout, as contiguous doubles. One triple counts as one row."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values; drop those rows first, as `numpy.ma.compress_rows` does")
    array = np.asarray(values)
    if array.dtype == object and array.ndim == 2:  # pandas' nullable numbers
        array = array.astype(np.float64)
    if array.ndim not in (1, 2) or array.shape[-1] != 3 or array.dtype.kind not in "fiu":
        raise ValueError(f"{name} must be numbers of shape (n, 3), not {array.dtype} of shape {array.shape}")
    return np.ascontiguousarray(array, np.float64).reshape(-1, 3)


def _corners(faces: ArrayLike) -> NDArray[np.uint32]:
    array = np.asarray(faces)
    if array.size and (array.shape[1:] != (3,) or array.dtype.kind not in "iu"):
        raise ValueError(f"faces must be integers of shape (n, 3), not {array.dtype} of shape {array.shape}")
    if array.size and not 0 <= array.min() <= array.max() < 2**32:
        raise ValueError("a face has an index that is negative or too large")
    return np.ascontiguousarray(array, np.uint32).ravel()


def _to_input(source: Any) -> _native.Input:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if hasattr(source, "to_geometry"):  # a trimesh scene
        source = source.to_geometry()
    if hasattr(source, "vertices"):
        source = (source.vertices, getattr(source, "faces", ()))
    is_pair = isinstance(source, tuple) and len(source) == 2 and np.ndim(source[0]) == 2
    vertices, faces = source if is_pair else (source, ())
    return triples(vertices, "points").ravel(), _corners(faces)


def to_inputs(source: Any) -> tuple[list[_native.Input], bool]:
    """The inputs that `source` stands for, and whether it is a batch of them."""
    is_paths = isinstance(source, tuple) and all(isinstance(item, str | os.PathLike) for item in source)
    if is_paths or isinstance(source, Iterator):
        source = list(source)
    is_points = isinstance(source, list) and len(source) > 0 and isinstance(source[0], list | tuple | np.ndarray)
    is_points = is_points and len(source[0]) == 3 and np.ndim(source[0][0]) == 0
    is_list = isinstance(source, list) and not is_points
    inputs: list[_native.Input] = []
    for one in map(_to_input, source if is_list else [source]):
        inputs.extend(_native.find_inputs([one]) if isinstance(one, str) else [one])
    return inputs, is_list or (isinstance(source, str | os.PathLike) and os.path.isdir(source))


def encode(value: Any) -> str:
    """JSON, also of NumPy values and paths."""
    return json.dumps(
        value, allow_nan=False, default=lambda item: item.tolist() if hasattr(item, "tolist") else os.fspath(item)
    )
