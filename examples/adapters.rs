//! Lists the adapters, with the limits that matter to compute and the probe's verdict on each.

use wgpu_barrier::{Context, wgpu};

fn main() -> anyhow::Result<()> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    if adapters.is_empty() {
        // Its error says what to install.
        Context::blocking()?;
    }
    for adapter in adapters {
        let info = adapter.get_info();
        let limits = adapter.limits();
        println!(
            "{} ({}, {:?}, {} {})",
            info.name, info.backend, info.device_type, info.driver, info.driver_info
        );
        println!("  largest buffer      {} MiB", limits.max_buffer_size >> 20);
        println!("  largest binding     {} MiB", limits.max_storage_buffer_binding_size >> 20);
        println!("  storage buffers     {}", limits.max_storage_buffers_per_shader_stage);
        println!("  workgroups a side   {}", limits.max_compute_workgroups_per_dimension);
        println!("  workgroup size      {}", limits.max_compute_invocations_per_workgroup);
        println!("  workgroup memory    {} KiB", limits.max_compute_workgroup_storage_size >> 10);
        match probe(&adapter) {
            Ok(verdict) => println!("  probe               {verdict}"),
            Err(error) => println!("  probe               not run: {error}"),
        }
    }
    Ok(())
}

fn probe(adapter: &wgpu::Adapter) -> anyhow::Result<String> {
    let descriptor =
        wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    let gpu = Context::builder().probe(true).wrap(&device, &queue)?;
    Ok(gpu.verdict().map_or("off".into(), |verdict| format!("{:?}", verdict.wait().outcome)))
}
