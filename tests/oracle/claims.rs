//! What the prover claims of one call.

use wgpu_barrier_shader::analyse::{Analysis, Options, Verdict as Proved, analyse};
use wgpu_barrier_shader::model::condition::{Input, Range};
use wgpu_barrier_shader::model::{BindingKind, Doubt, Subject};
use wgpu_barrier_shader::reflect::{Description, Shader};
use wgpu_barrier_shader::source::Source;

use crate::Agreement;
use crate::model::{Call, Program, Stuck, Verdict};

pub struct Prover {
    proof: Analysis,
    description: Description,
    overrides: Vec<(&'static str, f64)>,
}

/// What is proved, under conditions that the call meets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Claims {
    pub no_race: bool,
    pub in_bounds: bool,
    pub ends: bool,
    /// That all of `o` is written.
    pub fills: bool,
}

impl Prover {
    pub fn new(program: &Program) -> Self {
        let source = Source::new("shader.wgsl", &program.text);
        let shader = Shader::parse(&source)
            .unwrap_or_else(|error| panic!("{}\n{}", error.message, program.text));
        let entry = shader.entry_point(Some(program.entry)).unwrap();
        let set_overrides = &Vec::from_iter(program.overrides.iter().map(|&(name, _)| name));
        // The derive and the command line differ in this, and each gets half of the shaders.
        let knows_stored_sizes = program.text.len().is_multiple_of(2);
        let proof = analyse(
            &entry,
            Options { set_overrides, knows_stored_sizes, outputs: &["o"], one_workgroup: false },
        );
        // The prover survives a panic, and says this.
        assert!(proof.steps > 0, "the prover panicked on\n{}", program.text);
        Self { proof, description: entry.describe(), overrides: program.overrides.clone() }
    }

    pub fn claims(&self, call: &Call) -> Claims {
        let conditions = &self.proof.conditions;
        let values = conditions.evaluate(|position| {
            let parameter = &conditions.parameters[position];
            self.value(&parameter.input, call).map_or(parameter.range, Range::exactly)
        });
        let are_met = |all: &[usize]| all.iter().all(|&one| conditions.list[one].holds(&values));
        let holds = |verdict: &Proved| verdict.conditions().is_some_and(are_met);
        let fills = |doubt: &Doubt| {
            matches!(doubt.subject, Subject::Output(_))
                && doubt.unless.as_deref().is_some_and(are_met)
        };
        Claims {
            no_race: holds(&self.proof.races),
            in_bounds: holds(&self.proof.bounds),
            ends: holds(&self.proof.loops),
            fills: self.proof.doubts.iter().any(fills),
        }
    }

    /// There is none for a size past the end of its buffer. Nor is there for a float, which the
    /// library converts.
    fn value(&self, input: &Input, call: &Call) -> Option<i128> {
        Some(match input {
            Input::Workgroups { axis } => call.workgroups[*axis].into(),
            Input::Scalar { binding, offset, is_signed } => {
                let bits = *call.buffers[&**binding].get(*offset as usize / 4)?;
                if *is_signed { bits.cast_signed().into() } else { bits.into() }
            }
            Input::Override { name } => {
                self.overrides.iter().find(|(given, _)| given == name).unwrap().1 as i128
            }
            Input::Length { binding } => {
                self.len(binding, 4 * call.buffers[&**binding].len() as u32).into()
            }
            Input::SubgroupSize => call.subgroups.size.into(),
            Input::TextureSize { .. } => unimplemented!("the model has no textures"),
            Input::Converted { .. } => return None,
        })
    }

    fn len(&self, name: &str, bytes: u32) -> u32 {
        let Description { bindings, .. } = &self.description;
        let binding = bindings.iter().find(|binding| binding.name == name).unwrap();
        let Ok(BindingKind::Storage { layout, .. }) = binding.kind else {
            panic!("`{name}` has no length")
        };
        (bytes - layout.size as u32) / layout.tail_stride().unwrap() as u32
    }
}

impl Claims {
    /// A run that is given up for its length says nothing, unless every loop that ends `is_short`.
    pub fn hold_in(self, run: Result<&Verdict, &Stuck>, is_short: bool) -> Agreement {
        match run {
            Ok(verdict) if self.no_race && !verdict.races.is_empty() => {
                Err(format!("it is proved not to race, and does on {:?}", verdict.races))
            }
            Ok(verdict) if self.no_race && !verdict.lost_updates.is_empty() => {
                let lines = &verdict.lost_updates;
                Err(format!("it is proved not to race, and loses an update on {lines:?}"))
            }
            Ok(verdict) if self.in_bounds && !verdict.strays.is_empty() => {
                Err(format!("it is proved to stay in bounds, and strays on {:?}", verdict.strays))
            }
            Ok(verdict) if self.fills && verdict.unfilled.contains("o") => {
                Err("it is proved to write all of `o`, and does not".into())
            }
            Err(Stuck::AtBarrier) if self.no_race => {
                Err("it is proved not to race, and parts at a barrier".into())
            }
            Err(Stuck::InLoop) if self.ends && is_short => {
                Err("it is proved to end, and does not".into())
            }
            _ => Ok(()),
        }
    }
}
