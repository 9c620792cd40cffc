use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut y: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
    pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
    Ok(())
}

fn main() {}
