//! Makes bind groups of a call's arguments, and gives each of its values a slot.

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::conditions::DispatchConditions;
use super::{Call, GridSize, Pipeline, Selection, Token};
use crate::device::{Device, Raw, WORD};
use crate::error::{Limit, Result};
use crate::kernel::{Argument, Binding, BindingKind};
use crate::resource::dimension::view_dimension;
use crate::resource::{Access, Region};

/// The size of the buffer from which uniforms are read.
pub(crate) const RING_BYTES: usize = 512 << 10;

/// A pipeline and bind groups for one call's resources, whatever values are passed with them.
///
/// The values of a dispatch lie side by side, somewhere in the ring. Every offset here counts
/// from the first of them. What each dispatch reads is inline, since a long pass would miss
/// the cache at every pointer.
pub(crate) struct Bound {
    pub(crate) pipeline: Arc<Pipeline>,
    /// Where the last value ends.
    pub(crate) value_bytes: usize,
    pub(crate) slots: SmallVec<[Slot; 1]>,
    /// The slot of the `var<immediate>`, which is in no bind group.
    pub(crate) immediate: Option<Range<usize>>,
    pub(crate) groups: SmallVec<[Group; 1]>,
    pub(super) conditions: DispatchConditions,
    /// What a fault can pass through. A field that is `None` has no token.
    pub(crate) tokens: Vec<BoundToken>,
    /// The ids of the pipeline and of the resources in the groups.
    pub(super) keeps_alive: Vec<u64>,
}

pub(crate) struct BoundToken {
    /// The binding's name in WGSL.
    pub(crate) name: &'static str,
    pub(crate) access: Access,
    pub(crate) resource: Raw,
    /// Bytes of a buffer, or mip levels.
    pub(crate) range: Range<u64>,
    /// The sides of a texture's first level.
    pub(crate) texels: Option<[u32; 3]>,
}

pub(crate) struct Group {
    pub(crate) index: u32,
    pub(crate) raw: wgpu::BindGroup,
    /// Where the slots of its uniforms start.
    pub(crate) offsets: SmallVec<[u32; 4]>,
    members: Vec<(u32, Resource)>,
}

/// The place of an argument that is passed by value.
#[derive(Clone)]
pub(crate) struct Slot {
    /// Its position in the call.
    pub(crate) argument: usize,
    pub(crate) bytes: Range<usize>,
}

/// What a bind group has at one number.
#[derive(Clone)]
enum Resource {
    Buffer { buffer: wgpu::Buffer, bytes: Range<u64> },
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
    Ring { ring: wgpu::Buffer, slot: Range<usize> },
}

impl Bound {
    pub(super) fn new(
        device: &Device,
        call: Call<'_>,
        tokens: Vec<BoundToken>,
        pipeline: Arc<Pipeline>,
        ring: &wgpu::Buffer,
    ) -> Result<Self> {
        let kernel = call.kernel;
        let slots = slots(call, device.uniform_alignment());
        let value_bytes = slots.last().map_or(0, |slot| slot.bytes.end);
        let ring_size = Limit {
            name: "the uniform ring's size",
            limit: RING_BYTES as u64,
            remedy: "pass a `Read` instead",
        };
        ring_size.check(value_bytes as u64, || {
            format!("the size in bytes of `{}`'s values", kernel.name)
        })?;

        let conditions = DispatchConditions::new(device, call, &pipeline, &slots)?;

        let what = || format!("the bindings of kernel `{}`", kernel.name);
        let groups: SmallVec<_> = device.capture(what, || {
            let resources = resources(call, &slots, ring);
            let group = |(index, layout)| {
                let own = resources.iter().filter(|(binding, _)| binding.group == index);
                let members = own.map(|(binding, resource)| (binding.number, resource.clone()));
                Group::new(device, kernel.name, index, layout, members.collect())
            };
            pipeline.group_layouts().map(group).collect()
        })?;
        device.counters.bind_groups.fetch_add(groups.len() as u64, Relaxed);

        let is_immediate = |slot: &&Slot| is_immediate(&kernel.bindings[slot.argument]);
        let immediate = slots.iter().find(is_immediate).map(|slot| slot.bytes.clone());
        let resources = call.tokens().map(|token| token.region.memory.id());
        let keeps_alive = resources.chain([pipeline.id]).collect();
        Ok(Self {
            pipeline,
            groups,
            slots,
            value_bytes,
            immediate,
            conditions,
            tokens,
            keeps_alive,
        })
    }

    /// Checks the conditions for these values and this grid, and finds the program that suits them.
    #[inline]
    pub(crate) fn select(
        &self,
        values: &[u8],
        grid_size: GridSize,
        room: &mut Vec<Option<i64>>,
    ) -> Result<Selection> {
        let values = &values[..self.value_bytes];
        self.pipeline.select(self.conditions.check(&self.pipeline, values, grid_size, room)?)
    }

    /// Lays out the arguments that a call passes by value. A variable is read once, here, so that
    /// what is checked is what is recorded.
    #[inline]
    pub(super) fn write_values(&self, call: Call<'_>, values: &mut Vec<u8>) {
        values.clear();
        values.resize(self.value_bytes, 0);
        for slot in &self.slots {
            let bytes = &mut values[slot.bytes.clone()];
            match call.arguments[slot.argument] {
                Argument::Value(value) => value.write_to(bytes),
                Argument::Variable(cell) => {
                    let value = cell.current();
                    bytes[..value.len()].copy_from_slice(&value);
                }
                Argument::Buffer(..)
                | Argument::Texture(..)
                | Argument::Sampler(_)
                | Argument::Absent(_) => {}
            }
        }
    }
}

impl BoundToken {
    pub(super) fn new(Token { binding, access, region }: Token<'_>) -> Self {
        let resource = region.memory.raw().clone();
        let texels = matches!(resource, Raw::Texture(_)).then(|| {
            let wgpu::Extent3d { width, height, depth_or_array_layers } = region.extent();
            [width, height, depth_or_array_layers]
        });
        Self { name: binding.name, access, resource, range: region.start..region.end, texels }
    }
}

fn is_immediate(binding: &Binding) -> bool {
    matches!(binding.kind, BindingKind::Immediate(..))
}

fn slots(call: Call<'_>, alignment: usize) -> SmallVec<[Slot; 1]> {
    let mut slots = SmallVec::<[Slot; 1]>::new();
    for (position, (binding, argument)) in call.fields().enumerate() {
        if let BindingKind::Uniform(layout) | BindingKind::Immediate(layout) = binding.kind
            && argument.token().is_none()
        {
            let start = slots.last().map_or(0, |slot| slot.bytes.end.next_multiple_of(alignment));
            let end = start + layout.size.next_multiple_of(WORD as usize);
            slots.push(Slot { argument: position, bytes: start..end });
        }
    }
    slots
}

fn resources<'a>(
    call: Call<'a>,
    slots: &[Slot],
    ring: &wgpu::Buffer,
) -> Vec<(&'a Binding, Resource)> {
    let mut slots = slots.iter();
    let entry = |(binding, &argument): (&'a Binding, &Argument<'a>)| {
        let resource = match argument {
            Argument::Buffer(_, region) => {
                let Region { memory, start, end } = region.words();
                Resource::Buffer { buffer: memory.buffer().clone(), bytes: start..end }
            }
            Argument::Texture(_, region) => Resource::Texture(texture_view(binding, region)),
            Argument::Sampler(sampler) => Resource::Sampler(sampler.raw.clone()),
            Argument::Value(_) | Argument::Variable(_) => {
                Resource::Ring { ring: ring.clone(), slot: slots.next()?.bytes.clone() }
            }
            Argument::Absent(_) => unreachable!("the binder has put a placeholder in its place"),
        };
        (!is_immediate(binding)).then_some((binding, resource))
    };
    call.fields().filter_map(entry).collect()
}

fn texture_view(binding: &Binding, levels: Region<'_>) -> wgpu::TextureView {
    let dimension = match binding.kind {
        BindingKind::Sampled { shape, .. } | BindingKind::StorageTexture { shape, .. } => {
            Some(view_dimension(shape))
        }
        _ => None,
    };
    levels.memory.texture().create_view(&wgpu::TextureViewDescriptor {
        dimension,
        base_mip_level: levels.start as u32,
        mip_level_count: Some(levels.size() as u32),
        ..Default::default()
    })
}

impl Group {
    fn new(
        device: &Device,
        label: &str,
        index: u32,
        layout: &wgpu::BindGroupLayout,
        members: Vec<(u32, Resource)>,
    ) -> Self {
        let range = |buffer, offset, size| {
            let size = NonZeroU64::new(size);
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
        };
        let mut offsets = SmallVec::new();
        let mut entries = Vec::new();
        for (binding, resource) in &members {
            let resource = match resource {
                Resource::Buffer { buffer, bytes } => {
                    range(buffer, bytes.start, bytes.end - bytes.start)
                }
                Resource::Texture(view) => wgpu::BindingResource::TextureView(view),
                Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                Resource::Ring { ring, slot } => {
                    offsets.push(slot.start as u32);
                    range(ring, 0, slot.len() as u64)
                }
            };
            entries.push(wgpu::BindGroupEntry { binding: *binding, resource });
        }
        let descriptor =
            wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries };
        Self { index, raw: device.raw.create_bind_group(&descriptor), offsets, members }
    }

    /// A group with the members of `own`, if there is one, and the first bytes of `buffer` at `number`.
    pub(crate) fn with_buffer(
        device: &Device,
        own: Option<&Self>,
        layout: &wgpu::BindGroupLayout,
        number: u32,
        (buffer, size): (&wgpu::Buffer, u64),
    ) -> Result<Self> {
        const LABEL: &str = "the sanitizer's bindings";
        let (index, mut members) =
            own.map(|own| (own.index, own.members.clone())).unwrap_or_default();
        members.push((number, Resource::Buffer { buffer: buffer.clone(), bytes: 0..size }));
        device.capture(|| LABEL.into(), || Self::new(device, LABEL, index, layout, members))
    }
}
