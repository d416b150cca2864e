//! The trait that every built-in and custom pass implements, and the stages that order them.

use std::any::Any;

use caffeine_ecs::{ChangeSet, Slot};
use caffeine_math::Affine;

use super::context::{FrameContext, FrameInfo};
use crate::gpu::error::RenderError;

/// A step of a frame. For each view, the stages run in declaration order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RenderStage {
    /// Offscreen work, such as shadow maps. Its passes draw in [`RenderPass::prepare`], and their
    /// `record` is not called.
    Shadows,
    /// Geometry that writes depth, and the ground grid.
    Opaque,
    /// Sprites, tiles and text in the world.
    Sprites,
    /// Blended geometry.
    Transparent,
    /// Effects that read the HDR [scene colour](FrameContext::scene_color) and write a new one.
    Post,
    /// Converts the HDR scene colour to the output. It runs only after a post pass.
    ToneMap,
    /// The HUD and the letterbox bars, which post passes do not affect.
    Ui,
}

/// One step of drawing a view. Add one with [`SceneRenderer::add_pass`](crate::SceneRenderer::add_pass)
/// or [`RenderPasses::add`](crate::RenderPasses::add).
///
/// Each view is submitted separately, so a pass can rewrite one uniform buffer for every view.
pub trait RenderPass: Any + Send + Sync {
    /// Returns the name of the pass's [profiling scope](caffeine_ecs::profile::scope).
    fn name(&self) -> &'static str;

    /// Returns the stage. It is read once, when the pass is added.
    fn stage(&self) -> RenderStage;

    /// Adds the component types that [`apply`](Self::apply) needs to `changes`. It takes no `self`,
    /// so that a thread without a device can create the change set.
    fn watch_components(changes: ChangeSet) -> ChangeSet
    where
        Self: Sized,
    {
        changes
    }

    /// Receives each change set, including those of interpolated poses, even while inactive.
    fn apply(&mut self, _changes: &ChangeSet) {}

    /// Returns the last pose applied to the entity in `slot`, if this pass draws it. An
    /// [`Interpolator`](caffeine_ecs::Interpolator) starts from that pose.
    fn pose(&self, _slot: Slot) -> Option<Affine> {
        None
    }

    /// Returns whether the pass runs in this frame. An inactive pass causes no allocation.
    fn is_active(&self, _frame: &FrameInfo) -> bool {
        true
    }

    /// Returns whether the geometry stages need a depth buffer and multisampling while this pass is
    /// active. By default, opaque and transparent passes do.
    fn needs_depth(&self) -> bool {
        matches!(self.stage(), RenderStage::Opaque | RenderStage::Transparent)
    }

    /// Returns whether the scissor rectangle of [`record`](Self::record) is the view's viewport,
    /// which is the default, instead of the whole target.
    fn is_clipped_to_viewport(&self) -> bool {
        true
    }

    /// Uploads data for one view, and records any compute or offscreen work into `encoder`. An
    /// error ends the frame.
    fn prepare(
        &mut self,
        _context: &mut FrameContext,
        _encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), RenderError> {
        Ok(())
    }

    /// Records the draw calls of one view into `pass`, whose attachments have the context's
    /// [`format`](FrameContext::format). A post pass must write every pixel of the viewport.
    ///
    /// Other passes share `pass`, so set every pipeline and binding, and restore the wgpu viewport
    /// after changing it.
    fn record(&mut self, _context: &mut FrameContext, _pass: &mut wgpu::RenderPass) {}
}
