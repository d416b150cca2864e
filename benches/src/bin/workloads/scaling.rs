//! Workloads without a counterpart in `benches/peers`. Each stresses one feature, to expose
//! superlinear scaling.

use std::collections::VecDeque;

use caffeine_ecs::{NameComponent, Parent, Transform, World};
use caffeine_math::{Color, Quat, Rotation, Vec2, Vec3};
use caffeine_render::{
    Camera2DComponent, CellRect, Light, SpriteRenderer, Text, Tile, TileMap, TileSet,
};
use caffeine_scene::{
    Level, SceneSerializer, Scripts,
    animation::{AnimationClip, SpriteAnimator},
};

use crate::{
    Workload, WorkloadResult,
    frames::GameSetup,
    scenes::{
        Spin, create_sprites, generate_transform, hash_to_signed_vec2, hash_to_unit_float,
        rotate_spinning_entities, spawn_cubes, spawn_moving_sprites, spawn_scripted_sprites,
        spawn_sprite_grid,
    },
};

pub(crate) fn build_workload(workload: Workload, count: u32) -> WorkloadResult<GameSetup> {
    let mut setup = GameSetup::new()?;
    match workload {
        Workload::Churn => build_churn(&mut setup, count)?,
        Workload::LuaChurn => build_lua_churn(&mut setup, count)?,
        Workload::LuaVectors => {
            spawn_scripted_sprites(&mut setup, count, include_str!("../../../peers/seeker.lua"))?
        }
        Workload::Tints => build_tints(&mut setup, count)?,
        Workload::Animated => build_animated(&mut setup, count)?,
        Workload::Labels => build_labels(&mut setup, count),
        Workload::Parented => build_chains(&mut setup, count, 10)?,
        Workload::Chain => build_chains(&mut setup, count, count)?,
        Workload::ZoomOut => build_zoom_out(&mut setup, count)?,
        Workload::Textures => spawn_moving_sprites(&mut setup, 100_000, count)?,
        Workload::Lights => build_lights(&mut setup, 10_000, false, count, false)?,
        Workload::Shadows => build_lights(&mut setup, count, true, 4, true)?,
        Workload::Tiles => build_tiles(&mut setup, count)?,
        with_peer => return crate::scenes::build_workload(with_peer, count),
    }
    Ok(setup)
}

fn build_churn(setup: &mut GameSetup, count: u32) -> WorkloadResult<()> {
    let sprite = create_sprites(setup, 1)?[0];
    let mut live_entities = VecDeque::new();
    let mut indices = 0..;
    setup.add_update_system(move |level| {
        live_entities.extend(
            indices
                .by_ref()
                .take(count as usize)
                .map(|i| level.world.spawn((generate_transform(i), sprite))),
        );
        let expired_count = live_entities.len().saturating_sub(10 * count as usize);
        for id in live_entities.drain(..expired_count) {
            level.destroy(id);
        }
    });
    Ok(())
}

fn build_lua_churn(setup: &mut GameSetup, count: u32) -> WorkloadResult<()> {
    let spark = "return { on_spawn = function(actor) wait(1 / 6) actor:destroy() end }";
    let mut prefab = World::new();
    prefab.spawn((
        NameComponent::new("Spark"),
        SpriteRenderer::default(),
        Scripts::from_script(setup.add_asset("spark.lua", spark)?),
    ));
    setup.add_asset(
        "Spark.caffeine.prefab",
        SceneSerializer::new(setup.game.registry()).to_text(&prefab)?,
    )?;
    let spawn =
        "level:spawn('Spark.caffeine.prefab', math.random(-640, 640), math.random(-360, 360))";
    spawn_scripted_sprites(
        setup,
        1,
        &format!("return {{ on_tick = function() for _ = 1, {count} do {spawn} end end }}"),
    )
}

fn build_tints(setup: &mut GameSetup, count: u32) -> WorkloadResult<()> {
    let sprite = create_sprites(setup, 1)?[0];
    for index in 0..count {
        setup.world.spawn((generate_transform(index), sprite));
    }
    setup.add_update_system(|level| {
        let tick = level.ticks() as u32;
        for (sprite, i) in level.world.query_mut::<&mut SpriteRenderer>().zip(tick..) {
            sprite.color = Color::new(hash_to_unit_float(i, 0), 0.5, 0.5, 1.0);
        }
    });
    Ok(())
}

fn build_animated(setup: &mut GameSetup, count: u32) -> WorkloadResult<()> {
    let sprite = setup.create_sprite(128, [200; 4])?;
    for i in 0..count {
        let animator = SpriteAnimator {
            frame_size: Vec2::repeat(32.0),
            columns: 4,
            clips: vec![AnimationClip { rate: 12.0, ..AnimationClip::new("run", 0..16) }],
            clip: "run".into(),
            speed: 0.5 + hash_to_unit_float(i, 7),
            ..SpriteAnimator::default()
        };
        setup.world.spawn((generate_transform(i), sprite, animator));
    }
    Ok(())
}

fn build_labels(setup: &mut GameSetup, count: u32) {
    for i in 0..count {
        setup.world.spawn((
            Transform { scale: Vec3::repeat(1.0), ..generate_transform(i) },
            Text::default(),
        ));
    }
    setup.add_update_system(|level| {
        let tick = level.ticks();
        for (label, i) in level.world.query_mut::<&mut Text>().zip(0..) {
            label.text = format!("Score {}", tick * 7919 + i * 13);
        }
    });
}

/// Spawns `count` sprites in chains of `size`, where each is a child of the previous one.
fn build_chains(setup: &mut GameSetup, count: u32, size: u32) -> WorkloadResult<()> {
    let sprite = create_sprites(setup, 1)?[0];
    let mut last = None;
    for i in 0..count {
        let local = Transform::from_xyz(
            hash_to_signed_vec2(i, 0).x * 8.0,
            hash_to_signed_vec2(i, 0).y * 8.0,
            0.0,
        );
        last = Some(match last.filter(|_| i % size != 0) {
            Some(parent) => setup.world.spawn((local, sprite, Parent(parent))),
            None => setup.world.spawn((generate_transform(i), sprite, Spin)),
        });
    }
    setup.add_update_system(|level| {
        let rotation = Quat::from_axis_angle(&Vec3::z_axis(), 0.01);
        level
            .world
            .query_mut::<(&mut Transform, &Spin)>()
            .for_each(|(transform, _)| transform.rotate(rotation));
    });
    Ok(())
}

fn build_zoom_out(setup: &mut GameSetup, count: u32) -> WorkloadResult<()> {
    let sprite = create_sprites(setup, 1)?[0];
    spawn_sprite_grid(&mut setup.world, count, sprite);
    setup.world.spawn((Camera2DComponent::default(),));
    let min_zoom = (720.0 / (count.isqrt() as f32 * 16.0)).min(1.0);
    setup.add_update_system(move |level| {
        let zoom = min_zoom.powf((level.ticks() % 121) as f32 / 110.0);
        level.world.query_mut::<&mut Camera2DComponent>().for_each(|camera| camera.zoom = zoom);
    });
    Ok(())
}

fn build_lights(
    setup: &mut GameSetup,
    cube_count: u32,
    are_moving: bool,
    light_count: u32,
    casts_shadows: bool,
) -> WorkloadResult<()> {
    spawn_cubes(&mut setup.world, cube_count, are_moving)?;
    setup.world.query_mut::<&mut Light>().for_each(|sun| sun.casts_shadows = casts_shadows);
    let rig = setup.world.spawn((
        Transform { rotation: Rotation::from_degrees(9.0, 0.0, 0.0), ..Default::default() },
        Spin,
    ));
    for i in 0..light_count {
        let position = hash_to_signed_vec2(i, 4).push(hash_to_unit_float(i, 6) * 2.0 - 1.0) * 60.0;
        let light = Light { range: 40.0, casts_shadows, ..Light::point() };
        setup.world.spawn((Transform { position, ..Default::default() }, light, Parent(rig)));
    }
    setup.add_update_system(rotate_spinning_entities);
    Ok(())
}

fn build_tiles(setup: &mut GameSetup, side: u32) -> WorkloadResult<()> {
    let sheet = setup.create_sprite(64, [255; 4])?.texture.ok_or("the sprite has no texture")?;
    let mut map = TileMap {
        cell_size: Vec2::repeat(16.0),
        tile_sets: vec![TileSet::new(sheet, 16, 16)],
        ..TileMap::default()
    };
    let half = side as i32 / 2;
    for (cell, i) in CellRect::from_corners([-half; 2], [half - 1; 2]).cells().zip(0..) {
        map.set(0, cell, Tile::new(0, (hash_to_unit_float(i, 0) * 16.0) as u32))?;
    }
    let map = setup.world.spawn((map,));
    let camera = setup.world.spawn((Camera2DComponent::default(),));
    setup.add_update_system(move |level: &mut Level| {
        let tick = level.ticks() as u32;
        let (sin, cos) = (tick as f32 * 0.02).sin_cos();
        level.world.insert(camera, Transform::from_xyz(cos * 300.0, sin * 300.0, 0.0)).ok();
        let cell = (hash_to_signed_vec2(tick, 0) * 20.0).map(|coordinate| coordinate as i32).into();
        level.world.get_mut::<TileMap>(map).map(|map| map.set(0, cell, Tile::new(0, tick % 16)));
    });
    Ok(())
}
