//! Resolves the script names that `require` and `add_script` take to assets.

use caffeine_assets::ProjectPath;
use caffeine_ecs::AssetId;
use rlua::{Lua, Result};

use super::{api::create_lua_error, errors, get_level};
use crate::project::resolution::resolve_module;

/// Finds the script `name` in the calling script's directory, the project root or
/// `Content/Scripts`.
pub(super) fn find_script(lua: &Lua, name: &str) -> Result<AssetId> {
    find_script_from(lua, name, None)
}

/// Like [`find_script`], but also searches the directory of `dependent`, the calling file, which a
/// tail call may have removed from the stack.
pub(super) fn find_script_from(
    lua: &Lua,
    name: &str,
    dependent: Option<String>,
) -> Result<AssetId> {
    let level = get_level(lua)?;
    let level = level.borrow();
    let files = errors::find_script_caller(lua).map(|(file, _)| file).into_iter().chain(dependent);
    let callers: Vec<ProjectPath> = files.flat_map(|file| file.parse()).collect();
    resolve_module(level.assets.catalog(), name, &callers).map_err(create_lua_error)
}
