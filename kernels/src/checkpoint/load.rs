//! Loading.

use std::io;

use wgpu_barrier::{Encoder, Write};

use super::format::{self, Notes, damaged, state_key, weight_key};
use super::source::Source;
use crate::adamw::{AdamW, History, LossScaling, Scaler};
use crate::arena::Tensor;
use crate::error::{Result, Rule};

const COUNT: Rule = Rule {
    allows: |count| f64::from(count as u32) == count,
    in_words: "a whole number from 0 to 2^32 - 1",
};

impl<Storage> AdamW<Storage> {
    /// Restores the weights and the optimiser's state from a file that [`save`](Self::save)
    /// wrote, and gives its notes. Settings are the program's, and are not in the file.
    ///
    /// `weights` is an arena of this optimiser's tensors, or a token for each of
    /// [`tensors`](Self::tensors), in that order.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is cut short or damaged, or has a newer format; if it or the
    /// arena does not have exactly this optimiser's tensors and shapes; or if memory runs out.
    /// Nothing has changed then.
    #[cfg(not(target_family = "wasm"))]
    pub fn load<'t>(
        &mut self,
        path: impl AsRef<std::path::Path>,
        weights: impl IntoIterator<Item = Write<'t, [f32]>>,
    ) -> Result<Notes> {
        let action = format!("read {}", path.as_ref().display());
        let file = std::fs::File::open(path).map_err(format::io_error(action))?;
        self.load_from(file, weights)
    }

    /// Restores a checkpoint from all of `reader`, and gives its notes. This is the way to load in
    /// a browser.
    ///
    /// # Errors
    ///
    /// If it is not a whole checkpoint of this optimiser's tensors. Nothing has changed then.
    pub fn load_from<'t>(
        &mut self,
        reader: impl io::Read + io::Seek,
        weights: impl IntoIterator<Item = Write<'t, [f32]>>,
    ) -> Result<Notes> {
        let weights = self.checked_weights(weights, Write::len)?;
        let layout = self.moments.exp_avg.layout.clone();
        let tensors = &layout.tensors;
        let mut loader = Loader { source: Source::open(reader)?, encoder: self.gpu().encoder() };

        for (tensor, to) in tensors.iter().zip(weights) {
            loader.upload(&weight_key(tensor), tensor, to, |_| Ok(()))?;
        }
        for (tensor, to) in tensors.iter().zip(&mut self.moments.exp_avg) {
            loader.upload(&state_key(tensor, format::EXP_AVG), tensor, to, |_| Ok(()))?;
        }
        let mut histories = Vec::new();
        for (tensor, to) in tensors.iter().zip(&mut self.moments.exp_avg_sq) {
            let largest = loader.upload_squares(format::EXP_AVG_SQ, tensor, to)?;
            let steps = loader.source.number(&state_key(tensor, format::STEP), COUNT)?;
            histories.push(History::new(steps as u32, largest));
        }
        loader.encoder.upload_at(self.tables.histories.write(), 0, &histories)?;
        for (tensor, to) in tensors.iter().zip(self.moments.max_exp_avg_sq.iter_mut().flatten()) {
            loader.upload_squares(format::MAX_EXP_AVG_SQ, tensor, to)?;
        }
        if self.scales_loss {
            let scale = loader.source.number(format::SCALE, LossScaling::SCALE)? as f32;
            let good_steps = loader.source.number(format::GROWTH_TRACKER, COUNT)? as u32;
            loader.encoder.upload(self.tables.scaler.write(), &Scaler { scale, good_steps })?;
        }

        loader.source.check_all_read()?;
        loader.encoder.submit()?;
        Ok(loader.source.notes())
    }
}

/// Records a whole load on one encoder. An error drops the encoder, so nothing is overwritten.
struct Loader<R> {
    source: Source<R>,
    encoder: Encoder,
}

impl<R: io::Read + io::Seek> Loader<R> {
    /// Uploads one tensor of the file. `inspect` sees each chunk first, and may refuse it.
    fn upload(
        &mut self,
        key: &str,
        tensor: &Tensor,
        to: Write<'_, [f32]>,
        mut inspect: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<()> {
        self.source.seek_floats(key, tensor.shape())?;
        for chunk in to.chunks(format::CHUNK)? {
            let values = self.source.next_floats(chunk.len())?;
            inspect(&values)?;
            self.encoder.upload(chunk, &values)?;
        }
        Ok(())
    }

    /// Uploads a second moment, and gives its largest finite value.
    ///
    /// No run makes a negative one, so that is damage. Infinity and NaN are let through, because
    /// there are stored runs that overflowed in a few elements.
    fn upload_squares(
        &mut self,
        field: &str,
        tensor: &Tensor,
        to: Write<'_, [f32]>,
    ) -> Result<f32> {
        let key = state_key(tensor, field);
        let mut largest = 0.0;
        self.upload(&key, tensor, to, |values| {
            for &value in values {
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
