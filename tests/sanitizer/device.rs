//! Runs WGSL that is known only at run time through the library.

use std::borrow::Cow;

use wgpu_barrier::__private::{
    Argument, Binding, BindingKind, Descriptor, Field, Identity, Layout, Member, Proof, Rewrites,
    Scalar, Stretch, Usage, Workgroup,
};
use wgpu_barrier::{Context, Grid, Kernel, Read, Result, Write};
use wgpu_barrier_shader::reflect::{self, Shader, Stack, TypeId, TypeKind, Types};
use wgpu_barrier_shader::source::Source;

use crate::model::{Buffers, Call, Model, Program};

/// What the derive would have made of a program.
pub(crate) struct Loaded {
    descriptor: Descriptor,
    /// The overrides, and after them the workgroup's three sides and its memory. A descriptor's
    /// `workgroup` cannot capture anything, so this is how it gets them.
    numbers: Vec<f64>,
}

enum Token<'p> {
    Read(Read<'p, [u32]>),
    Write(Write<'p, [u32]>),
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
        });
        call(&self.kernel.descriptor, &arguments.collect::<Vec<_>>(), &self.kernel.numbers)
    }
}

impl Loaded {
    pub(crate) fn new(program: &Program, model: &Model) -> Self {
        let source = Source::new("shader.wgsl", &program.text);
        let shader = Shader::parse(&source).unwrap();
        let description = shader.entry_point(Some(program.entry)).unwrap().describe();
        let mut used: Vec<_> =
            description.bindings.iter().filter(|binding| binding.is_used).collect();
        used.sort_by_key(|binding| binding.slot);

        let descriptor = Descriptor {
            identity: Identity::new(),
            name: program.entry,
            source: Cow::Owned(source.text().into()),
            entry: program.entry.into(),
            bindings: used.iter().map(|declared| binding(declared, &description.types)).collect(),
            overrides: program.overrides.iter().map(|&(name, _)| name).collect(),
            workgroup: |numbers| {
                let &[width, height, depth, memory] = numbers.last_chunk().unwrap();
                Workgroup { size: [width, height, depth], memory }
            },
            features: description.features.into(),
            one_workgroup: false,
            flat_axes: [false; 3],
            stack_bytes: Stack::for_source(&source).unwrap().bytes,
            stretches: (source.stretches())
                .map(|part| Stretch {
                    start: part.start,
                    file: part.name.to_owned().into(),
                    line: part.line,
                })
                .collect(),
            allowed: Cow::Borrowed(&[]),
            subgroup_sizes: Cow::Borrowed(&[]),
            proof: Proof::NONE,
            browser: Rewrites::NONE,
        };
        let mut numbers: Vec<_> = program.overrides.iter().map(|&(_, value)| value).collect();
        numbers.extend(model.workgroup_size().map(f64::from));
        numbers.push(model.workgroup_memory().into());
        Self { descriptor, numbers }
    }

    /// Makes one dispatch, and gives the buffers that it could write.
    pub(crate) fn run(&self, gpu: &Context, call: &Call) -> Result<Buffers> {
        let bindings = &self.descriptor.bindings;
        let mut buffers = Vec::new();
        for binding in bindings.iter() {
            buffers.push(gpu.labelled(binding.name).buffer_from(&call.buffers[binding.name])?);
        }
        let tokens = bindings.iter().zip(&mut buffers).map(|(binding, buffer)| {
            if is_writable(binding) {
                Token::Write(buffer.write())
            } else {
                Token::Read(buffer.read())
            }
        });
        let mut encoder = gpu.encoder();
        let kernel = Bound { kernel: self, tokens: tokens.collect() };
        encoder.run(kernel, Grid::workgroups(call.workgroups.map(|side| side as usize)))?;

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

fn binding(declared: &reflect::Binding, types: &Types) -> Binding {
    let slot = declared.slot.unwrap();
    let name = declared.name.clone().leak();
    let kind = match declared.kind {
        Ok(reflect::BindingKind::Uniform(ty)) => BindingKind::Uniform(layout(ty, types)),
        Ok(reflect::BindingKind::Storage { ty, is_writable, is_measured }) => {
            BindingKind::Storage { layout: layout(ty, types), is_writable, is_measured }
        }
        ref other => unimplemented!("{other:?}"),
    };
    let usage = match &declared.usage {
        reflect::Usage::Reads => Usage::Reads,
        reflect::Usage::Atomic { quote, .. } | reflect::Usage::Writes { quote, .. } => {
            Usage::Writes(quote.clone().leak())
        }
    };
    let origin = declared.origin.clone().leak();
    Binding { field: name, name, origin, group: slot.group, number: slot.number, kind, usage }
}

fn layout(id: TypeId, types: &Types) -> &'static Layout {
    let ty = &types[id];
    Box::leak(Box::new(match ty.kind {
        TypeKind::Scalar(of) => Layout::scalar(scalar(of)),
        TypeKind::Vector { scalar: of, len } => Layout::vector(scalar(of), len.into()),
        TypeKind::Matrix { scalar: of, columns, rows } => {
            Layout::matrix(scalar(of), columns.into(), rows.into())
        }
        TypeKind::Array { element, len } => {
            Layout::array(layout(element, types), len.map(|len| len as usize))
        }
        TypeKind::Struct { ref name, ref members } => {
            let members = members.iter().map(|member| {
                let name = member.name.clone().leak();
                Member::at(member.offset as usize, name, name, layout(member.ty, types))
            });
            let members = members.collect::<Vec<_>>().leak();
            Layout::sized_structure(
                name.clone().leak(),
                members,
                ty.size as usize,
                ty.align as usize,
            )
        }
    }))
}

fn scalar(scalar: reflect::Scalar) -> Scalar {
    match &*scalar.name() {
        "u32" => Scalar::U32,
        "i32" => Scalar::I32,
        "f32" => Scalar::F32,
        other => unimplemented!("{other}"),
    }
}
