//! The library's one error type.

use std::time::Duration;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused, or why work on the GPU failed.
///
/// A refused call records nothing and leaves its encoder usable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no WebGPU here: no adapter matches, or the browser lacks the API.
    #[error("WebGPU is not supported here: {reason}")]
    #[non_exhaustive]
    NotSupported {
        /// What was looked for, and what to install or change.
        reason: String,
    },

    /// Every adapter is on the blocklist.
    #[error(
        "every adapter is on the blocklist ({adapters}); update the driver or install a software adapter"
    )]
    #[non_exhaustive]
    AllAdaptersBlocked {
        /// The adapters that were passed over.
        adapters: String,
    },

    /// An adapter was found, but its device did not open.
    #[error(
        "the device of `{adapter}` failed to open: {reason}; ask for fewer features or lower limits, or choose another adapter"
    )]
    #[non_exhaustive]
    DeviceFailedToOpen {
        /// The adapter's name.
        adapter: String,
        /// wgpu's account.
        reason: String,
    },

    /// The device is gone, and with it every buffer of this context.
    #[error("the device was lost ({reason}); open a new context")]
    #[non_exhaustive]
    DeviceLost {
        /// The driver's account.
        reason: String,
    },

    /// There was no memory, even after the pool was emptied.
    #[error("out of GPU memory for {what}")]
    #[non_exhaustive]
    OutOfMemory {
        /// What needed the memory, and how much.
        what: String,
    },

    /// wgpu or the driver refused something that this library let through.
    #[error("{what} failed validation: {message}")]
    #[non_exhaustive]
    Validation {
        /// The resource, kernel or submission.
        what: String,
        /// wgpu's account.
        message: String,
    },

    /// Commands from [`Encoder::finish`](crate::Encoder::finish) were submitted, but did not run.
    #[error("the submission that held these commands failed; the device's owner has the cause")]
    SubmissionFailed,

    /// A download was waited for before its commands were submitted.
    #[error("this download's encoder has not been submitted; submit it, then wait")]
    NotSubmitted,

    /// A download's commands were dropped without being submitted.
    #[error("this download's commands were dropped without being submitted")]
    Abandoned,

    /// A download was polled again after it had given its value.
    #[error("this download has already given its value")]
    AlreadyTaken,

    /// The work was still running when the timeout passed.
    #[error("the GPU had not finished after {after:?}")]
    #[non_exhaustive]
    Timeout {
        /// The timeout.
        after: Duration,
    },

    /// A kernel [went wrong](crate::sanitizer) as it ran. The context goes on.
    #[error("{0}")]
    Sanitizer(crate::sanitizer::Report),

    /// A browser build without the feature `sanitize` was given a dispatch that is not proved.
    #[error(
        "cannot dispatch `{kernel}`: this call is not proved, and the build lacks the feature `sanitize`, which would check it; turn that on, or declare the kernel `proved`"
    )]
    #[non_exhaustive]
    ChecksLeftOut {
        /// The kernel's name.
        kernel: &'static str,
    },

    /// A wgpu callback ran inside another thread's submission and did not return, so this
    /// submission could not be made. None of its commands ran.
    #[error(
        "a wgpu callback on another thread has held up the queue for {after:?}; a callback must not wait for a thread that submits"
    )]
    #[non_exhaustive]
    Stalled {
        /// How long this submission waited.
        after: Duration,
    },

    /// A size or count is past one of the device's limits.
    #[error("{what} is {value}, but `{name}` is {limit}; {remedy}")]
    #[non_exhaustive]
    LimitExceeded {
        /// What is too large.
        what: String,
        /// How large it is.
        value: u64,
        /// The limit's name, as in [`wgpu::Limits`].
        name: &'static str,
        /// The limit.
        limit: u64,
        /// What to do instead.
        remedy: &'static str,
    },

    /// The device lacks a feature that a kernel or texture needs.
    #[error("{what} needs the feature {feature}, which this device lacks or was opened without")]
    #[non_exhaustive]
    MissingFeature {
        /// The kernel or texture.
        what: String,
        /// The names of the missing [`wgpu::Features`].
        feature: String,
    },

    /// A range does not lie within its buffer or texture.
    #[error("the range {start}..{end} is outside `{label}`, whose length is {len}")]
    #[non_exhaustive]
    OutOfRange {
        /// The resource's label.
        label: String,
        /// Where the range starts.
        start: usize,
        /// Where it ends.
        end: usize,
        /// How many elements or mip levels there are.
        len: usize,
    },

    /// A view or transfer starts or ends at a byte where the device cannot.
    #[error("{what} of `{label}` is at byte {offset}, which is not a multiple of {alignment}")]
    #[non_exhaustive]
    Misaligned {
        /// Which edge of what.
        what: &'static str,
        /// The buffer's label.
        label: String,
        /// The edge's offset in bytes.
        offset: u64,
        /// What it must be a multiple of.
        alignment: u64,
    },

    /// A buffer was to be split into chunks of no elements.
    #[error("a chunk of `{label}` must have at least 1 element, not 0")]
    #[non_exhaustive]
    EmptyChunks {
        /// The buffer's label.
        label: String,
    },

    /// Two writable views would share elements.
    #[error("the views {first:?} and {second:?} of `{label}` overlap")]
    #[non_exhaustive]
    OverlappingViews {
        /// The buffer's label.
        label: String,
        /// The range that starts first.
        first: std::ops::Range<usize>,
        /// The range that starts inside it.
        second: std::ops::Range<usize>,
    },

    /// The two sides of a transfer differ in size.
    #[error("`{label}` takes {expected} {unit}, but was given {found}")]
    #[non_exhaustive]
    SizeMismatch {
        /// The destination's label.
        label: String,
        /// What is counted.
        unit: &'static str,
        /// The destination's size.
        expected: u64,
        /// The source's size.
        found: u64,
    },

    /// A buffer's bytes are not a whole number of values of the type asked for.
    #[error("the {bytes} bytes of `{label}` do not make a `{target}`, which takes {rule}")]
    #[non_exhaustive]
    BadCast {
        /// The buffer's label.
        label: String,
        /// Its size.
        bytes: u64,
        /// The type asked for.
        target: &'static str,
        /// The sizes that the type can have.
        rule: String,
    },

    /// Two uses in one pass or dispatch depend on each other.
    #[error("{first} and {second} overlap in `{label}`, and at least one writes; {remedy}")]
    #[non_exhaustive]
    Hazard {
        /// The resource's label.
        label: String,
        /// The earlier use, as `Kernel::field`.
        first: String,
        /// The refused use.
        second: String,
        /// What to do instead.
        remedy: &'static str,
    },

    /// A field's value is of the right type, but cannot be bound.
    #[error("cannot bind `{kernel}::{field}`: {reason}")]
    #[non_exhaustive]
    BadBinding {
        /// The kernel's name.
        kernel: &'static str,
        /// The field's name.
        field: &'static str,
        /// What is wrong with the value.
        reason: String,
    },

    /// The grid or workgroup size does not suit the kernel.
    #[error("cannot dispatch `{kernel}`: {reason}")]
    #[non_exhaustive]
    BadGrid {
        /// The kernel's name.
        kernel: &'static str,
        /// What is wrong with the grid.
        reason: String,
    },

    /// A kernel that is declared `proved` was given a call that its proof does not cover, or a
    /// variable has passed [its bound](crate::Encoder::require_below).
    #[error("cannot dispatch `{kernel}`: {cause}{}", proof_note(.condition, *.left, *.right, .unknown))]
    #[non_exhaustive]
    ConditionFailed {
        /// The kernel's name.
        kernel: &'static str,
        /// Names the variable and the line, with what a buffer has and needs if it is too short.
        cause: String,
        /// A comparison with `<=`, in the shader's own names. It is empty for a variable's bound.
        condition: String,
        /// The value of its left side, or the most that this can be.
        left: i64,
        /// The value of its right side, or the least that this can be.
        right: i64,
        /// What in it the host cannot know, such as an indirect grid or a uniform in a buffer.
        unknown: Vec<String>,
    },

    /// A shader that was loaded at run time is invalid, or does not suit a kernel's struct.
    #[error("{}", Vec::from_iter(.problems.iter().map(|problem| &*problem.message)).join("\n"))]
    #[non_exhaustive]
    BadShader {
        /// The struct's name, unless the shader would suit none.
        kernel: Option<&'static str>,
        /// Each is what would have been one compile error. There is at least one.
        problems: Vec<ShaderProblem>,
    },

    /// The device may run subgroups of a size that the kernel does not declare.
    #[error(
        "kernel `{kernel}` needs subgroups of {declared:?} invocations, and this device's have from {least} to {most}"
    )]
    #[non_exhaustive]
    SubgroupSize {
        /// The kernel's name.
        kernel: &'static str,
        /// Its `subgroup_sizes`, or those that a proof covers.
        declared: Vec<u32>,
        /// The smallest that the adapter reports.
        least: u32,
        /// The largest.
        most: u32,
    },

    /// A texture's size, format or dimension does not suit the call.
    #[error("texture `{label}`: {reason}")]
    #[non_exhaustive]
    BadTexture {
        /// The texture's label.
        label: String,
        /// What is wrong with it.
        reason: String,
    },

    /// An imported resource lacks a usage that the call needs.
    #[error("`{label}` was created without the usage {usage}")]
    #[non_exhaustive]
    MissingUsage {
        /// The resource's label.
        label: String,
        /// The usage's name.
        usage: String,
    },

    /// The wgpu resource was asked of a buffer or texture that may not be lent.
    #[error("`{label}` cannot be lent out; create it with `lendable`")]
    #[non_exhaustive]
    NotLendable {
        /// The resource's label.
        label: String,
    },

    /// A resource or plan was used with a context other than its own.
    #[error("`{label}` belongs to another context")]
    #[non_exhaustive]
    WrongContext {
        /// The resource's label.
        label: String,
    },

    /// [`wrap`](crate::ContextBuilder::wrap) was given a device and another device's queue.
    #[error("the queue belongs to another device; wrap the pair that `request_device` gave")]
    ForeignQueue,

    /// An encoder with a download was turned into a plan.
    #[error("a plan cannot hold a download; record the download after each replay")]
    DownloadInPlan,

    /// A scratch buffer was to be written from outside its encoder or plan, which would then set it
    /// to zero.
    #[error(
        "what is written to `{label}` would be lost, because its own encoder or plan has yet to set it to zero; make it with `zeros` instead"
    )]
    #[non_exhaustive]
    ScratchZeroed {
        /// The buffer's label.
        label: String,
    },

    /// A blocklist could not be read or written.
    #[error("blocklist: {reason}")]
    #[non_exhaustive]
    Blocklist {
        /// The line or file at fault.
        reason: String,
    },
}

/// An error or a warning about a shader that was loaded at run time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ShaderProblem {
    /// A finding's name, such as `shared_write`, or else `unreadable`, `parse`, `validation`,
    /// `limit`, `entry_point`, `mismatch` or `unproved`.
    pub rule: &'static str,
    /// The name of the field at fault, if one is.
    pub field: Option<&'static str>,
    /// What the derive would say. It quotes the shader, and may have several lines.
    pub message: String,
}

fn proof_note(condition: &str, left: i64, right: i64, unknown: &[String]) -> String {
    let note = format!("\nnote: its proof needs `{condition}`, which is {left} against {right}");
    match unknown {
        _ if condition.is_empty() => String::new(),
        [] => note,
        names => format!("{note} at worst, since the host cannot know `{}`", names.join("`, `")),
    }
}

impl Error {
    /// wgpu's messages span several lines, and ours are one line each.
    pub(crate) fn validation(what: String, message: &str) -> Self {
        Self::Validation { what, message: message.split_whitespace().collect::<Vec<_>>().join(" ") }
    }
}

/// One of the device's limits, with what to do when it is passed.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) name: &'static str,
    pub(crate) limit: u64,
    pub(crate) remedy: &'static str,
}

impl Limit {
    #[inline]
    pub(crate) fn check(self, value: u64, what: impl FnOnce() -> String) -> Result<()> {
        let Self { name, limit, remedy } = self;
        if value > limit {
            return Err(Error::LimitExceeded { what: what(), value, name, limit, remedy });
        }
        Ok(())
    }
}

/// Takes a [`Limit`] from a field of [`wgpu::Limits`], so that name and value cannot disagree.
macro_rules! limit {
    ($limits:expr, $name:ident, $remedy:expr) => {
        $crate::error::Limit {
            name: stringify!($name),
            limit: $limits.$name.into(),
            remedy: $remedy,
        }
    };
}
pub(crate) use limit;
