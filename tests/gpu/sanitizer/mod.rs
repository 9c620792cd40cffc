//! The sanitizer, as a program meets it. `tests/sanitizer` holds it to a model of WGSL.

mod faults;
mod reporting;

use std::sync::{Arc, Mutex};

use wgpu_barrier::sanitizer::{Notice, Report};
use wgpu_barrier::{Context, ContextBuilder, Error, wgpu};

use crate::support::builder;

/// A finding fails its context's next `sync`, so each test has a context of its own.
fn sanitizing() -> ContextBuilder {
    builder().limits(wgpu::Limits::default()).sanitize(true).on_notice(drop)
}

fn sanitized() -> Context {
    sanitizing().blocking().unwrap()
}

/// Keeps what a context is told.
#[derive(Clone, Default)]
struct Notices(Arc<Mutex<Vec<Notice>>>);

impl Notices {
    fn listen(&self, builder: ContextBuilder) -> ContextBuilder {
        let notices = self.clone();
        builder.on_notice(move |notice| notices.0.lock().unwrap().push(notice))
    }

    fn take(&self) -> Vec<Notice> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

#[track_caller]
fn report<T: std::fmt::Debug>(result: wgpu_barrier::Result<T>) -> Report {
    match result {
        Err(Error::Sanitizer(report)) => report,
        other => panic!("the sanitizer found nothing: {other:?}"),
    }
}
