use misused::*;

fn case(total: Atomic<'_, u32>) -> Result<()> {
    let peek: Read<u32> = total.into_read();
    Ok(())
}

fn main() {}
