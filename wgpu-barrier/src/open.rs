//! The options of a context, and opening one with them.

use std::sync::Arc;

use wgpu::Features;

use crate::adapter::{AdapterId, Blocklist, BlocklistStore, Wanted};
use crate::context::Context;
use crate::device::{Device, Faults, PoolOptions, headroom, one_at_a_time};
use crate::error::{Error, Result};
use crate::probe::{Check, Probe};
use crate::runtime::Runtime;
use crate::sanitizer::{Listener, Notice, print};
use crate::submit::Lowering;

/// Features that only let more shaders run, and so are taken whenever the adapter has them.
const WELCOME_FEATURES: Features = Features::SHADER_F16
    .union(Features::SHADER_F64)
    .union(Features::SHADER_I16)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::FLOAT32_FILTERABLE)
    .union(Features::BGRA8UNORM_STORAGE)
    .union(Features::TEXTURE_ATOMIC)
    .union(Features::TEXTURE_FORMAT_16BIT_NORM)
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
    // wgpu cannot pass immediates to a browser.
    .union(if cfg!(target_family = "wasm") { Features::empty() } else { Features::IMMEDIATES });

/// Options for a [`Context`], from [`Context::builder`].
///
/// What is not set here is taken from wgpu's environment variables: `WGPU_BACKEND`,
/// `WGPU_POWER_PREF`, `WGPU_ADAPTER_NAME`, and those of [`wgpu::InstanceFlags`].
///
/// ```
/// use wgpu_barrier::{Context, Lowering, wgpu};
///
/// let gpu = Context::builder()
///     .limits(wgpu::Limits::default()) // what every browser offers
///     .lowering(Lowering::Merged)
///     .blocking()?;
/// assert_eq!(gpu.limits().max_storage_buffer_binding_size, 128 << 20);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "this opens nothing until `open`, `blocking` or `wrap` is called"]
pub struct ContextBuilder {
    wanted: Wanted,
    features: Features,
    optional_features: Features,
    limits: Option<wgpu::Limits>,
    pool: PoolOptions,
    lowering: Lowering,
    blocklist: Blocklist,
    probe: Probe,
    probing: Option<bool>,
    keeps_checks: bool,
    experimental: wgpu::ExperimentalFeatures,
    sanitizing: bool,
    listener: Listener,
    #[cfg(feature = "simulation")]
    simulation: crate::device::Simulation,
}

/// Opening fails with [`Error::NotSupported`] if there is no adapter, and with
/// [`Error::DeviceFailedToOpen`] if there is one that does not open.
impl Context {
    /// Opens the best adapter, with its own limits.
    pub async fn new() -> Result<Self> {
        Self::builder().open().await
    }

    /// As [`new`](Self::new), blocking.
    #[cfg(not(target_family = "wasm"))]
    pub fn blocking() -> Result<Self> {
        Self::builder().blocking()
    }

    /// The default options, to be changed.
    pub fn builder() -> ContextBuilder {
        ContextBuilder {
            wanted: Wanted::default(),
            features: Features::empty(),
            optional_features: WELCOME_FEATURES,
            limits: None,
            pool: PoolOptions { cap: 256 << 20, memory_limit: u64::MAX },
            lowering: Lowering::default(),
            blocklist: Blocklist::default(),
            probe: Probe::default(),
            probing: None,
            sanitizing: std::env::var_os("WGPU_BARRIER_SANITIZE").is_some_and(|value| value == "1"),
            listener: Arc::new(print),
            keeps_checks: false,
            experimental: wgpu::ExperimentalFeatures::disabled(),
            #[cfg(feature = "simulation")]
            simulation: Default::default(),
        }
    }
}

impl ContextBuilder {
    /// Which kind of GPU comes first. The default is the fastest.
    pub fn power_preference(mut self, preference: wgpu::PowerPreference) -> Self {
        self.wanted.power_preference = Some(preference);
        self
    }

    /// Takes only a software adapter.
    pub fn force_fallback_adapter(mut self, force: bool) -> Self {
        self.wanted.fallback_only = force;
        self
    }

    /// Where to look for adapters. The default is [`wgpu::Backends::PRIMARY`].
    pub fn backends(mut self, backends: wgpu::Backends) -> Self {
        self.wanted.backends = Some(backends);
        self
    }

    /// Features without which the device is not to open.
    pub fn features(mut self, features: Features) -> Self {
        self.features = features;
        self
    }

    /// Features to take if the adapter has them. The default is those that only let more shaders
    /// run, such as f16 and subgroups, and timestamps. wgpu's experimental features are never taken,
    /// because they need an `unsafe` promise.
    pub fn optional_features(mut self, features: Features) -> Self {
        self.optional_features = features - Features::all_experimental_mask();
        self
    }

    /// Opens the device with cooperative matrices, which is to say tensor cores, if the adapter has
    /// them. The `f16` product of `wgpu-barrier-kernels` then uses them.
    ///
    /// # Safety
    ///
    /// wgpu calls this feature experimental: it may have faults that cause undefined behaviour in a
    /// program that is otherwise safe. You accept that, as for [`wgpu::ExperimentalFeatures::enabled`].
    /// wgpu also checks no bounds of a cooperative load or store, so declare each kernel of your own
    /// that has one `proved`.
    pub unsafe fn cooperative_matrices(mut self) -> Self {
        // SAFETY: the caller has accepted the same terms.
        self.experimental = unsafe { wgpu::ExperimentalFeatures::enabled() };
        self
    }

    fn wanted_features(&self) -> Features {
        match self.experimental.is_enabled() {
            true => self.optional_features | Features::EXPERIMENTAL_COOPERATIVE_MATRIX,
            false => self.optional_features,
        }
    }

    /// The device's limits. The default is the best that the adapter offers.
    pub fn limits(mut self, limits: wgpu::Limits) -> Self {
        self.limits = Some(limits);
        self
    }

    /// The most bytes of dropped buffers to keep for reuse. The default is 256 MiB.
    pub fn pool_cap(mut self, bytes: u64) -> Self {
        self.pool.cap = bytes;
        self
    }

    /// The most bytes that the context may hold; more is [`Error::OutOfMemory`].
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.pool.memory_limit = bytes;
        self
    }

    /// How this context's encoders lower their passes.
    pub fn lowering(mut self, lowering: Lowering) -> Self {
        self.lowering = lowering;
        self
    }

    /// Whether to keep all of wgpu's run-time checks in every shader. By default, a native dispatch
    /// goes without those that its kernel's proof lets it elide. With `sanitize` on too, the sanitizer
    /// trusts no proof either.
    pub fn keep_runtime_checks(mut self, keep: bool) -> Self {
        self.keeps_checks = keep;
        self
    }

    /// Whether the [sanitizer](crate::sanitizer) also looks for numbers that are not finite, overflow,
    /// division by zero and colliding atomic stores, and prints. The default is whether
    /// `WGPU_BARRIER_SANITIZE` is `1`. In a browser this needs the feature `sanitize`.
    #[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
    pub fn sanitize(mut self, sanitize: bool) -> Self {
        self.sanitizing = sanitize;
        self
    }

    /// Takes what the context says as it goes, such as the sanitizer's findings and the output of
    /// `debugPrintf`. By default that is written to standard error, or to a browser's console.
    ///
    /// The listener is called during the opening or a later wait or submission, on that thread.
    pub fn on_notice(mut self, listener: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        self.listener = Arc::new(listener);
        self
    }

    /// Whether to run the compatibility probe in the background. By default a device that is
    /// opened here is probed, and one that is [wrapped](Self::wrap) is not.
    pub fn probe(mut self, probe: bool) -> Self {
        self.probing = Some(probe);
        self
    }

    /// Adds a check of your own to the probe. `Ok(false)` is a wrong answer, which blocks the
    /// adapter; an error is no verdict. Give its downloads a timeout.
    pub fn probe_check<F: Future<Output = Result<bool>> + 'static>(
        mut self,
        name: impl Into<String>,
        check: impl Fn(Context) -> F + Send + Sync + 'static,
    ) -> Self {
        self.probe.checks.push(Check::new(name, check));
        self
    }

    /// Adds adapters to pass over, such as a list that ships with the program.
    pub fn blocklist(mut self, blocklist: Blocklist) -> Self {
        self.blocklist.merge(blocklist);
        self
    }

    /// Passes over the adapters in `store`, and adds one that fails the probe. Without a store,
    /// nothing is written anywhere.
    pub fn blocklist_store(mut self, store: impl BlocklistStore) -> Self {
        self.probe.store = Some(Arc::new(store));
        self
    }

    #[doc(hidden)]
    #[cfg(feature = "simulation")]
    pub fn simulate(self, simulation: crate::device::Simulation) -> Self {
        Self { simulation, ..self }
    }

    /// Opens the best adapter that is not blocked and that opens. Fails as [`Context::new`], or
    /// with [`Error::AllAdaptersBlocked`].
    pub async fn open(self) -> Result<Context> {
        let mut blocklist = self.blocklist.clone();
        if let Some(store) = &self.probe.store {
            blocklist.merge(Blocklist::load(&**store, &self.listener));
        }
        let (device, queue) = one_at_a_time(self.open_device(&blocklist)).await?;
        let probing = self.probing.unwrap_or(true);
        self.assemble(device, queue, probing)
    }

    async fn open_device(&self, blocklist: &Blocklist) -> Result<(Device, wgpu::Queue)> {
        let mut blocked = std::collections::BTreeSet::new();
        let mut failure = None;
        for adapter in self.wanted.adapters().await? {
            let info = adapter.get_info();
            let id = AdapterId::from(&info);
            if blocklist.contains(&id) {
                blocked.insert(id.to_string());
                continue;
            }
            let limits = self.limits.clone().unwrap_or_else(|| adapter.limits());
            let descriptor = wgpu::DeviceDescriptor {
                label: Some("wgpu-barrier"),
                required_features: self.features | (self.wanted_features() & adapter.features()),
                required_limits: headroom::add(limits.clone(), &adapter.limits()),
                experimental_features: self.experimental,
                ..Default::default()
            };
            match adapter.request_device(&descriptor).await {
                Ok((device, queue)) => {
                    let faults = watch_for_loss(&device);
                    let mut device = Device::new(device, faults);
                    device.skips_large_grids = true;
                    if device.features.contains(Features::EXPERIMENTAL_COOPERATIVE_MATRIX) {
                        device.cooperative_matrices = adapter.cooperative_matrix_properties();
                    }
                    device.limits = headroom::hide(device.limits, limits);
                    return Ok((device, queue));
                }
                Err(error) => {
                    failure.get_or_insert(Error::DeviceFailedToOpen {
                        adapter: info.name,
                        reason: error.to_string(),
                    });
                }
            }
        }
        let adapters = blocked.into_iter().collect::<Vec<_>>().join("; ");
        Err(failure.unwrap_or(Error::AllAdaptersBlocked { adapters }))
    }

    /// As [`open`](Self::open), blocking.
    #[cfg(not(target_family = "wasm"))]
    pub fn blocking(self) -> Result<Context> {
        pollster::block_on(self.open())
    }

    /// A context on a device that someone else opened. Their callbacks stay theirs, and the options
    /// that choose an adapter, its features and its limits have no effect.
    ///
    /// # Errors
    ///
    /// If the queue is not the device's, or the device is lost or out of memory.
    pub fn wrap(self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Context> {
        let device = Device::new(device.clone(), Arc::default());
        if device.is_foreign(queue) {
            return Err(Error::ForeignQueue);
        }
        device.confirm_alive()?;
        let probing = self.probing.unwrap_or(false);
        self.assemble(device, queue.clone(), probing)
    }

    fn assemble(self, device: Device, queue: wgpu::Queue, probing: bool) -> Result<Context> {
        #[cfg(feature = "simulation")]
        let device = device.simulate(self.simulation);
        let context = |device, pool| {
            let runtime =
                Arc::new(Runtime::new(device, queue.clone(), pool, self.listener.clone())?);
            Ok(Context { runtime, lowering: self.lowering, probe: None })
        };
        let mut gpu: Context = context(
            Device { is_sanitized: self.sanitizing, keeps_checks: self.keeps_checks, ..device },
            self.pool,
        )?;
        if probing {
            // The probe has a context of its own, so that its work shows in no one's statistics.
            let device = Device::new(gpu.device().clone(), Arc::default());
            let sibling = context(device, PoolOptions { cap: 0, memory_limit: u64::MAX })?;
            gpu.probe = Some(Arc::new(self.probe.start(sibling)));
        }
        Ok(gpu)
    }
}

fn watch_for_loss(device: &wgpu::Device) -> Arc<Faults> {
    let faults = Arc::<Faults>::default();
    let notified = faults.clone();
    device.set_device_lost_callback(move |reason, message| {
        notified.lose(format!("{reason:?}: {message}").trim_end_matches([':', ' ']));
    });
    faults
}

impl std::fmt::Debug for ContextBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ContextBuilder").field("wanted", &self.wanted).finish_non_exhaustive()
    }
}
