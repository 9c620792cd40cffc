//! WGSL's matrices.

use super::{Layout, WgslScalar, WgslType};

/// WGSL's `matCxR<T>`: `C` columns of `R` rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Matrix<const C: usize, const R: usize, T = f32> {
    /// The columns, without the padding that WGSL puts after three rows.
    pub columns: [[T; R]; C],
}

/// WGSL's `mat2x2<T>`.
pub type Mat2<T = f32> = Matrix<2, 2, T>;
/// WGSL's `mat3x3<T>`.
pub type Mat3<T = f32> = Matrix<3, 3, T>;
/// WGSL's `mat4x4<T>`.
pub type Mat4<T = f32> = Matrix<4, 4, T>;

impl<const C: usize, const R: usize, T: Copy + Default> Default for Matrix<C, R, T> {
    fn default() -> Self {
        Self { columns: [[T::default(); R]; C] }
    }
}

impl<const C: usize, const R: usize, T> From<[[T; R]; C]> for Matrix<C, R, T> {
    fn from(columns: [[T; R]; C]) -> Self {
        Self { columns }
    }
}

// SAFETY: only columns of three are padded.
unsafe impl<const C: usize, const R: usize, T: WgslScalar> WgslType for Matrix<C, R, T> {
    const LAYOUT: &'static Layout = &Layout::matrix(T::SCALAR, C, R);
    const PLAIN: bool = T::PLAIN && R != 3;

    fn write(&self, bytes: &mut [u8]) {
        for (column, place) in self.columns.iter().zip(bytes.chunks_mut(Self::LAYOUT.align)) {
            column.write(place);
        }
    }

    fn read(bytes: &[u8]) -> Self {
        std::array::from_fn(|column| WgslType::read(&bytes[column * Self::LAYOUT.align..])).into()
    }
}
