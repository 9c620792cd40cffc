//! The types that can be added and ordered. A shader sees only their bits.

use wgpu_barrier::WgslType;

const SIGN: u32 = 1 << 31;

/// `u32`, `i32` or `f32`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `u32`, `i32` or `f32`")]
pub trait Number: WgslType + Copy + sealed::Sealed {}

pub(super) mod sealed {
    pub trait Sealed {
        const IS_FLOAT: bool;
        const IS_SIGNED: bool;
        /// The bits of the least value.
        const LEAST: u32;
        /// The bits of the greatest value.
        const GREATEST: u32;
    }
}

impl Number for u32 {}

impl sealed::Sealed for u32 {
    const IS_FLOAT: bool = false;
    const IS_SIGNED: bool = false;
    const LEAST: u32 = u32::MIN;
    const GREATEST: u32 = u32::MAX;
}

impl Number for i32 {}

impl sealed::Sealed for i32 {
    const IS_FLOAT: bool = false;
    const IS_SIGNED: bool = true;
    const LEAST: u32 = i32::MIN.cast_unsigned();
    const GREATEST: u32 = i32::MAX.cast_unsigned();
}

impl Number for f32 {}

impl sealed::Sealed for f32 {
    const IS_FLOAT: bool = true;
    const IS_SIGNED: bool = true;
    const LEAST: u32 = f32::NEG_INFINITY.to_bits();
    const GREATEST: u32 = f32::INFINITY.to_bits();
}

/// How `order.wgsl` turns a number into an unsigned key.
#[derive(Clone, Copy, WgslType)]
pub(super) struct Order {
    flipped: u32,
    flipped_if_negative: u32,
}

impl Order {
    /// Floats go in the order of `total_cmp`.
    pub(super) fn ascending<T: Number>() -> Self {
        Self {
            flipped: if T::IS_SIGNED { SIGN } else { 0 },
            flipped_if_negative: if T::IS_FLOAT { !SIGN } else { 0 },
        }
    }

    pub(super) fn descending<T: Number>() -> Self {
        let ascending = Self::ascending::<T>();
        Self { flipped: !ascending.flipped, ..ascending }
    }
}
