//! The product's two shaders that work in tiles, with other values for their constants.

use wgpu_barrier::{Encoder, Shader};

use crate::timing::Outcome;

/// The values of `HEIGHT`, `WIDTH`, `DOWN`, `ACROSS` and `DEPTH` in a shader.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    pub(crate) height: u32,
    pub(crate) width: u32,
    pub(crate) down: u32,
    pub(crate) across: u32,
    pub(crate) depth: u32,
}

/// One of the two shaders, and the tilings to try.
pub(crate) struct Family {
    pub(crate) name: &'static str,
    text: String,
    /// The side of the square of sums that `down` and `across` count.
    pub(crate) side: u32,
    pub(crate) tilings: Vec<Tiling>,
}

macro_rules! layers {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("../../src/layers/", $file, ".wgsl"))),*)
    };
}

const COMMON: &str = layers!("element", "activate", "matmul/product");

impl Family {
    pub(crate) fn portable() -> Self {
        let layouts = [
            [8, 16, 2, 2],
            [8, 16, 2, 1],
            [16, 16, 2, 2],
            [16, 8, 2, 2],
            [8, 8, 2, 2],
            [8, 16, 4, 2],
            [16, 8, 2, 4],
        ];
        Self {
            name: "f32",
            text: [COMMON, layers!("matmul/loads", "matmul/tiled")].concat(),
            side: 4,
            tilings: Self::tilings(&layouts, [8, 16]),
        }
    }

    pub(crate) fn on_cores(encoder: &Encoder) -> Option<Self> {
        let side = encoder.cooperative_matrices().iter().map(|matrices| matrices.m_size).max()?;
        let matrices = match side {
            16 => layers!("cores/side_16", "cores/quads"),
            _ => layers!("cores/side_8", "cores/scalars"),
        };
        let text = [matrices, COMMON, layers!("matmul/tensor_cores")].concat();
        let text = with_constant(&text, "SUBGROUP", *encoder.subgroup_sizes().end());
        let layouts =
            [[2, 2, 4, 4], [2, 2, 3, 4], [2, 2, 2, 4], [2, 4, 4, 4], [4, 2, 2, 4], [4, 1, 1, 4]];
        let mut tilings = Self::tilings(&layouts, [2 * side, 4 * side]);
        // The shader stages whole squares.
        tilings.retain(|tiling| (side * tiling.height * tiling.down).is_multiple_of(tiling.depth));
        Some(Self {
            name: "f16",
            text: text.replace("alias T = f32;", "alias T = f16;"),
            side,
            tilings,
        })
    }

    fn tilings(layouts: &[[u32; 4]], depths: [u32; 2]) -> Vec<Tiling> {
        let with_depths = |&[height, width, down, across]: &[u32; 4]| {
            depths.map(|depth| Tiling { height, width, down, across, depth })
        };
        layouts.iter().flat_map(with_depths).collect()
    }

    pub(crate) fn shader(&self, tiling: Tiling) -> Outcome<Shader> {
        let Tiling { height, width, down, across, depth } = tiling;
        let names = ["HEIGHT", "WIDTH", "DOWN", "ACROSS", "DEPTH"];
        let constants = names.into_iter().zip([height, width, down, across, depth]);
        let text = constants
            .fold(self.text.clone(), |text, (name, value)| with_constant(&text, name, value));
        Ok(Shader::from_source(&text)?)
    }
}

/// Gives `const NAME` another value, if the shader has it.
fn with_constant(text: &str, name: &str, value: u32) -> String {
    let declaration = format!("const {name} = ");
    let line = |line: &str| match line.starts_with(&declaration) {
        true => format!("{declaration}{value}u;\n"),
        false => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}
