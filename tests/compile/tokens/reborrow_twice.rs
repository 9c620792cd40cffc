use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut y: Write<'_, [f32]>) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: y.reborrow() }, grid())?;
    pass.dispatch(Double { src: x.read(), dst: y.reborrow() }, grid())?;
    Ok(())
}

fn main() {}
