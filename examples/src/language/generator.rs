//! Continues a sequence from one plan, which takes a token and leaves the next in its place. So the
//! host only counts the positions, and need not wait for one token before it asks for the next.

use anyhow::{Result, ensure};
use wgpu_barrier::{Buffer, Download, Encoder, Lowering, Plan, Profile, Variable};
use wgpu_barrier_kernels::layers::{CrossEntropy, KeyValueCache, Sampling, cross_entropy, sample};

use super::LanguageModel;

/// A prompt goes through the model this many tokens at a time, which bounds its scratch memory.
const TOKENS_AT_ONCE: usize = 512;

/// A model, and what it has seen of one sequence.
#[derive(Debug)]
pub struct Generator {
    model: LanguageModel,
    sampling: Sampling,
    caches: Vec<KeyValueCache<f32>>,
    /// How many tokens the caches hold.
    filled: Variable<u32>,
    /// The token after those.
    next: Buffer<[u32]>,
    plan: Plan,
}

impl Generator {
    /// It has room for `capacity` tokens.
    pub fn new(model: LanguageModel, capacity: usize, sampling: Sampling) -> Result<Self> {
        let context = model.architecture.context;
        ensure!(
            capacity <= context,
            "{capacity} tokens were asked for, but the model's context is {context}"
        );
        let mut caches = model.caches(capacity)?;
        let filled = Variable::new(0);
        let mut next = model.gpu.zeros(1)?;
        let mut recorder = encoder_for(&model);
        let x = model.forward(&mut recorder, next.read(), &mut caches, &filled)?;
        let logits = model.logits(&mut recorder, &x)?;
        sample(&mut recorder, sampling, logits.read(), &filled, next.write())?;
        Ok(Self { plan: recorder.into_plan()?, model, sampling, caches, filled, next })
    }

    /// How many tokens it has seen. The last that it picked is not among them.
    pub fn position(&self) -> usize {
        self.filled.get() as usize
    }

    /// Forgets all tokens from this position on. What comes next is a prompt.
    pub fn cut_back(&mut self, position: usize) {
        self.filled.set(position.min(self.position()) as u32);
    }

    /// Takes in some tokens, and picks the one after them.
    pub fn prompt(&mut self, tokens: &[u32]) -> Result<Download<u32>> {
        ensure!(!tokens.is_empty(), "the prompt is empty");
        let mut encoder = encoder_for(&self.model);
        let mut last = None;
        for part in tokens.chunks(TOKENS_AT_ONCE) {
            let x = self.forward(&mut encoder, part)?;
            let width = x.len() / part.len();
            let row = last.insert(encoder.uncleared_scratch(width)?);
            encoder.copy_range(x.read(), x.len() - width.., row.write(), 0)?;
        }
        let logits = self.model.logits(&mut encoder, &last.expect("there is a part"))?;
        sample(
            &mut encoder,
            self.sampling,
            logits.read(),
            self.filled.get() - 1,
            self.next.write(),
        )?;
        self.submit(encoder)
    }

    /// Takes in the token that it picked last, and picks the one after it.
    pub fn next_token(&mut self) -> Result<Download<u32>> {
        let mut encoder = self.model.gpu.encoder();
        encoder.replay(&self.plan)?;
        self.filled.set(self.filled.get() + 1);
        self.submit(encoder)
    }

    /// Takes in some tokens, and gives the cross-entropy of each one's target.
    pub fn losses(&mut self, tokens: &[u32], targets: &[u32]) -> Result<Download<Vec<f32>>> {
        let mut encoder = encoder_for(&self.model);
        let x = self.forward(&mut encoder, tokens)?;
        let logits = self.model.logits(&mut encoder, &x)?;
        let targets = self.model.gpu.buffer_from(targets)?;
        let mut losses = encoder.scratch(tokens.len())?;
        let loss = CrossEntropy::new(logits.len() / tokens.len());
        cross_entropy(&mut encoder, loss, logits.read(), targets.read(), losses.write())?;
        let losses = encoder.download(losses.read())?;
        encoder.submit()?;
        Ok(losses)
    }

    /// The time of each kernel for a prompt of this length, or for the next token if that is 1.
    pub fn profile(&mut self, len: usize) -> Result<Download<Profile>> {
        let mut encoder = encoder_for(&self.model);
        match len {
            1 => encoder.replay(&self.plan)?,
            _ => drop(self.forward(&mut encoder, &vec![0; len])?),
        }
        Ok(encoder.submit_profiled()?)
    }

    fn forward(&mut self, encoder: &mut Encoder, tokens: &[u32]) -> Result<Buffer<[f32]>> {
        let ids = self.model.gpu.buffer_from(tokens)?;
        let x = self.model.forward(encoder, ids.read(), &mut self.caches, &self.filled)?;
        self.filled.set(self.filled.get() + tokens.len() as u32);
        Ok(x)
    }

    fn submit(&self, mut encoder: Encoder) -> Result<Download<u32>> {
        let token = encoder.download(self.next.read().element(0)?)?;
        encoder.submit()?;
        Ok(token)
    }
}

fn encoder_for(model: &LanguageModel) -> Encoder {
    model.gpu.encoder().with_lowering(Lowering::Merged)
}
