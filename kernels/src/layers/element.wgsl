// What the buffers hold. Every sum is an `f32`, whatever this is.
alias T = f32;
