use misused::*;

fn case(mut encoder: Encoder, mut total: Buffer<u32>) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Count { total: total.atomic() }, grid())?;
    total.read();
    pass.end();
    Ok(())
}

fn main() {}
