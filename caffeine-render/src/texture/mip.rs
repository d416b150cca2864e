//! One mip level of an RGBA8 texture, filled in parallel by rows.

use rayon::prelude::*;

use crate::gpu::device::RenderDevice;

/// The minimum texel count of a parallel task.
const TEXELS_PER_TASK: usize = 1 << 16;

/// One mip level of a texture.
#[derive(Clone)]
pub(crate) struct MipLevel {
    pub(crate) size: [u32; 2],
    pub(crate) texels: Vec<[u8; 4]>,
}

impl MipLevel {
    pub(crate) fn from_rows(
        size: [u32; 2],
        fill_row: impl Fn(usize, &mut [[u8; 4]]) + Sync,
    ) -> Self {
        let [width, height] = size.map(|side| side as usize);
        let mut texels = vec![[0; 4]; width * height];
        let rows = texels.par_chunks_mut(width).with_min_len(TEXELS_PER_TASK.div_ceil(width));
        rows.enumerate().for_each(|(y, row)| fill_row(y, row));
        Self { size, texels }
    }
}

impl RenderDevice {
    pub(crate) fn write_mip_level(
        &self,
        destination: wgpu::TexelCopyTextureInfo,
        level: &MipLevel,
    ) {
        let [width, height] = level.size;
        self.queue().write_texture(
            destination,
            level.texels.as_flattened(),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(width * 4), ..Default::default() },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }
}
