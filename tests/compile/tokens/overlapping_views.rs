use misused::*;

fn case(mut encoder: Encoder, x: Floats, mut arena: Floats) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: arena.write().slice(..128)? }, grid())?;
    pass.dispatch(Double { src: x.read(), dst: arena.write().slice(64..)? }, grid())?;
    Ok(())
}

fn main() {}
