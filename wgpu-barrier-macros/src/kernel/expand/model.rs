//! Writes out the shader crate's model as constants of the very same types.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use wgpu_barrier_shader::model::{self, Layout};

use super::variant;
use crate::syntax;

/// Writes expressions, and the items that those need.
pub(super) struct Writer {
    private: TokenStream,
    /// A layout may be inside another any number of times, so each is a constant of its own.
    layout_names: HashMap<*const Layout, Ident>,
    /// Each comes after those that it names, so that the compiler need not recurse to evaluate it.
    layouts: Vec<TokenStream>,
}

impl Writer {
    pub(super) fn new(private: TokenStream) -> Self {
        Self { private, layout_names: HashMap::new(), layouts: Vec::new() }
    }

    /// What must be in scope of the expressions.
    pub(super) fn into_items(self) -> TokenStream {
        let Self { private, layouts, .. } = self;
        quote! {
            use #private::{Cow as __Cow, model as __model};
            #(#layouts)*
        }
    }
}

pub(super) trait Constant {
    /// A constant expression with this value, or with a reference to it if it is kept behind one.
    fn write(&self, writer: &mut Writer) -> TokenStream;
}

/// Writes each struct field by field. One that is left out is a compile error.
macro_rules! structs {
    ($($($name:ident)::+ { $($field:ident),* })*) => {$(
        impl Constant for model::$($name)::+ {
            fn write(&self, writer: &mut Writer) -> TokenStream {
                let Self { $($field),* } = self;
                $(let $field = $field.write(writer);)*
                quote!(__model::$($name)::+ { $($field: #$field),* })
            }
        }
    )*};
}

/// Likewise each variant of each enum.
macro_rules! enums {
    ($($($name:ident)::+ { $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?,)* })*) => {$(
        impl Constant for model::$($name)::+ {
            fn write(&self, writer: &mut Writer) -> TokenStream {
                let path = quote!(__model::$($name)::+);
                match self {$(
                    Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        $($(let $item = $item.write(writer);)*)?
                        $($(let $field = $field.write(writer);)*)?
                        quote!(#path::$variant $(($(#$item),*))? $({ $($field: #$field),* })?)
                    }
                )*}
            }
        }
    )*};
}

/// Writes enums that have no fields.
macro_rules! plain_enums {
    ($($($name:ident)::+),*) => {$(
        impl Constant for model::$($name)::+ {
            fn write(&self, _: &mut Writer) -> TokenStream {
                let variant = variant(self);
                quote!(__model::$($name)::+::#variant)
            }
        }
    )*};
}

macro_rules! literals {
    ($($ty:ty),*) => {$(
        impl Constant for $ty {
            fn write(&self, _: &mut Writer) -> TokenStream {
                self.to_token_stream()
            }
        }
    )*};
}

structs! {
    Alias { name, scalar }
    Binding { field, name, group, number, kind }
    BindingField { field, binding, origin, is_used, usage, may_be_absent }
    Declaration {
        name, fields, aliases, settings, entry, one_workgroup, proved, allowed, subgroup_sizes, constants
    }
    Doubt { subject, unless }
    Edit { condition, range, text }
    Field { name, wgsl_name, seems_an_output }
    Formula { steps, size, memory }
    Kernel {
        name, source, entry, bindings, overrides, workgroup, features, one_workgroup, flat_axes,
        stack_bytes, stretches, allowed, subgroup_sizes, proof, rewrites
    }
    Member { name, alias, layout, offset, align, size }
    Proved { conditions, overrides, demanded, doubts, indices_may_wrap, loops, other_loops }
    Rewrites { edits, unwidenable }
    Setting { name, literal }
    Stretch { start, file, line, written }
    Unwidenable { binding, quote }
    condition::Comparison { left, right, text }
    condition::Condition { any_of, likely, variable, line, quote }
    condition::Conditions { parameters, steps, list }
    condition::Parameter { input, text, range }
    condition::Range { least, most }
}

enums! {
    BindingKind {
        Uniform(layout),
        Immediate(layout),
        Storage { layout, is_writable },
        Sampled { shape, kind },
        StorageTexture { shape, format, access },
        Sampler { comparison },
    }
    Condition { Always, Widened(binding), AnyWidened, Padded(binding), PrintsDropped, }
    Kind {
        Scalar(scalar),
        Vector { scalar, len },
        Matrix { scalar, columns, rows },
        Array { element, len },
        Struct { name, members },
        Outline(outline),
    }
    Step { Number(number), Input(position), Apply(operator, operands), }
    Subject { Everything, Index(end), Variable(name), Barrier(end), Output(name), Assertions, Driver, }
    Usage { Reads, Atomic { operation, quote }, Writes { how, quote }, }
    condition::Input {
        Workgroups { axis },
        Scalar { binding, offset, is_signed },
        Converted { binding, offset, is_signed },
        Override { name },
        Length { binding },
        TextureSize { binding, axis },
        SubgroupSize,
    }
    condition::Step { Number(number), Parameter(position), Apply(operator, a, b), }
}

plain_enums!(Operation, Operator, Rule, SampleKind, Scalar, Shape, TextureAccess);
plain_enums!(condition::Operator);

literals!(bool, f64, i64, i128, str, u32, usize);

impl Constant for Layout {
    fn write(&self, writer: &mut Writer) -> TokenStream {
        if let Some(name) = writer.layout_names.get(&std::ptr::from_ref(self)) {
            return name.to_token_stream();
        }
        let Self { size, align, .. } = self;
        let kind = self.kind.write(writer);
        let name = format_ident!("__LAYOUT_{}", writer.layouts.len());
        writer.layouts.push(quote! {
            const #name: &__model::Layout = &__model::Layout::new(#size, #align, #kind);
        });
        writer.layout_names.entry(self).or_insert(name).to_token_stream()
    }
}

impl Constant for model::Outline {
    fn write(&self, _: &mut Writer) -> TokenStream {
        unreachable!("only a Rust type is an outline")
    }
}

impl Constant for Range<usize> {
    fn write(&self, _: &mut Writer) -> TokenStream {
        let Self { start, end } = self;
        quote!(#start..#end)
    }
}

impl<T: Constant> Constant for Option<T> {
    fn write(&self, writer: &mut Writer) -> TokenStream {
        syntax::option(self.as_ref().map(|value| value.write(writer)))
    }
}

impl<T: Constant> Constant for [T; 3] {
    fn write(&self, writer: &mut Writer) -> TokenStream {
        let items = self.iter().map(|item| item.write(writer));
        quote!([#(#items),*])
    }
}

impl<T: Constant> Constant for [T] {
    fn write(&self, writer: &mut Writer) -> TokenStream {
        let items = self.iter().map(|item| item.write(writer));
        quote!(&[#(#items),*])
    }
}

impl<T: Constant + ?Sized> Constant for &T {
    fn write(&self, writer: &mut Writer) -> TokenStream {
        T::write(self, writer)
    }
}

impl<T: Constant + ToOwned + ?Sized> Constant for Cow<'_, T> {
    fn write(&self, writer: &mut Writer) -> TokenStream {
        let borrowed = T::write(self, writer);
        quote!(__Cow::Borrowed(#borrowed))
    }
}
