use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut y: Floats, mut z: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: y.write() }, Grid::threads(3))?;
    pass.dispatch(Double { src: y.read(), dst: z.write() }, Grid::threads(3))?;
    Ok(())
}

fn main() {}
