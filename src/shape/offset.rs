//! Growing a hull by a margin, with few new vertices and little more than the margin.
//!
//! A vertex is the hull's farthest point along every direction between the normals of its faces. If each vertex
//! moves by at least the margin along each of those normals, the hull of the moved vertices is that much
//! farther out in every direction. Such a mitre is long at a sharp vertex, which is replaced by a small
//! tetrahedron instead.

use itertools::Itertools;

use super::Hull;
use crate::geom::hull::convex_hull;
use crate::geom::tolerance::SINGLE_PRECISION;
use crate::geom::triangle::{closest_on_segment, normal};
use crate::geom::{Aabb, Point, Vector, middle_of};

/// The corners of a tetrahedron around the unit ball, over √3.
const TETRAHEDRON: [[f64; 3]; 4] = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
/// How far those corners are from the centre. A longer mitre is worse than the tetrahedron.
const MITRE_LIMIT: f64 = 3.0;
/// A face that is narrower than this share of its length has no normal to speak of.
const SLIVER: f64 = 1e-13;

/// A grown hull.
pub struct Offset {
    pub hull: Hull,
    /// No point of it is farther than this from the hull that it was.
    pub reach: f64,
}

impl Hull {
    /// A hull that holds every point within `margin` of this one, and gains no vertices past `most_vertices`.
    ///
    /// It reaches three margins at most, unless the cap keeps a sharp vertex from being blunted. A hull with no
    /// thickness cannot grow without new vertices, and gets them whatever the cap.
    pub(crate) fn offset(&self, margin: f64, most_vertices: usize) -> Offset {
        if margin <= 0.0 {
            return Offset { hull: self.clone(), reach: 0.0 };
        }
        let middle = middle_of(&self.vertices);
        // Scaling keeps the triangles as they are, and is as good for a plump hull or a minute margin.
        let negligible = SINGLE_PRECISION * Aabb::around(self.vertices.iter().copied()).size();
        if let Some(scaled) = self.scaled_out(&middle, margin)
            && scaled.reach <= negligible.max(MITRE_LIMIT * margin)
        {
            return scaled;
        }
        let mitres = self
            .vertices
            .iter()
            .zip(self.normals_by_vertex())
            .map(|(vertex, normals)| (vertex, mitre(&normals, &(vertex - middle))));
        let length = |mitre: &Option<Vector>| mitre.map_or(f64::INFINITY, |mitre| mitre.norm());
        let mut spare = most_vertices.saturating_sub(self.vertices.len());
        let mut points = Vec::new();
        let mut longest = 0.0f64;
        for (vertex, mitre) in mitres.sorted_by(|a, b| length(&b.1).total_cmp(&length(&a.1))) {
            match mitre {
                Some(mitre) if mitre.norm() <= MITRE_LIMIT || spare < 3 => {
                    points.push(vertex + mitre * margin);
                    longest = longest.max(mitre.norm());
                }
                _ => {
                    points.extend(TETRAHEDRON.map(|corner| vertex + Vector::from(corner) * 3f64.sqrt() * margin));
                    longest = longest.max(MITRE_LIMIT);
                    spare = spare.saturating_sub(3);
                }
            }
        }
        // The points are in one plane only if the margin is lost in rounding them.
        let hull = convex_hull(&points).map_or_else(|| self.clone(), |mesh| Self::from_mesh(&mesh));
        Offset { hull, reach: longest * margin }
    }

    /// Scaled about `middle` until the nearest face has moved by `margin`. `None` if it has no thickness.
    fn scaled_out(&self, middle: &Point, margin: f64) -> Option<Offset> {
        let depth = self.planes().map(|(normal, on_plane)| normal.dot(&(on_plane - middle))).reduce(f64::min)?;
        if depth <= 0.0 {
            return None;
        }
        let shift = |vertex: &Point| (vertex - middle) * (margin / depth);
        let vertices = self.vertices.iter().map(|vertex| vertex + shift(vertex)).collect();
        let reach = self.vertices.iter().map(|vertex| shift(vertex).norm()).fold(0.0, f64::max);
        Some(Offset { hull: Self { vertices, triangles: self.triangles.clone() }, reach })
    }

    fn normals_by_vertex(&self) -> Vec<Vec<Vector>> {
        let mut normals = vec![Vec::new(); self.vertices.len()];
        for (corners, face) in self.triangles.iter().zip(self.faces()) {
            let longest_squared = (face[1] - face[0]).norm_squared().max((face[2] - face[0]).norm_squared());
            let Some(normal) = normal(&face).try_normalize(SLIVER * longest_squared) else { continue };
            for &corner in corners {
                normals[corner as usize].push(normal);
            }
        }
        normals
    }
}

/// A short vector that goes at least one unit along each of the unit `normals`, if one is found.
///
/// The shortest lies along the point of their hull that is closest to zero, which Gilbert's walk approaches.
/// That is slow at a knife edge, where `outward`, from within the hull, serves instead.
fn mitre(normals: &[Vector], outward: &Vector) -> Option<Vector> {
    let least_aligned =
        |direction: &Vector| normals.iter().min_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)));
    let mut closest = *normals.first()?;
    let mut directions = vec![*outward];
    for _ in 0..32 {
        closest = closest_on_segment(&closest, least_aligned(&closest)?, &Vector::zeros());
        directions.push(closest);
    }
    let stretched = |direction: Vector| {
        let advance = least_aligned(&direction)?.dot(&direction);
        (advance > 1e-9 * direction.norm()).then(|| direction / advance)
    };
    directions.into_iter().filter_map(stretched).min_by(|a, b| a.norm().total_cmp(&b.norm()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geom::spread_axes;

    #[test]
    fn thin_hulls_grow_by_the_margin_in_every_direction_and_by_little_more() {
        let mut rng = fastrand::Rng::with_seed(7);
        for round in 0..300 {
            let mut random = || Vector::from_fn(|_, _| 2.0 * rng.f64() - 1.0);
            let sides = random().map(|value| 10f64.powf(-5.0 * value.abs()));
            let turn = nalgebra::Rotation3::new(random() * 3.0);
            let points = (0..4 + round % 40).map(|_| turn * random().component_mul(&sides)).collect_vec();
            let hull = Hull::from_mesh(&convex_hull(&points).unwrap());
            let margin = sides.max() * 10f64.powi(-1 - round % 6);
            for most in [usize::MAX, hull.vertices.len(), hull.vertices.len() + 4] {
                let Offset { hull: grown, reach } = hull.offset(margin, most);
                assert!(grown.vertices.len() <= most && (most < usize::MAX || reach <= 3.0 * margin));
                let normals = hull.planes().chain(grown.planes()).map(|(normal, _)| normal);
                for direction in normals.chain(spread_axes(50)).flat_map(|axis| [axis, -axis]) {
                    let height = |hull: &Hull| hull.vertices.iter().map(|v| v.dot(&direction)).fold(f64::MIN, f64::max);
                    let growth = height(&grown) - height(&hull);
                    assert!((0.999 * margin..=1.001 * reach).contains(&growth), "{growth} for {margin}, round {round}");
                }
            }
        }
    }
}
