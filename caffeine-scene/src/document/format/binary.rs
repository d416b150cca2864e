//! Reads and writes binary (`.caf`) scenes: the `assets` table, the name table, the settings, then
//! the entities in hierarchy order. Values carry their names and type tags, so a component may
//! change between versions.

use std::collections::BTreeMap;

use caffeine_assets::{CafKind, FormatError, ProjectPath};
use caffeine_ecs::{AssetId, Component, EntityId, EntityMut, Key, Registry, World};

use caffeine_render::TileMap;

use super::{
    AssetPaths,
    binary_value::{ValueDecoder, ValueEncoder},
    check_entity_count,
    partial_scene::LoadMetadata,
    serializable_scene::SerializableScene,
};
use crate::document::{prefab::SerializedEntity, references::describe_entity};

pub(super) fn write_scene(scene: &SerializableScene) -> Result<Vec<u8>, FormatError> {
    let mut body = ValueEncoder::default();
    body.encode_components(&scene.settings)?;
    body.encode_item(scene.entities.len());
    for &entity in &scene.entities {
        let SerializedEntity { parent, components } = scene.serialize_entity(entity)?;
        let parent = parent.map(|parent| parent.to_bits().to_be_bytes());
        body.encode_item((entity.id().to_bits().to_be_bytes(), entity.name(), parent));
        body.encode_components(&components)
            .map_err(|error| FormatError::at(describe_entity(entity), error))?;
    }
    let mut header = ValueEncoder::default();
    header.encode_item(scene.assets.len());
    for (id, path) in &scene.assets {
        header.encode_item((id.to_bits().to_be_bytes(), path.as_str()));
    }
    header.encode_item(&body.names);
    CafKind::Scene.encode_file(&[&header.bytes, &body.bytes])
}

pub(super) fn read_assets(file: &[u8]) -> Result<BTreeMap<AssetId, ProjectPath>, FormatError> {
    decode_asset_table(&mut ValueDecoder::new(CafKind::Scene.extract_content(file)?))
}

fn decode_asset_table(
    decoder: &mut ValueDecoder,
) -> Result<BTreeMap<AssetId, ProjectPath>, FormatError> {
    (0..decoder.decode_item::<usize>()?)
        .map(|_| Ok((decoder.decode_asset_id()?, decoder.decode_item::<&str>()?.parse()?)))
        .collect()
}

pub(super) fn read_scene(
    file: &[u8],
    registry: &Registry,
    world: &mut World,
    metadata: &mut LoadMetadata,
) -> Result<(), FormatError> {
    let mut decoder = ValueDecoder::new(CafKind::Scene.extract_content(file)?);
    world
        .insert(EntityId::SCENE, AssetPaths(decode_asset_table(&mut decoder)?))
        .map_err(FormatError::new)?;
    decoder.read_names(|name| intern_name(registry, name))?;
    let mut components = Vec::new();
    let mut write_components = |decoder: &mut ValueDecoder, entity: &mut EntityMut| {
        decoder.decode_components(&mut components)?;
        for (name, value) in &mut components {
            if name == TileMap::NAME {
                metadata.defer_cells(registry, entity.as_ref().id(), value, None);
            }
            registry.write(entity, name, value).map_err(|error| {
                FormatError::new(format_args!("{}: {error}", describe_entity(entity.as_ref())))
            })?;
        }
        metadata
            .warnings
            .record_unknown(registry, entity.as_ref(), |component, _| format!("in {component:?}"));
        Ok::<_, FormatError>(())
    };
    write_components(&mut decoder, &mut world.scene_mut())?;

    let count: usize = decoder.decode_item()?;
    check_entity_count(count)?;
    world.reserve(count.min(file.len() / 8));
    for number in 1..=count {
        let mut read_entity = || {
            let mut entity =
                world.spawn_with_id(decoder.decode_entity_id()?).map_err(FormatError::new)?;
            entity.set_name(decoder.decode_item::<&str>()?);
            if decoder.decode_item()? {
                entity
                    .set_parent(Some(decoder.decode_entity_id()?), None)
                    .map_err(FormatError::new)?;
            }
            write_components(&mut decoder, &mut entity)
        };
        read_entity()
            .map_err(|error| FormatError::at(format_args!("entity {number} of {count}"), error))?;
    }
    Ok(())
}

/// Returns the registry's static string for `name` if it has one, since that clones without
/// allocating.
fn intern_name(registry: &Registry, name: &str) -> Key {
    let types = registry.components().iter();
    let mut known =
        types.flat_map(|info| info.fields.iter().map(|field| field.name).chain([info.name]));
    known.find(|known| *known == name).map_or_else(|| name.to_owned().into(), Key::from)
}
