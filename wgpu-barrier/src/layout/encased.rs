//! Types that encase lays out, and this crate's vectors and matrices for encase.

use std::ops::{Deref, DerefMut};

use encase::internal::{CreateFrom, Reader, WriteInto, Writer};
use encase::private::{ArrayMetadata, MatrixMetadata, StructMetadata};
use encase::{ShaderSize, ShaderType};

use super::{Kind, Layout, MemberOutline, Outline, WgslType};

/// Binds a type that has encase's [`ShaderType`]: as a uniform, as an element, or as all of a buffer.
///
/// Its member count, offsets, sizes and stride are checked against the shader. encase knows no
/// names, no scalar types, and nothing of what is inside a member. To have those checked too, give
/// the struct [`derive(WgslType)`](derive@crate::WgslType) as well. It then needs no wrapper, and
/// may also end in a `Vec`.
///
/// ```
/// use encase::ShaderType;
/// use wgpu_barrier::{Context, Encased, Grid, Kernel, Write};
///
/// #[derive(ShaderType)]
/// struct Line {
///     start: f32,
///     #[shader(align(16))]
///     step: f32,
/// }
///
/// #[derive(Kernel)]
/// #[kernel(source = "
///     struct Line { start: f32, @align(16) step: f32 }
///     @group(0) @binding(0) var<uniform> line: Line;
///     @group(0) @binding(1) var<storage, read_write> out: array<f32, 3>;
///     @compute @workgroup_size(3) fn main(@builtin(global_invocation_id) id: vec3u) {
///         out[id.x] = line.start + f32(id.x) * line.step;
///     }
/// ")]
/// struct Ramp<'p> {
///     line: Encased<Line>,
///     out: Write<'p, [f32; 3]>,
/// }
///
/// let gpu = Context::blocking()?;
/// let mut out = gpu.buffer_with(&[0.0; 3])?;
/// let line = Encased(Line { start: 1.0, step: 0.5 });
/// let mut encoder = gpu.encoder();
/// encoder.run(Ramp { line, out: out.write() }, Grid::workgroups(1))?;
/// encoder.submit()?;
/// assert_eq!(gpu.read(out.read()).wait()?, [1.0, 1.5, 2.0]);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Encased<T>(pub T);

impl<T> From<T> for Encased<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Encased<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Encased<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

// SAFETY: it is never plain, so its bytes are only reached through encase's checked slices.
unsafe impl<T> WgslType for Encased<T>
where
    T: ShaderSize + WriteInto + CreateFrom + 'static,
    T::ExtraMetadata: Outlined<T>,
{
    const LAYOUT: &'static Layout = &Layout::new(
        T::SHADER_SIZE.get() as usize,
        T::METADATA.alignment().get() as usize,
        Kind::Outline(T::ExtraMetadata::OUTLINE),
    );
    const PLAIN: bool = false;

    fn write(&self, bytes: &mut [u8]) {
        let mut writer =
            Writer::new(&self.0, bytes, 0).expect("there is room for the layout's size");
        self.0.write_into(&mut writer);
    }

    fn read(bytes: &[u8]) -> Self {
        let mut reader = Reader::new::<T>(bytes, 0).expect("there are the layout's bytes");
        Self(T::create_from(&mut reader))
    }
}

/// Each of encase's four kinds of metadata, as that of a `T`.
pub trait Outlined<T> {
    const OUTLINE: Outline;
}

impl<T> Outlined<T> for () {
    const OUTLINE: Outline = Outline::ScalarOrVector;
}

impl<T> Outlined<T> for MatrixMetadata {
    const OUTLINE: Outline = Outline::Matrix;
}

impl<T: ShaderType<ExtraMetadata = Self>> Outlined<T> for ArrayMetadata {
    const OUTLINE: Outline = Outline::Array { stride: T::METADATA.stride().get() as usize };
}

impl<T: ShaderType<ExtraMetadata = Self>, const N: usize> Outlined<T> for StructMetadata<N> {
    const OUTLINE: Outline = Outline::Struct { members: &members::<T, N>() };
}

const fn members<T, const N: usize>() -> [MemberOutline; N]
where
    T: ShaderType<ExtraMetadata = StructMetadata<N>>,
{
    let mut members = [MemberOutline { offset: 0, size: 0 }; N];
    let mut end = T::METADATA.min_size().get() as usize;
    let mut position = N;
    while position > 0 {
        position -= 1;
        let offset = T::METADATA.offset(position) as usize;
        let size = end - offset - T::METADATA.padding(position) as usize;
        members[position] = MemberOutline { offset, size };
        end = offset;
    }
    members
}

/// So that a struct of this crate's vectors and matrices can have both derives.
mod for_encase {
    use encase::matrix::{AsMutMatrixParts, AsRefMatrixParts, MatrixScalar};
    use encase::vector::{AsMutVectorParts, AsRefVectorParts, VectorScalar};

    use crate::layout::{Matrix, Vec2, Vec3, Vec4};

    macro_rules! vectors {
        ($($name:ident $len:literal),*) => {$(
            impl<T: VectorScalar> AsRefVectorParts<T, $len> for $name<T> {
                fn as_ref_parts(&self) -> &[T; $len] {
                    // SAFETY: `repr(C)` lays the components out as the array of them.
                    unsafe { &*std::ptr::from_ref(self).cast() }
                }
            }

            impl<T: VectorScalar> AsMutVectorParts<T, $len> for $name<T> {
                fn as_mut_parts(&mut self) -> &mut [T; $len] {
                    // SAFETY: as above.
                    unsafe { &mut *std::ptr::from_mut(self).cast() }
                }
            }

            encase::impl_vector!($len, $name<T>; using From);
        )*};
    }

    vectors!(Vec2 2, Vec3 3, Vec4 4);

    impl<T: MatrixScalar, const C: usize, const R: usize> AsRefMatrixParts<T, C, R>
        for Matrix<C, R, T>
    {
        fn as_ref_parts(&self) -> &[[T; R]; C] {
            &self.columns
        }
    }

    impl<T: MatrixScalar, const C: usize, const R: usize> AsMutMatrixParts<T, C, R>
        for Matrix<C, R, T>
    {
        fn as_mut_parts(&mut self) -> &mut [[T; R]; C] {
            &mut self.columns
        }
    }

    macro_rules! matrices {
        ($($columns:literal $rows:literal),*) => {$(
            encase::impl_matrix!($columns, $rows, Matrix<$columns, $rows, T>; using From);
        )*};
    }

    matrices!(2 2, 2 3, 2 4, 3 2, 3 3, 3 4, 4 2, 4 3, 4 4);
}
