use misused::*;

fn case(mut encoder: Encoder, mut total: Buffer<u32>) -> Result<()> {
    let mut pass = encoder.pass("wave");
    let total = total.atomic();
    pass.dispatch(Count { total }, grid())?;
    pass.dispatch(Peak { peak: total }, grid())?;
    Ok(())
}

fn main() {}
