//! A parsed scene whose tile cells are not decoded yet. One line of text can expand to a gigabyte
//! of cells, so decoding is deferred until the whole scene is known to be within the limits.

use std::{any::TypeId, borrow::Cow};

use caffeine_assets::{FormatError, decode_text};
use caffeine_ecs::{Component, EntityId, Field, FieldError, Registry, Value, World};
use caffeine_render::{TileLayers, TileMap};

use super::{
    LoadedScene, SceneFormat, SceneSize, binary,
    text_reader::{self, format_line_number},
    warnings::LoadWarnings,
};
use crate::document::{prefab::PrefabFiles, references::describe_entity};

const LAYERS: &str = "layers";

pub(crate) struct PartialScene<'b> {
    /// Its tile maps have empty layers.
    pub(crate) world: World,
    /// Empty for a `.caf`.
    text: Cow<'b, str>,
    metadata: LoadMetadata,
}

/// The data that a reader collects in addition to the world.
#[derive(Default)]
pub(super) struct LoadMetadata {
    pub(super) warnings: LoadWarnings,
    deferred_layers: Vec<DeferredTileLayers>,
}

struct DeferredTileLayers {
    entity: EntityId,
    layers: Value,
    /// The byte offset of the tile map in the text.
    text_offset: Option<usize>,
}

impl<'b> PartialScene<'b> {
    pub(crate) fn read(bytes: &'b [u8], registry: &Registry) -> Result<Self, FormatError> {
        let mut world = World::new();
        let mut metadata = LoadMetadata::default();
        let mut text = Cow::default();
        for info in registry.get_allowed_types(EntityId::SCENE) {
            let defaults = Value::Map(Vec::new());
            registry
                .write(&mut world.scene_mut(), info.name, &defaults)
                .map_err(FormatError::new)?;
        }
        match SceneFormat::from_bytes(bytes) {
            SceneFormat::Caf => binary::read_scene(bytes, registry, &mut world, &mut metadata)?,
            SceneFormat::Text => {
                text = decode_text(bytes)?;
                text_reader::read_scene(&text, registry, &mut world, &mut metadata)?;
            }
        }
        Ok(Self { world, text, metadata })
    }

    pub(super) fn has_instances(&self) -> bool {
        self.metadata.warnings.has_instances
    }

    /// Validates the deferred cells, and adds their chunk count to `size`.
    pub(crate) fn add_chunk_count(&self, size: &mut SceneSize) -> Result<(), FormatError> {
        self.metadata
            .deferred_layers
            .iter()
            .try_for_each(|deferred| self.measure_layers(deferred, size))
    }

    /// Decodes the deferred cells. Fails if they and the cells of `prefabs` exceed the chunk limit.
    pub(super) fn decode_cells(
        mut self,
        prefabs: Option<&PrefabFiles>,
        registry: &Registry,
    ) -> Result<LoadedScene, FormatError> {
        let mut unmeasured = &self.metadata.deferred_layers[..];
        let prefabs = prefabs.filter(|_| !unmeasured.is_empty());
        let size = prefabs.map(|prefabs| prefabs.compute_expanded_size(&self.world, registry));
        let mut size = size.transpose()?.unwrap_or_default();
        // Measuring takes half as long as decoding, so it is skipped once the remaining maps must
        // fit.
        while !size.has_capacity_for_maps(unmeasured.len())
            && let Some(deferred) = unmeasured.split_off_first()
        {
            self.measure_layers(deferred, &mut size)?;
        }
        for deferred in std::mem::take(&mut self.metadata.deferred_layers) {
            let layers = TileLayers::from_value(&deferred.layers);
            let layers = layers.map_err(|error| self.locate_error(&deferred, error))?;
            if let Some(map) = self.world.get_mut::<TileMap>(deferred.entity) {
                map.layers = layers;
            }
        }
        Ok(LoadedScene { world: self.world, warnings: self.metadata.warnings.entries })
    }

    fn measure_layers(
        &self,
        deferred: &DeferredTileLayers,
        size: &mut SceneSize,
    ) -> Result<(), FormatError> {
        size.add_chunks(
            TileLayers::count_saved_chunks(&deferred.layers)
                .map_err(|error| self.locate_error(deferred, error))?,
        )
    }

    fn locate_error(&self, deferred: &DeferredTileLayers, error: FieldError) -> FormatError {
        let entity = self.world.entity(deferred.entity).map(describe_entity).unwrap_or_default();
        let cause = format!("{entity}: {}", error.with_parent(LAYERS).with_parent(TileMap::NAME));
        FormatError {
            location: deferred
                .text_offset
                .map(|start| format_line_number(&self.text, start, LAYERS)),
            cause,
        }
    }
}

impl LoadMetadata {
    /// Moves the cells out of the tile map `value`, before that is written to `entity`.
    pub(super) fn defer_cells(
        &mut self,
        registry: &Registry,
        entity: EntityId,
        value: &mut Value,
        start: Option<usize>,
    ) {
        let info = registry.find(entity, TileMap::NAME);
        if info.is_some_and(|info| info.type_id == TypeId::of::<TileMap>())
            && let Value::Map(fields) = value
            && let Some((_, Value::List(layers))) =
                fields.iter_mut().find(|field| field.0 == LAYERS)
        {
            let empty_layers = layers.iter().map(strip_cells).collect();
            let layers = Value::List(std::mem::replace(layers, empty_layers));
            self.deferred_layers.push(DeferredTileLayers { entity, layers, text_offset: start });
        }
    }
}

fn strip_cells(layer: &Value) -> Value {
    let Value::Map(fields) = layer else { return layer.clone() };
    Value::Map(fields.iter().filter(|(name, _)| name != "cells").cloned().collect())
}
