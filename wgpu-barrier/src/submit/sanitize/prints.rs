//! Reads the output of `debugPrintf` from a log.

use std::fmt;

use fish_printf::{Arg, printf_c_locale};
use wgpu_barrier_shader::model::Scalar;
use wgpu_barrier_shader::model::sanitizer::SiteKind;
use wgpu_barrier_shader::model::sanitizer::layout::{
    PRINT_ARGUMENTS, PRINT_INVOCATION, PRINTS_CAPACITY, PRINTS_DROPPED, PRINTS_FIRST,
};

use super::decode::Log;
use crate::sanitizer::{Notice, Print};

/// A format can ask for any width.
const MOST_BYTES: usize = 4096;

impl Log<'_> {
    /// In the order of the dispatches, and within one in that of the invocations.
    pub(super) fn prints(&self) -> Vec<Notice> {
        let Some(area) = self.layout.prints else { return Vec::new() };
        let mut rest = &self.words[area + PRINTS_FIRST..][..PRINTS_CAPACITY];
        let mut prints = Vec::new();
        while let Some(print) = self.take_print(&mut rest) {
            prints.push(print);
        }
        prints.sort_by_key(|(dispatch, print)| {
            let [x, y, z] = print.invocation.global;
            (*dispatch, z, y, x)
        });
        let dropped = self.words[area + PRINTS_DROPPED];
        let prints = prints.into_iter().map(|(_, print)| Notice::Print(print));
        prints.chain((dropped > 0).then_some(Notice::PrintsDropped(dropped))).collect()
    }

    /// The first print in `rest`, with the number of its dispatch.
    fn take_print(&self, rest: &mut &[u32]) -> Option<(usize, Print)> {
        let head = rest.split_off(..PRINT_ARGUMENTS)?;
        let site = head[0].checked_sub(1)?;
        let (number, dispatch, invocation) = self.invocation(&head[PRINT_INVOCATION..])?;
        let site = dispatch.info()?.plan.sites.get(site as usize)?;
        let SiteKind::Print { format, arguments } = &site.kind else { return None };
        let arguments = arguments.iter().map(|&scalar| take_argument(scalar, rest));
        let kernel = &dispatch.bound.pipeline.kernel;
        let print = Print {
            text: fill(format, arguments.collect::<Option<_>>()?),
            kernel: kernel.name,
            pass: (self.pass_of)(dispatch.position),
            line: kernel.line(site.offset)?,
            invocation,
        };
        Some((number, print))
    }
}

/// A number that was passed to `debugPrintf`.
#[derive(Clone, Copy)]
enum Value {
    Unsigned(u64),
    Signed { value: i64, bits: u8 },
    Float(f32),
}

fn take_argument(scalar: Scalar, rest: &mut &[u32]) -> Option<Value> {
    let mut word = || rest.split_off_first().copied();
    let low = word()?;
    Some(match scalar {
        Scalar::F32 => Value::Float(f32::from_bits(low)),
        Scalar::I64 => Value::Signed { value: i64::from(word()?) << 32 | i64::from(low), bits: 64 },
        Scalar::I32 => Value::Signed { value: low.cast_signed().into(), bits: 32 },
        Scalar::U64 => Value::Unsigned(u64::from(word()?) << 32 | u64::from(low)),
        _ => Value::Unsigned(low.into()),
    })
}

/// A format that does not fit its values is shown as it is, with the values behind it.
fn fill(format: &str, values: Vec<Value>) -> String {
    let argument = |value: &Value| match *value {
        Value::Unsigned(value) => Arg::UInt(value),
        Value::Signed { value, bits } => Arg::SInt(value, bits),
        Value::Float(value) => Arg::Float(value.into()),
    };
    let mut arguments: Vec<_> = values.iter().map(argument).collect();
    let mut text = Bounded::default();
    match printf_c_locale(&mut text, format, &mut arguments) {
        Ok(_) => text.0,
        Err(_) => values.iter().fold(format.into(), |text, value| match value {
            Value::Unsigned(value) => format!("{text} {value}"),
            Value::Signed { value, .. } => format!("{text} {value}"),
            Value::Float(value) => format!("{text} {value:?}"),
        }),
    }
}

#[derive(Default)]
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MOST_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}
