//! A running game: the simulation, its level and input, and the drivers that tick it.

mod camera_cuts;
mod destruction;
mod driver;
mod events;
mod game;
pub(crate) mod input;
mod instance_spawner;
mod launch;
mod level;
mod loading;
mod name_index;
mod prefab_spawner;
mod preload;
mod project_launch;
mod resources;
mod run_state;
mod scene_state;
mod script_engine;
mod simulation;
mod system;
mod watchdog_state;

#[cfg(feature = "physics")]
pub(crate) use self::system::EngineSystem;
pub use self::{
    destruction::DestroyHook,
    driver::{
        CameraInterpolator, ChangeSink, ExitReason, InlineDriver, LogicDriver, LogicThread,
        RunConfig, TickClock, TickDriver, TickUpdate, TickView,
    },
    events::Events,
    game::{Game, Plugin},
    input::{Controls, Gamepads, Input, InputChange, Recording, SyntheticKeyFilter},
    launch::Launch,
    level::Level,
    prefab_spawner::clone_world_for_play,
    preload::PreloadHandle,
    resources::Resources,
    simulation::{Simulation, StartScene},
    system::{Phase, System},
};
pub(crate) use self::{
    instance_spawner::InstanceSpawner,
    preload::{PreloadHooks, PreloadInstaller},
    script_engine::{ScriptCall, ScriptEngine, WatchdogConfig},
    watchdog_state::WatchdogState,
};
