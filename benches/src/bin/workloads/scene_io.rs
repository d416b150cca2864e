//! Times saving a tree of named entities and loading it into a new world, in memory.

use caffeine_ecs::{NameComponent, World};
use caffeine_scene::{SceneFormat, SceneSerializer, builtin_registry};

use crate::{WorkloadResult, measure_time, scenes};

pub(crate) fn run(count: u32) -> WorkloadResult<String> {
    let registry = builtin_registry();
    let mut world = World::new();
    for (i, node) in scenes::spawn_tree(&mut world, count).into_iter().enumerate() {
        world.insert(node, NameComponent::new(format!("Node {i}")))?;
    }
    let serializer = SceneSerializer::new(&registry);
    let mut metrics = Vec::new();
    for (format, prefix) in [(SceneFormat::Text, ""), (SceneFormat::Caf, "caf_")] {
        let (bytes, save_ms) = measure_time(|| serializer.to_bytes(&world, format));
        let bytes = bytes?;
        let (loaded, load_ms) = measure_time(|| serializer.from_bytes(&bytes));
        assert_eq!(loaded?.world.len(), count as usize);
        let bytes = bytes.len();
        metrics.push(format!(r#""{prefix}save_ms":{save_ms:.1},"{prefix}load_ms":{load_ms:.1},"{prefix}bytes":{bytes}"#));
    }
    Ok(metrics.join(","))
}
