//! Takes a dispatch through its checks, and remembers those that need not be repeated.

use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use hashlink::LruCache;
use parking_lot::Mutex;
use smallvec::SmallVec;
use wgpu_barrier_shader::model::{Kind, Layout};

use super::claims::Claims;
use super::pipelines::Pipelines;
use super::placeholders::Placeholders;
use super::specialisation::Specialisation;
use super::{Bound, BoundToken, Call, GridSize, Launch, RING_BYTES, Selection, Token, arguments};
use crate::device::{Memory, Pool};
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::{Argument, BindingKind, Retired};
use crate::resource::{Access, Region};

const MAX_CACHED_BINDINGS: usize = 16_384;

/// A context's pipelines and bind groups.
pub(crate) struct Binder {
    /// Uniforms that are passed by value are read from here. Each submission refills it first.
    pub(crate) ring: Arc<Memory>,
    pub(crate) pipelines: Pipelines,
    retired: Arc<Retired>,
    placeholders: Placeholders,
    /// The key holds all that the checks on the arguments depend on, so a hit needs none of them.
    cache: Mutex<LruCache<SmallVec<[u64; 8]>, Arc<Bound>, RandomState>>,
    pool: Arc<Pool>,
}

/// What an encoder keeps for the binder between the dispatches of a pass.
#[derive(Default)]
pub(crate) struct PassState {
    claims: Claims,
    /// Room for the cache's key, so that a hit allocates nothing.
    key: Vec<u64>,
    /// The same for a dispatch's values, and for the steps of its conditions.
    values: Vec<u8>,
    steps: Vec<Option<i64>>,
}

/// A dispatch that has passed every check.
pub(crate) struct Dispatch<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) bound: Arc<Bound>,
    pub(crate) launch: Launch<'a>,
    pub(crate) grid_size: GridSize,
    pub(crate) values: &'a [u8],
    pub(crate) selection: Selection,
}

impl Binder {
    pub(crate) fn new(pool: &Arc<Pool>) -> Result<Self> {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        Ok(Self {
            pool: pool.clone(),
            ring: pool.create_exact(RING_BYTES as u64, usage, false, &"uniform ring".into())?,
            pipelines: Pipelines::new(),
            retired: Arc::default(),
            placeholders: Placeholders::default(),
            cache: Mutex::new(LruCache::with_hasher(MAX_CACHED_BINDINGS, RandomState::default())),
        })
    }

    /// Checks a dispatch: its arguments, what its kernel asks of the device, its grid, its place in the
    /// pass, and last the conditions of its proof. Once it is recorded, it must be [added](PassState::add) to the pass.
    #[inline]
    pub(crate) fn bind<'a>(
        &self,
        call: Call<'a>,
        grid: &Grid<'a>,
        pass: &'a mut PassState,
    ) -> Result<Dispatch<'a>> {
        self.pool.device.faults.check_alive()?;
        write_key(call, &mut pass.key);
        let cached = self.cache.lock().get(&pass.key[..]).cloned();
        let bound = match cached {
            Some(bound) => bound,
            None => self.bind_anew(call, &pass.key)?,
        };
        let (launch, grid_size) = Launch::new(call, grid, &bound.pipeline, &self.pool)?;
        pass.claims.check(call, grid)?;
        bound.write_values(call, &mut pass.values);
        let selection = bound.select(&pass.values, grid_size, &mut pass.steps)?;
        Ok(Dispatch { call, bound, launch, grid_size, values: &pass.values, selection })
    }

    #[cold]
    fn bind_anew(&self, call: Call<'_>, key: &[u64]) -> Result<Arc<Bound>> {
        let device = &self.pool.device;
        let placeholders = self.placeholders.of(call, &self.pool)?;
        let filled = call.arguments.iter().zip(&placeholders).map(|pair| match pair {
            (Argument::Absent(Access::Out), Some(memory)) => {
                Argument::Buffer(Access::Write, Region::whole(memory))
            }
            (&Argument::Absent(access), Some(memory)) => {
                Argument::Buffer(access, Region::whole(memory))
            }
            (&argument, _) => argument,
        });
        let given = call;
        let call = Call { arguments: &Vec::from_iter(filled), ..call };
        arguments::check(call, &self.pool)?;
        call.kernel.identity.retire_to(&self.retired);
        let specialisation = Specialisation::of(call, device.features);
        let on_eviction = |pipeline| self.forget(&HashSet::from_iter([pipeline]));
        let pipeline = self.pipelines.get(device, call.kernel, specialisation, on_eviction)?;
        let tokens = given.tokens().map(BoundToken::new).collect();
        let bound = Arc::new(Bound::new(device, call, tokens, pipeline, self.ring.buffer())?);
        self.cache.lock().insert(key.into(), bound.clone());
        Ok(bound)
    }

    /// Drops the pipelines of dropped kernels, and the bind groups that would keep one of those or a
    /// freed resource alive.
    pub(crate) fn forget_freed(&self) {
        let mut freed = self.pool.take_freed();
        let retired = std::mem::take(&mut *self.retired.lock());
        if !retired.is_empty() {
            freed.extend(self.pipelines.remove_kernels(&retired));
        }
        if !freed.is_empty() {
            self.forget(&HashSet::from_iter(freed));
        }
    }

    /// Drops every entry that holds one of these resources or pipelines.
    fn forget(&self, ids: &HashSet<u64>) {
        self.cache.lock().retain(|_, bound| !bound.keeps_alive.iter().any(|id| ids.contains(id)));
    }
}

#[inline]
fn write_key(call: Call<'_>, key: &mut Vec<u64>) {
    key.clear();
    key.push(call.kernel.id());
    key.extend(call.overrides.iter().map(|value| value.to_bits()));
    for argument in call.arguments {
        match argument {
            Argument::Buffer(_, region) | Argument::Texture(_, region) => {
                key.extend([region.memory.id(), region.start, region.end]);
            }
            // No resource has an end before its start.
            Argument::Absent(_) => key.extend([0, 1, 0]),
            Argument::Sampler(sampler) => key.push(sampler.id),
            Argument::Value(_) | Argument::Variable(_) => {}
        }
    }
}

impl<'a> Dispatch<'a> {
    /// The buffers of which it is proved to write every byte, with its present values and grid.
    pub(crate) fn filled(&self) -> impl Iterator<Item = Region<'a>> + use<'a> {
        let is_proved = self.bound.pipeline.compiled(&self.selection).fills_outputs;
        let is_filled = move |token: &Token<'_>| {
            is_proved
                && token.access == Access::Out
                && matches!(token.binding.kind, BindingKind::Storage { layout, .. } if is_dense(layout))
        };
        self.call.tokens().filter(is_filled).map(|token| token.region)
    }

    /// Whether a replay must check the conditions again.
    #[inline]
    pub(crate) fn can_change(&self) -> bool {
        self.bound.conditions.depend_on_variable() || matches!(self.launch, Launch::Variable(..))
    }
}

/// Whether the type surely has no padding, which a shader does not write.
fn is_dense(layout: &Layout) -> bool {
    match layout.kind {
        Kind::Scalar(_) => true,
        Kind::Vector { len, .. } => len != 3,
        Kind::Array { element, .. } => is_dense(element),
        Kind::Matrix { .. } | Kind::Struct { .. } | Kind::Outline(_) => false,
    }
}

impl PassState {
    /// Makes the later dispatches of the pass keep clear of this one.
    #[inline]
    pub(crate) fn add(&mut self, call: Call<'_>, grid: &Grid<'_>) {
        self.claims.insert(call, grid);
    }

    #[inline]
    pub(crate) fn end(&mut self) {
        self.claims.clear();
    }
}
