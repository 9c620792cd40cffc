use misused::*;

use std::cell::RefCell;

fn case(mut encoder: Encoder, x: Floats, y: RefCell<Floats>) -> Result<()> {
    let mut pass = encoder.pass("wave");
    pass.dispatch(Double { src: x.read(), dst: y.borrow_mut().write() }, grid())?;
    pass.end();
    Ok(())
}

fn main() {}
