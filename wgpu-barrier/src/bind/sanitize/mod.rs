//! Compiles a kernel so that it checks itself, and keeps what it takes to explain its reports.

mod info;
#[cfg_attr(all(target_family = "wasm", not(feature = "sanitize")), path = "absent.rs")]
mod rewrite;
mod shapes;

pub(crate) use info::{HiddenBinding, SanitizerInfo};
pub(super) use rewrite::compile;
pub(crate) use shapes::{Shapes, write_shape};

#[derive(Default)]
pub(super) struct Checked {
    /// There is none if the kernel is to run as it is written.
    pub(super) raw: Option<wgpu::ComputePipeline>,
    pub(super) info: Option<SanitizerInfo>,
}

impl Checked {
    /// A kernel that runs as it is written, although it has something to check.
    fn unwatched(gap: String) -> Self {
        let mut info = SanitizerInfo::default();
        info.plan.gaps.push(gap);
        Self { raw: None, info: Some(info) }
    }
}
