//! Holds the sanitizer and the prover to a model of WGSL that runs on the CPU: on random shaders, and
//! on mutants of our own kernels.

mod compare;
mod device;
mod lost_updates;
mod mutants;
mod proofs;
mod random;
mod seeds;
mod values;
