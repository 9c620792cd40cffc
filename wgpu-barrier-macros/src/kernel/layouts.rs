//! Describes a shader's types as the library's `Layout` constants.

use std::collections::BTreeMap;

use naga::proc::Layouter;
use naga::{ArraySize, Handle, Module, Scalar, ScalarKind, Type, TypeInner};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::syntax::snake_case;

/// One constant for each type, however often it is used.
pub(super) struct Layouts<'a> {
    module: &'a Module,
    private: &'a TokenStream,
    pub(super) layouter: Layouter,
    constants: BTreeMap<Handle<Type>, TokenStream>,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(module: &'a Module, private: &'a TokenStream) -> Result<Self, String> {
        let mut layouter = Layouter::default();
        layouter.update(module.to_ctx()).map_err(|error| error.to_string())?;
        Ok(Self { module, private, layouter, constants: BTreeMap::new() })
    }

    /// An expression of type `&'static Layout`.
    pub(super) fn of(&mut self, ty: Handle<Type>) -> Result<TokenStream, String> {
        let (name, private) = (format_ident!("__WGSL_TYPE_{}", ty.index()), self.private);
        if !self.constants.contains_key(&ty) {
            let value = self.describe(ty)?;
            self.constants.insert(ty, quote!(const #name: &#private::Layout = &#value;));
        }
        Ok(quote!(#name))
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = &TokenStream> {
        self.constants.values()
    }

    fn describe(&mut self, ty: Handle<Type>) -> Result<TokenStream, String> {
        let (private, module) = (self.private, self.module);
        let scalar = |scalar| {
            let name = format_ident!("{}", scalar_name(scalar).to_uppercase());
            quote!(#private::Scalar::#name)
        };
        Ok(match module.types[ty].inner {
            TypeInner::Scalar(it) | TypeInner::Atomic(it) => {
                let scalar = scalar(it);
                quote!(#private::Layout::scalar(#scalar))
            }
            TypeInner::Vector { size, scalar: it } => {
                let (scalar, len) = (scalar(it), size as usize);
                quote!(#private::Layout::vector(#scalar, #len))
            }
            TypeInner::Matrix { columns, rows, scalar: it } => {
                let (scalar, columns, rows) = (scalar(it), columns as usize, rows as usize);
                quote!(#private::Layout::matrix(#scalar, #columns, #rows))
            }
            TypeInner::Array { base, size, .. } => {
                let element = self.of(base)?;
                let len = match size {
                    ArraySize::Constant(len) => {
                        let len = len.get() as usize;
                        quote!(Some(#len))
                    }
                    _ => quote!(None),
                };
                quote!(#private::Layout::array(#element, ::core::option::Option::#len))
            }
            TypeInner::Struct { ref members, span } => {
                let mut described = Vec::new();
                for member in members {
                    let (name, layout) =
                        (member.name.as_deref().unwrap_or_default(), self.of(member.ty)?);
                    let (alias, offset) = (snake_case(name), member.offset as usize);
                    described.push(quote!(#private::Member {
                        name: #name, alias: #alias, layout: #layout, offset: #offset,
                        align: #layout.align, size: #layout.size,
                    }));
                }
                let tail = members
                    .last()
                    .filter(|it| module.types[it.ty].inner.is_dynamically_sized(&module.types));
                let size = tail.map_or(span, |tail| tail.offset) as usize;
                let align = self.layouter[ty].alignment.round_up(1) as usize;
                let name = module.types[ty].name.as_deref().unwrap_or_default();
                quote!(#private::Layout {
                    size: #size,
                    align: #align,
                    kind: #private::Kind::Struct { name: #name, members: &[#(#described),*] },
                })
            }
            _ => return Err("arrays of bindings are not supported".into()),
        })
    }
}

pub(super) fn scalar_name(scalar: Scalar) -> String {
    let letter = match scalar.kind {
        ScalarKind::Bool => return "bool".into(),
        ScalarKind::Uint => 'u',
        ScalarKind::Sint | ScalarKind::AbstractInt => 'i',
        ScalarKind::Float | ScalarKind::AbstractFloat => 'f',
    };
    format!("{letter}{}", scalar.width * 8)
}
