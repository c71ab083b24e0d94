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
        Self::build(count, bounds, PARALLEL_ITEMS)
    }

    /// As [`new`](Self::new), for a caller that holds a lock.
    pub fn on_this_thread(count: usize, bounds: impl Fn(usize) -> Aabb + Sync) -> Self {
        Self::build(count, bounds, usize::MAX)
    }

    /// Subtrees of more than `parallel` items share out their work.
    fn build(count: usize, bounds: impl Fn(usize) -> Aabb + Sync, parallel: usize) -> Self {
        let mut centers: Vec<(Point, u32)> = (0..count).map(|item| (bounds(item).center(), item as u32)).collect();
        arrange(&mut centers, parallel);
        let nodes = vec![Aabb::EMPTY; (2 * count.div_ceil(LEAF_ITEMS)).saturating_sub(1)];
        let mut tree = Self { nodes, order: centers.into_iter().map(|(_, item)| item).collect() };
        fill(&mut tree.nodes, &tree.order, &bounds, parallel);
        tree
    }

    /// Follows items that have moved. The tree keeps its shape, so searches stay right but may slow down.
    pub fn refit(&mut self, bounds: impl Fn(usize) -> Aabb + Sync) {
        fill(&mut self.nodes, &self.order, &bounds, PARALLEL_ITEMS);
    }

    /// Of all the items.
    pub fn bounds(&self) -> Aabb {
        self.nodes.first().copied().unwrap_or(Aabb::EMPTY)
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
        // Entries are (node, first leaf, leaves).
        let mut stack = [(0u32, 0u32, self.nodes.len().div_ceil(2) as u32); 32];
        let mut depth = usize::from(self.nodes.first().is_some_and(&meets));
        while depth > 0 {
            depth -= 1;
            let (node, first, leaves) = stack[depth];
            if leaves == 1 {
                for &item in self.order[first as usize * LEAF_ITEMS..].iter().take(LEAF_ITEMS) {
                    visit(item as usize);
                }
                continue;
            }
            let half = leaves / 2;
            for child in [(node + 1, first, half), (node + 2 * half, first + half, leaves - half)] {
                stack[depth] = child;
                depth += usize::from(meets(&self.nodes[child.0 as usize]));
            }
        }
    }
}

fn left_items(count: usize) -> usize {
    count.div_ceil(LEAF_ITEMS) / 2 * LEAF_ITEMS
}

/// Splits at the median of the longest axis, all the way down.
fn arrange(centers: &mut [(Point, u32)], parallel: usize) {
    let count = centers.len();
    if count <= LEAF_ITEMS {
        return;
    }
    let axis = Aabb::around(centers.iter().step_by(count / 64 + 1).map(|(center, _)| *center)).extents().imax();
    centers.select_nth_unstable_by(left_items(count), |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (left, right) = centers.split_at_mut(left_items(count));
    super::join_if(count > parallel, || arrange(left, parallel), || arrange(right, parallel));
}

fn fill(nodes: &mut [Aabb], items: &[u32], bounds: &(impl Fn(usize) -> Aabb + Sync), parallel: usize) -> Aabb {
    if items.is_empty() {
        return Aabb::EMPTY;
    }
    nodes[0] = if items.len() <= LEAF_ITEMS {
        items.iter().fold(Aabb::EMPTY, |all, &item| all.union(&bounds(item as usize)))
    } else {
        let (left_items, right_items) = items.split_at(left_items(items.len()));
        let (left, right) = nodes[1..].split_at_mut(2 * left_items.len() / LEAF_ITEMS - 1);
        let (left, right) = super::join_if(
            items.len() > parallel,
            || fill(left, left_items, bounds, parallel),
            || fill(right, right_items, bounds, parallel),
        );
        left.union(&right)
    };
    nodes[0]
}
