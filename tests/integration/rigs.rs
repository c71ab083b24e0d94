//! Skinned characters, split into bones.

use std::f64::consts::FRAC_1_SQRT_2;

use itertools::Itertools;
use nalgebra::Rotation3;
use serde_json::json;
use snugfit::{Point, ReadOptions, Report, Shape, Split, Vector};

use crate::cli::Folder;
use crate::models::{self, Bone, Gltf, chain, skin_of, skinned};
use crate::oracle::{self, assert_inside, assert_same_points};

const ARM: [&str; 3] = ["upper", "lower", "hand"];
const QUARTER_TURN: [f64; 4] = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];
/// glTF stores `f32`.
const SLACK: f64 = 1e-6;

fn fit(gltf: &Gltf, flags: &str) -> Report {
    Folder::with("a.gltf", gltf.text()).report(&format!("fit a.gltf --method pca --shape box {flags}"))
}

/// Each part as `parent>name`.
fn family(report: &Report) -> String {
    report.parts.iter().map(|part| format!("{}>{}", part.parent.as_deref().unwrap_or_default(), part.name)).join(" ")
}

/// The skin of the upper arm, once the elbow has turned about z.
fn upper_skin(angle: f64) -> Vec<Point> {
    let bent = |p: &Point| Rotation3::new(Vector::z() * angle) * (p - Point::y()) + Point::y();
    let skin = skin_of(&chain(&ARM)[0]);
    skin[..4].iter().copied().chain(skin[4..].iter().map(|p| p.lerp(&bent(p), 0.25))).collect()
}

/// Every triangle of the pose shown lies whole in one shape.
#[track_caller]
fn assert_covered(gltf: &Gltf, report: &Report) {
    let whole = ReadOptions { split: Some(Split::None), ..ReadOptions::default() };
    let mesh = Folder::with("a.gltf", gltf.text()).load("a.gltf", &whole).parts.remove(0).mesh;
    for face in mesh.faces() {
        let holds = |part: &snugfit::PartReport| {
            face.iter().all(|corner| oracle::nearest(&part.fits[0].shapes, &part.part_to_world.undo(corner)) <= SLACK)
        };
        assert!(report.parts.iter().any(holds), "{face:?} is not covered");
    }
}

#[test]
fn each_bone_covers_its_skin_in_the_bind_pose_and_the_pose_shown() {
    let mut gltf = skinned(&chain(&ARM));
    gltf.json["nodes"][1]["rotation"] = json!(QUARTER_TURN);
    let report = fit(&gltf, "");
    assert_eq!(family(&report), ">upper upper>lower lower>hand");
    assert_covered(&gltf, &report);
    assert_inside(&report.parts[0].fits[0].shapes, &upper_skin(90f64.to_radians()), SLACK);
    assert_same_points(&[report.parts[2].part_to_world.translation], &[Point::new(-1.0, 1.0, 0.0)], SLACK);
    for (index, (part, bone)) in report.parts.iter().zip(chain(&ARM)).enumerate() {
        assert_eq!((part.node, part.joint, part.triangles), (Some(index), Some(index), 12));
        assert_inside(&part.fits[0].shapes, &skin_of(&bone).iter().map(|p| p - bone.2).collect_vec(), SLACK);
    }
}

#[test]
fn an_armature_may_be_scaled_turned_and_mirrored() {
    for scale in [[0.01f64; 3], [-2.0, 2.0, 2.0], [1.0, 3.0, 0.5]] {
        let mut gltf = skinned(&chain(&ARM));
        gltf.push("nodes", json!({ "children": [0], "scale": scale, "rotation": [0.1, 0.3, 0.3, 0.9] }));
        let report = fit(&gltf, "");
        assert_covered(&gltf, &report);
        report.parts.iter().for_each(|part| part.part_to_world.check().unwrap());
        let size = report.parts[2].max.y - report.parts[2].min.y;
        oracle::assert_close(size, scale[1], 1e-5);
    }
}

#[test]
fn a_prop_goes_with_its_bone_and_loose_scenery_stands_alone() {
    let mut gltf = skinned(&chain(&ARM));
    let primitive = gltf.primitive(&models::bar());
    let sword = gltf.node(primitive.clone(), json!({ "name": "sword", "translation": [0, 2, 0] }));
    gltf.json["nodes"][2]["children"] = json!([sword]);
    gltf.node(primitive, json!({ "name": "floor", "translation": [0, -3, 0] }));
    let report = fit(&gltf, "");
    assert_eq!(family(&report), ">upper upper>lower lower>hand >floor");
    assert_eq!(report.parts[2].triangles, 24);
    assert_covered(&gltf, &report);
}

#[test]
fn names_are_made_unique_and_tiny_bones_merge() {
    let mut bones = chain(&["arm", "arm", "", "tip"]);
    bones[3].3 = bones[3].2 + Vector::y() * 0.01;
    let gltf = skinned(&bones);
    let report = fit(&gltf, "");
    assert_eq!(family(&report), ">arm arm>arm_2 arm_2>node_2");
    assert_covered(&gltf, &report);
}

#[test]
fn patterns_fold_bones_and_lose_no_skin() {
    let gltf = skinned(&chain(&ARM));
    for (flags, expected) in [
        ("--exclude LOW*", ">upper upper>hand"),
        ("--exclude upper", ">lower lower>hand"),
        ("--include l?wer", ">lower"),
        ("--exclude * --include hand,upper", ">upper upper>hand"),
    ] {
        let report = fit(&gltf, flags);
        assert_eq!(family(&report), expected);
        assert_covered(&gltf, &report);
    }
    Folder::with("a.gltf", gltf.text()).run("fit a.gltf --include leg").fails(1, &["no bone"]);
}

/// 15 bodies, and fingers, twist and face bones.
fn humanoid() -> Vec<Bone> {
    let mut bones = chain(&["Hips", "Spine", "Head"]);
    let mut add = |name: String, parent: usize, offset: Vector, along: Vector| {
        let from = bones[parent].2 + offset;
        bones.push((name, Some(parent), from, from + along));
        bones.len() - 1
    };
    for (side, out) in [("Left", Vector::x()), ("Right", -Vector::x())] {
        let (down, up) = (-Vector::y(), Vector::y());
        let arm = add(format!("{side}Arm"), 1, up + out * 0.2, out);
        let forearm = add(format!("{side}ForeArm"), arm, out, out);
        add(format!("{side}ForeArmTwist"), forearm, out * 0.3, out * 0.7);
        let hand = add(format!("{side}Hand"), forearm, out, out * 0.6);
        for finger in ["Thumb", "Index", "Middle", "Ring", "Pinky"] {
            (1..=3).fold(hand, |parent, k| add(format!("{side}Hand{finger}{k}"), parent, out * 0.15, out * 0.15));
        }
        let thigh = add(format!("{side}UpLeg"), 0, out * 0.2, down);
        let shin = add(format!("{side}Leg"), thigh, down, down);
        add(format!("{side}Foot"), shin, down, Vector::z() * 0.7);
        add(format!("{side}Eye"), 2, up * 0.5 + out * 0.1, Vector::z() * 0.2);
    }
    bones
}

#[test]
fn a_ragdoll_keeps_the_limbs_and_folds_the_details() {
    let gltf = skinned(&humanoid());
    let report = fit(&gltf, "--ragdoll");
    let limbs = itertools::iproduct!(["Left", "Right"], ["Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"]);
    let expected = limbs.map(|(side, limb)| format!("{side}{limb}")).chain(["Hips", "Spine", "Head"].map(String::from));
    assert_eq!(
        report.parts.iter().map(|part| part.name.clone()).sorted().collect_vec(),
        expected.sorted().collect_vec()
    );
    assert_covered(&gltf, &report);
    assert!(family(&fit(&gltf, "--ragdoll --include LeftHandThumb1")).contains("LeftHand>LeftHandThumb1"));
}

#[test]
fn a_ragdoll_needs_no_telling_names() {
    let mut bones = humanoid();
    bones.iter_mut().for_each(|bone| bone.0.clear());
    for gltf in [skinned(&bones), skinned(&chain(&["segment"; 60]))] {
        let report = fit(&gltf, "--ragdoll");
        assert!((11..=20).contains(&report.parts.len()), "{}", family(&report));
        assert_covered(&gltf, &report);
    }
}

#[test]
fn colliders_hold_through_a_clip() {
    let mut gltf = skinned(&chain(&ARM));
    let (input, output) = (gltf.floats(1, [0.0, 1.0]), gltf.floats(4, [[0.0, 0.0, 0.0, 1.0], QUARTER_TURN].concat()));
    let channel = json!({ "sampler": 0, "target": { "node": 1, "path": "rotation" } });
    gltf.push("animations", json!({ "samplers": [{ "input": input, "output": output }], "channels": [channel] }));
    let posed = [0.0, 30.0, 60.0, 90.0].map(f64::to_radians).map(upper_skin).concat();
    let shapes = |flags| fit(&gltf, flags).parts.remove(0).fits.remove(0).shapes;
    assert_inside(&shapes("--animations"), &posed, SLACK);
    let still = shapes("");
    assert!(posed.iter().any(|point| oracle::nearest(&still, point) > 0.01));
}

#[test]
fn a_capsule_can_stay_along_its_bone() {
    let mut bones = chain(&ARM);
    bones[0].3.x = 0.5;
    let gltf = skinned(&bones);
    let report = Folder::with("a.gltf", gltf.text()).report("fit a.gltf --method along-bone --shape capsule");
    assert_covered(&gltf, &report);
    let Shape::Capsule(capsule) = &report.parts[0].fits[0].shapes[0] else { panic!("{report:?}") };
    assert!((capsule.b - capsule.a).normalize().y.abs() > 1.0 - 1e-12);
}
