//! The `Palette` asset type: a text file with one `#rrggbb` colour on each line.

use caffeine_assets::{AssetFacts, AssetLoader, AssetType, FileError, LoadContext};
use caffeine_math::Color;

pub(super) struct PaletteLoader;

impl AssetLoader for PaletteLoader {
    const ASSET_TYPE: AssetType = AssetType::Custom("Palette");
    type Output = Vec<Color>;

    fn load(context: &mut LoadContext) -> Result<Vec<Color>, FileError> {
        let text = context.read_text()?;
        let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
        lines
            .map(|(line, line_number)| {
                parse_color(line).ok_or_else(|| {
                    context.create_error(format_args!(
                        "line {line_number}: expected a colour such as #ff8800, found {line:?}"
                    ))
                })
            })
            .collect()
    }

    fn describe(colors: &Vec<Color>, facts: &mut AssetFacts) {
        facts.insert("colors".into(), colors.len().into());
    }
}

fn parse_color(text: &str) -> Option<Color> {
    let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6)?;
    let channels = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    let [_, red, green, blue] = channels.map(|channel| f32::from(channel) / 255.0);
    Some(Color::new(red, green, blue, 1.0))
}
