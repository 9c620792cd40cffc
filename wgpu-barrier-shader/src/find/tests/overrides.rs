//! Overrides that size the workgroup or its memory, and that the finder has to guess.

use super::{Rule, broken_rules, findings};
use crate::source::Source;

/// A shader of `size` invocations, with `length` elements in the workgroup array `s`.
fn shader(size: &str, length: &str, body: &str) -> Source {
    let text = format!(
        "override W: u32;
        override H: u32;
        override D: u32;
        override N: u32;
        override M: u32;
        override UNSET: u32 = 0;
        override STEP: u32 = 2;
        @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
        var<workgroup> s: array<u32, {length}>;
        @compute @workgroup_size({size})
        fn main(@builtin(local_invocation_index) t: u32, @builtin(workgroup_id) group: vec3u) {{
            {body}
        }}"
    );
    Source::new("case", text)
}

macro_rules! cases {
    ($($name:ident: $size:literal, $length:literal, $body:literal => $rules:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(broken_rules(&shader($size, $length, $body)), $rules);
        }
    )*};
}

// Each is right for the values that its host would give.
cases! {
    a_copy_to_the_upper_half_in_two_dimensions: "W, H", "2 * N", "s[t + N] = s[t] + 1u;" => [];
    a_copy_to_the_upper_half_in_three_dimensions: "W, H, D", "2 * N", "s[t + N] = s[t] + 1u;" => [];
    a_copy_to_the_upper_half_in_a_fixed_workgroup: "64", "2 * N", "s[t + N] = s[t] + 1u;" => [];
    a_copy_past_an_offset: "W, H", "N + W * H", "s[t + N] = s[t] + 1u;" => [];
    a_copy_in_an_array_that_no_guess_fits: "W, H", "N", "s[t + N] = s[t] + 1u;" => [];
    a_copy_by_half_the_length: "W", "N", "s[t + N / 2u] = s[t] + 1u;" => [];
    a_copy_by_the_difference_of_two_overrides: "W, H", "N + M", "s[t + M] = s[t] + 1u;" => [];
    a_copy_in_an_array_of_a_fixed_length: "W, H", "64", "s[t + 32u] = s[t] + 1u;" => [];
    an_index_that_wraps_at_the_length: "W, H", "N", "s[t % N] = t;" => [];
    a_row_of_storage_for_each_workgroup: "W, H", "N", "s[t] = t; dst[group.x * N + t] = s[t];" => [];
    a_side_that_is_a_fraction_of_an_override: "N / 16", "N", "s[t] = t; dst[group.x * (N / 16u) + t] += s[t];" => [];
    a_default_of_zero_that_no_pipeline_accepts: "64", "UNSET", "s[t] = t; dst[group.x * UNSET + t] += s[t];" => [];
}

// Each races for the values that its host would give.
cases! {
    a_copy_to_the_next_element: "W, H", "N + 1", "s[t + 1u] = s[t] + 1u;" => [Rule::MissingBarrier];
    a_read_that_is_out_of_bounds_for_every_guess: "W, H", "N", "s[t] = s[t - 1u] + 1u;" => [Rule::MissingBarrier];
    a_reversal_with_no_barrier: "W", "N", "s[t] = t; let last = s[N - 1u - t];" => [Rule::MissingBarrier];
    a_reduction_with_no_barriers: "W, H", "N", "
        s[t] = t;
        workgroupBarrier();
        for (var half = N / 2u; half > 0u; half /= 2u) { if t < half { s[t] += s[t + half]; } }"
        => [Rule::MissingBarrier];
    a_copy_that_races_at_the_defaults: "64", "STEP + 64", "s[t + STEP] = s[t] + 1u;" => [Rule::MissingBarrier];
    a_true_race_beside_a_false_one: "W, H", "2 * N", "s[t + N] = s[t] + 1u; dst[0] += t;" => [Rule::SharedWrite];
}

#[test]
fn a_later_guess_leaves_the_flat_axes_as_they_were() {
    let source = shader("W, H", "2 * N", "s[t + N] = s[t] + 1u; dst[group.x * W * H + t] += 1u;");
    let found = findings(&source, false);
    assert_eq!(found.races, []);
    assert_eq!(found.flat_axes, [false, true, true]);
}
