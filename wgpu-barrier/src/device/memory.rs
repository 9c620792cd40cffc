//! One wgpu resource, kept alive by whatever names it.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::pool::{Block, Pool};
use crate::error::{Error, Result};

pub(crate) type Label = Cow<'static, str>;

/// A number that nothing else in the process has, and that is never 0.
pub(crate) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// Equal only to another handle of the same resource.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Raw {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture),
}

/// Its owner, recorded commands and unfinished work each hold an `Arc` of this; the last to let go
/// hands the resource back to the pool. That is all there is to deferred destruction.
#[derive(Debug)]
pub(crate) struct Memory {
    pub(crate) block: Block,
    pub(crate) label: Label,
    pub(crate) pool: Arc<Pool>,
    /// Whether tokens can exist that the borrow checker does not relate to each other.
    aliased: AtomicBool,
    /// The recording that last took a reference, so that it need not take another.
    last_holder: AtomicU64,
}

impl Memory {
    pub(super) fn new(pool: &Arc<Pool>, block: Block, label: Label) -> Arc<Self> {
        let aliased = AtomicBool::new(block.is_exposed());
        Arc::new(Self { block, label, pool: pool.clone(), aliased, last_holder: 0.into() })
    }

    pub(crate) fn buffer(&self) -> &wgpu::Buffer {
        match &self.block.raw {
            Raw::Buffer(buffer) => buffer,
            Raw::Texture(_) => unreachable!("a token's type tells buffers from textures"),
        }
    }

    pub(crate) fn texture(&self) -> &wgpu::Texture {
        match &self.block.raw {
            Raw::Texture(texture) => texture,
            Raw::Buffer(_) => unreachable!("a token's type tells textures from buffers"),
        }
    }

    pub(crate) fn name(&self) -> String {
        self.label.to_string()
    }

    #[inline]
    pub(crate) fn is_aliased(&self) -> bool {
        self.aliased.load(Relaxed)
    }

    pub(crate) fn mark_aliased(&self) {
        self.aliased.store(true, Relaxed);
    }

    /// Whether `holder` has yet to take a reference. A race between holders only takes a spare.
    #[inline]
    pub(crate) fn is_new_to(&self, holder: u64) -> bool {
        let new = self.last_holder.load(Relaxed) != holder;
        if new {
            self.last_holder.store(holder, Relaxed);
        }
        new
    }

    pub(crate) fn check_owner(&self, pool: &Arc<Pool>) -> Result<()> {
        if !Arc::ptr_eq(&self.pool, pool) {
            return Err(Error::WrongContext { label: self.name() });
        }
        Ok(())
    }

    pub(crate) fn check_lendable(&self) -> Result<()> {
        if !self.block.is_exposed() {
            return Err(Error::NotLendable { label: self.name() });
        }
        Ok(())
    }

    pub(crate) fn check_buffer_usage(&self, usage: wgpu::BufferUsages) -> Result<()> {
        self.check_usage(usage.difference(self.buffer().usage()).iter_names().next())
    }

    pub(crate) fn check_texture_usage(&self, usage: wgpu::TextureUsages) -> Result<()> {
        self.check_usage(usage.difference(self.texture().usage()).iter_names().next())
    }

    fn check_usage<F>(&self, missing: Option<(&str, F)>) -> Result<()> {
        missing.map_or(Ok(()), |(usage, _)| {
            Err(Error::MissingUsage { label: self.name(), usage: usage.into() })
        })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.pool.give_back(self.block.clone());
    }
}
