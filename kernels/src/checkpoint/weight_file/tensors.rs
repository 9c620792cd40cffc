//! Loads tensors one by one.

use wgpu_barrier::Context;

use super::WeightFile;
use super::bytes::ByteSource;
use super::entry::Stored;
use crate::checkpoint::format::CHUNK;
use crate::error::{Error, Result, printable};
use crate::weights::{Filler, Stretch, WeightFormat, Weights, encode};

impl<R: ByteSource> WeightFile<R> {
    /// The matrices with these names as one, with the rows of each after those of the last. So the
    /// weights of the queries, the keys and the values can make one product.
    ///
    /// Each keeps the format that it has in the file, unless `format` is another. That may be Q8_0, Q4_0
    /// or a float. One that is quantised already is never quantised to more bits.
    ///
    /// # Errors
    ///
    /// If one is missing, is damaged, is no matrix or has other columns than the first. If it has a
    /// type that cannot be loaded, or cannot be put into `format`. If memory has run out.
    pub async fn weights(
        &mut self,
        gpu: &Context,
        names: &[impl AsRef<str>],
        format: impl Into<Option<WeightFormat>>,
    ) -> Result<Weights> {
        let format = format.into();
        let names = Vec::from_iter(names.iter().map(AsRef::as_ref));
        let positions =
            names.iter().map(|name| self.position_of(name)).collect::<Result<Vec<_>>>()?;
        let Some(first) = positions.first().map(|&position| &self.entries[position]) else {
            return Err(Error::NoTensors {
                what: "this load".into(),
                reason: "no name was given".into(),
            });
        };
        let columns = first.shape.last().copied().unwrap_or(1);
        let mut stretches = Vec::new();
        for entry in positions.iter().map(|&position| &self.entries[position]) {
            if entry.shape.len() != 2 || entry.shape[1] != columns {
                let expected = format!("a matrix of {columns} columns");
                return Err(Error::DifferentTensors {
                    what: "the file",
                    expected,
                    found: entry.to_string(),
                });
            }
            let format = format_for(&entry.stored, format);
            format.check_row(&printable(&entry.key), columns)?;
            stretches.push(Stretch { format, rows: entry.shape[0] });
        }

        let mut filler = Filler::new(gpu, printable(&names.join(" + ")), columns, &stretches)?;
        for (&position, Stretch { format, .. }) in positions.iter().zip(stretches) {
            let entry = &self.entries[position];
            let key = printable(&entry.key);
            let upload = async |_, mut bytes: Vec<u8>| {
                if entry.stored != Stored::Weights(format) {
                    bytes = encode(format, &key, &entry.values(&bytes)?)?;
                }
                let mut encoder = gpu.encoder();
                filler.push(&mut encoder, &bytes)?;
                self.pace.submit(encoder, filler.weights.bands[0].words.read(), bytes.len()).await
            };
            let step = CHUNK / columns / 4 * 4 * columns;
            self.shards[entry.shard].read_tensor(entry, step, upload).await?;
        }
        Ok(filler.weights)
    }

    /// The numbers of the tensor with this name, such as a norm's weight or a bias.
    ///
    /// # Errors
    ///
    /// If it is missing or damaged, or has a type that cannot be loaded.
    pub async fn values(&mut self, name: &str) -> Result<Vec<f32>> {
        let entry = &self.entries[self.position_of(name)?];
        let mut values = Vec::new();
        let keep = async |_, bytes: Vec<u8>| {
            values.extend(entry.values(&bytes)?);
            Ok(())
        };
        self.shards[entry.shard].read_tensor(entry, CHUNK, keep).await?;
        Ok(values)
    }

    /// That of the one entry with this name, if it can be loaded.
    fn position_of(&self, name: &str) -> Result<usize> {
        let mut named =
            (0..self.entries.len()).filter(|&at| self.entries[at].name.as_deref() == Some(name));
        let position =
            named.next().ok_or_else(|| Error::UnknownName { kind: "tensor", name: name.into() })?;
        if named.next().is_some() {
            return Err(Error::DuplicateName { kind: "tensor", name: name.into() });
        }
        self.entries[position].check_can_load()?;
        Ok(position)
    }
}

fn format_for(stored: &Stored, asked: Option<WeightFormat>) -> WeightFormat {
    let own = if let &Stored::Weights(own) = stored { own } else { WeightFormat::F32 };
    // That would take more memory, and only add to the error.
    let is_needless =
        |asked: &WeightFormat| asked.block_len() > 1 && own.bytes(256) <= asked.bytes(256);
    asked.filter(|asked| !is_needless(asked)).unwrap_or(own)
}
