//! The nodes of a grid that a search is for, and the blocks that hold any.

/// Level k has an entry for each block of 2^(k + 1) nodes a side.
pub struct Wanted {
    levels: Vec<(Vec<bool>, [usize; 3])>,
}

fn index(node: [usize; 3], level: usize, [_, ny, nz]: [usize; 3]) -> usize {
    let [x, y, z] = node.map(|at| at >> (level + 1));
    (x * ny + y) * nz + z
}

impl Wanted {
    pub fn new(dimensions: [usize; 3], nodes: impl Iterator<Item = [usize; 3]>) -> Self {
        let depth = dimensions.into_iter().max().unwrap_or(2).next_power_of_two().ilog2() as usize;
        let level = |level: usize| {
            let blocks = dimensions.map(|nodes| nodes.div_ceil(2 << level));
            (vec![false; blocks.iter().product()], blocks)
        };
        let mut levels: Vec<_> = (0..depth).map(level).collect();
        for node in nodes {
            for (level, (marks, blocks)) in levels.iter_mut().enumerate() {
                if std::mem::replace(&mut marks[index(node, level, *blocks)], true) {
                    break;
                }
            }
        }
        Self { levels }
    }

    /// Whether the block of `width` nodes a side, two or more, that starts at `first` holds a wanted one.
    pub fn is_in(&self, first: [usize; 3], width: usize) -> bool {
        let level = width.ilog2() as usize - 1;
        let (marks, blocks) = &self.levels[level];
        marks[index(first, level, *blocks)]
    }
}
