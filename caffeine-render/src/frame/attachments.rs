//! The depth, multisampled and HDR textures of a frame. Each exists only while frames need it.

use crate::gpu::{
    device::RenderDevice,
    pipeline::{self, PassFormat},
};

/// The colour format of the geometry and post stages while a post pass is active.
pub(super) const HDR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

#[derive(Default)]
pub(super) struct Attachments {
    pub(super) depth: Option<wgpu::TextureView>,
    pub(super) multisampled: Option<wgpu::TextureView>,
    /// Geometry is drawn or resolved into the first. Post passes then alternate between the two.
    pub(super) hdr: [Option<wgpu::TextureView>; 2],
}

impl Attachments {
    /// Creates the textures that geometry stages in `format` need, and frees the others.
    pub(super) fn update(
        &mut self,
        device: &RenderDevice,
        format: PassFormat,
        [width, height]: [u32; 2],
    ) {
        let update_texture = |view: &mut Option<wgpu::TextureView>,
                              required: Option<wgpu::TextureFormat>,
                              sample_count: u32,
                              usage: wgpu::TextureUsages| {
            view.take_if(|view| {
                let texture = view.texture();
                (Some(texture.format()), texture.sample_count(), texture.width(), texture.height())
                    != (required, sample_count, width, height)
            });
            if view.is_none()
                && let Some(required) = required
            {
                let descriptor = wgpu::TextureDescriptor {
                    sample_count,
                    ..pipeline::describe_texture_2d(
                        "attachment",
                        [width, height, 1],
                        required,
                        usage,
                    )
                };
                *view = Some(
                    device.wgpu().create_texture(&descriptor).create_view(&Default::default()),
                );
            }
        };
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        update_texture(
            &mut self.depth,
            format.has_depth.then_some(pipeline::DEPTH_FORMAT),
            format.samples,
            usage,
        );
        update_texture(
            &mut self.multisampled,
            format.color.filter(|_| format.samples > 1),
            format.samples,
            usage,
        );
        for view in &mut self.hdr {
            update_texture(
                view,
                format.is_hdr.then_some(HDR_FORMAT),
                1,
                usage | wgpu::TextureUsages::TEXTURE_BINDING,
            );
        }
    }

    pub(super) fn count_bytes(&self) -> u64 {
        let views = self.hdr.iter().chain([&self.depth, &self.multisampled]).flatten();
        let count_bytes = |texture: &wgpu::Texture| {
            texture.format().theoretical_memory_footprint(texture.size())
                * u64::from(texture.sample_count())
        };
        views.map(|view| count_bytes(view.texture())).sum()
    }

    /// Describes the pass of the geometry stages, which renders or resolves into `destination`.
    /// With `is_continued`, the next view loads the samples, and they are resolved after that.
    pub(super) fn get_geometry_attachments<'a>(
        &'a self,
        destination: &'a wgpu::TextureView,
        clear: Option<[f32; 4]>,
        is_continued: bool,
    ) -> PassAttachments<'a> {
        let mut color = pipeline::create_color_attachment(
            self.multisampled.as_ref().unwrap_or(destination),
            clear,
        );
        if self.multisampled.is_some() && !is_continued {
            color.resolve_target = Some(destination);
            color.ops.store = wgpu::StoreOp::Discard;
        }
        let depth = self
            .depth
            .as_ref()
            .map(|view| pipeline::create_depth_attachment(view, wgpu::StoreOp::Discard));
        PassAttachments { color, depth }
    }
}

/// The attachments of one wgpu render pass.
pub(super) struct PassAttachments<'a> {
    color: wgpu::RenderPassColorAttachment<'a>,
    depth: Option<wgpu::RenderPassDepthStencilAttachment<'a>>,
}

impl<'a> PassAttachments<'a> {
    pub(super) fn from_color(view: &'a wgpu::TextureView, clear: Option<[f32; 4]>) -> Self {
        Self { color: pipeline::create_color_attachment(view, clear), depth: None }
    }

    pub(super) fn begin_pass(self, encoder: &mut wgpu::CommandEncoder) -> wgpu::RenderPass<'_> {
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(self.color)],
            depth_stencil_attachment: self.depth,
            ..Default::default()
        })
    }
}
