"""The Python package, as installed."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import snugfit
import trimesh

ROOT = Path(__file__).parents[2]
MUG = ROOT / "examples/models/mug.obj"
POINTS = np.random.default_rng(0).integers(-64, 64, (200, 3)) / [8, 16, 32]


def first_fit(report):
    return report.to_dict()["parts"][0]["fits"][0]


def test_the_package_and_its_command_give_the_same_shapes():
    command = [sys.executable, "-m", "snugfit", "fit", MUG, "--shape", "capsule", "--gap", "0.1%", "--json"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    report = snugfit.fit(MUG, "capsule", gap="0.1%")
    assert first_fit(report)["shapes"] == printed["parts"][0]["fits"][0]["shapes"]
    assert report.to_dict()["settings"] == printed["settings"]


@pytest.mark.parametrize(
    "points",
    [
        POINTS.astype(np.float16),
        POINTS.astype(">f4"),
        POINTS.astype(np.longdouble),
        np.asfortranarray(POINTS),
        np.repeat(POINTS, 2, axis=1)[:, ::2],
        POINTS.tolist(),
        trimesh.PointCloud(POINTS),
    ],
)
def test_any_float_type_and_layout_gives_the_same_box(points):
    assert first_fit(snugfit.fit(points, "box"))["shapes"] == first_fit(snugfit.fit(POINTS, "box"))["shapes"]


def test_a_list_runs_as_one_batch_of_any_sources():
    box = trimesh.creation.box([1, 2, 3])
    reports = snugfit.fit([box, (box.vertices, box.faces), box.vertices, trimesh.Scene(box), MUG], shape="box")
    assert [first_fit(report)["volume"] for report in reports[:4]] == pytest.approx([6] * 4)
    assert reports[4].to_dict()["source"] == str(MUG)
    assert len(snugfit.fit(ROOT / "examples/models/arm", "sphere")) > 1


def test_mistakes_raise_fitting_exceptions(tmp_path):
    (tmp_path / "bad.obj").write_text("v 0 nan 0\n")
    for exception, words, call in [
        (FileNotFoundError, "none.obj", lambda: snugfit.fit(tmp_path / "none.obj")),
        (snugfit.ReadError, "line 1.*NaN", lambda: snugfit.fit(tmp_path / "bad.obj")),
        (ValueError, "NaN", lambda: snugfit.fit(POINTS * np.nan)),
        (ValueError, r"\(n, 3\)", lambda: snugfit.fit(POINTS.T)),
        (ValueError, "index", lambda: snugfit.fit((POINTS, [[0, 1, 999]]))),
        (ValueError, "count", lambda: snugfit.fit(POINTS, count=0)),
        (ValueError, "steps", lambda: snugfit.fit(POINTS, steps="many")),
        (TypeError, "colour", lambda: snugfit.fit(POINTS, colour=1)),
        (snugfit.BackendError, "wgpu", lambda: snugfit.fit(POINTS, backend="wgpu")),
        (OSError, "input", lambda: snugfit.fit(MUG).save(MUG)),
    ]:
        with pytest.raises(exception, match=words):
            call()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_reports_pickle_save_and_show(tmp_path):
    report = snugfit.compare(MUG, seeds=2, trace=True)
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()
    assert set(pd.DataFrame(report.records()).method) == {"pca", "pca-hull", "adam-alone", "adam", "welzl"}
    assert set(pd.DataFrame(report.trace_records()).seed) == {0, 1}
    for extension in ["json", "csv", "obj", "stl", "xml", "urdf", "glb", "usda", "tscn", "unity.json", "yml"]:
        report.save(tmp_path / f"mug.{extension}")
        assert (tmp_path / f"mug.{extension}").stat().st_size > 0
    assert snugfit.Report.load(tmp_path / "mug.json").to_dict() == report.to_dict()
    assert report.plot(tmp_path / "run.svg").startswith(b"<svg")
    assert "data:image/png" in snugfit.fit(POINTS, "box")._repr_html_()


def test_hulls_and_grids_answer_arrays_like_the_box_they_came_from(tmp_path):
    box = trimesh.creation.box([2, 2, 2])
    field = snugfit.sdf(box, resolution=40, gradient=True)
    field.save(tmp_path / "box.npz")
    assert np.array_equal(np.load(tmp_path / "box.npz")["distance"], field.grids["mesh"].distance)
    for target in [snugfit.decompose(box), field, pickle.loads(pickle.dumps(field))]:
        assert target.distance([[0, 0, 0.5], [3, 0, 0]]) == pytest.approx([-0.5, 2], abs=1e-3)
        assert target.contacts([[-3, 0, 2]], radius=0.25, ends=[[3, 0, 2]]).distance == pytest.approx([0.75], abs=1e-2)
        assert target.cast([[0, 0, 5], [9, 0, 5]], [0, 0, -2]).t == pytest.approx([2, np.inf], abs=1e-3)
        lifted = target.posed({"mesh": trimesh.transformations.translation_matrix([0, 0, 1])})
        assert lifted.query({"type": "sphere", "center": [0, 0, 4], "radius": 0})["distance"] == pytest.approx(
            2, abs=1e-3
        )
    assert field.push_out([[0, 0, 0.8]], radius=0.05)[0] == pytest.approx([0, 0, 1.05], abs=1e-3)


def test_ctrl_c_stops_a_long_fit_while_other_threads_run():
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        snugfit.fit(POINTS, steps=100_000, starts=4096)


def test_the_dask_example_resumes(tmp_path):
    command = [sys.executable, ROOT / "examples/dask_folder.py", ROOT / "examples/models", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    count = len(list(tmp_path.rglob("*.json")))
    (tmp_path / "mug.obj.json").unlink()
    assert (
        f"{count - 1} of {count} already done"
        in subprocess.run(command, check=True, capture_output=True, text=True).stdout
    )
    assert first_fit(snugfit.Report.load(tmp_path / "mug.obj.json"))["encloses"]


def test_a_field_keeps_the_names_of_its_parts(tmp_path):
    (tmp_path / "two.obj").write_text(
        "".join(f"o {name}\nv 0 0 0\nv 1 0 0\nv 0 1 1\nf -1 -2 -3\n" for name in ("a:b", "c"))
    )
    for split, names in (("objects", ["a:b", "c"]), ("none", ["two"])):
        field = snugfit.sdf(tmp_path / "two.obj", resolution=8, split=split)
        field.save(tmp_path / "other.npz")
        assert list(snugfit.Field.load(tmp_path / "other.npz").grids) == names
        assert list(pickle.loads(pickle.dumps(field)).grids) == names


def test_batches_may_be_any_iterable_and_name_their_arrays():
    assert len(snugfit.fit(MUG.parent.glob("mug.*"), "sphere")) == 1
    assert len(snugfit.fit((MUG, MUG), "sphere")) == 2
    reports = snugfit.fit([POINTS, pd.DataFrame(POINTS).astype("Float64")], "sphere")
    assert [report.records()[0]["source"] for report in reports] == ["mesh_0", "mesh_1"]
    with pytest.raises(ValueError, match="mesh_1"):
        snugfit.fit([POINTS, POINTS * np.nan], "sphere")


def test_nothing_given_is_silently_dropped(tmp_path):
    report = snugfit.fit(POINTS, "sphere")
    shift = np.eye(4)
    shift[3, 0] = 5
    for call, words in [
        (lambda: snugfit.fit(np.ma.masked_greater(POINTS, 1)), "masked"),
        (lambda: snugfit.fit(POINTS, exclude="mesh"), "no part"),
        (lambda: report.posed({"mesh": shift}), "transposed"),
        (lambda: report.contacts([0, 0, 0], ends=[np.nan] * 3), "not a number"),
        (lambda: snugfit.sdf(MUG, resolution=8).push_out(POINTS, np.inf), "too large"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
    with pytest.warns(match="model cannot be read"):
        pickle.loads(pickle.dumps(report)).save(tmp_path / "shapes.glb")


def test_what_was_assumed_becomes_a_warning():
    cloud = np.vstack([POINTS, [[np.nan] * 3] * 7])
    for job in (snugfit.fit, snugfit.sdf):
        with pytest.warns(UserWarning, match="7 of") as caught:
            job(cloud)
        assert caught[0].filename == __file__
    part = snugfit.fit(POINTS, "sphere", scale=0.5, up="x").to_dict()["parts"][0]
    assert part["max"] == pytest.approx(POINTS.max(axis=0) / 2)


def test_a_mixture_stands_upright_with_a_negative_margin():
    chair = ROOT / "examples/models/chair.obj"
    report = snugfit.fit(chair, "box+cylinder", count=12, upright=True, margin="-0.2%").to_dict()
    (fit,) = report["parts"][0]["fits"]
    assert report["settings"]["mix"] == ["cylinder", "box"] and fit["kind"] == "mixed"
    assert fit["upright"] and not fit["encloses"] and {shape["type"] for shape in fit["shapes"]} == {"box", "cylinder"}
