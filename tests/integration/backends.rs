//! burn's backends agree, and one that cannot run says so.

use crate::cli::Folder;
use crate::models;

fn folder() -> Folder {
    let points = models::blob(&mut fastrand::Rng::with_seed(1), 16);
    Folder::with("blob.obj", models::obj(&snugfit::Mesh::from_points(points).unwrap()))
}

/// The first steps match closely. Rounding then parts the paths at the costs' kinks, and the polish rejoins them.
#[cfg(any(feature = "ndarray", feature = "wgpu"))]
fn assert_agrees_with_flex(backend: &str) {
    use crate::oracle::assert_close;
    let folder = folder();
    let run = |backend| folder.report(&format!("fit blob.obj --trace --steps 6 --gap 5% --backend {backend}"));
    let [ours, theirs] = ["flex", backend].map(|backend| run(backend).parts.remove(0).fits);
    for (ours, theirs) in ours.iter().zip(&theirs) {
        let starts = |fit: &snugfit::Fit| fit.trace.clone().unwrap().starts;
        for (ours, theirs) in starts(ours).iter().zip(starts(theirs)) {
            assert_close(theirs.cost[0], ours.cost[0], 1e-4);
        }
        assert_close(theirs.volume_after("adam").unwrap(), ours.volume_after("adam").unwrap(), 0.02);
        assert_close(theirs.volume, ours.volume, 1e-3);
    }
    assert_covers_agree(backend);
}

/// Every kind, and every term of a cover's graph.
#[cfg(any(feature = "ndarray", feature = "wgpu"))]
fn assert_covers_agree(backend: &str) {
    use crate::oracle::assert_close;
    let mesh = models::moved(&crate::solids::ring(), &models::random_pose(&mut fastrand::Rng::with_seed(5)));
    let folder = Folder::with("ring.obj", models::obj(&mesh));
    let run =
        |backend| folder.report(&format!("fit ring.obj --count 2 --upright --trace --steps 6 --backend {backend}"));
    let [ours, theirs] = ["flex", backend].map(|backend| run(backend).parts.remove(0).fits);
    for (ours, theirs) in ours.iter().zip(&theirs) {
        crate::solids::assert_covers(backend, &theirs.shapes, &mesh);
        let [our_start, their_start] = [ours, theirs].map(|fit| fit.trace.clone().unwrap().starts.remove(0));
        assert_close(their_start.cost[0], our_start.cost[0], 1e-3);
        assert_close(their_start.gradient_norm[0], our_start.gradient_norm[0], 1e-2);
        assert_close(theirs.volume, ours.volume, 0.1);
    }
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarray_agrees_with_flex() {
    assert_agrees_with_flex("ndarray");
}

#[test]
#[cfg(feature = "wgpu")]
fn wgpu_agrees_with_flex() {
    assert_agrees_with_flex("wgpu");
}

#[test]
#[cfg(all(feature = "wgpu", target_os = "linux"))]
fn wgpu_without_an_adapter_is_a_clear_error() {
    let folder = folder();
    let mut command = folder.command("fit blob.obj --backend wgpu");
    for variable in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
        command.env(variable, folder.path("no-driver.json"));
    }
    crate::cli::Run::of(&mut command).fails(2, &["wgpu", "adapter"]);
}

#[test]
fn a_backend_that_is_not_built_names_its_feature() {
    for (backend, is_built) in [("ndarray", cfg!(feature = "ndarray")), ("wgpu", cfg!(feature = "wgpu"))] {
        if !is_built {
            folder().run(&format!("fit blob.obj --backend {backend}")).fails(2, &[&format!("--features {backend}")]);
        }
    }
}
