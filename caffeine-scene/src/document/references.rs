//! Enumerates and validates a scene's entity and asset references, using field reflection.

use caffeine_assets::{AssetType, Catalog, FormatError, ProjectPath};
use caffeine_ecs::{AssetId, EntityId, EntityRef, FieldInfo, Registry, Value, World};
use caffeine_render::BuiltinMesh;

use super::{
    format::{AssetPaths, ENTITY_KEYS},
    prefab::collect_prefab_errors,
};

/// One reference to an entity or asset.
pub(crate) struct SceneReference<'a> {
    pub(crate) from: EntityRef<'a>,
    pub(crate) component: &'a str,
    /// `None` inside unknown data, where any string that parses as an id counts as a reference.
    pub(crate) field: Option<&'a FieldInfo>,
    pub(crate) to: ReferenceTarget,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ReferenceTarget {
    Entity(EntityId),
    Asset(AssetId),
}

impl ReferenceTarget {
    pub(crate) fn from_value(leaf: &Value) -> Option<Self> {
        match leaf {
            Value::Entity(id) => Some(Self::Entity(*id)),
            Value::Asset(id) => Some(Self::Asset(*id)),
            Value::Text(text) if text.len() == 16 => text.parse().ok().map(Self::Entity),
            Value::Text(text) if text.len() == 32 => text.parse().ok().map(Self::Asset),
            _ => None,
        }
    }
}

/// Calls `visit` for each reference in the components of the entity `from`.
pub(crate) fn visit_entity_references<'a>(
    from: EntityRef<'a>,
    registry: &'a Registry,
    visit: &mut impl FnMut(SceneReference<'a>),
) {
    for (info, record) in registry.iter_components(from) {
        for (index, field) in
            info.fields.iter().enumerate().filter(|(_, field)| field.kind.can_contain_references())
        {
            record.get(index).for_each_leaf(&mut |leaf| {
                let Some(to) = ReferenceTarget::from_value(leaf) else { return };
                let field = (!matches!(leaf, Value::Text(_))).then_some(field);
                visit(SceneReference { from, component: info.name, field, to });
            });
        }
    }
    for (component, _, raw_value) in registry.iter_unknown_components(from) {
        let known_fields = registry.find(from.id(), component).map_or(&[][..], |info| info.fields);
        // Known fields were visited above, with their current values.
        let is_current = |name: &str, value: &Value| {
            known_fields.iter().any(|field| field.name == name)
                && !matches!(value, Value::List(_) | Value::Map(_))
        };
        for (_, value) in
            raw_value.entries().iter().filter(|(name, value)| !is_current(name, value))
        {
            value.for_each_leaf(&mut |leaf| {
                if let Some(to) = ReferenceTarget::from_value(leaf) {
                    visit(SceneReference { from, component, field: None, to });
                }
            });
        }
    }
}

/// Calls `visit` for each reference in `world`, in hierarchy order.
pub(crate) fn visit_scene_references<'a>(
    world: &'a World,
    registry: &'a Registry,
    mut visit: impl FnMut(SceneReference<'a>),
) {
    for entity in world.scene().subtree() {
        visit_entity_references(entity, registry, &mut visit);
    }
}

/// Formats an entity's name and id for error messages.
pub fn describe_entity(entity: EntityRef) -> String {
    match entity.name() {
        _ if entity.id() == EntityId::SCENE => "the scene's settings".into(),
        "" => format!("entity {}", entity.id()),
        name => format!("entity {name:?} ({})", entity.id()),
    }
}

/// Returns an error for each dangling reference, each reference to an asset of the wrong type, and
/// each prefab instance that could not be expanded.
pub fn validate_references(
    world: &World,
    registry: &Registry,
    catalog: &Catalog,
) -> Vec<FormatError> {
    let mut errors = collect_prefab_errors(world, registry);
    visit_scene_references(world, registry, |SceneReference { from, component, field, to }| {
        let (name, cause) = match (field, to) {
            (Some(field), ReferenceTarget::Entity(id)) if !world.contains(id) => {
                (field.name, format!("entity {id} does not exist"))
            }
            (Some(field), ReferenceTarget::Asset(id)) => {
                let cause = match (
                    get_asset_type(catalog, id),
                    get_last_known_path(world, Some(catalog), id),
                ) {
                    (Some(kind), path) => {
                        let Some(expected_type) =
                            field.asset_type.filter(|&expected_type| expected_type != kind.name())
                        else {
                            return;
                        };
                        format!(
                            "{} is not a {expected_type}: its type is {}",
                            path.map_or(id.to_string(), ProjectPath::to_string),
                            kind.name()
                        )
                    }
                    (None, Some(path)) => format!("{path} is missing"),
                    (None, None) => format!("no asset has the id {id}"),
                };
                (field.name, cause)
            }
            _ => return,
        };
        errors.push(FormatError::at(
            describe_entity(from),
            format_args!("{component}.{name}: {cause}"),
        ));
    });
    for entity in world.scene().children() {
        let keys = registry.read(entity, ENTITY_KEYS);
        if let Some(ReferenceTarget::Entity(parent)) =
            keys.as_ref().and_then(|keys| ReferenceTarget::from_value(keys.get("parent")?))
        {
            errors.push(FormatError::at(
                describe_entity(entity),
                format_args!("its parent {parent} does not exist"),
            ));
        }
    }
    errors
}

/// Returns the last known path of asset `id`: from `catalog`, or else from the `assets` table that
/// the scene was loaded with.
pub(crate) fn get_last_known_path<'a>(
    world: &'a World,
    catalog: Option<&'a Catalog>,
    id: AssetId,
) -> Option<&'a ProjectPath> {
    let recorded = catalog.and_then(|catalog| catalog.record(id)).map(|record| &record.path);
    recorded.or_else(|| world.scene().get::<AssetPaths>()?.0.get(&id))
}

/// Returns whether `id` matches no file, embedded model image or built-in mesh.
pub fn is_asset_missing(catalog: &Catalog, id: AssetId) -> bool {
    get_asset_type(catalog, id).is_none()
}

fn get_asset_type(catalog: &Catalog, id: AssetId) -> Option<AssetType> {
    let embedded = || {
        catalog
            .get_available_record(catalog.get_embedding_model(id)?.id)
            .map(|_| AssetType::Texture)
    };
    let built_in = || BuiltinMesh::from_id(id).map(|_| AssetType::Mesh);
    catalog.get_available_record(id).map(|record| record.kind).or_else(built_in).or_else(embedded)
}
