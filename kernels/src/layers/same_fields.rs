//! Several kernels that differ only in their shaders.

/// Declares a plain struct with these fields, and a proved kernel for each name that can be made
/// `from` it. The attribute is for all the kernels, and the brackets after a name are its own.
macro_rules! same_fields {
    ($plain:ident $fields:tt #[$shared:meta] $($name:ident($($own:tt)*),)*) => {
        same_fields!(@struct [] $plain $fields);
        $(
            same_fields!(@struct [
                #[derive(Kernel)]
                #[kernel(proved, types(T = [f32, f16]), wgsl = "src/layers/element.wgsl")]
                #[$shared]
                #[kernel($($own)*)]
            ] $name $fields);
            same_fields!(@from $plain $name $fields);
        )*
    };
    (@struct [$($attribute:tt)*] $name:ident { $($field:ident: $ty:ty,)* }) => {
        $($attribute)*
        pub(super) struct $name<'p, T> {
            $(pub(super) $field: $ty,)*
        }
    };
    (@from $plain:ident $name:ident { $($field:ident: $ty:ty,)* }) => {
        impl<'p, T> From<$plain<'p, T>> for $name<'p, T> {
            fn from(plain: $plain<'p, T>) -> Self {
                Self { $($field: plain.$field),* }
            }
        }
    };
}

pub(super) use same_fields;
