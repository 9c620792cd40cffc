//! A kernel's shader for a browser, where there is no naga to rewrite it. The derive works out
//! every edit of the text that may be needed, and each variant takes those that apply to it.

#![allow(missing_docs, reason = "public only for generated code")]

use std::borrow::Cow;
use std::ops::Range;

#[derive(Debug)]
pub struct Rewrites {
    /// In the order of the text. No two overlap.
    pub edits: Cow<'static, [Edit]>,
    pub unwidenable: Cow<'static, [Unwidenable]>,
}

/// A replacement of some bytes of the source.
#[derive(Clone, Debug)]
pub struct Edit {
    pub condition: Condition,
    pub range: Range<usize>,
    pub text: Cow<'static, str>,
}

/// When an edit is made. A binding is given by its position among the kernel's.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Always,
    Widened(usize),
    Padded(usize),
}

/// A binding whose contents decide whether a barrier or a subgroup operation is reached.
#[derive(Clone, Debug)]
pub struct Unwidenable {
    pub position: usize,
    /// The file, line and text of that barrier or operation.
    pub quote: Cow<'static, str>,
}

impl Rewrites {
    pub const NONE: Self = Self { edits: Cow::Borrowed(&[]), unwidenable: Cow::Borrowed(&[]) };
}

/// Keeps the [`Rewrites`] that it is given in a build for a browser, and in this crate's tests.
#[cfg(any(target_family = "wasm", test))]
#[doc(hidden)]
#[macro_export]
macro_rules! __for_browser {
    ($rewrites:expr) => {
        $rewrites
    };
}

/// Leaves the [`Rewrites`] that it is given out of a native build.
#[cfg(not(any(target_family = "wasm", test)))]
#[doc(hidden)]
#[macro_export]
macro_rules! __for_browser {
    ($rewrites:expr) => {
        $crate::__private::Rewrites::NONE
    };
}

#[cfg(any(target_family = "wasm", test))]
impl super::Descriptor {
    pub(super) fn browser_text(&self, variant: &super::Variant) -> crate::Result<String> {
        let is_widened = |refused: &&Unwidenable| variant.widened.contains(&refused.position);
        if let Some(Unwidenable { position, quote }) =
            self.browser.unwidenable.iter().find(is_widened)
        {
            let reason = format!(
                "it lies in a buffer that another field writes, so it must be bound as `read_write`, \
                 and a browser lets nothing read from such a binding decide whether this is reached: \
                 {quote}; give it a buffer of its own, or pass the value through `workgroupUniformLoad`"
            );
            return Err(self.bad_binding(&self.bindings[*position], reason));
        }

        let mut text = String::new();
        // Browsers require the directive that naga refuses.
        if self.features.contains(&"SUBGROUP") {
            text.push_str("enable subgroups;");
        }
        let mut copied = 0;
        for edit in self.browser.edits.iter() {
            let applies = match edit.condition {
                Condition::Always => true,
                Condition::Widened(position) => variant.widened.contains(&position),
                Condition::Padded(position) => variant.padded.contains(&position),
            };
            if applies {
                text.push_str(&self.source[copied..edit.range.start]);
                text.push_str(&edit.text);
                copied = edit.range.end;
            }
        }
        text.push_str(&self.source[copied..]);
        Ok(text)
    }
}
