use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut y: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Loose { src: x.read(), dst: y.write(), factor: 2.0 }, grid())?;
    pass.dispatch(Loose { src: x.read(), dst: y.write(), factor: 2.0 }, grid())?;
    Ok(())
}

fn main() {}
