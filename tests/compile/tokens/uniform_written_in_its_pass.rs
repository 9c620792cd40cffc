use misused::*;

fn case(mut encoder: Encoder, mut factor: Buffer<u32>, mut y: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Count { total: factor.atomic() }, grid())?;
    pass.dispatch(Fill { value: factor.read(), dst: y.write() }, grid())?;
    Ok(())
}

fn main() {}
