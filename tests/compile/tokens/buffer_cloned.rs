use checks::compile::*;

fn case(x: Floats) -> Result<()> {
    let alias: Floats = x.clone();
    Ok(())
}

fn main() {}
