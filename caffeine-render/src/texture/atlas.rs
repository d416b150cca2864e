//! Packs textures into the pages of one texture array, so that any number of them share a draw
//! call.

use caffeine_ecs::AssetId;
use etagere::{AllocId, AtlasAllocator, size2};
use foldhash::{HashMap, HashSet};

use super::{
    mip::MipLevel,
    sprite_texture::{
        AlphaMask, LowestMipCopy, MAX_MIP_LEVEL, SMALL_IMAGE_MAX_MIP_LEVEL, SpriteTexture,
    },
};
use crate::gpu::{
    device::RenderDevice,
    image::{Image, get_checkerboard_texel},
    pipeline,
};

const PAGE_SIZE: u32 = 2048;
/// The allocation granularity in texels: one texel of a small image's coarsest mip level.
const CELL_SIZE: u32 = 1 << SMALL_IMAGE_MAX_MIP_LEVEL;
/// The limit of the page field of a [`QuadStyle`](crate::QuadStyle).
const MAX_PAGES: u32 = 256;
const PLACEHOLDER_SIZE: u32 = 32;

pub(crate) struct TextureAtlas {
    device: RenderDevice,
    /// The texture array, then one texture for each image that did not fit in it.
    pub(crate) sheets: Vec<Option<wgpu::Texture>>,
    /// Whether `sheets` changed since this was last reset.
    pub(crate) sheets_changed: bool,
    pages: Vec<AtlasAllocator>,
    /// `None` for a texture that failed to load.
    entries: HashMap<AssetId, Option<AtlasEntry>>,
    /// The placeholders for no texture, a pending texture and a missing texture, in that order.
    placeholders: Vec<AtlasEntry>,
    /// Textures that sprites use and that have no entry.
    pub(crate) requested: HashSet<AssetId>,
}

/// The location and metadata of a texture in the atlas.
pub(crate) struct AtlasEntry {
    pub(crate) sheet: u32,
    pub(crate) page: u32,
    /// In the sheet's texels, as is `padded_size`.
    pub(crate) origin: [u32; 2],
    pub(crate) padded_size: [u32; 2],
    /// The image's size without padding.
    pub(crate) size: [u32; 2],
    /// The number of finest mip levels that were skipped because they exceed the adapter's size
    /// limit.
    pub(crate) skipped_levels: u32,
    pub(crate) max_mip_level: u32,
    pub(crate) alpha_mask: AlphaMask,
    pub(crate) lowest_mip_copy: LowestMipCopy,
    allocation: Option<AllocId>,
}

impl TextureAtlas {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        let mut atlas = Self {
            device: device.clone(),
            sheets: vec![Some(create_sheet(device, [PAGE_SIZE; 2], 1, MAX_MIP_LEVEL))],
            sheets_changed: true,
            pages: Vec::new(),
            entries: HashMap::default(),
            placeholders: Vec::new(),
            requested: HashSet::default(),
        };
        let patterns: [fn(u32, u32) -> [u8; 4]; 3] =
            [|_, _| [255; 4], |_, _| [128, 128, 128, 64], get_checkerboard_texel];
        let images = patterns
            .into_iter()
            .flat_map(|pattern| Image::from_fn(PLACEHOLDER_SIZE, PLACEHOLDER_SIZE, pattern));
        atlas.placeholders =
            images.map(|image| atlas.upload_texture(&SpriteTexture::new(&image))).collect();
        atlas
    }

    pub(crate) fn get(&self, texture: AssetId) -> Option<&AtlasEntry> {
        self.entries.get(&texture)?.as_ref()
    }

    /// Like [`resolve`](Self::resolve), but does not add `texture` to `requested`.
    pub(crate) fn get_or_placeholder(
        &self,
        texture: Option<AssetId>,
    ) -> Result<&AtlasEntry, &AtlasEntry> {
        let entry = self.entries.get(&texture.ok_or(&self.placeholders[0])?);
        entry.ok_or(&self.placeholders[1])?.as_ref().ok_or(self.missing_placeholder())
    }

    /// Returns the entry of `texture`, or its placeholder as `Err`. An unknown id is added to
    /// `requested`.
    #[inline]
    pub(crate) fn resolve(&mut self, texture: Option<AssetId>) -> Result<&AtlasEntry, &AtlasEntry> {
        let Some(id) = texture else { return Err(&self.placeholders[0]) };
        match self.entries.get(&id) {
            Some(entry) => entry.as_ref().ok_or(&self.placeholders[2]),
            None => {
                self.requested.insert(id);
                Err(&self.placeholders[1])
            }
        }
    }

    /// Returns the placeholder for a missing texture.
    pub(crate) fn missing_placeholder(&self) -> &AtlasEntry {
        &self.placeholders[2]
    }

    /// Stores a generated image, without mip levels, until it is [freed](Self::free).
    pub(crate) fn add_image(&mut self, image: MipLevel) -> AtlasEntry {
        self.upload_texture(&SpriteTexture::from_level(image))
    }

    /// Stores a texture, or records that it is missing.
    pub(crate) fn set(&mut self, id: AssetId, texture: Option<&SpriteTexture>) {
        self.remove(id);
        let entry = texture.map(|texture| self.upload_texture(texture));
        self.entries.insert(id, entry);
        self.requested.remove(&id);
    }

    pub(crate) fn remove(&mut self, id: AssetId) {
        if let Some(entry) = self.entries.remove(&id).flatten() {
            self.free(entry);
        }
    }

    pub(crate) fn free(&mut self, entry: AtlasEntry) {
        match entry.allocation {
            Some(allocation) => self.pages[entry.page as usize].deallocate(allocation),
            None => {
                self.sheets[entry.sheet as usize] = None;
                self.sheets_changed = true;
            }
        }
    }

    fn upload_texture(&mut self, texture: &SpriteTexture) -> AtlasEntry {
        let limit = self.device.wgpu().limits().max_texture_dimension_2d;
        let too_large =
            texture.levels.iter().take_while(|level| level.size[0].max(level.size[1]) > limit);
        let skipped_levels = too_large.count();
        let levels = &texture.levels[skipped_levels..];
        let padded_size = levels[0].size;
        let max_mip_level = levels.len() as u32 - 1;
        let (sheet, page, origin, allocation) = match self.allocate(padded_size, 1 << max_mip_level)
        {
            Some((page, origin, allocation)) => (0, page, origin, Some(allocation)),
            None => (self.add_sheet(padded_size, max_mip_level), 0, [0, 0], None),
        };
        for (level, mip_level) in levels.iter().zip(0..) {
            let Some(texture) = &self.sheets[sheet as usize] else { break };
            let [x, y] = origin.map(|side| side >> mip_level);
            let origin = wgpu::Origin3d { x, y, z: page };
            self.device.write_mip_level(
                wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() },
                level,
            );
        }
        AtlasEntry {
            sheet,
            page,
            origin,
            padded_size,
            size: texture.size,
            skipped_levels: skipped_levels as u32,
            max_mip_level,
            alpha_mask: texture.alpha_mask.clone(),
            lowest_mip_copy: texture.lowest_mip_copy.clone(),
            allocation,
        }
    }

    /// Allocates a region whose origin is a multiple of `alignment`, so that no mip texel is
    /// shared. Returns its page, origin and allocation id.
    fn allocate(&mut self, size: [u32; 2], alignment: u32) -> Option<(u32, [u32; 2], AllocId)> {
        if size[0].max(size[1]) > PAGE_SIZE {
            return None;
        }
        let alignment_padding = alignment.saturating_sub(CELL_SIZE);
        let [width, height] =
            size.map(|side| (side + alignment_padding).min(PAGE_SIZE).div_ceil(CELL_SIZE) as i32);
        // Newer pages are emptier.
        let mut pages = self.pages.iter_mut().enumerate().rev();
        let found =
            pages.find_map(|(index, page)| Some((index, page.allocate(size2(width, height))?)));
        let (page, allocation) = match found {
            Some(found) => found,
            None => (self.pages.len(), self.add_page()?.allocate(size2(width, height))?),
        };
        let corner = allocation.rectangle.min.to_array();
        Some((
            page as u32,
            corner.map(|cells| (cells as u32 * CELL_SIZE).next_multiple_of(alignment)),
            allocation.id,
        ))
    }

    fn add_page(&mut self) -> Option<&mut AtlasAllocator> {
        let old = self.sheets[0].clone()?;
        let layers = old.depth_or_array_layers();
        if self.pages.len() as u32 == layers {
            let limit = self.device.wgpu().limits().max_texture_array_layers.min(MAX_PAGES);
            let new_layer_count = Some((layers + layers.div_ceil(2)).min(limit))
                .filter(|&new_layer_count| new_layer_count > layers)?;
            let new = create_sheet(&self.device, [PAGE_SIZE; 2], new_layer_count, MAX_MIP_LEVEL);
            let mut encoder = self.device.wgpu().create_command_encoder(&Default::default());
            for mip_level in 0..=MAX_MIP_LEVEL {
                encoder.copy_texture_to_texture(
                    wgpu::TexelCopyTextureInfo { mip_level, ..old.as_image_copy() },
                    wgpu::TexelCopyTextureInfo { mip_level, ..new.as_image_copy() },
                    old.size().mip_level_size(mip_level, wgpu::TextureDimension::D2),
                );
            }
            self.device.queue().submit([encoder.finish()]);
            self.sheets[0] = Some(new);
            self.sheets_changed = true;
        }
        let cells = (PAGE_SIZE / CELL_SIZE) as i32;
        self.pages.push(AtlasAllocator::new(size2(cells, cells)));
        self.pages.last_mut()
    }

    fn add_sheet(&mut self, size: [u32; 2], max_mip_level: u32) -> u32 {
        let index = self.sheets.iter().position(Option::is_none).unwrap_or(self.sheets.len());
        self.sheets.resize(self.sheets.len().max(index + 1), None);
        self.sheets[index] = Some(create_sheet(&self.device, size, 1, max_mip_level));
        self.sheets_changed = true;
        index as u32
    }
}

fn create_sheet(
    device: &RenderDevice,
    [width, height]: [u32; 2],
    pages: u32,
    max_mip_level: u32,
) -> wgpu::Texture {
    use wgpu::TextureUsages as Usages;

    let usage = Usages::TEXTURE_BINDING | Usages::COPY_DST | Usages::COPY_SRC;
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    device.wgpu().create_texture(&wgpu::TextureDescriptor {
        mip_level_count: max_mip_level + 1,
        ..pipeline::describe_texture_2d("sprite sheet", [width, height, pages], format, usage)
    })
}
