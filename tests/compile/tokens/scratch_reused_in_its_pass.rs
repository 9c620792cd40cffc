use misused::*;

fn case(mut encoder: Encoder, mut y: Floats) -> Result<()> {
    let x = encoder.scratch(64)?;
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
    drop(x);
    let mut same_memory = encoder.scratch::<f32>(64)?;
    pass.dispatch(Count { total: same_memory.write().cast()?.into_atomic() }, grid())
}

fn main() {}
