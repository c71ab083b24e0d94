//! A skeleton, its skin and its postures, as a file gives them.

use foldhash::HashMap;

use crate::geom::{Affine, Point};

/// A node of the file.
pub struct Bone {
    pub name: String,
    pub parent: Option<usize>,
    /// Its index among a skin's joints, if it is one.
    pub joint: Option<usize>,
}

/// The character at one moment.
#[derive(Default)]
pub struct Posture {
    /// Of each bone.
    pub worlds: Vec<Affine>,
    /// In the world.
    pub vertices: Vec<Point>,
}

#[derive(Default)]
pub struct Rig {
    pub bones: Vec<Bone>,
    pub triangles: Vec<[u32; 3]>,
    /// For each vertex, the bones that move it, with their weights.
    pub influences: Vec<Vec<(usize, f64)>>,
    /// For each vertex that is skinned, its skin and where it is in the bind pose.
    pub rest: Vec<Option<(usize, Point)>>,
    /// For each skin, from the bind pose to each of its bones.
    pub inverse_binds: Vec<HashMap<usize, Affine>>,
    /// The pose that the file shows.
    pub shown: Posture,
    /// Sampled from its clips.
    pub frames: Vec<Posture>,
}

impl Rig {
    /// Where a bone's joint is in the pose shown.
    pub fn position(&self, bone: usize) -> Point {
        self.shown.worlds[bone].column(3).xyz()
    }
}
