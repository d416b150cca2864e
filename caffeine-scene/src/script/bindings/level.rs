//! The Lua methods of `level`: finding and spawning actors, time and scene loading.

use caffeine_assets::AssetType;
use caffeine_ecs::{AssetId, NameComponent};
use caffeine_math::Vec3;
use rlua::Result;

use super::actor::modify_transform;
use crate::{
    components::scripts::Script,
    script::{
        Actor, FiniteNumber, LuaApi, LuaFieldValue, api::VectorArguments, create_lua_error,
        fields::validate_name, get_level, handle::AnyActor, search::find_script,
        spawn_script_entity,
    },
};

pub(super) fn bind(api: &mut LuaApi) {
    api.add_section(
        "The level",
        "`level` is passed to each callback, and is a global too. Assets are named by their path in the project.",
    );
    api.bind_function(
        "level:find(name: string): Actor?",
        "The first actor with this name, in hierarchy order.",
        |level, name: String| Ok(level.find(&name).next().map(Actor)),
    );
    api.bind_function(
        "level:find_all(name: string): Actor[]",
        "Every actor with this name.",
        |level, name: String| Ok(level.find(&name).map(Actor).collect::<Vec<_>>()),
    );
    api.bind_function(
        "level:get(handle: string): Actor?",
        "The actor with this `actor:handle()`.",
        |_, AnyActor(id)| Ok(id.map(Actor)),
    );
    bind_spawning(api);
    api.bind_function(
        "level:destroy_actor(actor: Actor|string): boolean",
        "Like `actor:destroy()`. Says whether it was alive.",
        |level, AnyActor(id)| Ok(id.map(|id| level.destroy(id)).is_some()),
    );
    api.bind_function(
        "level:is_actor_alive(actor?: Actor|string): boolean",
        "Like `actor:is_alive()`.",
        |_, actor: Option<AnyActor>| Ok(actor.is_some_and(|actor| actor.0.is_some())),
    );
    api.bind_function("level:actor_count(): integer", "How many actors there are.", |level, ()| {
        Ok(level.world.len())
    });
    api.describe_function(
        "level:broadcast(name: string, ...: any)",
        "Like `actor:send`, to every script.",
    );
    api.bind_function(
        "level:time(): number",
        "The game's seconds since the run began.",
        |level, ()| Ok(level.time()),
    );
    api.bind_function("level:ticks(): integer", "The number of this tick, from 0.", |level, ()| {
        Ok(level.ticks())
    });
    api.bind_function(
        "level:scene(): string",
        "The path of this scene. Load it to start it again.",
        |level, ()| Ok(level.scene().to_string()),
    );
    api.bind_function(
        "level:load_scene(path: string)",
        "Replaces this scene at the end of the tick. `game.state` and modules last.",
        |level, path: String| {
            path.parse().and_then(|path| level.load_scene(path)).map_err(create_lua_error)
        },
    );
    api.bind_function(
        "level:preload_scene(path: string)",
        "Starts loading a scene and its assets in the background, for a later `level:load_scene`. \
         It replaces a request for another scene.",
        |level, path: String| {
            path.parse().and_then(|path| level.preload_scene(path)).map_err(create_lua_error)
        },
    );
    api.bind_function(
        "level:preload_progress(): number",
        "The progress of `level:preload_scene`, from 0 to 1. At 1, loading that scene does not wait.",
        |level, ()| Ok(level.preload_progress()),
    );
    api.bind_function("level:quit()", "Ends the run after this tick.", |level, ()| {
        level.quit();
        Ok(())
    });
}

fn bind_spawning(api: &mut LuaApi) {
    api.bind_function(
        "level:spawn(prefab: string, x?: number|Vector, y?: number, z?: number): Actor",
        "Adds a copy of a prefab. Its scripts start once the running ones have finished.",
        |level, (prefab, VectorArguments::<_>((x, y, z))): (String, _)| {
            let prefab =
                level.resolve_asset(&prefab, AssetType::Prefab).map_err(create_lua_error)?;
            let id = level.spawn(prefab).map_err(create_lua_error)?;
            let requested = Vec3::from(
                [x, y, z].map(|axis: Option<FiniteNumber>| axis.map_or(f32::NAN, |axis| axis.0)),
            );
            let select_axis =
                |default: f32, requested: f32| if requested.is_nan() { default } else { requested };
            modify_transform(level, id, |transform| {
                transform.position = transform.position.zip_map(&requested, select_axis)
            })?;
            Ok(Actor(id))
        },
    );
    api.bind_function(
        "level:spawn_empty(name?: string): Actor",
        "Adds an actor with no components.",
        |level, name: Option<String>| {
            level.check_entity_limit(1).map_err(create_lua_error)?;
            Ok(Actor(level.world.spawn((NameComponent(validate_name(name.unwrap_or_default())?),))))
        },
    );
    api.bind_function_with_lua(
        "level:spawn_script(path: string, properties?: table): Actor",
        "Adds an actor with one script, which is looked for as `require` looks.",
        |lua, (path, properties): (String, _)| {
            let script = create_script_entry(find_script(lua, &path)?, properties)?;
            spawn_script_entity(&mut get_level(lua)?.borrow_mut(), script)
                .map(Actor)
                .map_err(create_lua_error)
        },
    );
}

pub(super) fn create_script_entry(script: AssetId, properties: LuaFieldValue) -> Result<Script> {
    let properties =
        properties.into_options()?.into_iter().map(|(name, value)| (name.into(), value));
    Ok(Script { properties: properties.collect(), ..Script::new(script) })
}
