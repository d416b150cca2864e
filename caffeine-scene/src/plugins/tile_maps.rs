//! The tile map plugin: the Lua methods of actors that have a `TileMap`.

use caffeine_ecs::EntityId;
use caffeine_math::Vec3;
use caffeine_render::{CellRect, Tile, TileMap};
use rlua::{FromLua, Lua, Result, Value};

use crate::{
    runtime::{Game, Level, Plugin},
    script::{Actor, FiniteNumber, LuaApi, VectorArguments, create_lua_error},
};

/// A layer, by name or by 1-based number. `nil` is the first layer.
enum LayerArgument {
    Named(String),
    Numbered(usize),
}

/// A cell coordinate. A fractional number is rejected, since it is probably a world position.
struct IntegerArgument(i32);

/// Lets scripts read and paint tile maps.
pub(super) struct TileMapPlugin;

impl Plugin for TileMapPlugin {
    fn build(&self, game: &mut Game) {
        game.register::<TileMap>().add_lua_bindings(bind_lua_api);
    }
}

fn bind_lua_api(api: &mut LuaApi) {
    api.add_section(
        "Tile maps",
        "These are methods of an actor with a `TileMap`. A layer is a name or a number, and tiles are \
         numbered from 0 across their sheet. Layers and tile sets are numbered from 1, which is the default. \
         A vector may stand for any x and y.",
    );
    api.bind_function(
        "actor:get_tile(x: integer, y: integer, layer?: string|integer): integer?, integer?",
        "The tile in a cell and its tile set, or `nil`.",
        |level,
         (Actor(id), VectorArguments((IntegerArgument(x), IntegerArgument(y), layer))): (
            _,
            VectorArguments<(_, _, LayerArgument), 2>,
        )| {
            let map = get_tile_map(level, id)?;
            let tile = map.get(layer.resolve_index(map)?, [x, y]);
            Ok((tile.map(Tile::index), tile.map(|tile| tile.set() + 1)))
        },
    );
    api.bind_function(
        "actor:set_tile(x: integer, y: integer, tile?: integer, layer?: string|integer, set?: integer)",
        "Paints a cell, or with `nil` empties it.",
        |level, (Actor(id), VectorArguments::<_, 2>((IntegerArgument(x), IntegerArgument(y), tile, layer, set)))| {
            fill_tiles(level, id, CellRect::from_corners([x, y], [x, y]), tile, layer, set)
        },
    );
    api.bind_function(
        "actor:fill_tiles(x1: integer, y1: integer, x2: integer, y2: integer, tile?: integer, layer?: string|integer, set?: integer)",
        "The same for a block of cells, by two opposite corners.",
        |level, (Actor(id), VectorArguments::<_, 2>(arguments))| {
            let (IntegerArgument(x1), IntegerArgument(y1), IntegerArgument(x2), IntegerArgument(y2), tile, layer, set) = arguments;
            fill_tiles(level, id, CellRect::from_corners([x1, y1], [x2, y2]), tile, layer, set)
        },
    );
    api.bind_function(
        "actor:is_solid(x: integer, y: integer): boolean",
        "Whether any layer that collides has a solid tile in a cell.",
        |level, (Actor(id), VectorArguments::<_, 2>((IntegerArgument(x), IntegerArgument(y))))| {
            Ok(get_tile_map(level, id)?.is_solid([x, y]))
        },
    );
    api.bind_function(
        "actor:world_to_cell(x: number, y: number): integer, integer",
        "The cell at a point of the world.",
        |level, (Actor(id), VectorArguments::<_, 2>((FiniteNumber(x), FiniteNumber(y))))| {
            let inverse = Actor(id)
                .get_entity(level)?
                .world_transform()
                .planar_inverse()
                .ok_or_else(|| create_lua_error("world_to_cell: the actor's scale is zero"))?;
            let [x, y] = get_tile_map(level, id)?
                .cell_at(inverse.transform_point(Vec3::new(x, y, 0.0)).xy());
            Ok((x, y))
        },
    );
    api.bind_function(
        "actor:cell_to_world(x: integer, y: integer): number, number",
        "The middle of a cell, in the world.",
        |level, (Actor(id), VectorArguments::<_, 2>((IntegerArgument(x), IntegerArgument(y))))| {
            let local = get_tile_map(level, id)?.cell_rect([x, y]).center().push(0.0);
            let point = Actor(id).get_entity(level)?.world_transform().transform_point(local);
            Ok((point.x, point.y))
        },
    );
}

fn get_tile_map(level: &Level, id: EntityId) -> Result<&TileMap> {
    level.world.get(id).ok_or_else(|| create_lua_error("this actor has no TileMap"))
}

fn fill_tiles(
    level: &mut Level,
    id: EntityId,
    area: CellRect,
    index: Option<u32>,
    layer: LayerArgument,
    set: Option<usize>,
) -> Result<()> {
    let map = get_tile_map(level, id)?;
    let set = set.unwrap_or(1);
    let create_tile = |index| {
        let tile = set
            .checked_sub(1)
            .filter(|&set_index| set_index < map.tile_sets.len())
            .and_then(|set_index| Tile::new(set_index, index));
        tile.ok_or_else(|| {
            create_lua_error(format_args!("the map has no tile {index} in tile set {set}"))
        })
    };
    let layer = layer.resolve_index(map)?;
    let tile = index.map(create_tile).transpose()?;
    level
        .world
        .get_mut::<TileMap>(id)
        .map_or(Ok(()), |map| map.fill(layer, area, tile).map_err(create_lua_error))
}

impl LayerArgument {
    fn resolve_index(&self, map: &TileMap) -> Result<usize> {
        match self {
            Self::Named(name) => map
                .find_layer(name)
                .ok_or_else(|| create_lua_error(format_args!("the map has no layer {name:?}"))),
            Self::Numbered(number) => {
                (number.checked_sub(1).filter(|&index| index < map.layers.0.len()))
                    .ok_or_else(|| create_lua_error(format_args!("the map has no layer {number}")))
            }
        }
    }
}

impl<'lua> FromLua<'lua> for IntegerArgument {
    fn from_lua(value: Value<'lua>, lua: &'lua Lua) -> Result<Self> {
        if let Value::Number(number) = value
            && number.fract() != 0.0
        {
            return Err(create_lua_error(format_args!(
                "expected an integer, found {number}; use world_to_cell to convert a position to a cell"
            )));
        }
        i32::from_lua(value, lua).map(Self)
    }
}

impl<'lua> FromLua<'lua> for LayerArgument {
    fn from_lua(value: Value<'lua>, lua: &'lua Lua) -> Result<Self> {
        match value {
            Value::String(name) => Ok(Self::Named(name.to_str()?.to_owned())),
            number => Ok(Self::Numbered(Option::from_lua(number, lua)?.unwrap_or(1))),
        }
    }
}
