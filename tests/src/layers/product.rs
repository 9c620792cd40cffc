//! The matrix product.

use wgpu_barrier_kernels::layers::{Matmul, MatmulGradients, Tiling, matmul, matmul_backward};

use super::*;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub batch: usize,
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
    pub transposed: &'static str,
}

impl Shape {
    pub fn lens(self) -> [usize; 3] {
        let Self { batch, rows, inner, columns, .. } = self;
        [batch * rows * inner, batch * inner * columns, columns]
    }

    pub fn product<'p, T: Element>(self) -> Matmul<'p, T> {
        let mut product =
            Matmul::new(self.rows, self.inner, self.columns).batch(self.batch).scale(0.5);
        if self.transposed.contains('a') {
            product = product.transpose_a();
        }
        if self.transposed.contains('b') {
            product = product.transpose_b();
        }
        product
    }

    pub fn reference(self, [a, b, bias]: &[Vec<f64>; 3]) -> Vec<f64> {
        let Self { batch, rows, inner, columns, transposed } = self;
        let [a_row, a_step] = if transposed.contains('a') { [1, rows] } else { [inner, 1] };
        let [b_step, b_column] = if transposed.contains('b') { [1, inner] } else { [columns, 1] };
        let element = |index: usize| {
            let matrix = index / (rows * columns);
            let a = &a[matrix * rows * inner + index / columns % rows * a_row..];
            let b = &b[matrix * inner * columns + index % columns * b_column..];
            0.5 * (0..inner).map(|k| a[k * a_step] * b[k * b_step]).sum::<f64>()
                + bias[index % columns]
        };
        (0..batch * rows * columns).map(element).collect()
    }
}

pub async fn tilings<T: Element>(gpu: &Context) -> Result<()> {
    for tiling in [Tiling::Large, Tiling::Medium, Tiling::Small, Tiling::Row, Tiling::Direct] {
        with_gradients::<T>(gpu, tiling).await?;
    }
    Ok(())
}

async fn with_gradients<T: Element>(gpu: &Context, tiling: Tiling) -> Result<()> {
    // The gradients of these two take the other two ways to transpose.
    for transposed in ["", "ab"] {
        let shape = Shape { batch: 2, rows: 131, inner: 19, columns: 67, transposed };
        let case = format!("product_{transposed}");
        let reference = |inputs: &_| shape.reference(inputs);
        check::<T, 3>(gpu, &case, shape.lens(), reference, |encoder, tokens| {
            let Tokens { inputs: [a, b, bias], y, dy, gradients } = tokens;
            let product = shape.product().bias(bias).tiling(tiling);
            matmul(encoder, product, a, b, y)?;
            let [da, db, d_bias] = gradients.map(Some);
            let wanted = MatmulGradients::new().a(da).b(db).bias(d_bias);
            matmul_backward(encoder, product, a, b, dy, wanted)
        })
        .await?;
    }
    Ok(())
}

/// The context must have cooperative matrices.
pub async fn tensor_cores(gpu: &Context) -> Result<()> {
    let small = Shape { batch: 2, rows: 132, inner: 44, columns: 140, transposed: "" };
    let odd = Shape { rows: 131, inner: 45, columns: 138, ..small };
    let in_large_tiles = Shape { batch: 66, rows: 124, inner: 20, columns: 252, ..small };
    let in_two_bands = Shape { batch: 1, rows: 1100, inner: 4, columns: 68, ..small };
    let cases = [
        (small, ""),
        (small, "ab"),
        (odd, "a"),
        (odd, "b"),
        (in_large_tiles, ""),
        (in_large_tiles, "ab"),
        (in_two_bands, ""),
    ];
    for (sizes, transposed) in cases {
        let shape = Shape { transposed, ..sizes };
        let inputs = [0, 1, 2].map(|tensor| numbers(tensor, shape.lens()[tensor]));
        let [a, b, bias] = inputs.each_ref().map(|input| upload::<f16>(gpu, input));
        let mut c = gpu.zeros(shape.batch * shape.rows * shape.columns)?;
        let product = shape.product().bias(bias.read()).tiling(Tiling::TensorCores);
        let mut encoder = gpu.encoder();
        matmul(&mut encoder, product, a.read(), b.read(), c.write())?;
        encoder.submit()?;
        assert_close(
            transposed,
            &download(gpu, &c).await,
            &shape.reference(&inputs),
            f16::TOLERANCE,
        );
    }
    with_gradients::<f16>(gpu, Tiling::TensorCores).await
}
