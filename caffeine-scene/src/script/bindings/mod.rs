//! The core API that scripts call, in the order of its reference page.

mod actor;
mod camera;
mod game;
mod input;
mod level;
mod library;

use super::LuaApi;

pub(super) fn bind(api: &mut LuaApi) {
    library::describe_callbacks(api);
    actor::bind(api);
    level::bind(api);
    input::bind(api);
    camera::bind(api);
    library::describe_library(api);
    game::bind(api);
}
