//! Runs each variant of a shader twice on plain wgpu: as a native device gets it, and as a browser
//! would.

use std::sync::LazyLock;

use wgpu::naga::valid::Capabilities;
use wgpu::util::DeviceExt;
use wgpu::{Features, ShaderSource};
use wgpu_barrier_shader::model;
use wgpu_barrier_shader::reflect::GRANTS;

use super::{Descriptor, Identity, Variant};
use crate::{Buffer, Context, Error, Kernel, Read, Vec4, WgslType, Write, f16};

/// Only its tokens are used, to get at a kernel's descriptor.
fn buffer<T: WgslType>() -> Buffer<[T]> {
    static GPU: LazyLock<Context> =
        LazyLock::new(|| Context::builder().probe(false).blocking().unwrap());
    GPU.zeros(4).unwrap()
}

fn with_descriptor<'p, R>(kernel: impl Kernel<'p>, call: impl FnOnce(&Descriptor) -> R) -> R {
    kernel.with_arguments(|descriptor, _, _| call(descriptor))
}

fn variant(widened: &[usize], padded: &[usize]) -> Variant {
    Variant { widened: widened.into(), padded: padded.into() }
}

/// The words of the last binding after one workgroup has run. Each binding is a storage buffer, and
/// wgpu checks that the shader declares it with the access that `variant` gives it.
fn run(kernel: &Descriptor, variant: &Variant, source: ShaderSource, words: &[&[u32]]) -> Vec<u32> {
    static DEVICE: LazyLock<(wgpu::Device, wgpu::Queue)> = LazyLock::new(|| {
        let adapter =
            pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()));
        let required_features = Features::SHADER_F16 | Features::MAPPABLE_PRIMARY_BUFFERS;
        let options = wgpu::DeviceDescriptor { required_features, ..Default::default() };
        pollster::block_on(adapter.unwrap().request_device(&options)).unwrap()
    });
    let (device, queue) = &*DEVICE;

    let mut buffers = Vec::new();
    let mut layout_entries = Vec::new();
    for (position, binding) in kernel.bindings.iter().enumerate() {
        buffers.push(device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(words[position]),
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::MAP_READ,
        }));
        let read_only = !binding.is_writable_buffer() && !variant.widened.contains(&position);
        let ty = wgpu::BufferBindingType::Storage { read_only };
        layout_entries.push(wgpu::BindGroupLayoutEntry {
            binding: binding.number,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        });
    }
    let label = None;
    let layout = &device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label,
        entries: &layout_entries,
    });
    let entries: Vec<_> = std::iter::zip(&layout_entries, &buffers)
        .map(|(entry, buffer)| wgpu::BindGroupEntry {
            binding: entry.binding,
            resource: buffer.as_entire_binding(),
        })
        .collect();
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries: &entries });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(layout)],
            ..Default::default()
        })),
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
        entry_point: Some(&kernel.entry),
        compilation_options: Default::default(),
        cache: None,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    queue.submit([encoder.finish()]);
    let last = buffers.last().unwrap();
    last.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::cast_slice(&last.get_mapped_range(..).unwrap()).to_vec()
}

fn native_source(kernel: &Descriptor, variant: &Variant) -> ShaderSource<'static> {
    let request = super::Request {
        variant,
        overrides: &[],
        guarded_loops: &[],
        backend: wgpu::Backend::Vulkan,
        prints: model::Prints::Kept,
    };
    kernel.code(request).unwrap().source
}

#[track_caller]
fn assert_both_give(kernel: &Descriptor, variant: &Variant, inputs: &[&[u32]], expected: &[u32]) {
    let output = vec![0; expected.len()];
    let words = [inputs, &[&output]].concat();
    let native = native_source(kernel, variant);
    assert_eq!(run(kernel, variant, native, &words), expected, "{variant:?} natively");
    let text = kernel.browser_text(variant).unwrap();
    let browser = ShaderSource::Wgsl(text.as_str().into());
    assert_eq!(run(kernel, variant, browser, &words), expected, "{variant:?} as {text}");
}

#[derive(Kernel)]
#[kernel(
    one_workgroup,
    entry = "main",
    source = "
    alias Element = Pointer;
    alias Pointer = ptr<storage, u32, read>;
    @group(0) @binding(1 << 0) var<storage /* , read > */> a: array<u32>;
    @group(0) @binding(2) var<storage, read,> b: array<u32, 2>;
    @group(0) @binding(3) var<storage, read_write> out: array<u32>;
    fn second_of_a() -> u32 { let p: Element = &a[1]; return *p; }
    @compute @workgroup_size(1) fn main() {
        let first: ptr<storage, u32, read>= &a[0];
        let whole: ptr<storage, array<u32, select(1, 2, 1 == 1)>> = &b;
        let same: Pointer = first;
        let float: f32 = 3;
        out[0] = *same + second_of_a() + whole[1] + u32(float / 2 * 2);
    }
    @compute @workgroup_size(1) fn other() { let p: Pointer = &b[0]; out[0] = *p; }
"
)]
struct Pointers<'p> {
    a: Read<'p, [u32]>,
    b: Read<'p, [u32; 2]>,
    out: Write<'p, [u32]>,
}

fn with_pointers<R>(call: impl FnOnce(&Descriptor) -> R) -> R {
    let input = buffer::<u32>();
    let b = input.read().slice(..2).unwrap().cast().unwrap();
    with_descriptor(Pointers { a: input.read(), b, out: buffer().write() }, call)
}

#[test]
fn any_bindings_are_widened_however_their_pointers_are_spelt() {
    with_pointers(|kernel| {
        for widened in [&[][..], &[0], &[1], &[0, 1]] {
            assert_both_give(kernel, &variant(widened, &[]), &[&[10, 200], &[0, 4000]], &[4213]);
        }
    });
}

#[test]
fn a_padded_binding_has_its_true_length_everywhere() {
    #[derive(WgslType)]
    struct Tailed {
        count: u32,
        tail: Vec<f16>,
    }

    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        enable f16;
        struct Tailed { count: u32, tail: array<f16> }
        @group(0) @binding(0) var<storage> plain: array<f16>;
        @group(0) @binding(1) var<storage> tailed: Tailed;
        @group(0) @binding(2) var<storage, read_write> out: array<u32>;
        fn tail_len() -> u32 { let whole = &tailed; let tail = &(*whole).tail; return arrayLength(tail); }
        fn twice() -> u32 { return tail_len() + tail_len(); }
        @compute @workgroup_size(1) fn main() {
            out[0] = 10u*arrayLength /* ) */ (&(plain),)*10u + (arrayLength(&tailed.tail));
            out[1] = twice();
            loop { out[2]++; continuing { break if out[2] >= arrayLength(&plain); } }
            switch arrayLength(&plain) { case 3u { out[3] = arrayLength(&out); } default {} }
        }
    "
    )]
    struct Lengths<'p> {
        plain: Read<'p, [f16]>,
        tailed: Read<'p, Tailed>,
        out: Write<'p, [u32]>,
    }

    let halves = buffer::<f16>();
    let tailed = halves.read().cast().unwrap();
    with_descriptor(Lengths { plain: halves.read(), tailed, out: buffer().write() }, |kernel| {
        let inputs: [&[u32]; 2] = [&[0; 2], &[0; 4]];
        assert_both_give(kernel, &variant(&[], &[]), &inputs, &[406, 12, 4, 0]);
        assert_both_give(kernel, &variant(&[], &[0]), &inputs, &[306, 12, 3, 4]);
        assert_both_give(kernel, &variant(&[], &[1]), &inputs, &[405, 10, 4, 0]);
        assert_both_give(kernel, &variant(&[0, 1], &[0, 1]), &inputs, &[305, 10, 3, 4]);
    });
}

#[test]
fn a_variant_that_changes_nothing_passes_the_text() {
    with_pointers(|kernel| {
        // The shader does not ask for the length of `a`.
        let source = native_source(kernel, &variant(&[], &[0]));
        assert!(matches!(source, ShaderSource::Wgsl(text) if text == kernel.source));
    });
}

#[test]
fn a_browser_is_given_no_alignment_that_naga_ignored() {
    #[derive(WgslType)]
    struct Inner {
        a: u32,
        #[wgsl(size = 12)]
        b: u32,
    }

    #[derive(WgslType)]
    struct Outer {
        x: u32,
        inner: [Inner; 1],
        v: Vec4<u32>,
    }

    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        const align = 16;
        struct Inner { @align((align)) @size(4)a: u32, b: u32, }
        struct Outer { x: u32, inner: array<Inner, 1>, v: vec4u }
        @group(0) @binding(0) var<storage> input: array<Outer>;
        @group(0) @binding(1) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() {
            out[0] = input[0].inner[0].a;
            out[1] = input[0].inner[0].b;
            out[2] = input[0].v.x;
        }
    "
    )]
    struct Offsets<'p> {
        input: Read<'p, [Outer]>,
        out: Write<'p, [u32]>,
    }

    with_descriptor(Offsets { input: buffer().read(), out: buffer().write() }, |kernel| {
        let offsets: Vec<u32> = (0..48).step_by(4).collect();
        assert_both_give(kernel, &Variant::default(), &[&offsets], &[4, 8, 32]);
        assert!(!kernel.browser_text(&Variant::default()).unwrap().contains("@align"));
    });
}

#[test]
fn a_browser_refuses_to_widen_what_a_barrier_depends_on_and_says_why() {
    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        @group(0) @binding(0) var<storage> rounds: array<u32>;
        @group(0) @binding(1) var<storage> increment: array<u32>;
        @group(0) @binding(2) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() {
            for (var round = 0u; round < rounds[0]; round++) {
                storageBarrier();
                out[0] += increment[0];
            }
        }
    "
    )]
    struct Rounds<'p> {
        rounds: Read<'p, [u32]>,
        increment: Read<'p, [u32]>,
        out: Write<'p, [u32]>,
    }

    let input = buffer();
    let mut out = buffer();
    let rounds = Rounds { rounds: input.read(), increment: input.read(), out: out.write() };
    with_descriptor(rounds, |kernel| {
        assert_both_give(kernel, &variant(&[1], &[]), &[&[3], &[5]], &[15]);
        let error = kernel.browser_text(&variant(&[0], &[])).unwrap_err();
        assert!(matches!(error, Error::BadBinding { field: "rounds", .. }), "{error}");
        for part in ["source:7: storageBarrier();", "a buffer of its own"] {
            assert!(error.to_string().contains(part), "{error}");
        }
    });
}

fn owned(kernel: &Descriptor, features: &[&'static str]) -> Descriptor {
    let kernel = model::Kernel { features: features.to_vec().into(), ..kernel.kernel.clone() };
    Descriptor { identity: Identity::new(), kernel }
}

#[test]
fn a_descriptor_keeps_its_id_and_none_inherits_that_of_a_dropped_one() {
    with_pointers(|derived| {
        let mut ids = vec![derived.id()];
        let mut slot = Box::new(owned(derived, &[]));
        for _ in 0..3 {
            assert!(!ids.contains(&slot.id()));
            ids.push(slot.id());
            let moved = std::mem::replace(&mut *slot, owned(derived, &[]));
            assert_eq!(ids.last(), Some(&moved.id()));
        }
        assert_eq!(with_pointers(Descriptor::id), ids[0]);
    });
}

fn capabilities(features: Features) -> Capabilities {
    wgpu::wgc::device::features_to_naga_capabilities(features, wgpu::DownlevelFlags::all())
}

#[test]
fn the_features_of_every_capability_are_those_that_wgpu_asks_for() {
    let listed: Capabilities = GRANTS.iter().map(|grant| grant.capability).collect();
    assert_eq!(listed, capabilities(Features::all()) - capabilities(Features::empty()));

    with_pointers(|derived| {
        for grant in GRANTS {
            let kernel = owned(derived, grant.features);
            let named = grant.features.iter().map(|name| Features::from_name(name).unwrap());
            let all_but_one = Features::all().iter().map(|one| Features::all() - one);
            for device in all_but_one
                .chain(Features::all().iter())
                .chain([named.fold(Features::empty(), Features::union)])
            {
                // A device that cannot print runs the kernel without its prints.
                let is_granted =
                    capabilities(device | Features::DEBUG_PRINTF).contains(grant.capability);
                assert_eq!(kernel.missing_features(device).is_empty(), is_granted, "{grant:?}");
            }
        }
    });
}

#[test]
fn a_workgroup_is_worked_out_as_wgsl_would() {
    #[derive(Kernel)]
    #[kernel(source = "
        override a: i32;
        override b = a / 2 * 2 - a % 3;
        override mask = (a & -4) + (a | 1) + (a ^ 2) + (a << 2u) + (a >> 1u);
        override root = u32(ceil(sqrt(f32(a)))) + u32(floor(f32(a) / 2.0));
        var<workgroup> fixed: u32;
        var<workgroup> sized: array<vec2u, clamp(-a, 2, 9) * max(a, 1)>;
        override seven = a > 6 && a < 8 && a >= 7 && a <= 7 && a == 7 && a != 8;
        @compute @workgroup_size(select(1, b, seven), mask, min(i32(root), 99))
        fn main() { _ = fixed + sized[0].x; }
    ")]
    struct Sizes {
        a: i32,
    }

    let workgroup =
        Sizes { a: 7 }.with_arguments(|kernel, _, values| kernel.workgroup.evaluate(values));
    assert_eq!(workgroup.size, [5.0, f64::from(4 + 7 + 5 + 28 + 3), 6.0]);
    assert_eq!(workgroup.memory, f64::from(16 + 2 * 7 * 8));
}

#[test]
fn a_loaded_shader_gets_all_that_the_derive_gives() {
    #[derive(Kernel)]
    #[kernel(proved, wgsl = "benches/runtime/scale.wgsl")]
    struct Scale<'p> {
        factor: f32,
        src: Read<'p, [f32]>,
        dst: Write<'p, [f32]>,
    }

    let src = buffer();
    let mut dst = buffer();
    let facts = |kernel: &Descriptor| {
        let model::Kernel { source, bindings, workgroup, flat_axes, proof, rewrites, .. } =
            &kernel.kernel;
        assert!(proof.demanded.is_some());
        let facts =
            format!("{source} {bindings:?} {workgroup:?} {flat_axes:?} {proof:?} {rewrites:?}");
        // A condition quotes its line, and only the derive has a file to name.
        facts.replace("benches/runtime/scale.wgsl", "source")
    };
    let derived = with_descriptor(Scale { factor: 1.0, src: src.read(), dst: dst.write() }, facts);
    let shader =
        crate::Shader::from_source(include_str!("../../benches/runtime/scale.wgsl")).unwrap();
    let loaded = shader.with(Scale { factor: 1.0, src: src.read(), dst: dst.write() }).unwrap();
    assert_eq!(with_descriptor(loaded, facts), derived);
}
