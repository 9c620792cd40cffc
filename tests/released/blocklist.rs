//! The probe, the blocklist and its stores.

use std::io;
use std::sync::{Arc, Mutex};

use wgpu_barrier::{
    AdapterId, Blocklist, BlocklistStore, Context, ContextBuilder, Error, FileStore, Outcome,
    Verdict,
};

use crate::Test;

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

fn avoids(builder: ContextBuilder, adapter: &AdapterId) -> bool {
    match builder.probe(false).blocking() {
        Ok(gpu) => AdapterId::from(&gpu.adapter_info()) != *adapter,
        Err(Error::AllAdaptersBlocked { adapters, .. }) => !adapters.is_empty(),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn a_sound_adapter_passes_and_its_verdict_is_serialised() -> Test {
    let gpu = pollster::block_on(Context::new())?;
    let verdict = pollster::block_on(gpu.verdict().unwrap());
    assert_eq!(verdict.outcome, Outcome::Passed);
    assert_eq!(gpu.verdict().unwrap().get(), Some(verdict));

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
fn a_failed_check_blocks_the_adapter_through_each_kind_of_store() -> Test {
    let store = InMemory::default();
    let builder = Context::builder().blocklist_store(store.clone());
    let gpu = builder.clone().probe_check("rigged", async |_gpu| Ok(false)).blocking()?;
    let Verdict { adapter, outcome, store_error, .. } = gpu.verdict().unwrap().wait();
    assert!(matches!(outcome, Outcome::Failed { check } if check == "rigged"));
    assert_eq!(store_error, None);
    assert!(avoids(builder, &adapter));

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("blocklist");
    std::fs::write(&path, store.load()?)?;
    assert!(avoids(Context::builder().blocklist_store(FileStore::new(path)), &adapter));
    let shipped = Blocklist::from_iter([adapter.clone()]);
    assert!(avoids(Context::builder().blocklist(shipped), &adapter));
    Ok(())
}

#[test]
fn a_stored_blocklist_opens_whole() -> Test {
    let list: Blocklist = std::fs::read_to_string("fixtures/blocklist-v1.txt")?.parse()?;
    let [metal, vulkan] = Vec::from_iter(list.iter())[..] else { panic!("{list}") };
    assert_eq!(metal.driver, "Example M1 IntegratedGpu");
    let AdapterId { backend, vendor, device, driver, .. } = vulkan;
    assert_eq!(
        (&**backend, *vendor, *device, &**driver),
        ("vulkan", 0x1234, 0xab, "Example 1.2.3")
    );
    assert!(list.contains(vulkan));
    assert_eq!(list.to_string().parse(), Ok(list));
    Ok(())
}
