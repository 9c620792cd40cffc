//! Creating and importing textures and samplers.

use wgpu::TextureUsages as Usages;

use super::{Context, ResourceBuilder};
use crate::device::Raw;
use crate::error::{Error, Result, limit};
use crate::grid::Extent;
use crate::resource::dimension::{Dimension, view_dimension};
use crate::resource::format::Format;
use crate::resource::{Sampler, Shape, Shared, Texture};

impl Context {
    /// A texture of zeros. An array's layers and a cube's six faces are its third side.
    ///
    /// # Errors
    ///
    /// If a side is 0 or too long, or the device lacks the format.
    #[track_caller]
    pub fn texture<F: Format, D: Dimension>(
        &self,
        size: impl Into<Extent>,
    ) -> Result<Texture<F, D>> {
        self.unlabelled("texture").texture(size)
    }

    /// A sampler.
    ///
    /// # Errors
    ///
    /// If wgpu refuses the descriptor.
    pub fn sampler(&self, descriptor: &wgpu::SamplerDescriptor<'_>) -> Result<Sampler> {
        Sampler::new(&self.runtime.pool, descriptor)
    }
}

impl ResourceBuilder<'_> {
    /// Adds usages to those that every texture has: sampling, copies and, where the format allows
    /// it, storage.
    pub fn texture_usages(mut self, usages: Usages) -> Self {
        self.texture_usages |= usages;
        self
    }

    /// Gives a texture this many mip levels in place of one.
    pub fn mip_levels(mut self, levels: u32) -> Self {
        self.mip_levels = levels;
        self
    }

    /// As [`Context::texture`].
    pub fn texture<F: Format, D: Dimension>(
        self,
        size: impl Into<Extent>,
    ) -> Result<Texture<F, D>> {
        let features = self.context.features();
        if let Some((feature, _)) =
            F::FORMAT.required_features().difference(features).iter_names().next()
        {
            let what = format!("texture `{}`", self.label);
            return Err(Error::MissingFeature { what, feature: feature.into() });
        }
        let size = self.check_sides(size.into(), D::SHAPE)?;
        let dimension = view_dimension(D::SHAPE).compatible_texture_dimension();
        self.check_shape(size, dimension, 1, D::SHAPE)?;
        let most = size.max_mips(dimension);
        if !(1..=most).contains(&self.mip_levels) {
            let reason = format!("it can have 1 to {most} mip levels, not {}", self.mip_levels);
            return Err(self.bad(reason));
        }
        let create = |usage| {
            let descriptor = wgpu::TextureDescriptor {
                label: Some(&self.label),
                size,
                mip_level_count: self.mip_levels,
                sample_count: 1,
                dimension,
                format: F::FORMAT,
                usage,
                view_formats: &[],
                // OpenGL fixes this at creation, and would take an array of one layer for no array.
                #[cfg(not(wgpu_30))]
                texture_binding_view_dimension: Some(view_dimension(D::SHAPE)),
            };
            let allocator = &self.context.runtime.allocator;
            allocator.allocate(|pool| pool.create_texture(&descriptor, self.lendable, &self.label))
        };
        let needed =
            Usages::TEXTURE_BINDING | Usages::COPY_SRC | Usages::COPY_DST | self.texture_usages;
        let guaranteed = F::FORMAT.guaranteed_format_features(features).allowed_usages;
        let storage = (Usages::STORAGE_BINDING | Usages::STORAGE_ATOMIC) & guaranteed;
        let memory = match create(needed | storage) {
            // OpenGL can store to fewer formats than WebGPU, and a device does not say to which.
            Err(Error::Validation { .. }) => create(needed),
            result => result,
        };
        memory.map(Texture::new)
    }

    /// Takes in a texture that was made with wgpu on this context's device.
    ///
    /// # Errors
    ///
    /// If its format or dimension is not the type's.
    pub fn import_texture<F: Format, D: Dimension>(
        self,
        texture: &wgpu::Texture,
    ) -> Result<Shared<Texture<F, D>>> {
        if texture.format() != F::FORMAT {
            return Err(self.bad(format!("its format is {:?}, not {}", texture.format(), F::NAME)));
        }
        self.check_shape(texture.size(), texture.dimension(), texture.sample_count(), D::SHAPE)?;
        let memory = self.context.runtime.pool.adopt(Raw::Texture(texture.clone()), self.label);
        Ok(Texture::new(memory).into_shared())
    }

    fn check_sides(&self, size: Extent, shape: Shape) -> Result<wgpu::Extent3d> {
        let negative = |side| self.bad(format!("a side is {side}, but each must be at least 1"));
        let sides = size.sides().map_err(negative)?;
        if sides.contains(&0) {
            return Err(
                self.bad(format!("its size is {sides:?}, but each side must be at least 1"))
            );
        }
        let limits = self.context.limits();
        let remedy = "use several textures";
        let flat = limit!(limits, max_texture_dimension_2d, remedy);
        let limits = match shape {
            Shape::D1 => [limit!(limits, max_texture_dimension_1d, remedy); 3],
            Shape::D3 => [limit!(limits, max_texture_dimension_3d, remedy); 3],
            _ => [flat, flat, limit!(limits, max_texture_array_layers, remedy)],
        };
        for (limit, side) in limits.into_iter().zip(sides) {
            limit.check(side as u64, || format!("a side of texture `{}`", self.label))?;
        }
        let [width, height, depth_or_array_layers] = sides.map(|side| side as u32);
        Ok(wgpu::Extent3d { width, height, depth_or_array_layers })
    }

    fn check_shape(
        &self,
        size: wgpu::Extent3d,
        dimension: wgpu::TextureDimension,
        samples: u32,
        shape: Shape,
    ) -> Result<()> {
        let wgpu::Extent3d { width, height, depth_or_array_layers: layers } = size;
        let fits = match shape {
            Shape::D1 => (height, layers) == (1, 1),
            Shape::D2 | Shape::Multisampled => layers == 1,
            Shape::Cube => width == height && layers == 6,
            Shape::CubeArray => width == height && layers % 6 == 0,
            Shape::D2Array | Shape::D3 => true,
        };
        let same_kind = dimension == view_dimension(shape).compatible_texture_dimension()
            && (samples > 1) == (shape == Shape::Multisampled);
        if !(fits && same_kind) {
            let found =
                format!("{dimension:?}, {width} × {height} × {layers}, {samples} samples a texel");
            return Err(self.bad(format!("it is {found}, which is not a `{}`", shape.name())));
        }
        // There wgpu guesses the kind of a texture from its size, and a wrong guess reads as zeros.
        let is_guessed = cfg!(wgpu_30) && self.context.adapter_info().backend == wgpu::Backend::Gl;
        let is_mistaken = match shape {
            Shape::D2Array => layers == 1 || (width == height && layers % 6 == 0),
            Shape::CubeArray => layers == 6,
            _ => false,
        };
        if is_guessed && is_mistaken {
            return Err(self.bad(format!(
                "on OpenGL, wgpu 30 cannot make a `{}` of {width} × {height} × {layers}; \
                 give it more layers, or use wgpu 31",
                shape.name()
            )));
        }
        Ok(())
    }

    fn bad(&self, reason: String) -> Error {
        Error::BadTexture { label: self.label.to_string(), reason }
    }
}
