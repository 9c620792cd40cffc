use misused::*;

fn case(mut encoder: Encoder, mut a: Floats, mut b: Floats) -> Result<()> {
    let mut double = |src, dst| encoder.run(Double { src, dst }, grid());
    double(a.read(), b.write())?;
    double(b.read(), a.write())?;
    Ok(())
}

fn main() {}
