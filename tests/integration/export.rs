//! Formats whose engines cannot run here, read back by their documented conventions.

use std::collections::HashMap;

use itertools::Itertools;
use nalgebra::{Isometry3, Quaternion, UnitQuaternion};
use serde_json::Value;
use snugfit::{Capsule, Cuboid, Cylinder, Matrix, Mesh, Point, Pose, Shape, Sphere, Vector};

use crate::cli::Folder;
use crate::models;
use crate::oracle::{self, assert_close, assert_inside};

const KINDS: [&str; 4] = ["sphere", "cylinder", "capsule", "box"];

/// Writes a tilted bar of the given half thickness to `output`, and returns its corners and the fit's volume.
fn exported(kind: &str, thickness: f64, output: &str) -> (Folder, Vec<Point>, f64, String) {
    let pose = models::random_pose(&mut fastrand::Rng::with_seed(1));
    let mesh = models::moved(&models::cuboid([0.3, thickness, 2.0]), &pose);
    let folder = Folder::with("bar.obj", models::obj(&mesh));
    let run = folder.run(&format!("fit bar.obj --method pca --shape {kind} --json -o {output}")).ok();
    (folder, mesh.vertices().into(), run.reports()[0].parts[0].fits[0].volume, run.stderr)
}

/// A shape of Godot or Unity: along y, with a height that includes any caps, and full sizes.
fn along_y(kind: &str, pose: &Pose, number: impl Fn(&str) -> f64, size: impl Fn() -> Vector) -> Shape {
    let (center, axes) = (pose.translation, [0, 1, 2].map(|k| Vector::from(pose.rotation.column(k))));
    match kind {
        "sphere" => Shape::Sphere(Sphere { center, radius: number("radius") }),
        "cylinder" => Shape::Cylinder(Cylinder {
            center,
            axis: axes[1],
            half_length: number("height") / 2.0,
            radius: number("radius"),
        }),
        "capsule" => {
            let half = axes[1] * (number("height") / 2.0 - number("radius"));
            Shape::Capsule(Capsule { a: center - half, b: center + half, radius: number("radius") })
        }
        _ => Shape::Box(Cuboid { center, axes, half_extents: size() / 2.0 }),
    }
}

/// The numbers in the last brackets of `text`.
fn listed(text: &str) -> Vec<f64> {
    let inside = text.rsplit(['(', '[']).next().unwrap().trim_end_matches([')', ']']);
    inside.split(',').map(|word| word.trim().parse().unwrap()).collect()
}

/// The shapes of a Godot scene, in the world.
fn godot(text: &str) -> Vec<Shape> {
    let (mut resources, mut body, mut shapes) = (HashMap::new(), Pose::default(), Vec::new());
    for section in text.split("\n\n") {
        let head = section.lines().next().unwrap().split('"').collect_vec();
        let fields: HashMap<&str, &str> = section.lines().filter_map(|line| line.split_once(" = ")).collect();
        let pose = fields.get("transform").map(|transform| listed(transform)).map(|values| Pose {
            rotation: Matrix::from_row_slice(&values[..9]),
            translation: Vector::from_row_slice(&values[9..]),
        });
        if head[0].starts_with("[sub_resource") {
            let kind = head[1].replace("Shape3D", "").to_lowercase();
            resources.insert(format!("SubResource(\"{}\")", head[3]), (kind, fields));
        } else if let Some((kind, sizes)) = fields.get("shape").map(|&id| &resources[id]) {
            let size = || Vector::from_vec(listed(sizes["size"]));
            shapes.push(along_y(kind, &(body * pose.unwrap()), |name| sizes[name].parse().unwrap(), size));
        } else {
            body = pose.unwrap_or(body);
        }
    }
    shapes
}

/// The shapes of a Unity file, in Unity's world.
fn unity(text: &str) -> Vec<Shape> {
    let vector = |value: &Value| Vector::from(["x", "y", "z"].map(|axis| value[axis].as_f64().unwrap()));
    let place = |item: &Value| {
        let turn = Quaternion::from_parts(item["rotation"]["w"].as_f64().unwrap(), vector(&item["rotation"]));
        Isometry3::from_parts(vector(&item["position"]).into(), UnitQuaternion::new_unchecked(turn))
    };
    let (model, mut shapes) = (serde_json::from_str::<Value>(text).unwrap(), Vec::new());
    for part in model["parts"].as_array().unwrap() {
        for collider in part["colliders"].as_array().unwrap() {
            let world = place(part) * place(collider);
            let pose =
                Pose { rotation: world.rotation.to_rotation_matrix().into(), translation: world.translation.vector };
            let (kind, number) = (collider["type"].as_str().unwrap(), |name: &str| collider[name].as_f64().unwrap());
            assert_ne!(kind, "cylinder");
            shapes.push(along_y(kind, &pose, number, || vector(&collider["size"])));
        }
    }
    shapes
}

/// As Unity imports them.
fn mirrored(points: &[Point]) -> Vec<Point> {
    points.iter().map(|p| Point::new(-p.x, p.y, p.z)).collect()
}

#[test]
fn godot_gets_the_same_shapes() {
    for kind in KINDS {
        let (folder, points, volume, _) = exported(kind, 0.5, "a.tscn");
        let shapes = godot(&folder.text("a.tscn"));
        assert_inside(&shapes, &points, 0.0);
        assert_close(oracle::volume(&shapes[0]), volume, 1e-4);
    }
}

#[test]
fn unity_gets_mirrored_shapes_and_no_cylinder() {
    for kind in KINDS {
        let (folder, points, volume, notes) = exported(kind, 0.5, "a.unity.json");
        let shapes = unity(&folder.text("a.unity.json"));
        assert_inside(&shapes, &mirrored(&points), 0.0);
        assert_close(oracle::volume(&shapes[0]), volume, if kind == "cylinder" { 0.28 } else { 1e-4 });
        assert_eq!(notes.contains("cannot hold"), kind == "cylinder");
        assert!(folder.text("Editor/SnugfitColliders.cs").contains("MenuItem"));
    }
}

#[test]
fn bones_carry_their_shapes_in_godot_and_unity() {
    let mut gltf = models::skinned(&models::chain(&["rig:Hips", "rig:Spine"]));
    gltf.json["nodes"][0]["rotation"] = serde_json::json!([0.1, 0.3, 0.3, 0.9]);
    let folder = Folder::with("a.gltf", gltf.text());
    folder.run("fit a.gltf --method pca --shape capsule -o a.tscn -o a.unity.json").ok();
    let whole = snugfit::ReadOptions { split: Some(snugfit::Split::None), ..Default::default() };
    let skin = folder.load("a.gltf", &whole).parts.remove(0).mesh;
    assert_inside(&godot(&folder.text("a.tscn")), skin.vertices(), 0.0);
    assert_inside(&unity(&folder.text("a.unity.json")), &mirrored(skin.vertices()), 0.0);
    // Godot's importer takes the colon out of a bone's name.
    assert!(folder.text("a.tscn").contains("bone_name = \"rig_Spine\""));
}

#[test]
fn a_flat_shape_is_thickened_and_the_user_told() {
    let (folder, points, _, notes) = exported("box", 0.0, "a.tscn");
    assert_inside(&godot(&folder.text("a.tscn")), &points, 0.0);
    assert!(oracle::volume(&godot(&folder.text("a.tscn"))[0]) > 1e-4 && notes.contains("thickness"));
}

#[test]
fn curobo_gets_spheres_that_cover_the_solid() {
    for (kind, thickness) in itertools::iproduct!(KINDS, [0.0, 0.5, 3.0]) {
        let (folder, corners, ..) = exported(kind, thickness, "a.yml");
        let text = folder.text("a.yml");
        let sphere = |(center, radius): (&str, &str)| {
            let radius = radius.trim().strip_prefix("radius: ")?.parse().unwrap();
            Some(Shape::Sphere(Sphere { center: Point::from_vec(listed(center)), radius }))
        };
        let spheres = text.lines().tuple_windows().filter_map(sphere).collect_vec();
        let between = itertools::iproduct!(&corners, &corners, 0..10).map(|(a, b, k)| a.lerp(b, f64::from(k) / 10.0));
        assert_inside(&spheres, &between.collect_vec(), 0.0);
    }
}

#[test]
fn meshes_are_closed_and_enclose() {
    for (kind, output) in itertools::iproduct!(KINDS, ["a.obj", "a.stl"]) {
        let (folder, points, volume, _) = exported(kind, 0.5, output);
        let mesh: Mesh = folder.load(output, &Default::default()).parts.remove(0).mesh;
        assert!((1.0 - 1e-12..1.1).contains(&(mesh.volume() / volume)), "{kind}");
        for ([a, b, c], point) in itertools::iproduct!(mesh.faces(), &points) {
            assert!((b - a).cross(&(c - a)).dot(&(point - a)) <= 1e-14, "{kind} in {output} misses {point:?}");
        }
    }
}
