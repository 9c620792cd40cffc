use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut y: Floats, mut z: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.record(|encoder| encoder.copy(x.read(), y.write()))?;
    pass.record(|encoder| encoder.copy(y.read(), z.write()))?;
    Ok(())
}

fn main() {}
