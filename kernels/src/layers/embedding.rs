//! Rows of a table, picked by id.

use wgpu_barrier::{Buffer, Encoder, Grid, Kernel, Read, WgslFloat, WgslType, Write};

use super::column_sums::add_bands;
use super::shape::{Layer, Rows, grid_stretches, is_f16};
use crate::error::Result;

/// An id or a target that stands for none, at a position that only fills up a batch.
pub const PADDING: u32 = Embed::<f32>::PADDING;

/// Linking takes time quadratic in the positions, so they go this many at a time.
const MOST_LINKED: usize = 8192;

#[derive(Clone, Copy, WgslType)]
struct Part {
    first: u32,
    rows: u32,
    vocabulary: u32,
    width: u32,
    first_column: u32,
    table_start: u32,
    ids_start: u32,
    start: u32,
    positions: u32,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "forward", constants(LANES, PADDING))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/ids.wgsl", "src/layers/embedding.wgsl"])]
struct Embed<'p, T> {
    accumulates: bool,
    part: Part,
    ids: Read<'p, [u32]>,
    table: Read<'p, [T]>,
    y: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, entry = "link")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/ids.wgsl", "src/layers/embedding.wgsl"])]
struct LinkPositions<'p> {
    part: Part,
    ids: Read<'p, [u32]>,
    new_links: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "backward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/ids.wgsl", "src/layers/embedding.wgsl"])]
struct EmbedBackward<'p, T> {
    part: Part,
    links: Read<'p, [u32]>,
    dy: Read<'p, [T]>,
    d_table: Write<'p, [T]>,
    carried: Option<Write<'p, [f32]>>,
}

const LANES: u32 = Embed::<f32>::LANES;

/// The two matrices of a call.
struct Shapes {
    table: Rows,
    positions: Rows,
}

impl Shapes {
    fn new(layer: Layer, width: usize, table_len: usize, ids: Read<'_, [u32]>) -> Result<Self> {
        let table = layer.rows("table", table_len, width)?;
        layer.side("the table's rows", table.count())?;
        Ok(Self { table, positions: Rows { layer, range: 0..ids.len(), width } })
    }

    fn part(&self, rows: &Rows, positions: &Rows, first_column: usize) -> Part {
        Part {
            first: rows.range.start as u32,
            rows: rows.count() as u32,
            vocabulary: self.table.count() as u32,
            width: rows.width as u32,
            first_column: first_column as u32,
            table_start: rows.matrix().start,
            ids_start: positions.column().start,
            start: positions.matrix().start,
            positions: positions.count() as u32,
        }
    }
}

/// Overwrites each row of `y` with the table's row of its id. [`PADDING`] gives zeros, and any
/// other id past the table is a [fault](wgpu_barrier::sanitizer).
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
        for positions in shapes.positions.pieces::<T>(encoder)? {
            for rows in shapes.table.pieces::<T>(encoder)? {
                for columns in grid_stretches(encoder, width, LANES) {
                    let kernel = Embed {
                        accumulates: adds || rows.range.start > 0,
                        part: shapes.part(&rows, &positions, columns.start),
                        ids: positions.column().of(ids)?,
                        table: rows.matrix().of(table)?,
                        y: positions.matrix().of_mut(&mut y)?,
                    };
                    encoder.run(kernel, Grid::threads([columns.len(), positions.count()]))?;
                }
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
    let pieces = shapes.positions.pieces::<T>(encoder)?;
    let pieces = Vec::from_iter(pieces.iter().flat_map(|piece| piece.cut(MOST_LINKED)));
    // A narrow sum would be rounded after each piece, and could overflow on the way.
    let carries = pieces.len() > 1 && is_f16::<T>();
    let table = match carries {
        true => shapes.table.pieces::<f32>(encoder)?,
        false => shapes.table.pieces::<T>(encoder)?,
    };
    encoder.all_or_nothing(|encoder| {
        for rows in table {
            let mut carried = carries.then(|| encoder.scratch(rows.count() * width)).transpose()?;
            for positions in &pieces {
                let links =
                    link(encoder, shapes.part(&rows, positions, 0), positions.column().of(ids)?)?;
                for columns in grid_stretches(encoder, width, LANES) {
                    let kernel = EmbedBackward {
                        part: shapes.part(&rows, positions, columns.start),
                        links: links.read(),
                        dy: positions.matrix().of(dy)?,
                        d_table: rows.matrix().of_mut(&mut d_table)?,
                        carried: carried.as_mut().map(Buffer::write),
                    };
                    encoder.run(kernel, Grid::threads([columns.len(), rows.count()]))?;
                }
            }
            if let Some(carried) = carried {
                add_bands(encoder, carried.read(), d_table.reborrow(), &rows.matrix(), true)?;
            }
        }
        Ok(())
    })
}

fn link(encoder: &mut Encoder, part: Part, ids: Read<'_, [u32]>) -> Result<Buffer<[u32]>> {
    let mut links = encoder.uncleared_scratch(part.positions as usize + part.rows as usize)?;
    let grid = Grid::threads(links.len());
    encoder.run(LinkPositions { part, ids, new_links: links.write() }, grid)?;
    Ok(links)
}
