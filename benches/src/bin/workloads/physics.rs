//! Compares a full engine tick on a pile of rigid bodies with one step of the same pile in rapier
//! alone.

use caffeine_ecs::Transform;
use caffeine_math::Vec2;
use caffeine_render::SpriteRenderer;
use caffeine_scene::{
    ChangeSink, GameScreen, Simulation,
    physics::{Collider2D, ColliderShape, PhysicsSettings, RigidBody2D},
};
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector};

use crate::{WorkloadResult, frames::GameSetup, measure_time, scenes::hash_to_signed_vec2};

const BODY_SIZE: f32 = 16.0;
const COLUMN_COUNT: u32 = 200;

/// Steps the two simulations alternately while the bodies fall and pile up. Sleeping is disabled.
pub(crate) fn run(count: u32, tick_count: u32) -> WorkloadResult<String> {
    let mut setup = GameSetup::new()?;
    let mut baseline = PhysicsWorld::new();
    let settings = PhysicsSettings::default();
    baseline.gravity = Vector::new(settings.gravity.x, settings.gravity.y);
    baseline.integration_parameters.length_unit = settings.units_per_metre;
    let width = COLUMN_COUNT as f32 * BODY_SIZE * 1.5;
    for [x, y, wall_width, wall_height] in [
        [width / 2.0, -120.0, width * 2.0, 200.0],
        [-120.0, 0.0, 200.0, 40_000.0],
        [width + 120.0, 0.0, 200.0, 40_000.0],
    ] {
        setup.world.spawn((
            Transform::from_xyz(x, y, 0.0),
            Collider2D::new(ColliderShape::Box, wall_width, wall_height),
        ));
        baseline.insert_collider(
            ColliderBuilder::cuboid(wall_width / 2.0, wall_height / 2.0)
                .translation(Vector::new(x, y)),
            None,
        );
    }
    for i in 0..count {
        let position =
            Vec2::new((i % COLUMN_COUNT) as f32, (i / COLUMN_COUNT) as f32) * BODY_SIZE * 1.5
                + hash_to_signed_vec2(i, 0) * 3.0;
        let (shape, baseline_collider) = match i % 2 {
            0 => (ColliderShape::Box, ColliderBuilder::cuboid(BODY_SIZE / 2.0, BODY_SIZE / 2.0)),
            _ => (ColliderShape::Circle, ColliderBuilder::ball(BODY_SIZE / 2.0)),
        };
        let body = RigidBody2D { can_sleep: false, ..RigidBody2D::default() };
        let collider = Collider2D::new(shape, BODY_SIZE, BODY_SIZE);
        setup.world.spawn((
            Transform::from_xyz(position.x, position.y, 0.0),
            body,
            collider,
            SpriteRenderer::default(),
        ));
        let body = RigidBodyBuilder::dynamic()
            .translation(Vector::new(position.x, position.y))
            .can_sleep(false);
        baseline.insert(body, baseline_collider.mass(1.0));
    }

    let mut game = Simulation::new(setup.create_launch(), setup.world)?;
    let mut change_sink = GameScreen::create_change_sink();
    let mut tick_ms = 0.0;
    let mut rapier_ms = 0.0;
    // Not timed: the engine's first tick creates its rapier bodies, which the baseline already has.
    game.tick(&[]);
    baseline.step();
    for _ in 0..tick_count {
        let tick = || {
            game.tick(&[]);
            change_sink.collect_changes(&mut game.level_mut().world, false);
        };
        tick_ms += measure_time(tick).1 / f64::from(tick_count);
        rapier_ms += measure_time(|| baseline.step()).1 / f64::from(tick_count);
    }
    Ok(format!(
        r#""tick_ms":{tick_ms:.3},"rapier_ms":{rapier_ms:.3},"ratio":{:.3}"#,
        tick_ms / rapier_ms
    ))
}
