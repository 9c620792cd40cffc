//! One wgpu resource, kept alive by whatever names it.

use std::borrow::Cow;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::loan::Loan;
use super::{Lender, Pool};
use crate::error::{Error, Result};

pub(crate) type Label = Cow<'static, str>;

/// The label of a resource that was given none.
#[track_caller]
pub(crate) fn label_by_caller(what: &str) -> Label {
    let caller = Location::caller();
    format!("{what} made at {}:{}", caller.file(), caller.line()).into()
}

/// Equal only to another handle of the same resource.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Raw {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture),
}

/// What a pooled buffer is for. It is reused only for the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    Storage,
    /// The host maps it to write, and the GPU copies from it. A browser has none.
    #[cfg(not(target_family = "wasm"))]
    Upload,
    /// The GPU copies to it, and the host maps it to read.
    Download,
}

/// What becomes of a resource when its last owner lets go.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fate {
    Pooled(Purpose),
    Freed,
    /// It was imported or is lendable. Others may still hold it, so it is only dropped.
    Exposed,
}

/// A resource as the pool sees it, from its creation until it is freed.
#[derive(Clone, Debug)]
pub(super) struct Block {
    /// This lasts across reuse, so that the bind groups of a pooled buffer do too.
    pub(super) id: u64,
    pub(super) raw: Raw,
    /// The bytes that count against the context's limit.
    pub(super) bytes: u64,
    pub(super) fate: Fate,
    /// Whether it has had an earlier owner.
    pub(super) recycled: bool,
}

/// One owner's use of a resource.
///
/// The owner, recorded commands and unfinished work each hold an `Arc` of this, and the last to let
/// go hands the resource back to the pool. That is all there is to deferred destruction.
#[derive(Debug)]
pub(crate) struct Memory {
    block: Block,
    /// What the owner asked for: bytes of a buffer, which may have more, or mip levels of a texture.
    pub(crate) len: u64,
    pub(crate) label: Label,
    pub(crate) pool: Arc<Pool>,
    /// Whether tokens can exist that the borrow checker does not relate to each other.
    aliased: AtomicBool,
    /// Whether it could not be mapped. A browser reports late that it could not make a buffer.
    broken: AtomicBool,
    /// The segment that last took a reference, so that it need not take another.
    last_holder: AtomicU64,
    pub(super) loan: Option<Loan>,
}

impl Memory {
    pub(super) fn new(pool: &Arc<Pool>, block: Block, len: u64, label: Label) -> Arc<Self> {
        Arc::new(Self {
            aliased: AtomicBool::new(matches!(block.fate, Fate::Exposed)),
            block,
            len,
            label,
            pool: pool.clone(),
            broken: AtomicBool::new(false),
            last_holder: AtomicU64::new(0),
            loan: None,
        })
    }

    /// The first `len` bytes, under another label. It keeps this one alive.
    pub(crate) fn lend(
        self: &Arc<Self>,
        len: u64,
        label: Label,
        lender: &Arc<Lender>,
    ) -> Arc<Self> {
        let mut lent = Self::new(&self.pool, self.block.clone(), len, label);
        Arc::get_mut(&mut lent).expect("it is new").loan =
            Some(Loan { whole: self.clone(), lender: lender.clone(), first_use: OnceLock::new() });
        lent
    }

    /// What the commands of `lender` hold to keep this alive. They do not prolong its own loans.
    #[inline]
    pub(crate) fn held_by(self: &Arc<Self>, lender: u64) -> &Arc<Self> {
        match &self.loan {
            Some(loan) if loan.lender.id == lender => &loan.whole,
            _ => self,
        }
    }

    /// The memory that this was lent from, or else itself.
    pub(crate) fn owner(self: &Arc<Self>) -> &Arc<Self> {
        self.loan.as_ref().map_or(self, |loan| &loan.whole)
    }

    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.block.id
    }

    pub(crate) fn raw(&self) -> &Raw {
        &self.block.raw
    }

    pub(crate) fn buffer(&self) -> &wgpu::Buffer {
        match self.raw() {
            Raw::Buffer(buffer) => buffer,
            Raw::Texture(_) => unreachable!("a token's type tells buffers from textures"),
        }
    }

    pub(crate) fn texture(&self) -> &wgpu::Texture {
        match self.raw() {
            Raw::Texture(texture) => texture,
            Raw::Buffer(_) => unreachable!("a token's type tells textures from buffers"),
        }
    }

    pub(crate) fn name(&self) -> String {
        self.label.to_string()
    }

    /// Whether it may hold an earlier owner's bytes.
    pub(crate) fn is_recycled(&self) -> bool {
        self.block.recycled
    }

    /// Whether the program can reach it through wgpu.
    pub(crate) fn is_exposed(&self) -> bool {
        matches!(self.block.fate, Fate::Exposed)
    }

    #[inline]
    pub(crate) fn is_aliased(&self) -> bool {
        self.aliased.load(Relaxed)
    }

    pub(crate) fn mark_aliased(&self) {
        self.aliased.store(true, Relaxed);
    }

    /// Keeps it from being reused.
    pub(crate) fn mark_broken(&self) {
        self.broken.store(true, Relaxed);
    }

    /// Whether `holder` has yet to take a reference. If two holders take turns, each takes spare
    /// ones, which does no harm.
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
        if !self.is_exposed() {
            return Err(Error::NotLendable { label: self.name() });
        }
        Ok(())
    }

    pub(crate) fn check_buffer_usage(&self, usage: wgpu::BufferUsages) -> Result<()> {
        self.refuse_missing(usage.difference(self.buffer().usage()).iter_names())
    }

    pub(crate) fn check_texture_usage(&self, usage: wgpu::TextureUsages) -> Result<()> {
        self.refuse_missing(usage.difference(self.texture().usage()).iter_names())
    }

    fn refuse_missing<F>(&self, mut usages: impl Iterator<Item = (&'static str, F)>) -> Result<()> {
        match usages.next() {
            None => Ok(()),
            Some((usage, _)) => {
                Err(Error::MissingUsage { label: self.name(), usage: usage.into() })
            }
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.loan.is_some() {
            return;
        }
        if *self.broken.get_mut() {
            self.block.fate = Fate::Freed;
        }
        self.pool.give_back(self.block.clone());
    }
}
