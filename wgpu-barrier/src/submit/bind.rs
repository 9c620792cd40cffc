//! Checks a dispatch's arguments, and makes bind groups of them.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use wgpu::{BufferUsages, TextureUsages};

use super::{RING_BYTES, Runtime};
use crate::bind::Pipeline;
use crate::error::{Error, Limit, Result, limit};
use crate::kernel::{Argument, Binding, BindingKind, Descriptor};
use crate::resource::{Access, Region};

/// A kernel and its arguments, with the types erased.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) kernel: &'a Descriptor,
    pub(crate) arguments: &'a [Argument<'a>],
    pub(crate) overrides: &'a [f64],
}

/// A pipeline and bind groups that passed every check, for any values of the uniforms.
pub(crate) struct Bound {
    pub(crate) pipeline: Arc<Pipeline>,
    pub(crate) groups: Vec<Group>,
    /// The argument, offset and size of each value within the dispatch's bytes.
    pub(crate) values: Vec<(usize, usize, usize)>,
    pub(crate) value_bytes: usize,
    /// The offset and size of the immediate among them.
    pub(crate) immediate: Option<(usize, usize)>,
    /// The ids of the resources that the groups keep alive.
    pub(super) resources: Vec<u64>,
}

pub(crate) struct Group {
    pub(crate) index: u32,
    pub(crate) raw: wgpu::BindGroup,
    /// The offsets of its uniforms within the dispatch's bytes.
    pub(crate) offsets: Vec<u32>,
}

impl<'a> Call<'a> {
    #[inline]
    pub(crate) fn tokens(self) -> impl Iterator<Item = (&'a Binding, Access, Region<'a>)> {
        std::iter::zip(self.kernel.bindings.iter(), self.arguments).filter_map(|(binding, it)| {
            it.token().map(|(access, region)| (binding, access, region))
        })
    }

    /// The first field that binds some of `region`'s buffer as writable.
    pub(crate) fn writer_of(self, region: Region<'_>) -> Option<&'a Binding> {
        self.tokens().find_map(|(binding, _, other)| {
            (binding.is_writable_buffer() && other.shares_resource(region)).then_some(binding)
        })
    }

    pub(crate) fn hazard(self, first: &str, second: &str, region: Region<'_>) -> Error {
        let name = |field| format!("`{}::{field}`", self.kernel.name);
        let (label, remedy) = (region.memory.name(), "give each its own memory");
        Error::Hazard { label, first: name(first), second: name(second), remedy }
    }

    /// wgpu tracks whole buffers, so one that is writable anywhere in a dispatch must be writable
    /// everywhere in it. Says which bindings that changes.
    fn widened(self) -> Result<Vec<bool>> {
        let widen = |(binding, argument): (&Binding, &Argument<'_>)| {
            let writer = argument.token().and_then(|(_, region)| self.writer_of(region));
            match (binding.kind, writer) {
                (BindingKind::Storage { .. }, Some(_)) => Ok(!binding.is_writable_buffer()),
                (BindingKind::Uniform(_), Some(writer)) => Err(self.kernel.bad_binding(
                    binding,
                    format!(
                        "a uniform cannot lie in the buffer that `{}` binds as writable",
                        writer.field
                    ),
                )),
                _ => Ok(false),
            }
        };
        std::iter::zip(self.kernel.bindings.iter(), self.arguments).map(widen).collect()
    }

    fn check_overlaps(self) -> Result<()> {
        for (index, (first, ours, region)) in self.tokens().enumerate() {
            for (second, theirs, _) in
                self.tokens().skip(index + 1).filter(|it| it.2.overlaps(region))
            {
                if (ours, theirs) != (Access::Read, Access::Read) {
                    return Err(self.hazard(first.field, second.field, region));
                }
                if cfg!(target_family = "wasm") && self.writer_of(region).is_some() {
                    let reason = format!(
                        "it overlaps `{}` in a buffer that is bound as writable, which browsers refuse",
                        first.field
                    );
                    return Err(self.kernel.bad_binding(second, reason));
                }
            }
        }
        Ok(())
    }
}

impl Runtime {
    pub(super) fn bind_anew(&self, call: Call<'_>) -> Result<Bound> {
        let Call { kernel, arguments, overrides } = call;
        for (binding, argument) in kernel.bindings.iter().zip(arguments) {
            self.check_argument(kernel, binding, argument)?;
        }
        call.check_overlaps()?;
        let device = (&*self.pool, &self.counters);
        let pipeline =
            self.pipelines.get(device, kernel, arguments, overrides, &call.widened()?)?;

        let (mut values, mut value_bytes, mut immediate) = (Vec::new(), 0usize, None);
        for (index, binding) in kernel.bindings.iter().enumerate() {
            if let BindingKind::Uniform(layout) | BindingKind::Immediate(layout) = binding.kind
                && arguments[index].token().is_none()
            {
                let offset = value_bytes.next_multiple_of(self.uniform_alignment());
                let size = layout.size.next_multiple_of(4);
                if matches!(binding.kind, BindingKind::Immediate(_)) {
                    immediate = Some((offset, size));
                }
                values.push((index, offset, size));
                value_bytes = offset + size;
            }
        }
        Limit {
            name: "the uniform ring's size",
            limit: RING_BYTES as u64,
            remedy: "pass a `Read` instead",
        }
        .check(value_bytes as u64, || format!("the size in bytes of `{}`'s values", kernel.name))?;

        let what = || format!("the bindings of kernel `{}`", kernel.name);
        let groups = self.pool.faults.capture(&self.pool.device, what, || {
            let layouts =
                (0..).zip(&pipeline.groups).filter_map(|(index, it)| Some((index, it.as_ref()?)));
            layouts
                .map(|(index, layout)| self.group(call, &values, index, layout))
                .collect::<Vec<_>>()
        })?;
        self.counters.bind_groups.fetch_add(groups.len() as u64, Relaxed);
        let resources = call.tokens().map(|(_, _, region)| region.memory.block.id).collect();
        Ok(Bound { pipeline, groups, values, value_bytes, immediate, resources })
    }

    fn check_argument(
        &self,
        kernel: &Descriptor,
        binding: &Binding,
        argument: &Argument<'_>,
    ) -> Result<()> {
        let refuse = |reason: String| Err(kernel.bad_binding(binding, reason));
        if let (Argument::Sampler(sampler), BindingKind::Sampler { comparison }) =
            (argument, binding.kind)
        {
            if !Arc::ptr_eq(&sampler.pool, &self.pool) {
                return Err(Error::WrongContext { label: binding.field.into() });
            }
            if comparison != (sampler.kind == wgpu::SamplerBindingType::Comparison) {
                return refuse("only a sampler with `compare` is a `sampler_comparison`".into());
            }
        }
        let Some((_, region)) = argument.token() else { return Ok(()) };
        let (memory, label) = (region.memory, &region.memory.label);
        memory.check_owner(&self.pool)?;
        if region.size() == 0 {
            return refuse(format!("this view of `{label}` is empty, and the grid is not"));
        }
        match binding.kind {
            BindingKind::Storage { layout, .. } => {
                let (size, least) = (region.padded_size(), layout.min_binding_size() as u64);
                if size < least {
                    return refuse(format!(
                        "`{label}` has {size} bytes, and the shader needs {least}"
                    ));
                }
                let remedy = "dispatch once for each of its `chunks`";
                limit!(self.pool.limits, max_storage_buffer_binding_size, remedy).check(
                    size,
                    || {
                        format!(
                            "the size in bytes of `{label}`, bound as `{}::{}`,",
                            kernel.name, binding.field
                        )
                    },
                )?;
                memory.check_buffer_usage(BufferUsages::STORAGE)
            }
            BindingKind::Sampled { .. } => {
                memory.check_texture_usage(TextureUsages::TEXTURE_BINDING)
            }
            BindingKind::StorageTexture { .. } if region.size() > 1 => refuse(format!(
                "a storage texture is one mip level, and this view has {}",
                region.size()
            )),
            BindingKind::StorageTexture { .. } => {
                memory.check_texture_usage(TextureUsages::STORAGE_BINDING)
            }
            _ => memory.check_buffer_usage(BufferUsages::UNIFORM),
        }
    }

    fn group(
        &self,
        call: Call<'_>,
        values: &[(usize, usize, usize)],
        index: u32,
        layout: &wgpu::BindGroupLayout,
    ) -> Group {
        let members = std::iter::zip(call.kernel.bindings.iter(), call.arguments).enumerate();
        let members: Vec<_> = members
            .filter(|(_, (it, _))| {
                it.group == index && !matches!(it.kind, BindingKind::Immediate(_))
            })
            .map(|(position, (binding, argument))| {
                (position, binding, argument, view(binding, argument))
            })
            .collect();
        let range = |buffer, offset, size| {
            wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset,
                size: NonZeroU64::new(size),
            })
        };
        let mut offsets = Vec::new();
        let entries = members.iter().filter_map(|(position, binding, argument, view)| {
            let resource = match argument {
                Argument::Buffer(_, it) => range(it.memory.buffer(), it.start, it.padded_size()),
                Argument::Texture(..) => wgpu::BindingResource::TextureView(view.as_ref()?),
                Argument::Sampler(sampler) => wgpu::BindingResource::Sampler(&sampler.raw),
                Argument::Value(_) | Argument::Variable(_) => {
                    let &(_, offset, size) = values.iter().find(|value| value.0 == *position)?;
                    offsets.push(offset as u32);
                    range(self.ring.buffer(), 0, size as u64)
                }
            };
            Some(wgpu::BindGroupEntry { binding: binding.number, resource })
        });
        let (label, entries) = (Some(call.kernel.name), &entries.collect::<Vec<_>>());
        let raw = self.pool.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label,
            layout,
            entries,
        });
        Group { index, raw, offsets }
    }
}

fn view(binding: &Binding, argument: &Argument<'_>) -> Option<wgpu::TextureView> {
    let (BindingKind::Sampled { shape, .. } | BindingKind::StorageTexture { shape, .. }) =
        binding.kind
    else {
        return None;
    };
    let (_, region) = argument.token()?;
    Some(region.memory.texture().create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(shape.view()),
        base_mip_level: region.start as u32,
        mip_level_count: Some(region.size() as u32),
        ..Default::default()
    }))
}
