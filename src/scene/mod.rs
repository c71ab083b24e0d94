//! What is fitted: a scene of parts. An object, an island, a bone and a robot link are all a [`Part`].

mod bodies;
pub(crate) mod rig;
pub(crate) mod selection;
mod skin;
mod split;

use std::path::PathBuf;

pub use split::Split;
pub(crate) use split::{Object, split_objects};

use crate::geom::cloud::Normalization;
use crate::geom::tolerance::ROUNDING;
use crate::geom::{Affine, Mesh, Pose, Vector};
use crate::mechanism::robot::Robot;
use crate::named::{UniqueNames, named_enum};
use crate::shape::{Floor, Shape};
use crate::solid::{Body, Inside, MassProperties, Role, Sheets, Shell};
use crate::{Error, Result, limits};

named_enum! {
    /// The axis that points up.
    pub enum Up {
        X = "x",
        Y = "y",
        Z = "z",
    }
}

impl Up {
    /// The unit vector along it.
    pub(crate) fn vector(self) -> Vector {
        match self {
            Self::X => Vector::x(),
            Self::Y => Vector::y(),
            Self::Z => Vector::z(),
        }
    }
}

/// One rigid piece of a scene.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Part {
    /// Unique in its scene.
    pub name: String,
    /// The name of the part that carries this one.
    pub parent: Option<String>,
    pub part_to_world: Pose,
    /// In the part's frame.
    pub mesh: Mesh,
    /// A bone's index among the file's nodes.
    pub node: Option<usize>,
    /// A bone's index among its skin's joints.
    pub joint: Option<usize>,
    /// Where a bone's triangles go in the bind pose and in sampled frames. Fits enclose these too.
    pub other_poses: Mesh,
    /// The direction of a bone, in its frame.
    pub bone_axis: Option<Vector>,
    /// A link's own shapes, if it has nothing but primitives. `mesh` encloses them.
    pub primitives: Vec<Shape>,
    /// What of the mesh has an inside.
    pub inside: Inside,
}

impl Part {
    /// A part whose frame is the world's.
    pub fn new(name: impl Into<String>, mesh: Mesh) -> Self {
        Self { name: name.into(), mesh, ..Self::default() }
    }

    /// The volume, centre of mass and inertia of its solid. `None` for a point cloud, or a mesh with no area.
    ///
    /// ```
    /// use snugfit::{Cuboid, Part, Pose, Shape, Vector};
    ///
    /// let block = Shape::Box(Cuboid::new(&Pose::default(), Vector::new(0.5, 1.0, 1.5))).tessellate();
    /// let mass = Part::new("block", block).mass_properties().unwrap();
    /// assert!(mass.error == 0.0 && (mass.volume - 6.0).abs() < 1e-12 && (mass.inertia[2][2] - 2.5).abs() < 1e-12);
    /// ```
    pub fn mass_properties(&self) -> Option<MassProperties> {
        if self.mesh.triangles().is_empty() {
            return None;
        }
        let units = Normalization::of(&self.mesh.bounds());
        self.body(units, None).weigh(units)
    }

    /// The mesh in the local coordinates of `units`. `sheets` tells which faces are, if the scene decides that.
    pub(crate) fn body(&self, units: Normalization, sheets: Option<&[bool]>) -> Body {
        // The skin of one bone is cut from a whole, and its being open says nothing.
        let inside = if self.joint.is_some() && self.inside == Inside::Auto { Inside::Filled } else { self.inside };
        Body::new(self.mesh.mapped(|point| units.to_local(point)), sheets.map_or(Sheets::By(inside), Sheets::Given))
    }

    /// Multiplies every length.
    pub(crate) fn scale(&mut self, factor: f64) -> Result<()> {
        let map = Affine::new_scaling(factor);
        self.mesh = self.mesh.transformed(&map)?;
        self.other_poses = self.other_poses.transformed(&map)?;
        self.part_to_world.translation *= factor;
        self.primitives = self.primitives.iter().map(|shape| shape.placed(factor, &Pose::default())).collect();
        self.part_to_world.check()
    }
}

/// The parts of one input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// The path that was read, or any label.
    pub source: String,
    pub parts: Vec<Part>,
    /// As the format states it, or as is usual for the format.
    pub up: Up,
    /// Every file that was read. No output may replace one.
    pub files: Vec<PathBuf>,
    /// What was assumed or passed over in reading it, for the user to see.
    pub notes: Vec<String>,
    /// How it was read; reports repeat this.
    pub(crate) settings: serde_json::Map<String, serde_json::Value>,
    /// The mechanism, if the parts are a robot's links.
    pub(crate) robot: Option<Robot>,
}

impl Scene {
    /// A scene of `parts`. Those with no points are dropped, and repeated names are numbered.
    pub fn new(source: impl Into<String>, mut parts: Vec<Part>) -> Result<Self> {
        parts.retain(|part| !part.mesh.vertices().is_empty());
        if parts.is_empty() {
            return Err(Error::Invalid("the model is empty: it has no vertices".into()));
        }
        if parts.len() > limits::PARTS {
            return Err(Error::Invalid(format!("more than {} parts", limits::PARTS)));
        }
        let mut names = UniqueNames::default();
        parts.iter_mut().for_each(|part| part.name = names.claim(&part.name));
        Ok(Self {
            source: source.into(),
            parts,
            up: Up::Z,
            files: Vec::new(),
            notes: Vec::new(),
            settings: Default::default(),
            robot: None,
        })
    }

    /// Refuses parts that have been emptied since the scene was made.
    pub(crate) fn check(&self) -> Result<()> {
        let empty = self.parts.iter().find(|part| part.mesh.vertices().is_empty());
        empty.map_or(Ok(()), |part| Err(Error::Invalid(format!("part `{}` is empty", part.name))))
    }

    /// The level of the model's lowest point, in the frame of each part.
    pub(crate) fn floors(&self) -> Vec<Floor> {
        let up = self.up.vector();
        let under = |part: &Part| {
            let up = part.part_to_world.rotation.tr_mul(&up).normalize();
            let points = part.mesh.vertices().iter().chain(part.other_poses.vertices());
            let lowest = points.map(|point| point.dot(&up)).fold(f64::INFINITY, f64::min);
            Floor { up, height: lowest - ROUNDING * part.mesh.bounds().magnitude() }
        };
        let mut floors: Vec<Floor> = self.parts.iter().map(under).collect();
        let lifts: Vec<f64> = self.parts.iter().map(|part| part.part_to_world.translation.dot(&up)).collect();
        let lowest = floors.iter().zip(&lifts).map(|(floor, lift)| floor.height + lift).fold(f64::INFINITY, f64::min);
        for (floor, lift) in floors.iter_mut().zip(lifts) {
            floor.height = floor.height.min(lowest - lift);
        }
        floors
    }

    /// All of a character in the world, if the parts are its bones.
    pub(crate) fn whole_skin(&self) -> Option<Mesh> {
        let in_world = |part: &Part| part.mesh.mapped(|point| part.part_to_world.apply(point));
        let skin = self
            .parts
            .iter()
            .any(|part| part.joint.is_some())
            .then(|| Mesh::merged(self.parts.iter().map(in_world).collect()))?;
        // The trip to each bone's frame and back leaves rounding errors, which would open the seams.
        let step = (skin.bounds().magnitude() * 1e-10).max(1e-100).log2().ceil().exp2();
        Some(skin.mapped(|point| point.map(|value| (value / step).round() * step)))
    }

    /// For each part, which of its faces are sheets, if that is decided on a whole character.
    pub(crate) fn sheets_of_skin(&self) -> Vec<Option<Vec<bool>>> {
        let is_undecided = |part: &Part| part.inside == Inside::Auto && !part.mesh.triangles().is_empty();
        let Some(skin) = self.parts.iter().all(is_undecided).then(|| self.whole_skin()).flatten() else {
            return vec![None; self.parts.len()];
        };
        let (shell, _) = Shell::new(&skin, Sheets::By(Inside::Auto));
        let mut are_sheets = shell.roles.iter().map(|&role| role == Role::Sheet);
        self.parts.iter().map(|part| Some(are_sheets.by_ref().take(part.mesh.triangles().len()).collect())).collect()
    }

    /// A scene of one mesh or point cloud, whole or split.
    pub fn from_mesh(name: &str, mesh: Mesh, split: Split) -> Result<Self> {
        Self::new(name, split_objects(name, vec![Object { name: name.into(), mesh }], split)?)
    }
}
