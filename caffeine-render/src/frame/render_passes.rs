//! A list of pass factories, from which several renderers get the same custom passes.

use std::{fmt, sync::Arc};

use caffeine_ecs::ChangeSet;

use super::{
    pass::RenderPass,
    pass_list::{PassEntry, WatchComponents},
    scene_renderer::SceneRenderer,
};
use crate::gpu::device::RenderDevice;

/// The factories of a game's custom passes. It needs no device, and is cheap to clone.
///
/// [`SceneRenderer::with_passes`] calls each factory once.
#[derive(Clone, Default)]
pub struct RenderPasses {
    factories: Vec<PassFactory>,
}

#[derive(Clone)]
struct PassFactory {
    type_name: &'static str,
    create: Arc<dyn Fn(&RenderDevice) -> PassEntry + Send + Sync>,
    watch_components: WatchComponents,
}

impl RenderPasses {
    /// Creates an empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns whether the list has no factories.
    pub fn is_empty(&self) -> bool {
        self.factories.is_empty()
    }

    /// Appends the factory `create`. The passes of one stage run in this order.
    pub fn add<P: RenderPass>(
        &mut self,
        create: impl Fn(&RenderDevice) -> P + Send + Sync + 'static,
    ) -> &mut Self {
        self.factories.push(PassFactory {
            type_name: std::any::type_name::<P>(),
            create: Arc::new(move |device| PassEntry::from_custom(create(device))),
            watch_components: P::watch_components,
        });
        self
    }

    /// Creates a change set for [`SceneRenderer::apply`] on a renderer with these passes.
    pub fn create_change_set(&self) -> ChangeSet {
        self.factories.iter().fold(SceneRenderer::change_set(), |changes, factory| {
            (factory.watch_components)(changes)
        })
    }

    pub(super) fn instantiate(&self, device: &RenderDevice) -> impl Iterator<Item = PassEntry> {
        self.factories.iter().map(move |factory| (factory.create)(device))
    }
}

impl fmt::Debug for RenderPasses {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_list()
            .entries(self.factories.iter().map(|factory| factory.type_name))
            .finish()
    }
}
