//! The shortest way past a few planes.

use super::Vector;

/// The shortest vector that goes at least so far along each of some unit normals, less `slack`, if there is one.
///
/// The limits are taken in turn. Where the answer so far breaks one, the new answer lies in its plane, which leaves a
/// problem of one dimension less (Seidel, 1991).
pub fn shortest(limits: &[(Vector, f64)], slack: f64) -> Option<Vector> {
    let breaks = |push: &Vector, (normal, least): &(Vector, f64)| normal.dot(push) < least - slack / 2.0;
    let mut push = Vector::zeros();
    for (index, first) in limits.iter().enumerate() {
        if !breaks(&push, first) {
            continue;
        }
        push = first.0 * first.1;
        for (index, second) in limits[..index].iter().enumerate() {
            if breaks(&push, second) {
                push = on_line(first, second, &limits[..index], slack / 2.0)?;
            }
        }
    }
    limits.iter().all(|(normal, least)| normal.dot(&push) >= least - slack).then_some(push)
}

/// The same, on the line where the planes of two limits meet. Limits that it cannot meet are left broken.
fn on_line(first: &(Vector, f64), second: &(Vector, f64), others: &[(Vector, f64)], slack: f64) -> Option<Vector> {
    let along = first.0.cross(&second.0).try_normalize(1e-12)?;
    let across = along.cross(&first.0);
    let nearest = first.0 * first.1 + across * (second.1 - first.1 * first.0.dot(&second.0)) / second.0.dot(&across);
    let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
    for (normal, least) in others {
        let (rate, shortfall) = (normal.dot(&along), least - slack - normal.dot(&nearest));
        if rate > 1e-12 {
            low = low.max(shortfall / rate);
        } else if rate < -1e-12 {
            high = high.min(shortfall / rate);
        }
    }
    Some(nearest + along * low.max(0.0).min(high))
}
