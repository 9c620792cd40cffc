use std::sync::LazyLock;

use wgpu_barrier::__private::Simulation;
use wgpu_barrier::sanitizer::Notice;
use wgpu_barrier::{
    Contents, Context, ContextBuilder, Encoder, Grid, Kernel, Lowering, Read, Write, wgpu,
};
use wgpu_barrier_kernels::Arena;

pub(crate) type Test = Result<(), Box<dyn std::error::Error>>;

pub(crate) fn builder() -> ContextBuilder {
    crate::validation::watch();
    let merged = std::env::var("LOWERING").is_ok_and(|value| value == "merged");
    // The sanitizer is to check the proofs too.
    let is_sanitized = std::env::var_os("WGPU_BARRIER_SANITIZE").is_some();
    let lowering = if merged { Lowering::Merged } else { Lowering::Separate };
    let builder = Context::builder().probe(false).keep_runtime_checks(is_sanitized);
    let builder = match std::env::var("DEVICE").as_deref() {
        Ok("bare") => builder.optional_features(wgpu::Features::empty()).limits(Default::default()),
        Ok("metal") => builder.simulate(as_metal()),
        Ok(other) => panic!("DEVICE is `{other}`, and can be `bare` or `metal`"),
        Err(_) => builder,
    };
    builder.lowering(lowering).on_notice(show)
}

fn show(notice: Notice) {
    assert!(!notice.to_string().contains("could not be rewritten"), "{notice}");
    eprintln!("{notice}");
}

/// No test may cause a fault on a context that others use, where it could fail their `sync`.
fn shared(builder: ContextBuilder, limits: wgpu::Limits) -> Context {
    let listener = |notice| {
        assert!(!matches!(notice, Notice::Finding(_)), "on a shared context: {notice}");
        show(notice);
    };
    builder.limits(limits).on_notice(listener).blocking().unwrap()
}

pub(crate) fn as_metal() -> Simulation {
    Simulation { backend: Some(wgpu::Backend::Metal), ..Simulation::default() }
}

/// The context that most tests share, with WebGPU's default limits.
pub(crate) fn gpu() -> &'static Context {
    static GPU: LazyLock<Context> = LazyLock::new(|| shared(builder(), wgpu::Limits::default()));
    &GPU
}

/// A context whose limits small inputs already pass.
pub(crate) fn cramped() -> &'static Context {
    static GPU: LazyLock<Context> = LazyLock::new(|| {
        let limits = wgpu::Limits {
            max_buffer_size: 512 << 10,
            max_storage_buffer_binding_size: 64 << 10,
            max_compute_workgroups_per_dimension: 7,
            ..wgpu::Limits::default()
        };
        shared(builder(), limits)
    });
    &GPU
}

/// WebGPU's default limits, and no feature at all.
///
/// No test opens a device through wgpu itself while others run, because NVIDIA's driver can hang then.
pub(crate) fn bare() -> &'static Context {
    static GPU: LazyLock<Context> = LazyLock::new(|| {
        shared(builder().optional_features(wgpu::Features::empty()), wgpu::Limits::default())
    });
    &GPU
}

/// A context for a test that makes NaNs on purpose, which the sanitizer would report.
pub(crate) fn unsanitized() -> &'static Context {
    static GPU: LazyLock<Context> =
        LazyLock::new(|| shared(builder().sanitize(false), wgpu::Limits::default()));
    &GPU
}

/// A context for a test that counts or breaks something.
pub(crate) fn own_gpu() -> Context {
    builder().blocking().unwrap()
}

pub(crate) fn can_profile(gpu: &Context) -> bool {
    gpu.features().contains(wgpu::Features::TIMESTAMP_QUERY)
}

pub(crate) fn fetch<T: Contents + ?Sized>(gpu: &Context, from: Read<'_, T>) -> T::Owned {
    pollster::block_on(checks::fetch(gpu, from))
}

pub(crate) fn fetch_all(gpu: &Context, arena: &Arena) -> Vec<Vec<f32>> {
    arena.into_iter().map(|tensor| fetch(gpu, tensor)).collect()
}

pub(crate) fn fill(
    encoder: &mut Encoder,
    arena: &mut Arena,
    mut value: impl FnMut(usize, usize) -> f32,
) {
    for (tensor, to) in arena.into_iter().enumerate() {
        let values: Vec<_> = (0..to.len()).map(|index| value(tensor, index)).collect();
        encoder.upload(to, &values).unwrap();
    }
}

/// Runs one kernel in a submission of its own.
pub(crate) fn run<'p>(
    gpu: &Context,
    kernel: impl Kernel<'p>,
    grid: Grid<'p>,
) -> wgpu_barrier::Result<()> {
    let mut encoder = gpu.encoder();
    encoder.run(kernel, grid)?;
    encoder.submit()
}

/// Whether this process runs only the named test. If not, runs one that does, with `variables`
/// set, and checks that it passed.
pub(crate) fn is_alone(test: &str, variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("ALONE").is_some() {
        return true;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command
        .args(["--include-ignored", "--exact", test])
        .env("ALONE", "")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    let status = output.status;
    assert!(status.success() && text.contains("1 passed"), "{status}\n{text}\n{errors}");
    false
}

/// Runs a test that could deadlock, and fails in place of waiting for ever.
pub(crate) fn without_hanging(test: impl FnOnce() -> Test + Send + 'static) {
    let (running, has_ended) = std::sync::mpsc::channel::<()>();
    let thread = std::thread::spawn(move || {
        let _running = running;
        test().unwrap();
    });
    let ended = has_ended.recv_timeout(std::time::Duration::from_secs(300));
    assert_eq!(ended, Err(std::sync::mpsc::RecvTimeoutError::Disconnected), "the test hangs");
    thread.join().unwrap();
}

pub(crate) fn fixture(name: &str) -> std::path::PathBuf {
    // Tests run in their package's folder.
    ["fixtures", name].iter().collect()
}

/// Checks the kind of an error, and that its message has each of the given parts.
macro_rules! assert_refused {
    ($result:expr, $kind:pat $(, $part:expr)* $(,)?) => {
        match $result {
            Ok(_) => panic!("{} was not refused", stringify!($result)),
            Err(error) => {
                assert!(matches!(error, $kind), "{error:?}");
                $(assert!(error.to_string().contains($part), "{:?} is not in: {error}", $part);)*
            }
        }
    };
}
pub(crate) use assert_refused;

/// `dst = factor * src + 1`
#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<uniform> factor: u32;
    @group(0) @binding(1) var<storage, read> src: array<u32>;
    @group(0) @binding(2) var<storage, read_write> dst: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&dst) { dst[id.x] = factor * src[id.x] + 1u; }
    }
")]
pub(crate) struct Affine<'p> {
    pub(crate) factor: u32,
    pub(crate) src: Read<'p, [u32]>,
    pub(crate) dst: Write<'p, [u32]>,
}

pub(crate) fn affine<'p>(factor: u32, src: Read<'p, [u32]>, dst: Write<'p, [u32]>) -> Affine<'p> {
    Affine { factor, src, dst }
}

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&data) { data[id.x]++; }
    }
")]
pub(crate) struct Increment<'p> {
    pub(crate) data: Write<'p, [u32]>,
}

/// A device with just these limits, as a program might open one. Call it only in a test that [`is_alone`].
pub(crate) fn foreign_device(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    pollster::block_on(adapter.request_device(&descriptor)).unwrap()
}
