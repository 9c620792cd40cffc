//! Opens and closes the devices of a process one at a time.
//!
//! NVIDIA's Vulkan driver can hang when threads do either at once, as the tests of a crate do.

/// A callback that runs while a device closes may open another.
#[cfg(not(target_family = "wasm"))]
static LOCK: parking_lot::ReentrantMutex<()> = parking_lot::ReentrantMutex::new(());

#[cfg(not(target_family = "wasm"))]
pub(crate) async fn one_at_a_time<T>(open: impl Future<Output = T>) -> T {
    let _lock = LOCK.lock();
    // Natively, wgpu's futures are ready at once.
    pollster::block_on(open)
}

#[cfg(target_family = "wasm")]
pub(crate) use std::convert::identity as one_at_a_time;

/// Lets go of a device under the lock.
///
/// A device closes with the last of its wgpu objects. So a struct that has such objects declares
/// them before the field that leads to this one.
#[derive(Debug)]
pub(crate) struct LastHandle(pub(super) Option<wgpu::Device>);

impl Drop for LastHandle {
    fn drop(&mut self) {
        #[cfg(not(target_family = "wasm"))]
        let _lock = LOCK.lock();
        self.0 = None;
    }
}

#[cfg(test)]
mod tests {
    use std::any::Any;
    use std::sync::mpsc;

    use crate::{Context, Grid, Kernel, Result, Write};

    #[derive(Kernel)]
    #[kernel(
        source = "
        @group(0) @binding(0) var<storage, read_write> x: u32;
        @compute @workgroup_size(1) fn main() { x = 1u; }
    ",
        one_workgroup
    )]
    struct Set<'p> {
        x: Write<'p, u32>,
    }

    /// Says, as the device drops it, whether the lock is held.
    struct Witness(mpsc::Sender<bool>);

    impl Drop for Witness {
        fn drop(&mut self) {
            self.0.send(super::LOCK.is_owned_by_current_thread()).unwrap();
        }
    }

    /// One of each thing that can outlive its context.
    fn survivors(gpu: Context) -> Result<Vec<Box<dyn Any>>> {
        let mut x = gpu.buffer_with(&0)?;
        let mut record = || {
            let mut encoder = gpu.encoder();
            encoder.run(Set { x: x.write() }, Grid::workgroups(1)).map(|()| encoder)
        };
        let profile = record()?.submit_profiled()?;
        let unsubmitted = record()?;
        let plan = record()?.into_plan()?;
        let mut encoder = record()?;
        let mapped = encoder.download_in_place(gpu.zeros::<u32>(1 << 16)?.read())?;
        encoder.submit()?;
        Ok(vec![
            Box::new(profile),
            Box::new(unsubmitted),
            Box::new(plan),
            Box::new(mapped.wait()?),
            Box::new(gpu.read(x.read())),
            Box::new(gpu.sync()),
            Box::new(gpu.sampler(&Default::default())?),
            Box::new(x),
            Box::new(gpu),
        ])
    }

    #[test]
    fn a_device_closes_under_the_lock_whatever_holds_it_last() -> Result<()> {
        for last in 0..9 {
            let gpu = Context::builder().sanitize(last % 2 == 0).probe(last == 8).blocking()?;
            let (sender, closed) = mpsc::channel();
            let witness = Witness(sender);
            let on_error = move |_| _ = &witness;
            gpu.device().on_uncaptured_error(std::sync::Arc::new(on_error));
            let survivor = survivors(gpu)?.swap_remove(last);
            drop(survivor);
            assert_eq!(closed.try_recv(), Ok(true), "survivor {last}");
        }
        Ok(())
    }
}
