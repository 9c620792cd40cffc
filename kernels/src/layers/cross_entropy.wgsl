// Each row's loss, and then the gradient in the place of its logits.

override has_loss_scale: bool;

@group(0) @binding(0) var<uniform> factor: f32;
@group(0) @binding(1) var<storage> targets: array<u32>;
@group(0) @binding(2) var<storage, read_write> logits: array<T>;
@group(0) @binding(3) var<storage, read_write> losses: array<f32>;
@group(0) @binding(4) var<uniform> loss_scale: f32;

// A logit's probability is `exp(logit - largest) / sum`.
struct Softmax {
    largest: f32,
    sum: f32,
}

fn check_target(target_class: u32, classes: u32) {
    if target_class != PADDING { assert(target_class < classes); }
}

// A sum of 0, where every logit is masked, has no loss either.
fn log_of(sum: f32) -> f32 {
    const QUIET_NAN = 0x7fc00000u;
    return select(log(sum), bitcast<f32>(bitcast<u32>(sum) | QUIET_NAN), is_nan(sum) || sum == 0.0);
}

// A row is long, so an invocation has this many loads in flight.
const RUN = 16u;

// Past the row's end they are LEAST.
fn load_run(worker: Worker, offset: u32) -> array<f32, RUN> {
    var run: array<f32, RUN>;
    // A load in a branch of its own would wait for the last.
    if worker.column + offset + (RUN - 1u) * LANES < width {
        for (var i = 0u; i < RUN; i++) { run[i] = f32(logits[worker.start + worker.column + offset + i * LANES]); }
        return run;
    }
    for (var i = 0u; i < RUN; i++) {
        let column = worker.column + offset + i * LANES;
        run[i] = LEAST;
        if column < width { run[i] = f32(logits[worker.start + column]); }
    }
    return run;
}

fn store_loss(worker: Worker) -> Softmax {
    var largest = LEAST;
    for (var offset = 0u; offset < SPAN; offset += RUN * LANES) {
        let run = load_run(worker, offset);
        for (var i = 0u; i < RUN; i++) { largest = larger_logit(largest, run[i]); }
    }
    largest = across_row(worker, 0u, vec2(largest), true).x;
    if !is_known(0u) { return Softmax(); }

    // Small terms have a sum of their own, because beside a large one they would be rounded away.
    let row = piece.first_row + worker.row;
    let wanted = targets[row];
    var large = 0.0;
    var small = 0.0;
    var wanted_logit = 0.0;
    for (var offset = 0u; offset < SPAN; offset += RUN * LANES) {
        let run = load_run(worker, offset);
        for (var i = 0u; i < RUN; i++) {
            let column = worker.column + offset + i * LANES;
            if column < width {
                let term = term_of(run[i], largest);
                let is_small = bitcast<u32>(term) < bitcast<u32>(1e-4f);
                large += select(term, 0.0, is_small);
                small += select(0.0, term, is_small);
                wanted_logit = select(wanted_logit, run[i] - largest, column == wanted);
            }
        }
    }
    // No sum reaches this `min`, but it keeps a compiler from making one sum of the two.
    let sums = across_row(worker, 1u, vec2(large + min(small, 1e30), wanted_logit), false);
    if !is_known(1u) { return Softmax(); }
    if speaks_for_row(worker) {
        check_target(wanted, width);
        losses[row] = select(0.0, log_of(sums.x) - sums.y, wanted < width);
    }
    return Softmax(largest, sums.x);
}

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    store_loss(worker_of(group, lane));
}

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let worker = worker_of(group, lane);
    let softmax = store_loss(worker);
    if !is_last_run() { return; }
    let wanted = targets[piece.first_row + worker.row];
    let scale = select(factor, factor * loss_scale, has_loss_scale);
    for (var offset = 0u; offset < SPAN; offset += RUN * LANES) {
        let run = load_run(worker, offset);
        for (var i = 0u; i < RUN; i++) {
            let column = worker.column + offset + i * LANES;
            if column < width {
                let excess = term_of(run[i], softmax.largest) / softmax.sum - f32(column == wanted);
                logits[worker.start + column] = to_element(select(0.0, scale * excess, wanted < width));
            }
        }
    }
}
