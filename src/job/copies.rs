//! Parts that are the same in their own frames, such as a robot's two legs, need solving only once.

use foldhash::HashMap;

use crate::scene::Part;

/// For each part, the index of the first that has the same geometry.
pub fn originals(parts: &[&Part]) -> Vec<usize> {
    // A bone's solid depends on the rest of its skin.
    let is_own =
        |part: &Part| part.joint.is_none() && part.primitives.is_empty() && part.other_poses.vertices().is_empty();
    let mut firsts = HashMap::<(&[u8], &[[u32; 3]], &str), usize>::default();
    let original = |index: usize| {
        let part = parts[index];
        let geometry = (bytemuck::cast_slice(part.mesh.vertices()), part.mesh.triangles(), part.inside.name());
        if is_own(part) { *firsts.entry(geometry).or_insert(index) } else { index }
    };
    (0..parts.len()).map(original).collect()
}
