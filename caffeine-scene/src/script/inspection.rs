//! Lua services for the editor and tools while no game is running: syntax checks, property
//! declarations and console evaluation.

use caffeine_assets::{AssetReader, AssetType, FormatError, Log, Severity};
use caffeine_ecs::{AssetId, EntityId, Field, Kind, Value, World};
use rlua::{Lua, LuaOptions, StdLib};

use super::{Actor, LuaFieldValue, host::compile_script};
use crate::runtime::{Game, InstanceSpawner, Launch, Simulation};

/// The text of a new script.
pub const SCRIPT_TEMPLATE: &str = include_str!("new_script.lua");

/// One of the `properties` that a script declares.
#[derive(Clone, Debug)]
pub struct ScriptProperty {
    /// Its key in the table.
    pub name: String,
    /// Its type. A reference is optional.
    pub kind: Kind,
    /// Its value for entities that do not override it.
    pub default: Value,
    /// The type of asset that it refers to.
    pub asset_type: Option<&'static str>,
}

/// Compiles a script without running it, and returns its syntax error, if any.
pub fn check_script(bytes: &[u8]) -> Result<(), FormatError> {
    let lua = Lua::new_with(StdLib::NONE, LuaOptions::default()).map_err(FormatError::new)?;
    lua.set_memory_limit(super::MEMORY_LIMIT).map_err(FormatError::new)?;
    compile_script(&lua, "script", bytes).map(drop)
}

/// Returns the properties that `script` declares, sorted by name, or its error with file and line.
///
/// This runs the script's top level in the sandbox, with the bindings of `game` and an empty level.
/// A faulty script can block it for seconds or indefinitely.
/// A GUI should call it on a thread that it does not need to join.
pub fn read_script_properties(
    game: &Game,
    assets: &AssetReader,
    script: AssetId,
) -> Result<Vec<ScriptProperty>, String> {
    let declarations = read_declarations(game, assets, script)?;
    let mut properties: Vec<_> =
        declarations.iter().filter_map(|entry| parse_property(entry, game)).collect();
    properties.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(properties)
}

/// Like [`read_script_properties`], for the names of all properties, including those whose type the
/// Inspector cannot show.
#[cfg(feature = "tools")]
pub(crate) fn read_property_names(
    game: &Game,
    assets: &AssetReader,
    script: AssetId,
) -> Result<Vec<String>, String> {
    let declarations = read_declarations(game, assets, script)?;
    Ok(declarations
        .iter()
        .filter_map(|entry| String::from_value(entry.get("name")?).ok())
        .collect())
}

fn read_declarations(
    game: &Game,
    assets: &AssetReader,
    script: AssetId,
) -> Result<Vec<Value>, String> {
    let launch = Launch { log: Log::buffered(), ..Launch::new(game.clone(), assets.clone()) };
    let log = launch.log.clone();
    let mut simulation =
        Simulation::without_scene(launch, Default::default()).map_err(|error| error.to_string())?;
    let list =
        simulation.scripts().call_scheduler::<LuaFieldValue>("list_properties", script.to_string());
    // Dropping it logs its errors.
    drop(simulation);
    let Some(LuaFieldValue(Value::List(list))) = list else {
        let error = log.take().into_iter().find(|message| message.severity == Severity::Error);
        return Err(error.map(|error| error.text.to_string()).unwrap_or_default());
    };
    Ok(list)
}

/// Runs a `line` of Lua on `world`, without starting its scripts or systems, and returns the
/// modified world. Results and errors go to the log of `launch`. It may block like
/// [`read_script_properties`]. `level:spawn` creates prefab instances, not plain copies.
pub fn evaluate_in_world(
    launch: Launch,
    world: World,
    line: &str,
    actor: Option<EntityId>,
) -> World {
    let log = launch.log.clone();
    let Ok(mut simulation) =
        Simulation::without_scene(launch, Default::default()).map_err(|error| log.error(error))
    else {
        return world;
    };
    simulation.level_mut().world = world;
    simulation.level_mut().resources.insert(InstanceSpawner::default());
    simulation.scripts().call_scheduler::<()>("evaluate", (line, actor.map(Actor)));
    let level = &mut *simulation.level_mut();
    level.despawn_queued_entities();
    std::mem::take(&mut level.world)
}

fn parse_property(entry: &Value, game: &Game) -> Option<ScriptProperty> {
    let text = |key| String::from_value(entry.get(key)?).ok();
    let default = entry.get("default").cloned().unwrap_or_default();
    let (kind, default) = match &text("kind")?[..] {
        "entity" => (<Option<EntityId>>::KIND, default),
        "asset" => (<Option<AssetId>>::KIND, default),
        "boolean" => (Kind::Bool, default),
        "string" => (Kind::Text, default),
        // Always a float, since `speed = 120` usually does not mean an integer.
        "number" => convert_default::<f64>(&default)?,
        "color" => convert_default::<caffeine_math::Color>(&default)?,
        "rect" => convert_default::<caffeine_math::Rect2D>(&default)?,
        "vector" => convert_default::<caffeine_math::Vec2>(&default)
            .or_else(|| convert_default::<caffeine_math::Vec3>(&default))?,
        _ => return None,
    };
    let asset_type = text("asset_type")
        .map(|name| AssetType::from_type_name(&name))
        .filter(|kind| match kind {
            AssetType::Custom(_) => game.asset_types().iter().any(|defined| defined == *kind),
            kind => kind.is_asset(),
        })
        .map(AssetType::name);
    Some(ScriptProperty { name: text("name")?, kind, default, asset_type })
}

fn convert_default<T: Field>(value: &Value) -> Option<(Kind, Value)> {
    Some((T::KIND, T::from_value(value).ok()?.to_value()))
}
