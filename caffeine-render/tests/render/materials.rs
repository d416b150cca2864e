//! Tests for materials: texture maps, alpha modes, face culling and compositing with sprites.

use caffeine_ecs::{AssetId, Transform};
use caffeine_math::{Color, Vec3};
use caffeine_render::*;

use crate::fixture_3d::*;

/// The sRGB value 0.5 in linear light.
const MID_GREY: f32 = 0.214;

#[test]
fn colors_are_srgb_and_texture_origin_is_top_left() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_sun(-90.0, 0.0);
    let corners = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [128, 128, 128, 255]];
    let base_color_texture =
        fixture.add_texture(Image::from_fn(64, 64, |x, y| corners[(y / 32 * 2 + x / 32) as usize]));
    let floor = fixture.spawn_floor(Material { base_color_texture, ..make_matte_material() });
    let screenshot = fixture.take_screenshot();
    screenshot.assert_color([-2.0, 0.0, -2.0], [1.0, 0.0, 0.0]);
    screenshot.assert_color([2.0, 0.0, -2.0], [0.0, 1.0, 0.0]);
    screenshot.assert_grey([2.0, 0.0, 2.0], MID_GREY);

    let mut tinted = BuiltinMesh::Plane.to_mesh();
    for vertex in tinted.parts[0].vertices.iter_mut() {
        vertex.color = [128, 255, 255, 255];
    }
    tinted.parts[0].material =
        Material { base_color: Color::new(1.0, 0.5, 1.0, 1.0), ..make_matte_material() };
    *fixture.get_mut(floor) = fixture.add_mesh(tinted);
    fixture.world.remove::<Material>(floor);
    fixture.take_screenshot().assert_color([0.0; 3], [MID_GREY, MID_GREY, 1.0]);
}

#[test]
fn mips_are_filtered_as_srgb_for_color_and_as_linear_for_data() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_sun(-90.0, 0.0);
    let checkerboard = fixture.add_texture(Image::from_fn(2046, 1022, |x, y| {
        [255 * ((x + y) % 2) as u8, 255, 255 * ((x + y) % 2) as u8, 255]
    }));
    let floor =
        fixture.spawn_floor(Material { base_color_texture: checkerboard, ..make_matte_material() });
    fixture.take_screenshot().assert_color([1.0, 0.0, 1.0], [0.5, 1.0, 0.5]);

    *fixture.get_mut(floor) =
        Material { roughness_texture: checkerboard, metallic: 1.0, ..make_matte_material() };
    let mapped = fixture.take_screenshot().get_color([1.0, 0.0, 1.0]);
    *fixture.get_mut(floor) = Material { metallic: 0.5, ..make_matte_material() };
    fixture.take_screenshot().assert_color([1.0, 0.0, 1.0], mapped.into());
}

#[test]
fn specular_peak_matches_roughness() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_sun(-90.0, 0.0);
    let roughness_texture = fixture.add_texture(Image::filled(4, 4, [0, 128, 0, 255]));
    let specular_color = Color::new(1.0, 1.0, 0.0, 1.0);
    fixture.spawn_floor(Material {
        base_color: Color::BLACK,
        roughness_texture,
        specular_color,
        ..make_matte_material()
    });
    // At normal incidence, GGX gives reflectance ÷ (4 · roughness⁴) relative to matte white.
    let peak = 0.04 / (4.0 * (128.0_f32 / 255.0).powi(4));
    fixture.take_screenshot().assert_color([0.0; 3], [peak, peak, 0.0]);
}

#[test]
fn normal_map_red_points_right_and_green_points_up() {
    let mut fixture = RenderFixture3D::new();
    let floor = fixture.spawn_floor(make_matte_material());
    let sun = fixture.spawn_sun(0.0, 0.0);
    // Each normal tilts by 45°. The image's right is +X and its top is −Z, unless the floor is
    // mirrored.
    let cases = [
        ([218, 128, 218, 255], [1.0, 1.0], 90.0),
        ([128, 218, 218, 255], [1.0, 1.0], 180.0),
        ([218, 128, 218, 255], [-1.0, 1.0], -90.0),
        ([128, 218, 218, 255], [-1.0, 1.0], 180.0),
        ([128, 218, 218, 255], [1.0, -1.0], 0.0),
    ];
    for (texel, [x, z], facing_yaw) in cases {
        fixture.get_mut::<Material>(floor).normal_texture =
            fixture.add_texture(Image::filled(4, 4, texel));
        fixture.get_mut::<Transform>(floor).scale = Vec3::new(x, 1.0, z) * 10.0;
        for (yaw, value) in [(0.0, 1.0), (90.0, 0.5), (180.0, 0.0)] {
            *fixture.get_mut(sun) =
                with_rotation(make_transform(0.0, 0.0, 0.0), -45.0, facing_yaw + yaw);
            fixture.take_screenshot().assert_grey([0.0; 3], value);
        }
    }
}

#[test]
fn normals_are_correct_under_non_uniform_and_negative_scale() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_sun(-90.0, 0.0);
    let ball = fixture.spawn_mesh(
        BuiltinMesh::Sphere,
        make_transform(0.0, 0.0, 0.0),
        make_matte_material(),
    );
    for x in [8.0, -8.0] {
        fixture.get_mut::<Transform>(ball).scale = Vec3::new(x, 2.0, 8.0);
        // On x² ÷ 16 + y² = 1, the normal is along (x ÷ 16, y).
        let y = (1.0_f32 - 9.0 / 16.0).sqrt();
        fixture.take_screenshot().assert_grey([3.0, y, 0.0], y / y.hypot(3.0 / 16.0));
    }
}

#[test]
fn back_face_is_drawn_only_if_double_sided_and_is_lit_as_front_face() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_sun(-90.0, 0.0);
    let sheet = fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_rotation(make_transform(0.0, 0.0, 0.0), 180.0, 0.0),
        make_matte_material(),
    );
    fixture.take_screenshot().assert_grey([0.0; 3], 0.0);
    fixture.get_mut::<Material>(sheet).double_sided = true;
    fixture.take_screenshot().assert_grey([0.0; 3], 1.0);
}

#[test]
fn blended_meshes_sort_back_to_front_and_cutouts_are_alpha_tested() {
    let mut fixture = RenderFixture3D::new();
    let base_color = Color::new(0.0, 0.0, 0.0, 0.5);
    let glass = |material| Material { base_color, alpha_mode: AlphaMode::Blend, ..material };
    let red = fixture.spawn_mesh(
        BuiltinMesh::Plane,
        make_transform(0.0, 2.0, 0.0),
        glass(make_emissive_material(1.0, 0.0, 0.0)),
    );
    fixture.spawn_mesh(
        BuiltinMesh::Plane,
        make_transform(0.0, 1.99, 0.0),
        glass(make_emissive_material(0.0, 1.0, 0.0)),
    );
    fixture.spawn_floor(make_emissive_material(0.0, 0.0, 1.0));
    fixture.take_screenshot().assert_color([0.0; 3], [0.5, 0.25, 0.25]);
    for (height, color) in [(2.01, [0.5, 0.25, 0.25]), (1.98, [0.25, 0.5, 0.25])] {
        fixture.get_mut::<Transform>(red).position.y = height;
        fixture.take_screenshot().assert_color([0.0; 3], color);
    }
    fixture.get_mut::<Material>(red).alpha_mode = AlphaMode::Cutout;
    for (alpha_cutoff, color) in [(0.4, [0.5, 0.5, 0.0]), (0.6, [0.0, 0.5, 0.5])] {
        fixture.get_mut::<Material>(red).alpha_cutoff = alpha_cutoff;
        fixture.take_screenshot().assert_color([0.0; 3], color);
    }
}

#[test]
fn later_entity_in_hierarchy_wins_for_coplanar_faces() {
    let mut fixture = RenderFixture3D::new();
    let red = fixture.spawn_floor(make_emissive_material(1.0, 0.0, 0.0));
    let green = fixture.spawn_floor(make_emissive_material(0.0, 1.0, 0.0));
    fixture.take_screenshot().assert_color([0.0; 3], [0.0, 1.0, 0.0]);
    fixture.world.entity_mut(green).unwrap().set_parent(None, Some(red)).unwrap();
    fixture.take_screenshot().assert_color([0.0; 3], [1.0, 0.0, 0.0]);
}

#[test]
fn sprites_keep_exact_colors_and_are_occluded_by_meshes() {
    let mut fixture =
        RenderFixture3D { settings: FrameSettings::default(), ..RenderFixture3D::new() };
    let id = AssetId::random();
    let image = Image::filled(6, 6, [250, 130, 10, 255]).unwrap();
    fixture.renderer.sprites_mut().set_texture(id, &SpriteTexture::new(&image));
    fixture
        .world
        .spawn((with_rotation(make_transform(0.0, 0.0, 0.0), -90.0, 0.0), SpriteRenderer::new(id)));
    let glass = Material {
        base_color: Color::new(0.0, 0.0, 0.0, 0.5),
        alpha_mode: AlphaMode::Blend,
        ..make_matte_material()
    };
    let positions = [[-2.0, 1.0, 0.0], [-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [2.0, 1.0, 0.0]];
    for ([x, y, z], material) in positions.into_iter().zip([
        make_emissive_material(0.0, 0.0, 0.0),
        make_matte_material(),
        glass.clone(),
        glass,
    ]) {
        fixture.spawn_mesh(BuiltinMesh::Plane, make_transform(x, y, z), material);
    }
    let screenshot = fixture.take_screenshot();
    let [under_solid, over_solid, over_glass, under_glass] =
        positions.map(|position| screenshot.get_pixel(position));
    assert_eq!(
        [under_solid, over_solid, over_glass],
        [[0, 0, 0, 255], image.pixel(0, 0), image.pixel(0, 0)]
    );
    assert!(under_glass[0].abs_diff(184) <= 1);

    // A distant sprite is not culled when rounding makes the far plane degenerate.
    fixture.world.spawn((
        with_scale(make_transform(5000.0, 10.0, -5000.0), [99.0; 3]),
        SpriteRenderer::new(id),
    ));
    fixture.camera.set_near_far(0.01, 3e38);
    fixture.camera.look_at(Vec3::new(1.0, 10.0, -1.0));
    assert_eq!(fixture.take_screenshot().get_pixel([5000.0, 10.0, -5000.0]), image.pixel(0, 0));
}

#[test]
fn multisampling_antialiases_edges() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_scale(with_rotation(make_transform(0.0, 0.0, 0.0), 0.0, 20.0), [5.0; 3]),
        make_emissive_material(1.0, 1.0, 1.0),
    );
    for (samples, has_greys) in [(1, false), (4, true), (3, true), (0, false)] {
        fixture.settings.samples = samples;
        assert_eq!(
            fixture.take_screenshot().image.pixels().iter().any(|pixel| pixel[0] % 255 != 0),
            has_greys
        );
    }
}

#[test]
fn ground_grid_is_occluded_by_coplanar_meshes() {
    let mut fixture = RenderFixture3D::new();
    (fixture.settings.ground_grid, fixture.settings.samples) = (true, 4);
    fixture.camera.set_orbit(Vec3::zeros(), 30.0, -30.0, 8.0);
    fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_scale(make_transform(0.0, 0.0, 0.0), [3.0; 3]),
        make_emissive_material(0.0, 1.0, 0.0),
    );
    let screenshot = fixture.take_screenshot();
    let x_axis = screenshot.get_color([2.5, 0.0, 0.0]);
    let z_axis = screenshot.get_color([0.0, 0.0, 2.5]);
    assert!(
        x_axis.x > 0.2 && z_axis.z > 0.2 && screenshot.get_color([2.5, 0.0, 0.5]) == Vec3::zeros()
    );
    for i in -5..5 {
        screenshot.assert_color([i as f32 / 4.0, 0.0, 0.0], [0.0, 1.0, 0.0]);
    }
}

#[test]
fn missing_assets_are_magenta_and_pending_assets_are_not_drawn() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_sun(-90.0, 0.0);
    let mesh = AssetId::random();
    let texture = AssetId::random();
    fixture.world.spawn((MeshRenderer::new(mesh),));
    fixture.world.spawn((
        make_transform(2.0, 0.0, 0.0),
        MeshRenderer { mesh_part: "lid".into(), ..Default::default() },
    ));
    fixture.spawn_mesh(
        BuiltinMesh::Plane,
        make_transform(-2.0, 0.0, 0.0),
        Material { base_color_texture: Some(texture), ..make_matte_material() },
    );
    let is_magenta = |screenshot: &Screenshot, x: f32| {
        screenshot.get_color([x, 0.0, 0.0]).x > 3.0 * screenshot.get_color([x, 0.0, 0.0]).y
    };
    let screenshot = fixture.take_screenshot();
    assert_eq!([0.0, 2.0, -2.0].map(|x| is_magenta(&screenshot, x)), [false, true, false]);
    fixture.renderer.set_mesh_missing(mesh);
    fixture.renderer.set_material_texture_missing(texture);
    let screenshot = fixture.take_screenshot();
    assert_eq!([0.0, 2.0, -2.0].map(|x| is_magenta(&screenshot, x)), [true; 3]);
}

#[test]
fn preview_frames_textured_mesh_of_any_size() {
    let fixture = RenderFixture3D::new();
    let mut preview = MeshPreview::new(&fixture.device);
    let green = MeshTexture::new(&Image::filled(2, 2, [0, 255, 0, 255]).unwrap());
    for size in [0.001, 5000.0] {
        let mut mesh = BuiltinMesh::Cube.to_mesh();
        mesh.parts[0].material.base_color_texture = Some(AssetId::random());
        for vertex in mesh.parts[0].vertices.iter_mut() {
            vertex.position = vertex.position.map(|n| (n + 3.0) * size);
        }
        preview.draw(&PreparedMesh::new(mesh), |_| Some(green.clone()), &fixture.target).unwrap();
        let image = fixture.target.read_back(&fixture.device).unwrap();
        let [red, green, _, alpha] = image.pixel(90, 150);
        assert!(green > 150 && red < 60 && alpha == 255);
        assert!((0..256).all(|i| image.pixel(i, 0)[3] == 0 && image.pixel(0, i)[3] == 0));
    }
    preview.draw(&PreparedMesh::new(Mesh::default()), |_| None, &fixture.target).unwrap();
}
