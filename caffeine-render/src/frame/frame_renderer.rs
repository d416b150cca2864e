//! Runs the passes of a frame: chooses the attachments, and groups the stages of each view into as
//! few wgpu render passes as possible.

use caffeine_ecs::profile;

use super::{
    attachments::{Attachments, HDR_FORMAT, PassAttachments},
    context::{FrameContext, FrameInfo, MeshContent},
    pass::RenderStage,
    pass_list::{PassEntry, PassList},
};
use crate::{
    camera::{
        frame_views::{Space, ViewState},
        settings::FrameSettings,
    },
    draw2d::sprite::QuadRenderer,
    gpu::{
        device::RenderDevice, error::RenderError, pipeline::PassFormat, stats::DrawStats,
        target::RenderTarget,
    },
};

/// The passes of a renderer and the textures that they draw into.
pub(super) struct FrameRenderer {
    device: RenderDevice,
    pub(super) passes: PassList,
    attachments: Attachments,
}

/// The target, views and content of one frame.
pub(super) struct FrameInputs<'a> {
    pub(super) target: &'a RenderTarget,
    pub(super) settings: &'a FrameSettings,
    /// If false, the frame is drawn over the target's contents. That excludes multisampling and HDR.
    pub(super) clears_target: bool,
    pub(super) views: &'a [ViewState],
    pub(super) quads: &'a mut QuadRenderer,
    pub(super) meshes: Option<MeshContent<'a>>,
}

impl FrameRenderer {
    pub(super) fn new(device: &RenderDevice, entries: Vec<PassEntry>) -> Self {
        let mut passes = PassList::default();
        for entry in entries {
            passes.insert(entry);
        }
        Self { device: device.clone(), passes, attachments: Attachments::default() }
    }

    pub(super) fn get_attachment_bytes(&self) -> u64 {
        self.attachments.count_bytes()
    }

    pub(super) fn draw(&mut self, inputs: FrameInputs) -> Result<DrawStats, RenderError> {
        let FrameInputs { target, settings, clears_target, views, quads, mut meshes } = inputs;
        let info = FrameInfo {
            settings,
            target_size: target.size(),
            view_count: views.len(),
            has_meshes: meshes.is_some(),
        };
        self.passes.update_activity(&info);
        let format = self.select_geometry_format(target, &info);
        self.attachments.update(&self.device, format, info.target_size);
        let has_custom_transparent_pass = self
            .passes
            .iter_active()
            .any(|entry| entry.is_custom && entry.stage == RenderStage::Transparent);
        quads.begin_frame();

        let mut clear = clears_target.then(|| settings.background.to_premultiplied_linear());
        let mut stats = DrawStats::default();
        for (view_index, view_state) in views.iter().enumerate() {
            let mut context = FrameContext {
                device: &self.device,
                info,
                view_index,
                view_state: *view_state,
                views: view_state.compute_frame_views(info.target_size),
                format,
                scene_color: None,
                stats,
                has_custom_transparent_pass,
                quads: &mut *quads,
                meshes: meshes.as_mut().map(|meshes| MeshContent {
                    scene: &mut *meshes.scene,
                    forward: &mut *meshes.forward,
                }),
            };
            // Buffer writes take effect at submission, so each view needs its own.
            submit_commands(&self.device, |encoder| {
                draw_view(
                    &mut self.passes.entries,
                    &self.attachments,
                    target,
                    clear.take(),
                    &mut context,
                    encoder,
                )
            })?;
            stats = context.stats;
        }
        if views.is_empty() {
            submit_commands(&self.device, |encoder| {
                PassAttachments::from_color(target.view(), clear).begin_pass(encoder);
                Ok(())
            })?;
        }
        self.device.check().map(|()| stats)
    }

    /// Returns the cheapest format of the geometry stages that suits the active passes.
    fn select_geometry_format(&self, target: &RenderTarget, info: &FrameInfo) -> PassFormat {
        let has_depth = self.passes.iter_active().any(|entry| entry.pass.needs_depth());
        let is_hdr = self.passes.iter_active().any(|entry| entry.stage == RenderStage::Post);
        let color = if is_hdr { HDR_FORMAT } else { target.texture().format() };
        let is_multisampled = has_depth
            && info.settings.samples > 1
            && color
                .guaranteed_format_features(self.device.wgpu().features())
                .flags
                .contains(wgpu::TextureFormatFeatureFlags::MULTISAMPLE_RESOLVE);
        PassFormat {
            color: Some(color),
            samples: if is_multisampled { FrameSettings::MULTISAMPLES } else { 1 },
            has_depth,
            is_hdr,
            has_tone_map_mask: is_hdr && info.allows_tone_map_mask(),
        }
    }
}

fn submit_commands(
    device: &RenderDevice,
    record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<(), RenderError>,
) -> Result<(), RenderError> {
    let mut encoder = device.wgpu().create_command_encoder(&Default::default());
    record(&mut encoder)?;
    let _scope = profile::scope("Submit");
    device.queue().submit([encoder.finish()]);
    Ok(())
}

/// Runs every stage for one view. `clear` is the colour that `target` is cleared to, if any.
fn draw_view<'a>(
    entries: &mut [PassEntry],
    attachments: &'a Attachments,
    target: &RenderTarget,
    clear: Option<[f32; 4]>,
    context: &mut FrameContext<'a>,
    encoder: &mut wgpu::CommandEncoder,
) -> Result<(), RenderError> {
    let [Some(first), Some(second)] = &attachments.hdr else {
        let shared =
            attachments.get_geometry_attachments(target.view(), clear, !context.is_last_view());
        return run_passes(entries, shared, context, encoder);
    };
    let (geometry, rest) =
        entries.split_at_mut(entries.partition_point(|entry| entry.stage < RenderStage::Post));
    let (post, output) =
        rest.split_at_mut(rest.partition_point(|entry| entry.stage == RenderStage::Post));

    let mut background = context.settings().background.to_premultiplied_linear();
    if context.format.has_tone_map_mask {
        background[3] = 0.0;
    }
    run_passes(
        geometry,
        attachments.get_geometry_attachments(first, Some(background), false),
        context,
        encoder,
    )?;

    context.format = PassFormat { samples: 1, has_depth: false, ..context.format };
    let mut source = first;
    let mut destination = second;
    for entry in post.iter_mut().filter(|entry| entry.is_active) {
        context.scene_color = Some(source);
        run_passes(
            std::slice::from_mut(entry),
            PassAttachments::from_color(destination, Some(background)),
            context,
            encoder,
        )?;
        std::mem::swap(&mut source, &mut destination);
    }

    context.scene_color = Some(source);
    context.format = PassFormat::new(Some(target.texture().format()));
    run_passes(output, PassAttachments::from_color(target.view(), clear), context, encoder)
}

/// Prepares the active `entries`, and then records them into one wgpu render pass.
fn run_passes(
    entries: &mut [PassEntry],
    attachments: PassAttachments,
    context: &mut FrameContext,
    encoder: &mut wgpu::CommandEncoder,
) -> Result<(), RenderError> {
    for entry in entries.iter_mut().filter(|entry| entry.is_active) {
        let _scope = profile::scope(entry.pass.name());
        entry.pass.prepare(context, encoder)?;
    }
    let mut pass = attachments.begin_pass(encoder);
    for entry in
        entries.iter_mut().filter(|entry| entry.is_active && entry.stage != RenderStage::Shadows)
    {
        let _scope = profile::scope(entry.pass.name());
        let space =
            if entry.pass.is_clipped_to_viewport() { Space::World } else { Space::Letterbox };
        if context.views.view(space).set_scissor(&mut pass, context.target_size()) {
            entry.pass.record(context, &mut pass);
        }
    }
    Ok(())
}
