//! Lists a library's public API from rustdoc's JSON, as one line for each thing that a program may
//! rely on. A change breaks no program if every old line is still listed.
//!
//! `public-api` gives a line for each item, field, variant and trait impl, auto traits included.
//! Three changes make that list fit for comparing:
//!
//! - Paths lose their private modules, so that a type can move between them.
//! - Lines that promise nothing are left out, such as that a type is not `Sync`.
//! - Where an addition is a break, a `closed` line names all the members: the variants of an
//!   exhaustive enum, the fields of a struct that a program can build, and the items that an impl
//!   of a trait must give.

use std::collections::BTreeSet;
use std::error::Error;

use public_api::{PublicApi, PublicItem};
use rustdoc_types::{Attribute, Crate, Id, Impl, Item, ItemEnum, StructKind, VariantKind};

/// No stable program can name the first three in a bound. `Drop` comes and goes with the fields.
const UNPROMISED_TRAITS: [&str; 4] = ["Freeze", "UnsafeUnpin", "StructuralPartialEq", "Drop"];
/// The modules that `wgpu-barrier` exports. Any other module in a path is private, or another
/// crate's business.
const PUBLIC_MODULES: [&str; 3] = ["dimension", "format", "op"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut lines = BTreeSet::new();
    for path in std::env::args().skip(1) {
        let library: Crate = serde_json::from_slice(&std::fs::read(&path)?)?;
        let api = public_api::Builder::from_rustdoc_json(path)
            .omit_blanket_impls(true)
            .include_function_parameter_names(false)
            .build()?;
        let unpromised = unpromised(&library, &api);
        for item in api.items().filter(|item| !unpromised.contains(&item.id())) {
            let line = line_for(item);
            if let Some(members) = closed(&library, &library.index[&item.id()]) {
                lines.insert(format!("closed {line} {{ {} }}", members.join(", ")));
            }
            lines.insert(line);
        }
    }
    for line in lines {
        println!("{line}");
    }
    Ok(())
}

fn line_for(item: &PublicItem) -> String {
    // Whether a type is exhaustive is told by its `closed` line, which may be added.
    let line = without_private_modules(&item.to_string()).replace("#[non_exhaustive] ", "");
    // No program can tell whether a private field has a name.
    line.trim_end_matches("(_)").into()
}

/// The trait impls, and the items in them, that promise nothing to a program.
fn unpromised(library: &Crate, api: &PublicApi) -> BTreeSet<Id> {
    let public: BTreeSet<Id> = api.items().map(PublicItem::id).collect();
    let mut unpromised = BTreeSet::new();
    for item in library.index.values() {
        let ItemEnum::Impl(block @ Impl { trait_: Some(implemented), .. }) = &item.inner else {
            continue;
        };
        let is_foreign = library.paths.get(&implemented.id).is_some_and(|path| path.crate_id != 0);
        let is_hidden = !is_foreign && !public.contains(&implemented.id);
        if block.is_negative || is_hidden || UNPROMISED_TRAITS.contains(&&*implemented.path) {
            unpromised.insert(item.id);
            unpromised.extend(&block.items);
        } else {
            // The trait fixes its functions and constants. Only the types are the impl's choice.
            let is_type = |id: &Id| matches!(library.index[id].inner, ItemEnum::AssocType { .. });
            unpromised.extend(block.items.iter().filter(|id| !is_type(id)));
        }
    }
    unpromised
}

/// All the members of an item, if adding one would break a program.
fn closed(library: &Crate, item: &Item) -> Option<Vec<String>> {
    if item.attrs.contains(&Attribute::NonExhaustive) {
        return None;
    }
    let members: Vec<Id> = match &item.inner {
        ItemEnum::Enum(definition) => definition.variants.clone(),
        ItemEnum::Struct(definition) => match &definition.kind {
            StructKind::Unit => Vec::new(),
            StructKind::Tuple(fields) => fields.iter().copied().collect::<Option<_>>()?,
            StructKind::Plain { has_stripped_fields: true, .. } => return None,
            StructKind::Plain { fields, .. } => fields.clone(),
        },
        ItemEnum::Variant(variant) => match &variant.kind {
            // The variant's own line shows these in full.
            VariantKind::Tuple(_) => return None,
            VariantKind::Plain => Vec::new(),
            VariantKind::Struct { fields, .. } => fields.clone(),
        },
        ItemEnum::Trait(definition) => {
            let items = definition.items.iter().copied();
            items.filter(|id| is_required(&library.index[id])).collect()
        }
        _ => return None,
    };
    let mut names: Vec<_> =
        members.iter().filter_map(|id| library.index[id].name.clone()).collect();
    names.sort();
    Some(names)
}

fn is_required(trait_item: &Item) -> bool {
    match &trait_item.inner {
        ItemEnum::Function(function) => !function.has_body,
        ItemEnum::AssocConst { value, .. } => value.is_none(),
        ItemEnum::AssocType { type_, .. } => type_.is_none(),
        _ => false,
    }
}

fn without_private_modules(line: &str) -> String {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let mut result = String::new();
    for piece in line.split_inclusive(|c| !is_in_path(c)) {
        let path = piece.trim_end_matches(|c| !is_in_path(c));
        result += &shortened(path);
        result += &piece[path.len()..];
    }
    result
}

/// `wgpu_barrier::resource::op::Add` becomes `wgpu_barrier::op::Add`, and `core::fmt::Debug`
/// becomes `std::Debug`.
fn shortened(path: &str) -> String {
    let segments: Vec<_> = path.split("::").collect();
    let [library, between @ .., name] = &segments[..] else { return path.into() };
    let library = if matches!(*library, "core" | "alloc") { "std" } else { library };
    let is_kept = |segment: &&str| {
        let is_type = segment.starts_with(char::is_uppercase);
        is_type || (library == "wgpu_barrier" && PUBLIC_MODULES.contains(segment))
    };
    let between = between.iter().copied().filter(is_kept);
    Vec::from_iter([library].into_iter().chain(between).chain([*name])).join("::")
}
