use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut y: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    for _ in 0..2 {
        pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
    }
    Ok(())
}

fn main() {}
