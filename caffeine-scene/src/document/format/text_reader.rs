//! Builds a world from a text scene, and attaches line numbers to errors and warnings.

use caffeine_assets::FormatError;
use caffeine_ecs::{Component, EntityId, EntityMut, Registry, Value, World};
use caffeine_render::TileMap;

use super::{
    AssetPaths, ENTITY_KEYS, check_entity_count,
    partial_scene::LoadMetadata,
    text_parser::{ParsedEntity, SourceString, parse_scene},
};
use crate::document::references::describe_entity;

pub(super) fn read_scene(
    text: &str,
    registry: &Registry,
    world: &mut World,
    metadata: &mut LoadMetadata,
) -> Result<(), FormatError> {
    let mut reader = TextSceneReader { text, registry, metadata, deferred_links: Vec::new() };
    let scene = parse_scene(text, registry, |entity| reader.add_entity(world, entity))?;
    reader.write_components(&mut world.scene_mut(), &scene.settings, &[])?;
    world.insert(EntityId::SCENE, AssetPaths(scene.assets)).map_err(FormatError::new)?;
    reader.apply_deferred_links(world)
}

struct TextSceneReader<'a, 't> {
    text: &'t str,
    registry: &'a Registry,
    metadata: &'a mut LoadMetadata,
    /// Deferred `(child, parent, parent's source string)` links, from the first child that precedes
    /// its parent. Applying them afterwards, in this order, keeps siblings in the file's order.
    deferred_links: Vec<(EntityId, EntityId, SourceString<'t>)>,
}

impl<'t> TextSceneReader<'_, 't> {
    fn add_entity(
        &mut self,
        world: &mut World,
        parsed: &mut ParsedEntity<'t>,
    ) -> Result<(), FormatError> {
        let Some(id_token) = parsed.id.take() else { return Ok(()) };
        let id = self.parse_id(&id_token)?;
        check_entity_count(world.len() + 1)?;
        let mut entity = world
            .spawn_with_id(id)
            .map_err(|error| FormatError::at(self.locate_token(&id_token, ""), error))?;
        entity.set_name(parsed.name.take().unwrap_or_default());
        if let Some((name, map)) =
            parsed.components.iter_mut().find(|component| component.0.0 == TileMap::NAME)
        {
            self.metadata.defer_cells(self.registry, id, map, get_token_offset(self.text, name));
        }
        self.write_components(&mut entity, &parsed.components, &parsed.unknown_keys)?;
        if let Some(token) = parsed.parent.take() {
            let parent = self.parse_id(&token)?;
            if !self.deferred_links.is_empty() || entity.set_parent(Some(parent), None).is_err() {
                self.deferred_links.push((id, parent, token));
            }
        }
        Ok(())
    }

    fn write_components(
        &mut self,
        entity: &mut EntityMut,
        components: &[(SourceString, Value)],
        keys: &[(SourceString, Value)],
    ) -> Result<(), FormatError> {
        for (name, value) in components {
            self.registry.write(entity, &name.0, value).map_err(|error| {
                let line = self.locate_token(name, error.path().nth(1).unwrap_or_default());
                FormatError::at(line, format_args!("{}: {error}", describe_entity(entity.as_ref())))
            })?;
        }
        if !keys.is_empty() {
            let entries = keys.iter().map(|(key, value)| (key.0.to_string().into(), value.clone()));
            self.registry
                .write(entity, ENTITY_KEYS, &Value::Map(entries.collect()))
                .map_err(FormatError::new)?;
        }
        let text = self.text;
        self.metadata.warnings.record_unknown(
            self.registry,
            entity.as_ref(),
            |component, field| {
                let (named_values, name, inner) = if component == ENTITY_KEYS {
                    (keys, field, "")
                } else {
                    (components, component, field)
                };
                named_values
                    .iter()
                    .find(|(token, _)| token.0 == name)
                    .map(|(token, _)| format_token_location(text, token, inner))
                    .unwrap_or_default()
            },
        );
        Ok(())
    }

    fn apply_deferred_links(&self, world: &mut World) -> Result<(), FormatError> {
        for (child, parent, token) in &self.deferred_links {
            let has_parent = world.contains(*parent);
            let mut entity = world.entity_mut(*child).map_err(FormatError::new)?;
            if has_parent {
                entity
                    .set_parent(Some(*parent), None)
                    .map_err(|error| FormatError::at(self.locate_token(token, ""), error))?;
            } else {
                // A merge may restore the parent, so the dangling reference is preserved.
                let mut keys = vec![("parent".into(), Value::Entity(*parent))];
                keys.extend_from_slice(
                    self.registry.read(entity.as_ref(), ENTITY_KEYS).unwrap_or_default().entries(),
                );
                self.registry
                    .write(&mut entity, ENTITY_KEYS, &Value::Map(keys))
                    .map_err(FormatError::new)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn parse_id(&self, token: &SourceString) -> Result<EntityId, FormatError> {
        token.0.parse().map_err(|error| FormatError::at(self.locate_token(token, ""), error))
    }

    fn locate_token(&self, token: &SourceString, inner_key: &str) -> String {
        format_token_location(self.text, token, inner_key)
    }
}

/// Returns the byte offset of `token` in `text`, or `None` if it has escapes.
fn get_token_offset(text: &str, token: &SourceString) -> Option<usize> {
    token.0.as_ptr().addr().checked_sub(text.as_ptr().addr()).filter(|&start| start < text.len())
}

#[cold]
fn format_token_location(text: &str, token: &SourceString, inner_key: &str) -> String {
    get_token_offset(text, token).map_or_else(
        || format!("at {:?}", token.0),
        |offset| format_line_number(text, offset, inner_key),
    )
}

/// Formats the line number of offset `start`, or of the first `inner_key` after it.
pub(super) fn format_line_number(text: &str, start: usize, inner_key: &str) -> String {
    let inner = (!inner_key.is_empty()).then(|| text[start..].find(&format!("\"{inner_key}\"")));
    format!("line {}", text[..start + inner.flatten().unwrap_or(0)].matches('\n').count() + 1)
}
