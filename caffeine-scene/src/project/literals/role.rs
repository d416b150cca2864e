//! What the Lua API expects of a string: the functions and fields that take a reference.

use caffeine_assets::AssetType;
use caffeine_ecs::{Kind, Registry};

/// How a script uses a string literal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Any other complete string. It is a reference if it is the path or id of a file.
    Text,
    /// An operand of `..`, which is never a reference by itself.
    Fragment,
    /// The path or id of an asset, with the name of the required type.
    Asset(Option<&'static str>),
    Scene,
    /// A script, which is searched for as `require` does.
    Module,
    /// A script's path, or its file name without the extension.
    ScriptName,
    Action,
}

/// Returns the role of the first argument of the qualified name `callee`, and whether the callee is
/// certainly the engine's function.
pub(super) fn get_argument_role(callee: &str) -> Option<(Role, bool)> {
    let role = match callee {
        "require" | "level:spawn_script" => Role::Module,
        "level:spawn" => Role::Asset(Some(AssetType::Prefab.name())),
        "level:load_scene" | "level:preload_scene" => Role::Scene,
        "audio.play" | "audio.play_music" => Role::Asset(Some(AssetType::Audio.name())),
        "input.down" | "input.pressed" | "input.released" | "input.axis" => Role::Action,
        // Any expression can be an actor.
        _ => {
            return match callee.rsplit_once(':')? {
                (receiver, "add_script" | "remove_script" | "set_script_enabled") => {
                    Some((Role::Module, receiver == "actor"))
                }
                (_, "spawn_script") => Some((Role::Module, false)),
                (_, "get_state") => Some((Role::ScriptName, false)),
                _ => None,
            };
        }
    };
    Some((role, true))
}

/// Returns the role of a value of `component.field`, if that field holds an asset.
pub(super) fn get_field_role(registry: &Registry, component: &str, field: &str) -> Option<Role> {
    let component = registry.components().iter().find(|info| info.name == component)?;
    let field = component.fields.iter().find(|info| info.name == field)?;
    matches!(field.kind, Kind::Asset | Kind::Optional(&Kind::Asset))
        .then_some(Role::Asset(field.asset_type))
}
