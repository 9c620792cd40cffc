//! Sampling, against the probabilities that its settings leave.

use wgpu_barrier_kernels::layers::{Sampling, sample};

use super::*;

/// How often each token is picked, out of so many rows of the same logits.
pub async fn counts(
    gpu: &Context,
    sampling: Sampling,
    logits: &[f32],
    draws: usize,
) -> Result<Vec<usize>> {
    let rows = gpu.buffer_from(&logits.repeat(draws))?;
    let mut tokens = gpu.zeros(draws)?;
    let mut encoder = gpu.encoder();
    sample(&mut encoder, sampling, rows.read(), 0, tokens.write())?;
    encoder.submit()?;
    let mut counts = vec![0; logits.len()];
    fetch(gpu, tokens.read()).await.into_iter().for_each(|token| counts[token as usize] += 1);
    Ok(counts)
}

/// The tokens that are ever picked are just those that top-k and top-p keep.
pub async fn filters(gpu: &Context) -> Result<()> {
    // Two lie in a later span than the others.
    let likeliest = [(2100, 0.3f32), (7, 0.25), (2099, 0.2), (300, 0.15), (1, 0.1)];
    let mut logits = vec![-30.0; 2101];
    logits[0] = f32::NEG_INFINITY;
    likeliest.iter().for_each(|&(token, probability)| logits[token] = probability.ln() - 5.0);
    let plain = Sampling::temperature(1.0);
    for (sampling, kept) in [
        (Sampling::greedy(), 1),
        (plain, 5),
        (plain.top_k(3), 3),
        (plain.top_p(0.56), 3),
        // Of the first three, the first two have 73%.
        (plain.top_k(3).top_p(0.56), 2),
    ] {
        let counts = counts(gpu, sampling, &logits, 48).await?;
        let picked = Vec::from_iter((0..logits.len()).filter(|&token| counts[token] > 0));
        let mut expected = Vec::from_iter(likeliest[..kept].iter().map(|&(token, _)| token));
        expected.sort_unstable();
        assert_eq!(picked, expected, "{sampling:?}");
    }
    Ok(())
}
