//! The list of adapters that are not to be used, and its text form.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::{AdapterId, BlocklistStore};
use crate::error::{Error, Result};
use crate::sanitizer::{Listener, Notice};

const MAGIC: &str = "wgpu-barrier blocklist";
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
#[derive(Clone, Debug, Default)]
pub struct Blocklist {
    entries: BTreeSet<Entry>,
}

/// One line of the list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    adapter: AdapterId,
    /// The words from the first that starts with `#` on. A driver's name may have such a word too,
    /// so the line stands for the adapter both with them and without.
    comment: String,
}

impl Blocklist {
    /// Whether the adapter is listed.
    pub fn contains(&self, adapter: &AdapterId) -> bool {
        self.entries.iter().any(|entry| entry.covers(adapter))
    }

    /// The listed adapters.
    pub fn iter(&self) -> impl Iterator<Item = &AdapterId> {
        BTreeSet::from_iter(self.entries.iter().map(|entry| &entry.adapter)).into_iter()
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.entries.extend(other.entries);
    }

    /// What can be read of a store. A fault in it must never stop a start, so it is only told of.
    pub(crate) fn load(store: &dyn BlocklistStore, listener: &Listener) -> Self {
        let (list, faults) = match store.load() {
            Ok(text) if text.is_empty() => Default::default(),
            Ok(text) => Self::read(&text),
            Err(error) => (Self::default(), vec![error.to_string()]),
        };
        for reason in faults {
            listener(Notice::BadStore(reason));
        }
        list
    }

    /// The lines of `text` that can be read, and what is wrong with the others.
    fn read(text: &str) -> (Self, Vec<String>) {
        let mut list = Self::default();
        let mut faults = Vec::new();
        match version(text) {
            Some(VERSION) => {}
            Some(other) => faults.push(unknown_version(other)),
            None => faults.push(format!("line 1 must be `{MAGIC} {VERSION}`")),
        }
        for (number, line) in (1..).zip(lines(text).map(str::trim)) {
            match Entry::parse(line) {
                Ok(entry) => drop(list.entries.insert(entry)),
                Err(_) if number == 1 || line.is_empty() || line.starts_with('#') => {}
                Err(cause) => faults.push(format!("line {number} is `{line}`, {cause}")),
            }
        }
        (list, faults)
    }

    /// Adds an adapter to a store, and keeps every line that is there.
    pub(crate) fn record(store: &dyn BlocklistStore, adapter: &AdapterId) -> std::io::Result<()> {
        store.update(&|text| {
            let mut updated = match version(text) {
                Some(VERSION) => String::new(),
                Some(other) => return Err(std::io::Error::other(unknown_version(other))),
                None => format!("{MAGIC} {VERSION}\n"),
            };
            updated.extend(lines(text).flat_map(|line| [line, "\n"]));
            if !lines(text).flat_map(Entry::parse).any(|entry| entry.covers(adapter)) {
                updated += &format!("{adapter}\n");
            }
            Ok(updated)
        })
    }
}

impl Entry {
    fn new(adapter: AdapterId) -> Self {
        Self { adapter, comment: String::new() }
    }

    fn parse(line: &str) -> Result<Self, String> {
        let malformed = || "not `backend vendor:device driver`".to_owned();
        let words: Vec<_> = line.split_whitespace().collect();
        let [backend, ids, rest @ ..] = &words[..] else { return Err(malformed()) };
        let (vendor, device) = ids.split_once(':').ok_or_else(malformed)?;
        let driver_words = rest.iter().take_while(|word| !word.starts_with('#')).count();
        let (driver, comment) = rest.split_at(driver_words);
        let adapter = AdapterId {
            backend: parse_backend(backend)?.into(),
            vendor: parse_hexadecimal(vendor).ok_or_else(malformed)?,
            device: parse_hexadecimal(device).ok_or_else(malformed)?,
            driver: driver.join(" "),
        };
        Ok(Self { adapter, comment: comment.join(" ") })
    }

    fn covers(&self, adapter: &AdapterId) -> bool {
        self.adapter.covers(adapter) || self.with_comment().covers(adapter)
    }

    fn with_comment(&self) -> AdapterId {
        let driver = format!("{} {}", self.adapter.driver, self.comment).trim().into();
        AdapterId { driver, ..self.adapter.clone() }
    }
}

/// The lines of a text, however they end.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'))
}

fn version(text: &str) -> Option<u32> {
    let header = lines(text).next()?.split('#').next()?.to_lowercase();
    header.trim().strip_prefix(MAGIC)?.trim().parse().ok()
}

fn unknown_version(version: u32) -> String {
    format!("its version is {version}, and this release knows {VERSION}")
}

/// wgpu's name for a back end, from that or from its usual name, in any case.
fn parse_backend(word: &str) -> Result<&'static str, String> {
    let lowercase = word.to_lowercase();
    let name = match &*lowercase {
        "opengl" | "gles" => "gl",
        "d3d12" => "dx12",
        "browserwebgpu" => "webgpu",
        other => other,
    };
    let known = wgpu::Backend::ALL.map(wgpu::Backend::to_str);
    let unknown = || format!("but `{word}` is none of the back ends: {}", known.join(", "));
    known.into_iter().find(|&known| known == name).ok_or_else(unknown)
}

fn parse_hexadecimal(digits: &str) -> Option<u32> {
    let digits = digits.to_lowercase();
    u32::from_str_radix(digits.strip_prefix("0x").unwrap_or(&digits), 16).ok()
}

impl FromStr for Blocklist {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (list, faults) = Self::read(text);
        match faults.into_iter().next() {
            Some(reason) => Err(Error::Blocklist { reason }),
            None => Ok(list),
        }
    }
}

impl fmt::Display for Blocklist {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{MAGIC} {VERSION}")?;
        self.entries.iter().try_for_each(|entry| writeln!(f, "{}", entry.with_comment()))
    }
}

/// Comments make no difference.
impl PartialEq for Blocklist {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Blocklist {}

impl FromIterator<AdapterId> for Blocklist {
    fn from_iter<I: IntoIterator<Item = AdapterId>>(adapters: I) -> Self {
        Self { entries: adapters.into_iter().map(Entry::new).collect() }
    }
}

impl Extend<AdapterId> for Blocklist {
    fn extend<I: IntoIterator<Item = AdapterId>>(&mut self, adapters: I) {
        self.entries.extend(adapters.into_iter().map(Entry::new));
    }
}
