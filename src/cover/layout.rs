//! The shapes of a cover, kept symmetric if the part is.

use super::around::bulk;
use super::exposure::Union;
use super::mirror::Mirror;
use crate::geom::Point;
use crate::shape::Shape;

/// A shape and its image become one symmetric shape if that has at most this much more volume than both together.
const NEARLY_SYMMETRIC: f64 = 1.1;
/// Drawn in each to tell that.
const PROBES: usize = 64;

/// A shape that can be changed freely.
#[derive(Clone)]
pub struct Member {
    pub shape: Shape,
    /// It comes with its mirror image. Otherwise it is its own, if there is a mirror.
    pub is_paired: bool,
}

impl Member {
    pub fn count(&self) -> usize {
        1 + usize::from(self.is_paired)
    }
}

#[derive(Clone)]
pub struct Layout {
    pub members: Vec<Member>,
    pub mirror: Option<Mirror>,
}

impl Layout {
    /// With a mirror, the shapes across it become symmetric, and those on one side replace those on the other.
    pub fn new(shapes: &[Shape], mirror: Option<Mirror>) -> Self {
        let mut layout = Self { members: Vec::new(), mirror };
        for shape in shapes {
            match mirror {
                Some(mirror) => layout.add_folded(shape, &mirror),
                None => layout.members.push(layout.single(shape)),
            }
        }
        if layout.members.is_empty() {
            layout.members = shapes.iter().map(|shape| layout.single(shape)).collect();
        }
        layout
    }

    fn add_folded(&mut self, shape: &Shape, mirror: &Mirror) {
        let (both, around) = ([shape.clone(), mirror.shape(shape)], mirror.around(shape));
        let may_join = bulk(&around) <= 2.0 * NEARLY_SYMMETRIC * bulk(shape);
        let union = || (Union::new(&both).volume(PROBES) + bulk(shape) - shape.volume()).max(bulk(shape));
        if may_join && bulk(&around) <= NEARLY_SYMMETRIC * union() {
            // The shape on the other side may have given the same.
            let holds_it = |member: &Member| !member.is_paired && is_within(&around, &member.shape);
            if !self.members.iter().any(holds_it) {
                self.members.push(Member { shape: around, is_paired: false });
            }
        } else if mirror.side(shape) > 0.0 {
            self.members.push(Member { shape: shape.clone(), is_paired: true });
        }
    }

    /// A member with no image that holds `shape`.
    pub fn single(&self, shape: &Shape) -> Member {
        Member { shape: self.mirror.map_or_else(|| shape.clone(), |mirror| mirror.around(shape)), is_paired: false }
    }

    /// Of shapes.
    pub fn count(&self) -> usize {
        self.members.iter().map(Member::count).sum()
    }

    /// The members, and then the images of those that are paired.
    pub fn shapes(&self) -> Vec<Shape> {
        let images = self.members.iter().filter_map(|member| self.image(member));
        self.members.iter().map(|member| member.shape.clone()).chain(images).collect()
    }

    pub fn image(&self, member: &Member) -> Option<Shape> {
        self.mirror.filter(|_| member.is_paired).map(|mirror| mirror.shape(&member.shape))
    }

    /// The member of each of the [`shapes`](Self::shapes).
    pub fn owners(&self) -> Vec<usize> {
        let all = 0..self.members.len();
        all.clone().chain(all.filter(|&member| self.members[member].is_paired)).collect()
    }

    /// Where a point near one of the [`shapes`](Self::shapes) is for that shape's member.
    pub fn for_member(&self, shape: usize, point: &Point) -> Point {
        self.mirror.filter(|_| shape >= self.members.len()).map_or(*point, |mirror| mirror.point(point))
    }

    /// As [`Shape::reach`].
    pub fn reach(&mut self, member: usize, point: &Point, room: f64, slack: f64) {
        let Member { shape, is_paired } = &mut self.members[member];
        shape.reach(point, room, slack);
        if let Some(mirror) = self.mirror.filter(|_| !*is_paired) {
            // An image is rounded, so the shape is given a little more than it had.
            *shape = mirror.around(shape).grown(1e-15);
        }
    }
}

/// Nearly.
fn is_within(inner: &Shape, outer: &Shape) -> bool {
    let [own, needed] = [outer, &outer.sized_for(inner)].map(|shape| shape.oriented_bounds().half_extents);
    (needed - own).max() <= 0.02 * inner.oriented_bounds().half_extents.min() + 1e-5
}
