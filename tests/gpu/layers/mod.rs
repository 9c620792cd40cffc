//! The layers at their edges. `checks::layers` has the plain case of each.

mod attention;
mod extremes;
mod linear;
mod long;
mod product;
mod rotary;
mod rows;
mod sampling;

use checks::assert_close;
use checks::layers::{Element, numbers, pytorchs, samples, upload};
use pollster::block_on;
use wgpu_barrier::{Buffer, Context, Encoder, Read, Write, f16};
use wgpu_barrier_kernels::Result;

use crate::support::*;

fn download<T: Element>(gpu: &Context, buffer: &Buffer<[T]>) -> Vec<f32> {
    fetch(gpu, buffer.read()).into_iter().map(Into::into).collect()
}

/// Makes a test of a generic function for each type.
macro_rules! for_both_types {
    ($($test:ident: $generic:ident,)*) => {$(
        mod $test {
            #[test]
            fn with_f32() -> super::Test {
                super::$generic::<f32>()
            }

            #[test]
            fn with_f16() -> super::Test {
                super::$generic::<wgpu_barrier::f16>()
            }
        }
    )*};
}
use for_both_types;
