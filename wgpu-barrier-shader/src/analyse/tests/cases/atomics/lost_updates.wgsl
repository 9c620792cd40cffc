@group(0) @binding(0) var<storage> keys: array<u32>;
@group(0) @binding(1) var<storage, read_write> count: atomic<u32>;
@group(0) @binding(2) var<storage, read_write> bins: array<atomic<u32>>;
var<workgroup> own_bins: array<atomic<u32>, 32>;

// races: refuted split_atomic
@compute @workgroup_size(64)
fn doubled_by_exchange(@builtin(global_invocation_id) id: vec3u) {
    atomicExchange(&count, 2u * atomicLoad(&count) + id.x);
}

// races: refuted split_atomic
@compute @workgroup_size(64)
fn doubled_by_an_exchange_that_is_used(@builtin(global_invocation_id) id: vec3u) {
    atomicAdd(&bins[id.x], atomicExchange(&count, 2u * atomicLoad(&count)));
}

// races: refuted split_atomic
@compute @workgroup_size(64)
fn reset_while_counted(@builtin(global_invocation_id) id: vec3u) {
    atomicMax(&count, keys[id.x]);
    if id.x == 1u {
        atomicStore(&count, 7u);
    }
}

// races: refuted split_atomic
@compute @workgroup_size(64)
fn bins_cleared_in_the_same_dispatch(@builtin(global_invocation_id) id: vec3u) {
    atomicStore(&bins[id.x], 0u);
    atomicAdd(&bins[keys[id.x] & 255u], 1u);
}

// races: refuted missing_barrier
@compute @workgroup_size(64)
fn own_bins_cleared_with_no_barrier(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    if lane < 32u {
        atomicStore(&own_bins[lane], 0u);
    }
    atomicAdd(&own_bins[keys[id.x] >> 27u], 1u);
}

// races: refuted missing_barrier
@compute @workgroup_size(64)
fn own_bins_read_with_no_barrier(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    atomicAdd(&own_bins[keys[id.x] >> 27u], 1u);
    if lane < 32u {
        atomicAdd(&bins[lane], atomicLoad(&own_bins[lane]));
    }
}

// races: unknown
@compute @workgroup_size(64)
fn stored_back_after_a_uniform_load(@builtin(local_invocation_index) lane: u32) {
    atomicStore(&own_bins[0], workgroupUniformLoad(&own_bins[0]) + keys[lane]);
    atomicAdd(&count, workgroupUniformLoad(&own_bins[0]));
}

fn take() -> u32 {
    return atomicExchange(&count, 0u);
}

// races: unknown
@compute @workgroup_size(64)
fn taken_and_dropped(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0u {
        take();
    } else {
        atomicAdd(&count, 1u);
    }
}

// races: unknown
@compute @workgroup_size(64)
fn taken_and_put_back(@builtin(global_invocation_id) id: vec3u) {
    atomicMax(&bins[0], atomicExchange(&count, take() + keys[id.x]));
}

// races: unknown
@compute @workgroup_size(64)
fn put_back_in_the_next_iteration(@builtin(global_invocation_id) id: vec3u) {
    var held = 0u;
    for (var i = 0u; i < 2u; i++) {
        held = atomicExchange(&count, held + i * keys[id.x]);
    }
}
