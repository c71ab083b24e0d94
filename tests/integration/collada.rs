//! COLLADA's nodes, instances and units.

use snugfit::Point;

use crate::cli::{assert_refused, points_of};
use crate::oracle::assert_same_points;

const PLACE: &str = r##"<instance_geometry url="#g"/>"##;
const TRIANGLE: &str = "<p>0 9 1 9 2 9</p></triangles>";

/// A scene of `nodes`, which can place the triangle on the three unit points.
fn dae(meter: f64, nodes: &str) -> String {
    format!(
        r##"<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema"><asset><unit meter="{meter}"/></asset>
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array>1 0 0 0 1 0 0 0 1</float_array></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><input semantic="NORMAL" offset="1"/>{TRIANGLE}
</mesh></geometry></library_geometries>
<library_nodes><node id="shared">{PLACE}</node></library_nodes>
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>"##
    )
}

#[track_caller]
fn assert_places(text: String, expected: &[[i32; 3]]) {
    let expected: Vec<Point> = expected.iter().map(|point| point.map(f64::from).into()).collect();
    assert_same_points(&points_of("a.dae", text), &expected, 1e-12);
}

#[test]
fn every_step_of_a_transform_applies_in_order() {
    let steps = "<translate>1 0 0</translate><scale>2 2 2</scale><translate>0 0 1</translate>";
    assert_places(dae(1.0, &format!("<node>{steps}{PLACE}</node>")), &[[3, 0, 2], [1, 2, 2], [1, 0, 4]]);
}

#[test]
fn a_child_is_placed_before_its_parent() {
    let inner = format!("<node><matrix>1 0 0 5 0 1 0 0 0 0 1 0 0 0 0 1</matrix>{PLACE}</node>");
    let nodes = format!("<node><rotate>0 0 1 90</rotate>{inner}</node>");
    assert_places(dae(1.0, &nodes), &[[0, 6, 0], [-1, 5, 0], [0, 5, 1]]);
}

#[test]
fn every_instance_is_kept() {
    let node = |x| format!(r##"<node><translate>{x} 0 0</translate><instance_node url="#shared"/></node>"##);
    assert_places(dae(1.0, &(node(0) + &node(4))), &[[1, 0, 0], [0, 1, 0], [0, 0, 1], [5, 0, 0], [4, 1, 0], [4, 0, 1]]);
}

#[test]
fn the_unit_scales_translations_too() {
    let nodes = format!("<node><translate>0 3 0</translate>{PLACE}</node>");
    assert_places(dae(2.0, &nodes), &[[2, 6, 0], [0, 8, 0], [0, 6, 2]]);
}

#[test]
fn every_kind_of_face_list() {
    for tag in ["polylist", "polygons", "tristrips", "trifans"] {
        let text = dae(1.0, &format!("<node>{PLACE}</node>")).replace("<p>", "<vcount>3</vcount><p>");
        assert_places(text.replace("triangles", tag), &[[1, 0, 0], [0, 1, 0], [0, 0, 1]]);
    }
}

#[test]
fn broken_files_are_refused() {
    let text = dae(1.0, &format!("<node>{PLACE}</node>"));
    assert_refused("a.dae", &text[..text.len() - 10], &["truncated"]);
    assert_refused("a.dae", text.replace("2 9</p>", "3 9</p>"), &["line 3", "index 3"]);
    assert_refused("a.dae", text.replace("2 9</p>", "</p>"), &["line 6", "truncated"]);
    assert_refused("a.dae", text.replace("0 0 1<", "0 0 NaN<"), &["line 4", "NaN"]);
    assert_refused("a.dae", text.replace("#g", "#lost"), &["line 9", "#lost"]);
    assert_refused("a.dae", dae(1.0, r##"<node id="a"><instance_node url="#a"/></node>"##), &["line 9", "cycle"]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested = |depth: usize| format!("{}{PLACE}{}", "<node>".repeat(depth), "</node>".repeat(depth));
    assert_eq!(points_of("a.dae", dae(1.0, &nested(snugfit::limits::DEPTH - 8))).len(), 3);
    assert_refused("a.dae", dae(1.0, &nested(50_000)), &["deep"]);
    assert_refused("a.urdf", format!("<robot>{}</robot>", nested(50_000)), &[]);
}
