//! A bounding volume hierarchy over anything that has bounds.

use super::{Aabb, Point};

const LEAF_ITEMS: usize = 4;
const PARALLEL_ITEMS: usize = 4096;

/// A balanced binary tree in preorder. A subtree of n leaves has 2n − 1 nodes, n / 2 of them on its left.
#[derive(Clone, Debug)]
pub struct Bvh {
    nodes: Vec<Aabb>,
    /// The items of each leaf in turn.
    order: Vec<u32>,
}

impl Bvh {
    pub fn new(count: usize, bounds: impl Fn(usize) -> Aabb + Sync) -> Self {
        let mut centers: Vec<(Point, u32)> = (0..count).map(|item| (bounds(item).center(), item as u32)).collect();
        arrange(&mut centers);
        let nodes = vec![Aabb::EMPTY; (2 * count.div_ceil(LEAF_ITEMS)).saturating_sub(1)];
        let mut tree = Self { nodes, order: centers.into_iter().map(|(_, item)| item).collect() };
        tree.refit(bounds);
        tree
    }

    /// Follows items that have moved. The tree keeps its shape, so searches stay right but may slow down.
    pub fn refit(&mut self, bounds: impl Fn(usize) -> Aabb + Sync) {
        if !self.order.is_empty() {
            fill(&mut self.nodes, &self.order, &bounds);
        }
    }

    /// Lowers `best` by visiting items, the most promising first.
    ///
    /// `bound` gives a value that no item in a box is below. `visit` gets an item and the best value
    /// so far, and returns the new best.
    #[inline]
    pub fn minimize(
        &self,
        mut best: f64,
        bound: impl Fn(&Aabb) -> f64,
        mut visit: impl FnMut(usize, f64) -> f64,
    ) -> f64 {
        let Some(root) = self.nodes.first() else { return best };
        // Entries are (bound, node, first leaf, leaves).
        let mut stack = [(0.0, 0u32, 0u32, 0u32); 32];
        stack[0] = (bound(root), 0, 0, self.nodes.len().div_ceil(2) as u32);
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (least, node, first, leaves) = stack[depth];
            if least >= best {
                continue;
            }
            if leaves == 1 {
                for &item in self.order[first as usize * LEAF_ITEMS..].iter().take(LEAF_ITEMS) {
                    best = visit(item as usize, best);
                }
                continue;
            }
            let half = leaves / 2;
            let entry = |node: u32, first, leaves| (bound(&self.nodes[node as usize]), node, first, leaves);
            let (left, right) = (entry(node + 1, first, half), entry(node + 2 * half, first + half, leaves - half));
            [stack[depth], stack[depth + 1]] = if left.0 < right.0 { [right, left] } else { [left, right] };
            depth += 2;
        }
        best
    }

    /// Visits at least every item whose box `meets` accepts.
    #[inline]
    pub fn for_each(&self, meets: impl Fn(&Aabb) -> bool, mut visit: impl FnMut(usize)) {
        self.minimize(
            1.0,
            |bounds| f64::from(!meets(bounds)),
            |item, best| {
                visit(item);
                best
            },
        );
    }
}

fn left_items(count: usize) -> usize {
    count.div_ceil(LEAF_ITEMS) / 2 * LEAF_ITEMS
}

/// Splits at the median of the longest axis, all the way down.
fn arrange(centers: &mut [(Point, u32)]) {
    let count = centers.len();
    if count <= LEAF_ITEMS {
        return;
    }
    let axis = Aabb::around(centers.iter().step_by(count / 64 + 1).map(|(center, _)| *center)).extents().imax();
    centers.select_nth_unstable_by(left_items(count), |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (left, right) = centers.split_at_mut(left_items(count));
    super::join_if(count > PARALLEL_ITEMS, || arrange(left), || arrange(right));
}

fn fill(nodes: &mut [Aabb], items: &[u32], bounds: &(impl Fn(usize) -> Aabb + Sync)) -> Aabb {
    nodes[0] = if items.len() <= LEAF_ITEMS {
        items.iter().fold(Aabb::EMPTY, |all, &item| all.union(&bounds(item as usize)))
    } else {
        let (left_items, right_items) = items.split_at(left_items(items.len()));
        let (left, right) = nodes[1..].split_at_mut(2 * left_items.len() / LEAF_ITEMS - 1);
        let (left, right) = super::join_if(
            items.len() > PARALLEL_ITEMS,
            || fill(left, left_items, bounds),
            || fill(right, right_items, bounds),
        );
        left.union(&right)
    };
    nodes[0]
}
