//! The workloads that `benches/peers` also implements: their scenes and per-tick systems, which
//! must match the ones there.

use caffeine_ecs::{EntityId, Parent, Transform, World};
use caffeine_math::{Color, Quat, Rotation, Vec2, Vec3};
use caffeine_render::{
    Camera2DComponent, Camera3DComponent, Light, Material, MeshRenderer, SpriteRenderer,
};
use caffeine_scene::{Environment, Level, ProjectSettings, RenderSettings, Scripts, ToneMapping};

use crate::{Workload, WorkloadResult, frames::GameSetup};

pub(crate) const HALF_VIEW: Vec2 = Vec2::new(640.0, 360.0);

pub(crate) struct Velocity(Vec2);

pub(crate) struct Spin;

pub(crate) fn build_workload(workload: Workload, count: u32) -> WorkloadResult<GameSetup> {
    let mut setup = GameSetup::new()?;
    apply_peer_settings(&mut setup.world)?;
    match workload {
        Workload::Hierarchy | Workload::HierarchyFew => {
            let nodes = spawn_tree(&mut setup.world, count);
            let (rotating, step) = match workload {
                Workload::Hierarchy => (&nodes[..1], 1),
                _ => (&nodes[nodes.len() / 2..], 50),
            };
            rotating.iter().step_by(step).try_for_each(|&node| setup.world.insert(node, Spin))?;
            setup.add_update_system(rotate_spinning_entities);
        }
        Workload::Cubes | Workload::CubesMoving => {
            spawn_cubes(&mut setup.world, count, workload == Workload::CubesMoving)?;
            setup.add_update_system(rotate_spinning_entities);
        }
        Workload::Scripts => {
            spawn_scripted_sprites(&mut setup, count, include_str!("../../../peers/mover.lua"))?
        }
        _ => {
            setup.world.spawn((Camera2DComponent::default(),));
            if workload == Workload::SpritesWorld {
                let sprite = create_sprites(&mut setup, 1)?[0];
                spawn_sprite_grid(&mut setup.world, count, sprite);
                setup.add_update_system(pan_camera);
            }
            let moving_count = if workload == Workload::SpritesWorld { 1000 } else { count };
            spawn_moving_sprites(
                &mut setup,
                moving_count,
                if workload == Workload::SpritesTextures { 64 } else { 1 },
            )?;
            if workload == Workload::SpritesYsort {
                setup.add_update_system(sort_by_y);
            }
        }
    }
    Ok(setup)
}

/// Spawns `count` sprites across the view, each with an instance of the script `source`.
pub(crate) fn spawn_scripted_sprites(
    setup: &mut GameSetup,
    count: u32,
    source: &str,
) -> WorkloadResult<()> {
    let script = setup.add_asset("script.lua", source)?;
    let sprite = create_sprites(setup, 1)?[0];
    for i in 0..count {
        setup.world.spawn((generate_transform(i), sprite, Scripts::from_script(script)));
    }
    Ok(())
}

fn apply_peer_settings(world: &mut World) -> WorkloadResult<()> {
    let background = Color::new(43.0 / 255.0, 44.0 / 255.0, 47.0 / 255.0, 1.0);
    let render = RenderSettings {
        tone_mapping: ToneMapping::None,
        multisampling: false,
        ..Default::default()
    };
    world.scene_mut().insert(Environment { background, ambient: 80.0 })?;
    Ok(world.scene_mut().insert(ProjectSettings { render, ..Default::default() })?)
}

/// Returns the `channel`th pseudo-random number of entity `index`, in `0..1`.
pub(crate) fn hash_to_unit_float(index: u32, channel: u32) -> f32 {
    let mut x = (u64::from(index) << 8 | u64::from(channel)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    x = (x ^ (x >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    ((x ^ (x >> 32)) >> 40) as f32 / (1 << 24) as f32
}

/// Returns a pseudo-random vector with components in `-1..1`, from `channel` and the next one.
pub(crate) fn hash_to_signed_vec2(index: u32, channel: u32) -> Vec2 {
    (Vec2::new(hash_to_unit_float(index, channel), hash_to_unit_float(index, channel + 1)) * 2.0)
        .add_scalar(-1.0)
}

pub(crate) fn create_sprites(
    setup: &mut GameSetup,
    texture_count: u32,
) -> WorkloadResult<Vec<SpriteRenderer>> {
    let sprite = |i: u32| {
        let [r, g, b] = [0, 1, 2].map(|channel| (hash_to_unit_float(i + 1, channel) * 255.0) as u8);
        setup.create_sprite(32, [r, g, b, 200])
    };
    (0..texture_count).map(sprite).collect()
}

/// Returns a transform at `position` that scales a 32-texel image to 8 units.
fn create_sprite_transform(position: Vec3) -> Transform {
    Transform { position, scale: Vec3::new(0.25, 0.25, 1.0), ..Transform::default() }
}

/// Returns a pseudo-random transform inside the view for sprite `index`.
pub(crate) fn generate_transform(index: u32) -> Transform {
    create_sprite_transform(
        hash_to_signed_vec2(index, 0)
            .component_mul(&HALF_VIEW)
            .push(hash_to_unit_float(index, 2) * 100.0),
    )
}

pub(crate) fn spawn_moving_sprites(
    setup: &mut GameSetup,
    count: u32,
    texture_count: u32,
) -> WorkloadResult<()> {
    let sprites = create_sprites(setup, texture_count)?;
    for i in 0..count {
        let sprite = sprites[i as usize % sprites.len()];
        setup.world.spawn((
            generate_transform(i),
            sprite,
            Velocity(hash_to_signed_vec2(i, 3) * 2.0),
        ));
    }
    setup.add_update_system(move_and_bounce);
    Ok(())
}

pub(crate) fn spawn_sprite_grid(world: &mut World, count: u32, sprite: SpriteRenderer) {
    let side = count.isqrt();
    for i in 0..count {
        let cell = Vec2::new((i % side) as f32, (i / side) as f32).add_scalar(side as f32 / -2.0);
        world.spawn((create_sprite_transform((cell * 16.0).push(0.0)), sprite));
    }
}

/// Spawns `count` nodes, where node `i` is a child of node `(i - 1) / 10`.
pub(crate) fn spawn_tree(world: &mut World, count: u32) -> Vec<EntityId> {
    let mut nodes = Vec::new();
    for i in 0..count {
        let transform = Transform {
            position: hash_to_signed_vec2(i, 0).push(hash_to_unit_float(i, 2)),
            ..Transform::default()
        };
        nodes.push(match i.checked_sub(1) {
            Some(previous) => world.spawn((transform, Parent(nodes[previous as usize / 10]))),
            None => world.spawn((transform,)),
        });
    }
    nodes
}

pub(crate) fn spawn_cubes(world: &mut World, count: u32, are_moving: bool) -> WorkloadResult<()> {
    world.spawn((Camera3DComponent { fov: 45.0, ..Default::default() }, Spin));
    for i in 0..count {
        let position = hash_to_signed_vec2(i, 0).push(hash_to_unit_float(i, 2) * 2.0 - 1.0) * 200.0;
        let [r, g, b] = [0, 1, 2].map(|channel| hash_to_unit_float(i % 16 + 1, channel));
        let material =
            Material { base_color: Color::new(r, g, b, 1.0), roughness: 0.5, ..Default::default() };
        let cube = world.spawn((
            Transform { position, ..Default::default() },
            MeshRenderer::default(),
            material,
        ));
        if are_moving {
            world.insert(cube, Spin)?;
        }
    }
    let sun_rotation = Quat::look_at_rh(&Vec3::new(-1.0, -2.0, -1.0), &Vec3::y()).inverse();
    world.spawn((
        Transform { rotation: Rotation::from_quat(sun_rotation), ..Default::default() },
        Light { intensity: 10_000.0, casts_shadows: false, ..Light::directional() },
    ));
    Ok(())
}

fn move_and_bounce(Level { world, .. }: &mut Level) {
    for (transform, Velocity(velocity)) in world.query_mut::<(&mut Transform, &mut Velocity)>() {
        transform.position += velocity.push(0.0);
        for axis in 0..2 {
            let is_outside = transform.position[axis].abs() > HALF_VIEW[axis];
            velocity[axis] = if is_outside { -velocity[axis] } else { velocity[axis] };
        }
    }
}

fn sort_by_y(Level { world, .. }: &mut Level) {
    for (transform, _) in world.query_mut::<(&mut Transform, &Velocity)>() {
        transform.position.z = -transform.position.y;
    }
}

fn pan_camera(level: &mut Level) {
    let (sin, cos) = (level.ticks() as f32 * 0.02).sin_cos();
    for (transform, _) in level.world.query_mut::<(&mut Transform, &Camera2DComponent)>() {
        transform.position = Vec3::new(cos, sin, 0.0) * 400.0;
    }
}

pub(crate) fn rotate_spinning_entities(Level { world, .. }: &mut Level) {
    let step = Quat::from_axis_angle(&Vec3::y_axis(), 0.01);
    for (transform, _) in world.query_mut::<(&mut Transform, &Spin)>() {
        transform.rotate(step);
    }
}
