//! Tests for samplers, shading models and `AdvancedMaps`.

use caffeine_math::{Color, Mat3, Vec2};
use caffeine_render::*;

use crate::{fixture_3d::*, fixture_passes::ExpressionPass};

const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];

/// Returns an image whose left half is black and whose right half is white.
fn create_split_image() -> Result<Image, RenderError> {
    Image::from_fn(64, 64, |x, _| if x < 32 { BLACK } else { WHITE })
}

fn create_unlit_material() -> Material {
    Material { shading: ShadingModel::Unlit, ..Material::default() }
}

#[test]
fn each_wrap_mode_applies_to_transformed_coordinates() {
    let mut fixture = RenderFixture3D::new();
    let base_color_texture = fixture.add_texture(create_split_image());
    let floor = fixture.spawn_floor(Material { base_color_texture, ..create_unlit_material() });
    for (wrap_u, [left, right]) in [
        (TextureWrap::Repeat, [0.0, 1.0]),
        (TextureWrap::Clamp, [1.0, 1.0]),
        (TextureWrap::Mirror, [1.0, 0.0]),
    ] {
        let sampler = Some(TextureSampler { wrap_u, ..Default::default() });
        let mapping = TextureMapping { offset: Vec2::x(), sampler, ..Default::default() };
        fixture.get_mut::<Material>(floor).advanced =
            AdvancedMaps { base_color_mapping: Some(mapping), ..Default::default() }.into_option();
        let screenshot = fixture.take_screenshot();
        screenshot.assert_grey([-2.0, 0.0, 0.0], left);
        screenshot.assert_grey([2.0, 0.0, 0.0], right);
    }
}

#[test]
fn a_mapping_selects_the_secondary_coordinates() {
    let mut fixture = RenderFixture3D::new();
    let mapping = Some(TextureMapping { uv_set: 1, ..Default::default() });
    let floor = Material {
        base_color_texture: fixture.add_texture(create_split_image()),
        advanced: AdvancedMaps { base_color_mapping: mapping, ..Default::default() }.into_option(),
        ..create_unlit_material()
    };
    let floor = fixture.spawn_floor(floor);
    fixture.take_screenshot().assert_grey([-2.0, 0.0, 0.0], 0.0);
    let mut mesh = BuiltinMesh::Plane.to_mesh();
    mesh.parts[0].secondary_uvs = vec![[0.75, 0.5]; mesh.parts[0].vertices.len()];
    *fixture.get_mut(floor) = fixture.add_mesh(mesh);
    fixture.take_screenshot().assert_grey([-2.0, 0.0, 0.0], 1.0);
}

#[test]
fn an_opacity_map_cuts_out_the_surface_and_its_shadow() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_sun(-90.0, 0.0);
    fixture.spawn_floor(make_matte_material());
    let opacity_map = Some(ScalarMap {
        texture: fixture.add_texture(create_split_image()),
        ..Default::default()
    });
    let roof = Material {
        alpha_mode: AlphaMode::Cutout,
        advanced: AdvancedMaps { opacity_map, ..Default::default() }.into_option(),
        ..make_emissive_material(1.0, 0.0, 0.0)
    };
    fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_scale(make_transform(0.0, 1.0, 0.0), [10.0; 3]),
        roof,
    );
    let screenshot = fixture.take_screenshot();
    screenshot.assert_grey([-2.0, 0.0, 0.0], 1.0);
    screenshot.assert_color([2.0, 0.0, 0.0], [1.0, 0.0, 0.0]);
}

#[test]
fn an_occlusion_map_dims_only_the_ambient_light() {
    let mut fixture = RenderFixture3D::new();
    fixture.settings.ambient = 0.25;
    let texture = fixture.add_texture(create_split_image());
    let occlusion_map = Some(ScalarMap { texture, strength: 0.5, ..Default::default() });
    let advanced = AdvancedMaps { occlusion_map, ..Default::default() }.into_option();
    fixture.spawn_floor(Material { advanced, ..make_matte_material() });
    let screenshot = fixture.take_screenshot();
    screenshot.assert_grey([-2.0, 0.0, 0.0], 0.175);
    screenshot.assert_grey([2.0, 0.0, 0.0], 0.35);
    fixture.settings.ambient = 0.0;
    fixture.spawn_sun(-90.0, 0.0);
    fixture.take_screenshot().assert_grey([-2.0, 0.0, 0.0], 1.0);
}

#[test]
fn height_maps_and_transformed_normal_maps_tilt_the_normal() {
    let mut fixture = RenderFixture3D::new();
    let floor = fixture.spawn_floor(make_matte_material());
    let sun = fixture.spawn_sun(0.0, 0.0);
    let mut create_ramp = |get_height: fn(u32, u32) -> u32| {
        let texture =
            fixture.add_texture(Image::from_fn(64, 64, |x, y| [get_height(x, y) as u8 * 4; 4]));
        let height_map = Some(ScalarMap { texture, strength: 50.0, ..Default::default() });
        (None, AdvancedMaps { height_map, ..Default::default() })
    };
    let rising_right = create_ramp(|x, _| x);
    let rising_down = create_ramp(|_, y| y);
    let tilted_right = fixture.add_texture(Image::filled(4, 4, [218, 128, 218, 255]));
    // Rotating the coordinates anticlockwise rotates the image clockwise.
    let normal_mapping = Some(TextureMapping { rotation: 90.0, ..Default::default() });
    // Each normal tilts by 45°, towards the sun with this yaw.
    let cases = [
        (rising_right, -90.0),
        (rising_down, 180.0),
        ((tilted_right, AdvancedMaps { normal_scale: -1.0, ..Default::default() }), -90.0),
        ((tilted_right, AdvancedMaps { normal_mapping, ..Default::default() }), 0.0),
    ];
    for ((normal_texture, maps), yaw) in cases {
        *fixture.get_mut(floor) =
            Material { normal_texture, advanced: maps.into_option(), ..make_matte_material() };
        *fixture.get_mut(sun) = with_rotation(make_transform(0.0, 0.0, 0.0), -45.0, yaw);
        fixture.take_screenshot().assert_grey([0.0; 3], 1.0);
    }
}

#[test]
fn specular_glossiness_and_metallic_maps_match_their_factors() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_sun(-90.0, 0.0);
    let base_color = Color::new(1.0, 0.8, 0.0, 1.0);
    let gold = Material { base_color, metallic: 1.0, roughness: 0.8, ..Material::default() };
    let specular_texture = fixture.add_texture(Image::filled(4, 4, [255, 204, 0, 51]));
    let glossy = Material {
        shading: ShadingModel::SpecularGlossiness,
        roughness: 0.0,
        advanced: AdvancedMaps { specular_texture, ..Default::default() }.into_option(),
        ..Material::default()
    };
    let metallic_map = Some(ScalarMap {
        texture: specular_texture,
        channel: TextureChannel::Red,
        ..Default::default()
    });
    let mapped = Material {
        roughness: 1.0,
        roughness_texture: specular_texture,
        advanced: AdvancedMaps { metallic_map, ..Default::default() }.into_option(),
        ..gold.clone()
    };
    let floor = fixture.spawn_floor(gold);
    let expected = fixture.take_screenshot().get_color([1.0, 0.0, 1.0]);
    for material in [glossy, mapped] {
        *fixture.get_mut(floor) = material;
        fixture.take_screenshot().assert_color([1.0, 0.0, 1.0], expected.into());
    }
}

#[test]
fn emissive_intensity_multiplies_the_emissive_color() {
    let mut fixture = RenderFixture3D::new();
    fixture
        .spawn_floor(Material { emissive_intensity: 3.0, ..make_emissive_material(0.5, 0.0, 0.0) });
    fixture.take_screenshot().assert_color([0.0; 3], [0.642, 0.0, 0.0]);
}

#[test]
fn an_unlit_material_is_not_tone_mapped_in_an_hdr_target() {
    let mut fixture = RenderFixture3D::new();
    fixture.settings.tone_mapping = ToneMapping::Neutral;
    fixture.renderer.add_pass(ExpressionPass::new("color"));
    let floor = fixture.spawn_floor(create_unlit_material());
    for alpha_mode in [AlphaMode::Opaque, AlphaMode::Blend] {
        fixture.get_mut::<Material>(floor).alpha_mode = alpha_mode;
        assert_eq!(fixture.take_screenshot().get_pixel([0.0; 3]), WHITE);
    }
}

#[test]
fn an_animated_mapping_draws_within_the_default_limits() {
    let descriptor =
        wgpu::DeviceDescriptor { required_limits: wgpu::Limits::default(), ..Default::default() };
    let (device, queue) = wgpu::Device::noop(&descriptor);
    let mut fixture = RenderFixture3D::with_device(RenderDevice::from_wgpu(device, queue));
    let base_color_texture = fixture.add_texture(create_split_image());
    let floor = fixture.spawn_floor(Material { base_color_texture, ..Material::default() });
    for frame in 0..100 {
        let mapping = TextureMapping { offset: Vec2::x() * frame as f32, ..Default::default() };
        fixture.get_mut::<Material>(floor).advanced =
            AdvancedMaps { base_color_mapping: Some(mapping), ..Default::default() }.into_option();
        assert_eq!(fixture.draw().draw_calls, 1);
    }
}

#[test]
fn a_mapping_round_trips_through_its_matrix() {
    for [a, b, c, d] in
        [[2.0, 3.0, -1.0, 0.5], [-1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 0.0], [0.0; 4]]
    {
        let matrix = Mat3::new(a, b, 4.0, c, d, -5.0, 0.0, 0.0, 1.0);
        let actual = TextureMapping::from_matrix(&matrix).unwrap().to_matrix();
        assert!((actual - matrix).norm() < 1e-5, "{actual} is not {matrix}");
    }
}
