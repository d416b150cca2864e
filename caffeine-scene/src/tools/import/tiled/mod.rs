//! Converts Tiled maps (`.tmx`) to entities.

mod cells;
mod colliders;
mod layers;
mod line_tracking;
mod objects;
mod source;
mod tile_collision;
mod tile_sets;
mod xml;

use std::path::Path;

use caffeine_assets::{AssetReader, Diagnostic, FileError, FormatError, ProjectPath, read_file};
use caffeine_ecs::{Component, EntityId, Record, Registry, Transform, World};
use caffeine_math::{Color, Rotation, Vec2, Vec3};
use caffeine_render::{Camera2DComponent, TileMap};
use foldhash::HashMap;
use tiled::{Orientation, Properties, PropertyValue};

use self::{cells::LayerCells, layers::LayerStyle, source::MapSource, tile_sets::TileSetConverter};
use super::builder::SceneBuilder;
use crate::{
    components::settings::Environment,
    document::edit::{Edit, EntityRecord},
};

/// An imported map that is ready to be added to a scene.
#[derive(Clone, Debug)]
pub struct TiledMap {
    /// Warnings about what was not converted.
    pub warnings: Vec<Diagnostic>,
    entities: Vec<EntityRecord>,
}

/// Returns whether `path` is a Tiled map in any format. That includes JSON, so that importing one
/// gives an error that names the format.
pub(crate) fn is_tiled_map(path: &Path) -> bool {
    let has_extension = |expected| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(expected))
    };
    let has_map_keys = |bytes: Vec<u8>| {
        let text = String::from_utf8_lossy(&bytes);
        text.contains("\"tilesets\"") && text.contains("\"orientation\"")
    };
    has_extension("tmx")
        || has_extension("tmj")
        || has_extension("json") && read_file(path).is_ok_and(has_map_keys)
}

/// Imports the orthogonal `.tmx` file `map` from the project, with its tile sets, templates and
/// images.
pub fn load_tiled_map(
    reader: &AssetReader,
    map: &ProjectPath,
    registry: &Registry,
) -> Result<TiledMap, FileError> {
    let (world, warnings) = load_tiled_world(reader, map, registry, false)?;
    let entities =
        world.entities().map(|entity| EntityRecord::from_entity(entity, registry)).collect();
    Ok(TiledMap { warnings, entities })
}

impl TiledMap {
    /// Returns the id of a new root entity, and the edit that adds it to `world` with the layers as
    /// its children. `position` is the map's bottom left corner, or the origin of an infinite map.
    pub fn into_edit(mut self, world: &mut World, position: Vec3) -> (EntityId, Edit) {
        let mut ids = HashMap::default();
        for record in &mut self.entities {
            record.id = *ids.entry(record.id).or_insert_with(|| world.generate_id());
            record.parent = record.parent.and_then(|parent| ids.get(&parent).copied());
        }
        let root = &mut self.entities[0];
        let transform = Transform { position, ..Transform::default() };
        root.components = vec![(Transform::NAME.into(), transform.to_map())];
        (root.id, Edit::Spawn { entities: self.entities, before: None })
    }
}

struct TiledConverter<'a> {
    builder: SceneBuilder<'a>,
    map: &'a tiled::Map,
    cells: &'a [LayerCells],
    tile_sets: TileSetConverter<'a>,
    /// The number of rows between Tiled's origin, at the top left, and the engine's.
    row_count: i32,
}

/// Imports the map at `path` as a standalone scene, and returns it with the warnings.
pub(crate) fn load_tiled_world(
    reader: &AssetReader,
    path: &ProjectPath,
    registry: &Registry,
    has_camera: bool,
) -> Result<(World, Vec<Diagnostic>), FileError> {
    let file = path.to_disk_path(reader.root());
    let source = MapSource::read(reader, path)?;
    let convert = || {
        let map = &source.map;
        let create_error =
            |cause: String| FormatError::at(format_args!("line {}", source.map_line), cause);
        if map.orientation != Orientation::Orthogonal {
            let cause = format!("{} maps are not supported, only orthogonal", map.orientation);
            return Err(create_error(cause));
        } else if ![map.tile_width, map.tile_height].iter().all(|side| (1..=16_384).contains(side))
        {
            return Err(create_error(format!(
                "the tile size must be from 1 to 16384 pixels per side, but is {} by {}",
                map.tile_width, map.tile_height
            )));
        }
        let row_count = i32::try_from(if map.infinite() { 0 } else { map.height });
        let row_count = row_count
            .map_err(|_| create_error(format!("the map height {} is out of range", map.height)))?;
        cells::check_limits(&source.cells, row_count)?;
        let mut builder = SceneBuilder::new(registry);
        let tile_sets = TileSetConverter::new(reader, &source, &mut builder);
        let mut converter =
            TiledConverter { builder, map, cells: &source.cells, tile_sets, row_count };
        let root = converter.builder.spawn(b"map", path.stem_and_extension().0, None)?;
        report_properties(&mut converter.builder, "the map", &map.properties, &[]);
        converter.convert_layers(map.layers(), root, LayerStyle::DEFAULT)?;
        has_camera.then(|| converter.add_camera()).transpose()?;
        Ok(converter.builder.finish())
    };
    let (world, warnings) = convert().map_err(|error| error.in_file(&file))?;
    Ok((
        world,
        warnings.into_iter().map(|warning| Diagnostic::warning(warning.in_file(&file))).collect(),
    ))
}

impl TiledConverter<'_> {
    fn cell_size(&self) -> Vec2 {
        Vec2::new(self.map.tile_width as f32, self.map.tile_height as f32)
    }

    /// Converts a point in Tiled's pixel coordinates to a position relative to the map's entity.
    fn to_map_position(&self, x: f32, y: f32) -> Vec2 {
        Vec2::new(x, self.row_count as f32 * self.cell_size().y - y)
    }

    /// Adds a camera at the centre of the map, and sets the scene's background to the map's colour.
    fn add_camera(&mut self) -> Result<(), FormatError> {
        let tile_maps = self.builder.world.entities().filter_map(|entity| entity.get::<TileMap>());
        let tile_bounds =
            tile_maps.filter_map(|tile_map| Some(tile_map.block_rect(tile_map.bounds()?)));
        let tile_bounds = tile_bounds.reduce(|a, b| a.union(&b));
        let map_size = Vec2::new(self.map.width as f32, self.row_count as f32)
            .component_mul(&self.cell_size());
        let center = tile_bounds
            .filter(|_| self.map.infinite())
            .map_or(map_size / 2.0, |bounds| bounds.center());
        let camera = self.builder.spawn(b"camera", "Camera", None)?;
        self.builder.add_component(camera, "the map", &create_transform(center));
        self.builder.add_component(camera, "the map", &Camera2DComponent::default());
        if let Some(background) = self.map.background_color.map(convert_color) {
            self.builder.add_component(
                EntityId::SCENE,
                "the map",
                &Environment { background, ..<_>::default() },
            );
        }
        Ok(())
    }
}

fn create_transform(position: Vec2) -> Transform {
    // Adding zero turns −0 into 0.
    Transform { position: position.push(0.0).add_scalar(0.0), ..Transform::default() }
}

fn create_rotated_transform(position: Vec2, degrees: f32) -> Transform {
    Transform { rotation: Rotation::from_degrees(0.0, 0.0, degrees), ..create_transform(position) }
}

fn convert_color(tiled::Color { red, green, blue, alpha }: tiled::Color) -> Color {
    let [r, g, b, a] = [red, green, blue, alpha].map(|channel| f32::from(channel) / 255.0);
    Color::new(r, g, b, a)
}

/// Compares property names ignoring case and separators, so that `oneWay`, `one_way` and `One Way`
/// match.
fn matches_property_name(key: &str, name: &str) -> bool {
    key.replace(['_', '-', ' '], "").eq_ignore_ascii_case(name)
}

/// Returns the boolean custom property `name`. Preprocessing has made every scalar property a string.
fn get_bool_property(properties: &Properties, name: &str) -> Option<bool> {
    let matches = properties.iter().filter(|(key, _)| matches_property_name(key, name));
    match matches.min_by_key(|(key, _)| *key)?.1 {
        PropertyValue::StringValue(text) => {
            Some(!["false", "no"].contains(&&*text.to_lowercase()) && text.parse() != Ok(0.0_f32))
        }
        _ => None,
    }
}

fn report_properties(
    builder: &mut SceneBuilder,
    location: &str,
    properties: &Properties,
    supported_names: &[&str],
) {
    let is_supported =
        |key: &str| supported_names.iter().any(|name| matches_property_name(key, name));
    let mut names: Vec<_> = properties.keys().filter(|key| !is_supported(key)).collect();
    names.sort_unstable();
    for name in names {
        builder.add_warning(location, format_args!("the custom property {name:?} was ignored"));
    }
}
