//! The Palette panel, which offers the colours of the selected entity's palette.

use caffeine_assets::AssetCache;
use caffeine_editor::{Gui, Panel, PanelFrame, imgui::StyleColor};
use caffeine_scene::Edit;

use super::{Glow, palette::PaletteLoader};

#[derive(Default)]
pub(super) struct PalettePanel {
    palettes: AssetCache,
}

impl Panel for PalettePanel {
    fn title(&self) -> &'static str {
        "Palette"
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        let selected = context.selection.primary().and_then(|id| {
            let glow = world.get::<Glow>(id)?;
            Some((id, glow.clone(), glow.palette?))
        });
        let Some((id, glow, palette_id)) = selected else {
            return gui.draw_hint("Select an entity whose Glow has a palette.");
        };
        let reader = context.assets.reader();
        let report_error = |error| context.log.error(error);
        let colors = match self.palettes.load::<PaletteLoader>(&reader, palette_id, report_error) {
            Ok(colors) => colors,
            Err(error) => return gui.draw_hint(&error.to_string()),
        };
        for (&color, number) in colors.iter().zip(1..) {
            let _style = gui.push_style_color(StyleColor::Button, color.to_array());
            if gui.draw_button(&format!("Colour {number}")) {
                let edits = Edit::diff_components(id, &glow, &Glow { color, ..glow.clone() });
                context.perform(world, "Set Glow Colour", edits);
            }
        }
    }
}
