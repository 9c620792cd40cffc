//! A random shader, with its model and what the prover claims of it.

use crate::claims::{Claims, Prover};
use crate::generator::{Generated, Options, generate};
use crate::model::{Call, Model};

pub struct Case {
    pub shader: Generated,
    prover: Prover,
    pub model: Model,
}

impl Case {
    pub fn new(seed: u64, options: Options) -> Self {
        let shader = generate(seed, options);
        Self { prover: Prover::new(&shader.program), model: Model::new(&shader.program), shader }
    }

    /// A call, and what is claimed of it. Every other one has buffers as short as the conditions
    /// allow, since a wrong bound would show there. The rest leave room for guarded accesses to meet.
    pub fn call(&mut self, number: usize) -> (Call, Claims) {
        let mut call = self.shader.call(self.model.workgroup_size());
        // No grid here covers a long output.
        if number % 4 == 3 {
            call.buffers.get_mut("o").unwrap().truncate(1 + number / 4);
        }
        let claims = self.prover.claims(&call);
        if number.is_multiple_of(2) && claims != Claims::default() {
            for name in ["a", "o", "counters"] {
                self.shorten(&mut call, name, claims);
            }
        }
        (call, claims)
    }

    /// Bisects for the shortest length of a buffer at which the claims stay the same.
    fn shorten(&self, call: &mut Call, name: &str, claims: Claims) {
        let mut too_short = 0;
        while too_short + 1 < call.buffers[name].len() {
            let words = call.buffers.get_mut(name).unwrap();
            let len = too_short.midpoint(words.len());
            let tail = words.split_off(len);
            if self.prover.claims(call) != claims {
                call.buffers.get_mut(name).unwrap().extend(tail);
                too_short = len;
            }
        }
    }
}
