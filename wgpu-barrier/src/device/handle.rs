//! A wgpu device whose failures are results.

use std::ops::RangeInclusive;
use std::sync::Arc;

use wgpu_barrier_shader::model::Prints;
use wgpu_barrier_shader::model::condition::MAX_WORKGROUPS;

use super::lifetime::LastHandle;
use super::stats::Counters;
use super::{Faults, Scopes};
use crate::error::Result;

/// A wgpu device, with what one context knows about it.
#[derive(Debug)]
pub(crate) struct Device {
    pub(crate) raw: wgpu::Device,
    /// What the program may use. The device itself can have more, for the sanitizer.
    pub(crate) limits: wgpu::Limits,
    /// Whether the sanitizer looks for the costly rest too.
    pub(crate) is_sanitized: bool,
    /// Whether the program wants all of wgpu's run-time checks, whatever is proved.
    pub(crate) keeps_checks: bool,
    pub(crate) is_software: bool,
    /// Whether it is a card of its own, which shares neither cores nor power with the host.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) is_discrete: bool,
    /// Whether the driver is Mesa's on the CPU, which does not run every shader as it is written.
    pub(crate) is_llvmpipe: bool,
    /// Whether it is known to skip an indirect grid that is past its limit, as WebGPU requires. A
    /// wrapped device may have been opened without that check.
    pub(crate) skips_large_grids: bool,
    pub(crate) subgroup_sizes: RangeInclusive<u32>,
    pub(crate) cooperative_matrices: Vec<wgpu::CooperativeMatrixProperties>,
    pub(crate) features: wgpu::Features,
    pub(crate) backend: wgpu::Backend,
    pub(crate) faults: Arc<Faults>,
    pub(crate) counters: Counters,
    #[cfg(feature = "simulation")]
    pub(crate) simulation: super::Simulation,
    pub(crate) _last_handle: LastHandle,
}

impl Device {
    pub(crate) fn new(raw: wgpu::Device, faults: Arc<Faults>) -> Self {
        let adapter = raw.adapter_info();
        Self {
            limits: raw.limits(),
            is_sanitized: false,
            keeps_checks: false,
            is_software: adapter.device_type == wgpu::DeviceType::Cpu,
            #[cfg(not(target_family = "wasm"))]
            is_discrete: adapter.device_type == wgpu::DeviceType::DiscreteGpu,
            is_llvmpipe: adapter.name.contains("llvmpipe"),
            skips_large_grids: cfg!(target_family = "wasm"),
            subgroup_sizes: subgroup_sizes(&adapter),
            cooperative_matrices: Vec::new(),
            features: raw.features(),
            backend: adapter.backend,
            _last_handle: LastHandle(Some(raw.clone())),
            raw,
            faults,
            counters: Counters::default(),
            #[cfg(feature = "simulation")]
            simulation: Default::default(),
        }
    }

    /// What is to become of `debugPrintf` without the sanitizer.
    pub(crate) fn prints(&self) -> Prints {
        // wgpu 30 has no such feature.
        let printing = wgpu::Features::from_name("DEBUG_PRINTF");
        let can_print = printing.is_some_and(|feature| self.features.contains(feature));
        if can_print { Prints::Kept } else { Prints::Dropped }
    }

    /// The most workgroups along an axis that the device allows and a proof covers.
    pub(crate) fn most_proved_workgroups(&self) -> u32 {
        self.limits.max_compute_workgroups_per_dimension.min(MAX_WORKGROUPS)
    }

    /// A view may be bound as storage or as a uniform, so it obeys both alignments.
    pub(crate) fn view_alignment(&self) -> u64 {
        let storage = self.limits.min_storage_buffer_offset_alignment;
        storage.max(self.limits.min_uniform_buffer_offset_alignment).into()
    }

    #[inline]
    pub(crate) fn uniform_alignment(&self) -> usize {
        self.limits.min_uniform_buffer_offset_alignment as usize
    }
}

/// On Metal wgpu says 4 to 64, whatever the GPU. Each of Apple's own has 32.
fn subgroup_sizes(adapter: &wgpu::AdapterInfo) -> RangeInclusive<u32> {
    let is_apples = ["Apple M", "Apple A"].iter().any(|chip| adapter.name.starts_with(chip));
    match adapter.backend {
        wgpu::Backend::Metal if is_apples => 32..=32,
        _ => adapter.subgroup_min_size..=adapter.subgroup_max_size,
    }
}

#[cfg(not(target_family = "wasm"))]
impl Device {
    /// Runs wgpu calls inside error scopes. `what` names them in the error.
    pub(crate) fn capture<T>(
        &self,
        what: impl FnOnce() -> String,
        calls: impl FnOnce() -> T,
    ) -> Result<T> {
        let scopes = Scopes::push(&self.raw);
        let value = calls();
        let caught = pollster::block_on(scopes.pop(what));
        self.faults.check_alive().and(caught).map(|()| value)
    }
}

#[cfg(all(not(target_family = "wasm"), not(wgpu_30)))]
impl Device {
    /// Each handle of a device lists the buffers that it made, to unmap them on `destroy`, and wgpu
    /// scans that list whenever one is dropped. So a buffer that cannot be mapped is made through a
    /// handle of its own.
    pub(super) fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor<'_>) -> wgpu::Buffer {
        let mappable = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::MAP_WRITE;
        match self.raw.as_core() {
            Some(core) if !descriptor.usage.intersects(mappable) => {
                wgpu::Device::from_core(core).create_buffer(descriptor)
            }
            _ => self.raw.create_buffer(descriptor),
        }
    }

    /// Asks wgpu whether the device is still there. A wrapped device tells only its owner.
    pub(crate) fn confirm_alive(&self) -> Result<()> {
        if self.raw.as_core().is_some_and(|device| !device.is_valid()) {
            return Err(self.faults.lose("it was destroyed, or its driver failed"));
        }
        self.faults.check_alive()
    }

    /// Whether `queue` belongs to another device.
    pub(crate) fn is_foreign(&self, queue: &wgpu::Queue) -> bool {
        let own = self.raw.as_core().and_then(|device| device.get_queue());
        own.as_ref().map(Arc::as_ptr) != queue.as_core().as_ref().map(Arc::as_ptr)
    }
}

/// wgpu 30 does not let a program reach its core.
#[cfg(all(not(target_family = "wasm"), wgpu_30))]
impl Device {
    pub(super) fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor<'_>) -> wgpu::Buffer {
        self.raw.create_buffer(descriptor)
    }

    /// Makes a mistake on purpose. A lost device reports none, as WebGPU requires.
    pub(crate) fn confirm_alive(&self) -> Result<()> {
        let invalid = wgpu::SamplerDescriptor { lod_min_clamp: -1.0, ..Default::default() };
        if self.capture(String::new, || self.raw.create_sampler(&invalid)).is_ok() {
            return Err(self.faults.lose("it was destroyed, or its driver failed"));
        }
        self.faults.check_alive()
    }

    /// There is no way to tell.
    pub(crate) fn is_foreign(&self, _: &wgpu::Queue) -> bool {
        false
    }
}

#[cfg(target_family = "wasm")]
impl Device {
    /// Runs wgpu calls inside error scopes. A browser reports a fault after they have returned, so
    /// it fails the next wait.
    pub(crate) fn capture<T>(
        &self,
        what: impl FnOnce() -> String,
        calls: impl FnOnce() -> T,
    ) -> Result<T> {
        let scopes = Scopes::push(&self.raw);
        let value = calls();
        let what = what();
        let caught = scopes.pop(|| what);
        let faults = self.faults.clone();
        wasm_bindgen_futures::spawn_local(async move {
            if let Err(error) = caught.await {
                faults.report_late(error);
            }
        });
        self.faults.check_alive().map(|()| value)
    }

    pub(super) fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor<'_>) -> wgpu::Buffer {
        self.raw.create_buffer(descriptor)
    }

    /// A browser has no way to ask, so this knows only what has been reported.
    pub(crate) fn confirm_alive(&self) -> Result<()> {
        self.faults.check_alive()
    }

    /// Whether `queue` belongs to another device.
    pub(crate) fn is_foreign(&self, queue: &wgpu::Queue) -> bool {
        self.raw.as_webgpu().map(|device| device.queue()).as_ref() != queue.as_webgpu()
    }
}

#[test]
fn apples_gpus_have_subgroups_of_32_and_a_macs_others_what_wgpu_says() {
    let gpu = crate::Context::builder().probe(false).blocking().unwrap();
    for (name, sizes) in [
        ("Apple M3 Max", 32..=32),
        ("Apple A17 Pro GPU", 32..=32),
        ("AMD Radeon Pro 5500M", 4..=64),
    ] {
        let adapter = wgpu::AdapterInfo {
            name: name.into(),
            backend: wgpu::Backend::Metal,
            subgroup_min_size: 4,
            subgroup_max_size: 64,
            ..gpu.adapter_info()
        };
        assert_eq!(subgroup_sizes(&adapter), sizes, "{name}");
    }
}
