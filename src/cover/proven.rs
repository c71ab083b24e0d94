//! Shapes that are proven to cover the solid, and what they measure.

use itertools::Itertools;

use super::around::Maker;
use super::certify::certify;
use super::draft::Draft;
use super::layout::Layout;
use crate::report::Stage;
use crate::shape::{Shape, union_volume};
use crate::{Control, Result};

/// A part's own shapes are grown by this, in local coordinates. Ones that only touch could not be told from ones with a gap.
const OVERLAP: f64 = 2e-6;

/// In local coordinates.
#[derive(Clone)]
pub struct Cover {
    /// Without the margin.
    pub shapes: Vec<Shape>,
    /// Of the union, with the margin.
    pub volume: f64,
    /// Of its part outside the solid.
    pub excess: f64,
    /// After the single fit.
    pub stages: Vec<Stage>,
}

impl Cover {
    /// A draft of one shape is a single fit, which needs no proof.
    pub fn new(draft: &Draft, maker: Maker, control: &Control) -> Result<Self> {
        if draft.count == 1 {
            return Ok(Self::measured(draft.layout.shapes(), Vec::new(), maker));
        }
        let began = std::time::Instant::now();
        let mut layout = draft.layout.clone();
        if draft.is_structure {
            for member in &mut layout.members {
                member.shape = member.shape.grown(OVERLAP);
            }
        }
        let mut layout = certify(layout, maker, control)?;
        maker.rules.seat(&mut layout, maker.kinds);
        let searched = Stage::new(if draft.is_structure { "structure" } else { "adam" }, draft.volume, 0.0);
        let mut cover = Self::measured(layout.shapes(), vec![searched], maker);
        let volume = if maker.rules.margin > 0.0 { union_volume(&cover.shapes) } else { cover.volume };
        cover.stages.push(Stage::new("cover", volume, began.elapsed().as_secs_f64()));
        Ok(cover)
    }

    fn measured(shapes: Vec<Shape>, stages: Vec<Stage>, maker: Maker) -> Self {
        let [volume, excess] = maker.rules.subject.volumes(&with_margin(&shapes, maker));
        Self { shapes, volume, excess, stages }
    }

    /// Grows it until it has at least this `excess`.
    pub fn loosen_to(&mut self, excess: f64, maker: Maker) {
        let area: f64 = self.shapes.iter().map(Shape::area).sum();
        let mut step = ((excess - self.excess) / (area + 1e-9)).clamp(1e-7, 1e-2);
        while self.excess < excess {
            *self = Self::measured(grown(&self.shapes, step, maker), std::mem::take(&mut self.stages), maker);
            step *= 1.5;
        }
    }
}

/// As they will be reported.
pub fn with_margin(shapes: &[Shape], maker: Maker) -> Vec<Shape> {
    let margin = maker.rules.margin;
    let mut shapes = shapes.to_vec();
    for shape in shapes.iter_mut().filter(|_| margin > 0.0) {
        *shape = shape.grown(margin);
        maker.rules.subject.floor.inspect(|floor| floor.seat(shape, 0.0));
    }
    shapes
}

/// By `step`, but not through the floor.
fn grown(shapes: &[Shape], step: f64, maker: Maker) -> Vec<Shape> {
    let mut layout = Layout::new(&shapes.iter().map(|shape| shape.grown(step)).collect_vec(), None);
    maker.rules.seat(&mut layout, maker.kinds);
    layout.shapes()
}
