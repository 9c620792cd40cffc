//! The tests that need an adapter. Without one they fail.
//!
//! `LOWERING=merged` runs them with merged passes. `DEVICE=bare` opens each device with WebGPU's default
//! limits and no optional feature, and `DEVICE=metal` has the library do what it does for Metal.
//!
//! A test that needs a feature says so in its name, as `with_f16` does, so that it can be left out.

mod support;
mod validation;

mod bookkeeping;
mod callbacks;
mod checked;
mod checkpoint;
mod encased;
mod exhaustion;
mod faults;
mod generic;
mod gguf;
mod gpt;
mod growth;
mod halves;
mod kernels;
mod language;
mod layers;
mod layout;
mod loaded;
mod loopholes;
mod memory;
mod miscompiled;
mod mixed;
mod model;
#[cfg(target_os = "linux")]
mod opengl;
mod operations;
mod optimiser;
mod optional;
mod overflow;
mod parallel;
mod plans;
mod probe;
mod promise;
mod proofs;
mod pytorch;
mod readback;
mod sanitizer;
#[cfg(unix)]
mod saving;
mod scratch;
mod shaders;
mod shorthand;
mod simulated;
mod sources;
mod textures;
mod threads;
mod timeline;
mod weight_files;
// Linking does not depend on wgpu, and takes a minute to build.
#[cfg(not(wgpu_30))]
mod wesl;
mod wrapping;
