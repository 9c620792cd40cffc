//! What can go wrong in training.

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be built or trained.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The context refused, or the work failed on the GPU.
    #[error(transparent)]
    Gpu(#[from] wgpu_barrier::Error),
    /// A built-in kernel refused.
    #[error(transparent)]
    Kernel(#[from] wgpu_barrier_kernels::Error),
    /// A size or token is out of range.
    #[error("{name} is {value}, but must be {rule}")]
    BadSize {
        /// What is out of range.
        name: &'static str,
        /// Its value.
        value: usize,
        /// The values that it may have.
        rule: String,
    },
    /// The text does not fill one sequence.
    #[error("the text has {tokens} tokens, and a context of {context} needs more than that many")]
    TextTooShort {
        /// How many tokens there are.
        tokens: usize,
        /// The length of a sequence.
        context: usize,
    },
}

pub(crate) fn check_size(name: &'static str, value: usize, most: usize) -> Result<()> {
    if !(1..=most).contains(&value) {
        return Err(Error::BadSize { name, value, rule: format!("from 1 to {most}") });
    }
    Ok(())
}
