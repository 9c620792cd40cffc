use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut y: Floats, mut sides: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: sides.write() }, grid())?;
    let grid = Grid::indirect(sides.read().cast()?);
    pass.dispatch(Double { src: x.read(), dst: y.write() }, grid)?;
    Ok(())
}

fn main() {}
