//! Moves a raw wgpu program over one kernel at a time. Each stage computes `(x + 1)²`.

use wgpu::util::DeviceExt;
use wgpu_barrier::{Context, Grid, Kernel, Shared, Write, wgpu};

#[derive(Kernel)]
#[kernel(wgsl = "migrate.wgsl", entry = "add_one")]
struct AddOne<'p> {
    data: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "migrate.wgsl", entry = "square")]
struct Square<'p> {
    data: Write<'p, [f32]>,
}

const INPUT: [f32; 4] = [0.0, 1.0, 2.0, 3.0];

/// The program as it was. It goes on owning the device, the queue and the buffer.
struct Program {
    device: wgpu::Device,
    queue: wgpu::Queue,
    data: wgpu::Buffer,
}

impl Program {
    fn new() -> anyhow::Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let data = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("data"),
            contents: bytemuck::cast_slice(&INPUT),
            usage: wgpu::BufferUsages::STORAGE
                | wgpu::BufferUsages::COPY_SRC
                | wgpu::BufferUsages::COPY_DST,
        });
        Ok(Self { device, queue, data })
    }

    fn raw_kernel(&self, entry: &str) -> wgpu::CommandBuffer {
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module: &self.device.create_shader_module(wgpu::include_wgsl!("migrate.wgsl")),
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        });
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: self.data.as_entire_binding(),
            }],
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(INPUT.len().div_ceil(64) as u32, 1, 1);
        drop(pass);
        encoder.finish()
    }
}

fn main() -> anyhow::Result<()> {
    let program = Program::new()?;
    let gpu = Context::builder().wrap(&program.device, &program.queue)?;
    let data: Shared<[f32]> = gpu.labelled("data").import(&program.data)?;
    let grid = || Grid::threads(INPUT.len());

    program.queue.submit([program.raw_kernel("add_one"), program.raw_kernel("square")]);
    check_and_reset("raw wgpu", &gpu, &data)?;

    // The program still owns the submission, and places our commands among its own.
    let mut encoder = gpu.encoder();
    encoder.run(Square { data: data.write() }, grid())?;
    program.queue.submit([program.raw_kernel("add_one"), encoder.finish()?]);
    check_and_reset("one kernel moved", &gpu, &data)?;

    let mut encoder = gpu.encoder();
    let mut pass = encoder.pass("both");
    pass.dispatch(AddOne { data: data.write() }, grid())?;
    // Others may hold an imported buffer, so its hazards are found at run time.
    let refused = pass.dispatch(Square { data: data.write() }, grid());
    println!("refused: {}", refused.expect_err("both kernels write `data`"));
    pass.end();
    encoder.run(Square { data: data.write() }, grid())?;
    encoder.submit()?;
    check_and_reset("both kernels moved", &gpu, &data)
}

fn check_and_reset(stage: &str, gpu: &Context, data: &Shared<[f32]>) -> anyhow::Result<()> {
    let mut encoder = gpu.encoder();
    let result = encoder.download(data.read())?;
    encoder.upload(data.write(), &INPUT)?;
    encoder.submit()?;
    let result = result.wait()?;
    assert_eq!(result, INPUT.map(|x| (x + 1.0) * (x + 1.0)));
    println!("{stage}: {result:?}");
    Ok(())
}
