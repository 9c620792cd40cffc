use misused::*;

fn case(mut encoder: Encoder) -> Result<()> {
    let first = encoder.pass("first");
    let second = encoder.pass("second");
    Ok(())
}

fn main() {}
