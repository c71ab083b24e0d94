//! What a fit returns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Method;
use crate::named::named_enum;
use crate::shape::{Floor, Kind, Shape, union_volume};

pub const MARGIN_STAGE: &str = "margin";

/// The shapes that one method found for one part, in the part's frame and the file's units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fit {
    pub kind: Kind,
    pub method: Method,
    /// Of the descent, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    pub shapes: Vec<Shape>,
    /// Of the union of the shapes.
    pub volume: f64,
    /// No shape of this kind that encloses the part, and is upright if this fit is, has less volume.
    pub lower_bound: Option<f64>,
    pub encloses: bool,
    /// It was made to stand on the model's lowest point.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub upright: bool,
    pub seconds: f64,
    /// The enclosing volume after each stage, in order.
    #[serde(default)]
    pub stages: Vec<Stage>,
    /// What the shapes were grown by or, if negative, how far the solid may stick out. If it is not zero, it is the
    /// last stage.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub margin: f64,
    /// Of a cover or a decomposition: the volume of the union that is outside the solid. Sampled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excess_volume: Option<f64>,
    /// That, over the solid's volume, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excess: Option<f64>,
    /// No point of any shape is farther than this from the solid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protrusion: Option<f64>,
    /// Of a decomposition: the tolerance that applied to this part. A cap or a budget wins over it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// Covers with fewer shapes, then this one, if a curve was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub curve: Vec<CurvePoint>,
}

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}

/// How well one number of shapes covers a part. [`Fit`] explains the measures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CurvePoint {
    pub count: usize,
    pub excess_volume: f64,
    pub protrusion: f64,
}

impl CurvePoint {
    /// 1, 2, 3, 4, 6, 8, 12 and so on.
    pub(crate) fn counts_below(limit: usize) -> impl Iterator<Item = usize> {
        let next = |&count: &usize| Some(count + (1 << count.ilog2().saturating_sub(1)));
        std::iter::successors(Some(1), next).take_while(move |&count| count < limit)
    }
}

/// Where a fit stood after one stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stage {
    pub name: String,
    pub volume: f64,
    /// Spent in this stage alone.
    pub seconds: f64,
}

impl Stage {
    pub(crate) fn new(name: &str, volume: f64, seconds: f64) -> Self {
        Self { name: name.into(), volume, seconds }
    }
}

named_enum! {
    /// Why a proof ended.
    pub enum Stop {
        /// The gap that was asked for is proven.
        Gap = "gap",
        /// The cells ran out first.
        Budget = "budget",
        /// The part has no thickness: the least volume is zero, and area or length was minimised.
        Flat = "flat",
        /// The part is so thin, for its distance from the origin, that rounding outward widens the gap.
        Rounding = "rounding",
        /// The bound came out above the fit's own volume, which is a fault of snugfit. The shape still encloses.
        Failed = "failed",
    }
}

/// How far a fit can be from the best possible.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    /// Volume ÷ lower bound − 1, before any margin; null when the bound is zero.
    pub gap: Option<f64>,
    /// Cells of orientations examined.
    pub cells: usize,
    pub stop: Stop,
}

/// The history of a descent. Every list has one entry for each step, the start included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    /// Elapsed since the descent began. Parts that are descended together share it.
    pub seconds: Vec<f64>,
    pub learning_rate: Vec<f64>,
    /// The index of the start that reached the least enclosing volume.
    pub winner: usize,
    /// The volume of Welzl's exact ball around the part; null for a cover.
    pub welzl_volume: Option<f64>,
    pub starts: Vec<StartTrace>,
}

/// The history of one start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StartTrace {
    /// Where the start came from: `pca`, `pca-hull`, `spread` or, for a cover, `single`.
    pub origin: String,
    /// What Adam minimised, in the file's units: a volume, or the radius of a single sphere.
    pub cost: Vec<f64>,
    /// The volume of the step's pose once it is sized to enclose every point.
    pub volume: Vec<f64>,
    /// Of the cost, with the part scaled to a radius of one.
    pub gradient_norm: Vec<f64>,
    /// The axis of a single cylinder or capsule.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub axis: Vec<[f64; 3]>,
    /// The parts of a cover's cost that are due to the floor and to leaning, if it has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub floor_cost: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alignment_cost: Vec<f64>,
}

impl Fit {
    /// A fit that encloses, and took as long as its stages.
    pub(crate) fn new(kind: Kind, method: Method, shapes: Vec<Shape>, volume: f64, stages: Vec<Stage>) -> Self {
        let seconds = stages.iter().map(|stage| stage.seconds).sum();
        Self {
            kind,
            method,
            seed: None,
            shapes,
            volume,
            lower_bound: None,
            encloses: true,
            upright: false,
            seconds,
            stages,
            margin: 0.0,
            excess_volume: None,
            excess: None,
            protrusion: None,
            tolerance: None,
            proof: None,
            trace: None,
            curve: Vec::new(),
        }
    }

    pub(crate) fn single(method: Method, shape: Shape, stages: Vec<Stage>) -> Self {
        let (kind, volume) = (shape.kind(), shape.volume());
        Self::new(kind, method, vec![shape], volume, stages)
    }

    pub(crate) fn stage_before_margin(&self) -> Option<&Stage> {
        self.stages.iter().rev().nth(usize::from(self.margin != 0.0))
    }

    pub(crate) fn volume_before_margin(&self) -> f64 {
        match self.stage_before_margin() {
            Some(stage) if self.margin != 0.0 => stage.volume,
            _ => self.volume,
        }
    }

    /// The method's name, or `adam-alone` for Adam without polish and proof.
    pub fn method_label(&self) -> &'static str {
        if self.stage_before_margin().is_some_and(|stage| stage.name == "adam") {
            "adam-alone"
        } else {
            self.method.name()
        }
    }

    /// The volume after the stage called `name`.
    pub fn volume_after(&self, name: &str) -> Option<f64> {
        self.stages.iter().find(|stage| stage.name == name).map(|stage| stage.volume)
    }

    /// Records a proof of `bound`, which was to reach `gap`.
    pub(crate) fn proven(mut self, bound: f64, cells: usize, stop: Stop, gap: f64) -> Self {
        // The fit's own shape encloses, so it disproves a bound above its volume.
        if bound > self.volume {
            self.proof = Some(Proof { gap: None, cells, stop: Stop::Failed });
            return self;
        }
        let reached = Some(self.volume / bound - 1.0).filter(|gap| gap.is_finite());
        let stop = match (stop, reached) {
            (Stop::Gap, None) => Stop::Flat,
            (Stop::Gap, Some(reached)) if reached > gap => Stop::Rounding,
            _ => stop,
        };
        self.lower_bound = Some(bound);
        self.proof = Some(Proof { gap: reached, cells, stop });
        self
    }

    /// Grows the shapes, but not through the `floor`. A negative margin shrinks them, by at most that much anywhere.
    pub(crate) fn add_margin(&mut self, margin: f64, floor: Option<&Floor>) {
        let resized = |shape: &Shape| if margin > 0.0 { shape.grown(margin) } else { shape.inset(-margin) };
        if margin != 0.0 {
            self.set_shapes_for_margin(self.shapes.iter().map(resized).collect(), margin, floor);
        }
    }

    /// Takes `shapes`, which include `margin`, and seats them on the `floor`.
    pub(crate) fn set_shapes_for_margin(&mut self, mut shapes: Vec<Shape>, margin: f64, floor: Option<&Floor>) {
        if let Some(floor) = floor {
            for shape in &mut shapes {
                floor.seat(shape, 1.001 * (-margin).max(0.0));
            }
        }
        self.volume = union_volume(&shapes);
        self.shapes = shapes;
        self.record_margin(margin);
    }

    /// Says that the shapes, and their volume, include `margin`.
    pub(crate) fn record_margin(&mut self, margin: f64) {
        self.margin = margin;
        self.encloses &= margin >= 0.0;
        self.stages.push(Stage::new(MARGIN_STAGE, self.volume, 0.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Point, Sphere};

    #[test]
    fn a_bound_above_the_volume_is_not_passed_off_as_exact() {
        let fit = Fit::single(Method::Welzl, Shape::Sphere(Sphere { center: Point::zeros(), radius: 1.0 }), Vec::new());
        let bound = fit.volume * (1.0 + 1e-9);
        let fit = fit.proven(bound, 0, Stop::Gap, 0.01);
        assert_eq!((fit.lower_bound, fit.proof), (None, Some(Proof { gap: None, cells: 0, stop: Stop::Failed })));
    }
}
