//! The dimensions that a [`Texture`](crate::Texture) can have.

use super::sealed::Sealed;

/// A dimension of this module.
pub trait Dimension: Sealed + 'static {
    #[doc(hidden)]
    const SHAPE: Shape;
}

macro_rules! dimensions {
    ($($name:ident $wgsl:literal $view:ident),*) => {
        #[doc(hidden)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Shape { $($name),* }

        impl Shape {
            pub(crate) const fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),* }
            }

            pub(crate) fn view(self) -> wgpu::TextureViewDimension {
                match self { $(Self::$name => wgpu::TextureViewDimension::$view),* }
            }
        }

        $(
            #[doc = concat!("WGSL's `texture_", $wgsl, "` and its relatives.")]
            #[derive(Clone, Copy, Debug)]
            pub enum $name {}

            impl Sealed for $name {}

            impl Dimension for $name {
                const SHAPE: Shape = Shape::$name;
            }
        )*
    };
}

dimensions!(
    D1 "1d" D1, D2 "2d" D2, D2Array "2d_array" D2Array, D3 "3d" D3,
    Cube "cube" Cube, CubeArray "cube_array" CubeArray, Multisampled "multisampled_2d" D2
);
