//! Hashes that stand for symbolic values.
//!
//! An integer's fingerprint is the integer itself, and an unknown's is a random-looking number.
//! Sums, differences and products are taken of the fingerprints themselves, modulo 2^64. That
//! evaluates a polynomial in the unknowns at a random point, so `(i + 1) * n` and `i * n + n` get
//! one fingerprint, and two different polynomials almost never do. Every other operation hashes its
//! operands, so its result equals only that of the same operation on equal operands.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::{Add, Mul, Shl, Sub};

use naga::{GlobalVariable, Handle, Override};

/// Stands for a value, a location, or a list of conditions or barriers. The default is that of the
/// integer 0 and of an empty list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const ONE: Self = Self(1);

    /// An `i32` and a `u32` with the same bits get the same fingerprint.
    pub(crate) fn of_integer(value: i64) -> Self {
        Self(value as i32 as u64)
    }

    pub(crate) fn of_float(value: f64) -> Self {
        Self(value.to_bits()).salted(0)
    }

    pub(crate) fn of_variable(variable: Handle<GlobalVariable>) -> Self {
        Self(variable.index() as u64).salted(0)
    }

    /// Of a buffer's length or a texture's size.
    pub(crate) fn of_length(variable: Handle<GlobalVariable>) -> Self {
        Self(variable.index() as u64).salted(u64::MAX)
    }

    pub(crate) fn of_override(handle: Handle<Override>) -> Self {
        Self(u64::MAX).salted(handle.index() as u64)
    }

    /// Of the number of workgroups along an axis.
    pub(crate) fn of_grid_side(axis: usize) -> Self {
        Self(axis as u64).salted(3)
    }

    /// Of an expression that is not modelled, which is known only by its index in its function.
    pub(crate) fn of_expression(index: usize) -> Self {
        Self(index as u64)
    }

    /// A fingerprint that looks unrelated to this one, and to those of other salts.
    pub(crate) fn salted(self, salt: u64) -> Self {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        const MULTIPLIER: u64 = 0xd6e8_feb8_6659_fd93;
        let hash = (self.0 ^ GOLDEN_RATIO).wrapping_mul(MULTIPLIER);
        let hash = (hash ^ (hash >> 32)).wrapping_add(salt).wrapping_mul(MULTIPLIER);
        Self(hash ^ (hash >> 29))
    }

    /// The fingerprint of the ordered pair.
    pub(crate) fn mix(self, other: Self) -> Self {
        self.salted(other.0)
    }

    /// Tells one workgroup's copy of something from another's.
    pub(crate) fn in_workgroup(self, [x, y, z]: [u32; 3]) -> Self {
        self.salted(x.into()).salted(y.into()).salted(z.into())
    }

    /// 24 random-looking bits.
    pub(crate) fn noise(self, salt: u64) -> u64 {
        self.salted(salt).0 >> 40
    }
}

impl Add for Fingerprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Fingerprint {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl Mul for Fingerprint {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0.wrapping_mul(other.0))
    }
}

impl Shl<i64> for Fingerprint {
    type Output = Self;

    fn shl(self, bits: i64) -> Self {
        Self(self.0 << bits)
    }
}

/// A map whose keys are the fingerprints of locations, which are hashes already.
pub(crate) type FingerprintMap<V> = HashMap<Fingerprint, V, BuildHasherDefault<Unhashed>>;

/// Hands on the one `u64` that a fingerprint gives it.
#[derive(Default)]
pub(crate) struct Unhashed(u64);

impl Hasher for Unhashed {
    fn write(&mut self, _: &[u8]) {
        unreachable!("a fingerprint is hashed as one `u64`");
    }

    fn write_u64(&mut self, fingerprint: u64) {
        self.0 = fingerprint;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
