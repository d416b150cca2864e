//! The Lua `input` table.

use rlua::IntoLua;

use crate::{
    project::input_action::Action,
    runtime::Input,
    script::{LuaApi, create_lua_error},
};

pub(super) fn bind(api: &mut LuaApi) {
    api.add_section(
        "Input",
        "Actions are set up in Project Settings. A name that is not among them is an error.",
    );
    bind_action_query(
        api,
        "input.down(action: string): boolean",
        "Whether it is held.",
        Input::down,
    );
    bind_action_query(
        api,
        "input.pressed(action: string): boolean",
        "Whether it went down since the last tick.",
        Input::pressed,
    );
    bind_action_query(
        api,
        "input.released(action: string): boolean",
        "Whether it came up since the last tick.",
        Input::released,
    );
    bind_action_query(
        api,
        "input.axis(action: string): number",
        "Its value, from −1 to 1.",
        Input::axis,
    );
    api.bind_function(
        "input.mouse_position(): number, number",
        "The mouse, in design pixels from the top left.",
        |level, ()| Ok((level.mouse().x, level.mouse().y)),
    );
    api.bind_function(
        "input.mouse_world(): number, number",
        "The point of the world's XY plane under the mouse.",
        |level, ()| {
            let point = level.screen_to_world(level.mouse());
            Ok((point.x, point.y))
        },
    );
    api.bind_function(
        "input.mouse_wheel(): number",
        "The notches that the wheel was turned up since the last tick.",
        |level, ()| Ok(level.input.wheel()),
    );
}

fn bind_action_query<'lua, R: IntoLua<'lua> + 'static>(
    api: &mut LuaApi<'lua>,
    signature: &'static str,
    doc: &'static str,
    read: fn(&Input, &str) -> R,
) {
    api.bind_function(signature, doc, move |level, name: rlua::String| {
        let name = name.to_str()?;
        let actions = &level.settings.input;
        let value = actions.contains_key(name).then(|| read(&level.input, name));
        value.ok_or_else(|| create_lua_error(Action::format_unknown_error(name, actions)))
    });
}
