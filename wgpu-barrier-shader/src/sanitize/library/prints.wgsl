// `debugPrintf`.

// Gives where the arguments go, or 0 if there is no room.
fn begin_print(site: u32, arguments: u32) -> u32 {
    let area = hidden.header[HEADER_PRINTS];
    let len = PRINT_ARGUMENTS + arguments;
    // Once the area is full its end stays put, so that it cannot wrap around.
    var start = atomicLoad(&hidden.words[area + PRINTS_END]);
    if start <= PRINTS_CAPACITY {
        start = atomicAdd(&hidden.words[area + PRINTS_END], len);
    }
    if start + len > PRINTS_CAPACITY {
        atomicAdd(&hidden.words[area + PRINTS_DROPPED], 1u);
        return 0u;
    }
    let at = area + PRINTS_FIRST + start;
    atomicStore(&hidden.words[at], site + 1u);
    write_invocation(at + PRINT_INVOCATION);
    return at + PRINT_ARGUMENTS;
}

fn print_word(at: u32, position: u32, word: u32) {
    if at != 0u {
        atomicStore(&hidden.words[at + position], word);
    }
}
