//! A simple CPU sprite rasteriser, used as the reference for the GPU renderer's output.

use std::collections::HashMap;

use caffeine_ecs::{AssetId, World};
use caffeine_math::{Color, Rect2D, Vec2, Vec4, linear_from_srgb_byte, srgb_byte_from_linear};
use caffeine_render::{Camera2D, Filter, Image, SpriteRenderer};

/// Returns each pixel's colour, or `None` where rounding could select either of two texels or
/// sprites. Mip levels are not implemented, so sprites must not be minified.
pub(crate) fn rasterize_sprites(
    world: &World,
    textures: &HashMap<AssetId, Image>,
    camera: &Camera2D,
    background: Color,
) -> Vec<Option<[u8; 3]>> {
    let mut sprites: Vec<_> = world
        .entities()
        .filter_map(|entity| Some((entity.get::<SpriteRenderer>()?, entity.world_transform())))
        .collect();
    sprites.sort_by(|(a, a_transform), (b, b_transform)| {
        (a.layer, a_transform.translation().z)
            .partial_cmp(&(b.layer, b_transform.translation().z))
            .unwrap()
    });
    let (width, height) = (camera.viewport().width as usize, camera.viewport().height as usize);
    let mut pixels = vec![Some(Vec4::from(background.to_premultiplied_linear())); width * height];
    for (sprite, pose) in sprites {
        let image = &textures[&sprite.texture.unwrap()];
        let local_from_world = pose.inverse().unwrap();
        let region = sprite.region.unwrap_or(Rect2D::new(
            0.0,
            0.0,
            image.width() as f32,
            image.height() as f32,
        ));
        let tint = Vec4::from(sprite.color.to_premultiplied_linear());
        for (index, pixel) in pixels.iter_mut().enumerate() {
            let screen = Vec2::new((index % width) as f32, (index / width) as f32).add_scalar(0.5);
            let local =
                local_from_world.transform_point(camera.screen_to_world(screen).push(0.0)).xy();
            let from_corner = local + region.size().component_mul(&sprite.pivot);
            let inset = from_corner.inf(&(region.size() - from_corner)).min();
            if inset < -0.02 {
                continue;
            }
            let x = if sprite.flip_x { region.width - from_corner.x } else { from_corner.x };
            let y = if sprite.flip_y { from_corner.y } else { region.height - from_corner.y };
            let color =
                sample_texture(image, region, region.min() + Vec2::new(x, y), sprite.filter)
                    .filter(|_| inset > 0.02);
            let color = color.map(|color| color.component_mul(&tint));
            *pixel = pixel
                .zip(color)
                .map(|(destination, source)| source + destination * (1.0 - source.w));
        }
    }
    pixels
        .into_iter()
        .map(|pixel| pixel.map(|p| [p.x, p.y, p.z].map(srgb_byte_from_linear)))
        .collect()
}

fn sample_texture(image: &Image, region: Rect2D, position: Vec2, filter: Filter) -> Option<Vec4> {
    let texel = |position: Vec2| {
        let position = position.sup(&region.min()).inf(&region.max().add_scalar(-1.0));
        let [r, g, b, a] = image.pixel(position.x as u32, position.y as u32);
        let [r, g, b] = [r, g, b].map(linear_from_srgb_byte);
        Vec4::new(r, g, b, 1.0) * (f32::from(a) / 255.0)
    };
    if filter == Filter::Nearest {
        return position.iter().all(|n| (n - n.round()).abs() > 0.02).then(|| texel(position));
    }
    let first = position.map(|n| (n - 0.5).floor());
    let weight = (position - first).add_scalar(-0.5);
    let row =
        |y| texel(first + Vec2::new(0.0, y)).lerp(&texel(first + Vec2::new(1.0, y)), weight.x);
    Some(row(0.0).lerp(&row(1.0), weight.y))
}
