//! wgpu only logs what Vulkan's validation layer reports. This makes it fail the run.

use log::{Level, LevelFilter, Log, Metadata, Record};
use wgpu_barrier::wgpu::InstanceFlags;

struct Strict;

impl Log for Strict {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "wgpu_hal::vulkan::instance"
    }

    fn log(&self, record: &Record<'_>) {
        let text = if self.enabled(record.metadata()) { record.args().to_string() } else { return };
        // An older layer does not know that SPIR-V's debug information can name WGSL.
        let is_fault = record.level() == Level::Error
            && text.starts_with("VALIDATION")
            && !text.contains("Invalid source language operand");
        if is_fault || text.contains("unable to find layer") {
            // Past the test harness, which would keep the message to itself.
            let _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
            std::process::abort();
        }
    }

    fn flush(&self) {}
}

pub(crate) fn watch() {
    if !std::env::var("WGPU_VALIDATION").is_ok_and(|value| value == "1") {
        return;
    }
    let flags = InstanceFlags::from_env_or_default();
    assert!(flags.contains(InstanceFlags::DEBUG), "wgpu hears the layer only with WGPU_DEBUG=1");
    if log::set_logger(&Strict).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}
