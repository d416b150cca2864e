//! A streaming parser for text scenes. It yields one entity at a time, so no document tree is
//! built.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use caffeine_assets::{FormatError, ProjectPath, check_version, describe_json_error};
use caffeine_ecs::{AssetId, FieldInfo, Key, Registry, Value, Vector};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use super::limits::{MAX_ENTITIES, check_entity_count, check_key_count};

pub(super) const VERSION: u32 = 1;
const MIN_ENTITY_JSON: &str = r#"{"id":"0123456789abcdef"},"#;

type AssetTable = BTreeMap<AssetId, ProjectPath>;

/// A string that is borrowed from the text unless it has escapes, so its address gives its offset.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct SourceString<'t>(#[serde(borrow)] pub(super) Cow<'t, str>);

/// One object of `entities`.
#[derive(Default)]
pub(super) struct ParsedEntity<'t> {
    pub(super) id: Option<SourceString<'t>>,
    pub(super) name: Option<String>,
    pub(super) parent: Option<SourceString<'t>>,
    pub(super) components: Vec<(SourceString<'t>, Value)>,
    pub(super) unknown_keys: Vec<(SourceString<'t>, Value)>,
}

/// The top-level keys of a scene, other than `entities`.
#[derive(Default)]
pub(super) struct ParsedScene<'t> {
    pub(super) settings: Vec<(SourceString<'t>, Value)>,
    pub(super) assets: AssetTable,
}

/// Parses `text`, calling `on_entity` for each entity. Stops at the first error from either.
pub(super) fn parse_scene<'t>(
    text: &'t str,
    registry: &Registry,
    mut on_entity: impl FnMut(&mut ParsedEntity<'t>) -> Result<(), FormatError>,
) -> Result<ParsedScene<'t>, FormatError> {
    check_entity_limit(text)?;
    let mut callback_error = None;
    let mut on_entity = |entity: &mut ParsedEntity<'t>| {
        on_entity(entity).map_err(|format_error| callback_error = Some(format_error)).is_ok()
    };
    let mut json = serde_json::Deserializer::from_str(text);
    let parsed = json
        .deserialize_map(SceneVisitor(EntityListVisitor { registry, on_entity: &mut on_entity }));
    parsed.and_then(|scene| json.end().map(|()| scene)).map_err(|error| {
        let format_error = describe_json_error(text, &error, VERSION);
        callback_error
            .filter(|_| format_error.location.as_deref() != Some("formatVersion"))
            .unwrap_or(format_error)
    })
}

/// Checks the entity limit without allocating. The entities are counted only if `text` is long
/// enough to exceed the limit, and contains that many `"id"` keys.
fn check_entity_limit(text: &str) -> Result<(), FormatError> {
    #[derive(Deserialize)]
    struct EntityCounter {
        entities: Vec<IgnoredAny>,
    }
    let may_exceed_limit = text.len() > MAX_ENTITIES * MIN_ENTITY_JSON.len()
        && memchr::memmem::find_iter(text.as_bytes(), "\"id\"").nth(MAX_ENTITIES).is_some();
    let counted =
        may_exceed_limit.then(|| serde_json::from_str::<EntityCounter>(text).ok()).flatten();
    counted.map_or(Ok(()), |scene| check_entity_count(scene.entities.len()))
}

/// Parses only the `assets` table. It stops there, so the rest of `text` may be long or invalid.
pub(super) fn parse_assets(text: &str) -> Option<AssetTable> {
    struct AssetTableVisitor<'a>(&'a mut Option<AssetTable>);

    impl<'t> Visitor<'t> for AssetTableVisitor<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a scene")
        }

        fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<(), A::Error> {
            while map.next_key::<SourceString>()?.is_some_and(|key| key.0 != "assets") {
                map.next_value::<IgnoredAny>()?;
            }
            map.next_value().map(|table| *self.0 = Some(table))
        }
    }

    let mut table = None;
    serde_json::Deserializer::from_str(text).deserialize_map(AssetTableVisitor(&mut table)).ok();
    table
}

/// Implements `Visitor` for an object or list type, and `DeserializeSeed` with itself as the
/// visitor.
macro_rules! visitor {
    ($type:ty, $value:ty, $expecting:literal, $deserialize:ident, $($body:tt)*) => {
        impl<'t> DeserializeSeed<'t> for $type {
            type Value = $value;

            #[inline]
            fn deserialize<D: Deserializer<'t>>(self, deserializer: D) -> Result<$value, D::Error> {
                deserializer.$deserialize(self)
            }
        }

        impl<'t> Visitor<'t> for $type {
            type Value = $value;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str($expecting)
            }

            $($body)*
        }
    };
}

#[cold]
fn create_duplicate_key_error<E: Error>(key: &str) -> E {
    E::custom(format_args!("duplicate key {key:?}"))
}

#[inline]
fn check_unique_key<'k, E: Error>(
    key: &str,
    mut previous_keys: impl ExactSizeIterator<Item = &'k str>,
) -> Result<(), E> {
    check_key_count(previous_keys.len() + 1).map_err(E::custom)?;
    if previous_keys.any(|other| other == key) {
        Err(create_duplicate_key_error(key))
    } else {
        Ok(())
    }
}

#[inline]
fn iter_keys<'a>(entries: &'a [(SourceString, Value)]) -> impl ExactSizeIterator<Item = &'a str> {
    entries.iter().map(|(key, _)| &*key.0)
}

struct SceneVisitor<'a, 't>(EntityListVisitor<'a, 't>);

visitor! { SceneVisitor<'_, 't>, ParsedScene<'t>, "a scene: an object with \"formatVersion\" and \"entities\"", deserialize_map,
    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<ParsedScene<'t>, A::Error> {
        let mut scene = ParsedScene::default();
        let mut version = None;
        let mut entities = Some(self.0);
        let mut has_assets = false;
        while let Some(key) = map.next_key::<SourceString>()? {
            match &*key.0 {
                "formatVersion" => {
                    version = Some(map.next_value()?);
                    check_version(version, VERSION).map_err(A::Error::custom)?;
                }
                "assets" if std::mem::replace(&mut has_assets, true) => return Err(create_duplicate_key_error("assets")),
                "assets" => scene.assets = map.next_value()?,
                "entities" => map.next_value_seed(entities.take().ok_or_else(|| create_duplicate_key_error("entities"))?)?,
                name => {
                    check_unique_key(name, iter_keys(&scene.settings))?;
                    scene.settings.push((key, map.next_value()?));
                }
            }
        }
        check_version(version, VERSION).map_err(A::Error::custom)?;
        entities.map_or(Ok(scene), |_| Err(A::Error::custom("\"entities\" is missing")))
    }
}

struct EntityListVisitor<'a, 't> {
    registry: &'a Registry,
    /// Called for each entity. Returns whether to continue.
    on_entity: &'a mut dyn FnMut(&mut ParsedEntity<'t>) -> bool,
}

visitor! { EntityListVisitor<'_, 't>, (), "a list of entities", deserialize_seq,
    fn visit_seq<A: SeqAccess<'t>>(self, mut list: A) -> Result<(), A::Error> {
        let mut entity = ParsedEntity::default();
        while list.next_element_seed(EntityVisitor(self.registry, &mut entity))?.is_some() {
            if !(self.on_entity)(&mut entity) {
                return Err(A::Error::custom("the entity callback failed"));
            }
        }
        Ok(())
    }
}

struct EntityVisitor<'a, 't>(&'a Registry, &'a mut ParsedEntity<'t>);

visitor! { EntityVisitor<'_, 't>, (), "an entity: an object with an \"id\"", deserialize_map,
    #[inline]
    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(registry, entity) = self;
        (entity.id, entity.name, entity.parent) = (None, None, None);
        entity.components.clear();
        entity.unknown_keys.clear();
        while let Some(key) = map.next_key::<SourceString>()? {
            match &*key.0 {
                "id" if entity.id.is_none() => entity.id = Some(map.next_value()?),
                "name" if entity.name.is_none() => entity.name = map.next_value()?,
                "parent" if entity.parent.is_none() => entity.parent = map.next_value()?,
                "components" => map.next_value_seed(ComponentsVisitor(registry, &mut entity.components))?,
                name @ ("id" | "name" | "parent") => return Err(create_duplicate_key_error(name)),
                name => {
                    check_unique_key(name, iter_keys(&entity.unknown_keys))?;
                    entity.unknown_keys.push((key, map.next_value()?));
                }
            }
        }
        entity.id.as_ref().map(drop).ok_or_else(|| A::Error::custom("the entity has no \"id\""))
    }
}

struct ComponentsVisitor<'a, 't>(&'a Registry, &'a mut Vec<(SourceString<'t>, Value)>);

visitor! { ComponentsVisitor<'_, 't>, (), "an object of components by name", deserialize_map,
    #[inline]
    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(registry, components) = self;
        while let Some(name) = map.next_key::<SourceString>()? {
            check_unique_key(&name.0, iter_keys(components))?;
            let value = match registry.components().iter().find(|info| info.name == name.0) {
                Some(info) => map.next_value_seed(FieldsVisitor(info.fields))?,
                None if name.0.is_empty() => return Err(A::Error::custom("a component's name must not be empty")),
                None => map.next_value()?,
            };
            components.push((name, value));
        }
        Ok(())
    }
}

/// Parses a known component. The result equals the generic `Value` parser's, without allocating
/// keys and vectors.
struct FieldsVisitor(&'static [FieldInfo]);

visitor! { FieldsVisitor, Value, "a component: an object of fields", deserialize_map,
    #[inline]
    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries: Vec<(Key, Value)> = Vec::with_capacity(self.0.len());
        while let Some(SourceString(name)) = map.next_key()? {
            check_unique_key(&name, entries.iter().map(|(key, _)| &**key))?;
            entries.push(match self.0.iter().find(|field| field.name == name) {
                Some(field) if field.kind.is_vector() => (field.name.into(), map.next_value_seed(VectorVisitor)?),
                Some(field) => (field.name.into(), map.next_value()?),
                None => (name.into_owned().into(), map.next_value()?),
            });
        }
        Ok(Value::Map(entries))
    }
}

struct VectorVisitor;

visitor! { VectorVisitor, Value, "a list of numbers", deserialize_any,
    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'t>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut numbers = Vector::default();
        while let Some(number) = list.next_element()? {
            if !numbers.push(number) {
                return Err(A::Error::custom("too many numbers for this field"));
            }
        }
        Ok(Value::Vector(numbers))
    }
}
