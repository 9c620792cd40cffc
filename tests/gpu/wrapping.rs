//! Living beside a program that uses wgpu itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use wgpu_barrier::wgpu::{self, BufferUsages as Usages};
use wgpu_barrier::{Error, Grid};

use crate::support::*;

pub(crate) fn raw_buffer(device: &wgpu::Device, size: u64, usage: Usages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

#[test]
fn a_wrapped_device_keeps_its_callbacks() -> Test {
    let owner = own_gpu();
    let device = owner.device();
    let [errors, losses] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let on_error = errors.clone();
    let on_loss = losses.clone();
    device.on_uncaptured_error(Arc::new(move |_| _ = on_error.fetch_add(1, SeqCst)));
    device.set_device_lost_callback(move |_, _| _ = on_loss.fetch_add(1, SeqCst));

    let gpu = builder().wrap(device, owner.queue())?;
    let x = gpu.buffer_from(&[3u32])?;
    assert_eq!(fetch(&gpu, x.read()), [3]);
    raw_buffer(device, 4, Usages::empty());
    assert_eq!(errors.load(SeqCst), 1);

    let mut encoder = gpu.encoder();
    let download = encoder.download(x.read())?;
    device.destroy();
    let _ = device.poll(wgpu::PollType::wait_indefinitely());
    assert_refused!(encoder.submit().and(download.wait()), Error::DeviceLost { .. });
    assert_eq!((errors.load(SeqCst), losses.load(SeqCst)), (1, 1));
    Ok(())
}

#[test]
fn an_import_is_checked_for_size_and_each_use_for_its_usage() -> Test {
    let raw = raw_buffer(gpu().device(), 12, Usages::STORAGE);
    assert_refused!(
        gpu().labelled("theirs").import::<[wgpu_barrier::Vec2]>(&raw),
        Error::BadCast { .. },
        "theirs",
        "12"
    );
    let imported = gpu().labelled("theirs").import::<[u32]>(&raw)?;
    run(gpu(), Increment { data: imported.write() }, Grid::threads(3))?;
    assert_refused!(
        gpu().encoder().download(imported.read()),
        Error::MissingUsage { .. },
        "theirs",
        "COPY_SRC"
    );
    assert_refused!(
        gpu().encoder().clear(imported.write()),
        Error::MissingUsage { .. },
        "COPY_DST"
    );
    let mut ours = gpu().zeros(3)?;
    run(gpu(), affine(5, imported.read(), ours.write()), Grid::threads(3))?;
    assert_eq!(fetch(gpu(), ours.read()), [6; 3]);
    Ok(())
}

#[test]
fn a_buffer_is_lent_only_if_it_was_made_to_be() -> Test {
    assert_refused!(gpu().zeros::<u32>(1)?.raw(), Error::NotLendable { .. });
    let lent = gpu()
        .labelled("vertices")
        .buffer_usages(Usages::VERTEX)
        .lendable()
        .buffer_from(&[1u32, 2])?;
    assert!(lent.raw()?.usage().contains(Usages::VERTEX));
    gpu().queue().write_buffer(lent.raw()?, 4, &7u32.to_le_bytes());
    assert_eq!(fetch(gpu(), lent.read()), [1, 7]);
    Ok(())
}

#[test]
fn the_owner_of_the_submission_places_our_commands_among_its_own() -> Test {
    let gpu = own_gpu();
    let mut y = gpu.labelled("y").lendable().buffer_from(&[9u32; 2])?;
    let clear = |buffer| {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.clear_buffer(buffer, 0, None);
        encoder.finish()
    };
    let mut first = gpu.encoder();
    let mut second = gpu.encoder();
    first.run(affine(2, gpu.buffer_from(&[3, 4])?.read(), y.write()), Grid::threads(2))?;
    let early = first.download(y.read())?;
    second.run(Increment { data: y.write() }, Grid::threads(2))?;
    let late = second.download(y.read())?;
    let commands = [first.finish()?, clear(y.raw()?), second.finish()?];
    // Other work comes and goes before the owner submits.
    run(
        &gpu,
        affine(100, gpu.buffer_from(&[0, 0])?.read(), gpu.zeros(2)?.write()),
        Grid::threads(2),
    )?;
    gpu.sync().wait()?;
    gpu.queue().submit(commands);
    assert_eq!((early.wait()?, pollster::block_on(late)?), (vec![7, 9], vec![1, 1]));
    Ok(())
}

#[test]
fn commands_that_the_owner_keeps_or_drops_do_not_hang_a_download() -> Test {
    let x = gpu().zeros::<u32>(1)?;
    let mut encoder = gpu().encoder();
    let kept = encoder.download(x.read())?;
    let dropped = encoder.download(x.read())?;
    let commands = encoder.finish()?;
    assert_eq!(kept.wait(), Err(Error::NotSubmitted));
    drop(commands);
    assert_eq!(dropped.wait(), Err(Error::Abandoned));
    Ok(())
}

#[test]
fn commands_that_fail_for_their_owner_fail_their_downloads() -> Test {
    let gpu = own_gpu();
    let lent = gpu.labelled("lent").lendable().zeros::<u32>(1)?;
    let mut encoder = gpu.encoder();
    let download = encoder.download(lent.read())?;
    let commands = encoder.finish()?;
    lent.raw()?.destroy();
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    gpu.queue().submit([commands]);
    assert!(pollster::block_on(scope.pop()).is_some());
    assert_eq!(download.wait(), Err(Error::SubmissionFailed));
    Ok(())
}

#[test]
#[cfg_attr(wgpu_30, ignore = "wgpu 30 itself panics on a buffer of another instance")]
fn commands_that_cannot_be_finished_fail_their_downloads_with_the_cause() -> Test {
    let foreign = raw_buffer(own_gpu().device(), 4, Usages::COPY_SRC);
    let foreign = gpu().labelled("foreign").import::<u32>(&foreign)?;
    let mut encoder = gpu().encoder();
    let download = encoder.download(foreign.read())?;
    let refused = encoder.finish().map(drop);
    assert_refused!(refused.clone(), Error::Validation { .. });
    assert_eq!(download.wait().map(drop), refused);
    Ok(())
}

#[test]
#[cfg_attr(wgpu_30, ignore = "wgpu 30 does not say whose a queue is")]
fn a_device_is_wrapped_only_with_its_own_queue() {
    assert_refused!(builder().wrap(gpu().device(), own_gpu().queue()), Error::ForeignQueue);
}

#[test]
fn a_wait_on_a_wrapped_device_that_was_destroyed_says_so() -> Test {
    let owner = own_gpu();
    let gpu = builder().wrap(owner.device(), owner.queue())?;
    owner.device().destroy();
    assert_refused!(gpu.sync().wait(), Error::DeviceLost { .. });
    Ok(())
}
