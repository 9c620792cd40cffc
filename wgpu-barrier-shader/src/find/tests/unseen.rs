//! Shaders that do race, in the ways that the manual lists as not seen.
//!
//! A finding is a compile error, so the finder must stay silent on these: they compile today.

use super::{broken_rules, shader};

macro_rules! unseen {
    ($($name:ident: $body:literal;)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(broken_rules(&shader($body)), []);
        }
    )*};
}

unseen! {
    a_scatter_by_keys_that_may_repeat: "dst[keys[i]] = src[i];";
    a_histogram_without_atomics: "dst[keys[i] % 16u] += 1.0;";
    a_gather_in_place_by_data: "dst[i] = dst[keys[i]];";
    a_collision_between_invocations_that_are_not_run: "if i == 20u || i == 40u { total += src[i]; }";
    a_collision_in_a_late_iteration:
        "for (var k = 0u; k < 8u; k++) { if k == 7u { dst[0] += src[i]; } }";
    storage_that_only_a_workgroup_barrier_orders:
        "dst[i] = src[i]; workgroupBarrier(); tile[lane] = dst[i ^ 1u];";
}
