//! A kernel, compiled for one set of overrides and one way of binding its arguments.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::compile::{Layouts, layout_entries};
use super::specialisation::Specialisation;
use super::unchecked::ElidedChecks;
use super::unmet::Unmet;
use super::{Compiled, requirements};
use crate::device::Device;
use crate::error::{Error, Limit, Result, limit};
use crate::grid::Unit;
use crate::kernel::{Descriptor, Identity};

pub(crate) struct Pipeline {
    pub(super) id: u64,
    /// A copy, since a replay may have to compile after the kernel has been dropped.
    pub(crate) kernel: Descriptor,
    pub(crate) device: Arc<Device>,
    pub(super) specialisation: Specialisation,
    pub(super) layouts: Layouts,
    /// For a dispatch that meets every condition.
    usual: OnceLock<Compiled>,
    others: Mutex<HashMap<Unmet, Arc<Compiled>>>,
    /// This is held while one of those compiles.
    compiling: Mutex<()>,
    /// Whether it matters that a dispatch meets the conditions of the loops.
    pub(super) can_elide_loops: bool,
    pub(crate) workgroup_size: [u32; 3],
    /// The most workgroups along each axis, which may be fewer than the device allows.
    pub(super) max_workgroups: [u64; 3],
    pub(super) device_limit: Limit,
}

/// Which form of its pipeline a dispatch runs. The usual one needs no count of its users.
#[derive(Clone)]
pub(crate) struct Selection(Option<Arc<Compiled>>);

impl Pipeline {
    pub(super) fn new(
        id: u64,
        device: &Arc<Device>,
        kernel: &Descriptor,
        specialisation: &Specialisation,
    ) -> Result<Self> {
        let overrides = &specialisation.overrides();
        let workgroup_size = requirements::check(kernel, &specialisation.types, overrides, device)?;
        let layouts = Layouts::new(device, kernel, &layout_entries(kernel, &specialisation.types))?;

        let remedy =
            "use a larger workgroup, a grid of two dimensions, or one dispatch for each chunk";
        let device_limit = limit!(device.limits, max_compute_workgroups_per_dimension, remedy);
        let most_along = |flat| if flat || kernel.one_workgroup { 1 } else { device_limit.limit };
        Ok(Self {
            id,
            kernel: Descriptor { identity: Identity::new(), kernel: kernel.kernel.clone() },
            device: device.clone(),
            specialisation: specialisation.clone(),
            layouts,
            usual: OnceLock::new(),
            others: Mutex::default(),
            compiling: Mutex::default(),
            can_elide_loops: ElidedChecks::new(device, kernel, Unmet::default()).loops,
            workgroup_size,
            max_workgroups: kernel.flat_axes.map(most_along),
            device_limit,
        })
    }

    /// Compiles the form for such a dispatch, unless that has been done.
    #[inline]
    pub(super) fn select(&self, unmet: Unmet) -> Result<Selection> {
        self.find(unmet).map_or_else(|| self.compile(unmet), Ok)
    }

    #[inline]
    fn find(&self, unmet: Unmet) -> Option<Selection> {
        match unmet == Unmet::default() {
            true => self.usual.get().map(|_| Selection(None)),
            false => self.others.lock().get(&unmet).map(|other| Selection(Some(other.clone()))),
        }
    }

    #[cold]
    fn compile(&self, unmet: Unmet) -> Result<Selection> {
        let _compiling = self.compiling.lock();
        if self.find(unmet).is_none() {
            let compiled = self.kernel.with_compiler_stack(|| Compiled::new(self, unmet))?;
            match unmet == Unmet::default() {
                true => drop(self.usual.set(compiled)),
                false => drop(self.others.lock().insert(unmet, Arc::new(compiled))),
            }
        }
        Ok(self.find(unmet).expect("it has just been compiled"))
    }

    #[inline]
    pub(crate) fn compiled<'a>(&'a self, selection: &'a Selection) -> &'a Compiled {
        selection.0.as_deref().or(self.usual.get()).expect("it was compiled to be selected")
    }

    #[inline]
    pub(crate) fn has_outputs(&self) -> bool {
        !self.specialisation.outputs.is_empty()
    }

    /// Whether other values or another grid could leave something to check.
    #[inline]
    pub(crate) fn may_need_checks(&self) -> bool {
        self.kernel.proof.demanded.is_none() || self.has_outputs()
    }

    pub(super) fn admit_an_empty_grid(&self) -> Result<()> {
        match self.specialisation.outputs.first() {
            Some(&position) => Err(self.kernel.empty_grid(&self.kernel.bindings[position])),
            None => Ok(()),
        }
    }

    /// The layout of each bind group, with its number.
    pub(super) fn group_layouts(&self) -> impl Iterator<Item = (u32, &wgpu::BindGroupLayout)> {
        (0..)
            .zip(&self.layouts.groups)
            .filter_map(|(index, layout)| Some((index, layout.as_ref()?)))
    }

    /// The workgroups that cover a grid, if this kernel may have so many.
    #[inline]
    pub(super) fn workgroups(&self, unit: Unit, sides: [usize; 3]) -> Result<[u32; 3]> {
        if sides.contains(&0) {
            return Ok([0; 3]);
        }
        let counts: [u64; 3] = std::array::from_fn(|axis| match (unit, sides[axis] as u64) {
            // Most sides are 1, and a division is slow.
            (Unit::Threads, threads @ 2..) => threads.div_ceil(self.workgroup_size[axis].into()),
            (_, workgroups) => workgroups,
        });
        match (0..3).find(|&axis| counts[axis] > self.max_workgroups[axis]) {
            None => Ok(counts.map(|count| count as u32)),
            Some(axis) => Err(self.too_many(counts[axis], ["x", "y", "z"][axis])),
        }
    }

    #[cold]
    fn too_many(&self, count: u64, axis: &str) -> Error {
        let kernel = self.kernel.name;
        let what = || format!("the number of workgroups along {axis} of kernel `{kernel}`");
        if let Err(past_the_limit) = self.device_limit.check(count, what) {
            return past_the_limit;
        }
        let why = if self.kernel.one_workgroup {
            "it is declared `one_workgroup`"
        } else {
            "workgroups that differ only along that axis would write the same place; if that is harmless, `allow(shared_write)`"
        };
        let reason = format!("the grid has {count} workgroups along {axis} and may have 1: {why}");
        Error::BadGrid { kernel, reason }
    }
}
