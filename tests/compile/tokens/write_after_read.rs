use misused::*;

fn case(mut encoder: Encoder, mut x: Floats, mut y: Floats, z: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
    pass.dispatch(Double { src: z.read(), dst: x.write() }, grid())?;
    Ok(())
}

fn main() {}
