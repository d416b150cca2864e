//! Converts Tiled's group, tile and image layers to entities.

use caffeine_assets::FormatError;
use caffeine_ecs::EntityId;
use caffeine_math::{Color, Vec2};
use caffeine_render::{Filter, Parallax, SpriteRenderer, TileLayer, TileLayers, TileMap};
use tiled::{ImageLayer, Layer, LayerType};

use super::{
    TiledConverter,
    colliders::{COLLIDER_PROPERTIES, ColliderSettings, is_solid_name, spawn_colliders},
    convert_color, create_transform, get_bool_property, report_properties,
    tile_collision::LayerColliders,
};

/// The tint, visibility, parallax and collision of a layer, combined with those of its parent groups.
#[derive(Clone, Copy)]
pub(super) struct LayerStyle {
    tint: Color,
    is_visible: bool,
    parallax: Vec2,
    pub(super) collider: ColliderSettings,
    /// Whether the name or class of the layer, or of a group around it, says that its shapes are solid.
    pub(super) has_solid_name: bool,
}

impl LayerStyle {
    pub(super) const DEFAULT: Self = Self {
        tint: Color::WHITE,
        is_visible: true,
        parallax: Vec2::new(1.0, 1.0),
        collider: ColliderSettings { solid: None, trigger: None, one_way: None },
        has_solid_name: false,
    };

    pub(super) fn modulate(self, tint: Color, opacity: f32, is_visible: bool) -> Self {
        let Color { r, g, b, a } = self.tint;
        let opacity = if opacity.is_nan() { 1.0 } else { opacity.clamp(0.0, 1.0) };
        let tint = Color::new(r * tint.r, g * tint.g, b * tint.b, a * tint.a * opacity);
        Self { tint, is_visible: self.is_visible && is_visible, ..self }
    }

    fn combine_with_layer(self, layer: Layer) -> Self {
        let parallax = self.parallax.component_mul(&Vec2::new(layer.parallax_x, layer.parallax_y));
        let tint = layer.tint_color.map_or(Color::WHITE, convert_color);
        let collider =
            ColliderSettings::from_properties(&layer.properties).inherit_from(self.collider);
        let has_solid_name =
            self.has_solid_name || is_solid_name(&layer.name) || is_solid_name(&layer.user_type);
        Self {
            parallax,
            collider,
            has_solid_name,
            ..self.modulate(tint, layer.opacity, layer.visible)
        }
    }
}

/// Returns whether two consecutive layers are tile layers with the same offset and parallax, and so
/// can share a tile map.
fn can_share_tile_map(a: &Layer, b: &Layer) -> bool {
    let motion =
        |layer: &Layer| [layer.offset_x, layer.offset_y, layer.parallax_x, layer.parallax_y];
    a.as_tile_layer().and(b.as_tile_layer()).is_some() && motion(a) == motion(b)
}

pub(super) fn describe_layer(layer: Layer) -> String {
    format!("layer {:?}", layer.name)
}

impl TiledConverter<'_> {
    pub(super) fn convert_layers<'m>(
        &mut self,
        layers: impl Iterator<Item = Layer<'m>>,
        parent: EntityId,
        parent_style: LayerStyle,
    ) -> Result<(), FormatError> {
        for run in layers.collect::<Vec<_>>().chunk_by(can_share_tile_map) {
            let layer = run[0];
            let style = parent_style.combine_with_layer(layer);
            let name = if run.len() > 1 { "Tiles" } else { &layer.name };
            let key = format!("{parent} {}", layer.name);
            let id = self.builder.spawn(key.as_bytes(), name, Some(parent))?;
            let mut position = Vec2::new(layer.offset_x, -layer.offset_y);
            let mut parallax = Parallax { factor: style.parallax, ..Parallax::default() };
            for &layer in run {
                self.report_unsupported_layer_features(layer);
            }
            match layer.layer_type() {
                LayerType::Group(group) => {
                    self.convert_layers(group.layers(), id, style)?;
                    parallax.factor = LayerStyle::DEFAULT.parallax;
                }
                LayerType::Tiles(_) => self.convert_tile_layers(id, run, parent_style)?,
                LayerType::Objects(objects) => self.convert_objects(id, objects, style)?,
                LayerType::Image(image) => {
                    self.convert_image_layer(id, &describe_layer(layer), image, style)?;
                    position += self.to_map_position(0.0, 0.0);
                    parallax.repeat_x = image.repeat_x;
                    parallax.repeat_y = image.repeat_y;
                }
            }
            if parallax.factor != LayerStyle::DEFAULT.parallax
                || parallax.repeat_x
                || parallax.repeat_y
            {
                // Tiled's layers line up when the camera is at the map's parallax origin.
                let origin =
                    self.to_map_position(self.map.parallax_origin_x, self.map.parallax_origin_y);
                position -= parallax.compute_offset(origin);
                self.builder.add_component(id, &describe_layer(layer), &parallax);
            }
            self.builder.add_component(id, &describe_layer(layer), &create_transform(position));
        }
        Ok(())
    }

    /// Returns the colour for a sprite or text. It is transparent if `style` is hidden, since those
    /// components have no visibility flag.
    pub(super) fn resolve_tint(&mut self, location: &str, style: LayerStyle) -> Color {
        if style.is_visible {
            return style.tint;
        }
        self.builder.add_warning(location, "hidden, so its colour was made transparent");
        Color { a: 0.0, ..style.tint }
    }

    fn report_unsupported_layer_features(&mut self, layer: Layer) {
        let supported_properties: &[&str] = match layer.layer_type() {
            LayerType::Tiles(_) => &["collides"],
            LayerType::Objects(_) | LayerType::Group(_) => &COLLIDER_PROPERTIES,
            LayerType::Image(_) => &[],
        };
        report_properties(
            &mut self.builder,
            &describe_layer(layer),
            &layer.properties,
            supported_properties,
        );
        if layer.blend_mode != "normal" {
            let cause = format_args!("the blend mode {:?} is not supported", layer.blend_mode);
            self.builder.add_warning(&describe_layer(layer), cause);
        }
    }

    fn convert_tile_layers(
        &mut self,
        id: EntityId,
        run: &[Layer],
        parent_style: LayerStyle,
    ) -> Result<(), FormatError> {
        let layers = run.iter().map(|&layer| TileLayer {
            visible: parent_style.combine_with_layer(layer).is_visible,
            tint: parent_style.combine_with_layer(layer).tint,
            collides: get_bool_property(&layer.properties, "collides")
                .or(parent_style.collider.solid)
                .unwrap_or(true),
            ..TileLayer::new(&layer.name)
        });
        let layers = TileLayers(layers.collect());
        let mut map = TileMap { cell_size: self.cell_size(), tile_sets: Vec::new(), layers };
        let mut colliders = LayerColliders::default();
        for (layer, TileLayer { cells: grid, collides, .. }) in
            run.iter().zip(map.layers.iter_mut())
        {
            let Some(cells) = self.cells.get(layer.id() as usize) else { continue };
            cells.visit_cells(self.row_count, |cell, gid| {
                let Some(tile) = self.tile_sets.resolve_tile(gid, &mut self.builder)? else {
                    return Ok(());
                };
                if *collides && let Some(parts) = self.tile_sets.get_collider_parts(tile) {
                    let cell_corner = Vec2::from(cell.map(|coordinate| coordinate as f32))
                        .component_mul(&map.cell_size);
                    colliders.add_tile(
                        &self.tile_sets.converted[tile.set()],
                        cell_corner,
                        tile,
                        parts,
                    )?;
                }
                grid.set(cell, Some(tile)).map(drop).map_err(FormatError::new)
            })?;
        }
        spawn_colliders(
            &mut self.builder,
            id,
            &describe_layer(run[0]),
            &colliders.into_merged_parts(),
        )?;
        map.tile_sets.clone_from(&self.tile_sets.converted);
        // Inserted directly, since `add_component` would serialize every cell and parse it again.
        self.builder.world.insert(id, map).map_err(FormatError::new)
    }

    fn convert_image_layer(
        &mut self,
        id: EntityId,
        location: &str,
        layer: ImageLayer,
        style: LayerStyle,
    ) -> Result<(), FormatError> {
        // Old versions of Tiled write an empty path for no image, which resolves to the map's
        // directory.
        let is_set = |image: &&tiled::Image| Some(&*image.source) != self.map.source.parent();
        let Some(image) = layer.image.as_ref().filter(is_set) else { return Ok(()) };
        let (texture, _) = self
            .tile_sets
            .resolve_image(image, &mut self.builder)
            .map_err(|error| FormatError::at(location, error))?;
        let sprite = SpriteRenderer {
            color: self.resolve_tint(location, style),
            pivot: Vec2::y(),
            filter: Filter::Nearest,
            ..SpriteRenderer::new(texture)
        };
        self.builder.add_component(id, location, &sprite);
        Ok(())
    }
}
