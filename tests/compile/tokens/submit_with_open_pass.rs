use misused::*;

fn case(mut encoder: Encoder) -> Result<()> {
    let pass = encoder.pass("wave");
    encoder.submit()?;
    Ok(())
}

fn main() {}
