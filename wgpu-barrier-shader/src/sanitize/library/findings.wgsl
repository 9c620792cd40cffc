// Who an invocation is, and how it reports.

// An invocation keeps the first fault of each class here, and writes them out when it ends. So a
// check that passes touches no memory, and a fault in a loop is reported once.
struct Record {
    // One more than the site's number, or 0.
    site: u32,
    count: u32,
    // How many classes had a fault before this one.
    order: u32,
    extra: u32,
    details: vec4u,
}

var<private> records: array<Record, CLASSES>;
var<private> faulty_classes: u32;

var<private> lane: u32;
var<private> workgroup_id: vec3u;
var<private> workgroup_count: vec3u;
// Its position in the grid, with x counting fastest.
var<private> workgroup_number: u32;
// The bits of a lane that do not tell two invocations apart, if the shader has a subgroup barrier.
var<private> same_subgroup: u32;

fn begin(index: u32, id: vec3u, count: vec3u, subgroup_size: u32) {
    lane = index;
    workgroup_id = id;
    workgroup_count = count;
    workgroup_number = id.x + count.x * (id.y + count.y * id.z);
    same_subgroup = subgroup_size - 1u;
}

fn note(kind: u32, site: u32, extra: u32, details: vec4u) {
    if records[kind].site == 0u {
        records[kind] = Record(site + 1u, 0u, faulty_classes, extra, details);
        faulty_classes++;
    }
    records[kind].count += u32(records[kind].site == site + 1u);
}

fn write_invocation(at: u32) {
    atomicStore(&hidden.words[at], hidden.header[HEADER_DISPATCH]);
    atomicStore(&hidden.words[at + 1u], lane);
    atomicStore(&hidden.words[at + 2u], workgroup_id.x);
    atomicStore(&hidden.words[at + 3u], workgroup_id.y);
    atomicStore(&hidden.words[at + 4u], workgroup_id.z);
}

fn report(kind: u32) {
    let record = records[kind];
    if record.site == 0u {
        return;
    }
    atomicOr(&hidden.words[STATUS_FLAGS], select(FLAG_FAULT, FLAG_GAP, kind == CLASS_GAP));
    let slot = hidden.header[HEADER_SLOTS] + (record.site - 1u) * SLOT_WORDS;
    let before = atomicAdd(&hidden.words[slot + SLOT_COUNT], record.count);
    if before + record.count < before {
        atomicAdd(&hidden.words[slot + SLOT_COUNT + 1u], 1u);
    }
    if atomicExchange(&hidden.words[slot + SLOT_TAKEN], 1u) == 0u {
        write_invocation(slot + SLOT_INVOCATION);
        atomicStore(&hidden.words[slot + SLOT_ORDER], record.order);
        atomicStore(&hidden.words[slot + SLOT_EXTRA], record.extra);
        atomicStore(&hidden.words[slot + SLOT_DETAILS], record.details.x);
        atomicStore(&hidden.words[slot + SLOT_DETAILS + 1u], record.details.y);
        atomicStore(&hidden.words[slot + SLOT_DETAILS + 2u], record.details.z);
        atomicStore(&hidden.words[slot + SLOT_DETAILS + 3u], record.details.w);
    }
}

fn check_assertion(site: u32, holds: bool, left: u32, right: u32) {
    if !holds {
        note(CLASS_ASSERTION, site, 0u, vec4u(left, right, 0u, 0u));
    }
}
