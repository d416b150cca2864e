//! Writes a scene in the JSON text format, encoding its entities in parallel.

use caffeine_assets::FormatError;
use caffeine_ecs::{EntityRef, Key, Value};
use rayon::prelude::*;

use super::{
    ENTITIES_PER_TASK, ENTITY_KEYS,
    json_writer::JsonWriter,
    limits::{MAX_KEYS, check_key_count},
    serializable_scene::SerializableScene,
    text_parser::VERSION,
};
use crate::document::{
    prefab::SerializedEntity,
    references::{ReferenceTarget, describe_entity},
};

pub(super) fn write_scene(scene: &SerializableScene) -> Result<Vec<u8>, FormatError> {
    let mut json = JsonWriter::new(0, true);
    json.open_bracket(b'{');
    json.write_key("formatVersion");
    json.write_value(&Value::Int(VERSION.into()))?;
    check_keys(&scene.settings, &["formatVersion", "assets", "entities"])?;
    for (name, value) in &scene.settings {
        json.write_key(name);
        json.write_value(value)?;
    }
    json.write_key("assets");
    json.open_bracket(b'{');
    for (id, path) in &scene.assets {
        json.write_key(&id.to_string());
        json.write_string(path.as_str());
    }
    json.close_bracket(b'}');
    json.write_key("entities");
    json.open_bracket(b'[');
    write_entities(&mut json, scene)?;
    json.close_bracket(b']');
    json.close_bracket(b'}');
    json.text.push(b'\n');
    Ok(json.text)
}

/// Encodes a batch of chunks in parallel while one thread appends the previous batch. Page faults
/// on new memory are much of a save's cost, so the chunk buffers are reused.
fn write_entities(json: &mut JsonWriter, scene: &SerializableScene) -> Result<(), FormatError> {
    let [mut current_buffers, mut previous_buffers] =
        [(); 2].map(|()| vec![Vec::new(); rayon::current_num_threads() * 4]);
    let mut append = |chunks: &mut Vec<Vec<u8>>| {
        for chunk in chunks {
            json.append_items(chunk);
            chunk.clear();
        }
    };
    for (batch_index, entities) in
        scene.entities.chunks(ENTITIES_PER_TASK * current_buffers.len()).enumerate()
    {
        let chunks = entities.par_chunks(ENTITIES_PER_TASK).zip(&mut current_buffers).enumerate();
        let written = chunks.with_max_len(1).map(|(index, (entities, buffer))| {
            let mut json = JsonWriter::new(2, batch_index + index == 0);
            json.text = std::mem::take(buffer);
            for &entity in entities {
                let locate =
                    |error: FormatError| FormatError::at(describe_entity(entity), error.cause);
                write_entity(&mut json, scene, entity).map_err(locate)?;
            }
            *buffer = json.text;
            Ok(())
        });
        let ((), results) =
            rayon::join(|| append(&mut previous_buffers), || written.collect::<Vec<_>>());
        results.into_iter().collect::<Result<(), FormatError>>()?;
        std::mem::swap(&mut current_buffers, &mut previous_buffers);
    }
    append(&mut previous_buffers);
    Ok(())
}

fn write_entity(
    json: &mut JsonWriter,
    scene: &SerializableScene,
    entity: EntityRef,
) -> Result<(), FormatError> {
    let SerializedEntity { parent, mut components } = scene.serialize_entity(entity)?;
    json.begin_item();
    json.open_bracket(b'{');
    json.write_key("id");
    json.write_id(entity.id());
    json.write_key("name");
    json.write_string(entity.name());
    if let Some(parent) = parent {
        json.write_key("parent");
        json.write_id(parent);
    }
    if let Some(index) = components.iter().position(|(name, _)| name == ENTITY_KEYS) {
        let (_, keys) = components.remove(index);
        check_keys(keys.entries(), &["id", "name", "components"])?;
        for (key, value) in
            keys.entries().iter().filter(|(key, _)| key != "parent" || parent.is_none())
        {
            if key == "parent"
                && !matches!(ReferenceTarget::from_value(value), Some(ReferenceTarget::Entity(_)))
            {
                return Err(FormatError::new(format_args!(
                    "invalid \"parent\": expected an entity id, found {value}"
                )));
            }
            json.write_key(key);
            json.write_value(value)?;
        }
    }
    check_keys(&components, &[])?;
    let mut oversized = components.iter().filter(|(_, fields)| fields.entries().len() > MAX_KEYS);
    if let Some((_, fields)) =
        oversized.find(|(name, _)| scene.registry.find(entity.id(), name).is_some())
    {
        check_keys(fields.entries(), &[])?;
    }
    json.write_key("components");
    json.write_value(&Value::Map(components))?;
    json.close_bracket(b'}');
    Ok(())
}

/// Rejects keys that an edit or a `.caf` file can put in a world, but the text parser would reject.
#[inline]
fn check_keys(entries: &[(Key, Value)], reserved: &[&str]) -> Result<(), FormatError> {
    check_key_count(entries.len())?;
    let reserved_entry = entries.iter().find(|(key, _)| reserved.contains(&&key[..]));
    reserved_entry.map_or(Ok(()), |(key, _)| {
        Err(FormatError::new(format_args!("the key {key:?} is reserved")))
    })
}
