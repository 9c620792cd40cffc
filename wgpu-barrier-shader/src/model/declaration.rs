//! What a kernel's struct says of itself, whatever its shader.

use std::borrow::Cow;

use super::{Rule, Scalar};

/// A struct and its `#[kernel(..)]`. There is one for each choice of its types and its variant.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// Such as `Scale`, `Scale<f16>` or `Scale::Large<f16>`.
    pub name: &'static str,
    /// In the struct's order.
    pub fields: Cow<'static, [Field]>,
    /// What each type parameter stands for.
    pub aliases: Cow<'static, [Alias]>,
    /// The `const`s that its variant sets.
    pub settings: Cow<'static, [Setting]>,
    /// The entry point, if the shader may have several.
    pub entry: Option<&'static str>,
    /// Whether every grid has one workgroup.
    pub one_workgroup: bool,
    /// Whether the shader must be proved.
    pub proved: bool,
    /// The rules that it is allowed to break.
    pub allowed: Cow<'static, [Rule]>,
    /// The sizes of subgroup for which it is right, unless it is for all.
    pub subgroup_sizes: Cow<'static, [u32]>,
    /// The `const`s whose values are wanted.
    pub constants: Cow<'static, [&'static str]>,
}

/// A field of the struct. Only the compiler knows its type.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Its name in Rust.
    pub name: &'static str,
    /// What to look for in the shader.
    pub wgsl_name: &'static str,
    /// Whether its type is spelt as an `Out`, so that the analysis tries to prove it written whole.
    pub seems_an_output: bool,
}

/// An `alias` of the shader, and the type that it is to stand for.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    pub name: &'static str,
    pub scalar: Scalar,
}

/// A `const` of the shader, and the literal that is to take the place of its own.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub name: &'static str,
    /// It has no suffix.
    pub literal: &'static str,
}
