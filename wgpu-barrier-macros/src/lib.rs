//! The derives of [`wgpu-barrier`](https://docs.rs/wgpu-barrier). Depend on that crate, which
//! re-exports them.

#![forbid(unsafe_code)]

// Each module uses only those above it.
mod syntax;

mod kernel;
mod wgsl_type;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a struct the arguments of a WGSL entry point, and checks the two against each other.
///
/// Fields match bindings and overrides by name; `camelCase` in WGSL may be `snake_case` here.
///
/// | in WGSL | the field |
/// |---|---|
/// | `var<storage>` | `Read<'p, T>`, `Write<'p, T>`, `Out<'p, T>` or `Atomic<'p, T, Op>`, or an `Option` of one |
/// | `var<uniform>` | `T`, `&'p Variable<T>` or `Read<'p, T>` |
/// | `var<immediate>` | `T` or `&'p Variable<T>` |
/// | a texture | `Read`, `Write` or `Out` of a `Texture<F, D>` |
/// | a sampler | `&'p Sampler` |
/// | `override` | its scalar type; optional if it has a default |
///
/// Whatever is not proved is checked as the kernel runs. So is each call of `fn assert(holds: bool) {}`,
/// if the shader declares that.
///
/// A binding that the entry point does not use needs no field. For an `Option` called `bias`, the
/// shader declares `override has_bias: bool;`, which is set for it.
///
/// | attribute | meaning |
/// |---|---|
/// | `#[kernel(wgsl = "path")]` | a file, from the crate's root; or a list of files |
/// | `#[kernel(source = "...")]` | inline WGSL, joined with any files in the order written |
/// | `#[kernel(wesl(package = "folder", flags(A)))]` | for a `*.wesl` file: what `package::` is, and what is true in an `@if` |
/// | `#[kernel(types(T = [f32, f16]))]` | the types of a parameter, each of which takes the place of the shader's `alias T = f32;` |
/// | `#[kernel(constants(TILE, workgroup_size))]` | gives the struct the shader's `const TILE`, and `WORKGROUP_SIZE` |
/// | `#[kernel(entry = "name")]` | the entry point, if there are several |
/// | `#[kernel(one_workgroup)]` | the kernel runs as one workgroup, which `dispatch` enforces |
/// | `#[kernel(proved)]` | it must be proved not to race or leave its bounds, and `dispatch` refuses a call that fails the conditions |
/// | `#[kernel(subgroup_sizes(32, 64))]` | it is right only for these sizes, which `dispatch` checks |
/// | `#[kernel(allow(finding, reason = "..."))]` | accepts one kind of finding |
/// | `#[wgsl(name = "name")]` on a field | its name in WGSL |
/// | `#[variant(Large, TILE = 128)]` on a field of an enum | what that value sets: the shader's `const`s, and more `wgsl`, `source` or `subgroup_sizes` |
///
/// `wgsl` and `source` also take `concat!`, `env!` and `include_str!`. A struct with neither is for
/// a `Shader` that is loaded at run time.
///
/// The findings are `shared_write`, `in_place_race`, `missing_barrier`, `divergent_barrier`,
/// `split_atomic`, `float_bits_add` and `out_of_bounds`; the warnings `non_uniform`,
/// `aliased_pointers`, `mixed_operators` and `nan_test`; and those of the sanitizer alone:
/// `not_finite`, `index_overflow`, `division_by_zero`, `skipped_grid`, `clamped_count` and
/// `loop_cut_short`.
#[proc_macro_derive(Kernel, attributes(kernel, wgsl, variant))]
pub fn derive_kernel(input: TokenStream) -> TokenStream {
    kernel::derive(&parse_macro_input!(input as DeriveInput)).into()
}

/// Gives a struct the layout that WGSL gives its counterpart, whatever its layout in Rust.
///
/// A field takes `#[wgsl(name = "name")]`, and `#[wgsl(align = 16, size = 32)]` for the shader's
/// `@align` and `@size`, or encase's `#[shader(align(16), size(32))]`. A last field of `Vec<T>` is a runtime-sized array; such a struct can fill
/// a buffer, but cannot be an element or a uniform.
#[proc_macro_derive(WgslType, attributes(wgsl))]
pub fn derive_wgsl_type(input: TokenStream) -> TokenStream {
    wgsl_type::derive(&parse_macro_input!(input as DeriveInput)).into()
}
