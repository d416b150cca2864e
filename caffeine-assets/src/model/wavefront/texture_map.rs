//! Parses the file name and options of an MTL texture map statement.

use caffeine_math::{Mat3, Vec2};
use caffeine_render::{TextureChannel, TextureSampler, TextureWrap};

use super::statement::{parse_number, strip_quotes};
use crate::model::texture_layout::TextureLayout;

/// The options of a texture map statement, with the maximum number of values of each.
const MAP_OPTIONS: [(&str, usize); 14] = [
    ("-blendu", 1),
    ("-blendv", 1),
    ("-bm", 1),
    ("-boost", 1),
    ("-cc", 1),
    ("-clamp", 1),
    ("-colorspace", 1),
    ("-imfchan", 1),
    ("-mm", 2),
    ("-o", 3),
    ("-s", 3),
    ("-t", 3),
    ("-texres", 1),
    ("-type", 1),
];

/// The file reference of a texture map statement, and its options.
pub(super) struct TextureMap {
    pub(super) file: String,
    /// The value of `-bm`.
    pub(super) bump_multiplier: f32,
    /// The value of `-imfchan`.
    pub(super) channel: Option<TextureChannel>,
    /// The options that would change the image, but are not supported.
    pub(super) unsupported_options: Vec<&'static str>,
    scale: Vec2,
    offset: Vec2,
    wrap: TextureWrap,
}

impl TextureMap {
    /// Parses the arguments of a map statement. All words that are not options form the file name,
    /// which may contain spaces.
    pub(super) fn parse(text: &str) -> Self {
        let mut map = Self {
            file: String::new(),
            bump_multiplier: 1.0,
            channel: None,
            unsupported_options: Vec::new(),
            scale: Vec2::repeat(1.0),
            offset: Vec2::zeros(),
            wrap: TextureWrap::Repeat,
        };
        let mut name = String::new();
        let mut words = text.split_inclusive(char::is_whitespace).peekable();
        while let Some(word) = words.next() {
            let Some(&(option, max_value_count)) =
                MAP_OPTIONS.iter().find(|(name, _)| *name == word.trim())
            else {
                name.push_str(word);
                continue;
            };
            for index in 0..max_value_count {
                while words.next_if(|word| word.trim().is_empty()).is_some() {}
                if let Some(value) =
                    words.next_if(|word| index == 0 || parse_number(word.trim()).is_some())
                {
                    map.apply_option(option, index, &value.trim().to_ascii_lowercase());
                }
            }
        }
        map.unsupported_options.dedup();
        Self { file: strip_quotes(name.trim()).into(), ..map }
    }

    /// Returns the layout for coordinates whose v points down. The options' v points up.
    pub(super) fn to_layout(&self) -> TextureLayout {
        let offset = Vec2::new(self.offset.x, 1.0 - self.scale.y - self.offset.y);
        TextureLayout {
            uv_set: 0,
            transform: Mat3::new_translation(&offset) * Mat3::new_nonuniform_scaling(&self.scale),
            sampler: TextureSampler { wrap_u: self.wrap, wrap_v: self.wrap, ..Default::default() },
        }
    }

    /// Applies `value`, which is the argument `index` of `option`.
    fn apply_option(&mut self, option: &'static str, index: usize, value: &str) {
        match (option, index, parse_number(value)) {
            ("-s", 0 | 1, Some(number)) => self.scale[index] = number,
            ("-o", 0 | 1, Some(number)) => self.offset[index] = number,
            ("-bm", _, Some(number)) => self.bump_multiplier = number,
            ("-clamp", ..) if value == "on" => self.wrap = TextureWrap::Clamp,
            ("-imfchan", ..) => match value {
                "r" => self.channel = Some(TextureChannel::Red),
                "g" => self.channel = Some(TextureChannel::Green),
                "b" => self.channel = Some(TextureChannel::Blue),
                "m" => self.channel = Some(TextureChannel::Alpha),
                "l" => self.channel = Some(TextureChannel::Luminance),
                _ => self.unsupported_options.push(option),
            },
            // The default values, which have no effect.
            ("-mm", 0, Some(0.0)) | ("-mm", 1, Some(1.0)) | ("-t" | "-boost", _, Some(0.0)) => {}
            ("-mm" | "-t" | "-boost", ..) => self.unsupported_options.push(option),
            ("-blendu" | "-blendv", ..) if value == "off" => self.unsupported_options.push(option),
            _ => {}
        }
    }
}
