use misused::*;

fn shrink<'e, 'long: 'short, 'short>(pass: Pass<'e, 'long>) -> Pass<'e, 'short> {
    pass
}

fn main() {}
