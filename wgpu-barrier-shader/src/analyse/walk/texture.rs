//! The texels that a shader loads and stores, and the sizes of its textures.

use naga::{Expression, GlobalVariable, Handle, ImageDimension, ImageQuery, Span, TypeInner};

use super::value::{Root, Value, int};
use super::walker::Walk;
use crate::analyse::solve::atoms::{Level, Sign};
use crate::analyse::solve::poly::Poly;
use crate::analyse::trace::{Access, Kind};

pub(super) struct Texel {
    pub(super) image: Handle<Expression>,
    pub(super) coordinate: Handle<Expression>,
    pub(super) array_index: Option<Handle<Expression>>,
    pub(super) sample: Option<Handle<Expression>>,
    pub(super) level: Option<Handle<Expression>>,
}

/// The axis along which the layers of an array of textures lie.
const LAYERS: usize = 2;

impl Walk<'_> {
    /// The variable behind a texture, unless it is a cube, whose layers are counted in sixes.
    fn texture(&mut self, image: Handle<Expression>) -> Option<Handle<GlobalVariable>> {
        let is_cube =
            matches!(self.type_of(image), TypeInner::Image { dim: ImageDimension::Cube, .. });
        match self.value(image) {
            Value::Pointer(pointer) if let Root::Shared(global) = pointer.root => {
                (!is_cube && pointer.steps.is_empty()).then_some(global)
            }
            _ => None,
        }
    }

    fn is_first_level(&mut self, level: Option<Handle<Expression>>) -> bool {
        level.is_none_or(|level| self.value(level).number() == Some(0))
    }

    pub(super) fn query_texture(
        &mut self,
        image: Handle<Expression>,
        query: ImageQuery,
        ty: &TypeInner,
    ) -> Value {
        let first_axis = match query {
            ImageQuery::Size { level } if self.is_first_level(level) => 0,
            ImageQuery::NumLayers => LAYERS,
            ImageQuery::Size { .. } => return self.unknown(ty, Level::Invocation),
            ImageQuery::NumLevels | ImageQuery::NumSamples => {
                return self.unknown(ty, Level::Dispatch);
            }
        };
        let Some(global) = self.texture(image) else { return self.unknown(ty, Level::Invocation) };
        let mut side = |axis| int(self.texture_side(global, axis), Sign::Unsigned);
        match *ty {
            TypeInner::Vector { size, .. } => Value::Parts((0..size as usize).map(side).collect()),
            _ => side(first_axis),
        }
    }

    pub(super) fn touch_texel(
        &mut self,
        texel: &Texel,
        kind: Kind,
        value: Option<Poly>,
        span: Span,
    ) {
        let Some(global) = self.texture(texel.image) else {
            return self.give_up(span, "this kind of texture");
        };
        let coordinates = self.value(texel.coordinate).leaves();
        let mut coordinates: Vec<_> = coordinates.into_iter().enumerate().collect();
        coordinates.extend(texel.array_index.map(|layer| (LAYERS, self.value(layer))));
        // Only the sides of the first level are known, and the first sample is sure to be there.
        let are_sides_known = self.is_first_level(texel.level) && self.is_first_level(texel.sample);

        let name = self.entry.module.global_variables[global].name.as_deref().unwrap_or_default();
        let mut steps = Vec::new();
        let mut checks = Vec::new();
        for (axis, coordinate) in coordinates {
            let side =
                if are_sides_known { self.texture_side(global, axis) } else { Poly::from(0) };
            let (step, check) =
                self.check_index(&coordinate, Some(&side), &format!("`{name}`"), span);
            steps.push(step);
            checks.extend(check);
        }
        if kind == Kind::Write {
            self.fill(global, &steps);
        }
        if self.is_written(global) {
            self.record(Access { value, ..self.access(global, steps, checks, kind, span) });
        } else if kind != Kind::Read {
            self.give_up(span, "a write that naga does not report");
        }
    }
}
