//! The fuzz target for recovery journals. An input is a journal whose scene is one line, so that
//! the length in its header can be computed.

use caffeine_assets::ProjectPath;
use caffeine_ecs::EntityId;
use caffeine_scene::{Edit, PrefabFiles, Recovery, SceneSerializer};
use serde_json::{Map, Value};

use super::{
    FuzzFixture,
    scenes::{SCENE, assert_round_trips_if_saved},
};

const HEADER: &str = r#"{"formatVersion":1,"scene":"Scenes/Main.caffeine.scene","fileHash":7}"#;
const JOURNAL: &str = "Game/.caffeine/recovery/fuzzed.journal";
const STEPS: &str = include_str!("seeds/steps.jsonl");

pub(super) fn generate_seeds(fixture: &FuzzFixture) -> Vec<Vec<u8>> {
    let mut world = fixture.serializer().from_bytes(SCENE.as_bytes()).unwrap().world;
    let prefabs = PrefabFiles::from_world(&world);
    let mut steps = vec![Edit::UsePrefabs(prefabs.clone())];
    for entity in [3, 1].map(EntityId::from_bits) {
        let undo = Edit::Despawn { entity }.apply(&mut world, &fixture.registry).unwrap();
        undo.apply(&mut world, &fixture.registry).unwrap();
        steps.push(Edit::Despawn { entity });
        steps.push(Edit::WithPrefabs { prefabs: prefabs.clone(), edits: vec![undo] });
    }
    let line = |step| serde_json::to_string(&[step]).unwrap() + "\n";
    let journal = |steps: &str| format!("{HEADER}\n{}\n{steps}", SCENE.replace('\n', "")).into();
    vec![journal(STEPS), journal(&(steps.iter().map(line).collect::<String>() + STEPS))]
}

pub(super) fn read(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    let journal = insert_base_length(bytes).unwrap_or_else(|| [b"#", bytes].concat());
    // Uses a new file, since another thread's child process can briefly hold the previous file's
    // lock.
    std::fs::remove_file(fixture.path(JOURNAL)).ok();
    fixture.write(JOURNAL, &journal);
    let Some(recovery) = Recovery::find(fixture.project.root()).pop() else { return false };
    let Ok(Some(recovered)) = recovery.replay(&fixture.registry) else { return false };
    assert_round_trips_if_saved(SceneSerializer::new(&fixture.registry), &recovered.world);
    recovered.warning.is_none()
}

fn insert_base_length(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let (line, scene) = lines.next().zip(lines.next())?;
    let mut header: Map<String, Value> = serde_json::from_slice(line).ok()?;
    header.entry("baseLength").or_insert(scene.len().into());
    // A journal may name a scene at any path, but the fuzzer must stay inside its own directory.
    if let Some(Value::String(scene)) = header.get("scene") {
        scene.parse::<ProjectPath>().ok()?;
    }
    Some([format!("{}\n", Value::Object(header)).as_bytes(), &bytes[line.len()..]].concat())
}
