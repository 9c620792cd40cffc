// Barriers, loops and branches that do not run as they are written, and grids that are folded.

// A hash of the calls and the turns of loops that this invocation is in. Two invocations are at one
// barrier only if they have come there by the same path.
var<private> path: u32;
// For each barrier that is in doubt, a hash of the paths by which this invocation has come to it.
var<private> arrivals: array<u32, BARRIERS>;
// The same of the invocation that ended last, with the lowest bit set.
var<workgroup> last_arrivals: array<atomic<u32>, BARRIERS>;

fn hash_in(hash: u32, number: u32) -> u32 {
    let spread = (hash + number + 1u) * 0x9e3779b1u;
    return (spread ^ (spread >> 15u)) * 0x85ebca6bu;
}

// Gives the path as it was.
fn extend_path(step: u32) -> u32 {
    let before = path;
    path = hash_in(path, step);
    return before;
}

fn restore_path(before: u32) {
    path = before;
}

fn arrive(barrier: u32) {
    arrivals[barrier] = hash_in(arrivals[barrier], path);
}

fn compare_arrivals(site: u32, barrier: u32) {
    let own = arrivals[barrier] | 1u;
    let others = atomicExchange(&last_arrivals[barrier], own);
    if others != 0u && others != own {
        note(CLASS_CONTROL, site, 0u, vec4u());
    }
}

// One more than the site of the loop that was entered last.
var<private> latest_loop: u32;

fn enter_loop(site: u32) {
    latest_loop = site + 1u;
}

// The bound comes from memory, so that the compiler cannot work the loop out.
fn test_loops() {
    let wanted = hidden.header[HEADER_TEST_TURNS];
    var turns = 0u;
    loop {
        turns++;
        if turns >= wanted {
            break;
        }
    }
    if turns < TEST_TURNS && latest_loop != 0u {
        // What is cut short leaves wrong values behind, so it counts as the first cause.
        faulty_classes = 0u;
        note(CLASS_CONTROL, latest_loop - 1u, 0u, vec4u());
    }
}

fn note_depth(site: u32) {
    note(CLASS_CONTROL, site, 0u, vec4u());
}

var<workgroup> unfolded: vec2u;

// The workgroup's place in the row that was folded, and that row's length. A browser must be able to
// tell that both are uniform.
fn unfold(index: u32, id: vec3u, count: vec3u) -> vec2u {
    if index == 0u {
        unfolded = vec2u(id.x + id.y * count.x, hidden.header[HEADER_FOLDED_WORKGROUPS]);
    }
    return workgroupUniformLoad(&unfolded);
}

fn unfolded_id(row: vec2u) -> vec3u {
    return vec3u(row.x, 0u, 0u);
}

fn unfolded_count(row: vec2u) -> vec3u {
    return vec3u(row.y, 1u, 1u);
}

fn unfolded_global_id(row: vec2u, local_id: vec3u) -> vec3u {
    return local_id + vec3u(row.x * WORKGROUP_WIDTH, 0u, 0u);
}

fn is_in_row(row: vec2u) -> bool {
    return row.x < row.y;
}
