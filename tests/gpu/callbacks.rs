//! wgpu runs the program's callbacks inside our polls and submissions. They may do anything.

use std::pin::pin;
use std::sync::mpsc::{self, Receiver};
use std::task::Waker;
use std::time::Duration;

use wgpu_barrier::{Context, Error, Grid, Shared, wgpu};

use crate::support::*;

/// More than the times that [`round_trip`] lets wgpu run callbacks.
const CHANCES: usize = 12;

/// Adds 1 to `counter`, with an upload, a new buffer and a download on the way.
fn round_trip(gpu: &Context, counter: &Shared<[u32]>) -> Result<u32, Error> {
    let mut fresh = gpu.buffer_from(&[3u32])?;
    let mut encoder = gpu.encoder();
    encoder.run(Increment { data: counter.write() }, Grid::threads(1))?;
    encoder.upload(fresh.write(), &[4])?;
    let count = encoder.download(counter.read())?;
    encoder.submit()?;
    Ok(count.wait()?[0])
}

/// Runs `action` in a callback, at wgpu's chance to run one after `skipped` others. Between them,
/// the values of `skipped` reach every poll and every submission.
fn at_chance<T: Send + 'static>(
    gpu: &Context,
    skipped: usize,
    action: impl FnOnce(Context) -> T + Send + 'static,
) -> Receiver<T> {
    fn arm(gpu: Context, skipped: usize, action: Box<dyn FnOnce(Context) + Send>) {
        gpu.clone().queue().on_submitted_work_done(move || match skipped {
            0 => action(gpu),
            _ => arm(gpu, skipped - 1, action),
        });
    }
    let (sender, receiver) = mpsc::channel();
    arm(gpu.clone(), skipped, Box::new(move |gpu| drop(sender.send(action(gpu)))));
    receiver
}

/// Makes round trips until the callback has run. Gives what it sent, and how many there were.
fn until_called<T>(
    gpu: &Context,
    counter: &Shared<[u32]>,
    called: Receiver<T>,
) -> (Option<T>, u32) {
    for trips in 1.. {
        round_trip(gpu, counter).unwrap();
        match called.try_recv() {
            Err(mpsc::TryRecvError::Empty) => {}
            sent => return (sent.ok(), trips),
        }
    }
    unreachable!()
}

#[test]
fn a_callback_can_submit_and_wait() {
    without_hanging(|| {
        let gpu = own_gpu();
        for skipped in 0..CHANCES {
            let counter = gpu.zeros(1)?.into_shared();
            let alias = counter.clone();
            let called = at_chance(&gpu, skipped, move |gpu| {
                let _unsent = gpu.buffer_from(&[1u32])?;
                pollster::block_on(gpu.sync())?;
                round_trip(&gpu, &alias)?;
                gpu.sync().wait()
            });
            let (result, trips) = until_called(&gpu, &counter, called);
            assert_eq!(result, Some(Ok(())));
            assert_eq!(fetch(&gpu, counter.read()), [trips + 1]);
        }
        Ok(())
    });
}

#[test]
fn a_callback_on_the_thread_that_drives_futures_can_await() {
    without_hanging(|| {
        let gpu = own_gpu();
        let called = at_chance(&gpu, 0, |gpu| {
            let inner = at_chance(&gpu, 0, |gpu| pollster::block_on(gpu.sync()));
            pollster::block_on(gpu.sync()).and(inner.recv().unwrap()).unwrap();
            let value = gpu.buffer_with(&7u32).unwrap();
            (std::thread::current().id(), fetch(&gpu, value.read()))
        });
        pollster::block_on(gpu.sync())?;
        let (thread, value) = called.recv()?;
        assert_ne!(thread, std::thread::current().id());
        assert_eq!(value, 7);
        Ok(())
    });
}

#[test]
fn a_callback_in_the_middle_of_a_long_list_submits_after_it() {
    without_hanging(|| {
        let gpu = own_gpu();
        let mut seen = Vec::new();
        for skipped in 0..CHANCES {
            let counter = gpu.zeros(1)?.into_shared();
            let mut encoder = gpu.encoder();
            for _ in 0..600 {
                encoder.run(Increment { data: counter.write() }, Grid::threads(1))?;
            }
            gpu.sync().wait()?;
            let called = at_chance(&gpu, skipped, move |gpu| round_trip(&gpu, &counter));
            encoder.submit()?;
            let (count, _) = until_called(&gpu, &gpu.zeros(1)?.into_shared(), called);
            seen.push(count.unwrap()?);
        }
        assert!(seen.iter().all(|count| [1, 601].contains(count)), "{seen:?}");
        Ok(())
    });
}

#[test]
fn a_callback_that_panics_leaves_the_context_working() {
    without_hanging(|| {
        let gpu = own_gpu();
        for skipped in 0..CHANCES {
            let counter = gpu.zeros(1)?.into_shared();
            let called = at_chance::<()>(&gpu, skipped, |_| panic!("a fault of the program's"));
            let (sent, trips) = until_called(&gpu, &counter, called);
            assert_eq!(sent, None);
            assert_eq!(fetch(&gpu, counter.read()), [trips]);
        }
        Ok(())
    });
}

/// Inside a submission, where no other thread can submit, that thread gives up after some seconds.
#[test]
fn a_callback_that_waits_for_another_thread_ends_and_so_does_that_thread() {
    let at = |gpu: Context, skipped| {
        // A new queue has work of wgpu's own, and a callback is not due until that has finished.
        gpu.sync().wait().unwrap();
        let counter = gpu.zeros(1).unwrap().into_shared();
        let alias = counter.clone();
        let called = at_chance(&gpu, skipped, move |gpu| {
            std::thread::spawn(move || round_trip(&gpu, &alias)).join().unwrap()
        });
        let (result, trips) = until_called(&gpu, &counter, called);
        let result = result.unwrap();
        assert!(matches!(result, Ok(_) | Err(Error::Stalled { .. })), "{result:?}");
        assert_eq!(fetch(&gpu, counter.read()), [trips + u32::from(result.is_ok())]);
        result.is_ok()
    };
    without_hanging(move || {
        let contexts = [(); 6].map(|()| own_gpu());
        let start = |(skipped, gpu)| std::thread::spawn(move || at(gpu, skipped));
        let threads = Vec::from_iter(contexts.iter().cloned().enumerate().map(start));
        let worked = Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()));
        assert!(worked[0], "a callback that is due runs before the submission: {worked:?}");
        Ok(())
    });
}

#[test]
fn waits_end_in_time_and_futures_do_not_block_while_another_thread_is_stuck() {
    without_hanging(|| {
        let gpu = own_gpu();
        for skipped in 0..CHANCES {
            let counter = gpu.zeros(1)?.into_shared();
            let (entered, has_entered) = mpsc::channel();
            let (release, is_released) = mpsc::channel::<()>();
            let called = at_chance(&gpu, skipped, move |_| {
                entered.send(()).unwrap();
                is_released.recv().unwrap_err();
            });
            let theirs = gpu.clone();
            let stuck = std::thread::spawn(move || until_called(&theirs, &counter, called));
            has_entered.recv()?;

            let waited = gpu.sync().timeout(Duration::from_millis(5)).wait();
            assert!(matches!(waited, Ok(()) | Err(Error::Timeout { .. })), "{waited:?}");
            let mut future = pin!(gpu.sync());
            let first_poll =
                future.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop()));
            let _ = gpu.sync().is_ready();
            drop(release);
            stuck.join().unwrap();
            if first_poll.is_pending() {
                pollster::block_on(future)?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_download_arrives_while_its_callbacks_wait_behind_a_slow_one() {
    without_hanging(|| {
        let gpu = own_gpu();
        let value = gpu.buffer_from(&[7u32])?;
        let mut encoder = gpu.encoder();
        let waited = encoder.download(value.read())?;
        let awaited = encoder.download(value.read())?;
        let commands = encoder.finish()?;

        // Mappings are reported in their order, so this one's callback comes before ours.
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let theirs = crate::wrapping::raw_buffer(gpu.device(), 4, usage);
        let mut before = gpu.device().create_command_encoder(&Default::default());
        before.clear_buffer(&theirs, 0, None);
        let (entered, has_entered) = mpsc::channel();
        let (release, is_released) = mpsc::channel::<()>();
        before.map_buffer_on_submit(&theirs, wgpu::MapMode::Read, .., move |_| {
            entered.send(()).unwrap();
            is_released.recv().unwrap_err();
        });
        gpu.queue().submit([before.finish(), commands]);
        let device = gpu.device().clone();
        let poll = move || device.poll(wgpu::PollType::wait_indefinitely());
        let stuck = std::thread::spawn(poll);
        has_entered.recv()?;

        assert_eq!(pollster::block_on(awaited)?, [7]);
        assert_eq!(waited.wait()?, [7]);
        drop(release);
        stuck.join().unwrap()?;
        Ok(())
    });
}
