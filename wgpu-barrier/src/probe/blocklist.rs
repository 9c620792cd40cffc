//! The list of adapters that are not to be used, and its text form.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::BlocklistStore;
use crate::context::AdapterId;
use crate::error::{Error, Result};

const MAGIC: &str = "wgpu-barrier blocklist ";
const VERSION: u32 = 1;

/// Adapters that a context passes over. It displays as, and parses from, the text that stores keep.
///
/// ```
/// use wgpu_barrier::{Blocklist, Context};
///
/// let shipped: Blocklist = "wgpu-barrier blocklist 1\nvulkan 1234:00ab Example 1.2.3".parse()?;
/// let gpu = Context::builder().blocklist(shipped).blocking()?;
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blocklist(BTreeSet<AdapterId>);

impl Blocklist {
    /// Whether the adapter is listed.
    pub fn contains(&self, adapter: &AdapterId) -> bool {
        self.0.contains(adapter)
    }

    /// The listed adapters.
    pub fn iter(&self) -> impl Iterator<Item = &AdapterId> {
        self.0.iter()
    }

    /// What can be read of a store. A fault in it must never stop a start.
    pub(crate) fn load(store: &dyn BlocklistStore) -> Self {
        store.load().unwrap_or_default().lines().filter_map(parse_adapter).collect()
    }

    /// Adds an adapter to a store, and keeps every line that is there.
    pub(crate) fn record(store: &dyn BlocklistStore, adapter: &AdapterId) -> std::io::Result<()> {
        store.update(&|text| {
            let header = match version(text) {
                Some(VERSION) => String::new(),
                Some(other) => return Err(std::io::Error::other(unknown_version(other))),
                None => format!("{MAGIC}{VERSION}\n"),
            };
            let others = text.lines().filter(|line| parse_adapter(line).as_ref() != Some(adapter));
            Ok(format!(
                "{header}{}{adapter}\n",
                others.flat_map(|line| [line, "\n"]).collect::<String>()
            ))
        })
    }
}

fn version(text: &str) -> Option<u32> {
    text.trim_start_matches('\u{feff}').lines().next()?.strip_prefix(MAGIC)?.trim().parse().ok()
}

fn unknown_version(version: u32) -> Error {
    Error::Blocklist {
        reason: format!("its version is {version}, and this release knows {VERSION}"),
    }
}

fn parse_adapter(line: &str) -> Option<AdapterId> {
    let mut words = line.split_whitespace();
    let backend =
        words.next().filter(|word| word.chars().all(|c| c.is_ascii_alphanumeric()))?.into();
    let (vendor, device) = words.next()?.split_once(':')?;
    let (vendor, device) =
        (u32::from_str_radix(vendor, 16).ok()?, u32::from_str_radix(device, 16).ok()?);
    Some(AdapterId { backend, vendor, device, driver: words.collect::<Vec<_>>().join(" ") })
}

impl FromStr for Blocklist {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match version(text) {
            Some(VERSION) => {}
            Some(other) => return Err(unknown_version(other)),
            None => {
                return Err(Error::Blocklist {
                    reason: format!("line 1 must be `{MAGIC}{VERSION}`"),
                });
            }
        }
        let lines = (1..).zip(text.lines().map(str::trim)).skip(1);
        let entry = |(number, line): (usize, &str)| {
            parse_adapter(line).ok_or_else(|| Error::Blocklist {
                reason: format!("line {number} is `{line}`, not `backend vendor:device driver`"),
            })
        };
        lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(entry).collect()
    }
}

impl fmt::Display for Blocklist {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{MAGIC}{VERSION}")?;
        self.iter().try_for_each(|adapter| writeln!(f, "{adapter}"))
    }
}

impl FromIterator<AdapterId> for Blocklist {
    fn from_iter<I: IntoIterator<Item = AdapterId>>(adapters: I) -> Self {
        Self(adapters.into_iter().collect())
    }
}

impl Extend<AdapterId> for Blocklist {
    fn extend<I: IntoIterator<Item = AdapterId>>(&mut self, adapters: I) {
        self.0.extend(adapters);
    }
}
