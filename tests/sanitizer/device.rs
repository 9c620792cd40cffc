//! Runs WGSL through the library with no struct, and whatever the analysis refutes.

use std::borrow::Cow;

use wgpu_barrier::__private::model::{self, Binding, BindingKind, Proved, Rewrites};
use wgpu_barrier::__private::{Argument, Descriptor, Encode, Field, Identity};
use wgpu_barrier::{Context, Grid, Kernel, Out, Read, Result, Write};
use wgpu_barrier_shader::analyse::Options;
use wgpu_barrier_shader::kernel::Review;
use wgpu_barrier_shader::reflect::{Resource, Shader, Stack, intern};
use wgpu_barrier_shader::source::Source;

use oracle::model::{Buffers, Call, Program};

/// What the derive would have made of a program.
pub(crate) struct Loaded {
    descriptor: Descriptor,
    overrides: Vec<f64>,
    /// The bindings that get an `Out`.
    outputs: &'static [&'static str],
}

enum Token<'p> {
    Read(Read<'p, [u32]>),
    Write(Write<'p, [u32]>),
    Out(Out<'p, [u32]>),
    Value(Words<'p>),
}

/// A uniform that is passed by value, so that conditions and shapes can go by it.
struct Words<'p>(&'p [u32]);

impl Encode for Words<'_> {
    fn write_to(&self, bytes: &mut [u8]) {
        let words: &[u8] = bytemuck::cast_slice(self.0);
        bytes.copy_from_slice(&words[..bytes.len()]);
    }

    fn to_number(&self) -> Option<f64> {
        None
    }
}

struct Bound<'p> {
    kernel: &'p Loaded,
    tokens: Vec<Token<'p>>,
}

// SAFETY: `Loaded::run` gives a token to each binding that the entry point uses, and a `Write` to
// each that it may write.
unsafe impl<'p> Kernel<'p> for Bound<'p> {
    fn with_arguments<R>(self, call: impl FnOnce(&Descriptor, &[Argument<'_>], &[f64]) -> R) -> R {
        let arguments = self.tokens.iter().map(|token| match token {
            Token::Read(token) => token.argument(),
            Token::Write(token) => token.argument(),
            Token::Out(token) => token.argument(),
            Token::Value(words) => Argument::Value(words),
        });
        call(&self.kernel.descriptor, &arguments.collect::<Vec<_>>(), &self.kernel.overrides)
    }
}

impl Loaded {
    /// Nothing is proved of it, so that any fault is left to the sanitizer.
    pub(crate) fn new(program: &Program) -> Self {
        Self::load(program, false, &[])
    }

    /// As the derive would have it, so that only what is not proved is checked.
    pub(crate) fn analysed(program: &Program, outputs: &'static [&'static str]) -> Self {
        Self::load(program, true, outputs)
    }

    fn load(program: &Program, is_analysed: bool, outputs: &'static [&'static str]) -> Self {
        let source = Source::new("shader.wgsl", &program.text);
        let shader = Shader::parse(&source).unwrap();
        let entry = shader.entry_point(Some(program.entry)).unwrap();
        let description = entry.describe();
        let mut used: Vec<_> =
            description.bindings.iter().filter(|binding| binding.is_used).collect();
        used.sort_by_key(|binding| binding.slot);

        let binding = |declared: &Resource| declared.bind(intern(&declared.name)).unwrap();
        let overrides = Vec::from_iter(program.overrides.iter().map(|&(name, _)| name));
        let options = Options { set_overrides: &overrides, outputs, ..Options::default() };
        let prove = || Review::new(&entry, options, &[]).proved(&overrides, false);
        let kernel = model::Kernel {
            name: program.entry,
            source: Cow::Owned(source.text().into()),
            entry: program.entry.into(),
            bindings: used.iter().map(|declared| binding(declared)).collect(),
            overrides: overrides.clone().into(),
            workgroup: entry.workgroup(&overrides).unwrap(),
            features: description.features.into(),
            one_workgroup: false,
            flat_axes: [false; 3],
            stack_bytes: Stack::for_source(&source).unwrap().bytes,
            stretches: source.stretches().into(),
            allowed: Cow::Borrowed(&[]),
            subgroup_sizes: Cow::Borrowed(&[]),
            proof: if is_analysed { prove() } else { Proved::NONE },
            rewrites: Rewrites::new(&entry),
        };
        let descriptor = Descriptor { identity: Identity::new(), kernel };
        Self {
            descriptor,
            outputs,
            overrides: program.overrides.iter().map(|&(_, value)| value).collect(),
        }
    }

    /// Makes one dispatch, and gives the buffers that it could write.
    pub(crate) fn run(&self, gpu: &Context, call: &Call) -> Result<Buffers> {
        let bindings = &self.descriptor.bindings;
        let mut buffers = Vec::new();
        for binding in bindings.iter() {
            buffers.push(gpu.labelled(binding.name).buffer_from(&call.buffers[binding.name])?);
        }
        let tokens = bindings.iter().zip(&mut buffers).map(|(binding, buffer)| {
            if let BindingKind::Uniform(_) = binding.kind {
                Token::Value(Words(&call.buffers[binding.name]))
            } else if self.outputs.contains(&binding.name) {
                Token::Out(buffer.out())
            } else if is_writable(binding) {
                Token::Write(buffer.write())
            } else {
                Token::Read(buffer.read())
            }
        });
        let mut encoder = gpu.encoder();
        let kernel = Bound { kernel: self, tokens: tokens.collect() };
        encoder.run(kernel, Grid::workgroups(call.workgroups))?;

        let mut downloads = Vec::new();
        for (binding, buffer) in bindings.iter().zip(&buffers) {
            if is_writable(binding) {
                downloads.push((binding.name, encoder.download(buffer.read())?));
            }
        }
        encoder.submit()?;
        gpu.sync().wait()?;
        downloads.into_iter().map(|(name, words)| Ok((name.into(), words.wait()?))).collect()
    }
}

fn is_writable(binding: &Binding) -> bool {
    matches!(binding.kind, BindingKind::Storage { is_writable: true, .. })
}
