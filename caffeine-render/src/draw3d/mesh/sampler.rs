//! How a material's textures are wrapped and filtered.

use caffeine_ecs::Field;

/// How a texture is wrapped and filtered.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextureSampler {
    /// What is drawn to the left and right of the image.
    pub wrap_u: TextureWrap,
    /// What is drawn above and below the image.
    pub wrap_v: TextureWrap,
    /// The filter where a texel is larger than a pixel. Nearest keeps pixel art sharp.
    pub mag_filter: TextureFilter,
    /// The filter where a texel is smaller than a pixel.
    pub min_filter: TextureFilter,
    /// How mip levels are selected. Without them, a distant texture shimmers.
    pub mip_filter: MipFilter,
}

/// How texture coordinates outside 0 to 1 are treated.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TextureWrap {
    /// The image is tiled.
    #[default]
    Repeat,
    /// The texels at the edge are extended.
    Clamp,
    /// The image is tiled, and every second copy is mirrored.
    Mirror,
}

/// How the texels of one mip level are interpolated.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TextureFilter {
    /// The four nearest texels are blended.
    #[default]
    Linear,
    /// The nearest texel is used.
    Nearest,
}

/// How mip levels are selected.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MipFilter {
    /// The two nearest levels are blended.
    #[default]
    Linear,
    /// The nearest level is used.
    Nearest,
    /// Only the full-size image is used.
    Off,
}

impl TextureSampler {
    pub(super) fn create_gpu_sampler(self, device: &wgpu::Device) -> wgpu::Sampler {
        let to_address_mode = |wrap| match wrap {
            TextureWrap::Repeat => wgpu::AddressMode::Repeat,
            TextureWrap::Clamp => wgpu::AddressMode::ClampToEdge,
            TextureWrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        };
        let to_filter_mode = |filter| match filter {
            TextureFilter::Linear => wgpu::FilterMode::Linear,
            TextureFilter::Nearest => wgpu::FilterMode::Nearest,
        };
        let is_trilinear = self.mag_filter == TextureFilter::Linear
            && self.min_filter == TextureFilter::Linear
            && self.mip_filter == MipFilter::Linear;
        // On a software adapter, anisotropic filtering would double the frame time.
        let is_software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: to_address_mode(self.wrap_u),
            address_mode_v: to_address_mode(self.wrap_v),
            mag_filter: to_filter_mode(self.mag_filter),
            min_filter: to_filter_mode(self.min_filter),
            mipmap_filter: match self.mip_filter {
                MipFilter::Linear => wgpu::MipmapFilterMode::Linear,
                MipFilter::Nearest | MipFilter::Off => wgpu::MipmapFilterMode::Nearest,
            },
            // 0.25 rounds to level 0. A clamp of 0 would also disable `min_filter`.
            lod_max_clamp: if self.mip_filter == MipFilter::Off { 0.25 } else { 32.0 },
            anisotropy_clamp: if is_trilinear && !is_software { 8 } else { 1 },
            ..Default::default()
        })
    }
}
