//! Words the sanitizer's reports as a compiler would.

use std::fmt::{Debug, Display, Formatter, Result};

use super::{
    Access, Check, Collision, Fault, Finding, FloatBits, Invocation, Line, Notice, Report,
    Unwatched,
};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let findings = self.findings.iter().map(Finding::to_string);
        let unwatched = self.unwatched.iter().map(|unwatched| format!("note: {unwatched}"));
        f.write_str(&findings.chain(unwatched).collect::<Vec<_>>().join("\n\n"))
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}", self.fault)?;
        let who = self.invocation.map(|invocation| format!("invocation {invocation}"));
        if let Fault::Race(collision) | Fault::LostUpdate(collision) = &self.fault {
            let other = collision.other.map(|invocation| format!("invocation {invocation}"));
            let other = other.unwrap_or_else(|| "another invocation".into());
            let who = who.unwrap_or_default();
            quote(f, &self.line, &format!("{who} {}", collision.access))?;
            quote(f, &collision.other_line, &format!("{other} {}", collision.other_access))?;
        } else {
            quote(f, &self.line, &who.map(|who| format!("in {who}")).unwrap_or_default())?;
        }
        write!(f, "\n     = kernel `{}`, pass `{}`, ", self.kernel, self.pass)?;
        match self.count {
            1 => write!(f, "once")?,
            count => write!(f, "{count} times")?,
        }
        write!(f, "\n     = help: {}", help(self))?;
        match self.rule {
            Some(rule) => write!(
                f,
                "\n     = help: if this is harmless, add `#[kernel(allow({rule}, reason = \"...\"))]`"
            ),
            None => Ok(()),
        }
    }
}

fn quote(f: &mut Formatter<'_>, line: &Option<Line>, remark: &str) -> Result {
    if let Some(Line { file, number, text }) = line {
        write!(f, "\n    --> {file}:{number}\n{number:>4} | {text}")?;
    }
    if !remark.is_empty() {
        write!(f, "\n     | {remark}")?;
    }
    Ok(())
}

fn help(finding: &Finding) -> &'static str {
    let is_between_workgroups = |collision: &Collision| {
        let both = finding.invocation.zip(collision.other);
        both.is_some_and(|(one, other)| one.workgroup != other.workgroup)
    };
    match &finding.fault {
        Fault::Race(collision) if is_between_workgroups(collision) => {
            "give each invocation its own place, or use `atomicAdd` or the like; no barrier orders two workgroups"
        }
        Fault::Race(_) => {
            "give each invocation its own place, or use `atomicAdd` or the like; if one must follow the other, add a barrier"
        }
        Fault::LostUpdate(_) => {
            "use one atomic operation, such as `atomicAdd` or `atomicMax`, and store in an earlier dispatch"
        }
        Fault::OutOfBounds { .. } => "check the index, and the size of what is bound",
        Fault::NotFinite { .. } => {
            "keep the operands in range, or guard the operation with `if` or `select`"
        }
        Fault::IndexOverflow { .. } => "reorder the arithmetic so that it fits in 32 bits",
        Fault::DivisionByZero => "check the divisor first",
        Fault::SkippedGrid { .. } => "spread the workgroups over two axes",
        Fault::FlatAxis { .. } => "make that side 1, or have the shader use the axis",
        Fault::ClampedCount { .. } => "make the capacity larger, or reset the count",
        Fault::Unwritten { .. } => {
            "check that the grid covers it: `Grid::threads` rounds up; if a part is to stay, pass a `Write`"
        }
        Fault::Assertion { .. } => "check the data that the kernel was given",
        Fault::DivergentBarrier => {
            "guard the loads and stores and not the barrier, and do not return early"
        }
        Fault::NestedTooDeeply => "use a `switch` or a table, or a real GPU",
        Fault::LoopCutShort => "spread the iterations over more invocations, or use a real GPU",
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Race(collision) => write!(f, "a race on {}", place(collision)),
            Self::LostUpdate(collision) => write!(f, "a lost update of {}", place(collision)),
            Self::OutOfBounds { variable, axis, index, len, access } => {
                let verb = if *access == Access::Write { "write" } else { "read" };
                write!(f, "a {verb} out of bounds of `{variable}`: ")?;
                match axis {
                    Some(axis) => write!(f, "{axis} is {index} and must be below {len}"),
                    None => write!(f, "the index is {index} and the length is {len}"),
                }
            }
            Self::NotFinite { operation, result, .. } => {
                write!(f, "a number that is not finite: `{operation}` gave {result}")
            }
            Self::IndexOverflow { operator, index } => {
                write!(f, "an overflow in an index: `{operator}` wrapped, and made it {index}")
            }
            Self::DivisionByZero => write!(f, "an integer division by zero"),
            Self::SkippedGrid { workgroups, limit } => write!(
                f,
                "an indirect grid was skipped: it has {workgroups:?} workgroups, \
                 and `max_compute_workgroups_per_dimension` or its proof allows {limit}"
            ),
            Self::FlatAxis { workgroups, axis } => write!(
                f,
                "an indirect grid was skipped: it has {workgroups:?} workgroups, \
                 and those that differ only along {axis} would write the same places"
            ),
            Self::ClampedCount { count, capacity } => {
                write!(
                    f,
                    "the count of a grid is {count} and its capacity is {capacity}, so only a part ran"
                )
            }
            Self::Unwritten { variable, written, len } => {
                write!(
                    f,
                    "`{variable}` is an `Out`, and only {written} of its {len} values were written"
                )
            }
            Self::Assertion { message: Some(message), .. } => f.write_str(message),
            Self::Assertion { comparison: None, .. } => write!(f, "an assertion failed"),
            Self::Assertion { comparison: Some(comparison), .. } => {
                write!(f, "an assertion failed: `{comparison}` is false")
            }
            Self::DivergentBarrier => write!(f, "only a part of a workgroup reached a barrier"),
            Self::LoopCutShort => {
                write!(
                    f,
                    "the driver cut a loop short: it allows an invocation 65,535 iterations in all"
                )
            }
            Self::NestedTooDeeply => {
                write!(
                    f,
                    "a branch is nested more deeply than the driver can follow, and each `else if` nests"
                )
            }
        }
    }
}

fn place(Collision { variable, index, .. }: &Collision) -> String {
    match &index[..] {
        [] => format!("`{variable}`"),
        [index] => format!("`{variable}` at index {index}"),
        indices => format!("`{variable}` at {indices:?}"),
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::Read => "reads",
            Self::Write => "writes",
        })
    }
}

impl Display for Invocation {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self { global, workgroup, local } = self;
        write!(f, "{global:?} (workgroup {workgroup:?}, local {local:?})")
    }
}

impl Display for FloatBits {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        // `Display` would write every digit of 1e38.
        Debug::fmt(&self.get(), f)
    }
}

impl Debug for FloatBits {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Debug::fmt(&self.get(), f)
    }
}

impl Display for Unwatched {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "in kernel `{}`, the sanitizer does not watch {}", self.kernel, self.reason)
    }
}

impl Display for Check {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if let Some(Line { file, number, .. }) = &self.line {
            write!(f, "{file}:{number}: ")?;
        }
        let how_often = if self.is_once_for_each_shape { ", once for each shape" } else { "" };
        write!(f, "{}{how_often}, because {}", self.what, self.reason)
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Finding(finding) => write!(f, "error: {finding}"),
            Self::Print(print) => {
                write!(f, "{} {:?}: {}", print.kernel, print.invocation.global, print.text)
            }
            Self::PrintsDropped(count) => write!(f, "note: {count} more prints did not fit"),
            Self::Unwatched(unwatched) => write!(f, "warning: {unwatched}"),
            Self::BadStore(reason) => write!(f, "warning: the blocklist's store: {reason}"),
        }
    }
}
