//! The errors that a program matches on, with their fields.

use wgpu_barrier::format::R32Float;
use wgpu_barrier::{Blocklist, Context, Error, Grid, Kernel, Texture, Vec2, Write, wgpu};
use wgpu_barrier_kernels::{AdamW, Arena, Columns, Error as KernelError, Settings, read_notes};

use crate::{Scale, Test, gpu, run};

macro_rules! assert_error {
    ($result:expr, $($pattern:tt)*) => {
        let error = $result.err().expect(stringify!($result));
        assert!(!error.to_string().is_empty());
        assert!(matches!(&error, $($pattern)*), "{error:?}");
    };
}

#[test]
fn bad_views_and_transfers() -> Test {
    let mut x = gpu().labelled("x").zeros::<u32>(129)?;
    assert_error!(
        x.read().slice(64..200),
        Error::OutOfRange { label, start: 64, end: 200, len: 129, .. } if label == "x"
    );
    assert_error!(x.read().chunks(0), Error::EmptyChunks { label, .. } if label == "x");
    assert_error!(
        x.write().disjoint([0..100, 64..128]),
        Error::OverlappingViews { first, second, .. } if *first == (0..100) && *second == (64..128)
    );
    assert_error!(
        x.read().cast::<[Vec2]>(),
        Error::BadCast { label, bytes: 516, .. } if label == "x"
    );
    assert_error!(
        gpu().encoder().upload(x.write(), &[1]),
        Error::SizeMismatch { label, expected: 129, found: 1, .. } if label == "x"
    );
    assert_error!(x.raw(), Error::NotLendable { label, .. } if label == "x");
    let texture: wgpu_barrier::Result<Texture<R32Float>> = gpu().labelled("flat").texture([0, 1]);
    assert_error!(texture, Error::BadTexture { label, .. } if label == "flat");
    Ok(())
}

#[test]
fn bad_dispatches() -> Test {
    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        @group(0) @binding(0) var<storage, read_write> count: array<u32>;
        @compute @workgroup_size(1) fn main() { count[0] += 1u; }
    "
    )]
    struct Bump<'p> {
        count: Write<'p, [u32]>,
    }

    let src = gpu().zeros(4)?;
    let dst = gpu().labelled("dst").zeros(4)?.into_shared();
    let scale = |src| Scale { factor: 1, src, dst: dst.write() };
    assert_error!(
        run(scale(dst.read()), Grid::threads(4)),
        Error::Hazard { label, .. } if label == "dst"
    );
    assert_error!(
        run(Bump { count: dst.write() }, Grid::workgroups(2)),
        Error::BadGrid { kernel: "Bump", .. }
    );
    assert_error!(
        run(scale(src.read()), Grid::workgroups(u32::MAX as usize)),
        Error::LimitExceeded { name: "max_compute_workgroups_per_dimension", value, limit, .. }
            if value > limit
    );
    Ok(())
}

#[test]
fn what_a_context_cannot_do() -> Test {
    let builder = Context::builder().probe(false).optional_features(wgpu::Features::empty());
    let small = builder.clone().memory_limit(8 << 20).blocking()?;
    assert_error!(small.zeros::<u32>(4 << 20), Error::OutOfMemory { .. });
    assert_error!(
        small.encoder().submit_profiled(),
        Error::MissingFeature { feature, .. } if feature.contains("TIMESTAMP_QUERY")
    );
    let foreign = gpu().labelled("foreign").zeros::<u32>(1)?;
    assert_error!(
        small.encoder().download(foreign.read()),
        Error::WrongContext { label, .. } if label == "foreign"
    );
    let raw = small.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    assert_error!(
        small.encoder().download(small.labelled("raw").import::<u32>(&raw)?.read()),
        Error::MissingUsage { label, usage, .. } if label == "raw" && usage.contains("COPY_SRC")
    );
    assert_error!(builder.backends(wgpu::Backends::empty()).blocking(), Error::NotSupported { .. });
    assert_error!(
        "wgpu-barrier blocklist 1\nvulkan nonsense".parse::<Blocklist>(),
        Error::Blocklist { reason, .. } if reason.contains("line 2")
    );
    Ok(())
}

#[test]
fn downloads_that_never_run() -> Test {
    let x = gpu().zeros::<u32>(1)?;
    let mut encoder = gpu().encoder();
    let early = encoder.download(x.read())?;
    let late = encoder.download(x.read())?;
    assert_eq!(early.wait(), Err(Error::NotSubmitted));
    assert_error!(encoder.into_plan(), Error::DownloadInPlan);
    assert_eq!(late.wait(), Err(Error::Abandoned));
    Ok(())
}

#[test]
fn what_the_optimiser_refuses() -> Test {
    let mut weights = Arena::zeros(gpu(), [("w", [4])])?;
    let builder = AdamW::builder(Settings::new());
    let mut optimiser = builder.clone().build(&weights)?;
    assert_error!(
        AdamW::builder(Settings::new().lr(-1.0)).build(&weights),
        KernelError::BadSetting { name, value: -1.0, .. } if name.contains("lr")
    );
    assert_error!(
        optimiser.set_settings("default", Settings::new().amsgrad(true)),
        KernelError::NotBuiltFor { what, .. } if what.contains("amsgrad")
    );
    assert_error!(
        builder.frozen(["v"]).build(&weights),
        KernelError::UnknownName { kind: "tensor", name, .. } if name == "v"
    );
    assert_error!(
        weights.disjoint(["w", "w"]),
        KernelError::DuplicateName { kind: "tensor", name, .. } if name == "w"
    );
    let other = Arena::zeros(gpu(), [("v", [5])])?;
    assert_error!(
        optimiser.step(&mut gpu().encoder(), &mut weights, &other),
        KernelError::DifferentTensors { expected, found, .. }
            if expected.contains("`w`") && found.contains("`v`")
    );
    let mut accumulate = |part| {
        wgpu_barrier_kernels::accumulate(&mut gpu().encoder(), 1.0, part, weights.write("w")?)
    };
    assert_error!(
        accumulate(other.read("v")?),
        KernelError::WrongLength { expected: 4, found: 5, .. }
    );
    let columns = Columns { rows: 1, stride: 5, offset: 2, width: 4 };
    assert_error!(
        columns.slice(&mut gpu().encoder(), other.read("v")?, weights.write("w")?),
        KernelError::TooLarge { value: 6, limit: 5, .. }
    );
    let foreign = Context::builder().probe(false).blocking()?;
    assert_error!(
        weights.clear(&mut foreign.encoder()),
        KernelError::Gpu(Error::WrongContext { .. })
    );
    assert_error!(
        optimiser.load("no/such/file", &mut weights),
        KernelError::Io { cause, .. } if cause.kind() == std::io::ErrorKind::NotFound
    );
    assert_error!(read_notes(std::io::Cursor::new("text")), KernelError::BadCheckpoint { .. });
    let header = br#"{"__metadata__":{"wgpu_barrier.version":"999"}}"#;
    let newer = [&(header.len() as u64).to_le_bytes()[..], header].concat();
    assert_error!(
        read_notes(std::io::Cursor::new(newer)),
        KernelError::NewerCheckpoint { found: 999, newest: 1.., .. }
    );
    Ok(())
}
