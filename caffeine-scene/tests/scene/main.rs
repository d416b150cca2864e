//! Integration tests for scene files, edits, projects, importers and the game runtime, through the
//! public API.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod allocations;
mod animation;
mod audio;
mod compatibility;
mod custom_assets;
mod drivers;
mod edits;
mod export;
mod formats;
mod input;
mod journal;
mod limits;
mod lua_vm;
mod lumin;
mod merge_conflicts;
mod merge_properties;
mod merging;
mod model_rendering;
mod models;
mod panics;
mod physics;
mod play;
mod plugins;
mod prefab_items;
mod prefabs;
mod preloading;
mod projects;
mod properties;
mod references;
mod sandbox;
mod script_costs;
mod script_errors;
mod script_fixture;
mod script_reload;
mod scripts;
#[cfg(unix)]
mod signals;
mod storage;
mod tiled;
mod uploads;
mod vectors;

use caffeine_ecs::{EntityId, World};
use caffeine_scene::{SceneSerializer, builtin_registry};

/// Returns the entity id with the bits `number`: `id(1)` is `"0000000000000001"`.
fn id(number: u64) -> EntityId {
    EntityId::from_bits(number)
}

/// Returns scene JSON that contains `entities`, with each `#0` to `#9` replaced by that quoted id.
fn make_scene_json(entities: &str) -> String {
    let text = format!("{{\n\"formatVersion\": 1,\n\"entities\": [\n{entities}\n]\n}}");
    (0..10).fold(text, |text, number| {
        text.replace(&format!("#{number}"), &format!("\"{}\"", id(number)))
    })
}

fn load(text: &str) -> World {
    SceneSerializer::new(&builtin_registry()).from_bytes(text.as_bytes()).unwrap().world
}

fn save(world: &World) -> String {
    String::from_utf8(SceneSerializer::new(&builtin_registry()).to_text(world).unwrap()).unwrap()
}
