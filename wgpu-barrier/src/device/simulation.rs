//! Has one device act as another, so that the project's own tests reach what only that one does.

use std::ops::Range;

use wgpu_barrier_shader::edit::Arithmetic;

use super::Device;

/// What a device is to pretend. This is for the project's own tests, and no part of the API.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Simulation {
    /// What the library is to take for its back end.
    pub backend: Option<wgpu::Backend>,
    /// What it is to make of floats. This takes effect only if the back end is not Vulkan.
    pub arithmetic: Option<Arithmetic>,
    /// The parts that do not run, of each submission that has a pass labelled `doomed`. The passes are
    /// 1, 3, 5 and so on, and the transfers lie between them.
    pub aborted_parts: Range<usize>,
    /// What to give for `max_compute_workgroups_per_dimension`.
    pub most_workgroups: Option<u32>,
    /// Whether the sanitizer is to check what a kernel allows, if it checks everything else.
    pub ignores_allow: bool,
}

/// Where the commands of aborted parts go.
pub(crate) struct Aborted {
    pub(crate) parts: Range<usize>,
    pub(crate) encoder: wgpu::CommandEncoder,
}

impl Device {
    pub(crate) fn simulate(mut self, simulation: Simulation) -> Self {
        self.backend = simulation.backend.unwrap_or(self.backend);
        if let Some(most) = simulation.most_workgroups {
            self.limits.max_compute_workgroups_per_dimension = most;
        }
        Self { simulation, ..self }
    }

    pub(crate) fn aborted<'a>(&self, mut labels: impl Iterator<Item = &'a str>) -> Option<Aborted> {
        labels.any(|label| label == "doomed").then(|| Aborted {
            parts: self.simulation.aborted_parts.clone(),
            encoder: self.raw.create_command_encoder(&Default::default()),
        })
    }
}
