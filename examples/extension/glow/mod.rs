//! The `Glow` component, and the plugin that adds it with its asset type, Lua function and pass.

mod palette;
mod panel;
mod pass;

use caffeine_ecs::{AssetId, Component};
use caffeine_editor::SceneEditor;
use caffeine_math::Color;
use caffeine_scene::{Actor, Game, Level, LuaResult, Plugin, create_lua_error};

use self::{palette::PaletteLoader, panel::PalettePanel, pass::GlowPass};

/// A soft disc of light around the entity.
#[derive(Component, Clone)]
pub(crate) struct Glow {
    /// The colours that the Palette panel and `actor:set_glow_color` choose from.
    #[field(asset = "Palette")]
    pub(crate) palette: Option<AssetId>,
    /// The colour at the centre.
    pub(crate) color: Color,
    /// The distance at which the light has faded out, in world units.
    #[field(min = 0)]
    pub(crate) radius: f32,
}

impl Default for Glow {
    fn default() -> Self {
        Self { palette: None, color: Color::WHITE, radius: 96.0 }
    }
}

/// The part of the extension that both a studio and a player need.
pub(crate) struct GlowPlugin;

impl Plugin for GlowPlugin {
    fn build(&self, game: &mut Game) {
        game.register::<Glow>();
        game.add_asset_type::<PaletteLoader>(&[".palette"]);
        game.add_render_pass(GlowPass::new);
        game.add_lua_bindings(|api| {
            api.bind_function(
                "actor:set_glow_color(number: integer)",
                "Gives the actor's `Glow` a colour of its palette, counted from 1.",
                set_glow_color,
            );
        });
    }
}

/// Adds the part of the extension that only a studio needs.
pub(crate) fn extend_editor(editor: &mut SceneEditor) {
    let result = editor.add_panel(PalettePanel::default());
    editor.context.log.ok_or_log(result);
}

fn set_glow_color(level: &mut Level, (Actor(id), number): (Actor, usize)) -> LuaResult<()> {
    let palette_id = level.world.get::<Glow>(id).and_then(|glow| glow.palette);
    let palette_id =
        palette_id.ok_or_else(|| create_lua_error("this actor has no Glow with a palette"))?;
    let colors = level.load_asset::<PaletteLoader>(palette_id).map_err(create_lua_error)?;
    let color = number.checked_sub(1).and_then(|index| colors.get(index)).ok_or_else(|| {
        create_lua_error(format_args!("colour {number} is not from 1 to {}", colors.len()))
    })?;
    if let Some(glow) = level.world.get_mut::<Glow>(id) {
        glow.color = *color;
    }
    Ok(())
}
