//! Hierarchies given as each node's parent.

use crate::limits;

/// Why parents do not form a forest, with a node at fault.
pub enum Fault {
    Cycle(usize),
    TooDeep(usize),
}

/// Each node's children, in order.
pub fn children(parents: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); parents.len()];
    for (node, parent) in parents.iter().enumerate() {
        parent.iter().for_each(|&parent| children[parent].push(node));
    }
    children
}

/// All nodes, depth first, each after its parent.
pub fn top_down(parents: &[Option<usize>]) -> Result<Vec<usize>, Fault> {
    let children = children(parents);
    let mut pending: Vec<_> =
        (0..parents.len()).rev().filter(|&node| parents[node].is_none()).map(|root| (root, 1)).collect();
    let (mut order, mut reached) = (Vec::new(), vec![false; parents.len()]);
    while let Some((node, depth)) = pending.pop() {
        if depth > limits::DEPTH {
            return Err(Fault::TooDeep(node));
        }
        order.push(node);
        reached[node] = true;
        pending.extend(children[node].iter().rev().map(|&child| (child, depth + 1)));
    }
    // A node that no root reaches hangs from a cycle, and enough steps up lead into it.
    let unreached = reached.iter().position(|&reached| !reached);
    let in_cycle = std::iter::successors(unreached, |&node| parents[node]).nth(parents.len());
    in_cycle.map_or(Ok(order), |node| Err(Fault::Cycle(node)))
}

/// The nodes above `node`, nearest first.
pub fn ancestors(node: usize, parent: impl Fn(usize) -> Option<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(parent(node), move |&node| parent(node))
}
