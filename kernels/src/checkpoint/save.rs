//! What a run's checkpoint holds.

use std::collections::HashMap;
use std::io;

use safetensors::tensor::Dtype;

use super::checksum::Checksum;
use super::format::{self, Notes, state_key, weight_key};
use super::snapshot::{Array, Scalar, Snapshot};
use crate::error::Result;
use crate::float::Floats;
use crate::optimiser::{Common, History, INACTIVE, Progress};

impl Common {
    pub(super) async fn save(
        &self,
        writer: impl io::Write,
        weights: Vec<Floats<'_>>,
        notes: &Notes,
    ) -> Result<()> {
        let snapshot = Snapshot::take(&self.gpu, self.arrays(weights)).await?;
        let mut encoder = self.gpu.encoder();
        let histories = encoder.download(self.gate.histories.read())?;
        let progress = encoder.download(self.gate.progress.read())?;
        encoder.submit()?;
        let scalars = self.scalars(&histories.await?, &progress.await?);
        snapshot.write(writer, metadata(notes), &scalars).await
    }

    fn scalars(&self, histories: &[History], progress: &Progress) -> Vec<Scalar> {
        let mut scalars = Vec::new();
        let mut add = |key, dtype, bytes: &[u8]| {
            scalars.push(Scalar { key, dtype, bytes: bytes.into() });
        };
        // PyTorch counts in f32, so counts are saved that way for as long as it is exact.
        let fits_f32 = histories.iter().all(|history| history.steps <= 1 << f32::MANTISSA_DIGITS);
        for (tensor, history) in self.layout.tensors.iter().zip(histories) {
            let key = state_key(tensor, format::STEP);
            if fits_f32 {
                add(key, Dtype::F32, &(history.steps as f32).to_le_bytes());
            } else {
                add(key, Dtype::F64, &f64::from(history.steps).to_le_bytes());
            }
        }
        if self.scales_loss {
            add(format::SCALE.into(), Dtype::F32, &progress.loss_scale.to_le_bytes());
            add(format::GROWTH_TRACKER.into(), Dtype::U32, &progress.good_steps.to_le_bytes());
        }
        if self.average.is_some() {
            add(format::AVERAGED_STEPS.into(), Dtype::U32, &progress.steps_taken.to_le_bytes());
        }
        scalars
    }

    fn arrays<'t>(&'t self, weights: Vec<Floats<'t>>) -> Vec<Array<'t>> {
        let tensors = &self.layout.tensors;
        let array = |key, index: usize, values: Floats<'t>, copy| Array {
            key,
            shape: tensors[index].shape(),
            values,
            copy,
            precision: values.precision,
            // What no step of this run has spoilt is the program's own, such as a frozen mask.
            must_be_finite: self.group_of[index] != INACTIVE
                && !self.loaded_not_finite.contains(tensors[index].name()),
        };
        let mut arrays = Vec::new();
        let mut masters = self.master.iter().flat_map(|master| master.arena.untyped.tensors());
        for (index, given) in weights.into_iter().enumerate() {
            let key = weight_key(&tensors[index]);
            arrays.push(match masters.next() {
                Some(master) => array(key, index, master, Some(given)),
                None => array(key, index, given, None),
            });
        }
        let state = self.state.iter().map(|state| (state.field.name, &state.arena));
        let average = self.average.iter().map(|average| (format::AVERAGE, &average.untyped));
        for (field, arena) in state.chain(average) {
            for (index, values) in arena.tensors().enumerate() {
                arrays.push(array(state_key(&tensors[index], field), index, values, None));
            }
        }
        arrays
    }
}

fn metadata(notes: &Notes) -> HashMap<String, String> {
    let mut metadata = HashMap::from([
        (format::VERSION_KEY.into(), format::VERSION.to_string()),
        Checksum::of_notes(notes).entry(format::METADATA),
    ]);
    for (name, text) in notes {
        metadata.insert(format!("{}{name}", format::NOTE_PREFIX), text.clone());
    }
    metadata
}
