//! The built-in passes. Those that draw the same content share its state through the context.

use super::{
    context::{FrameContext, FrameInfo, MeshContent},
    pass::{RenderPass, RenderStage},
    pass_list::PassEntry,
};
use crate::{
    camera::frame_views::Space, draw2d::sprite::SpriteOutput, gpu::error::RenderError,
    overlay::ground_grid::GroundGrid, post::tone_mapper::ToneMapper,
};

/// Returns the passes of a `BatchRenderer`.
pub(super) fn create_2d_passes() -> Vec<PassEntry> {
    vec![
        PassEntry::from_builtin(SpritePass),
        PassEntry::from_builtin(HudPass),
        PassEntry::from_builtin(LetterboxPass),
    ]
}

/// Returns the passes of a `SceneRenderer`. Those of one stage run in this order.
pub(super) fn create_scene_passes() -> Vec<PassEntry> {
    let mut entries = create_2d_passes();
    entries.extend([
        PassEntry::from_builtin(ShadowPass),
        PassEntry::from_builtin(OpaqueMeshPass),
        PassEntry::from_builtin(GroundGridPass(None)),
        PassEntry::from_builtin(SpriteDepthPass),
        PassEntry::from_builtin(BlendedMeshPass),
        PassEntry::from_builtin(ToneMapPass(None)),
    ]);
    entries
}

/// Selects the lights of the view, and redraws their outdated shadow maps.
struct ShadowPass;

impl RenderPass for ShadowPass {
    fn name(&self) -> &'static str {
        "Shadows"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Shadows
    }

    fn is_active(&self, frame: &FrameInfo) -> bool {
        frame.has_meshes
    }

    fn prepare(
        &mut self,
        context: &mut FrameContext,
        _: &mut wgpu::CommandEncoder,
    ) -> Result<(), RenderError> {
        let FrameContext { meshes, views, info, stats, .. } = context;
        let Some(MeshContent { scene, forward }) = meshes else { return Ok(()) };
        forward.prepare_lighting(
            scene,
            views.view(Space::World),
            info.settings,
            info.target_size,
            stats,
        )
    }
}

/// Culls all meshes, and draws the opaque and cutout ones.
struct OpaqueMeshPass;

impl RenderPass for OpaqueMeshPass {
    fn name(&self) -> &'static str {
        "Opaque meshes"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Opaque
    }

    fn is_active(&self, frame: &FrameInfo) -> bool {
        frame.has_meshes
    }

    fn prepare(
        &mut self,
        context: &mut FrameContext,
        _: &mut wgpu::CommandEncoder,
    ) -> Result<(), RenderError> {
        if let Some(MeshContent { scene, forward }) = &mut context.meshes {
            forward.prepare_draw_list(scene, context.views.view(Space::World), &mut context.stats);
        }
        Ok(())
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        record_meshes(context, pass, false);
    }
}

/// Draws the editor's grid. Its GPU objects are created on first use.
struct GroundGridPass(Option<GroundGrid>);

impl RenderPass for GroundGridPass {
    fn name(&self) -> &'static str {
        "Ground grid"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Opaque
    }

    fn is_active(&self, frame: &FrameInfo) -> bool {
        frame.settings.ground_grid
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        let grid = self.0.get_or_insert_with(|| GroundGrid::new(context.device));
        grid.record_draw(pass, context.format, context.world_view(), context.target_size());
        context.stats.draw_calls += 1;
    }
}

/// Prepares the quads of every space, and draws those of the world.
struct SpritePass;

impl RenderPass for SpritePass {
    fn name(&self) -> &'static str {
        "Sprites"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Sprites
    }

    fn prepare(
        &mut self,
        context: &mut FrameContext,
        _: &mut wgpu::CommandEncoder,
    ) -> Result<(), RenderError> {
        let is_last_view = context.is_last_view();
        context.quads.prepare(&context.view_state, &context.views, is_last_view, &mut context.stats)
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        record_quads(context, pass, Space::World, SpriteOutput::Color);
    }
}

/// Writes the depth of the world's sprites, so that they hide transparent geometry behind them.
struct SpriteDepthPass;

impl RenderPass for SpriteDepthPass {
    fn name(&self) -> &'static str {
        "Sprite depth"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Transparent
    }

    fn needs_depth(&self) -> bool {
        false
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        let has_blended_meshes =
            context.meshes.as_ref().is_some_and(|meshes| meshes.forward.has_blended());
        if context.format.has_depth && (has_blended_meshes || context.has_custom_transparent_pass) {
            record_quads(context, pass, Space::World, SpriteOutput::Depth);
        }
    }
}

struct BlendedMeshPass;

impl RenderPass for BlendedMeshPass {
    fn name(&self) -> &'static str {
        "Blended meshes"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Transparent
    }

    fn is_active(&self, frame: &FrameInfo) -> bool {
        frame.has_meshes
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        record_meshes(context, pass, true);
    }
}

/// Writes the HDR scene colour to the output. Its GPU objects are created on first use.
struct ToneMapPass(Option<ToneMapper>);

impl RenderPass for ToneMapPass {
    fn name(&self) -> &'static str {
        "Tone map"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::ToneMap
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        let Some(scene_color) = context.scene_color else { return };
        let tone_mapper = self.0.get_or_insert_with(|| ToneMapper::new(context.device));
        let has_mask = context.info.allows_tone_map_mask();
        tone_mapper.record_draw(
            pass,
            context.format,
            scene_color,
            context.settings().tone_mapping,
            has_mask,
        );
        context.stats.draw_calls += 1;
    }
}

struct HudPass;

impl RenderPass for HudPass {
    fn name(&self) -> &'static str {
        "HUD"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Ui
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        record_quads(context, pass, Space::Hud, SpriteOutput::Color);
    }
}

struct LetterboxPass;

impl RenderPass for LetterboxPass {
    fn name(&self) -> &'static str {
        "Letterbox"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Ui
    }

    fn is_clipped_to_viewport(&self) -> bool {
        false
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        if context.is_last_view() {
            record_quads(context, pass, Space::Letterbox, SpriteOutput::Color);
        }
    }
}

fn record_meshes(context: &mut FrameContext, pass: &mut wgpu::RenderPass, is_blended: bool) {
    if let Some(MeshContent { scene, forward }) = &mut context.meshes {
        forward.record_draws(scene, pass, context.format, is_blended, &mut context.stats);
    }
}

fn record_quads(
    context: &mut FrameContext,
    pass: &mut wgpu::RenderPass,
    space: Space,
    output: SpriteOutput,
) {
    context.stats.draw_calls += context.quads.record_draws(pass, context.format, space, output);
}
