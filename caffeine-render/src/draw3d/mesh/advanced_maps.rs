//! The texture slots and per-slot settings that most materials do not use.

use caffeine_ecs::{AssetId, Field};
use caffeine_math::{Mat3, Vec2};

use super::TextureSampler;

/// Additional textures of a [`Material`](super::Material), and settings for each texture slot.
#[derive(Field, Clone, Debug, PartialEq)]
pub struct AdvancedMaps {
    /// The coordinates and sampler of the base colour texture.
    pub base_color_mapping: Option<TextureMapping>,
    /// The coordinates and sampler of the normal texture.
    pub normal_mapping: Option<TextureMapping>,
    /// Multiplies the slopes of the normal texture.
    #[field(step = 0.01)]
    pub normal_scale: f32,
    /// The coordinates and sampler of the roughness texture.
    pub roughness_mapping: Option<TextureMapping>,
    /// The channel of the roughness texture that multiplies the roughness.
    pub roughness_channel: TextureChannel,
    /// The coordinates and sampler of the emissive texture.
    pub emissive_mapping: Option<TextureMapping>,
    /// Multiplies the specular colour. With specular-glossiness shading, its alpha multiplies the
    /// glossiness.
    #[field(asset = "Texture")]
    pub specular_texture: Option<AssetId>,
    /// The coordinates and sampler of the specular texture.
    pub specular_mapping: Option<TextureMapping>,
    /// Multiplies the metallic, instead of the roughness texture's blue channel.
    pub metallic_map: Option<ScalarMap>,
    /// Multiplies the opacity.
    pub opacity_map: Option<ScalarMap>,
    /// Multiplies the ambient light.
    pub occlusion_map: Option<ScalarMap>,
    /// Tilts the normals. At strength 1, white is 2% of the texture's width above black.
    pub height_map: Option<ScalarMap>,
}

/// One channel of a texture, read as linear values from 0 to 1.
#[derive(Field, Clone, Copy, Debug, PartialEq)]
pub struct ScalarMap {
    /// The texture. Empty acts as white.
    #[field(asset = "Texture")]
    pub texture: Option<AssetId>,
    /// The channel to read.
    pub channel: TextureChannel,
    /// Scales the map's effect: 0 is none and 1 is full.
    #[field(step = 0.01)]
    pub strength: f32,
    /// The coordinates and sampler of the texture.
    pub mapping: Option<TextureMapping>,
}

/// The part of a texel that is read as one number.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextureChannel {
    /// The weighted mean of red, green and blue.
    #[default]
    Luminance,
    /// Red.
    Red,
    /// Green.
    Green,
    /// Blue.
    Blue,
    /// Alpha.
    Alpha,
}

/// The coordinates and sampler of one texture. Coordinates are scaled, sheared, rotated and then
/// offset.
#[derive(Field, Clone, Copy, Debug, PartialEq)]
pub struct TextureMapping {
    /// Added to the coordinates. 1 is the image's width or height.
    #[field(step = 0.005)]
    pub offset: Vec2,
    /// Multiplies the coordinates, so 2 repeats the image twice.
    #[field(step = 0.01)]
    pub scale: Vec2,
    /// Rotates the coordinates anticlockwise about the image's top left corner, in degrees.
    pub rotation: f32,
    /// The multiple of v that is added to u.
    #[field(step = 0.005)]
    pub shear: f32,
    /// 1 selects the mesh's secondary texture coordinates, if it has them.
    #[field(min = 0, max = 1)]
    pub uv_set: u32,
    /// Replaces the material's sampler for this texture.
    pub sampler: Option<TextureSampler>,
}

impl AdvancedMaps {
    /// Returns `self` as the value of [`Material::advanced`](super::Material::advanced), which is
    /// `None` if every field has its default.
    pub fn into_option(self) -> Option<Box<Self>> {
        (self != Self::default()).then(|| Box::new(self))
    }
}

impl TextureMapping {
    /// Decomposes a 2D affine `matrix`. Returns `None` if the result is not finite.
    pub fn from_matrix(matrix: &Mat3) -> Option<Self> {
        let [u_axis, v_axis, offset] = [0, 1, 2].map(|index| matrix.column(index).xy());
        let direction = u_axis
            .try_normalize(0.0)
            .or_else(|| Vec2::new(v_axis.y, -v_axis.x).try_normalize(0.0))
            .unwrap_or(Vec2::x());
        let scale = Vec2::new(u_axis.norm(), direction.perp(&v_axis));
        let mapping = Self {
            offset,
            scale,
            rotation: 0.0 - direction.y.atan2(direction.x).to_degrees(),
            shear: if scale.y == 0.0 { 0.0 } else { direction.dot(&v_axis) / scale.y },
            ..Self::default()
        };
        mapping.to_matrix().iter().all(|number| number.is_finite()).then_some(mapping)
    }

    /// Returns the matrix that transforms a mesh's texture coordinates.
    pub fn to_matrix(&self) -> Mat3 {
        // The angle is negated because v points down.
        Mat3::new_translation(&self.offset)
            * Mat3::new_rotation(-self.rotation.to_radians())
            * Mat3::new(1.0, self.shear, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
            * Mat3::new_nonuniform_scaling(&self.scale)
    }
}

impl Default for AdvancedMaps {
    fn default() -> Self {
        Self {
            base_color_mapping: None,
            normal_mapping: None,
            normal_scale: 1.0,
            roughness_mapping: None,
            roughness_channel: TextureChannel::Green,
            emissive_mapping: None,
            specular_texture: None,
            specular_mapping: None,
            metallic_map: None,
            opacity_map: None,
            occlusion_map: None,
            height_map: None,
        }
    }
}

impl Default for ScalarMap {
    fn default() -> Self {
        Self { texture: None, channel: TextureChannel::default(), strength: 1.0, mapping: None }
    }
}

impl Default for TextureMapping {
    fn default() -> Self {
        Self {
            offset: Vec2::zeros(),
            scale: Vec2::repeat(1.0),
            rotation: 0.0,
            shear: 0.0,
            uv_set: 0,
            sampler: None,
        }
    }
}
