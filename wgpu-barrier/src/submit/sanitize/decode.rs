//! Reads findings from a log, and works out what went unwatched.

use foldhash::HashSet;
use wgpu_barrier_shader::model::sanitizer::layout::{
    ACROSS_WORKGROUPS, FLAG_CONTENDED, FLAG_FAULT, FLAG_GAP, SET, SLOT_COUNT, SLOT_DETAILS,
    SLOT_EXTRA, SLOT_INVOCATION, SLOT_ORDER, SLOT_TAKEN, SLOT_WORDS, STATE_BITS, STATUS_FLAGS,
    STATUS_WRITTEN,
};
use wgpu_barrier_shader::model::sanitizer::{Extent, Plan, Shadow, Site, SiteKind};
use wgpu_barrier_shader::model::{Rule, Scalar, Subject};

use super::layout::{Checked, Grid, Layout, Reporting, volume};
use crate::bind::GridLimit;
use crate::sanitizer::{
    Access, Collision, Fault, Finding, FloatBits, Invocation, Notice, Report, Unwatched,
};

/// The words that came back from one batch.
pub(super) struct Log<'a> {
    pub(super) dispatches: &'a [Checked],
    #[cfg_attr(all(target_family = "wasm", not(feature = "sanitize")), expect(dead_code))]
    pub(super) layout: &'a Layout,
    pub(super) words: &'a [u32],
    /// Gives the label of a command's pass.
    pub(super) pass_of: &'a dyn Fn((usize, usize)) -> String,
}

/// All that a log says.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) report: Report,
    /// The positions of the dispatches that went wrong.
    pub(super) faulty: Vec<(usize, usize)>,
    pub(super) prints: Vec<Notice>,
}

/// When a fault happened: in which dispatch, and after how many others in its invocation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    dispatch: usize,
    order: u32,
}

impl Checked {
    fn reporting(&self) -> Option<(&Plan, &Reporting)> {
        Some((&self.info()?.plan, self.report.as_ref()?))
    }
}

impl Log<'_> {
    pub(super) fn outcome(&self) -> Outcome {
        let mut outcome = Outcome::default();
        let mut findings = Vec::new();
        let mut read_slots = HashSet::default();
        for (number, dispatch) in self.dispatches.iter().enumerate() {
            let earlier = findings.len();
            // A wrong grid is the cause of all else, and an unwritten output may be an effect.
            let at = |order| move |finding| (Moment { dispatch: number, order }, finding);
            findings.extend(self.grid_finding(dispatch).map(at(0)));
            findings.extend(self.unwritten(dispatch).map(at(u32::MAX)));
            let has_reported = self.has_flag(dispatch, FLAG_FAULT);
            if has_reported || findings.len() > earlier {
                outcome.faulty.push(dispatch.position);
            }
            if let Some((plan, report)) = dispatch.reporting()
                && has_reported
                && read_slots.insert(report.slots)
            {
                let slots = plan.sites.iter().zip(self.words[report.slots..].chunks(SLOT_WORDS));
                findings.extend(slots.filter_map(|(site, slot)| self.site_finding(site, slot)));
            }
            for reason in self.gaps(dispatch) {
                outcome
                    .report
                    .add_gap(Unwatched { kernel: dispatch.bound.pipeline.kernel.name, reason });
            }
        }
        // What follows a loop that was cut short works on wrong values.
        findings.sort_by_key(|(moment, finding)| {
            let order = if finding.fault == Fault::LoopCutShort { 0 } else { moment.order };
            (moment.dispatch, order, finding.line.as_ref().map(|line| line.number))
        });
        for (_, finding) in findings {
            outcome.report.add(finding);
        }
        #[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
        outcome.prints.extend(self.prints());
        outcome
    }

    /// Whether a dispatch shows that any other of its shape is safe too.
    pub(super) fn is_clean(&self, dispatch: &Checked) -> bool {
        !self.has_flag(dispatch, FLAG_FAULT | FLAG_CONTENDED)
            && self.unwritten(dispatch).next().is_none()
    }

    fn has_flag(&self, dispatch: &Checked, flags: usize) -> bool {
        let status =
            dispatch.report.as_ref().map(|report| self.words[report.status + STATUS_FLAGS]);
        status.is_some_and(|status| status & flags as u32 != 0)
    }

    /// The dispatch and the invocation that these words name.
    pub(super) fn invocation(&self, words: &[u32]) -> Option<(usize, &Checked, Invocation)> {
        let &[number, lane, x, y, z] = words.first_chunk()?;
        let dispatch = self.dispatches.get(number as usize)?;
        Some((number as usize, dispatch, locate(dispatch, [x, y, z], lane)))
    }

    /// The workgroups that a dispatch was to have, as its shader sees them.
    fn grid(&self, dispatch: &Checked) -> Option<[u32; 3]> {
        match dispatch.grid {
            Grid::Known(sides) => Some(sides),
            Grid::Indirect { limit: GridLimit::Workgroups(_), logged, .. } => {
                self.words[logged..].first_chunk().copied()
            }
            Grid::Indirect {
                limit: GridLimit::Count { capacity, workgroup_width },
                logged,
                ..
            } => Some([self.words[logged].min(capacity).div_ceil(workgroup_width), 1, 1]),
            Grid::Unknown => None,
        }
    }

    fn finding(
        &self,
        dispatch: &Checked,
        fault: Fault,
        rule: Option<Rule>,
        offset: Option<usize>,
    ) -> Finding {
        let kernel = &dispatch.bound.pipeline.kernel;
        Finding {
            fault,
            kernel: kernel.name,
            pass: (self.pass_of)(dispatch.position),
            line: kernel.line(offset),
            invocation: None,
            count: 1,
            rule: rule.map(Rule::name),
        }
    }

    fn grid_finding(&self, dispatch: &Checked) -> Option<Finding> {
        let Grid::Indirect { limit, logged, .. } = dispatch.grid else { return None };
        let pipeline = &dispatch.bound.pipeline;
        let (fault, rule) = match limit {
            GridLimit::Count { capacity, .. } => {
                let count = Some(self.words[logged]).filter(|&count| count > capacity)?;
                (Fault::ClampedCount { count, capacity }, Rule::ClampedCount)
            }
            GridLimit::Workgroups(most) => {
                let workgroups = self.grid(dispatch).filter(|grid| !grid.contains(&0))?;
                let axis = (0..3).find(|&axis| workgroups[axis] > most[axis])?;
                let limit = most.into_iter().fold(0, u32::max);
                match workgroups.iter().any(|&side| side > limit) {
                    true => (Fault::SkippedGrid { workgroups, limit }, Rule::SkippedGrid),
                    false => (
                        Fault::FlatAxis { workgroups, axis: ["x", "y", "z"][axis] },
                        Rule::SharedWrite,
                    ),
                }
            }
        };
        (!pipeline.kernel.allowed.contains(&rule))
            .then(|| self.finding(dispatch, fault, Some(rule), None))
    }

    fn unwritten(&self, dispatch: &Checked) -> impl Iterator<Item = Finding> {
        dispatch.reporting().into_iter().flat_map(move |(plan, report)| {
            let counts = &self.words[report.status + STATUS_WRITTEN..];
            let each = plan.variables.iter().zip(&report.shadows).zip(counts);
            each.filter_map(move |((variable, shadow), &written)| {
                if variable.shadow != Shadow::Coverage || u64::from(written) == shadow.covered {
                    return None;
                }
                let subject = Subject::Output(variable.name.clone().into());
                let offset = plan.checks.iter().find(|check| check.subject == subject)?.offset;
                let variable = variable.name.clone();
                let fault =
                    Fault::Unwritten { variable, written: written.into(), len: shadow.cells };
                Some(self.finding(dispatch, fault, None, offset))
            })
        })
    }

    fn site_finding(&self, site: &Site, slot: &[u32]) -> Option<(Moment, Finding)> {
        if slot[SLOT_TAKEN] == 0 {
            return None;
        }
        let (number, dispatch, invocation) = self.invocation(&slot[SLOT_INVOCATION..])?;
        let (fault, rule) = self.fault(dispatch, invocation, site, slot)?;
        let finding = Finding {
            invocation: Some(invocation),
            count: u64::from(slot[SLOT_COUNT + 1]) << 32 | u64::from(slot[SLOT_COUNT]),
            ..self.finding(dispatch, fault, rule, site.offset)
        };
        Some((Moment { dispatch: number, order: slot[SLOT_ORDER] + 1 }, finding))
    }

    /// The fault in a slot, and the rule that would allow it.
    fn fault(
        &self,
        dispatch: &Checked,
        invocation: Invocation,
        site: &Site,
        slot: &[u32],
    ) -> Option<(Fault, Option<Rule>)> {
        let details = &slot[SLOT_DETAILS..];
        let index = |is_signed| match is_signed {
            true => i64::from(details[0].cast_signed()),
            false => i64::from(details[0]),
        };
        let (fault, rule) = match site.kind {
            SiteKind::Index { ref variable, axis, is_write, is_signed } => {
                let variable = variable.clone();
                let access = access(is_write);
                let fault = Fault::OutOfBounds {
                    variable,
                    axis,
                    index: index(is_signed),
                    len: details[1],
                    access,
                };
                (fault, Rule::OutOfBounds)
            }
            SiteKind::Race { variable, rank, is_write, is_atomic, knows_other } => {
                let plan = &dispatch.info()?.plan;
                let kernel = &dispatch.bound.pipeline.kernel;
                let variable = &plan.variables[variable];
                let mark = Mark::new(plan, slot[SLOT_EXTRA], details[3]);
                let other_line = match (variable.shadow, &variable.lines[..]) {
                    (Shadow::Writes, [only]) => Some(only),
                    (_, lines) => lines.get(mark.line as usize).filter(|_| knows_other),
                };
                let collision = Collision {
                    variable: variable.name.clone(),
                    index: details[..rank].into(),
                    access: access(is_write),
                    other_access: access(mark.is_write || is_atomic),
                    other: self.owner(dispatch, invocation, &mark).filter(|_| knows_other),
                    other_line: kernel.line(other_line.and_then(|line| line.offset)),
                };
                // Where stores may meet, they race only with a read that one of them has made.
                let may_meet =
                    kernel.allowed.contains(&Rule::SharedWrite) || variable.stores_one_constant;
                match variable.extent {
                    _ if is_atomic => (Fault::LostUpdate(collision), Rule::SplitAtomic),
                    Extent::Workgroup { .. } => (Fault::Race(collision), Rule::MissingBarrier),
                    _ if is_write && mark.is_write && !may_meet => {
                        (Fault::Race(collision), Rule::SharedWrite)
                    }
                    _ => (Fault::Race(collision), Rule::InPlaceRace),
                }
            }
            SiteKind::Float { ref operation } => {
                let operands = details.iter().take(operation.matches("{}").count());
                let operands: Vec<_> = operands.copied().map(FloatBits).collect();
                let fill =
                    |text: String, next: &FloatBits| text.replacen("{}", &next.to_string(), 1);
                let operation = operands.iter().fold(operation.clone(), fill);
                (
                    Fault::NotFinite { operation, operands, result: FloatBits(slot[SLOT_EXTRA]) },
                    Rule::NotFinite,
                )
            }
            SiteKind::Overflow { operator, is_signed } => {
                (Fault::IndexOverflow { operator, index: index(is_signed) }, Rule::IndexOverflow)
            }
            SiteKind::DivisionByZero => (Fault::DivisionByZero, Rule::DivisionByZero),
            SiteKind::DivergentBarrier => (Fault::DivergentBarrier, Rule::DivergentBarrier),
            SiteKind::Assertion { comparison } => {
                let sides = comparison
                    .map(|(_, scalar)| [details[0], details[1]].map(|side| number(scalar, side)));
                let line = dispatch.bound.pipeline.kernel.line(site.offset);
                let message =
                    line.as_ref().and_then(|line| quoted_comment(&line.text)).map(|text| {
                        let fill = |text: String, side: &String| text.replacen("{}", side, 1);
                        sides.iter().flatten().fold(text.into(), fill)
                    });
                let comparison = comparison
                    .zip(sides)
                    .map(|((operator, _), [left, right])| format!("{left} {operator} {right}"));
                return Some((Fault::Assertion { comparison, message }, None));
            }
            SiteKind::LoopCutShort => (Fault::LoopCutShort, Rule::LoopCutShort),
            SiteKind::NestedTooDeeply => return Some((Fault::NestedTooDeeply, None)),
            SiteKind::TooManyBarriers | SiteKind::Print { .. } => return None,
        };
        Some((fault, Some(rule)))
    }

    /// Who left a mark that `finder` came upon.
    fn owner(&self, dispatch: &Checked, finder: Invocation, mark: &Mark) -> Option<Invocation> {
        let workgroup = match mark.workgroup {
            None => finder.workgroup,
            Some(number) => {
                let distinct = dispatch.info()?.plan.distinct_workgroups();
                position(number, self.grid(dispatch).filter(|&grid| volume(grid) <= distinct)?)
            }
        };
        Some(locate(dispatch, workgroup, mark.lane))
    }

    /// What went unwatched in one dispatch, each as a phrase.
    fn gaps(&self, dispatch: &Checked) -> Vec<String> {
        let mut gaps = dispatch.info().map_or_else(Vec::new, |info| info.plan.gaps.clone());
        if let Grid::Unknown = dispatch.grid {
            gaps.push("an indirect grid, because its buffer lacks `STORAGE` and `COPY_SRC`".into());
        }
        let Some((plan, report)) = dispatch.reporting() else { return gaps };
        for (variable, shadow) in plan.variables.iter().zip(&report.shadows) {
            if shadow.covered < shadow.cells {
                let name = &variable.name;
                gaps.push(format!(
                    "the end of `{name}`, because its shadow does not fit in one binding"
                ));
            }
        }
        if self.has_flag(dispatch, FLAG_GAP) {
            gaps.push(format!("races within a workgroup after {} barriers", plan.epochs()));
        }
        let has_run = self
            .grid_finding(dispatch)
            .is_none_or(|found| matches!(found.fault, Fault::ClampedCount { .. }));
        let workgroups = self.grid(dispatch).filter(|_| has_run).map_or(0, volume);
        let mut shadows = plan.variables.iter().zip(&report.shadows);
        let has_words = shadows.any(|(variable, shadow)| {
            matches!(variable.shadow, Shadow::Words(_)) && shadow.cells > 0
        });
        if has_words && workgroups > plan.distinct_workgroups() {
            let distance = plan.distinct_workgroups();
            gaps.push(format!("races between workgroups that are a multiple of {distance} apart"));
        }
        let covered = report.shadows.last().map_or(0, |shadow| shadow.covered);
        if let Some(shadowed) = covered.checked_div(plan.workgroup_cells.into())
            && shadowed < workgroups
        {
            gaps.push(format!("races in workgroup memory past the first {shadowed} workgroups"));
        }
        gaps
    }
}

fn number(scalar: Scalar, word: u32) -> String {
    match scalar {
        Scalar::F32 => FloatBits(word).to_string(),
        Scalar::I32 => word.cast_signed().to_string(),
        _ => word.to_string(),
    }
}

/// What a shadow word says of the access that left it.
struct Mark {
    line: u32,
    lane: u32,
    /// A word that counts barriers has no room for this, and is compared within one workgroup.
    workgroup: Option<u32>,
    is_write: bool,
}

impl Mark {
    fn new(plan: &Plan, word: u32, state_shift: u32) -> Self {
        let bits = |from: u32, to: u32| word.unbounded_shr(from) & ((1 << (to - from)) - 1);
        let lane_end = plan.line_bits + plan.lane_bits;
        Self {
            line: bits(0, plan.line_bits),
            lane: bits(plan.line_bits, lane_end),
            workgroup: (state_shift == ACROSS_WORKGROUPS as u32)
                .then(|| bits(lane_end, state_shift)),
            is_write: bits(state_shift, state_shift + STATE_BITS as u32) >= SET as u32,
        }
    }
}

fn access(is_write: bool) -> Access {
    if is_write { Access::Write } else { Access::Read }
}

/// The place of the `number`th in a box with these sides, if x counts fastest.
fn position(number: u32, sides: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = sides.map(|side| side.max(1));
    [number % width, number / width % height, number / width / height]
}

fn locate(dispatch: &Checked, workgroup: [u32; 3], lane: u32) -> Invocation {
    let size = dispatch.bound.pipeline.workgroup_size;
    let local = position(lane, size);
    let along = |axis: usize| workgroup[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]);
    let global = [0, 1, 2].map(along);
    Invocation { global, workgroup, local }
}

/// What is in the quotes of a line that ends in `// "..."`.
fn quoted_comment(line: &str) -> Option<&str> {
    line.split_once("//")?.1.trim().strip_prefix('"')?.strip_suffix('"')
}
