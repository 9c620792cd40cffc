//! What a kernel's struct says of itself, whatever its shader.

#![allow(missing_docs, reason = "public only for generated code")]

use std::marker::PhantomData;

use super::{Field, FieldType};

/// A struct and its `#[kernel(..)]`. A generic struct has one for each choice of its types.
#[derive(Debug)]
pub struct Declaration {
    pub name: &'static str,
    pub fields: &'static [FieldDeclaration],
    pub aliases: &'static [Alias],
    pub entry: Option<&'static str>,
    pub one_workgroup: bool,
    pub proved: bool,
    /// The names of the rules that it is allowed to break.
    pub allowed: &'static [&'static str],
    pub subgroup_sizes: &'static [u32],
    /// The shader's constants that Rust has a copy of.
    pub constants: &'static [ConstantText],
    /// The workgroup's size, if Rust has a copy of that.
    pub workgroup_size: Option<[u32; 3]>,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldDeclaration {
    pub name: &'static str,
    pub wgsl_name: &'static str,
    pub ty: FieldType,
    /// The type with each `Encased<T>` as a plain `T`, if that could be a field too. It has the
    /// names and scalar types that encase leaves out.
    pub unwrapped: Option<FieldType>,
}

/// A type parameter, and the name of the scalar that it is here.
#[derive(Debug)]
pub struct Alias {
    pub name: &'static str,
    pub scalar: &'static str,
}

/// A constant, with its value as a message shows it.
#[derive(Debug)]
pub struct ConstantText {
    pub name: &'static str,
    pub value: &'static str,
}

/// `Probe::<T>::FIELD_TYPE` says whether `T` is a [`Field`], where [`NoField`] is in scope. Rust
/// takes the inherent constant if its bound holds, and otherwise the trait's.
#[derive(Debug)]
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: Field<'static>> Probe<T> {
    pub const FIELD_TYPE: Option<FieldType> = Some(T::TYPE);
}

pub trait NoField {
    const FIELD_TYPE: Option<FieldType> = None;
}

impl<T: ?Sized> NoField for Probe<T> {}
