use burn::tensor::Device;

use crate::named::named_enum;
use crate::{Error, Result};

named_enum! {
    /// Where burn runs the descent.
    pub enum Backend {
        /// burn's CPU backend
        Flex = "flex",
        /// burn's older CPU backend; needs the cargo feature `ndarray`
        Ndarray = "ndarray",
        /// A GPU, through Vulkan, Metal or DirectX; needs the cargo feature `wgpu`
        Wgpu = "wgpu",
    }
}

impl Backend {
    pub(super) fn device(self) -> Result<Device> {
        match self {
            Self::Flex => Ok(Device::flex()),
            #[cfg(feature = "ndarray")]
            #[allow(deprecated, reason = "offered so that users can compare backends")]
            Self::Ndarray => Ok(Device::ndarray()),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => wgpu_device(),
            #[cfg(not(all(feature = "ndarray", feature = "wgpu")))]
            missing => Err(Error::Backend(format!(
                "this build has no `{missing}` backend; build it with `--features {missing}`, or use `flex`"
            ))),
        }
    }

    /// How many parts share one set of tensors. On the CPU, more would leave the cache and cores idle.
    pub(crate) fn batch_size(self) -> usize {
        if self == Self::Wgpu { 1024 } else { 8 }
    }
}

#[cfg(feature = "wgpu")]
fn wgpu_device() -> Result<Device> {
    use burn::tensor::{DeviceKind, DeviceType};
    static HAS_ADAPTER: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| !Device::enumerate(DeviceType::Wgpu).into_vec().is_empty());
    if *HAS_ADAPTER {
        Ok(Device::wgpu(DeviceKind::DefaultDevice))
    } else {
        Err(Error::Backend("the `wgpu` backend found no adapter; install a GPU driver, or use `flex`".into()))
    }
}
