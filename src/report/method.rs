//! The ways in which a fit is found.

use crate::named::named_enum;
use crate::shape::Kind;

named_enum! {
    /// How a fit is found.
    pub enum Method {
        /// Adam from PCA seeds, then polish and proof
        Adam = "adam",
        /// Along the principal axes of the distinct vertices
        Pca = "pca",
        /// Along the principal axes of the convex hull's surface
        PcaHull = "pca-hull",
        /// A PCA capsule with the mean radius: follows the surface, does not enclose
        PcaMean = "pca-mean",
        /// The exact smallest sphere
        Welzl = "welzl",
        /// A capsule or cylinder whose axis stays parallel to its bone
        AlongBone = "along-bone",
        /// A link's own primitives, unchanged
        #[cfg_attr(feature = "cli", value(hide = true))]
        Kept = "kept",
        /// Convex decomposition
        #[cfg_attr(feature = "cli", value(hide = true))]
        Decompose = "decompose",
    }
}

impl Method {
    pub(crate) fn makes(self, kind: Kind) -> bool {
        match self {
            Self::Adam => kind != Kind::Hull,
            Self::Pca | Self::PcaHull => Kind::PRIMITIVES.contains(&kind),
            Self::PcaMean => kind == Kind::Capsule,
            Self::Welzl => kind == Kind::Sphere,
            Self::AlongBone => matches!(kind, Kind::Cylinder | Kind::Capsule),
            Self::Kept | Self::Decompose => false,
        }
    }
}
