#![forbid(unsafe_code)]
use misused::*;

struct Forged;

impl Kernel<'_> for Forged {
    fn with_arguments<R>(self, _: impl FnOnce(&Descriptor, &[Argument<'_>], &[f64]) -> R) -> R {
        loop {}
    }
}

use wgpu_barrier::__private::{Argument, Descriptor};

fn main() {}
