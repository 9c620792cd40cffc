//! The GPU's time for each dispatch.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::sanitizer::Check;

/// What [`Encoder::submit_profiled`](crate::Encoder::submit_profiled) measured. It displays as a
/// table of kernels, slowest first, and then what each checked as it ran. Collect several to join them.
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
    /// What it checked as it ran, because that was not proved.
    pub checks: Vec<Check>,
}

impl Profile {
    /// `ticks` has a start and an end for each of `spans`, and a tick lasts `period` nanoseconds.
    pub(super) fn new(mut spans: Vec<Span>, ticks: &[u64], period: f32) -> Self {
        let time = |ticks: u64| Duration::from_nanos((ticks as f64 * f64::from(period)) as u64);
        let origin = ticks.first().copied().unwrap_or_default();
        for (span, &[start, end]) in spans.iter_mut().zip(ticks.as_chunks().0) {
            // This is converted in two parts, since a float cannot hold a large count exactly.
            span.start = time(origin) + time(start.saturating_sub(origin));
            span.duration = time(end.saturating_sub(start));
        }
        Self { spans }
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

/// A kernel's row of the table.
#[derive(Default)]
struct Total<'a> {
    calls: usize,
    seconds: f64,
    /// Each with the number of calls that made it.
    checks: Vec<(&'a Check, usize)>,
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut totals = BTreeMap::<_, Total>::new();
        for span in &self.spans {
            let total = totals.entry(span.kernel).or_default();
            total.calls += 1;
            total.seconds += span.duration.as_secs_f64();
            for check in &span.checks {
                match total.checks.iter_mut().find(|(known, _)| *known == check) {
                    Some((_, calls)) => *calls += 1,
                    None => total.checks.push((check, 1)),
                }
            }
        }
        let whole = totals.values().map(|total| total.seconds).sum::<f64>().max(f64::MIN_POSITIVE);
        let width = totals.keys().map(|kernel| kernel.len()).fold("kernel".len(), usize::max);
        let mut rows = Vec::from_iter(totals);
        rows.sort_by(|(_, left), (_, right)| right.seconds.total_cmp(&left.seconds));
        write!(
            f,
            "{:width$}  {:>7}  {:>10}  {:>10}  {:>6}",
            "kernel", "calls", "total ms", "mean µs", "share"
        )?;
        for &(kernel, Total { calls, seconds, .. }) in &rows {
            let millis = seconds * 1e3;
            let mean = seconds * 1e6 / calls as f64;
            let share = 100.0 * seconds / whole;
            write!(
                f,
                "\n{kernel:width$}  {calls:>7}  {millis:>10.3}  {mean:>10.1}  {share:>5.1}%"
            )?;
        }
        for (kernel, total) in rows.iter().filter(|(_, total)| !total.checks.is_empty()) {
            write!(f, "\n\n`{kernel}` is checked as it runs:")?;
            for (check, calls) in &total.checks {
                write!(f, "\n    {check} ({calls} of {} calls)", total.calls)?;
            }
        }
        Ok(())
    }
}
