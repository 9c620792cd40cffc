use misused::*;

fn case(mut encoder: Encoder, plan: Plan) -> Result<()> {
    let pass = encoder.pass("wave");
    encoder.replay(&plan)?;
    pass.end();
    Ok(())
}

fn main() {}
