//! Finds the adapters that suit the options, best first.

use wgpu::{Backends, PowerPreference};

use crate::error::{Error, Result};

/// What the program asked for. The environment fills in the rest.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wanted {
    pub(crate) backends: Option<Backends>,
    pub(crate) power_preference: Option<PowerPreference>,
    pub(crate) fallback_only: bool,
}

impl Wanted {
    fn instance(self) -> (wgpu::Instance, Backends) {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = Backends::PRIMARY;
        // An older Vulkan loader can crash if an object is named while another device opens or closes.
        if std::env::var_os("WGPU_DEBUG").is_none() {
            descriptor.flags |= wgpu::InstanceFlags::DISCARD_HAL_LABELS;
        }
        // So can Vulkan's validation layer, on any call, and wgpu would load it in a debug build.
        descriptor.flags -= wgpu::InstanceFlags::VALIDATION;
        descriptor = descriptor.with_env();
        // Without this, an indirect grid can pass the device's limit, which proofs rest on.
        descriptor.flags |= wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        descriptor.backends = self.backends.unwrap_or(descriptor.backends);
        let backends = descriptor.backends;
        (wgpu::Instance::new(descriptor), backends)
    }

    fn power_preference(self) -> PowerPreference {
        self.power_preference
            .or_else(PowerPreference::from_env)
            .unwrap_or(PowerPreference::HighPerformance)
    }

    /// At least one adapter.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) async fn adapters(self) -> Result<Vec<wgpu::Adapter>> {
        use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

        let (instance, backends) = self.instance();
        if backends.contains(Backends::VULKAN) {
            // The last instance unloads the driver, and NVIDIA's can then crash a thread as it ends.
            static FIRST: std::sync::OnceLock<wgpu::Instance> = std::sync::OnceLock::new();
            FIRST.get_or_init(|| instance.clone());
        }
        let name = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default();
        let mut adapters = instance.enumerate_adapters(backends).await;
        adapters.retain(|adapter| {
            let info = adapter.get_info();
            info.name.to_lowercase().contains(&name.to_lowercase())
                && (!self.fallback_only || info.device_type == Cpu)
                && adapter
                    .get_downlevel_capabilities()
                    .flags
                    .contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
        });
        let frugal = self.power_preference() == PowerPreference::LowPower;
        adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
            DiscreteGpu => u8::from(frugal),
            IntegratedGpu => u8::from(!frugal),
            Cpu => 3,
            _ => 2,
        });
        if adapters.is_empty() {
            let kind = if self.fallback_only { "software adapter" } else { "adapter" };
            let named =
                if name.is_empty() { name } else { format!(" named `{name}` (WGPU_ADAPTER_NAME)") };
            let backends: Vec<_> = backends.iter_names().map(|(name, _)| name).collect();
            let reason = format!(
                "no {kind}{named} was found on the back ends [{}]; install a GPU driver, or Mesa's lavapipe to run on the CPU",
                backends.join(", ")
            );
            return Err(Error::NotSupported { reason });
        }
        Ok(adapters)
    }

    /// At least one adapter. A browser lists none, so each kind is asked for in turn.
    #[cfg(target_family = "wasm")]
    pub(crate) async fn adapters(self) -> Result<Vec<wgpu::Adapter>> {
        let mut adapters = Vec::new();
        let allowed =
            self.backends.is_none_or(|backends| backends.contains(Backends::BROWSER_WEBGPU));
        if allowed && wgpu::util::is_browser_webgpu_supported().await {
            let (instance, _) = self.instance();
            let kinds = [
                (self.power_preference(), self.fallback_only),
                (PowerPreference::LowPower, self.fallback_only),
                (PowerPreference::None, true),
            ];
            for (power_preference, force_fallback_adapter) in kinds {
                let options = wgpu::RequestAdapterOptions {
                    power_preference,
                    force_fallback_adapter,
                    ..Default::default()
                };
                adapters.extend(instance.request_adapter(&options).await);
            }
        }
        if adapters.is_empty() {
            let reason = "this browser offers no adapter; use a current one, on a page served over HTTPS or from localhost";
            return Err(Error::NotSupported { reason: reason.into() });
        }
        Ok(adapters)
    }
}
