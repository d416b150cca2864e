//! Tests for ray picking of meshes and sprites, compared with a brute-force triangle test.

use caffeine_ecs::{AssetId, Transform, World};
use caffeine_math::{Ray, Vec3};
use caffeine_render::*;
use fastrand::Rng;

use crate::fixture_3d::*;

fn make_random_vector(rng: &mut Rng, size: f32) -> Vec3 {
    Vec3::from_fn(|_, _| (rng.f32() * 2.0 - 1.0) * size)
}

fn make_random_ray(rng: &mut Rng, size: f32) -> Ray {
    let origin = make_random_vector(rng, size * 1.5);
    Ray::new(origin, make_random_vector(rng, size / 2.0) - origin)
}

/// Returns the distance along `ray` to the nearest front-facing triangle, testing every triangle.
fn cast_ray_brute_force(world: &World, renderer: &SceneRenderer, ray: &Ray) -> Option<f32> {
    let objects = world
        .entities()
        .filter_map(|entity| Some((entity.get::<MeshRenderer>()?, entity.world_transform())));
    let hits = objects.flat_map(|(source, pose)| {
        let part = &renderer.mesh(source.mesh.unwrap()).unwrap().parts[0];
        let handedness = pose.linear().determinant();
        part.indices.as_chunks::<3>().0.iter().filter_map(move |corners| {
            let [a, b, c] = corners
                .map(|index| pose.transform_point(part.vertices[index as usize].position.into()));
            let is_facing = (b - a).cross(&(c - a)).dot(&ray.direction) * handedness < 0.0;
            ray.intersect_triangle([a, b, c]).filter(|_| is_facing)
        })
    });
    hits.reduce(f32::min)
}

/// Asserts that `cast_ray` matches the brute-force result. Returns whether `ray` hit and the number
/// of intersection tests.
fn check_ray_cast(fixture: &RenderFixture3D, ray: Ray) -> (bool, usize) {
    let cast = fixture.renderer.cast_ray(ray);
    let actual = cast.hit.map(|hit| hit.distance);
    let expected = cast_ray_brute_force(&fixture.world, &fixture.renderer, &ray);
    assert!(
        (actual.unwrap_or(-1.0) - expected.unwrap_or(-1.0)).abs() < 0.01,
        "{actual:?}, not {expected:?}"
    );
    (actual.is_some(), cast.intersection_test_count)
}

#[test]
fn picking_and_culling_stay_correct_after_spawns_despawns_and_moves() {
    let mut fixture = RenderFixture3D::with_device(RenderDevice::noop());
    let mut rng = Rng::with_seed(7);
    let mut ids = Vec::new();
    let random_transform = |rng: &mut Rng| Transform {
        position: make_random_vector(rng, 12.0),
        scale: make_random_vector(rng, 3.0),
        ..with_rotation(Transform::default(), rng.f32() * 360.0, rng.f32() * 360.0)
    };
    let mut hit_count = 0;
    for round in 0..40 {
        for _ in 0..if round % 10 == 0 { 200 } else { 6 } {
            let shape =
                [BuiltinMesh::Cube, BuiltinMesh::Plane, BuiltinMesh::Cylinder][rng.usize(..3)];
            ids.push(fixture.spawn_mesh(shape, random_transform(&mut rng), make_matte_material()));
        }
        for _ in 0..10 {
            fixture.world.despawn(ids.swap_remove(rng.usize(..ids.len())));
            *fixture.get_mut(ids[rng.usize(..ids.len())]) = random_transform(&mut rng);
            fixture.get_mut::<Transform>(ids[rng.usize(..ids.len())]).position +=
                make_random_vector(&mut rng, 0.3);
        }
        let drawn = fixture.draw().meshes;
        let is_visible = |entity: &caffeine_ecs::EntityRef| {
            let bounds = fixture.renderer.local_bounds(entity.slot()).unwrap();
            fixture.camera.is_visible(bounds.transform_by(&entity.world_transform()))
        };
        let visible = fixture.world.entities().filter(is_visible).count();
        assert!((visible..visible * 3 / 2).contains(&drawn), "{drawn} for {visible}");
        hit_count +=
            (0..15).filter(|_| check_ray_cast(&fixture, make_random_ray(&mut rng, 12.0)).0).count();
    }
    assert!(hit_count > 300);
}

#[test]
fn ray_cast_tests_few_of_many_objects_after_all_move() {
    let mut fixture = RenderFixture3D::with_device(RenderDevice::noop());
    let mut rng = Rng::with_seed(1);
    for _ in 0..100_000 {
        fixture.world.spawn((MeshRenderer::default(),));
    }
    for _ in 0..2 {
        fixture
            .world
            .query_mut::<&mut Transform>()
            .for_each(|transform| transform.position = make_random_vector(&mut rng, 150.0));
        fixture.renderer.sync(&mut fixture.world);
        for _ in 0..3 {
            assert!(check_ray_cast(&fixture, make_random_ray(&mut rng, 150.0)).1 < 2000);
        }
    }
}

#[test]
fn ray_cast_on_million_triangles_tests_few_and_is_watertight() {
    const SIDE: u32 = 709;
    let mut fixture = RenderFixture3D::with_device(RenderDevice::noop());
    let mut rng = Rng::with_seed(2);
    let mut terrain = BuiltinMesh::Plane.to_mesh();
    let corner = terrain.parts[0].vertices[0];
    let part = &mut terrain.parts[0];
    let make_vertex = |[x, z]: [f32; 2]| Vertex { position: [x, x.sin() * z.cos(), z], ..corner };
    part.vertices = (0..SIDE * SIDE)
        .map(|i| make_vertex([i % SIDE, i / SIDE].map(|n| n as f32 / 8.0 - 44.0)))
        .collect();
    let cells = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE < SIDE - 1);
    part.indices =
        cells.flat_map(|i| [i, i + SIDE, i + 1, i + 1, i + SIDE, i + SIDE + 1]).collect();
    let terrain = fixture.add_mesh(terrain);
    fixture.world.spawn((terrain,));
    fixture.renderer.sync(&mut fixture.world);
    for _ in 0..6 {
        assert!(check_ray_cast(&fixture, make_random_ray(&mut rng, 30.0)).1 < 1000);
    }
    let ray_at_vertex = |i: i32| Ray::new(Vec3::new(i as f32 / 8.0, 5.0, 1.0), -Vec3::y());
    assert!((-300..300).all(|i| fixture.renderer.pick(ray_at_vertex(i)).is_some()));
}

#[test]
fn sprite_is_picked_where_opaque_and_in_front_of_mesh() {
    let mut fixture = RenderFixture3D::with_device(RenderDevice::noop());
    let id = AssetId::random();
    let left_half = Image::from_fn(8, 8, |x, _| [255 * u8::from(x < 4); 4]);
    fixture.renderer.sprites_mut().set_texture(id, &SpriteTexture::new(&left_half.unwrap()));
    let sprite = fixture
        .world
        .spawn((with_rotation(make_transform(0.0, 1.0, 0.0), -90.0, 0.0), SpriteRenderer::new(id)));
    let floor = fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_scale(make_transform(0.0, 0.0, 0.0), [10.0, 0.0, 10.0]),
        make_matte_material(),
    );
    let cube = fixture.spawn_mesh(
        BuiltinMesh::Cube,
        make_transform(-2.0, 2.0, -2.0),
        make_matte_material(),
    );
    fixture.draw();
    let pick = |from: [f32; 3], to: [f32; 3]| {
        let slot =
            fixture.renderer.pick(Ray::new(from.into(), Vec3::from(to) - Vec3::from(from)))?;
        Some(fixture.world.entity_at(slot)?.id())
    };
    let targets = [[-2.0, 1.0, 2.0], [2.0, 1.0, 2.0], [-2.0, 2.0, -2.0], [9.0, 0.0, 0.0]];
    assert_eq!(
        targets.map(|to| pick([0.0, 10.0, 0.0], to)),
        [Some(sprite), Some(floor), Some(cube), None]
    );
    // The floor's back face is culled, so it is not picked.
    assert_eq!(pick([-1.0, -5.0, 1.0], [-1.0, 0.0, 1.0]), Some(sprite));
}
