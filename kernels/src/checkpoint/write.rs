//! Saving.

use std::io;

use safetensors::tensor::{Dtype, Metadata, TensorInfo};
use wgpu_barrier::Read;

use super::format::{self, Notes, damaged, io_error, state_key, weight_key};
use crate::adamw::AdamW;
use crate::error::Result;

const WRITE: &str = "write the checkpoint";

/// One tensor of the file.
struct Entry<'t> {
    key: String,
    dtype: Dtype,
    shape: Vec<usize>,
    data: Data<'t>,
}

enum Data<'t> {
    Device(Read<'t, [f32]>),
    Host(Vec<u8>),
}

impl<Storage> AdamW<Storage> {
    /// Saves the weights and the optimiser's state, as they are after all submitted work. The file
    /// is replaced whole or not at all.
    ///
    /// ```
    /// # use wgpu_barrier_kernels::{AdamW, Arena, Notes, Settings};
    /// # let gpu = wgpu_barrier::Context::blocking()?;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("run.safetensors");
    /// let mut weights = Arena::zeros(&gpu, [("weight", [4, 4])])?;
    /// let mut optimiser = AdamW::builder(Settings::new()).build(&weights)?;
    /// optimiser.save(&path, &weights, &Notes::from([("epoch".into(), "3".into())]))?;
    ///
    /// let notes = optimiser.load(&path, &mut weights)?;
    /// assert_eq!(notes["epoch"], "3");
    /// # Ok::<(), wgpu_barrier_kernels::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the weights are not one for each tensor, or the file cannot be written.
    #[cfg(not(target_family = "wasm"))]
    pub fn save<'t>(
        &self,
        path: impl AsRef<std::path::Path>,
        weights: impl IntoIterator<Item = Read<'t, [f32]>>,
        notes: &Notes,
    ) -> Result<()> {
        let path = path.as_ref();
        let failed = || io_error(format!("write {}", path.display()));
        let folder = path.parent().unwrap_or(path);
        // Made by `File`, so that it gets the permissions of any other new file.
        let create = |path: &std::path::Path| std::fs::File::create_new(path);
        let file = tempfile::Builder::new().make_in(folder, create).map_err(failed())?;
        pollster::block_on(self.save_to(io::BufWriter::new(file.as_file()), weights, notes))?;
        file.as_file().sync_all().map_err(failed())?;
        file.persist(path).map(drop).map_err(|error| failed()(error.error))
    }

    /// Writes a checkpoint to `writer`, holding at most 16 MiB of one tensor at a time. This is
    /// the way to save in a browser.
    ///
    /// # Errors
    ///
    /// If the weights are not one for each tensor, or the writer fails.
    pub async fn save_to<'t>(
        &self,
        mut writer: impl io::Write,
        weights: impl IntoIterator<Item = Read<'t, [f32]>>,
        notes: &Notes,
    ) -> Result<()> {
        let weights = Vec::from_iter(weights);
        self.check_lengths("weight", weights.iter().map(|it| Some(it.len())))?;
        let entries = self.entries(weights).await?;
        writer.write_all(&header(&entries, notes)?).map_err(io_error(WRITE))?;
        for entry in entries {
            match entry.data {
                Data::Host(bytes) => writer.write_all(&bytes).map_err(io_error(WRITE))?,
                Data::Device(tensor) => {
                    for chunk in tensor.chunks(format::CHUNK)? {
                        let mut encoder = self.moments.exp_avg.gpu.encoder();
                        let floats = encoder.download_in_place(chunk)?;
                        encoder.submit()?;
                        writer
                            .write_all(bytemuck::cast_slice(&floats.await?))
                            .map_err(io_error(WRITE))?;
                    }
                }
            }
        }
        writer.flush().map_err(io_error(WRITE))
    }

    async fn entries<'t>(&'t self, weights: Vec<Read<'t, [f32]>>) -> Result<Vec<Entry<'t>>> {
        let mut encoder = self.moments.exp_avg.gpu.encoder();
        let steps = encoder.download(self.tables.steps.read())?;
        let scaler = encoder.download(self.tables.scaler.read())?;
        encoder.submit()?;
        let (steps, scaler) = (steps.await?, scaler.await?);

        let scalar = |key, dtype, bytes: &[u8]| Entry {
            key,
            dtype,
            shape: Vec::new(),
            data: Data::Host(bytes.into()),
        };
        // PyTorch counts in f32, which is exact only so far.
        let wide = steps.iter().any(|&count| count > 1 << f32::MANTISSA_DIGITS);
        let counts = self.tensors().iter().zip(steps).map(|(tensor, count)| match wide {
            true => scalar(state_key(tensor, "step"), Dtype::F64, &f64::from(count).to_le_bytes()),
            false => scalar(state_key(tensor, "step"), Dtype::F32, &(count as f32).to_le_bytes()),
        });
        let mut entries: Vec<_> = counts.collect();
        if self.scales_loss {
            entries.push(scalar(format::SCALE.into(), Dtype::F32, &scaler.scale.to_le_bytes()));
            let good_steps = scaler.good_steps.to_le_bytes();
            entries.push(scalar(format::GROWTH_TRACKER.into(), Dtype::U32, &good_steps));
        }

        let mut add = |key, shape: &[usize], data| {
            entries.push(Entry {
                key,
                dtype: Dtype::F32,
                shape: shape.into(),
                data: Data::Device(data),
            });
        };
        for (tensor, data) in self.tensors().iter().zip(weights) {
            add(weight_key(tensor), tensor.shape(), data);
        }
        let moments = &self.moments;
        let arenas =
            [&moments.exp_avg, &moments.exp_avg_sq].into_iter().chain(&moments.max_exp_avg_sq);
        for (arena, field) in arenas.zip(format::MOMENTS) {
            for (tensor, data) in self.tensors().iter().zip(arena) {
                add(state_key(tensor, field), tensor.shape(), data);
            }
        }
        Ok(entries)
    }
}

/// The header with its length in front. The same run always gives the same bytes.
fn header(entries: &[Entry<'_>], notes: &Notes) -> Result<Vec<u8>> {
    let notes =
        notes.iter().map(|(key, text)| (format!("{}{key}", format::NOTE_PREFIX), text.clone()));
    let metadata = notes.chain([(format::VERSION_KEY.into(), format::VERSION.to_string())]);
    let mut end = 0;
    let tensors = entries.iter().map(|Entry { key, dtype, shape, .. }| {
        let start = end;
        end += shape.iter().product::<usize>() * dtype.bitsize() / 8;
        (
            key.clone(),
            TensorInfo { dtype: *dtype, shape: shape.clone(), data_offsets: (start, end) },
        )
    });
    let header = Metadata::new(Some(metadata.collect()), tensors.collect());
    let header = header.map_err(|error| damaged(error.to_string()))?;
    let mut json = serde_json::to_value(header).map_err(|error| damaged(error.to_string()))?;
    json.sort_all_objects();
    let mut json = json.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(8), b' ');
    Ok([&(json.len() as u64).to_le_bytes(), &json[..]].concat())
}
