//! Runs the mistakes of `shaders/mistakes.wgsl` under the sanitizer, each with its repaired twin.

use wgpu_barrier::sanitizer::{Access, Fault, Finding, Report};
use wgpu_barrier::{Context, Encoder, Error, Grid, Kernel, Read, Write};

use crate::fetch;

/// What each entry point is given.
#[derive(Debug)]
pub struct Arguments<'p> {
    /// Whether to run the repaired twin.
    pub fixed: bool,
    /// The uniform.
    pub p: [u32; 4],
    /// The input.
    pub a: Read<'p, [u32]>,
    /// The output.
    pub o: Write<'p, [u32]>,
    /// The atomics.
    pub h: Write<'p, [u32]>,
}

/// Records one dispatch of an entry point.
pub type Entry = for<'p> fn(&mut Encoder, Arguments<'p>, Grid<'p>);

macro_rules! entries {
    ($shader:literal: $($function:ident: $kernel:ident = $entry:literal,)*) => {$(
        #[doc = concat!("Records `", $entry, "`.")]
        pub fn $function<'p>(
            encoder: &mut wgpu_barrier::Encoder,
            arguments: $crate::mistakes::Arguments<'p>,
            grid: wgpu_barrier::Grid<'p>,
        ) {
            use wgpu_barrier::{Kernel, Read, Vec4, Write};

            #[derive(Kernel)]
            #[kernel(wgsl = $shader, entry = $entry)]
            struct $kernel<'p> {
                fixed: bool,
                p: Vec4<u32>,
                a: Read<'p, [u32]>,
                o: Write<'p, [u32]>,
                h: Write<'p, [u32]>,
            }

            let $crate::mistakes::Arguments { fixed, p, a, o, h } = arguments;
            encoder.run($kernel { fixed, p: p.into(), a, o, h }, grid).unwrap();
        }
    )*};
}

pub(crate) use entries;

entries! {
    "shaders/mistakes.wgsl":
    no_guard: NoGuard = "no_guard",
    negative_remainder: NegativeRemainder = "negative_remainder",
    short_buffer: ShortBuffer = "short_buffer",
    plain_histogram: PlainHistogram = "plain_histogram",
    plain_local_histogram: PlainLocalHistogram = "plain_local_histogram",
    split_atomic: SplitAtomic = "split_atomic",
    two_lanes: TwoLanes = "two_lanes",
    after_uniform_load: AfterUniformLoad = "after_uniform_load",
    negative_power: NegativePower = "negative_power",
    masked_row: MaskedRow = "masked_row",
    overflowing_index: OverflowingIndex = "overflowing_index",
    division_by_zero: DivisionByZero = "division_by_zero",
    long_loop: LongLoop = "long_loop",
    wrong_guard: WrongGuard = "wrong_guard",
    on_purpose: OnPurpose = "on_purpose",
}

/// One dispatch of an entry point.
#[derive(Clone, Debug)]
pub struct Case {
    /// What to run.
    pub entry: Entry,
    /// The uniform.
    pub p: [u32; 4],
    /// The input.
    pub a: Vec<u32>,
    /// The length of the output, and of the atomics.
    pub len: usize,
    /// The grid.
    pub workgroups: usize,
}

impl Case {
    /// One workgroup, whose input has each of 0 to 7 eight times.
    pub fn new(entry: Entry) -> Self {
        let a = (0..64).map(|index| index % 8).collect();
        Self { entry, p: [0; 4], a, len: 64, workgroups: 1 }
    }

    /// The output, or what the next `sync` failed with.
    pub async fn run(&self, gpu: &Context, fixed: bool) -> Result<Vec<u32>, Report> {
        let a = gpu.buffer_from(&self.a).unwrap();
        let mut o = gpu.zeros(self.len).unwrap();
        let mut h = gpu.zeros(self.len).unwrap();
        let mut encoder = gpu.encoder();
        let arguments = Arguments { fixed, p: self.p, a: a.read(), o: o.write(), h: h.write() };
        (self.entry)(&mut encoder, arguments, Grid::workgroups(self.workgroups));
        encoder.submit().unwrap();
        match gpu.sync().await {
            Ok(()) => Ok(fetch::<[u32]>(gpu, o.read()).await),
            Err(Error::Sanitizer(report)) => Err(report),
            Err(error) => panic!("{error}"),
        }
    }

    /// The first finding. It must be on a marked line, and the twin must have none.
    pub async fn finding(&self, gpu: &Context) -> Finding {
        self.run(gpu, true).await.unwrap_or_else(|report| panic!("a false alarm: {report}"));
        let mut report = self.run(gpu, false).await.expect_err("the mistake was missed");
        assert_eq!(report.unwatched, []);
        let finding = report.findings.remove(0);
        let line = finding.line.as_ref().unwrap();
        let shader = match line.file.as_str() {
            "shaders/mistakes.wgsl" => include_str!("../shaders/mistakes.wgsl"),
            "shaders/everyday.wgsl" => include_str!("../shaders/everyday.wgsl"),
            _ => panic!("{finding}"),
        };
        assert_eq!(shader.lines().nth(line.number - 1).unwrap().trim(), line.text);
        assert!(line.text.ends_with("// !"), "{finding}");
        finding
    }
}

/// An index past either end.
pub async fn out_of_bounds(gpu: &Context) {
    let finding = Case { len: 42, ..Case::new(no_guard) }.finding(gpu).await;
    let Fault::OutOfBounds { variable, index, len: 42, access: Access::Write, .. } = &finding.fault
    else {
        panic!("{finding}")
    };
    assert_eq!((variable.as_str(), finding.kernel, finding.count), ("o", "NoGuard", 22));
    assert_eq!(*index, i64::from(finding.invocation.unwrap().global[0]));

    let finding = Case { p: [64, 0, 0, 0], ..Case::new(negative_remainder) }.finding(gpu).await;
    let is_negative = matches!(finding.fault, Fault::OutOfBounds { index: -2 | -1, len: 64, .. });
    assert!(is_negative && finding.count == 2, "{finding}");

    let finding = Case { p: [4, 0, 0, 0], ..Case::new(short_buffer) }.finding(gpu).await;
    let is_read = matches!(finding.fault, Fault::OutOfBounds { access: Access::Read, .. });
    assert!(is_read && finding.count == 3 * 64, "{finding}");
}

/// Races in a buffer and in workgroup memory, and a lost update.
pub async fn races(gpu: &Context) {
    for (entry, variable) in [(plain_histogram as Entry, "o"), (plain_local_histogram, "s")] {
        let finding = Case::new(entry).finding(gpu).await;
        let Fault::Race(race) = &finding.fault else { panic!("{finding}") };
        let [one, other] = [finding.invocation, race.other].map(|who| who.unwrap().global[0]);
        assert_eq!(race.variable, variable);
        assert!(one != other && race.index == [one % 8] && race.index == [other % 8], "{finding}");
    }

    let finding = Case::new(split_atomic).finding(gpu).await;
    assert!(matches!(&finding.fault, Fault::LostUpdate(on) if on.variable == "h"), "{finding}");

    let finding = Case { p: [8, 0, 0, 0], ..Case::new(two_lanes) }.finding(gpu).await;
    let Fault::Race(race) = &finding.fault else { panic!("{finding}") };
    let mut lanes = [finding.invocation, race.other].map(|who| who.unwrap().local[0]);
    lanes.sort_unstable();
    assert_eq!((lanes, &race.index[..], finding.count), ([8, 17], &[17][..], 1));
    assert!(race.other_line != finding.line && race.other_line.is_some(), "{finding}");

    let finding = Case::new(after_uniform_load).finding(gpu).await;
    let Fault::Race(race) = &finding.fault else { panic!("{finding}") };
    assert!(race.index == [0] && race.access != race.other_access, "{finding}");
}

/// A NaN, an overflow and a division by zero, and what only looks like those.
pub async fn arithmetic(gpu: &Context) {
    let floats = |values: [f32; 2]| values.map(f32::to_bits).to_vec();
    let finding = Case { a: floats([-3.0, 2.0]), ..Case::new(negative_power) }.finding(gpu).await;
    let Fault::NotFinite { operation, result, .. } = &finding.fault else { panic!("{finding}") };
    assert!(operation == "pow(-3.0, 2.0)" && result.get().is_nan(), "{finding}");

    let a = floats([f32::NEG_INFINITY; 2]);
    let finding = Case { a, ..Case::new(masked_row) }.finding(gpu).await;
    let Fault::NotFinite { operation, .. } = &finding.fault else { panic!("{finding}") };
    assert_eq!(operation, "-inf - -inf");

    let finding = Case::new(wrong_guard).finding(gpu).await;
    let Fault::NotFinite { operation, .. } = &finding.fault else { panic!("{finding}") };
    assert_eq!((operation.as_str(), finding.count), ("log(0.0)", 8));

    let p = [85, 1_000_000_000, 0, 0];
    let finding = Case { p, ..Case::new(overflowing_index) }.finding(gpu).await;
    let is_overflow = matches!(finding.fault, Fault::IndexOverflow { operator: "*", index: 7, .. });
    assert!(is_overflow, "{finding}");

    let finding = Case::new(division_by_zero).finding(gpu).await;
    assert_eq!((finding.fault, finding.count), (Fault::DivisionByZero, 64));

    let case = Case { a: floats([f32::NEG_INFINITY, 0.0]), ..Case::new(on_purpose) };
    case.run(gpu, false).await.unwrap_or_else(|report| panic!("a false alarm: {report}"));
}

/// An indirect grid that is past the limit.
pub async fn skipped_grid(gpu: &Context) {
    let a = gpu.zeros(64).unwrap();
    let [mut o, mut h] = [(); 2].map(|()| gpu.zeros(64).unwrap());
    for sides in [[1, 1, 79_414], [1, 1, 1], [0, 1, 79_414]] {
        let grid = gpu.buffer_with(&sides).unwrap();
        let mut encoder = gpu.encoder();
        let arguments =
            Arguments { fixed: true, p: [0; 4], a: a.read(), o: o.write(), h: h.write() };
        plain_histogram(&mut encoder, arguments, Grid::indirect(grid.read()));
        encoder.submit().unwrap();
        let Err(Error::Sanitizer(report)) = gpu.sync().await else {
            assert_ne!(sides, [1, 1, 79_414]);
            continue;
        };
        let Fault::SkippedGrid { workgroups, limit, .. } = report.findings[0].fault else {
            panic!("{report}")
        };
        assert_eq!((workgroups, limit), ([1, 1, 79_414], 65_535));
    }
}

/// Runs a kernel that prints `<index> is <index / 2>, or -7` for each of the first `count` indices.
/// It counts the calls of its last argument, which must be evaluated with or without a sanitizer.
pub async fn print(gpu: &Context, count: u32) {
    #[derive(Kernel)]
    #[kernel(source = r#"
        enable wgpu_debug_printf;
        @group(0) @binding(0) var<uniform> count: u32;
        @group(0) @binding(1) var<storage, read_write> calls: atomic<u32>;
        fn counted() -> i32 { atomicAdd(&calls, 1u); return -7; }
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < count {
                debugPrintf("%u is %.1f, or %d", id.x, f32(id.x) / 2.0, counted());
            }
            if id.x == 1000000u { debugPrintf("never"); }
        }
    "#)]
    struct Print<'p> {
        count: u32,
        calls: Write<'p, u32>,
    }

    let mut calls = gpu.buffer_with(&0).unwrap();
    let mut encoder = gpu.encoder();
    encoder.run(Print { count, calls: calls.write() }, Grid::threads(count)).unwrap();
    encoder.submit().unwrap();
    assert_eq!(fetch(gpu, calls.read()).await, count);
}
