// Races and outputs. The header of `races.rs` has the method.

// How many barriers the workgroup has passed: for workgroup memory, for storage and for textures.
var<private> epochs: vec3u;
// For each atomic load that a store may follow, a summary of all the cells that it has read.
var<private> loaded_cells: array<Summary, ATOMIC_LOADS>;
// For each variable, one more than the cells of the last four locks that this invocation holds.
var<private> held_locks: array<vec4u, SHADOWS>;
// For each output, how many cells this invocation was the first to write.
var<private> first_writes: array<u32, SHADOWS>;
// Whether it has read a cell that another has read too, in a variable where that matters.
var<private> is_contended: bool;

// Where a shadow starts, and how many cells it covers.
fn shadow_of(variable: u32) -> vec2u {
    let at = HEADER_SHADOWS + 2u * variable;
    return vec2u(hidden.header[at], hidden.header[at + 1u]);
}

fn pass_barrier(site: u32, space: u32) {
    epochs[space] = min(epochs[space] + 1u, EPOCHS);
    if epochs[space] == EPOCHS {
        note(CLASS_GAP, site, 0u, vec4u());
    }
}

// A set of cells, and perhaps some more. Zeros are the empty one.
struct Summary {
    // The complement of the first cell, and one more than the last.
    ends: vec2u,
    // A bit for each remainder by 32.
    remainders: u32,
}

fn with_cell(summary: Summary, cell: u32) -> Summary {
    return Summary(max(summary.ends, vec2u(~cell, cell + 1u)), summary.remainders | (1u << (cell % 32u)));
}

fn note_atomic_load(load: u32, cell: u32) {
    loaded_cells[load] = with_cell(loaded_cells[load], cell);
}

fn was_loaded(load: u32, cell: u32) -> bool {
    let loaded = loaded_cells[load];
    let joined = with_cell(loaded, cell);
    return all(joined.ends == loaded.ends) && joined.remainders == loaded.remainders;
}

fn take_lock(variable: u32, cell: u32, is_taken: bool) {
    let held = held_locks[variable];
    held_locks[variable] = select(held, vec4u(cell + 1u, held.xyz), is_taken);
}

// Says whether it was held.
fn free_lock(variable: u32, cell: u32) -> bool {
    let is_this = held_locks[variable] == vec4u(cell + 1u);
    held_locks[variable] = select(held_locks[variable], vec4u(), is_this);
    return any(is_this);
}

// An access, as it is to be left in a shadow word.
struct Mark {
    is_local: bool,
    at: u32,
    // It has no state yet.
    word: u32,
    // The position of the word's state. The epoch is above it.
    state_shift: u32,
    // The bits in which two marks differ if nothing but a barrier can order their accesses.
    identity: u32,
}

fn state_of(word: u32, mark: Mark) -> u32 {
    let is_current = (word ^ mark.word) >> mark.state_shift < 1u << STATE_BITS;
    return select(UNTOUCHED, extractBits(word, mark.state_shift, STATE_BITS), is_current);
}

fn is_anothers(word: u32, mark: Mark) -> bool {
    return ((word ^ mark.word) & mark.identity) != 0u;
}

fn line_of(word: u32) -> u32 {
    return extractBits(word, 0u, LINE_BITS);
}

fn peek(mark: Mark) -> u32 {
    if mark.is_local {
        return peek_local(mark.at);
    }
    return atomicLoad(&hidden.words[mark.at]);
}

fn raise_to(mark: Mark, word: u32) -> u32 {
    if mark.is_local {
        return raise_local(mark.at, word);
    }
    return atomicMax(&hidden.words[mark.at], word);
}

fn raise(mark: Mark, state: u32) -> u32 {
    return raise_to(mark, mark.word | (state << mark.state_shift));
}

// Whether a word shows an access by another invocation.
fn shows_another(word: u32, mark: Mark) -> bool {
    let state = state_of(word, mark);
    return state == SHARED || state == SET_BY_MANY || (state != UNTOUCHED && is_anothers(word, mark));
}

// Leaves a write's mark. Gives the word of an access that races with it, or 0.
fn leave_write(mark: Mark) -> u32 {
    let old = raise(mark, WRITTEN);
    return select(0u, old, shows_another(old, mark));
}

// Whether a word shows only stores that may meet this one.
fn is_set_alike(word: u32, mark: Mark, are_all_alike: bool) -> bool {
    let state = state_of(word, mark);
    return (state == SET || state == SET_BY_MANY) && (are_all_alike || line_of(word) == line_of(mark.word));
}

// The same for the store of a constant.
fn leave_constant(mark: Mark, are_all_alike: bool) -> u32 {
    // Many that raise one flag would queue up for an atomic operation that changes nothing.
    var old = peek(mark);
    if state_of(old, mark) == UNTOUCHED {
        old = raise(mark, SET);
    }
    if state_of(old, mark) == UNTOUCHED {
        return 0u;
    }
    if !is_set_alike(old, mark, are_all_alike) {
        return select(leave_write(mark), old, shows_another(old, mark));
    }
    if state_of(old, mark) == SET && is_anothers(old, mark) {
        let later = raise(mark, SET_BY_MANY);
        return select(later, 0u, is_set_alike(later, mark, are_all_alike));
    }
    return 0u;
}

// The same for a read. `owner` is the likeliest invocation to write the cell.
fn leave_read(mark: Mark, owner: u32, needs_sole_readers: bool) -> u32 {
    // Many readers would queue up too.
    var old = peek(mark);
    if state_of(old, mark) == UNTOUCHED {
        old = raise(mark, READ);
    }
    let state = state_of(old, mark);
    if state == READ && is_anothers(old, mark) {
        is_contended |= needs_sole_readers;
        // Only one of the readers can be kept, and it should not be the one that goes on to write.
        let is_owner = ((mark.word >> LINE_BITS) ^ owner) << (32u + LINE_BITS - mark.state_shift) == 0u;
        let kept = select(mark.word, old - (READ << mark.state_shift), is_owner);
        let later = raise_to(mark, kept | (SHARED << mark.state_shift));
        // A write since then races with this read or with the other, and is blamed on this one.
        return select(0u, later, state_of(later, mark) >= SET);
    }
    if HAS_CONSTANTS && state == SET && !is_anothers(old, mark) {
        // It has set the cell itself. The write keeps that store's line.
        var own = mark;
        own.word = old - (SET << mark.state_shift);
        return leave_write(own);
    }
    return select(0u, old, state >= SET && shows_another(old, mark));
}

// One access to one cell.
struct Touch {
    site: u32,
    space: u32,
    variable: u32,
    // The access's number among the lines that touch the variable.
    line: u32,
    // What it counts as: `READ`, `SET` or `WRITTEN`.
    state: u32,
    // Whether the variable has a second word, because a barrier can order accesses to it.
    has_epochs: bool,
    // Whether any two that count as `SET` may meet, and not only those of one constant.
    are_all_alike: bool,
    needs_sole_readers: bool,
    // The indices that a finding shows.
    position: vec3u,
}

fn leave(touch: Touch, cell: u32, mark: Mark) -> bool {
    var other: u32;
    if touch.state == READ {
        other = leave_read(mark, cell, touch.needs_sole_readers);
    } else if HAS_CONSTANTS && touch.state == SET {
        other = leave_constant(mark, touch.are_all_alike);
    } else {
        other = leave_write(mark);
    }
    if other != 0u {
        // A site has a second slot, for when the kept access is no other than this invocation's.
        let site = touch.site + u32(!is_anothers(other, mark));
        note(CLASS_RACE, site, other, vec4u(touch.position, mark.state_shift));
    }
    return other != 0u;
}

fn touch_cell(touch: Touch, cell: u32) {
    let shadow = shadow_of(touch.variable);
    let lane_bits = ((1u << LANE_BITS) - 1u) << LINE_BITS;
    let lanes = lane_bits & ~(same_subgroup << LINE_BITS);
    let lane_shift = LANE_BITS + LINE_BITS;
    let epoch = epochs[touch.space];
    let within = (epoch << (lane_shift + STATE_BITS)) | (lane << LINE_BITS) | touch.line;

    if touch.space == SPACE_WORKGROUP {
        let is_shadowed = SHADOW_IS_LOCAL || workgroup_number < shadow.y / WORKGROUP_CELLS;
        let first = select(shadow.x + workgroup_number * WORKGROUP_CELLS, 0u, SHADOW_IS_LOCAL);
        if is_shadowed && epoch < EPOCHS {
            leave(touch, cell, Mark(SHADOW_IS_LOCAL, first + cell, within, lane_shift, lanes));
        }
    } else if cell < shadow.y {
        let workgroups = (0xffffffffu >> (STATE_BITS + lane_shift)) << lane_shift;
        let across = ((workgroup_number << lane_shift) & workgroups) | (lane << LINE_BITS) | touch.line;
        let identity = workgroups | select(lanes, 0u, touch.has_epochs);
        let at = shadow.x + cell * select(1u, 2u, touch.has_epochs);
        let has_raced = leave(touch, cell, Mark(false, at, across, ACROSS_WORKGROUPS, identity));
        if touch.has_epochs && !has_raced && epoch < EPOCHS {
            leave(touch, cell, Mark(false, at + 1u, within, lane_shift, lanes));
        }
    }
}

// Sets a cell's bit, and says whether that was set already. Neighbours often write at the same time,
// and would queue up for one word.
fn set_bit(variable: u32, cell: u32) -> bool {
    let shadow = shadow_of(variable);
    if cell >= shadow.y {
        return false;
    }
    let block = cell / (32u * BIT_BLOCK_WORDS);
    let at = shadow.x + block * BIT_BLOCK_WORDS + cell % BIT_BLOCK_WORDS;
    let bit = 1u << (cell / BIT_BLOCK_WORDS % 32u);
    return (atomicOr(&hidden.words[at], bit) & bit) != 0u;
}

fn scatter_cell(touch: Touch, cell: u32) {
    if set_bit(touch.variable, cell) {
        note(CLASS_RACE, touch.site + 1u, WRITTEN << ACROSS_WORKGROUPS, vec4u(touch.position, ACROSS_WORKGROUPS));
    }
}

fn fill_cell(variable: u32, cell: u32) {
    first_writes[variable] += u32(!set_bit(variable, cell));
}

fn touch_cells(touch: Touch, first: u32, count: u32) {
    for (var cell = first; cell < first + count; cell++) {
        touch_cell(touch, cell);
    }
}

fn scatter_cells(touch: Touch, first: u32, count: u32) {
    for (var cell = first; cell < first + count; cell++) {
        scatter_cell(touch, cell);
    }
}

fn fill_cells(variable: u32, first: u32, count: u32) {
    for (var cell = first; cell < first + count; cell++) {
        fill_cell(variable, cell);
    }
}

fn report_writes(variable: u32) {
    if first_writes[variable] != 0u {
        atomicAdd(&hidden.words[STATUS_WRITTEN + variable], first_writes[variable]);
    }
}

fn report_contention() {
    if is_contended && (atomicLoad(&hidden.words[STATUS_FLAGS]) & FLAG_CONTENDED) == 0u {
        atomicOr(&hidden.words[STATUS_FLAGS], FLAG_CONTENDED);
    }
}
