//! What the words of a checked kernel's hidden buffer mean. The shader and the host both go by this.
//!
//! A dispatch sees the buffer from its own *header* on, which the host writes. Its *status* follows,
//! and positions count from there. The header says where everything else is: a *slot* for each site
//! of the kernel, the area for prints, and the *shadow* of each variable. All but the header starts
//! as zeros.

/// Declares constants both here and for the shader.
macro_rules! constants {
    ($($name:ident = $value:expr;)*) => {
        $(pub const $name: usize = $value;)*

        pub const CONSTANTS: &[(&str, usize)] = &[$((stringify!($name), $name)),*];
    };
}

constants! {
    // The header. It ends with two words for each shadow: its start, and how many cells it covers.
    HEADER_DISPATCH = 0;
    HEADER_SLOTS = 1;
    HEADER_PRINTS = 2;
    HEADER_FOLDED_WORKGROUPS = 3;
    HEADER_TEST_TURNS = 4;
    HEADER_SHADOWS = 5;

    // The status. It ends with a word for each variable, which counts what is written of an output.
    STATUS_FLAGS = 0;
    STATUS_WRITTEN = 1;

    FLAG_FAULT = 1;
    FLAG_GAP = 2;
    // Two invocations read one place, which other data could have made one of them write.
    FLAG_CONTENDED = 4;

    // A loop of so many turns shows whether the driver has begun to cut loops short.
    TEST_TURNS = 3;

    // Neighbouring cells have their bits in different words, out of a block of so many. That is one line of
    // a GPU's cache, which was the fastest for a scatter to nearby places.
    BIT_BLOCK_WORDS = 32;

    // An invocation is its dispatch's number, its local index, and its workgroup's three sides.
    INVOCATION_WORDS = 5;

    // A slot counts a site's faults in two words, and describes the first to arrive.
    SLOT_TAKEN = 0;
    SLOT_COUNT = 1;
    SLOT_INVOCATION = 3;
    SLOT_ORDER = SLOT_INVOCATION + INVOCATION_WORDS;
    SLOT_EXTRA = SLOT_ORDER + 1;
    SLOT_DETAILS = SLOT_EXTRA + 1;
    SLOT_WORDS = SLOT_DETAILS + 4;

    // The area for prints. Each is one more than its site's number, an invocation and arguments.
    PRINTS_END = 0;
    PRINTS_DROPPED = 1;
    PRINTS_FIRST = 2;
    PRINTS_CAPACITY = 16_000;
    PRINT_INVOCATION = 1;
    PRINT_ARGUMENTS = PRINT_INVOCATION + INVOCATION_WORDS;

    // An invocation reports the first fault of each of these classes.
    CLASS_BOUNDS = 0;
    CLASS_RACE = 1;
    CLASS_FLOAT = 2;
    CLASS_INTEGER = 3;
    CLASS_ASSERTION = 4;
    CLASS_CONTROL = 5;
    CLASS_GAP = 6;
    CLASSES = 7;

    // The memory that one kind of barrier orders.
    SPACE_WORKGROUP = 0;
    SPACE_STORAGE = 1;
    SPACE_TEXTURE = 2;

    // The states of a shadow word, which the header of `sanitize/races.rs` explains.
    UNTOUCHED = 0;
    READ = 1;
    SHARED = 2;
    SET = 3;
    SET_BY_MANY = 4;
    WRITTEN = 5;
    STATE_BITS = 3;
    // Where the state is in a word that names a workgroup.
    ACROSS_WORKGROUPS = 32 - STATE_BITS;
}
