//! Projects, scene files, and the [`Edit`]s that change a scene.
//!
//! A scene is a [`World`](caffeine_ecs::World). Its settings are components of the world's
//! [scene entity](caffeine_ecs::EntityId::SCENE).
//!
//! ```
//! use caffeine_ecs::{NameComponent, World};
//! use caffeine_scene::{Edit, SceneSerializer, builtin_registry};
//!
//! let registry = builtin_registry();
//! let mut world = World::new();
//! let hero = world.spawn((NameComponent::new("Hero"),));
//!
//! let undo = Edit::Rename { entity: hero, name: "Ada".into() }.apply(&mut world, &registry)?;
//! let text = SceneSerializer::new(&registry).to_text(&world)?;
//! undo.apply(&mut world, &registry)?;
//!
//! let saved = SceneSerializer::new(&registry).from_bytes(&text)?.world;
//! assert_eq!(saved.entity(hero).unwrap().name(), "Ada");
//! assert_eq!(world.entity(hero).unwrap().name(), "Hero");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod components;
mod document;
mod player;
mod plugins;
mod project;
mod runtime;
mod script;
#[cfg(feature = "tools")]
mod tools;

pub use components::{
    scripts::{Script, Scripts},
    settings::{
        EditorCamera, Environment, ProjectSettings, RenderSettings, ToneMapping, frame_settings,
    },
};
pub use document::{
    asset_references::AssetReferences,
    conflict::{ConflictChoice, ConflictDescription, MergeConflict},
    edit::{Edit, EditError, EntityRecord, LayerEdit, TileRun},
    format::{LoadedScene, MAX_ENTITIES, SceneFormat, SceneSerializer},
    journal::{Journal, PendingWork, PlayChange, RecoveredScene, Recovery, SceneBase},
    prefab::{
        ComponentOverrides, MAX_NESTING, PendingPrefab, PrefabFiles, PrefabLink, format_field_path,
        list_overridden_fields,
    },
    references::{describe_entity, is_asset_missing, validate_references},
};
pub use player::{AssetUploader, GameScreen, RunOptions, UploadEvent, run, run_player};
pub use plugins::{
    animation, audio, builtin::builtin_registry, physics2d as physics, ui::ButtonClicked,
};
pub use project::{
    Project,
    game_settings::{GameSettings, WindowSettings},
    input_action::Action,
    open_assets,
    refactoring::Refactoring,
    template::Template,
    usage::{AssetUsage, AssetUser, ScriptLocation, find_action_users},
};
pub use runtime::{
    CameraInterpolator, ChangeSink, Controls, DestroyHook, Events, ExitReason, Game, Gamepads,
    InlineDriver, Input, InputChange, Launch, Level, LogicDriver, LogicThread, Phase, Plugin,
    PreloadHandle, Recording, Resources, RunConfig, Simulation, StartScene, SyntheticKeyFilter,
    System, TickClock, TickDriver, TickUpdate, TickView, clone_world_for_play,
};
pub use script::{
    Actor, FiniteNumber, FromLua, IntoLua, Lua, LuaApi, LuaError, LuaFieldValue, LuaResult,
    LuaValue, SCRIPT_TEMPLATE, ScriptProperty, ScriptRuntime, Variadic, VectorArguments,
    check_script, create_lua_error, evaluate_in_world, generate_lua_annotations,
    generate_lua_reference, read_script_properties,
};
#[cfg(feature = "tools")]
pub use tools::git_setup::{MERGE_FAILURE_STATUS, set_up_git};
#[cfg(feature = "tools")]
pub use tools::{ToolError, check, convert, export, import, inspect, merge, render};
