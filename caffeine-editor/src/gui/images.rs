//! Registers textures with the ImGui renderer, and frees them when their handles are dropped.

use std::sync::{Arc, Weak};

use caffeine_render::{Image, RenderDevice};
use imgui::TextureId;
use imgui_wgpu::{RawTextureConfig, Renderer, Texture};
use wgpu::util::DeviceExt;

/// The textures that panels have registered with an ImGui renderer. Each is freed after its last
/// handle is dropped.
pub struct UiImages {
    device: RenderDevice,
    /// The view format that displays an sRGB image without changing its colours.
    format: wgpu::TextureFormat,
    textures: Vec<(TextureId, Weak<()>)>,
}

/// A handle that keeps a texture registered with ImGui.
#[derive(Clone, Debug)]
pub(crate) struct UiImage {
    pub(crate) id: TextureId,
    _alive: Arc<()>,
}

impl UiImages {
    /// Creates an empty set for an `imgui_wgpu::Renderer` that draws to `target_format`.
    pub fn new(device: &RenderDevice, target_format: wgpu::TextureFormat) -> Self {
        let format = if target_format.is_srgb() {
            wgpu::TextureFormat::Rgba8UnormSrgb
        } else {
            wgpu::TextureFormat::Rgba8Unorm
        };
        Self { device: device.clone(), format, textures: Vec::new() }
    }

    /// Frees the textures that have no handle. Call it only between frames, since draw lists may
    /// still refer to them.
    pub(super) fn free_dropped(&mut self, renderer: &mut Renderer) {
        for (id, _) in self.textures.extract_if(.., |(_, alive)| alive.strong_count() == 0) {
            renderer.textures.remove(id);
        }
    }

    pub(super) fn upload(&mut self, renderer: &mut Renderer, image: &Image) -> UiImage {
        let descriptor = wgpu::TextureDescriptor {
            label: Some("editor image"),
            size: wgpu::Extent3d {
                width: image.width(),
                height: image.height(),
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: self.format,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let gpu = self.device.wgpu();
        let texture = gpu.create_texture_with_data(
            self.device.queue(),
            &descriptor,
            Default::default(),
            image.bytes(),
        );
        self.register_texture(renderer, &texture)
    }

    pub(super) fn register_texture(
        &mut self,
        renderer: &mut Renderer,
        texture: &wgpu::Texture,
    ) -> UiImage {
        let usage = Some(wgpu::TextureUsages::TEXTURE_BINDING);
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            format: Some(self.format),
            usage,
            ..Default::default()
        });
        // The default nearest magnification keeps pixel art sharp.
        let sampler_desc =
            wgpu::SamplerDescriptor { min_filter: wgpu::FilterMode::Linear, ..Default::default() };
        let config = RawTextureConfig { label: None, sampler_desc };
        let gpu = self.device.wgpu();
        let size = texture.size();
        let texture = Texture::from_raw_parts(
            gpu,
            renderer,
            texture.clone().into(),
            view.into(),
            None,
            Some(&config),
            size,
        );
        let id = renderer.textures.insert(texture);
        let alive = Arc::new(());
        self.textures.push((id, Arc::downgrade(&alive)));
        UiImage { id, _alive: alive }
    }
}
