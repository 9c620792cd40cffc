use misused::*;

fn case(mut encoder: Encoder, x: Floats, y: Floats) -> Result<()> {
    let y = Box::leak(Box::new(y));
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
    pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
    Ok(())
}

fn main() {}
