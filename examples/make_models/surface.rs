//! Triangle surfaces stitched from rings of vertices.

use std::f64::consts::TAU;

use snugfit::Point;

/// A radius and a height.
pub type Station = (f64, f64);

#[derive(Default)]
pub struct Surface {
    pub vertices: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
}

impl Surface {
    /// Adds vertices and returns their indices.
    pub fn add(&mut self, points: impl IntoIterator<Item = Point>) -> Vec<u32> {
        let first = self.vertices.len() as u32;
        self.vertices.extend(points);
        (first..self.vertices.len() as u32).collect()
    }

    /// Joins two rings of equal length. Faces point outward if both run anticlockwise as seen from beyond `to`.
    pub fn stitch(&mut self, from: &[u32], to: &[u32]) {
        for i in 0..from.len() {
            let j = (i + 1) % from.len();
            let halves = [[from[i], from[j], to[j]], [from[i], to[j], to[i]]];
            self.triangles.extend(halves.into_iter().filter(|[a, b, c]| a != b && b != c));
        }
    }

    /// Revolves `profile` about z, moves it by `place`, and returns its rings. A radius of zero closes an end.
    pub fn lathe(&mut self, profile: &[Station], segments: usize, place: impl Fn(Point) -> Point) -> Vec<Vec<u32>> {
        let ring = |&(radius, height): &Station| {
            let count = if radius == 0.0 { 1 } else { segments };
            let angles = (0..count).map(|i| TAU * i as f64 / segments as f64);
            self.add(angles.map(|angle| place(Point::new(radius * angle.cos(), radius * angle.sin(), height))))
                .repeat(segments / count)
        };
        let rings: Vec<_> = profile.iter().map(ring).collect();
        rings.windows(2).for_each(|pair| self.stitch(&pair[0], &pair[1]));
        rings
    }

    pub fn obj(&self) -> String {
        let vertices = self.vertices.iter().map(|p| format!("v {:.5} {:.5} {:.5}\n", p.x, p.y, p.z));
        let faces = self.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
        vertices.chain(faces).collect()
    }

    pub fn stl(&self) -> Vec<u8> {
        let mut bytes = vec![0; 80];
        bytes.extend((self.triangles.len() as u32).to_le_bytes());
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|index| self.vertices[index as usize]);
            let normal = (b - a).cross(&(c - a)).normalize();
            bytes.extend([normal, a, b, c].iter().flatten().flat_map(|&value| (value as f32).to_le_bytes()));
            bytes.extend([0; 2]);
        }
        bytes
    }
}

/// One round of Chaikin's corner cutting, with the ends kept.
pub fn rounded(profile: &[Station]) -> Vec<Station> {
    let toward = |a: Station, b: Station| (0.75 * a.0 + 0.25 * b.0, 0.75 * a.1 + 0.25 * b.1);
    let mut cut: Vec<_> = profile.windows(2).flat_map(|w| [toward(w[0], w[1]), toward(w[1], w[0])]).collect();
    let last = cut.len() - 1;
    (cut[0], cut[last]) = (profile[0], profile[profile.len() - 1]);
    cut
}
