//! Correct shaders that look as though they might not be.

use super::{Rule, broken_rules, shader};

/// Silence counts only if the finder was still looking at the end, so a race is planted there too.
#[track_caller]
fn check(body: &str) {
    assert_eq!(broken_rules(&shader(body)), []);
    assert_eq!(broken_rules(&shader(&format!("{body} planted += 1u;"))), [Rule::MissingBarrier]);
}

macro_rules! sound {
    ($($name:ident: $body:literal;)*) => {$(
        #[test]
        fn $name() {
            check($body);
        }
    )*};
}

sound! {
    a_grid_stride_loop: "for (var k = i; k < p.n; k += groups.x * 64u) { dst[k] += src[k]; }";
    a_gather_by_data_from_beyond_what_is_written: "if i < p.n { dst[i] = dst[p.n + keys[i] % p.k]; }";
    a_row_for_each_invocation: "for (var k = 1u; k < p.width; k++) { dst[i * p.width + k] += dst[i * p.width + k - 1u]; }";
    pairs_that_belong_to_one_invocation: "let a = dst[2u * i]; dst[2u * i] = dst[2u * i + 1u]; dst[2u * i + 1u] = a;";
    a_reversal_by_the_lower_half: "
        if i < p.n / 2u { let a = dst[i]; dst[i] = dst[p.n - 1u - i]; dst[p.n - 1u - i] = a; }";
    a_reversal_whose_half_is_another_uniform: "
        if i < p.n && i < p.k { let a = dst[i]; dst[i] = dst[p.n - 1u - i]; dst[p.n - 1u - i] = a; }";
    columns_dealt_to_two_matrices: "
        let row = lane / 8u;
        let column = lane % 8u + 8u * group.x;
        if column >= p.n { return; }
        if column < p.width { dst[row * p.width + column] += 1.0; }
        else { dst[p.k + row * p.width + (column - p.width)] += 1.0; }";
    a_look_before_an_atomic_maximum: "
        if keys[i] > atomicLoad(&local_counts[0]) { atomicMax(&local_counts[0], keys[i]); }";
    a_search_that_stops_when_anyone_has_found: "
        for (var k = lane; k < p.n; k += 64u) {
            if keys[k] == p.k { atomicOr(&local_counts[0], 1u); }
            if atomicLoad(&local_counts[0]) != 0u { break; }
        }";
    a_transpose_by_one_triangle: "
        if id.x < id.y && id.y < p.width {
            let a = dst[id.y * p.width + id.x];
            dst[id.y * p.width + id.x] = dst[id.x * p.width + id.y];
            dst[id.x * p.width + id.y] = a;
        }";
    a_fold_of_the_upper_half: "if i < p.stride { dst[i] += dst[i + p.stride]; }";
    a_red_black_sweep: "if i > 0u && i % 2u == p.k { dst[i] = dst[i - 1u] + dst[i + 1u]; }";
    the_last_invocation_writes_the_total: "if i == p.n - 1u { total = src[i]; }";
    a_return_for_whole_workgroups: "if group.x >= p.n { return; } workgroupBarrier();";
    a_uniform_load_guards_a_barrier: "
        if lane == 0u { flag = keys[i]; }
        if workgroupUniformLoad(&flag) != 0u { workgroupBarrier(); }";
    a_slot_from_an_atomic_counter: "if src[i] > 0.0 { dst[atomicAdd(&counts[0], 1u)] = src[i]; }";
    the_last_workgroup_to_finish_writes: "
        if lane == 0u && atomicAdd(&counts[0], 1u) == groups.x - 1u { total = 1.0; }";
    an_atomic_of_ones_own: "atomicStore(&counts[i], atomicLoad(&counts[i]) * 2u);";
    the_maximum_of_a_floats_bits: "atomicMax(&counts[0], bitcast<u32>(abs(src[i])));";
    a_compare_exchange_loop: "
        var seen = atomicLoad(&counts[0]);
        loop {
            let attempt = atomicCompareExchangeWeak(&counts[0], seen, bitcast<u32>(bitcast<f32>(seen) + src[i]));
            if attempt.exchanged { break; }
            seen = attempt.old_value;
        }";
    a_histogram: "
        atomicStore(&local_counts[lane], 0u);
        workgroupBarrier();
        atomicAdd(&local_counts[keys[i] % 64u], 1u);
        workgroupBarrier();
        atomicAdd(&counts[lane], atomicLoad(&local_counts[lane]));";
    a_reduction_by_interleaved_pairs: "
        tile[lane] = src[i];
        for (var s = 1u; s < 64u; s *= 2u) {
            workgroupBarrier();
            if lane % (2u * s) == 0u { tile[lane] += tile[lane + s]; }
        }
        if lane == 0u { dst[group.x] = tile[0]; }";
    a_reduction_in_storage_within_a_workgroup: "
        for (var s = 32u; s > 0u; s /= 2u) {
            if lane < s { dst[i] += dst[i + s]; }
            storageBarrier();
        }";
    a_double_buffered_scan: "
        var side = 0u;
        tile[lane] = src[i];
        for (var s = 1u; s < 64u; s *= 2u) {
            workgroupBarrier();
            var sum = tile[side * 64u + lane];
            if lane >= s { sum += tile[side * 64u + lane - s]; }
            side = 1u - side;
            tile[side * 64u + lane] = sum;
        }
        dst[i] = tile[side * 64u + lane];";
    a_work_efficient_scan: "
        tile[2u * lane] = dst[2u * i];
        tile[2u * lane + 1u] = dst[2u * i + 1u];
        var step = 1u;
        for (var d = 64u; d > 0u; d >>= 1u) {
            workgroupBarrier();
            if lane < d { tile[step * (2u * lane + 2u) - 1u] += tile[step * (2u * lane + 1u) - 1u]; }
            step *= 2u;
        }
        if lane == 0u { tile[127] = 0.0; }
        for (var d = 1u; d < 128u; d *= 2u) {
            step >>= 1u;
            workgroupBarrier();
            if lane < d {
                let a = step * (2u * lane + 1u) - 1u;
                let b = step * (2u * lane + 2u) - 1u;
                let left = tile[a];
                tile[a] = tile[b];
                tile[b] += left;
            }
        }
        workgroupBarrier();
        dst[2u * i] = tile[2u * lane];
        dst[2u * i + 1u] = tile[2u * lane + 1u];";
    a_bitonic_sort_in_a_workgroup: "
        tile[lane] = dst[i];
        for (var k = 2u; k <= 64u; k <<= 1u) {
            for (var j = k >> 1u; j > 0u; j >>= 1u) {
                workgroupBarrier();
                let partner = lane ^ j;
                if partner > lane && (tile[lane] > tile[partner]) == ((lane & k) == 0u) {
                    let a = tile[lane];
                    tile[lane] = tile[partner];
                    tile[partner] = a;
                }
            }
        }
        workgroupBarrier();
        dst[i] = tile[lane];";
    a_bitonic_step_in_storage: "
        let partner = i ^ p.j;
        if partner > i && (dst[i] > dst[partner]) == ((i & p.k) == 0u) {
            let a = dst[i];
            dst[i] = dst[partner];
            dst[partner] = a;
        }";
    a_butterfly_step_in_storage: "
        let low = i / p.stride * 2u * p.stride + i % p.stride;
        let a = dst[low];
        let b = dst[low + p.stride];
        dst[low] = a + b;
        dst[low + p.stride] = a - b;";
    a_tiled_product: "
        let x = lane % 8u;
        let y = lane / 8u;
        var sum = 0.0;
        for (var t = 0u; t < p.k; t += 8u) {
            tile[lane] = src[(group.y * 8u + y) * p.k + t + x];
            other[lane] = src[p.n + (t + y) * p.width + group.x * 8u + x];
            workgroupBarrier();
            for (var k = 0u; k < 8u; k++) { sum += tile[y * 8u + k] * other[k * 8u + x]; }
            workgroupBarrier();
        }
        if group.x * 8u + x < p.width { dst[(group.y * 8u + y) * p.width + group.x * 8u + x] = sum; }";
    a_stencil_with_a_halo: "
        tile[lane + 1u] = src[i + 1u];
        if lane == 0u { tile[0] = src[i]; }
        if lane == 63u { tile[65] = src[i + 2u]; }
        workgroupBarrier();
        dst[i] = tile[lane] + tile[lane + 1u] + tile[lane + 2u];";
}
