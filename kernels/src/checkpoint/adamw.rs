//! AdamW's public way to its checkpoints.

use std::io;

use wgpu_barrier::{Read, Write};

use super::format::Notes;
use crate::adamw::AdamW;
use crate::error::Result;
use crate::float::{Float, Floats, FloatsMut};

impl<Storage, W: Float> AdamW<Storage, W> {
    /// Saves the weights and the optimiser's state, as they are after all submitted work.
    ///
    /// `weights` is an arena of this optimiser's tensors, or a token for each of
    /// [`tensors`](Self::tensors), in that order.
    ///
    /// A file is replaced whole or not at all, and keeps its mode. A symbolic link is followed, and
    /// a pipe or a device is written to.
    ///
    /// ```
    /// # use wgpu_barrier_kernels::{AdamW, Arena, Notes, Settings};
    /// # let gpu = wgpu_barrier::Context::blocking()?;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("run.safetensors");
    /// let mut weights = Arena::<f32>::zeros(&gpu, [("weight", [4, 4])])?;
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
    /// As [`save_to`](Self::save_to), or if the file cannot be written.
    #[cfg(not(target_family = "wasm"))]
    pub fn save<'t>(
        &self,
        path: impl AsRef<std::path::Path>,
        weights: impl IntoIterator<Item = Read<'t, [W]>>,
        notes: &Notes,
    ) -> Result<()> {
        super::destination::write(path.as_ref(), |writer| self.save_to(writer, weights, notes))
    }

    /// Writes a checkpoint to `writer`, holding about 16 MiB at a time. This is the way
    /// to save in a browser.
    ///
    /// # Errors
    ///
    /// If the run has diverged to an infinity or a NaN, the weights are not this optimiser's
    /// tensors, or the notes and names take more than 100 MB. Nothing has been written then. Also if
    /// a plan changes the run meanwhile, or the writer fails. What was written until then is cut
    /// short, so it cannot be loaded by mistake.
    pub async fn save_to<'t>(
        &self,
        writer: impl io::Write,
        weights: impl IntoIterator<Item = Read<'t, [W]>>,
        notes: &Notes,
    ) -> Result<()> {
        let weights = self.common.checked_weights(weights, Read::len)?;
        self.common.save(writer, weights.into_iter().map(Floats::new).collect(), notes).await
    }

    /// Restores the weights and the optimiser's state from a file that [`save`](Self::save)
    /// wrote, and gives its notes. Settings are the program's, and are not in the file. An array
    /// that the file has in another type of float is rounded to the nearest.
    ///
    /// `weights` is an arena of this optimiser's tensors, or a token for each of
    /// [`tensors`](Self::tensors), in that order.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is cut short or damaged, or has a newer format; if it or the
    /// arena does not have exactly this optimiser's tensors and shapes; if a number is too large for
    /// its type here; or if memory runs out. Nothing has changed then.
    #[cfg(not(target_family = "wasm"))]
    pub fn load<'t>(
        &mut self,
        path: impl AsRef<std::path::Path>,
        weights: impl IntoIterator<Item = Write<'t, [W]>>,
    ) -> Result<Notes> {
        let action = format!("read {}", path.as_ref().display());
        let file = std::fs::File::open(path).map_err(super::format::io_error(action))?;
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
        weights: impl IntoIterator<Item = Write<'t, [W]>>,
    ) -> Result<Notes> {
        let weights = self.common.checked_weights(weights, Write::len)?;
        self.common.load(reader, weights.into_iter().map(FloatsMut::new).collect())
    }
}
