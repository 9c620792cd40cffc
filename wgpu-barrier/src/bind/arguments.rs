//! What the types cannot say about a call's arguments: whose they are, how large, and whether they
//! overlap.

use std::sync::Arc;

use wgpu::{BufferUsages, TextureUsages};

use super::call::{Call, Token};
use crate::device::Pool;
use crate::error::{Error, Result, limit};
use crate::kernel::{Argument, Binding, BindingKind};
use crate::resource::{Access, Sampler};

pub(super) fn check(call: Call<'_>, pool: &Arc<Pool>) -> Result<()> {
    for (binding, argument) in call.fields() {
        if let Argument::Sampler(sampler) = argument {
            check_sampler(call, binding, sampler, pool)?;
        } else if let Some((access, region)) = argument.token() {
            check_token(call, Token { binding, access, region }, pool)?;
        }
    }
    for (index, first) in call.tokens().enumerate() {
        for second in call.tokens().skip(index + 1) {
            check_pair(call, first, second)?;
        }
    }
    call.tokens().try_for_each(|token| check_uniform_is_not_written(call, token))
}

fn check_sampler(
    call: Call<'_>,
    binding: &Binding,
    sampler: &Sampler,
    pool: &Arc<Pool>,
) -> Result<()> {
    if !Arc::ptr_eq(&sampler.pool, pool) {
        return Err(Error::WrongContext { label: binding.field.into() });
    }
    let compares = sampler.kind == wgpu::SamplerBindingType::Comparison;
    if matches!(binding.kind, BindingKind::Sampler { comparison } if comparison != compares) {
        let reason = "only a sampler with `compare` is a `sampler_comparison`";
        return Err(call.kernel.bad_binding(binding, reason));
    }
    Ok(())
}

fn check_token(call: Call<'_>, token: Token<'_>, pool: &Arc<Pool>) -> Result<()> {
    let Token { binding, region, .. } = token;
    let memory = region.memory;
    let label = &memory.label;
    let limits = &pool.device.limits;
    let refuse = |reason: String| Err(call.kernel.bad_binding(binding, reason));

    memory.check_owner(pool)?;
    if region.size() == 0 {
        return refuse(format!("this view of `{label}` is empty, and the grid is not"));
    }
    match binding.kind {
        BindingKind::Storage { layout, .. } => {
            region.check_start(limits.min_storage_buffer_offset_alignment.into())?;
            let size = region.words().size();
            let least = layout.min_binding_size() as u64;
            if size < least {
                return refuse(format!("`{label}` has {size} bytes, and the shader needs {least}"));
            }
            let what = || {
                let field = format!("{}::{}", call.kernel.name, binding.field);
                format!("the size in bytes of `{label}`, bound as `{field}`,")
            };
            let remedy = "dispatch once for each of its `chunks`";
            limit!(limits, max_storage_buffer_binding_size, remedy).check(size, what)?;
            memory.check_buffer_usage(BufferUsages::STORAGE)
        }
        BindingKind::Uniform(..) => {
            region.check_start(limits.min_uniform_buffer_offset_alignment.into())?;
            memory.check_buffer_usage(BufferUsages::UNIFORM)
        }
        BindingKind::Sampled { .. } => memory.check_texture_usage(TextureUsages::TEXTURE_BINDING),
        BindingKind::StorageTexture { .. } => match region.size() {
            1 => memory.check_texture_usage(TextureUsages::STORAGE_BINDING),
            levels => {
                refuse(format!("a storage texture is one mip level, and this view has {levels}"))
            }
        },
        // The derive lets no token stand for these.
        BindingKind::Immediate(..) | BindingKind::Sampler { .. } => Ok(()),
    }
}

fn check_pair(call: Call<'_>, first: Token<'_>, second: Token<'_>) -> Result<()> {
    if !first.region.overlaps(second.region) {
        return Ok(());
    }
    if first.access != Access::Read || second.access != Access::Read {
        return Err(call.hazard(first.binding.field, second.binding.field, first.region));
    }
    // Both reads would have to be bound as writable, and writable bindings may not overlap.
    if cfg!(target_family = "wasm") && call.writer_of(first.region).is_some() {
        let reason = format!(
            "it overlaps `{}` in a buffer that is bound as writable, which browsers refuse",
            first.binding.field
        );
        return Err(call.kernel.bad_binding(second.binding, reason));
    }
    Ok(())
}

fn check_uniform_is_not_written(call: Call<'_>, token: Token<'_>) -> Result<()> {
    if let BindingKind::Uniform(..) = token.binding.kind
        && let Some(writer) = call.writer_of(token.region)
    {
        let reason =
            format!("a uniform cannot lie in the buffer that `{writer}` binds as writable");
        return Err(call.kernel.bad_binding(token.binding, reason));
    }
    Ok(())
}
