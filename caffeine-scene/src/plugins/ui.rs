//! The system that updates the hover and press states of HUD buttons and reports clicks.

use caffeine_ecs::EntityId;
use caffeine_render::{Button, ButtonState};

use crate::{
    runtime::{Game, Level, Phase, Plugin, System},
    script::LuaApi,
};

/// The input action that presses the button under the mouse.
const CLICK_ACTION: &str = "click";

/// Event sent when a [`Button`] is pressed and then released with the mouse still over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ButtonClicked(pub EntityId);

/// Makes buttons respond to the mouse.
pub(super) struct ButtonPlugin;

impl Plugin for ButtonPlugin {
    fn build(&self, game: &mut Game) {
        game.register::<Button>()
            .add_named_system("Buttons", Phase::Early, ButtonSystem::default)
            .add_lua_bindings(bind_lua_api);
    }
}

fn bind_lua_api(api: &mut LuaApi) {
    api.add_section("Buttons", "");
    api.describe_callback(
        "on_click(actor: Actor, level: Level)",
        "Runs when the actor's `Button` is clicked.",
    );
}

/// Tracks the hovered button and the pressed button.
#[derive(Default)]
struct ButtonSystem {
    hovered: Option<EntityId>,
    pressed: Option<EntityId>,
}

impl System for ButtonSystem {
    fn tick(&mut self, level: &mut Level) {
        let hovered = Button::at(&level.world, level.camera.active(), level.mouse());
        if level.input.pressed(CLICK_ACTION) {
            self.pressed = hovered;
        }
        if level.input.released(CLICK_ACTION)
            && let Some(button) = self.pressed.take().filter(|&pressed| Some(pressed) == hovered)
        {
            level.events.send(ButtonClicked(button));
            level.call_scripts(button, "on_click", Vec::new());
        }
        let unhovered =
            std::mem::replace(&mut self.hovered, hovered).filter(|&id| Some(id) != hovered);
        let state =
            if self.pressed == hovered { ButtonState::Pressed } else { ButtonState::Hovered };
        for (id, state) in [(unhovered, ButtonState::Idle), (hovered, state)] {
            let has_other_state = |&id: &EntityId| {
                level.world.get(id).is_some_and(|button: &Button| button.state != state)
            };
            if let Some(button) =
                id.filter(has_other_state).and_then(|id| level.world.get_mut::<Button>(id))
            {
                button.state = state;
            }
        }
    }
}
