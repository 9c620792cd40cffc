// An id or a target that stands for none.
const PADDING = 0xffffffffu;

fn assert(holds: bool) {}
