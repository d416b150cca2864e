//! Converts Tiled objects: tile objects to sprites, shapes to colliders, and text objects to text.

use caffeine_assets::FormatError;
use caffeine_ecs::{EntityId, Transform};
use caffeine_math::{Color, Vec2, rotate_2d};
use caffeine_render::{Filter, SpriteRenderer, Text, TextAlign};
use tiled::{
    DrawOrder, FillMode, HorizontalAlignment, Object, ObjectAlignment, ObjectLayer, ObjectShape,
    ObjectTile, TileData, VerticalAlignment,
};

use super::{
    TiledConverter,
    colliders::{
        COLLIDER_PROPERTIES, ColliderSettings, add_colliders, convert_shape, is_solid_name,
        report_approximation,
    },
    convert_color, create_rotated_transform,
    layers::LayerStyle,
    report_properties,
    tile_collision::convert_tile_shapes,
};
use crate::components::{
    animation::{AnimationClip, SpriteAnimator},
    physics2d::Collider2D,
};

/// The approximate maximum number of clip steps used to represent unequal frame durations.
const MAX_CLIP_STEPS: u64 = 256;

/// The state of one object during its conversion to an entity.
struct ObjectContext<'a> {
    id: EntityId,
    location: &'a str,
    transform: Transform,
    style: LayerStyle,
    /// The object's own settings, then those of its layer and groups.
    collider: ColliderSettings,
}

impl TiledConverter<'_> {
    pub(super) fn convert_objects(
        &mut self,
        parent: EntityId,
        objects: ObjectLayer,
        style: LayerStyle,
    ) -> Result<(), FormatError> {
        let mut ordered: Vec<_> = objects.objects().collect();
        if objects.draw_order == DrawOrder::TopDown {
            ordered.sort_by(|a, b| a.y.total_cmp(&b.y));
        }
        for object in ordered {
            let tile_class =
                object.get_tile().and_then(|tile| Some(tile.get_tile()?.user_type.clone()));
            let mut names = [&object.name, &object.user_type].into_iter().chain(&tile_class);
            let name = names.find(|name| !name.is_empty()).cloned();
            let name = name.unwrap_or_else(|| format!("Object {}", object.id()));
            let id = self.builder.spawn(&object.id().to_le_bytes(), &name, Some(parent))?;
            let mut context = ObjectContext {
                id,
                location: &format!("object {name:?}"),
                transform: create_rotated_transform(
                    self.to_map_position(object.x, object.y),
                    0.0 - object.rotation,
                ),
                style: style.modulate(Color::WHITE, object.opacity, object.visible),
                collider: ColliderSettings::from_properties(&object.properties)
                    .inherit_from(style.collider),
            };
            report_properties(
                &mut self.builder,
                context.location,
                &object.properties,
                &COLLIDER_PROPERTIES,
            );
            self.convert_object(object, &mut context)
                .map_err(|error| FormatError::at(context.location, error))?;
            self.builder.add_component(id, context.location, &context.transform);
        }
        Ok(())
    }

    fn convert_object(
        &mut self,
        object: Object,
        context: &mut ObjectContext,
    ) -> Result<(), FormatError> {
        match (&object.shape, object.get_tile()) {
            (&ObjectShape::Rect { width, height }, Some(tile)) => {
                self.convert_tile_object(tile, Vec2::new(width, height), context)
            }
            (text @ ObjectShape::Text { .. }, _) => {
                self.convert_text(text, context);
                Ok(())
            }
            _ if context.collider.has_collider() == Some(false) => Ok(()),
            (shape, _) => {
                let is_enabled = context.collider.has_collider().is_some()
                    || context.style.has_solid_name
                    || is_solid_name(&object.name)
                    || is_solid_name(&object.user_type);
                let collider = if is_enabled {
                    report_approximation(&mut self.builder, context.location, shape);
                    context.collider.to_collider()
                } else {
                    // A spawn area or a route keeps its geometry, but has no effect on physics.
                    Collider2D { enabled: false, trigger: true, ..Collider2D::default() }
                };
                add_colliders(
                    &mut self.builder,
                    context.id,
                    context.location,
                    &convert_shape(shape, collider),
                )
            }
        }
    }

    fn convert_tile_object(
        &mut self,
        tile: ObjectTile,
        size: Vec2,
        context: &mut ObjectContext,
    ) -> Result<(), FormatError> {
        let set = tile.get_tileset();
        let Some(tile_image) =
            self.tile_sets.resolve_tile_image(set, tile.id(), &mut self.builder)?
        else {
            return Ok(());
        };
        let texels = tile_image.region.size();
        let size = size.zip_map(&texels, |size, texels| if size > 0.0 { size } else { texels });
        let mut scale = size.component_div(&texels);
        if set.fill_mode == FillMode::PreserveAspectFit {
            scale = Vec2::repeat(scale.min());
        }
        context.transform.scale = scale.push(1.0);
        // The image's centre relative to the object's position, before the object's rotation.
        let offset = Vec2::new(set.offset_x as f32, -(set.offset_y as f32)).component_mul(&scale);
        let mut center =
            (Vec2::repeat(0.5) - get_pivot(set.object_alignment)).component_mul(&size) + offset;
        let mut flips = [tile.flip_h, tile.flip_v];
        if tile.flip_d {
            // A diagonal flip is a clockwise quarter turn of the mirrored image. It keeps the bottom
            // left corner in place.
            center += (size.yx() - size) / 2.0;
            center = Vec2::new(-center.y, center.x);
            flips = [tile.flip_v, !tile.flip_h];
            let degrees = context.transform.rotation.degrees().z - 90.0;
            context.transform.rotation = create_rotated_transform(Vec2::zeros(), degrees).rotation;
        }
        let center = center.component_div(&scale);

        let default_data = TileData::default();
        let data = tile.get_tile();
        let data = data.as_deref().unwrap_or(&default_data);
        let signs = Vec2::from(flips.map(|is_flipped| if is_flipped { -1.0 } else { 1.0 }));
        let mut parts = convert_tile_shapes(data, texels, context.collider);
        for part in &mut parts {
            *part = part.transform(|vector| vector.component_mul(&signs), center);
            if tile.flip_d && part.collider.one_way {
                // This undoes the quarter turn, so that the platform still faces up.
                part.collider.size = part.collider.size.yx();
                part.degrees += 90.0;
            }
        }
        add_colliders(&mut self.builder, context.id, context.location, &parts)?;

        let mut sprite = SpriteRenderer {
            color: self.resolve_tint(context.location, context.style),
            flip_x: flips[0],
            flip_y: flips[1],
            region: Some(tile_image.region),
            pivot: Vec2::repeat(0.5) - center.component_div(&texels),
            filter: Filter::Nearest,
            ..SpriteRenderer::new(tile_image.texture)
        };
        if let Some(frames @ [first_frame, ..]) = data.animation.as_deref() {
            if let Some(sheet) = self.tile_sets.convert_sheet(set, &mut self.builder)? {
                let animator = SpriteAnimator {
                    frame_size: texels,
                    columns: sheet.columns,
                    margin: Vec2::repeat(sheet.margin as f32),
                    spacing: Vec2::repeat(sheet.spacing as f32),
                    clips: vec![convert_animation(frames)],
                    ..SpriteAnimator::default()
                };
                sprite.region = Some(animator.region(first_frame.tile_id));
                self.builder.add_component(context.id, context.location, &animator);
            } else {
                self.builder.add_warning(
                    context.location,
                    "an animation of separate images is not supported",
                );
            }
        }
        self.builder.add_component(context.id, context.location, &sprite);
        Ok(())
    }

    fn convert_text(&mut self, shape: &ObjectShape, context: &mut ObjectContext) {
        let ObjectShape::Text {
            text,
            font_family,
            pixel_size,
            wrap,
            color: text_color,
            halign,
            valign,
            width,
            height,
            bold,
            italic,
            underline,
            strikeout,
            kerning,
        } = shape
        else {
            return;
        };
        let unsupported_features = [
            (*bold, "bold text"),
            (*italic, "italic text"),
            (*underline, "underlined text"),
            (*strikeout, "struck-out text"),
            (!*kerning, "text without kerning"),
            (*halign == HorizontalAlignment::Justify, "justified text"),
            (font_family != "sans-serif", &format!("the system font {font_family:?}")),
        ];
        for (_, feature) in unsupported_features.into_iter().filter(|(is_used, _)| *is_used) {
            self.builder.add_warning(context.location, format_args!("{feature} is not supported"));
        }
        let (align, x) = match halign {
            HorizontalAlignment::Left | HorizontalAlignment::Justify => (TextAlign::Left, 0.0),
            HorizontalAlignment::Center => (TextAlign::Center, 0.5),
            HorizontalAlignment::Right => (TextAlign::Right, 1.0),
        };
        let y = match valign {
            VerticalAlignment::Top => 1.0,
            VerticalAlignment::Center => 0.5,
            VerticalAlignment::Bottom => 0.0,
        };
        let from_corner = Vec2::new(x * width, (y - 1.0) * height);
        let degrees = context.transform.rotation.degrees().z;
        context.transform.position += rotate_2d(from_corner, degrees).push(0.0);
        let text = Text {
            size: *pixel_size as f32,
            color: self.resolve_tint(
                context.location,
                context.style.modulate(convert_color(*text_color), 1.0, true),
            ),
            align,
            wrap_width: if *wrap { *width } else { 0.0 },
            pivot: Vec2::new(x, y),
            ..Text::new(text)
        };
        self.builder.add_component(context.id, context.location, &text);
    }
}

/// Returns the pivot of a tile object, as a fraction of its size from the bottom left.
fn get_pivot(alignment: ObjectAlignment) -> Vec2 {
    Vec2::from(match alignment {
        ObjectAlignment::Unspecified | ObjectAlignment::BottomLeft => [0.0, 0.0],
        ObjectAlignment::Bottom => [0.5, 0.0],
        ObjectAlignment::BottomRight => [1.0, 0.0],
        ObjectAlignment::Left => [0.0, 0.5],
        ObjectAlignment::Center => [0.5, 0.5],
        ObjectAlignment::Right => [1.0, 0.5],
        ObjectAlignment::TopLeft => [0.0, 1.0],
        ObjectAlignment::Top => [0.5, 1.0],
        ObjectAlignment::TopRight => [1.0, 1.0],
    })
}

/// Converts `frames` to a clip with a constant rate, repeating the frames that last longer. As in
/// Tiled, the clip stops on a frame whose duration is 0.
fn convert_animation(frames: &[tiled::Frame]) -> AnimationClip {
    fn gcd(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let final_index = frames.iter().position(|frame| frame.duration == 0);
    let frames = final_index.map_or(frames, |index| &frames[..=index]);
    let durations = || frames.iter().map(|frame| u64::from(frame.duration));
    let step = durations().fold(0, gcd).max(durations().sum::<u64>() / MAX_CLIP_STEPS).max(1);
    let steps = frames.iter().zip(durations()).flat_map(|(frame, duration)| {
        std::iter::repeat_n(frame.tile_id, ((duration + step / 2) / step).max(1) as usize)
    });
    AnimationClip {
        rate: 1000.0 / step as f32,
        looping: final_index.is_none(),
        ..AnimationClip::new("default", steps)
    }
}
