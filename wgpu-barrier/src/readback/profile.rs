//! The GPU's time for each dispatch.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

/// What [`Encoder::submit_profiled`](crate::Encoder::submit_profiled) measured. It displays as a
/// table of kernels, slowest first; collect several to join them.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    spans: Vec<Span>,
}

/// One dispatch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Span {
    /// The label of its pass.
    pub pass: String,
    /// The name of its kernel.
    pub kernel: &'static str,
    /// When it started, on the GPU's clock.
    pub start: Duration,
    /// How long it ran.
    pub duration: Duration,
}

impl Profile {
    /// `ticks` has a start and an end for each name, and a tick lasts `period` nanoseconds.
    pub(crate) fn new(names: Vec<(String, &'static str)>, ticks: &[u64], period: f32) -> Self {
        let time = |ticks: u64| Duration::from_nanos((ticks as f64 * f64::from(period)) as u64);
        let origin = ticks.first().copied().unwrap_or_default();
        let span = |((pass, kernel), &[start, end]): (_, &[u64; 2])| Span {
            pass,
            kernel,
            // Converted in two parts, as a float cannot hold a large count exactly.
            start: time(origin) + time(start.saturating_sub(origin)),
            duration: time(end.saturating_sub(start)),
        };
        Self { spans: names.into_iter().zip(ticks.as_chunks().0).map(span).collect() }
    }

    /// Every dispatch, in the order recorded.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// JSON that `chrome://tracing` and Perfetto open.
    pub fn to_chrome_trace(&self) -> String {
        let origin = self.spans.iter().map(|span| span.start).min().unwrap_or_default();
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        let event = |span: &Span| {
            format!(
                r#"{{"name":"{}","cat":"{}","ph":"X","pid":0,"tid":0,"ts":{:.3},"dur":{:.3}}}"#,
                escape(span.kernel),
                escape(&span.pass),
                micros(span.start - origin),
                micros(span.duration),
            )
        };
        let events: Vec<_> = self.spans.iter().map(event).collect();
        format!("{{\"traceEvents\":[\n{}\n]}}\n", events.join(",\n"))
    }
}

fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | ..' ' => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}

impl FromIterator<Profile> for Profile {
    fn from_iter<I: IntoIterator<Item = Self>>(profiles: I) -> Self {
        Self { spans: profiles.into_iter().flat_map(|profile| profile.spans).collect() }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kernels = BTreeMap::<_, (usize, f64)>::new();
        for span in &self.spans {
            let (calls, seconds) = kernels.entry(span.kernel).or_default();
            *calls += 1;
            *seconds += span.duration.as_secs_f64();
        }
        let mut rows: Vec<_> = kernels.into_iter().collect();
        rows.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        let total = rows.iter().map(|row| row.1.1).sum::<f64>().max(f64::MIN_POSITIVE);
        let width = rows.iter().map(|row| row.0.len()).fold("kernel".len(), usize::max);
        write!(
            f,
            "{:width$}  {:>7}  {:>10}  {:>10}  {:>6}",
            "kernel", "calls", "total ms", "mean µs", "share"
        )?;
        for (kernel, (calls, seconds)) in rows {
            let (millis, mean, share) =
                (seconds * 1e3, seconds * 1e6 / calls as f64, 100.0 * seconds / total);
            write!(
                f,
                "\n{kernel:width$}  {calls:>7}  {millis:>10.3}  {mean:>10.1}  {share:>5.1}%"
            )?;
        }
        Ok(())
    }
}
