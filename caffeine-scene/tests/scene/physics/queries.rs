//! Tests for ray casts and overlap queries.

use caffeine_ecs::Parent;
use caffeine_scene::physics::{QueryFilter, RayHit, WorldShape};

use super::*;

impl PhysicsFixture {
    fn cast_ray(&mut self, from: Vec2, to: Vec2) -> Option<RayHit> {
        self.physics.cast_ray(&mut self.world, from, to, QueryFilter::default())
    }

    fn cast_ray_along_x(&mut self, filter: QueryFilter) -> Vec<EntityId> {
        let hits =
            self.physics.cast_ray_all(&mut self.world, vec2(0.0, 0.0), vec2(1e30, 0.0), filter);
        hits.iter().map(|hit| hit.entity).collect()
    }

    fn find_overlaps(&mut self, shape: WorldShape) -> Vec<EntityId> {
        self.physics.overlap(&mut self.world, &shape, QueryFilter::default())
    }
}

#[test]
fn ray_cast_sees_world_changes_without_a_step() {
    let mut fixture = PhysicsFixture::new();
    let body = fixture.spawn((make_transform(100.0, 0.0), make_zero_gravity_body(vec2(0.0, 0.0))));
    let part = fixture.spawn((Parent(body), make_box_collider(20.0, 20.0)));
    let hit = RayHit {
        entity: body,
        collider: part,
        point: vec2(90.0, 0.0),
        normal: vec2(-1.0, 0.0),
        distance: 90.0,
    };
    assert_eq!(fixture.cast_ray(vec2(0.0, 0.0), vec2(500.0, 0.0)), Some(hit));
    assert_eq!(fixture.cast_ray(vec2(0.0, 0.0), vec2(89.0, 0.0)), None);

    fixture.tick(2);
    fixture.get_mut::<Transform>(body).position.x = 300.0;
    assert_eq!(fixture.cast_ray(vec2(0.0, 0.0), vec2(500.0, 0.0)).unwrap().distance, 290.0);
    fixture.get_mut::<Transform>(part).position.x = 50.0;
    assert_eq!(fixture.cast_ray(vec2(0.0, 0.0), vec2(500.0, 0.0)).unwrap().distance, 340.0);
    fixture.world.despawn(body);
    assert_eq!(fixture.cast_ray(vec2(0.0, 0.0), vec2(500.0, 0.0)), None);
}

#[test]
fn colliders_created_by_a_query_still_collide() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let mut last = None;
    for round in 0..40 {
        let x = round as f32 * 50.0;
        let shelf = fixture.spawn((make_transform(x, 50.0), make_box_collider(30.0, 10.0)));
        let id = fixture.spawn_box(x, 64.0);
        assert_eq!(fixture.cast_ray(vec2(x, 200.0), vec2(x, -10.0)).unwrap().entity, id);
        fixture.tick(20);
        fixture.assert_position(id, x, 63.0, 0.3);
        if let Some(previous) = last.replace(shelf) {
            fixture.world.despawn(previous);
        }
    }
}

#[test]
fn hits_are_filtered_and_sorted_by_distance_then_id() {
    let mut fixture = PhysicsFixture::new();
    fixture.spawn((make_box_collider(10.0, 10.0),));
    let far = fixture.spawn((make_tile_map(&[([20, -1], [70, 1], SOLID)]),));
    let mut coincident = [0; 3].map(|_| {
        fixture.spawn((
            make_transform(100.0, 0.0),
            Collider2D { layers: 2, ..make_box_collider(10.0, 10.0) },
        ))
    });
    coincident.sort();
    let zone = fixture.spawn((
        make_transform(50.0, 0.0),
        Collider2D { trigger: true, ..make_box_collider(10.0, 10.0) },
    ));
    let default_filter = QueryFilter::default();
    let [a, b, c] = coincident;
    assert_eq!(fixture.cast_ray_along_x(default_filter), [a, b, c, far]);
    assert_eq!(fixture.cast_ray(vec2(0.0, 0.0), vec2(900.0, 0.0)).unwrap().entity, a);
    assert_eq!(
        fixture.cast_ray_along_x(QueryFilter { mask: 1, triggers: true, ..default_filter }),
        [zone, far]
    );
    assert_eq!(
        fixture.cast_ray_along_x(QueryFilter { mask: 2, ignore: Some(b), ..default_filter }),
        [a, c]
    );
    assert_eq!(
        fixture.cast_ray(vec2(330.0, 1.0), vec2(2000.0, 1.0)),
        None,
        "it starts inside the map"
    );
}

#[test]
fn overlap_uses_exact_shapes() {
    let mut fixture = PhysicsFixture::new();
    let diamond =
        fixture.spawn((make_rotated_transform(40.0, 0.0, 45.0), make_box_collider(20.0, 20.0)));
    let ball = fixture
        .spawn((make_transform(-15.0, 0.0), Collider2D::new(ColliderShape::Circle, 10.0, 10.0)));
    assert_eq!(fixture.find_overlaps(WorldShape::circle(vec2(0.0, 0.0), 26.0)), [ball, diamond]);
    assert_eq!(fixture.find_overlaps(WorldShape::circle(vec2(0.0, 0.0), 25.5)), [ball]);
    assert_eq!(fixture.find_overlaps(WorldShape::circle(vec2(52.0, 0.0), 0.0)), [diamond]);
    assert_eq!(fixture.find_overlaps(WorldShape::circle(vec2(49.0, 9.0), 0.0)), []);
    assert_eq!(fixture.find_overlaps(WorldShape::rectangle(vec2(-10.0, 5.0), vec2(2.0, 2.0))), []);
    assert_eq!(
        fixture.find_overlaps(WorldShape::rectangle(vec2(30.0, 0.0), vec2(1e30, 2.0))),
        [diamond, ball]
    );
}

#[test]
fn query_with_invalid_values_returns_no_hits() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    for value in [f32::NAN, f32::INFINITY] {
        assert_eq!(fixture.cast_ray(vec2(value, 9.0), vec2(0.0, -9.0)), None);
        assert_eq!(fixture.cast_ray(vec2(0.0, 9.0), vec2(0.0, -value)), None);
        assert_eq!(fixture.find_overlaps(WorldShape::circle(vec2(0.0, value), 5.0)), []);
    }
    assert_eq!(fixture.cast_ray(vec2(0.0, 9.0), vec2(0.0, 9.0)), None);
    assert_eq!(fixture.find_overlaps(WorldShape::circle(vec2(0.0, 0.0), -5.0)), []);
}

#[test]
fn outline_matches_transformed_shape() {
    let transform = Transform {
        scale: caffeine_math::Vec3::new(2.0, 1.0, 1.0),
        ..make_rotated_transform(10.0, 0.0, 90.0)
    };
    for (shape, size) in
        SHAPES.into_iter().zip([vec2(6.0, 20.0), vec2(20.0, 20.0), vec2(6.0, 20.0)])
    {
        let collider = Collider2D { offset: vec2(1.0, 0.0), ..Collider2D::new(shape, 10.0, 6.0) };
        let bounds = caffeine_math::Rect2D::from_points(
            collider.to_world_shape(&transform.to_affine()).outline(),
        )
        .unwrap();
        assert!(
            (bounds.center() - vec2(10.0, 2.0)).norm() + (bounds.size() - size).norm() < 1e-3,
            "{bounds:?}"
        );
    }
}
