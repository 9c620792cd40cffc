//! Rows of a table, picked by id.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslFloat, WgslType, Write};

use super::shape::{Layer, Rows};
use crate::error::Result;

/// Linking takes time quadratic in the positions, so they go this many at a time.
const MOST_LINKED: usize = 8192;

#[derive(Clone, Copy, WgslType)]
struct Part {
    first: u32,
    rows: u32,
    width: u32,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "forward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/embedding.wgsl"])]
struct Embed<'p, T> {
    accumulates: bool,
    part: Part,
    ids: Read<'p, [u32]>,
    table: Read<'p, [T]>,
    y: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, entry = "link", wgsl = ["src/layers/element.wgsl", "src/layers/embedding.wgsl"])]
struct LinkPositions<'p> {
    part: Part,
    ids: Read<'p, [u32]>,
    new_links: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "backward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/embedding.wgsl"])]
struct EmbedBackward<'p, T> {
    part: Part,
    positions: u32,
    links: Read<'p, [u32]>,
    dy: Read<'p, [T]>,
    d_table: Write<'p, [T]>,
}

impl Part {
    fn of(rows: &Rows) -> Self {
        Self { first: rows.range.start as u32, rows: rows.count() as u32, width: rows.width as u32 }
    }
}

/// The two matrices of a call.
struct Shapes {
    table: Rows,
    positions: Rows,
}

impl Shapes {
    fn new(layer: Layer, width: usize, table_len: usize, ids: Read<'_, [u32]>) -> Result<Self> {
        let table = layer.rows("table", table_len, width)?;
        layer.side("the table's rows", table.count())?;
        Ok(Self { table, positions: Rows { range: 0..ids.len(), width } })
    }
}

/// Overwrites each row of `y` with the table's row of its id. An id past the table gives zeros.
///
/// # Errors
///
/// Unless the table is whole rows of `width`, and `y` has one such row for each id.
pub fn embedding<T: WgslFloat>(
    encoder: &mut Encoder,
    width: usize,
    table: Read<'_, [T]>,
    ids: Read<'_, [u32]>,
    y: Write<'_, [T]>,
) -> Result<()> {
    pick_rows(encoder, width, table, ids, y, false)
}

/// As [`embedding`], but adds to `y`, as the embedding of positions does.
pub fn add_embedding<T: WgslFloat>(
    encoder: &mut Encoder,
    width: usize,
    table: Read<'_, [T]>,
    ids: Read<'_, [u32]>,
    y: Write<'_, [T]>,
) -> Result<()> {
    pick_rows(encoder, width, table, ids, y, true)
}

fn pick_rows<T: WgslFloat>(
    encoder: &mut Encoder,
    width: usize,
    table: Read<'_, [T]>,
    ids: Read<'_, [u32]>,
    mut y: Write<'_, [T]>,
    adds: bool,
) -> Result<()> {
    let layer = Layer("embedding");
    let shapes = Shapes::new(layer, width, table.len(), ids)?;
    layer.check("y", y.len(), &shapes.positions.shape())?;
    encoder.all_or_nothing(|encoder| {
        for positions in shapes.positions.pieces::<T>(encoder) {
            for rows in shapes.table.pieces::<T>(encoder) {
                let kernel = Embed {
                    accumulates: adds || rows.range.start > 0,
                    part: Part::of(&rows),
                    ids: positions.column().of(ids)?,
                    table: rows.of(table)?,
                    y: positions.of_mut(&mut y)?,
                };
                encoder.run(kernel, Grid::threads([width, positions.count()]))?;
            }
        }
        Ok(())
    })
}

/// **Adds** each row of `dy` to the row of its id in the table's gradient. So a table that is also
/// the output head can have both gradients; otherwise clear it first. Fails as [`embedding`].
pub fn embedding_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    width: usize,
    ids: Read<'_, [u32]>,
    dy: Read<'_, [T]>,
    mut d_table: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("embedding_backward");
    let shapes = Shapes::new(layer, width, d_table.len(), ids)?;
    layer.check("dy", dy.len(), &shapes.positions.shape())?;
    let pieces = shapes.positions.pieces::<T>(encoder);
    encoder.all_or_nothing(|encoder| {
        for positions in pieces.iter().flat_map(|piece| piece.cut(MOST_LINKED)) {
            for rows in shapes.table.pieces::<T>(encoder) {
                let part = Part::of(&rows);
                let mut links = encoder.scratch(positions.count() + rows.count())?;
                let grid = Grid::threads(links.len());
                let ids = positions.column().of(ids)?;
                encoder.run(LinkPositions { part, ids, new_links: links.write() }, grid)?;
                let kernel = EmbedBackward {
                    part,
                    positions: positions.count() as u32,
                    links: links.read(),
                    dy: positions.of(dy)?,
                    d_table: rows.of_mut(&mut d_table)?,
                };
                encoder.run(kernel, Grid::threads([width, rows.count()]))?;
            }
        }
        Ok(())
    })
}
