//! Runs the mistakes of `shaders/everyday.wgsl` with no option set, each with its repaired twin.

use wgpu_barrier::sanitizer::{Access, Fault, Finding, Report};
use wgpu_barrier::{Contents, Context, Error, Grid, Kernel, Out, Read, Write};

use crate::fetch;
use crate::mistakes::{self, Case, entries};

entries! {
    "shaders/everyday.wgsl":
    gather: Gather = "gather",
    enqueue: Enqueue = "enqueue",
    append_again: AppendAgain = "append_again",
    rows: Rows = "rows",
    scatter: Scatter = "scatter",
    guarded_append: GuardedAppend = "guarded_append",
    cleared_too_late: ClearedTooLate = "cleared_too_late",
    unchosen: Unchosen = "unchosen",
    flags: Flags = "flags",
}

/// Each of the checks below, but for [`grids_from_the_gpu`].
pub async fn all(gpu: &Context) {
    an_index_from_data_is_checked(gpu).await;
    a_call_that_fails_a_condition_is_checked(gpu).await;
    a_race_through_data_is_checked(gpu).await;
    an_assertion_shows_its_values(gpu).await;
    what_working_shaders_rely_on_is_no_fault(gpu).await;
    an_output_is_written_whole(gpu).await;
    a_fault_follows_the_data(gpu).await;
}

/// The checks below whose shader reads `num_workgroups` in an indirect dispatch.
pub async fn grids_from_the_gpu(gpu: &Context) {
    a_grid_from_the_gpu_is_checked(gpu).await;
    a_count_goes_past_the_longest_row(gpu).await;
}

/// The report that a download of `from` fails with.
pub async fn fault_in<T: Contents + ?Sized>(gpu: &Context, from: Read<'_, T>) -> Report {
    match gpu.read(from).await {
        Err(Error::Sanitizer(report)) => report,
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("`{}` was read in silence", from.label()),
    }
}

/// The index, the length and the access of a finding that must be a stray one.
fn stray(finding: &Finding) -> (i64, u32, Access) {
    let Fault::OutOfBounds { index, len, access, .. } = finding.fault else { panic!("{finding}") };
    assert_eq!(finding.rule, Some("out_of_bounds"));
    (index, len, access)
}

/// Columns that count from 1, a queue that overflows, and a counter that was not reset.
pub async fn an_index_from_data_is_checked(gpu: &Context) {
    let from_one = Case { a: (1..=64).collect(), ..Case::new(gather) };
    assert_eq!(stray(&from_one.finding(gpu).await), (64, 64, Access::Read));
    let overflowing = Case { len: 63, ..Case::new(enqueue) };
    assert_eq!(stray(&overflowing.finding(gpu).await), (63, 63, Access::Write));
    let stale = Case { p: [1, 0, 0, 0], ..Case::new(append_again) };
    assert_eq!(stray(&stale.finding(gpu).await), (64, 64, Access::Write));
}

/// A buffer that is one element short, a stride in bytes, and a stride that is too small.
pub async fn a_call_that_fails_a_condition_is_checked(gpu: &Context) {
    let short = Case { len: 63, ..Case::new(mistakes::no_guard) };
    assert_eq!(stray(&short.finding(gpu).await), (63, 63, Access::Write));
    let in_bytes = Case { p: [32, 8, 0, 0], ..Case::new(rows) };
    assert_eq!(stray(&in_bytes.finding(gpu).await).1, 64);
    let narrow = Case { p: [7, 8, 0, 0], ..Case::new(rows) }.finding(gpu).await;
    assert!(matches!(narrow.fault, Fault::Race(_)), "{narrow}");
}

/// A scatter, a histogram with no atomic, and a counter that is cleared while it counts.
pub async fn a_race_through_data_is_checked(gpu: &Context) {
    for entry in [scatter, mistakes::plain_histogram, mistakes::plain_local_histogram] {
        let finding = Case::new(entry).finding(gpu).await;
        let Fault::Race(race) = &finding.fault else { panic!("{finding}") };
        assert!(race.index[0] < 8 && race.other_line == finding.line, "{finding}");
    }
    for entry in [cleared_too_late, mistakes::split_atomic] {
        let finding = Case::new(entry).finding(gpu).await;
        assert!(matches!(finding.fault, Fault::LostUpdate(_)), "{finding}");
    }
}

/// An append whose guard drops what does not fit.
pub async fn an_assertion_shows_its_values(gpu: &Context) {
    let finding = Case { len: 63, ..Case::new(guarded_append) }.finding(gpu).await;
    assert_eq!(finding.fault.to_string(), "an assertion failed: `63 < 63` is false");
}

/// A stray read that a `select` drops, and many stores of one constant.
pub async fn what_working_shaders_rely_on_is_no_fault(gpu: &Context) {
    let run = async |entry, p| Case { p, len: 128, ..Case::new(entry) }.run(gpu, false).await;
    assert_eq!(run(unchosen, [0; 4]).await.unwrap()[..3], [1, 3, 7]);
    let chosen = run(unchosen, [1, 0, 0, 0]).await.unwrap_err();
    assert_eq!(stray(&chosen.findings[0]), (u32::MAX.into(), 64, Access::Read));

    assert_eq!(run(flags, [99; 4]).await.unwrap()[..4], [1, 0, 1, 0]);
    for (p, rule) in [([8, 99, 0, 0], "shared_write"), ([99, 8, 0, 0], "in_place_race")] {
        let report = run(flags, p).await.unwrap_err();
        assert!(report.findings.iter().any(|finding| finding.rule == Some(rule)), "{report}");
    }
}

/// Doubles `src`.
#[derive(Debug, Kernel)]
#[kernel(
    proved,
    source = "
    @group(0) @binding(0) var<storage> src: array<u32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&dst) { dst[id.x] = 2u * src[id.x]; }
    }
"
)]
pub struct Double<'p> {
    /// The input.
    pub src: Read<'p, [u32]>,
    /// The output.
    pub dst: Out<'p, [u32]>,
}

/// A grid that is rounded down, and one of workgroups that is given as threads.
pub async fn an_output_is_written_whole(gpu: &Context) {
    let src = gpu.buffer_from(&[1; 200]).unwrap();
    let double = |grid| {
        let mut dst = gpu.zeros(200).unwrap();
        let mut encoder = gpu.encoder();
        encoder.run(Double { src: src.read(), dst: dst.out() }, Grid::workgroups(grid)).unwrap();
        encoder.submit().unwrap();
        dst
    };
    assert_eq!(fetch(gpu, double(4).read()).await, [2; 200]);
    for (workgroups, expected) in [(3, 192), (1, 64)] {
        let finding = fault_in(gpu, double(workgroups).read()).await.findings.remove(0);
        let Fault::Unwritten { written, len, .. } = finding.fault else { panic!("{finding}") };
        assert_eq!((written, len, finding.line.unwrap().number), (expected, 200, 5));
    }
}

/// Writes each invocation's number, and how many workgroups there are, through workgroup memory.
#[derive(Debug, Kernel)]
#[kernel(source = "
    struct Ids {
        @builtin(global_invocation_id) global: vec3u,
        @builtin(num_workgroups) count: vec3u,
    }
    @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
    var<workgroup> first: u32;
    @compute @workgroup_size(2) fn main(ids: Ids, @builtin(workgroup_id) group: vec3u) {
        if ids.global.x == 2u * group.x { first = ids.global.x; }
        workgroupBarrier();
        dst[ids.global.x] += first + ids.global.x % 2u + ids.count.x;
    }
")]
pub struct Number<'p> {
    /// The output.
    pub dst: Write<'p, [u32]>,
}

/// A count past its capacity, a second workgroup along a flat axis, and a grid past the limit.
pub async fn a_grid_from_the_gpu_is_checked(gpu: &Context) {
    let number = |grid: Grid<'_>| {
        let mut dst = gpu.zeros(8).unwrap();
        let mut encoder = gpu.encoder();
        encoder.run(Number { dst: dst.write() }, grid).unwrap();
        encoder.submit().unwrap();
        dst
    };
    let counts = gpu.buffer_from(&[8, 9]).unwrap();
    let count = |index| Grid::count(counts.read().element(index).unwrap(), 8);
    let sides = gpu.buffer_from(&[[4, 1, 1], [4, 2, 1], [70_000, 1, 1]]).unwrap();
    let indirect = |index| Grid::indirect(sides.read().element(index).unwrap());
    for grid in [count(0), indirect(0)] {
        assert_eq!(fetch(gpu, number(grid).read()).await, Vec::from_iter(4..12));
    }
    for (grid, words) in [
        (count(1), "is 9 and its capacity is 8"),
        (indirect(1), "[4, 2, 1] workgroups, and those that differ only along y"),
        (indirect(2), "[70000, 1, 1] workgroups, and `max_compute_workgroups_per_dimension`"),
    ] {
        let report = fault_in(gpu, number(grid).read()).await.to_string();
        assert!(report.contains(words) && report.contains("kernel `Number`"), "{report}");
    }
}

/// The shader sees one row, of just as many workgroups as the count takes.
pub async fn a_count_goes_past_the_longest_row(gpu: &Context) {
    const CAPACITY: u32 = 2 * 140_001;
    for count in [0, 5, 2 * 65_535, 2 * 65_536 + 1, CAPACITY] {
        let on_the_gpu = gpu.buffer_with(&count).unwrap();
        let mut dst = gpu.zeros(CAPACITY as usize).unwrap();
        let mut encoder = gpu.encoder();
        let grid = Grid::count(on_the_gpu.read(), CAPACITY as usize);
        encoder.run(Number { dst: dst.write() }, grid).unwrap();
        encoder.submit().unwrap();
        let workgroups = count.div_ceil(2);
        let expected =
            (0..CAPACITY).map(|id| if id < 2 * workgroups { id + workgroups } else { 0 });
        assert!(fetch(gpu, dst.read()).await.into_iter().eq(expected), "{count}");
    }
}

/// Through a dispatch and a copy, and not to other buffers. Afterwards the context goes on.
pub async fn a_fault_follows_the_data(gpu: &Context) {
    let src = gpu.buffer_from(&[1; 200]).unwrap();
    let [mut bad, mut doubled, mut copied, mut apart] = [(); 4].map(|()| gpu.zeros(200).unwrap());
    let mut encoder = gpu.encoder();
    let before = encoder.download(bad.read()).unwrap();
    encoder.run(Double { src: src.read(), dst: bad.out() }, Grid::threads(64)).unwrap();
    encoder.run(Double { src: bad.read(), dst: doubled.out() }, Grid::threads(200)).unwrap();
    encoder.run(Double { src: src.read(), dst: apart.out() }, Grid::threads(200)).unwrap();
    encoder.copy_range(doubled.read(), ..100, copied.write(), 0).unwrap();
    let beside = encoder.download_range(copied.read(), 100..).unwrap();
    encoder.submit().unwrap();

    assert_eq!(before.await.unwrap(), [0; 200]);
    assert_eq!(beside.await.unwrap(), [0; 100]);
    assert_eq!(fetch(gpu, apart.read()).await, [2; 200]);
    let pending = gpu.read(doubled.read());
    let report = fault_in(gpu, copied.read()).await;
    assert_eq!(pending.await, Err(Error::Sanitizer(report)));
    assert_eq!(fetch(gpu, copied.read()).await[63..65], [4, 0]);
    gpu.sync().await.unwrap();
}
