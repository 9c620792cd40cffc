//! WGSL's vectors.

use super::{Layout, WgslScalar, WgslType};

macro_rules! vector {
    ($(#[$doc:meta])* $name:ident, $len:literal, $($component:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct $name<T = f32> {
            $(#[doc = concat!("The `", stringify!($component), "` component.")] pub $component: T,)*
        }

        impl<T> $name<T> {
            /// The vector with these components.
            pub const fn new($($component: T),*) -> Self {
                Self { $($component),* }
            }
        }

        impl<T> From<[T; $len]> for $name<T> {
            fn from([$($component),*]: [T; $len]) -> Self {
                Self { $($component),* }
            }
        }

        impl<T> From<$name<T>> for [T; $len] {
            fn from(vector: $name<T>) -> Self {
                [$(vector.$component),*]
            }
        }

        // SAFETY: `repr(C)` lays the components out as the array of them.
        unsafe impl<T: WgslScalar> WgslType for $name<T> {
            const LAYOUT: &'static Layout = &Layout::vector(T::SCALAR, $len);
            const PLAIN: bool = T::PLAIN;

            fn write(&self, bytes: &mut [u8]) {
                <[T; $len]>::from(*self).write(bytes);
            }

            fn read(bytes: &[u8]) -> Self {
                <[T; $len]>::read(bytes).into()
            }
        }
    };
}

vector! {
    /// WGSL's `vec2<T>`.
    Vec2, 2, x y
}
vector! {
    /// WGSL's `vec3<T>`: three components, aligned like four.
    Vec3, 3, x y z
}
vector! {
    /// WGSL's `vec4<T>`.
    Vec4, 4, x y z w
}
