use misused::*;

fn case(x: Floats) -> Result<()> {
    let alias: Floats = x.clone();
    Ok(())
}

fn main() {}
