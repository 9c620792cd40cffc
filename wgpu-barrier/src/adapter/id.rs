//! What tells one adapter and driver from another.

/// An adapter with one version of its driver. An update makes it another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct AdapterId {
    /// wgpu's name for the back end, such as `vulkan`.
    pub backend: String,
    /// The vendor's id.
    pub vendor: u32,
    /// The device's id.
    pub device: u32,
    /// The driver and its version. A browser and Metal hide those, so there it is the adapter's
    /// description, then ` on `, then the browser's or the system's version.
    pub driver: String,
}

/// This comes between an adapter's description and the platform's.
const ON: &str = " on ";

impl From<&wgpu::AdapterInfo> for AdapterId {
    fn from(info: &wgpu::AdapterInfo) -> Self {
        let mut driver = format!("{} {}", info.driver, info.driver_info);
        if driver.trim().is_empty() {
            // The driver comes with the platform. A browser hides even the vendor, but the sizes of
            // subgroups tell most vendors apart.
            let wgpu::AdapterInfo {
                name, device_type, subgroup_min_size, subgroup_max_size, ..
            } = info;
            driver = format!(
                "{name} {device_type:?}{ON}{} with subgroups of {subgroup_min_size} to {subgroup_max_size}",
                platform()
            );
        }
        Self {
            backend: info.backend.to_str().into(),
            vendor: info.vendor,
            device: info.device,
            driver: driver.split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }
}

impl AdapterId {
    /// Whether a blocklist's entry with this id stands for `adapter`. One that names no platform
    /// stands for the adapter on every platform, and one that names no driver for every driver.
    pub(super) fn covers(&self, adapter: &Self) -> bool {
        let listed = self.driver.to_lowercase();
        let driver = adapter.driver.to_lowercase();
        let rest = driver.strip_prefix(&listed);
        self.backend == adapter.backend
            && self.vendor == adapter.vendor
            && self.device == adapter.device
            && rest.is_some_and(|rest| listed.is_empty() || rest.is_empty() || rest.starts_with(ON))
    }
}

impl std::fmt::Display for AdapterId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:04x}:{:04x} {}", self.backend, self.vendor, self.device, self.driver)
    }
}

/// The browser's user agent.
#[cfg(target_family = "wasm")]
fn platform() -> String {
    // Pages and workers have different types of navigator.
    let property = |of: &wasm_bindgen::JsValue, name: &str| js_sys::Reflect::get(of, &name.into());
    let navigator = property(&js_sys::global(), "navigator");
    let agent = navigator.and_then(|navigator| property(&navigator, "userAgent"));
    agent.ok().and_then(|agent| agent.as_string()).unwrap_or_else(|| "a browser".into())
}

/// The kernel's name and release, which an update of macOS or iOS changes.
#[cfg(unix)]
fn platform() -> String {
    // SAFETY: the struct is arrays of characters, for which zeros are valid. `uname` fills it with
    // strings that end in a zero, or leaves it as it is.
    unsafe {
        let mut system: libc::utsname = std::mem::zeroed();
        libc::uname(&raw mut system);
        let name = std::ffi::CStr::from_ptr(system.sysname.as_ptr());
        let release = std::ffi::CStr::from_ptr(system.release.as_ptr());
        format!("{} {}", name.to_string_lossy(), release.to_string_lossy())
    }
}

/// Every back end of Windows names its driver, so this is seldom needed.
#[cfg(not(any(unix, target_family = "wasm")))]
fn platform() -> String {
    std::env::consts::OS.into()
}
