//! Distance grids: their nodes, look-ups, and files.

use std::io::{Cursor, Read, Write};

use base64::Engine;
use fastrand::Rng;
use itertools::{Itertools, iproduct};
use serde_json::json;
use snugfit::query::Ray;
use snugfit::sdf::Baker;
use snugfit::write::{GridFormat, render_field};
use snugfit::{Capsule, Control, Error, Field, Grid, Inside, Mesh, Point, Pose, SdfOptions, Shape, Vector};

use crate::cli::{Folder, json_lines};
use crate::models::{self, cuboid, moved, obj, random_point, random_pose, scene};
use crate::oracle::to_segment;
use crate::solids::{self, ell, mapped, points_in, to_surface, winding};

fn options(resolution: usize) -> SdfOptions {
    SdfOptions { resolution, gradient: true }
}

fn bake(mesh: &Mesh, resolution: usize) -> Grid {
    let mut scene = scene(mesh.clone());
    scene.parts[0].inside = Inside::Filled;
    snugfit::sdf(&scene, &options(resolution)).unwrap().parts().next().unwrap().2.clone()
}

/// In the order of [`Grid::distances`].
fn nodes(grid: &Grid) -> Vec<Point> {
    let [nx, ny, nz] = grid.dimensions();
    let node = |(x, y, z)| grid.origin() + Vector::new(x as f64, y as f64, z as f64) * grid.spacing();
    iproduct!(0..nx, 0..ny, 0..nz).map(node).collect()
}

/// Just past a power of two, so that the search has partial blocks, and blocks with tasks of their own.
const RESOLUTION: usize = 17;

#[track_caller]
fn assert_exact(name: &str, mesh: &Mesh) {
    assert_exact_to(name, mesh, mesh);
}

/// `bare` is what of the mesh is not buried.
#[track_caller]
fn assert_exact_to(name: &str, mesh: &Mesh, bare: &Mesh) {
    let grid = bake(mesh, RESOLUTION);
    assert_eq!(grid.dimensions().into_iter().max(), Some(RESOLUTION), "{name}");
    let slack = 1e-5 * grid.bounds().size();
    for (node, &found, gradient) in itertools::izip!(nodes(&grid), grid.distances(), grid.gradients().unwrap()) {
        let (found, expected, turns) = (f64::from(found), to_surface(bare, &node), winding(mesh, &node).abs());
        assert!((found.abs() - expected).abs() <= slack, "{name}: {found} at {node:?}, not {expected}");
        if expected > slack && (turns - 0.5).abs() > 1e-3 {
            assert_eq!(found < 0.0, turns > 0.5, "{name}: {found} at {node:?}, where the winding number is {turns}");
        }
        let gradient = Vector::from(gradient.map(f64::from));
        assert!((gradient.norm() - 1.0).abs() < 1e-5, "{name}: {gradient:?} at {node:?}");
        assert!(to_surface(bare, &(node - gradient * found)) <= slack, "{name}: {gradient:?} at {node:?}");
    }
}

#[test]
fn closed_meshes_are_exact_at_every_node() {
    let tilted = moved(&ell(), &random_pose(&mut Rng::with_seed(1)));
    assert_exact("nodes on faces", &ell());
    assert_exact("ring", &solids::ring());
    assert_exact("hollow", &solids::hollow());
    assert_exact("far off", &mapped(&tilted, |point| point.add_scalar(1e8)));
    assert_exact("tiny", &mapped(&tilted, |point| point * 1e-12));
}

#[test]
fn untidy_meshes_are_exact_at_every_node() {
    let pose = random_pose(&mut Rng::with_seed(2));
    assert_exact("open", &moved(&solids::open_ell(), &pose));
    assert_exact("gutter", &solids::without(&solids::ring(), |point| point.z > 0.1));
    assert_exact("inside out", &solids::inside_out(&ell()));
    assert_exact("T-junctions", &solids::with_t_junctions(&moved(&ell(), &pose)));
}

#[test]
fn buried_faces_are_no_surface() {
    let at = |half, x, y| moved(&cuboid(half), &Pose::at(Vector::new(x, y, 0.0)));
    let (along_x, along_y) = (at([1.0, 0.5, 0.5], 1.0, 0.5), at([0.5, 1.0, 0.5], 0.5, 1.0));
    let pieces = [
        ("overlapping", vec![along_x.clone(), along_y]),
        ("touching", vec![along_x, at([0.5; 3], 0.5, 1.5)]),
        ("nested", vec![ell(), at([0.3; 3], 0.6, 0.6)]),
        ("an open box within", vec![ell(), solids::without(&at([0.3; 3], 0.6, 0.6), |p| p.z < 0.0 || p.x < 0.5)]),
    ];
    for ((name, meshes), pose) in iproduct!(pieces, [Pose::default(), random_pose(&mut Rng::with_seed(6))]) {
        let mesh = moved(&solids::joined(&meshes), &pose);
        assert_exact_to(name, &mesh, &moved(&ell(), &pose));
    }
}

#[test]
fn slivers_and_degenerate_triangles_are_exact_at_every_node() {
    let mut rng = Rng::with_seed(3);
    let triangle = |width: f64| {
        let [a, b, off] = [(); 3].map(|()| random_point(&mut rng));
        [a, b, a.lerp(&b, 2.0 * rng.f64() - 0.5) + off * width, a, a, b, b + off / 2.0, b + off / 2.0, b + off / 2.0]
    };
    let vertices = [1.0, 1e-2, 1e-4, 1e-6, 1e-7, 1e-10, 0.0].into_iter().flat_map(triangle).collect_vec();
    let triangles = (0..vertices.len() as u32).tuples().map(|(a, b, c)| [a, b, c]).collect();
    assert_exact("soup", &Mesh::new(vertices, triangles).unwrap());
}

#[test]
fn point_clouds_are_exact_at_every_node() {
    for (name, points) in models::awkward_clouds(&mut Rng::with_seed(4)) {
        assert_exact(name, &Mesh::from_points(points).unwrap());
    }
}

const HALF: [f64; 3] = [1.0, 0.75, 0.5];

fn to_block(point: &Point) -> f64 {
    crate::oracle::distance(&Shape::Box(snugfit::Cuboid::new(&Pose::default(), HALF.into())), point)
}

#[test]
fn look_ups_follow_the_truth_inside_and_outside_the_grid() {
    for gradient in [false, true] {
        let field = snugfit::sdf(&scene(cuboid(HALF)), &SdfOptions { resolution: 20, gradient }).unwrap();
        let grid = field.parts().next().unwrap().2;
        for (node, &stored) in nodes(grid).iter().zip(grid.distances()).step_by(7) {
            assert!((grid.sample(node).distance - f64::from(stored)).abs() < 1e-6, "{node:?}");
        }
        let points = [0.0, 1.0, 100.0].map(|margin| points_in(&grid.bounds().grown(margin), 200)).concat();
        for (point, sample) in points.iter().zip(grid.sample_all(&points)) {
            assert_eq!(sample, grid.sample(point));
            assert!((sample.distance - to_block(point)).abs() < 0.6 * grid.spacing(), "{sample:?} at {point:?}");
            assert!((field.sample(point).unwrap().1.distance - to_block(point)).abs() < 0.6 * grid.spacing());
            assert!((sample.gradient.norm() - 1.0).abs() < 1e-9);
            if sample.distance > 0.0 {
                assert!(to_block(&(point - sample.gradient * sample.distance)).abs() < grid.spacing(), "{point:?}");
            }
        }
    }
}

#[test]
fn baking_again_equals_a_fresh_bake() {
    let welded = solids::open_ell();
    let cloud = Mesh::from_points(welded.vertices().into()).unwrap();
    // The last has a vertex for each corner, so moving them one by one tears it open.
    for mesh in [solids::ring(), welded, cloud, solids::with_t_junctions(&ell())] {
        let (mut rng, mut baker) = (Rng::with_seed(5), Baker::new(&mesh).unwrap());
        let mut grid = Grid::around(&mesh.bounds().grown(0.3), &options(12)).unwrap();
        for shake in [0.0, 0.1, 0.0] {
            let bend = |p: &Point| Point::new(p.x, p.y * 0.9, p.z + 0.1 * p.x * p.x) + random_point(&mut rng) * shake;
            let vertices = mesh.vertices().iter().map(bend).collect_vec();
            baker.set_vertices(&vertices).and_then(|()| baker.bake(&mut grid)).unwrap();
            let mut fresh = Grid::around(&mesh.bounds().grown(0.3), &options(12)).unwrap();
            Baker::new(&Mesh::new(vertices, mesh.triangles().into()).unwrap()).unwrap().bake(&mut fresh).unwrap();
            assert!(grid == fresh, "shaken by {shake}");
        }
        assert!(baker.set_vertices(&mesh.vertices()[1..]).is_err());
        assert!(baker.set_vertices(&vec![Point::repeat(f64::NAN); mesh.vertices().len()]).is_err());
    }
}

#[test]
fn limbs_have_no_wall_or_gap_where_they_meet() {
    // One closed tube along y, whose rings belong to two bones.
    let mut gltf = models::skinned(&models::chain(&["upper", "lower"]));
    let ring = |y: f64| {
        [[-1, -1], [-1, 1], [1, 1], [1, -1]].map(|[x, z]| Point::new(0.25 * f64::from(x), y, 0.25 * f64::from(z)))
    };
    let quad = |a: u32, b: u32, c: u32, d: u32| [[a, b, c], [a, c, d]];
    let sides = iproduct!(0..4, 0..4)
        .map(|(i, k)| quad(4 * i + k, 4 * i + (k + 1) % 4, 4 * i + 4 + (k + 1) % 4, 4 * i + 4 + k));
    let triangles = sides.chain([quad(3, 2, 1, 0), quad(16, 17, 18, 19)]).flatten().collect();
    let tube = Mesh::new([0.0, 0.5, 1.0, 1.5, 2.0].map(ring).concat(), triangles).unwrap();
    let mut primitive = gltf.primitive(&tube);
    primitive["attributes"]["JOINTS_0"] = gltf.integers(4, (0..20).flat_map(|k| [k / 12, 0, 0, 0])).into();
    primitive["attributes"]["WEIGHTS_0"] = gltf.floats(4, [1.0, 0.0, 0.0, 0.0].repeat(20)).into();
    gltf.json["nodes"].as_array_mut().unwrap().truncate(2);
    gltf.node(primitive, json!({ "skin": 0 }));

    let scene = Folder::with("arm.gltf", gltf.text()).load("arm.gltf", &Default::default());
    let field = snugfit::sdf(&scene, &options(16)).unwrap();
    assert_eq!(field.parts().len(), 2);
    for y in (30..=170).map(|step| f64::from(step) / 100.0) {
        for (x, expected) in [(0.15, -0.1), (0.3, 0.05)] {
            let (_, sample) = field.sample(&Point::new(x, y, 0.0)).unwrap();
            assert!((sample.distance - expected).abs() < 0.01 && sample.gradient.x > 0.9, "{sample:?} at {x}, {y}");
        }
    }
}

fn posed_block(pose: Pose) -> Field {
    Field::new(vec![("block".into(), pose, bake(&cuboid(HALF), 20))])
}

#[test]
fn points_spheres_and_chains_are_pushed_out() {
    let mut rng = Rng::with_seed(6);
    let pose = random_pose(&mut rng);
    let field = posed_block(pose);
    for (radius, _) in iproduct!([0.0, 0.1, 0.5], 0..30) {
        let start = random_point(&mut rng) * 1.5;
        let mut bead = [pose.apply(&start)];
        let was_moved = field.push_out(&mut bead, radius);
        let clearance = to_block(&pose.undo(&bead[0])) - radius;
        assert!(clearance > -0.05 && (!was_moved || clearance < 0.05), "{start:?}, {radius}: {clearance}");
        assert_eq!(was_moved, bead[0] != pose.apply(&start));
    }
    let mut middle = [pose.translation];
    assert!(field.push_out(&mut middle, 0.0) && to_block(&pose.undo(&middle[0])) > -0.01);
    // Both ends are clear, and the link between them is not.
    let mut chain = [-2.0, 2.0].map(|x| pose.apply(&Point::new(x, 0.1, 0.4)));
    assert!(field.push_out(&mut chain, 0.1));
    assert!((0..=40).all(|k| to_block(&pose.undo(&chain[0].lerp(&chain[1], f64::from(k) / 40.0))) > 0.07), "{chain:?}");
    assert!(!field.push_out(&mut [], 0.1));
}

#[test]
fn a_posed_field_answers_capsules_and_rays() {
    let (mut field, pose) = (posed_block(Pose::default()), random_pose(&mut Rng::with_seed(7)));
    field.set_poses([("block", pose)]).unwrap();
    let (a, b) = (pose.apply(&Point::new(-3.0, 0.0, 0.8)), pose.apply(&Point::new(3.0, 0.0, 0.8)));
    let (_, found) = field.contact(&Shape::Capsule(Capsule { a, b, radius: 0.1 })).unwrap().unwrap();
    assert!((found.distance - 0.2).abs() < 1e-3 && (to_segment(&a, &b, &found.point) - 0.3).abs() < 1e-3, "{found:?}");

    let down = pose.rotation * -Vector::z();
    let t = |height: f64, direction| {
        field.cast(&Ray { origin: pose.apply(&(Point::z() * height)), direction }).map(|hit| hit.1.t)
    };
    assert!((t(1e6, down * 2.0).unwrap() - (1e6 - 0.5) / 2.0).abs() < 1e-3);
    assert_eq!([t(0.1, down), t(0.55, -down), t(5.0, -down)], [Some(0.0), None, None]);
    // Rays that go nowhere must still end.
    assert_eq!([t(0.55, Vector::zeros()), t(f64::NAN, down)], [None, None]);
}

fn two_parts(names: [&str; 2]) -> Field {
    let mut rng = Rng::with_seed(8);
    let part = |(name, mesh): (&str, Mesh)| (name.into(), random_pose(&mut rng), bake(&mesh, 6));
    Field::new(names.into_iter().zip([ell(), cuboid(HALF)]).map(part).collect())
}

#[test]
fn npz_files_come_back_as_they_were() {
    for field in [two_parts(["upper arm", "größe"]), posed_block(Pose::at(Vector::x())), posed_block(Pose::default())]
    {
        assert!(Field::from_npz(&field.to_npz().unwrap(), "block").unwrap().parts().eq(field.parts()));
    }
}

#[test]
fn part_names_never_become_paths() {
    let long = "n".repeat(70_000);
    for names in [["../up", "/root"], ["..", ""], ["a/b", "a_b"], ["C:\\x", "\0\n"], ["same", "Same"], [&long, "b"]] {
        let field = two_parts(names);
        let bytes = field.to_npz().unwrap();
        assert!(Field::from_npz(&bytes, "").unwrap().parts().eq(field.parts()));
        let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
        for index in 0..archive.len() {
            let entry = archive.by_index(index).unwrap().name_raw().to_vec();
            let (folder, _) = str::from_utf8(&entry).unwrap().rsplit_once('/').unwrap();
            assert!(!folder.contains(['/', '\\', ':', '\0']) && !folder.trim_matches('.').is_empty());
        }
        let files = render_field(&field, "out/grid.vti".as_ref(), GridFormat::Vti).unwrap().files;
        assert!(files.iter().all(|(path, _)| path.parent() == Some("out".as_ref()) && path.as_os_str().len() < 255));
        assert_ne!(files[0].0.to_str().unwrap().to_lowercase(), files[1].0.to_str().unwrap().to_lowercase());
    }
}

/// `npz` with the array `name` dropped, replaced or added.
fn with_array(npz: &[u8], name: &str, contents: Option<Vec<u8>>) -> Vec<u8> {
    let (mut from, mut to) =
        (zip::ZipArchive::new(Cursor::new(npz)).unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    let mut kept = |name: &'static str| {
        let mut bytes = Vec::new();
        from.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
        (name, bytes)
    };
    let others =
        ["distance", "origin", "spacing", "gradient"].into_iter().filter(|&other| other != name).map(&mut kept);
    for (name, bytes) in others.collect_vec().into_iter().chain(contents.map(|bytes| (name, bytes))) {
        to.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        to.write_all(&bytes).unwrap();
    }
    to.finish().unwrap().into_inner()
}

fn npy(kind: &str, shape: &str, data: &[u8]) -> Option<Vec<u8>> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}}}\n");
    Some([b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat())
}

#[test]
fn damaged_npz_files_are_refused() {
    let field = Field::new(vec![("block".into(), Pose::default(), bake(&cuboid(HALF), 4))]);
    let npz = field.to_npz().unwrap();
    let nested = format!("{}{}", "[".repeat(30_000), "]".repeat(30_000));
    for (name, contents) in [
        ("distance", None),
        ("spacing", None),
        ("spacing", npy("<f8", "()", &0f64.to_le_bytes())),
        ("spacing", npy("<f8", "()", &f64::NAN.to_le_bytes())),
        ("origin", npy("<f8", "(2,)", &[0; 16])),
        ("distance", npy("<f4", "(1, 8, 8)", &[0; 256])),
        ("distance", npy("<f4", "(4, 4, 4)", &[0xff; 256])),
        ("distance", npy("<f4", "(4000, 4000, 4000)", &[0; 256])),
        ("distance", npy("<f4", "(4294967296, 4294967296, 4294967296)", &[])),
        ("distance", npy("<f4", &nested, &[])),
        ("distance", npy("|O", "(4, 4, 4)", &[0; 256])),
        ("gradient", npy("<f4", "(5, 3)", &[0; 60])),
        ("part_to_world", npy("<f8", "(4, 4)", &[0; 128])),
    ] {
        assert!(Field::from_npz(&with_array(&npz, name, contents), "block").is_err(), "{name}");
    }
    let annotated = with_array(&npz, "max_distance", npy("<f8", "()", &[0; 8]));
    assert!(Field::from_npz(&annotated, "block").unwrap().parts().eq(field.parts()));

    for at in (0..npz.len()).step_by(13) {
        assert!(Field::from_npz(&npz[..at], "block").is_err());
        let mut flipped = npz.clone();
        flipped[at] ^= 4;
        // Some bytes of an archive, such as dates, mean nothing here.
        let distances = |field: &Field| field.parts().flat_map(|part| part.2.distances().to_vec()).collect_vec();
        assert!(
            Field::from_npz(&flipped, "block").ok().is_none_or(|read| distances(&read) == distances(&field)),
            "{at}"
        );
    }
}

fn floats(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect()
}

#[test]
fn vti_files_lie_in_the_world_with_x_fastest() {
    let pose = random_pose(&mut Rng::with_seed(9));
    let (field, mesh) = (Field::new(vec![("ell".into(), pose, bake(&ell(), 7))]), moved(&ell(), &pose));
    let bytes = render_field(&field, "ell.vti".as_ref(), GridFormat::Vti).unwrap().files.remove(0).1;
    let document = roxmltree::Document::parse(std::str::from_utf8(&bytes).unwrap()).unwrap();
    let image = document.descendants().find(|node| node.has_tag_name("ImageData")).unwrap();
    let numbers =
        |name| image.attribute(name).unwrap().split(' ').map(|word| word.parse().unwrap()).collect::<Vec<f64>>();
    let [distances, gradients] = ["distance", "gradient"].map(|name| {
        let text = image.descendants().find(|node| node.attribute("Name") == Some(name)).unwrap().text().unwrap();
        let bytes = base64::prelude::BASE64_STANDARD.decode(text).unwrap();
        assert_eq!(bytes[..8], (bytes.len() as u64 - 8).to_le_bytes());
        floats(&bytes[8..])
    });
    let axes = snugfit::Matrix::from_row_slice(&numbers("Direction")) * numbers("Spacing")[0];
    let [x, y, z] = [1, 3, 5].map(|k| (0..=numbers("WholeExtent")[k] as u32).map(f64::from));
    for ((z, y, x), (distance, gradient)) in iproduct!(z, y, x).zip_eq(distances.iter().zip_eq(gradients.chunks(3))) {
        let node = Point::from_row_slice(&numbers("Origin")) + axes * Vector::new(x, y, z);
        assert!((distance.abs() - to_surface(&mesh, &node)).abs() < 1e-5);
        assert!(to_surface(&mesh, &(node - Vector::from_row_slice(gradient) * *distance)) < 1e-5);
    }
}

#[test]
fn vf_files_are_mirrored_and_measured_in_their_longest_side() {
    let field = snugfit::sdf(&scene(ell()), &options(7)).unwrap();
    let grid = field.parts().next().unwrap().2;
    let bytes = render_field(&field, "ell.vf".as_ref(), GridFormat::Vf).unwrap().files.remove(0).1;
    let [nx, ny, nz] = [4, 6, 8].map(|at| u16::from_le_bytes([bytes[at], bytes[at + 1]]));
    assert_eq!((&bytes[..4], [nx, ny, nz].map(usize::from)), (&b"VF_F"[..], grid.dimensions()));
    for ((z, y, x), value) in iproduct!(0..nz, 0..ny, (0..nx).rev()).zip_eq(floats(&bytes[10..])) {
        let node = grid.origin() + Vector::from([x, y, z].map(f64::from)) * grid.spacing();
        assert!((value.abs() * 7.0 * grid.spacing() - to_surface(&ell(), &node)).abs() < 1e-5);
    }
}

#[test]
fn the_program_bakes_draws_and_queries_a_grid() {
    let folder = Folder::with("block.obj", obj(&cuboid(HALF)));
    let picture = if cfg!(debug_assertions) { "" } else { "--preview block.png" };
    let run = folder.run(&format!("sdf block.obj --resolution 12 -o block.npz --json {picture}")).ok();
    assert_eq!(json_lines(&run.stdout)[0]["parts"][0]["nodes"][0], 12);
    assert!(picture.is_empty() || folder.bytes("block.png").starts_with(b"\x89PNG"));
    let probe = json!({ "type": "sphere", "center": [0, 0, 2], "radius": 0.5 }).to_string();
    let answer = json_lines(&folder.run_with_input("query block.npz --json", &probe).ok().stdout).remove(0);
    assert!(answer["part"] == "block" && (answer["distance"].as_f64().unwrap() - 1.0).abs() < 1e-5, "{answer}");
    let probe = json!({ "type": "cylinder", "center": [0, 0, 2], "axis": [0, 0, 1], "half_length": 1, "radius": 1 });
    folder.run_with_input("query block.npz", &probe.to_string()).fails(1, &["line 1", "cylinder"]);
    folder.write("bad.npz", "PK");
    folder.run("query bad.npz").fails(1, &["bad.npz"]);
}

#[test]
fn resolutions_out_of_range_are_refused() {
    let folder = Folder::with("cube.obj", obj(&cuboid([1.0; 3])));
    for resolution in [0, 3, 4097] {
        folder.run(&format!("sdf cube.obj --resolution {resolution} -o cube.npz")).fails(2, &["resolution"]);
    }
    for flags in ["--resolution 4096", "--resolution 513 --gradient"] {
        folder.run(&format!("sdf cube.obj {flags} -o cube.npz")).fails(1, &["resolution", "2 GiB"]);
    }
    folder.run("sdf cube.obj -o cube.txt").fails(2, &[".npz"]);
    assert!(!folder.path("cube.npz").exists());
}

#[test]
fn a_bake_can_be_cancelled() {
    let control = Control::default();
    control.cancel();
    assert!(matches!(snugfit::sdf::bake(&scene(ell()), &options(32), &control), Err(Error::Cancelled)));
}
