//! The forms that the library may give a kernel.

use naga::{Module, ResourceBinding};
use wgpu_barrier_shader::analyse::{self, analyse};
use wgpu_barrier_shader::edit::{Changes, Compiler, Rewritten, rewrite, specialise};
use wgpu_barrier_shader::model::{BindingKind, Prints, Rewrites, Subject};
use wgpu_barrier_shader::reflect::{EntryPoint, Override, intern};
use wgpu_barrier_shader::sanitize::{Options, sanitize};

pub(crate) struct Variant {
    pub(crate) name: &'static str,
    overrides: Overrides,
    /// Whether each binding that can be is widened and padded.
    is_rebound: bool,
    /// What is checked as it runs.
    subjects: Vec<Subject>,
    is_thorough: bool,
}

/// Values for the overrides that have no default. A compiler reads the branches that they rule out
/// too, so a few settings show it all of the code, but for the cases of a `switch` in HLSL.
#[derive(Clone, Copy)]
struct Overrides {
    /// The flags take these in turn.
    flags: [bool; 2],
    number: u32,
}

impl Variant {
    pub(crate) fn all(entry: &EntryPoint<'_>) -> Vec<Self> {
        let plain = |name, flags, number| Self {
            name,
            overrides: Overrides { flags, number },
            is_rebound: false,
            subjects: Vec::new(),
            is_thorough: false,
        };
        let usual = |name| plain(name, [true; 2], 64);
        let outputs = storage_bindings(entry, true).into_iter();
        let outputs = outputs.map(|name| Subject::Output(name.into()));
        let everything = Vec::from_iter(outputs.chain([Subject::Everything, Subject::Assertions]));
        let unproved = unproved(entry);
        vec![
            usual("usual"),
            plain("least", [false; 2], 1),
            plain("mixed", [true, false], 2),
            plain("large", [false, true], 768),
            plain("huge", [true; 2], 50_257),
            Self { is_rebound: true, ..usual("rebound") },
            Self { subjects: unproved.clone(), ..usual("default") },
            Self { subjects: unproved, is_thorough: true, ..usual("sanitized") },
            Self { subjects: everything, is_thorough: true, ..usual("distrusted") },
        ]
    }

    /// What naga's writer would get. There is none if the kernel has nothing to check.
    pub(crate) fn rewrite(
        &self,
        entry: &EntryPoint<'_>,
        compiler: Compiler,
    ) -> Result<Option<Module>, String> {
        let overrides = entry.describe().overrides;
        let rewrites = Rewrites::new(entry);
        let mut padded = Vec::new();
        let mut widened = Vec::new();
        if self.is_rebound {
            padded = [false, true].map(|is_writable| storage_bindings(entry, is_writable)).concat();
            widened = storage_bindings(entry, false);
            widened.retain(|name| rewrites.unwidenable.iter().all(|kept| kept.binding != *name));
        }
        let prints = if self.is_thorough { Prints::Kept } else { Prints::Dropped };
        let changes = Changes {
            entry: entry.name(),
            constants: &self.overrides.of(&overrides),
            compiler,
            edits: rewrites.select(&widened, &padded, prints),
            guarded_loops: &[],
        };
        let text = entry.source.text();
        if self.subjects.is_empty() && !self.is_thorough {
            return match rewrite(text, &changes)? {
                Rewritten::Module(module) => Ok(Some(*module)),
                Rewritten::Text(text) => {
                    let module = naga::front::wgsl::parse_str(&text);
                    specialise(module.map_err(|error| error.to_string())?, &changes).map(Some)
                }
            };
        }
        let options = Options {
            changes,
            subjects: &self.subjects,
            allowed: &[],
            is_thorough: self.is_thorough,
            padded: &[],
            binding: ResourceBinding { group: 3, binding: 0 },
            spare_workgroup_bytes: 0,
            has_one_subgroup_size: false,
            is_folded: self.subjects.contains(&Subject::Everything),
        };
        Ok(sanitize(text, &options)?.module)
    }
}

impl Overrides {
    fn of(self, overrides: &[Override]) -> Vec<(&str, f64)> {
        let mut flags = self.flags.into_iter().cycle();
        let mut value = |given: &Override| match given.scalar.as_str() {
            "bool" => f64::from(flags.next() == Some(true)),
            _ => self.number.into(),
        };
        let unset = overrides.iter().filter(|given| !given.has_default);
        unset.map(|given| (given.key.as_str(), value(given))).collect()
    }
}

/// What the library checks in a call that meets the kernel's conditions.
fn unproved(entry: &EntryPoint<'_>) -> Vec<Subject> {
    let overrides = entry.describe().overrides;
    let unset = overrides.iter().filter(|given| !given.has_default);
    let set_overrides = &Vec::from_iter(unset.map(|given| given.name.as_str()));
    let doubts = analyse(entry, analyse::Options { set_overrides, ..Default::default() }).doubts;
    doubts.into_iter().filter(|doubt| doubt.unless.is_none()).map(|doubt| doubt.subject).collect()
}

fn storage_bindings(entry: &EntryPoint<'_>, writable: bool) -> Vec<&'static str> {
    let bindings = entry.describe().bindings;
    let used = bindings.iter().filter(|resource| resource.is_used);
    used.filter_map(|resource| resource.bind(intern(&resource.name)).ok())
        .filter(|binding| matches!(binding.kind, BindingKind::Storage { is_writable, .. } if is_writable == writable))
        .map(|binding| binding.name)
        .collect()
}
