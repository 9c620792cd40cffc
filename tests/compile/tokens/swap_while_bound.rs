use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut y: Floats, mut spare: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
    std::mem::swap(&mut y, &mut spare);
    pass.dispatch(Double { src: x.read(), dst: spare.write() }, grid())?;
    Ok(())
}

fn main() {}
