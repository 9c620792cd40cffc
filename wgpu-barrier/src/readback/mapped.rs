//! A result that is read where it landed.

use std::ops::Deref;

use crate::layout::{WgslType, elements_in_place, read_array};
use crate::record::Landed;

/// Downloaded elements, still in their staging memory, which is reused when this is dropped.
///
/// From [`Encoder::download_in_place`](crate::Encoder::download_in_place). Elements whose layout
/// differs between Rust and WGSL, such as [`Vec3`](crate::Vec3)s, are copied after all.
pub struct Mapped<T>(Elements<T>);

enum Elements<T> {
    InPlace(Landed),
    Decoded(Vec<T>),
}

impl<T: WgslType> Mapped<T> {
    pub(crate) fn new(landed: Landed) -> Self {
        Self(match elements_in_place::<T>(landed.bytes()) {
            Some(_) => Elements::InPlace(landed),
            None => Elements::Decoded(read_array(landed.bytes())),
        })
    }
}

impl<T: WgslType> Deref for Mapped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            Elements::InPlace(landed) => elements_in_place(landed.bytes()).unwrap_or_default(),
            Elements::Decoded(elements) => elements,
        }
    }
}

impl<T: WgslType + std::fmt::Debug> std::fmt::Debug for Mapped<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.deref().fmt(f)
    }
}
