//! Tests for the `DrawStats`, asset requests and limits of mesh rendering, on the no-op device.

use caffeine_ecs::{AssetId, EntityId, Transform, World};
use caffeine_math::{Aabb, Color, Ray, Vec3};
use caffeine_render::*;

use crate::fixture_3d::*;

/// Creates a `side` × `side` grid of differently coloured cubes, 3 m apart, with the first at the
/// origin.
fn create_cube_grid(side: i32) -> (RenderFixture3D, Vec<EntityId>) {
    let mut fixture = RenderFixture3D::with_device(RenderDevice::noop());
    let cube = |i: i32| {
        let [x, z] = [i % side, i / side].map(|n| ((n + side / 2) % side - side / 2) as f32 * 3.0);
        let base_color = Color::new((i % 100) as f32 / 100.0, 0.0, 0.0, 1.0);
        fixture.spawn_mesh(
            BuiltinMesh::Cube,
            make_transform(x, 0.0, z),
            Material { base_color, ..make_matte_material() },
        )
    };
    let cubes = (0..side * side).map(cube).collect();
    (fixture, cubes)
}

#[test]
fn frame_cost_scales_with_changes_and_visible_meshes() {
    let (mut fixture, cubes) = create_cube_grid(200);
    fixture.draw();
    let static_stats =
        DrawStats { draw_calls: 1, meshes: 25, triangles: 25 * 12, ..DrawStats::default() };
    assert_eq!(fixture.draw(), static_stats);
    fixture.world.query_mut::<(&mut Transform, &mut Material, &mut MeshRenderer)>().for_each(drop);
    assert_eq!(fixture.draw(), static_stats);

    fixture.get_mut::<Transform>(cubes[100]).position.y += 5.0;
    assert_eq!(fixture.draw(), DrawStats { uploaded_bytes: 48, ..static_stats });
    fixture.get_mut::<Material>(cubes[0]).roughness = 0.1;
    assert_eq!(fixture.draw(), DrawStats { uploaded_bytes: 28, ..static_stats });
    fixture.get_mut::<Transform>(cubes[100]).position = Vec3::y();
    assert_eq!(fixture.draw().meshes, 26);
    fixture.get_mut::<Transform>(cubes[100]).scale.x = -1.0;
    assert_eq!(fixture.draw().draw_calls, 2);
    fixture.world.despawn(cubes[100]);
    fixture.world.remove::<MeshRenderer>(cubes[0]);
    assert_eq!(fixture.draw().meshes, 24);

    fixture.camera.set_position(Vec3::y() * 900.0);
    let overview_stats = fixture.draw();
    assert_eq!((overview_stats.meshes, overview_stats.draw_calls), (39_998, 1));
    fixture.world = World::new();
    assert_eq!(fixture.draw(), DrawStats::default());
}

#[test]
fn shadow_map_is_redrawn_only_when_its_content_changes() {
    let (mut fixture, cubes) = create_cube_grid(100);
    fixture.spawn_sun(-90.0, 0.0);
    let point_light = fixture
        .world
        .spawn((make_transform(0.0, 3.0, 0.0), Light { range: 6.0, ..Light::point() }));
    fixture.world.spawn((make_transform(100.0, 3.0, 0.0), Light::point()));
    let first = fixture.draw();
    assert_eq!((first.lights, first.shadow_maps), (2, 4 + 6));
    assert_eq!(fixture.draw().shadow_maps, 0);

    fixture.get_mut::<Light>(point_light).intensity *= 2.0;
    fixture.get_mut::<Material>(cubes[0]).metallic = 1.0;
    fixture.get_mut::<Transform>(cubes[50]).position.x -= 0.1;
    assert_eq!(fixture.draw().shadow_maps, 0);
    fixture.get_mut::<Transform>(point_light).position.y += 1.0;
    assert_eq!(fixture.draw().shadow_maps, 6);
    // The cube is in every cascade and in the point light's downward cube face.
    fixture.get_mut::<Transform>(cubes[0]).position.x += 0.1;
    assert_eq!(fixture.draw().shadow_maps, 4 + 1);
    fixture.camera.turn(40.0, 0.0);
    assert!(fixture.draw().shadow_maps <= 4);
}

#[test]
fn shadow_map_and_light_counts_are_capped() {
    let (mut fixture, _) = create_cube_grid(2);
    for i in 0..3 {
        fixture.spawn_sun(-40.0, i as f32);
    }
    for i in 0..1500 {
        fixture.world.spawn((make_transform(i as f32 / 500.0, 3.0, 0.0), Light::point()));
    }
    let stats = fixture.draw();
    assert_eq!((stats.lights, stats.shadow_maps), (1024, 2 * 4 + 192));
}

#[test]
fn sprite_only_scene_has_same_stats_as_batch_renderer() {
    let mut fixture = RenderFixture3D::with_device(RenderDevice::noop());
    fixture.world.spawn((SpriteRenderer::default(),));
    fixture.spawn_sun(0.0, 0.0);
    let mut batch_renderer = BatchRenderer::new(&fixture.device);
    batch_renderer.sync(&mut fixture.world);
    batch_renderer.set_camera(&fixture.camera);
    assert_eq!(fixture.draw(), batch_renderer.draw(&fixture.target, Color::BLACK).unwrap());
}

#[test]
fn meshes_and_textures_are_requested_while_referenced() {
    let mut fixture = RenderFixture3D::with_device(RenderDevice::noop());
    let [model, mesh_texture, override_texture] = [1, 2, 3].map(AssetId::from_bits);
    let mut mesh = Mesh {
        parts: [BuiltinMesh::Cube, BuiltinMesh::Plane].map(|shape| shape.to_mesh().parts).concat(),
    };
    mesh.parts[1].material.normal_texture = Some(mesh_texture);
    let entity = fixture
        .world
        .spawn((Material { base_color_texture: Some(override_texture), ..make_matte_material() },));
    fixture.draw();
    fixture
        .world
        .insert(entity, MeshRenderer { mesh: Some(model), mesh_part: "Plane".into() })
        .unwrap();
    fixture.draw();
    assert_eq!(fixture.renderer.wanted_meshes(), [model]);

    fixture.renderer.set_mesh(model, &PreparedMesh::new(mesh.clone())).unwrap();
    assert_eq!(
        (fixture.renderer.wanted_meshes(), fixture.renderer.mesh(model)),
        (vec![], Some(&mesh))
    );
    assert_eq!(fixture.renderer.wanted_material_textures(), [override_texture]);
    let bounds = fixture.renderer.local_bounds(fixture.world.entity(entity).unwrap().slot());
    assert_eq!(bounds, Some(Aabb::from_center(Vec3::zeros(), Vec3::new(0.5, 0.0, 0.5))));
    fixture.world.remove::<Material>(entity);
    assert_eq!(
        (fixture.draw().triangles, fixture.renderer.wanted_material_textures()),
        (2, vec![mesh_texture])
    );

    fixture.renderer.set_mesh(model, &PreparedMesh::new(BuiltinMesh::Cube.to_mesh())).unwrap();
    fixture.get_mut::<MeshRenderer>(entity).mesh_part.clear();
    assert_eq!(fixture.draw().triangles, 12);
    fixture.renderer.remove_mesh(model);
    assert_eq!((fixture.draw().meshes, fixture.renderer.wanted_meshes()), (0, vec![model]));
    fixture.world.despawn(entity);
    fixture.draw();
    assert_eq!(fixture.renderer.wanted_meshes(), []);
}

#[test]
fn builtin_meshes_have_unit_size_and_outward_normals() {
    for shape in BuiltinMesh::ALL {
        assert_eq!(BuiltinMesh::from_id(shape.id()), Some(shape));
        let mesh = PreparedMesh::new(shape.to_mesh());
        assert!((mesh.bounds().unwrap().size().xz().add_scalar(-1.0)).norm() < 1e-5);
        let part = &mesh.mesh().parts[0];
        for corners in part.indices.as_chunks::<3>().0 {
            let [a, b, c] = corners.map(|corner| part.vertices[corner as usize]);
            let [ab, ac] =
                [b, c].map(|vertex| Vec3::from(vertex.position) - Vec3::from(a.position));
            assert!(ab.cross(&ac).normalize().dot(&Vec3::from(a.normal)) > 0.98, "{shape:?}");
            let u_direction = ab * (a.uv[1] - c.uv[1]) - ac * (a.uv[1] - b.uv[1]);
            assert!(
                u_direction.normalize().dot(&Vec3::from_row_slice(&a.tangent[..3])) > 0.98,
                "{shape:?}"
            );
        }
    }
}

#[test]
fn invalid_meshes_and_transforms_do_not_affect_other_meshes() {
    let (mut fixture, cubes) = create_cube_grid(10);
    fixture.spawn_sun(-50.0, 0.0);
    let mut invalid_mesh = BuiltinMesh::Cube.to_mesh();
    invalid_mesh.parts[0].vertices[0].position[1] = f32::NAN;
    invalid_mesh.parts[0].indices.extend([1, 2, 999, 3]);
    invalid_mesh.parts.push(MeshPart { name: "empty".into(), ..MeshPart::default() });
    let invalid_mesh = fixture.add_mesh(invalid_mesh);
    let empty_mesh = fixture.add_mesh(Mesh::default());
    let valid_triangle_count = fixture.draw().triangles;
    fixture.world.spawn((
        make_transform(1.5, 0.0, 0.0),
        MeshRenderer { mesh_part: "empty".into(), ..invalid_mesh },
    ));
    fixture.world.spawn((make_transform(1.5, 0.0, 0.0), invalid_mesh));
    fixture.world.spawn((make_transform(50.0, 0.0, 0.0), empty_mesh));
    for (number, &cube) in [f32::NAN, f32::INFINITY, 3e38].into_iter().zip(&cubes[44..]) {
        fixture.get_mut::<Transform>(cube).position.x = number;
        fixture.spawn_mesh(
            BuiltinMesh::Cube,
            with_scale(make_transform(0.0, 0.0, 0.0), [number; 3]),
            Material { roughness: number, ..make_matte_material() },
        );
        fixture.settings = FrameSettings {
            ambient: number,
            ev100: number,
            shadow_distance: number,
            ..fixture.settings
        };
        assert_eq!(fixture.draw().triangles, valid_triangle_count + 11);
        fixture
            .renderer
            .pick(Ray { origin: Vec3::repeat(number), direction: Vec3::repeat(number) });
    }
    let picked = fixture.renderer.pick(Ray::new(Vec3::y() * 9.0, -Vec3::y()));
    assert_eq!(picked, fixture.world.entity(cubes[0]).map(|entity| entity.slot()));
}

#[test]
fn low_device_limits_cause_errors_and_downscaling_instead_of_panics() {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    (descriptor.backends, descriptor.backend_options.noop.enable) = (wgpu::Backends::NOOP, true);
    let adapter =
        pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()));
    let required_limits = wgpu::Limits {
        max_buffer_size: 1 << 18,
        max_storage_buffer_binding_size: 1 << 18,
        max_texture_dimension_2d: 2048,
        max_texture_array_layers: 7,
        ..Default::default()
    };
    let request = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.unwrap().request_device(&request)).unwrap();
    let mut fixture = RenderFixture3D::with_device(RenderDevice::from_wgpu(device, queue));

    let mut large = BuiltinMesh::Sphere.to_mesh();
    large.parts[0].indices = large.parts[0].indices.repeat(20);
    let result = fixture.renderer.set_mesh(AssetId::random(), &PreparedMesh::new(large));
    assert!(matches!(result, Err(RenderError::MeshTooLarge { .. })));
    let base_color_texture = fixture.add_texture(Image::filled(5000, 3, [9; 4]));
    for i in 0..5461 {
        fixture.spawn_floor(Material { base_color_texture, ..make_matte_material() });
        fixture.world.spawn((
            make_transform(0.0, i as f32 / 1000.0, 0.0),
            Light { enabled: i < 5, ..Light::point() },
        ));
    }
    fixture.spawn_sun(-50.0, 0.0);
    assert_eq!(fixture.draw().shadow_maps, 4 + 6);
    fixture.spawn_floor(make_matte_material());
    fixture.renderer.sync(&mut fixture.world);
    assert_eq!(
        fixture.renderer.draw(&fixture.target, &fixture.settings),
        Err(RenderError::TooManyMeshes(5461))
    );
}
