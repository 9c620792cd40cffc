//! Loading.

use std::collections::HashSet;
use std::io;

use wgpu_barrier::Encoder;

use super::format::{self, Notes, damaged, state_key, weight_key};
use super::source::Source;
use crate::arena::Tensor;
use crate::error::{Result, Rule};
use crate::float::FloatsMut;
use crate::optimiser::{Common, History, LossScaling, Progress, State};

const COUNT: Rule = Rule {
    allows: |count| f64::from(count as u32) == count,
    in_words: "a whole number from 0 to 2^32 - 1",
};

impl Common {
    pub(super) fn load(
        &mut self,
        reader: impl io::Read + io::Seek,
        weights: Vec<FloatsMut<'_>>,
    ) -> Result<Notes> {
        let tensors = &self.layout.tensors;
        let mut loader = Loader {
            source: Source::open(reader)?,
            encoder: self.gpu.encoder(),
            not_finite: HashSet::new(),
        };

        let masters = self.master.iter_mut().flat_map(|master| master.arena.untyped.tensors_mut());
        for (tensor, to) in tensors.iter().zip(weights).chain(tensors.iter().zip(masters)) {
            loader.upload(&weight_key(tensor), tensor, to, |_| Ok(()))?;
        }
        let mut bounds = vec![None; tensors.len()];
        for State { field, arena } in &mut self.state {
            for ((tensor, to), bound) in tensors.iter().zip(arena.tensors_mut()).zip(&mut bounds) {
                let key = state_key(tensor, field.name);
                if field.holds_squares {
                    bound.get_or_insert(loader.upload_squares(&key, tensor, to)?);
                } else {
                    loader.upload(&key, tensor, to, |_| Ok(()))?;
                }
            }
        }
        let mut histories = Vec::new();
        for (tensor, bound) in tensors.iter().zip(bounds) {
            let steps = loader.source.number(&state_key(tensor, format::STEP), COUNT)?;
            histories.push(History::new(steps as u32, bound.unwrap_or(0.0)));
        }
        loader.encoder.upload_at(self.gate.histories.write(), 0, &histories)?;

        let mut progress = Progress { loss_scale: 1.0, good_steps: 0, steps_taken: 0 };
        if self.scales_loss {
            progress.loss_scale = loader.source.number(format::SCALE, LossScaling::SCALE)? as f32;
            progress.good_steps = loader.source.number(format::GROWTH_TRACKER, COUNT)? as u32;
        }
        if let Some(average) = &mut self.average {
            progress.steps_taken = loader.source.number(format::AVERAGED_STEPS, COUNT)? as u32;
            for (tensor, to) in tensors.iter().zip(average.untyped.tensors_mut()) {
                loader.upload(&state_key(tensor, format::AVERAGE), tensor, to, |_| Ok(()))?;
            }
        }
        loader.encoder.upload(self.gate.progress.write(), &progress)?;

        loader.source.check_all_read()?;
        loader.encoder.submit()?;
        self.loaded_not_finite = loader.not_finite;
        Ok(loader.source.notes())
    }
}

/// Records a whole load on one encoder. An error drops the encoder, so nothing is overwritten.
struct Loader<R> {
    source: Source<R>,
    encoder: Encoder,
    /// The tensors that have an infinity or a NaN in some array.
    not_finite: HashSet<String>,
}

impl<R: io::Read + io::Seek> Loader<R> {
    /// Uploads one tensor of the file. `inspect` sees each chunk first, and may refuse it.
    fn upload(
        &mut self,
        key: &str,
        tensor: &Tensor,
        mut to: FloatsMut<'_>,
        mut inspect: impl FnMut(&[u16]) -> Result<()>,
    ) -> Result<()> {
        let precision = to.precision;
        self.source.floats(key, tensor.shape(), precision, |first, halves| {
            inspect(halves)?;
            if precision.first_not_finite(halves).is_some() {
                self.not_finite.insert(tensor.name().into());
            }
            Ok(self.encoder.upload_at(to.halves.reborrow(), precision.halves(first), halves)?)
        })
    }

    /// Uploads state that holds squares, and gives its largest finite value.
    ///
    /// No run makes a negative one, so that is damage. Infinity and NaN are let through, because
    /// there are stored runs that overflowed in a few elements.
    fn upload_squares(&mut self, key: &str, tensor: &Tensor, to: FloatsMut<'_>) -> Result<f32> {
        let mut largest = 0.0;
        let precision = to.precision;
        self.upload(key, tensor, to, |halves| {
            for value in precision.decode(halves) {
                if value < 0.0 {
                    let reason = format!("`{key}` holds {value:?}, but squares cannot be negative");
                    return Err(damaged(reason));
                }
                if value > largest && value.is_finite() {
                    largest = value;
                }
            }
            Ok(())
        })?;
        Ok(largest)
    }
}
