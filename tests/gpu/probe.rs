//! The probe and the blocklist.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Barrier};

use wgpu_barrier::{
    AdapterId, Blocklist, Context, ContextBuilder, Error, FileStore, Outcome, Verdict,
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

#[test]
fn a_check_that_cannot_finish_is_no_verdict() -> Test {
    let folder = tempfile::tempdir()?;
    let timing_out = stored_in(&folder.path().join("list")).probe_check("busy", async |gpu| {
        crate::readback::slow_download(&gpu)?
            .timeout(std::time::Duration::ZERO)
            .await
            .map(|_| false)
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
        list.iter().map(|it| (&*it.backend, it.vendor, it.device, &*it.driver)).collect();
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
