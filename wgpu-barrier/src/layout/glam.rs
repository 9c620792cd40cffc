//! glam's vectors and matrices, which travel as this crate's own.

use super::{Layout, Mat2, Mat3, Mat4, Vec2, Vec3, Vec4, WgslType};

macro_rules! travels_as {
    ($to_array:ident, $from_array:expr; $($glam:ident => $ours:ty),*) => {$(
        // SAFETY: glam stores these as arrays in the same order; the size rules out padded ones.
        unsafe impl WgslType for glam::$glam {
            const LAYOUT: &'static Layout = <$ours>::LAYOUT;
            const PLAIN: bool = <$ours>::PLAIN && size_of::<Self>() == size_of::<$ours>();

            fn write(&self, bytes: &mut [u8]) {
                <$ours>::from(self.$to_array()).write(bytes);
            }

            fn read(bytes: &[u8]) -> Self {
                $from_array(<$ours>::read(bytes))
            }
        }
    )*};
}

travels_as!(to_array, |vector| Self::from_array(Into::into(vector));
    Vec2 => Vec2, Vec3 => Vec3, Vec3A => Vec3, Vec4 => Vec4, Quat => Vec4,
    UVec2 => Vec2<u32>, UVec3 => Vec3<u32>, UVec4 => Vec4<u32>,
    IVec2 => Vec2<i32>, IVec3 => Vec3<i32>, IVec4 => Vec4<i32>
);
travels_as!(to_cols_array_2d, |super::Matrix { columns }| Self::from_cols_array_2d(&columns);
    Mat2 => Mat2, Mat3 => Mat3, Mat3A => Mat3, Mat4 => Mat4
);
