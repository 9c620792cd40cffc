// The part of the work that one dispatch has. A workgroup has its *own* positions of one head, and
// goes through the *other* side's. In the grid, x is the head, y the sequence and z the own positions.

struct Stretch {
    first_head: u32,
    // The workgroups along z that earlier dispatches had.
    first_own: u32,
    first_other: u32,
    end_other: u32,
    // These two count only if sums are carried.
    first_channel: u32,
    goes_on: u32,
    head_width: u32,
}

override head_width: u32;
// Whether a sum takes several dispatches, between which it lies in `carried`. A dispatch then has
// only as many channels as a workgroup takes at a time.
override has_carried: bool;

@group(0) @binding(10) var<uniform> stretch: Stretch;

fn first_of_channels() -> u32 {
    return select(0u, stretch.first_channel, has_carried);
}

// FXC goes through every turn of a loop whose length it knows, which for a wide head takes minutes.
fn end_of_channels() -> u32 {
    return select(head_width, min(head_width, stretch.head_width), head_width > 64u);
}

// The others of this dispatch. Where those are all, a compiler that knows so drops checks of them.
fn first_of_others() -> u32 {
    return select(0u, stretch.first_other, has_carried);
}

fn end_of_others(count: u32) -> u32 {
    return select(count, stretch.end_other, has_carried);
}

// The workgroup's place among those of the dispatch.
fn number_of(group: vec3u, groups: vec3u) -> u32 {
    return (group.z * groups.y + group.y) * groups.x + group.x;
}
