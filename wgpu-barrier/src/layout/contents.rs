//! What a buffer can hold, and its conversion to and from bytes.

use std::borrow::Cow;

use super::{Layout, WgslType};

/// What a [`Buffer`](crate::Buffer) can hold: a [`WgslType`], a slice of one, or a derived struct
/// that ends in a `Vec`.
///
/// # Safety
///
/// Only the derive may implement this trait; its hidden items are not part of the stable API.
#[diagnostic::on_unimplemented(
    message = "a buffer cannot hold `{Self}`",
    note = "use `T` or `[T]`, where `T` is a scalar, a vector, a matrix, an array, or a struct with `#[derive(WgslType)]`"
)]
pub unsafe trait Contents: 'static {
    /// What a download gives: `Vec<T>` for `[T]`, and otherwise the type itself.
    type Owned: 'static;

    #[doc(hidden)]
    const CONTENTS: &'static Layout;

    #[doc(hidden)]
    fn byte_len(&self) -> usize;

    /// The value's WGSL bytes, if it lies in memory as just those.
    #[doc(hidden)]
    fn as_plain_bytes(&self) -> Option<&[u8]> {
        None
    }

    #[doc(hidden)]
    fn encode(&self, bytes: &mut [u8]);

    #[doc(hidden)]
    fn decode(bytes: &[u8]) -> Self::Owned;
}

// SAFETY: forwards to the type's own description.
unsafe impl<T: WgslType> Contents for T {
    type Owned = T;
    const CONTENTS: &'static Layout = T::LAYOUT;

    fn byte_len(&self) -> usize {
        T::LAYOUT.size
    }

    fn encode(&self, bytes: &mut [u8]) {
        self.write(bytes);
    }

    fn decode(bytes: &[u8]) -> T {
        T::read(bytes)
    }
}

// SAFETY: forwards to the element's description.
unsafe impl<T: WgslType> Contents for [T] {
    type Owned = Vec<T>;
    const CONTENTS: &'static Layout = &Layout::array(T::LAYOUT, None);

    fn byte_len(&self) -> usize {
        self.len() * T::LAYOUT.stride()
    }

    fn as_plain_bytes(&self) -> Option<&[u8]> {
        // SAFETY: plain elements have no padding, so every byte is initialised.
        packs::<T>()
            .then(|| unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), size_of_val(self)) })
    }

    fn encode(&self, bytes: &mut [u8]) {
        write_array(self, bytes);
    }

    fn decode(bytes: &[u8]) -> Vec<T> {
        read_array(bytes)
    }
}

/// Whether a slice of `T` has the same bytes as a WGSL array of it.
const fn packs<T: WgslType>() -> bool {
    <[T; 1]>::PLAIN
}

/// A value's WGSL bytes, copied only if its layout in Rust differs.
pub(crate) fn bytes_of<T: Contents + ?Sized>(value: &T) -> Cow<'_, [u8]> {
    value.as_plain_bytes().map(Cow::Borrowed).unwrap_or_else(|| {
        let mut bytes = vec![0; value.byte_len()];
        value.encode(&mut bytes);
        Cow::Owned(bytes)
    })
}

/// The elements that `bytes` holds, if they can be used where they lie.
pub(crate) fn elements_in_place<T: WgslType>(bytes: &[u8]) -> Option<&[T]> {
    let first = bytes.as_ptr().cast::<T>();
    // SAFETY: the pointer is aligned, the length is within `bytes`, and any bits are a plain value.
    (packs::<T>() && first.is_aligned())
        .then(|| unsafe { std::slice::from_raw_parts(first, bytes.len() / size_of::<T>()) })
}

/// Writes `elements` as a WGSL array at the start of `bytes`.
pub fn write_array<T: WgslType>(elements: &[T], bytes: &mut [u8]) {
    if let Some(plain) = elements.as_plain_bytes() {
        return bytes[..plain.len()].copy_from_slice(plain);
    }
    for (element, place) in elements.iter().zip(bytes.chunks_mut(T::LAYOUT.stride())) {
        element.write(place);
    }
}

/// Reads all of `bytes` as a WGSL array.
pub fn read_array<T: WgslType>(bytes: &[u8]) -> Vec<T> {
    let Some(plain) = elements_in_place::<T>(bytes) else {
        return bytes.chunks_exact(T::LAYOUT.stride()).map(T::read).collect();
    };
    // SAFETY: a plain value is only numbers, so a copy of its bits owns nothing twice.
    plain.iter().map(|element| unsafe { std::ptr::read(element) }).collect()
}
