//! Many threads on one context.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use fastrand::Rng;
use wgpu_barrier::{Context, Download, Error, Grid, Shared};

use crate::support::*;

/// Gets a download's value in one of the ways that there are.
fn receive<T>(rng: &mut Rng, download: Download<T>) -> Result<T, Error> {
    match rng.u8(..4) {
        0 => download.wait(),
        1 => download.timeout(Duration::from_secs(600)).wait(),
        2 => pollster::block_on(download),
        _ => {
            while !download.is_ready() {
                std::thread::sleep(Duration::from_millis(1));
            }
            download.wait()
        }
    }
}

/// Does random things, and gives how often it has added 1 to `total`.
fn work(gpu: &Context, total: &Shared<[u32]>, seed: u64) -> Result<u32, Error> {
    let mut rng = Rng::with_seed(seed);
    let mut added = 0;
    for _ in 0..40 {
        let len = if rng.bool() { rng.usize(1..100) } else { rng.usize(1..20_000) };
        let value = rng.u32(..1000);
        let factor = rng.u32(..1000);
        let input = gpu.buffer_from(&vec![value; len])?;
        let mut output = gpu.zeros(len)?;
        let mut encoder = gpu.encoder();

        // The total is taken out at the start and put back at the end, so an encoder that ran in
        // the middle of this one would have its addition undone.
        let mut copy = gpu.zeros(1)?;
        encoder.copy(total.read(), copy.write())?;
        let zeros = encoder.download(output.read())?;
        for _ in 0..if rng.u8(..8) == 0 { 2100 } else { 0 } {
            encoder.upload_at(output.write(), 0, &[value])?;
        }
        encoder.run(affine(factor, input.read(), output.write()), Grid::threads(len))?;
        encoder.run(Increment { data: copy.write() }, Grid::threads(1))?;
        encoder.copy(copy.read(), total.write())?;
        let result = encoder.download(output.read())?;
        drop(input);

        match rng.u8(..10) {
            0 => {
                drop(encoder);
                assert_eq!(receive(&mut rng, result), Err(Error::Abandoned));
                continue;
            }
            1 if can_profile(gpu) => drop(encoder.submit_profiled()?),
            2 => {
                let theirs = gpu.clone();
                gpu.queue().on_submitted_work_done(move || drop(theirs.encoder().submit()));
                encoder.submit()?;
            }
            _ => encoder.submit()?,
        }
        added += 1;
        match rng.u8(..8) {
            0 => gpu.trim(),
            1 => gpu.sync().wait()?,
            2 => pollster::block_on(gpu.sync())?,
            _ => {}
        }
        if rng.u8(..4) > 0 {
            assert!(receive(&mut rng, result)? == vec![factor * value + 1; len], "seed {seed}");
            assert!(receive(&mut rng, zeros)? == vec![0; len], "seed {seed}");
        }
    }
    Ok(added)
}

#[test]
fn random_work_on_many_threads_is_right_and_no_encoder_is_parted() {
    without_hanging(|| {
        let gpu = builder().pool_cap(1 << 20).blocking()?;
        let idle = gpu.stats().live_bytes;
        let total = gpu.zeros(1)?.into_shared();
        let spawn = |seed| {
            let gpu = gpu.clone();
            let total = total.clone();
            std::thread::spawn(move || work(&gpu, &total, seed))
        };
        let threads = Vec::from_iter((0..12).map(spawn));
        let added =
            threads.into_iter().map(|thread| thread.join().unwrap()).sum::<Result<u32, _>>()?;
        assert_eq!(fetch(&gpu, total.read()), [added]);
        drop(total);
        gpu.sync().wait()?;
        assert_eq!(gpu.stats().live_bytes, idle);
        assert_eq!(gpu.stats().pipelines, 2);
        Ok(())
    });
}

/// Stops the first thread that logs from inside the shader compiler.
struct CompilerGate(Mutex<Option<Gate>>);

struct Gate {
    entered: Sender<()>,
    is_released: Receiver<()>,
}

impl log::Log for CompilerGate {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let gate = self.0.lock().unwrap().take_if(|_| record.target().starts_with("naga"));
        if let Some(Gate { entered, is_released }) = gate {
            entered.send(()).unwrap();
            is_released.recv().unwrap_err();
        }
    }

    fn flush(&self) {}
}

#[test]
fn one_kernel_runs_while_another_compiles() {
    if !is_alone("threads::one_kernel_runs_while_another_compiles", &[("WGPU_VALIDATION", "0")]) {
        return;
    }
    without_hanging(|| {
        let gpu = own_gpu();
        let (entered, has_entered) = mpsc::channel();
        let (release, is_released) = mpsc::channel();
        let gate = CompilerGate(Mutex::new(Some(Gate { entered, is_released })));
        log::set_logger(Box::leak(Box::new(gate))).unwrap();
        log::set_max_level(log::LevelFilter::Trace);

        let theirs = gpu.clone();
        let compiling = std::thread::spawn(move || {
            run(&theirs, Increment { data: theirs.zeros(1)?.write() }, Grid::threads(1))
        });
        has_entered.recv()?;
        let mut result = gpu.zeros(1)?;
        run(&gpu, affine(2, gpu.buffer_from(&[3])?.read(), result.write()), Grid::threads(1))?;
        assert_eq!(fetch(&gpu, result.read()), [7]);
        drop(release);
        Ok(compiling.join().unwrap()?)
    });
}

/// NVIDIA's driver can hang if devices open and close at once, and an older Vulkan loader can crash
/// if an object is named meanwhile.
#[test]
fn threads_that_each_open_and_drop_a_context_neither_hang_nor_crash() {
    let open_and_drop = || {
        let gpu = Context::blocking().unwrap();
        let mut x = gpu.zeros(1).unwrap();
        run(&gpu, Increment { data: x.write() }, Grid::threads(1)).unwrap();
        assert_eq!(fetch(&gpu, x.read()), [1]);
    };
    without_hanging(move || {
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..3).for_each(|_| open_and_drop()));
            }
        });
        Ok(())
    });
}

/// The layer can crash if a device opens or closes while another thread works.
#[cfg(target_os = "linux")]
#[test]
fn the_validation_layer_is_not_loaded_unasked() -> Test {
    if is_alone("threads::the_validation_layer_is_not_loaded_unasked", &[]) {
        // SAFETY: this test is alone in its process, and has started no thread.
        unsafe { std::env::remove_var("WGPU_VALIDATION") };
        let _gpu = builder().backends(wgpu_barrier::wgpu::Backends::VULKAN).blocking()?;
        let libraries = std::fs::read_to_string("/proc/self/maps")?;
        assert!(!libraries.contains("VkLayer_khronos_validation"));
    }
    Ok(())
}

/// NVIDIA's driver can leave a destructor with a thread, which crashes if the driver is gone by then.
#[cfg(target_os = "linux")]
#[test]
fn the_vulkan_driver_stays_loaded_after_the_last_context() -> Test {
    if is_alone("threads::the_vulkan_driver_stays_loaded_after_the_last_context", &[]) {
        drop(builder().backends(wgpu_barrier::wgpu::Backends::VULKAN).blocking()?);
        assert!(std::fs::read_to_string("/proc/self/maps")?.contains("libvulkan"));
    }
    Ok(())
}
