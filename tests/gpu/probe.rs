//! The probe and the blocklist.

use std::path::Path;
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;
use std::{fs, io};

use wgpu_barrier::sanitizer::Notice;
use wgpu_barrier::{
    AdapterId, Blocklist, BlocklistStore, Context, ContextBuilder, Download, Error, FileStore,
    Outcome, Verdict, wgpu,
};

use crate::support::*;

fn stored_in(path: &Path) -> ContextBuilder {
    Context::builder().blocklist_store(FileStore::new(path))
}

fn fail(builder: ContextBuilder) -> Verdict {
    builder.probe_check("rigged", async |_| Ok(false)).blocking().unwrap().verdict().unwrap().wait()
}

/// Whether a start passes over the adapter, to another or to none.
fn avoids(builder: ContextBuilder, adapter: &AdapterId) -> bool {
    match builder.probe(false).blocking() {
        Ok(gpu) => AdapterId::from(&gpu.adapter_info()) != *adapter,
        Err(error) => matches!(error, Error::AllAdaptersBlocked { .. }),
    }
}

#[test]
fn a_sound_adapter_passes_and_nothing_is_written() -> Test {
    let folder = tempfile::tempdir()?;
    let verdict =
        pollster::block_on(stored_in(&folder.path().join("list")).blocking()?.verdict().unwrap());
    assert_eq!(verdict.outcome, Outcome::Passed);
    assert_eq!(fs::read_dir(&folder)?.count(), 0);
    assert_eq!(serde_json::from_str::<Verdict>(&serde_json::to_string(&verdict)?)?, verdict);
    Ok(())
}

#[test]
fn work_does_not_wait_for_the_probe() -> Test {
    let gate = Arc::new(Barrier::new(2));
    let theirs = gate.clone();
    let held = Context::builder().probe_check("held", move |_| {
        theirs.wait();
        async { Ok(true) }
    });
    let gpu = held.blocking()?;
    assert_eq!(fetch(&gpu, gpu.buffer_from(&[1u32])?.read()), [1]);
    assert_eq!(gpu.verdict().unwrap().get(), None);
    gate.wait();
    Ok(())
}

#[test]
fn a_wrong_answer_blocks_the_adapter_from_the_next_start_on() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("new folder/list");
    let verdict = fail(stored_in(&path));
    assert!(matches!(&verdict.outcome, Outcome::Failed { check } if check == "rigged"));
    assert_eq!(verdict.store_error, None);
    assert!(fs::read_to_string(&path)?.parse::<Blocklist>()?.contains(&verdict.adapter));
    assert!(avoids(stored_in(&path), &verdict.adapter));
    assert!(!avoids(Context::builder(), &verdict.adapter));

    let shipped = Context::builder().blocklist(Blocklist::from_iter([verdict.adapter.clone()]));
    assert!(avoids(
        shipped.blocklist_store(FileStore::new(folder.path().join("other"))),
        &verdict.adapter
    ));
    fs::write(
        &path,
        fs::read_to_string(&path)?.replace(&verdict.adapter.driver, "an older driver"),
    )?;
    assert!(!avoids(stored_in(&path), &verdict.adapter));
    Ok(())
}

#[derive(Clone, Default)]
struct InMemory(Arc<Mutex<String>>);

impl BlocklistStore for InMemory {
    fn load(&self) -> io::Result<String> {
        Ok(self.0.lock().unwrap().clone())
    }

    fn update(&self, change: &dyn Fn(&str) -> io::Result<String>) -> io::Result<()> {
        let mut text = self.0.lock().unwrap();
        *text = change(&text)?;
        Ok(())
    }
}

#[test]
fn a_store_of_the_programs_own_is_written_and_read() {
    let builder = Context::builder().blocklist_store(InMemory::default());
    let verdict = fail(builder.clone());
    assert!(avoids(builder, &verdict.adapter));
}

#[test]
fn a_stored_verdict_opens() -> Test {
    let stored = r#"{
        "adapter": {"backend": "vulkan", "vendor": 1, "device": 2, "driver": "Example 3"},
        "outcome": {"Failed": {"check": "layout"}},
        "store_error": null
    }"#;
    let verdict: Verdict = serde_json::from_str(stored)?;
    assert!(matches!(verdict.outcome, Outcome::Failed { check } if check == "layout"));
    assert_eq!(verdict.adapter.driver, "Example 3");
    Ok(())
}

#[test]
fn a_check_that_cannot_finish_is_no_verdict() -> Test {
    let folder = tempfile::tempdir()?;
    let timing_out = stored_in(&folder.path().join("list")).probe_check("busy", async |gpu| {
        let hurry = async |download: Download<_>| download.timeout(Duration::ZERO).await;
        crate::readback::first_error(&gpu, hurry).await.map(|()| false)
    });
    let verdict = timing_out.blocking()?.verdict().unwrap().wait();
    assert!(
        matches!(&verdict.outcome, Outcome::Inconclusive { reason } if reason.contains("busy"))
    );
    assert_eq!(fs::read_dir(&folder)?.count(), 0);
    Ok(())
}

#[test]
fn a_damaged_store_never_stops_a_start_and_is_repaired() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("list");
    fs::write(&path, b"\xff\x00 not a list\nvulkan 12")?;
    let verdict = fail(stored_in(&path));
    assert_eq!(verdict.store_error, None);
    assert!(avoids(stored_in(&path), &verdict.adapter));
    Ok(())
}

#[test]
fn a_store_that_cannot_be_written_is_left_whole_and_reported() -> Test {
    let folder = tempfile::tempdir()?;
    let [read_only, contended, newer] =
        ["read-only", "contended", "newer"].map(|name| folder.path().join(name));
    let lock = fs::File::create(contended.with_added_extension("lock"))?;
    lock.lock()?;
    for (path, version) in [(&read_only, 1), (&contended, 1), (&newer, 2)] {
        let text = format!("wgpu-barrier blocklist {version}\n");
        fs::write(path, &text)?;
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(*path == read_only);
        fs::set_permissions(path, permissions)?;
        assert!(fail(stored_in(path)).store_error.is_some(), "{path:?}");
        assert_eq!(fs::read_to_string(path)?, text);
    }
    assert!(fail(stored_in(folder.path())).store_error.is_some());
    Ok(())
}

#[test]
fn a_blocklist_of_version_1_opens_whole() -> Test {
    let text = fs::read_to_string(fixture("blocklist-v1.txt"))?;
    let list: Blocklist = text.parse()?;
    let entries: Vec<_> =
        list.iter().map(|id| (&*id.backend, id.vendor, id.device, &*id.driver)).collect();
    assert_eq!(
        entries,
        [("metal", 0, 0, "Example M1 IntegratedGpu"), ("vulkan", 0x1234, 0xab, "Example 1.2.3")]
    );
    assert_eq!(list.to_string().parse(), Ok(list));
    assert_refused!(
        format!("{text}vulkan nonsense").parse::<Blocklist>(),
        Error::Blocklist { .. },
        "line 5"
    );
    Ok(())
}

#[test]
fn a_line_that_would_block_nothing_is_refused_and_in_a_store_is_told_of() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("list");
    let told = |path: &Path| {
        let (sender, notices) = std::sync::mpsc::channel();
        let tell = move |notice: Notice| sender.send(notice.to_string()).unwrap();
        stored_in(path).probe(false).on_notice(tell).blocking().unwrap();
        Vec::from_iter(notices.try_iter()).concat()
    };
    assert_eq!(told(&path), "", "a store that does not exist yet is empty");
    assert!(told(folder.path()).contains("is not a file"));
    for (text, cause) in [
        ("wgpu-barrier blocklist 1\nvulcan 1234:00ab", "`vulcan`"),
        ("wgpu-barrier blocklist 1\n\nvk 1234:00ab", "line 3"),
        ("wgpu-barrier blocklist 1\nvulkan 1234-00ab", "line 2"),
        ("wgpu-barrier blocklist 2\n", "version is 2"),
        ("vulkan 1234:00ab", "line 1"),
    ] {
        assert_refused!(text.parse::<Blocklist>(), Error::Blocklist { .. }, cause);
        fs::write(&path, text)?;
        assert!(told(&path).contains(cause), "{text}");
    }

    let adapter = AdapterId::from(&gpu().adapter_info());
    fs::write(&path, format!("wgpu-barrier blocklist 1\nvk 1:2\n{adapter}"))?;
    assert!(avoids(stored_in(&path).on_notice(drop), &adapter), "the other lines count");
    Ok(())
}

#[test]
fn a_line_blocks_however_it_is_typed() -> Test {
    let adapter = AdapterId::from(&gpu().adapter_info());
    let AdapterId { backend, vendor, device, driver, .. } = &adapter;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("list");
    for text in [
        format!("wgpu-barrier blocklist 1\n{}", adapter.to_string().to_uppercase()),
        format!("wgpu-barrier blocklist 1 # ours\r\n{adapter} # wrong sums\r\n"),
        format!("\u{feff}Wgpu-barrier blocklist 1\r{adapter}\t#wrong\r"),
        format!("wgpu-barrier blocklist 1\n  {backend}\t{vendor:#x}:{device:#X}  {driver}"),
        format!("wgpu-barrier blocklist 1\n{backend} {vendor:x}:{device:x} # every driver"),
    ] {
        let list: Blocklist = text.parse()?;
        assert!(list.contains(&adapter), "{text}");
        assert!(list.to_string().parse::<Blocklist>()?.contains(&adapter), "{text}");
        assert!(avoids(Context::builder().blocklist(list), &adapter), "{text}");
        fs::write(&path, &text)?;
        assert!(avoids(stored_in(&path), &adapter), "{text}");
    }
    Ok(())
}

/// An adapter of this machine's with another back end and driver.
fn pretend(backend: wgpu::Backend, driver: &str) -> AdapterId {
    let driver_info = String::new();
    let info =
        wgpu::AdapterInfo { backend, driver: driver.into(), driver_info, ..gpu().adapter_info() };
    AdapterId::from(&info)
}

#[test]
fn a_driver_whose_name_looks_like_a_comment_is_told_from_its_other_versions() -> Test {
    let faulty = pretend(wgpu::Backend::Gl, "Example build #2");
    let list: Blocklist = Blocklist::from_iter([faulty.clone()]).to_string().parse()?;
    assert!(list.contains(&faulty));
    assert!(!list.contains(&pretend(wgpu::Backend::Gl, "Example build #3")));
    Ok(())
}

#[test]
fn an_adapter_that_hides_its_driver_is_blocked_only_until_the_system_changes() -> Test {
    let adapter = pretend(wgpu::Backend::Metal, "");
    let line = adapter.to_string();
    let (without_platform, platform) = line.split_once(" on ").unwrap();
    // Every back end of Windows names its driver.
    assert!(cfg!(windows) || platform.contains('.'), "{platform} has no version");
    let blocks = |line: &str| {
        format!("wgpu-barrier blocklist 1\n{line}")
            .parse()
            .map(|list: Blocklist| list.contains(&adapter))
    };
    assert!(blocks(&line)?);
    assert!(!blocks(&format!("{without_platform} on Darwin 1.0"))?);
    assert!(blocks(without_platform)?, "a line with no platform stands for all");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_store_is_written_through_its_link_and_keeps_its_mode() -> Test {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir()?;
    let file = folder.path().join("file");
    let link = folder.path().join("link");
    fs::write(&file, "wgpu-barrier blocklist 1\n")?;
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600))?;
    symlink("file", &link)?;
    let verdict = fail(stored_in(&link));
    assert!(link.is_symlink());
    assert!(fs::read_to_string(&file)?.parse::<Blocklist>()?.contains(&verdict.adapter));
    assert_eq!(fs::metadata(&file)?.permissions().mode() & 0o777, 0o600);
    Ok(())
}

/// The check stands for the driver's work, which would crash if the process went on to exit.
#[cfg(unix)]
#[test]
fn an_exit_waits_for_the_check_that_is_running_and_skips_the_rest() -> Test {
    const NAME: &str = "probe::an_exit_waits_for_the_check_that_is_running_and_skips_the_rest";
    let Some(folder) = std::env::var_os("PROBE_FOLDER").map(std::path::PathBuf::from) else {
        let folder = tempfile::tempdir()?;
        let mut child = std::process::Command::new(std::env::current_exe()?);
        let output = child.args(["--exact", NAME]).env("PROBE_FOLDER", folder.path()).output()?;
        assert_eq!(output.status.code(), Some(7), "{output:?}");
        assert!(folder.path().join("running").exists());
        assert!(!folder.path().join("next").exists());
        return Ok(());
    };
    let started = Arc::new(Barrier::new(2));
    let theirs = started.clone();
    let running = folder.join("running");
    let builder = Context::builder().probe_check("running", move |_| {
        theirs.wait();
        std::thread::sleep(Duration::from_secs(1));
        std::future::ready(Ok(fs::write(&running, "").is_ok()))
    });
    let next = move |_| std::future::ready(Ok(fs::write(folder.join("next"), "").is_ok()));
    let _gpu = builder.probe_check("next", next).blocking()?;
    started.wait();
    std::process::exit(7)
}

/// A driver's compiler registers its own handlers for the exit only once it is at work.
#[cfg(unix)]
#[test]
fn an_exit_from_another_thread_just_after_a_start_is_clean() -> Test {
    const NAME: &str = "probe::an_exit_from_another_thread_just_after_a_start_is_clean";
    let Ok(delay) = std::env::var("EXIT_AFTER_MS") else {
        for delay in (0..120).step_by(10) {
            let mut child = std::process::Command::new(std::env::current_exe()?);
            child.args(["--exact", NAME]).env("EXIT_AFTER_MS", delay.to_string());
            child.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
            let output = child.output()?;
            assert_eq!(output.status.code(), Some(7), "after {delay} ms: {output:?}");
        }
        return Ok(());
    };
    let delay = Duration::from_millis(delay.parse()?);
    let _gpu = Context::blocking()?;
    let exit = std::thread::spawn(move || {
        std::thread::sleep(delay);
        std::process::exit(7)
    });
    exit.join().unwrap();
    Ok(())
}
