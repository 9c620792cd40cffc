//! A shader's types as constants of the library's `Layout`.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use wgpu_barrier_shader::kernel::snake_case;
use wgpu_barrier_shader::reflect::{Member, Scalar, Type, TypeId, TypeKind, Types};

use crate::syntax;

/// One constant for each type that is asked for, however often it is used.
pub(super) struct Layouts<'a> {
    private: &'a TokenStream,
    types: &'a Types,
    /// Each instance of a generic kernel has constants of its own.
    instance: usize,
    constants: BTreeMap<TypeId, TokenStream>,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(private: &'a TokenStream, types: &'a Types, instance: usize) -> Self {
        Self { private, types, instance, constants: BTreeMap::new() }
    }

    /// The name of a constant of type `&'static Layout`.
    pub(super) fn name_of(&mut self, id: TypeId) -> Ident {
        let name = format_ident!("__WGSL_TYPE_{}_{}", self.instance, id.0);
        if !self.constants.contains_key(&id) {
            let private = self.private;
            let layout = self.layout(&self.types[id]);
            self.constants.insert(id, quote!(const #name: &#private::Layout = &#layout;));
        }
        name
    }

    /// Each comes after those that it names, so that the compiler need not recurse to evaluate it.
    pub(super) fn into_constants(self) -> impl Iterator<Item = TokenStream> {
        self.constants.into_values()
    }

    fn layout(&mut self, ty: &Type) -> TokenStream {
        let private = self.private;
        match ty.kind {
            TypeKind::Scalar(scalar) => {
                let scalar = self.scalar(scalar);
                quote!(#private::Layout::scalar(#scalar))
            }
            TypeKind::Vector { scalar, len } => {
                let scalar = self.scalar(scalar);
                let len = usize::from(len);
                quote!(#private::Layout::vector(#scalar, #len))
            }
            TypeKind::Matrix { scalar, columns, rows } => {
                let scalar = self.scalar(scalar);
                let columns = usize::from(columns);
                let rows = usize::from(rows);
                quote!(#private::Layout::matrix(#scalar, #columns, #rows))
            }
            TypeKind::Array { element, len } => {
                let element = self.name_of(element);
                let len = syntax::option(len.map(|len| len as usize));
                quote!(#private::Layout::array(#element, #len))
            }
            TypeKind::Struct { ref name, ref members } => {
                let members: Vec<_> = members.iter().map(|member| self.member(member)).collect();
                let size = ty.size as usize;
                let align = ty.align as usize;
                quote!(#private::Layout::sized_structure(#name, const { &[#(#members),*] }, #size, #align))
            }
        }
    }

    fn member(&mut self, member: &Member) -> TokenStream {
        let private = self.private;
        let name = &member.name;
        let alias = snake_case(name);
        let layout = self.name_of(member.ty);
        let offset = member.offset as usize;
        quote!(#private::Member::at(#offset, #name, #alias, #layout))
    }

    fn scalar(&self, scalar: Scalar) -> TokenStream {
        let private = self.private;
        let name = format_ident!("{}", scalar.name().to_uppercase());
        quote!(#private::Scalar::#name)
    }
}
