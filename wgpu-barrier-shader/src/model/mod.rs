//! What the analysis knows of a kernel, in the very types that the library runs it with. It is plain
//! data that needs no naga. The derive writes it out as constants, and a loaded shader owns it.

#![allow(missing_docs, reason = "the derive must name every field and variant")]

mod binding;
pub mod condition;
mod declaration;
mod edits;
mod fingerprint;
mod kernel;
mod layout;
pub(crate) mod piece;
mod proved;
mod rule;
pub mod sanitizer;
mod workgroup;

pub use binding::{
    Binding, BindingField, BindingKind, Operation, SampleKind, Shape, TextureAccess, Usage,
};
pub use declaration::{Alias, Declaration, Field, Setting};
pub use edits::{Condition, Edit, Edits, Prints, Rewrites, Unwidenable};
pub use fingerprint::Fingerprint;
pub use kernel::{Kernel, Stretch};
pub use layout::{Kind, Layout, Member, MemberOutline, Outline, Scalar};
pub use piece::Piece;
pub use proved::{Doubt, Needs, Proved, Subject};
pub use rule::Rule;
pub use workgroup::{Formula, Operator, Step, Workgroup};
