//! Generating with a key-value cache, from one plan.
//!
//! The plan takes a token at a position, and leaves the next token in its place. So the host only
//! counts the positions, and never waits for one token before it asks for the next.

use wgpu_barrier::{
    Buffer, Context, Download, Encoder, Grid, Kernel, Plan, Read, Variable, WgslType, Write,
};
use wgpu_barrier_kernels::layers::{KeyValueCache, cached_attention};

use super::recorder::Recorder;
use super::{Config, Gpt};
use crate::error::{Result, check_size};

/// How the next token is chosen.
#[derive(Clone, Copy, Debug, PartialEq, WgslType)]
pub struct Picking {
    /// At 0 the likeliest token always wins, and at 1 each has the model's own odds.
    pub temperature: f32,
    /// Fixes the draws.
    pub seed: u32,
}

#[derive(Kernel)]
#[kernel(wgsl = "src/model/pick.wgsl", one_workgroup, proved)]
struct Pick<'p> {
    picking: Picking,
    position: &'p Variable<u32>,
    logits: Read<'p, [f32]>,
    token: Write<'p, [u32]>,
}

/// One sequence that is being continued.
#[derive(Debug)]
pub struct Generator {
    gpu: Context,
    context: usize,
    plan: Plan,
    /// How many tokens the cache holds.
    position: Variable<u32>,
    /// The token after those.
    token: Buffer<[u32]>,
}

impl Generator {
    /// Records the plan, and runs all of the prompt but its last token through it.
    pub fn new(model: &Gpt, prompt: &[u32], picking: Picking) -> Result<Self> {
        let Config { context, width, layers, .. } = model.config;
        check_size("the number of tokens in the prompt", prompt.len(), context)?;
        model.check_tokens(prompt)?;
        let gpu = &model.gpu;
        let position = Variable::new(0);
        let mut token = gpu.buffer_from(&prompt[..1])?;
        let mut positions = gpu.zeros(1)?;

        let mut recorder = Recorder::new(model, 1);
        recorder.encoder.upload_variable(positions.write().element(0)?, &position)?;
        let mut x = recorder.embed(token.read(), positions.read())?;
        let shape = model.attention(1, 1)?;
        for block in 0..layers {
            let mut cache = KeyValueCache::new(gpu, 1, context, width)?;
            x = recorder.infer_block(block, &x, |encoder, qkv, y| {
                cached_attention(encoder, shape, qkv, &mut cache, &position, y)
            })?;
        }
        let normed = recorder.norm("ln_f", &x)?;
        let logits = recorder.head(&normed)?;
        let pick =
            Pick { picking, position: &position, logits: logits.read(), token: token.write() };
        recorder.encoder.run(pick, Grid::workgroups(1))?;

        let plan = recorder.encoder.into_plan()?;
        let mut generator = Self { gpu: gpu.clone(), context, plan, position, token };
        let mut encoder = gpu.encoder();
        for &known in &prompt[1..] {
            generator.advance(&mut encoder)?;
            encoder.upload(generator.token.write(), &[known])?;
        }
        encoder.submit()?;
        Ok(generator)
    }

    /// Asks for one more token. It fails once the model's context is full.
    pub fn next_token(&mut self) -> Result<Download<u32>> {
        let mut encoder = self.gpu.encoder();
        self.advance(&mut encoder)?;
        let token = encoder.download(self.token.read().element(0)?)?;
        encoder.submit()?;
        Ok(token)
    }

    fn advance(&mut self, encoder: &mut Encoder) -> Result<()> {
        let length = self.position.get() + 1;
        check_size("the length of a sequence", length as usize, self.context)?;
        encoder.replay(&self.plan)?;
        self.position.set(length);
        Ok(())
    }
}
