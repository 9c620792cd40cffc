//! Calls that are refused, and counts and results that are past their buffers.

use checks::everyday::fault_in;
use pollster::block_on;
use wgpu_barrier::{Buffer, Context, Encoder};
use wgpu_barrier_kernels::parallel::{
    Keep, Reduce, Scan, Sort, compact, compact_indices, reduce, scan, sort,
};
use wgpu_barrier_kernels::{Error, Result};

use crate::support::*;

struct Buffers {
    x: Buffer<[u32]>,
    y: Buffer<[u32]>,
    count: Buffer<u32>,
    total: Buffer<u32>,
}

impl Buffers {
    fn new(gpu: &Context, len: usize, count: u32) -> Result<Self> {
        Ok(Self {
            x: gpu.labelled("x").buffer_from(&vec![1; len])?,
            y: gpu.labelled("y").zeros(len)?,
            count: gpu.buffer_with(&count)?,
            total: gpu.buffer_with(&0)?,
        })
    }
}

#[test]
fn a_count_past_its_buffer_is_a_fault_that_reaches_the_output() -> Test {
    type Call = fn(&mut Encoder, &mut Buffers) -> Result<()>;
    let to_y: [Call; 4] = [
        |encoder, it| {
            scan(encoder, Scan::exclusive().count(it.count.read()), it.x.read(), it.y.write())
        },
        |encoder, it| {
            sort(encoder, Sort::new().values(it.y.write()).count(it.count.read()), it.x.write())
        },
        |encoder, it| {
            let keep = Keep::new(it.x.read()).count(it.count.read());
            compact(encoder, keep, it.x.read(), it.y.write(), it.total.write())
        },
        |encoder, it| {
            let first = it.y.write().element(0)?;
            reduce(encoder, Reduce::min().count(it.count.read()), it.x.read(), first)
        },
    ];
    let gpu = builder().on_notice(drop).blocking()?;
    for call in to_y {
        for count in [9, u32::MAX] {
            let mut buffers = Buffers::new(&gpu, 8, count)?;
            let mut encoder = gpu.encoder();
            call(&mut encoder, &mut buffers)?;
            encoder.submit()?;
            let message = block_on(fault_in(&gpu, buffers.y.read())).findings[0].to_string();
            assert!(message.contains(&format!("`{count} <= 8` is false")), "{message}");
            assert!(message.contains("the count must fit in x"), "{message}");
        }
    }
    Ok(())
}

#[test]
fn so_is_any_count_of_an_empty_buffer() -> Test {
    let gpu = builder().on_notice(drop).blocking()?;
    let Buffers { x, count, mut total, .. } = Buffers::new(&gpu, 0, 1)?;
    let mut encoder = gpu.encoder();
    reduce(&mut encoder, Reduce::sum().count(count.read()), x.read(), total.write())?;
    encoder.submit()?;
    let message = block_on(fault_in(&gpu, total.read())).findings[0].to_string();
    assert!(message.contains("`1 <= 0` is false"), "{message}");
    Ok(())
}

#[test]
fn to_keep_more_than_there_is_room_for_is_a_fault_and_writes_nothing_past_it() -> Test {
    let gpu = builder().on_notice(drop).blocking()?;
    let Buffers { x, mut y, mut count, .. } = Buffers::new(&gpu, 8, 0)?;
    let mut encoder = gpu.encoder();
    compact_indices(&mut encoder, x.read(), y.write().slice(..3)?, count.write())?;
    encoder.submit()?;
    let message = block_on(fault_in(&gpu, y.read())).findings[0].to_string();
    assert!(message.contains("`8 <= 3` is false"), "{message}");
    assert!(message.contains("what is kept must fit in y"), "{message}");
    assert_eq!(fetch(&gpu, y.read()), [0, 1, 2, 0, 0, 0, 0, 0]);
    assert_eq!(fetch(&gpu, count.read()), 3);

    for room in [0, 3] {
        let wide = gpu.zeros::<[u32; 2]>(8)?;
        let mut kept = gpu.zeros(room)?;
        let mut encoder = gpu.encoder();
        compact(&mut encoder, x.read(), wide.read(), kept.write(), count.write())?;
        encoder.submit()?;
        let message = block_on(fault_in(&gpu, count.read())).findings[0].to_string();
        assert!(message.contains(&format!("`8 <= {room}` is false")), "{message}");
    }
    Ok(())
}

#[test]
fn a_bad_call_is_refused_and_records_nothing() -> Test {
    let gpu = cramped();
    let Buffers { mut x, mut y, mut total, .. } = Buffers::new(gpu, 8, 0)?;
    let mut short = gpu.labelled("short").zeros::<u32>(7)?;
    let mut encoder = gpu.encoder();

    let wrong = "(short) has length 7, but must have 8";
    let refused = scan(&mut encoder, Scan::inclusive(), x.read(), short.write());
    assert_refused!(refused, Error::WrongLength { .. }, "`sums`", wrong);
    let refused = compact(&mut encoder, short.read(), x.read(), y.write(), total.write());
    assert_refused!(refused, Error::WrongLength { .. }, "`keep`", wrong);
    let refused = sort(&mut encoder, Sort::new().values(short.write()), x.write());
    assert_refused!(refused, Error::WrongLength { .. }, "`values`", wrong);
    let refused = sort(&mut encoder, Sort::new().bits(8..33), x.write());
    assert_refused!(refused, Error::BadSetting { .. }, "`bits` is 33", "at most 32");
    let refused =
        sort(&mut encoder, Sort::new().bits(std::ops::Range { start: 9, end: 8 }), x.write());
    assert_refused!(refused, Error::BadSetting { .. }, "`bits` is 9", "at most their end");

    let flags = gpu.buffer_from(&vec![1; 10_000])?;
    let wide = gpu.zeros::<[u32; 2]>(flags.len())?;
    let mut kept = gpu.zeros(flags.len())?;
    let refused = compact(&mut encoder, flags.read(), wide.read(), kept.write(), total.write());
    assert_refused!(refused, Error::TooLarge { .. }, "80000", "65536");
    let mut long = gpu.labelled("long").zeros::<f32>(16_385)?;
    let refused = sort(&mut encoder, Sort::new(), long.write());
    assert_refused!(refused, Error::TooLarge { .. }, "`long` is 65540", "65536");

    // This is found only after the flags have been counted.
    let mut foreign = own_gpu().zeros(4)?;
    let refused = compact(&mut encoder, x.read(), x.read(), foreign.write(), total.write());
    assert_refused!(refused, Error::Gpu(wgpu_barrier::Error::WrongContext { .. }));
    encoder.submit()?;
    assert_eq!(fetch(gpu, total.read()), 0);
    Ok(())
}
