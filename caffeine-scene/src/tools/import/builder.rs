//! The scene builder that the importers share: deterministic entity ids and deduplicated warnings.

use caffeine_assets::FormatError;
use caffeine_ecs::{Component, EntityId, PathSegment, Record, Registry, Value, World};
use foldhash::HashMap;

use crate::document::format::check_entity_count;

/// Builds a scene from another tool's data, and collects warnings about what cannot be converted.
pub(super) struct SceneBuilder<'a> {
    pub(super) world: World,
    registry: &'a Registry,
    /// Each warning, with the number of additional locations that have the same cause.
    warnings: Vec<(FormatError, usize)>,
    warning_indices_by_cause: HashMap<String, usize>,
}

impl<'a> SceneBuilder<'a> {
    pub(super) fn new(registry: &'a Registry) -> Self {
        Self {
            world: World::new(),
            registry,
            warnings: Vec::new(),
            warning_indices_by_cause: HashMap::default(),
        }
    }

    /// Adds an entity whose id is derived from `key`, so that a repeated import gives the same ids.
    pub(super) fn spawn(
        &mut self,
        key: &[u8],
        name: &str,
        parent: Option<EntityId>,
    ) -> Result<EntityId, FormatError> {
        check_entity_count(self.world.len() + 1)?;
        let mut id = EntityId::from_bits(hash_fnv1a(key));
        while self.world.contains(id) {
            id = EntityId::from_bits(hash_fnv1a(
                &[id.to_bits(), self.world.len() as u64].map(u64::to_le_bytes).concat(),
            ));
        }
        let mut entity = self.world.spawn_with_id(id).map_err(FormatError::new)?;
        entity.set_name(name);
        entity.set_parent(parent, None).map(|()| id).map_err(FormatError::new)
    }

    /// Adds `component` to entity `id`. A field whose value is rejected keeps its default, with a
    /// warning at `location`.
    pub(super) fn add_component<T: Component>(
        &mut self,
        id: EntityId,
        location: &str,
        component: &T,
    ) {
        let fields = &Record::to_map(component);
        let component = T::NAME;
        let registry = self.registry;
        let Ok(mut entity) = self.world.entity_mut(id) else { return };
        if registry.write(&mut entity, component, fields).is_ok() {
            return;
        }
        let mut errors =
            Vec::from_iter(registry.write(&mut entity, component, &Value::Map(Vec::new())).err());
        for (field, value) in fields.entries() {
            let path = [PathSegment::Key(field.clone())];
            errors.extend(registry.write_field(&mut entity, component, &path, value.clone()).err());
        }
        for error in errors {
            self.add_warning(location, format_args!("{error}; the default is used"));
        }
    }

    /// Records a warning. Warnings with the same `cause` are merged into one, with a count.
    pub(super) fn add_warning(&mut self, location: &str, cause: impl ToString) {
        let cause = cause.to_string();
        match self.warning_indices_by_cause.get(&cause) {
            Some(&index) => self.warnings[index].1 += 1,
            None => {
                self.warning_indices_by_cause.insert(cause.clone(), self.warnings.len());
                self.warnings.push((FormatError::at(location, cause), 0));
            }
        }
    }

    pub(super) fn finish(self) -> (World, Vec<FormatError>) {
        let warnings =
            self.warnings.into_iter().map(|(warning, additional_count)| match additional_count {
                0 => warning,
                additional_count => {
                    let location = warning.location.unwrap_or_default();
                    FormatError::at(
                        format_args!("{location} and {additional_count} more"),
                        warning.cause,
                    )
                }
            });
        (self.world, warnings.collect())
    }
}

/// The 64-bit FNV-1a hash, which Lumin also uses for fingerprints.
pub(super) fn hash_fnv1a(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}
