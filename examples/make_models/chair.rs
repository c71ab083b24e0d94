//! A chair as a game might have it: boards and rods that run into each other. It is y up, in metres.

use nalgebra::Rotation3;
use snugfit::{Cuboid, Cylinder, Point, Pose, Shape, Vector};

use crate::surface::Surface;

fn board(center: [f64; 3], half_extents: [f64; 3], lean: f64) -> Shape {
    let pose = Pose { rotation: Rotation3::new(Vector::x() * lean).into(), translation: center.into() };
    Shape::Box(Cuboid::new(&pose, half_extents.into()))
}

fn rod(from: [f64; 3], to: [f64; 3], radius: f64) -> Shape {
    let (from, to) = (Point::from(from), Point::from(to));
    let along = to - from;
    Shape::Cylinder(Cylinder {
        center: (from + to) / 2.0,
        axis: along.normalize(),
        half_length: along.norm() / 2.0,
        radius,
    })
}

pub fn chair() -> Surface {
    let mut parts = vec![
        board([0.0, 0.44, 0.0], [0.22, 0.018, 0.21], 0.0),
        board([0.0, 0.84, -0.238], [0.22, 0.06, 0.022], -0.15),
        board([0.0, 0.66, -0.211], [0.18, 0.03, 0.008], -0.15),
        rod([-0.18, 0.2, 0.0], [0.18, 0.2, 0.0], 0.009),
    ];
    for x in [-0.18, 0.18] {
        parts.extend([-0.17, 0.17].map(|z| rod([x, 0.0, z], [x, 0.44, z], 0.02)));
        parts.push(rod([x, 0.2, -0.17], [x, 0.2, 0.17], 0.012));
        parts.push(rod([x, 0.44, -0.178], [x, 0.84, -0.238], 0.016));
    }
    let mut chair = Surface::default();
    for mesh in parts.iter().map(|part| part.tessellate()) {
        let indices = chair.add(mesh.vertices().iter().copied());
        chair.triangles.extend(mesh.triangles().iter().map(|corners| corners.map(|corner| indices[corner as usize])));
    }
    chair
}
