//! WGSL that is known only at run time.

#[cfg(not(target_family = "wasm"))]
mod edit;
#[cfg(not(target_family = "wasm"))]
mod file;
mod fit;

use std::sync::Arc;

use parking_lot::Mutex;
use wgpu_barrier_shader::reflect;
use wgpu_barrier_shader::report::Rule;
use wgpu_barrier_shader::source::{Piece, Source};

#[cfg(not(target_family = "wasm"))]
pub use file::ShaderFile;
use fit::Fit;

use crate::error::{Error, Result, ShaderProblem};
use crate::kernel::{Argument, Arguments, Descriptor, Kernel, Signature};

/// WGSL that is made or loaded at run time.
///
/// It runs [`with`](Self::with) any struct that has [`derive(Kernel)`](derive@crate::Kernel). The two
/// get every check that the derive makes, under the struct's own `entry`, `proved` and `allow`, and
/// the same proof and sanitizer. Clones share one shader. Once the last is dropped, the next
/// submission or `sync` frees the pipelines that no plan holds.
///
/// ```
/// use wgpu_barrier::{Context, Grid, Kernel, Shader, Write};
///
/// #[derive(Kernel)]
/// #[kernel(proved)]
/// struct Map<'p> {
///     x: Write<'p, [f32]>,
/// }
///
/// let formula = "x[id.x] * x[id.x] + 1.0";
/// let shader = Shader::from_source(&format!("
///     @group(0) @binding(0) var<storage, read_write> x: array<f32>;
///     @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
///         if id.x < arrayLength(&x) {{ x[id.x] = {formula}; }}
///     }}
/// "))?;
///
/// let gpu = Context::blocking()?;
/// let mut x = gpu.buffer_from(&[1.0, 2.0, 3.0])?;
/// let mut encoder = gpu.encoder();
/// encoder.run(shader.with(Map { x: x.write() })?, Grid::threads(3))?;
/// encoder.submit()?;
/// assert_eq!(gpu.read(x.read()).wait()?, [2.0, 5.0, 10.0]);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
///
/// In a browser this needs the feature `from-source`.
#[derive(Clone)]
pub struct Shader {
    shared: Arc<Shared>,
}

struct Shared {
    source: Source,
    /// One for each struct that the shader has been checked against.
    trials: Mutex<Vec<Trial>>,
    #[cfg(not(target_family = "wasm"))]
    history: edit::History,
}

struct Trial {
    signature: &'static Signature,
    outcome: Result<Arc<Fit>>,
}

/// A struct together with the [`Shader`] that it is to run. From [`Shader::with`].
#[derive(Debug)]
#[must_use = "a kernel does nothing until it is dispatched"]
pub struct ShaderKernel<K> {
    fit: Arc<Fit>,
    arguments: K,
}

/// What is known of a [`Shader`] that suits a struct. From [`Shader::check`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderInfo {
    /// The invocations along each axis of a workgroup, unless a field of the struct sets those.
    pub workgroup_size: Option<[u32; 3]>,
    /// What the derive would have warned of.
    pub warnings: Vec<ShaderProblem>,
}

impl Shader {
    /// Parses and validates WGSL. Messages call the text `source`.
    ///
    /// # Errors
    ///
    /// [`Error::BadShader`], if it is not a valid shader with a compute entry point.
    pub fn from_source(text: &str) -> Result<Self> {
        Shared::new(Piece::new("source", text)).map(Shared::into_shader)
    }

    /// The WGSL, as it was given or linked.
    pub fn source(&self) -> &str {
        self.shared.source.pieces()[0].text()
    }

    /// The kernel that runs this shader on a struct's fields. Each type of struct is checked once.
    ///
    /// # Errors
    ///
    /// [`Error::BadShader`], with the text of each compile error that the derive would have given.
    /// Also if the struct has `constants` that have other values in this shader.
    pub fn with<'p, K: Arguments<'p>>(&self, arguments: K) -> Result<ShaderKernel<K>> {
        Ok(ShaderKernel { fit: self.fit(K::signatures()[arguments.variant()])?, arguments })
    }

    /// Checks the shader against a type of struct, with no value of it, and in each of its
    /// variants. Fails as [`with`](Self::with).
    pub fn check<'p, K: Arguments<'p>>(&self) -> Result<ShaderInfo> {
        let mut sizes = Vec::new();
        let mut warnings = Vec::new();
        for signature in K::signatures() {
            let fit = self.fit(signature)?;
            sizes.push(fit.descriptor.workgroup.fixed_size());
            let new = fit.warnings.iter().filter(|warning| !warnings.contains(*warning));
            warnings.extend(Vec::from_iter(new.cloned()));
        }
        let workgroup_size = sizes[0].filter(|_| sizes.iter().all(|size| *size == sizes[0]));
        Ok(ShaderInfo { workgroup_size, warnings })
    }

    fn fit(&self, signature: &'static Signature) -> Result<Arc<Fit>> {
        let mut trials = self.shared.trials.lock();
        if let Some(trial) = trials.iter().find(|trial| std::ptr::eq(trial.signature, signature)) {
            return trial.outcome.clone();
        }
        let outcome = self.shared.fit(signature).map(Arc::new);
        trials.push(Trial { signature, outcome: outcome.clone() });
        outcome
    }
}

impl Shared {
    fn new(piece: Piece) -> Result<Self> {
        let source = Source::join([piece]);
        let find_entry = |shader: &reflect::Shader<'_>| match shader.entry_points().next() {
            Some(_) => Ok(()),
            None => shader.entry_point(None).map(drop),
        };
        (reflect::Shader::analyse(&source, find_entry).flatten())
            .map_err(|error| unusable(error.rule, error.to_plain_text(&source)))?;
        Ok(Self {
            source,
            trials: Mutex::default(),
            #[cfg(not(target_family = "wasm"))]
            history: edit::History::default(),
        })
    }

    fn fit(&self, signature: &'static Signature) -> Result<Fit> {
        #[cfg(not(target_family = "wasm"))]
        return self.history.fit(signature, &self.source);
        #[cfg(target_family = "wasm")]
        Fit::new(signature, &self.source)
    }

    fn into_shader(self) -> Shader {
        Shader { shared: Arc::new(self) }
    }
}

/// The error for a shader that would suit no struct.
fn unusable(rule: Rule, message: String) -> Error {
    let problem = ShaderProblem { rule: rule.name(), field: None, message };
    Error::BadShader { kernel: None, problems: vec![problem] }
}

// SAFETY: `K` vouches that its fields are its signature's, and are tokens for `'p`. The fit comes
// of the derive's own checks and prover, run on that signature and on the text that it holds.
unsafe impl<'p, K: Arguments<'p>> Kernel<'p> for ShaderKernel<K> {
    #[inline]
    fn with_arguments<R>(self, call: impl FnOnce(&Descriptor, &[Argument<'_>], &[f64]) -> R) -> R {
        let Self { fit, arguments } = self;
        arguments.with_fields(|fields| {
            call(&fit.descriptor, &fit.arguments(fields), &fit.overrides(fields))
        })
    }
}

impl std::fmt::Debug for Shader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Shader").field(&self.shared.source.pieces()[0].name()).finish()
    }
}
