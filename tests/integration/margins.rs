//! A negative margin lets the solid stick out, by that much at most.

use fastrand::Rng;
use itertools::iproduct;
use snugfit::{Mesh, Vector};

use crate::cli::Folder;
use crate::models::{cuboid, moved, obj, random_pose};
use crate::oracle::{assert_close, lowest};
use crate::solids::{self, deepest_miss, only_fit};

fn fit(mesh: &Mesh, flags: &str) -> snugfit::Fit {
    only_fit(Folder::with("model.obj", obj(mesh)).report(&format!("fit model.obj {flags}")))
}

#[test]
fn the_room_is_used_and_not_exceeded() {
    let mesh = moved(&solids::ring(), &random_pose(&mut Rng::with_seed(1)));
    for (kind, count) in
        iproduct!(["sphere", "capsule", "cylinder", "box"], ["", "--count 1", "--count 5 --effort 0.3"])
    {
        let flags = format!("--shape {kind} {count}");
        let (whole, loose) = (fit(&mesh, &flags), fit(&mesh, &format!("{flags} --margin -0.1")));
        let miss = deepest_miss(&loose.shapes, &mesh);
        assert!((0.08..=0.1 + 1e-9).contains(&miss), "{flags}: {miss}");
        assert!(!loose.encloses && loose.margin == -0.1 && loose.volume < 0.85 * whole.volume, "{flags}: {loose:?}");
    }
}

#[test]
fn a_cube_gives_up_what_its_corners_allow() {
    let shrunk = fit(&cuboid([1.0; 3]), "--shape box --margin -5%");
    assert_close(shrunk.volume, (2.0 - 0.2 / 3f64.sqrt()).powi(3), 1e-9);
}

#[test]
fn a_margin_thicker_than_the_part_leaves_shapes_that_load() {
    let folder = Folder::with("table.obj", obj(&solids::table()));
    for flags in [
        "--shape all --margin -500%",
        "--shape mixed --count 4 --margin -20%",
        "--shape sphere --tolerance 2% --margin -8%",
    ] {
        let report = folder.report(&format!("fit table.obj {flags} -o table.json"));
        for fit in &report.parts[0].fits {
            assert!(fit.volume > 0.0 && deepest_miss(&fit.shapes, &solids::table()) <= 1e-9 - fit.margin, "{flags}");
        }
        assert!(folder.run("export table.json -o table.xml").ok().stderr.contains("sticks out"));
    }
}

#[test]
fn an_upright_model_still_stands_on_the_floor() {
    for count in ["", "--count 5"] {
        let shapes = fit(&solids::table(), &format!("--shape box --upright --up z --margin -0.01 {count}")).shapes;
        assert!(shapes.iter().map(|shape| lowest(shape, &Vector::z())).fold(1.0, f64::min).abs() < 1e-9, "{shapes:?}");
    }
}
