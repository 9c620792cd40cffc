//! Shares the hidden buffer out among the dispatches of one batch. Positions count words.
//!
//! First comes a header and a status for each dispatch, then the rest of the log, and then the shadows.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use wgpu_barrier_shader::model::sanitizer::layout::{
    HEADER_DISPATCH, HEADER_PRINTS, HEADER_SHADOWS, HEADER_SLOTS, HEADER_TEST_TURNS,
    PRINTS_CAPACITY, PRINTS_FIRST, SLOT_WORDS, STATUS_WRITTEN, TEST_TURNS,
};
use wgpu_barrier_shader::model::sanitizer::{Extent, Plan, Shadow, Variable};

use crate::bind::sanitize::SanitizerInfo;
use crate::bind::{Bound, GridLimit, Group, Program, Selection};
use crate::record::Place;

/// The most words for a shadow of workgroup memory that does not fit in workgroup memory itself.
const MOST_WORKGROUP_WORDS: u64 = 64 << 20;
/// The same for an indirect grid, which gets all of them because its size is not known.
const INDIRECT_WORKGROUP_WORDS: u64 = 4 << 20;
/// Dispatches take shadows side by side up to this. To use them again takes a clear, and so a new pass.
const SIDE_BY_SIDE_WORDS: usize = 4 << 20;

/// So many words of the log cost less to upload with the headers than a clear would, with its barrier.
const MOST_UPLOADED_ZEROS: usize = 1024;

/// A dispatch that runs another program than the first, or that may have something to report.
pub(in crate::submit) struct Checked {
    /// The positions of its run in the batch, and of its command in that.
    pub(in crate::submit) position: (usize, usize),
    pub(in crate::submit) program: Arc<Program>,
    pub(super) bound: Arc<Bound>,
    pub(super) selection: Selection,
    /// The shape that a clean run clears, if it is a first run.
    pub(super) shape: Option<Box<[u8]>>,
    pub(super) grid: Grid,
    /// What is known once it has been laid out, if its program sees the hidden buffer.
    pub(in crate::submit) report: Option<Reporting>,
}

#[derive(Default)]
pub(in crate::submit) struct Reporting {
    pub(in crate::submit) header: usize,
    pub(super) status: usize,
    /// Its sites' slots, which it shares with the other dispatches of its program.
    pub(super) slots: usize,
    /// One for each variable of the plan, and then one for workgroup memory.
    pub(super) shadows: Vec<Placed>,
    /// What is to be cleared just before it, because earlier dispatches had their shadows there.
    pub(super) reused: Range<usize>,
    /// The bind group that has the hidden buffer, with its number.
    pub(in crate::submit) group: Option<(u32, Arc<Group>)>,
}

pub(super) enum Grid {
    Known([u32; 3]),
    /// What the program gave is copied from there to `logged`.
    Indirect {
        given: Place,
        limit: GridLimit,
        is_derived: bool,
        logged: usize,
    },
    /// It is indirect, in a buffer that can be neither bound nor copied from.
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Placed {
    kind: Shadow,
    start: usize,
    /// How many cells there are, and for how many of them there was room.
    pub(super) cells: u64,
    pub(super) covered: u64,
}

/// The ends of the parts of the hidden buffer.
#[derive(Default)]
pub(super) struct Layout {
    pub(super) last_header: usize,
    /// That of the headers, or of the whole log if it is short.
    pub(super) uploaded_end: usize,
    /// The start of the area for prints, if a kernel has any.
    pub(super) prints: Option<usize>,
    pub(super) log_end: usize,
    /// The shadows up to here are cleared with the log.
    pub(super) cleared_end: usize,
    pub(super) end: usize,
}

impl Checked {
    pub(super) fn info(&self) -> Option<&SanitizerInfo> {
        self.program.info.as_ref()
    }

    /// Its shadows, none of which has a place yet.
    fn shadows(&self, plan: &Plan) -> Vec<Placed> {
        let shadow = |kind, cells| Placed { kind, start: 0, cells, covered: 0 };
        let workgroup_cells = match (&self.grid, u64::from(plan.workgroup_cells)) {
            (_, 0) => 0,
            (Grid::Known(sides), each) => {
                volume(*sides).saturating_mul(each).min(MOST_WORKGROUP_WORDS)
            }
            (
                &Grid::Indirect { limit: GridLimit::Count { capacity, workgroup_width }, .. },
                each,
            ) => (u64::from(capacity.div_ceil(workgroup_width)) * each).min(MOST_WORKGROUP_WORDS),
            (Grid::Indirect { .. } | Grid::Unknown, _) => INDIRECT_WORKGROUP_WORDS,
        };
        let variables =
            plan.variables.iter().map(|variable| shadow(variable.shadow, self.cells(variable)));
        variables.chain([shadow(Shadow::Words(1), workgroup_cells)]).collect()
    }

    /// One in workgroup memory has none of its own, and nor has a field that is `None`.
    fn cells(&self, variable: &Variable) -> u64 {
        let Some(token) = self.bound.tokens.iter().find(|token| token.name == variable.name) else {
            return 0;
        };
        match variable.extent {
            Extent::Buffer { cells, tail: None } => cells,
            Extent::Buffer { cells, tail: Some(tail) } => {
                let bytes =
                    (token.range.end - token.range.start).saturating_sub(tail.offset.into());
                cells + bytes / u64::from(tail.stride) * tail.cells_per_element
            }
            Extent::Texture => token.texels.map_or(0, volume),
            Extent::Workgroup { .. } => 0,
        }
    }
}

impl Layout {
    /// Places the log. A header must start at a multiple of `alignment` words.
    pub(super) fn new(dispatches: &mut [Checked], alignment: usize) -> Self {
        let mut layout = Self::default();
        let mut end = 0_usize;
        for dispatch in dispatches.iter_mut() {
            if let Some(SanitizerInfo { binding: Some(_), plan, .. }) = dispatch.info() {
                let header = end.next_multiple_of(alignment);
                let status = header + plan.header_words();
                end = status + STATUS_WRITTEN + plan.variables.len();
                layout.last_header = header;
                let shadows = dispatch.shadows(plan);
                dispatch.report =
                    Some(Reporting { header, status, shadows, ..Reporting::default() });
            }
        }
        layout.uploaded_end = end;

        let mut take = |words: usize| {
            end += words;
            end - words
        };
        let mut slots = HashMap::default();
        #[expect(clippy::mutable_key_type, reason = "a buffer is hashed by its address")]
        let mut grids = HashMap::default();
        for dispatch in dispatches {
            if let (Some(report), Some(SanitizerInfo { plan, .. })) =
                (&mut dispatch.report, &dispatch.program.info)
            {
                report.slots = *slots.entry(Arc::as_ptr(&dispatch.program)).or_insert_with(|| {
                    if plan.prints() {
                        layout.prints.get_or_insert_with(|| take(PRINTS_FIRST + PRINTS_CAPACITY));
                    }
                    take(plan.sites.len() * SLOT_WORDS)
                });
            }
            // A derived grid keeps its value to the end of its run.
            match &mut dispatch.grid {
                Grid::Indirect { given, is_derived: true, logged, .. } => {
                    let key = (dispatch.position.0, given.buffer.clone());
                    *logged = *grids.entry(key).or_insert_with(|| take(3));
                }
                Grid::Indirect { logged, .. } => *logged = take(3),
                Grid::Known(_) | Grid::Unknown => {}
            }
        }
        if end - layout.uploaded_end <= MOST_UPLOADED_ZEROS {
            layout.uploaded_end = end;
        }
        Self { log_end: end, cleared_end: end, end, ..layout }
    }

    /// Places the shadows, as far as a buffer of `most_words` has room for them.
    pub(super) fn place_shadows(&mut self, dispatches: &mut [Checked], most_words: u64) {
        let side_by_side_end = (self.log_end + SIDE_BY_SIDE_WORDS).min(most_words as usize) as u64;
        let mut next = self.log_end;
        let mut cleared_end = &mut self.cleared_end;
        for report in dispatches.iter_mut().filter_map(|dispatch| dispatch.report.as_mut()) {
            let wanted: u64 =
                report.shadows.iter().map(|shadow| shadow.kind.words(shadow.cells)).sum();
            if wanted > 0 && next > self.log_end && next as u64 + wanted > side_by_side_end {
                next = self.log_end;
                report.reused.start = next;
                cleared_end = &mut report.reused.end;
            }
            // The smallest shadow gets its room first, so that as few as can be are cut short.
            let mut shadows = Vec::from_iter(&mut report.shadows);
            shadows.sort_by_key(|shadow| shadow.kind.words(shadow.cells));
            for shadow in shadows {
                shadow.start = next;
                shadow.covered =
                    shadow.cells.min(shadow.kind.cells(most_words.saturating_sub(next as u64)));
                next += shadow.kind.words(shadow.covered) as usize;
            }
            *cleared_end = next;
            self.end = self.end.max(next);
        }
    }

    /// The first words of the buffer.
    pub(super) fn headers(&self, dispatches: &[Checked]) -> Vec<u32> {
        let mut words = vec![0; self.uploaded_end];
        for (number, dispatch) in dispatches.iter().enumerate() {
            let Some(report) = &dispatch.report else { continue };
            let from_status = |position: usize| position.saturating_sub(report.status) as u32;
            let header = &mut words[report.header..report.status];
            header[HEADER_DISPATCH] = number as u32;
            header[HEADER_SLOTS] = from_status(report.slots);
            header[HEADER_PRINTS] = self.prints.map_or(0, from_status);
            header[HEADER_TEST_TURNS] = TEST_TURNS as u32;
            for (pair, shadow) in header[HEADER_SHADOWS..].chunks_mut(2).zip(&report.shadows) {
                pair.copy_from_slice(&[from_status(shadow.start), shadow.covered as u32]);
            }
        }
        words
    }
}

/// How many workgroups a grid has, or texels a texture.
pub(super) fn volume(sides: [u32; 3]) -> u64 {
    sides.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
