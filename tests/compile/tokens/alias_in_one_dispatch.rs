use misused::*;

fn case(mut encoder: Encoder, mut x: Floats) -> Result<()> {
    encoder.run(Double { src: x.read(), dst: x.write() }, grid())?;
    Ok(())
}

fn main() {}
