//! Test fixture that renders a small 3D scene whose pixel values can be computed analytically.

use std::f32::consts::PI;

use caffeine_ecs::{AssetId, EntityId, Transform, World};
use caffeine_math::{Color, Rect2D, Rotation, Vec3, linear_from_srgb_byte};
use caffeine_render::*;

const TARGET_SIZE: u32 = 256;

/// Exposure is 1, with no ambient light or tone mapping, so a matte white surface under E lux has
/// the pixel value E ÷ π. The camera looks down at the origin from 10 m, with −Z up.
pub(crate) struct RenderFixture3D {
    pub(crate) world: World,
    pub(crate) renderer: SceneRenderer,
    pub(crate) camera: Camera3D,
    pub(crate) settings: FrameSettings,
    pub(crate) device: RenderDevice,
    pub(crate) target: RenderTarget,
}

/// A rendered frame and the camera that it was rendered with.
pub(crate) struct Screenshot {
    pub(crate) image: Image,
    camera: Camera3D,
}

impl RenderFixture3D {
    pub(crate) fn new() -> Self {
        Self::with_device(crate::sprites::DEVICE.clone())
    }

    pub(crate) fn with_device(device: RenderDevice) -> Self {
        let mut camera = Camera3D::new();
        camera.set_viewport(Rect2D::new(0.0, 0.0, TARGET_SIZE as f32, TARGET_SIZE as f32));
        camera.set_position(Vec3::y() * 10.0);
        camera.look_at(Vec3::zeros());
        let ev100 = -1.2_f32.log2();
        let tone_mapping = ToneMapping::None;
        Self {
            world: World::new(),
            renderer: SceneRenderer::new(&device),
            camera,
            settings: FrameSettings {
                ambient: 0.0,
                ev100,
                tone_mapping,
                samples: 1,
                ..Default::default()
            },
            target: RenderTarget::new(&device, TARGET_SIZE, TARGET_SIZE).unwrap(),
            device,
        }
    }

    pub(crate) fn spawn_mesh(
        &mut self,
        shape: BuiltinMesh,
        transform: Transform,
        material: Material,
    ) -> EntityId {
        self.world.spawn((transform, MeshRenderer::new(shape.id()), material))
    }

    /// Spawns a plane at y = 0 that spans −5 to 5 in x and z.
    pub(crate) fn spawn_floor(&mut self, material: Material) -> EntityId {
        self.spawn_mesh(
            BuiltinMesh::Plane,
            with_scale(make_transform(0.0, 0.0, 0.0), [10.0; 3]),
            material,
        )
    }

    /// Spawns a directional light that gives a matte white surface facing it the pixel value 1.
    pub(crate) fn spawn_sun(&mut self, pitch: f32, yaw: f32) -> EntityId {
        let light = Light { intensity: PI, ..Light::directional() };
        self.world.spawn((with_rotation(make_transform(0.0, 0.0, 0.0), pitch, yaw), light))
    }

    pub(crate) fn add_texture(&mut self, image: Result<Image, RenderError>) -> Option<AssetId> {
        let id = AssetId::random();
        self.renderer.set_material_texture(id, &MeshTexture::new(&image.unwrap()));
        Some(id)
    }

    pub(crate) fn add_mesh(&mut self, mesh: Mesh) -> MeshRenderer {
        let id = AssetId::random();
        self.renderer.set_mesh(id, &PreparedMesh::new(mesh)).unwrap();
        MeshRenderer::new(id)
    }

    pub(crate) fn get_mut<T: Send + Sync + 'static>(&mut self, id: EntityId) -> &mut T {
        self.world.get_mut(id).unwrap()
    }

    pub(crate) fn draw(&mut self) -> DrawStats {
        self.renderer.sync(&mut self.world);
        self.renderer.set_camera(&self.camera);
        self.renderer.draw(&self.target, &self.settings).unwrap()
    }

    pub(crate) fn take_screenshot(&mut self) -> Screenshot {
        self.draw();
        Screenshot {
            image: self.target.read_back(&self.device).unwrap(),
            camera: self.camera.clone(),
        }
    }
}

impl Screenshot {
    pub(crate) fn get_pixel(&self, point: [f32; 3]) -> [u8; 4] {
        let screen = self.camera.world_to_screen(point.into()).unwrap();
        assert!(self.camera.viewport().contains(screen), "{point:?} is out of view");
        self.image.pixel(screen.x as u32, screen.y as u32)
    }

    /// Returns the linear colour of the pixel at the world position `point`.
    pub(crate) fn get_color(&self, point: [f32; 3]) -> Vec3 {
        let [r, g, b, _] = self.get_pixel(point);
        [r, g, b].map(linear_from_srgb_byte).into()
    }

    /// Asserts the linear colour at `point`, with a tolerance for 8-bit quantisation and pixel
    /// size.
    #[track_caller]
    pub(crate) fn assert_color(&self, point: [f32; 3], expected: [f32; 3]) {
        let actual = self.get_color(point);
        let expected = Vec3::from(expected);
        let is_close = (actual - expected).abs() <= (expected * 0.035).add_scalar(0.003);
        assert!(is_close, "at {point:?}: {actual:?}, not {expected:?}");
    }

    #[track_caller]
    pub(crate) fn assert_grey(&self, point: [f32; 3], grey: f32) {
        self.assert_color(point, [grey; 3]);
    }
}

/// Returns a white material with no specular highlight.
pub(crate) fn make_matte_material() -> Material {
    Material { roughness: 1.0, specular_color: Color::BLACK, ..Material::default() }
}

/// Returns a purely emissive material, whose colour is independent of lighting.
pub(crate) fn make_emissive_material(r: f32, g: f32, b: f32) -> Material {
    Material {
        base_color: Color::BLACK,
        emissive: Color::new(r, g, b, 1.0),
        ..make_matte_material()
    }
}

pub(crate) fn make_transform(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}

pub(crate) fn with_scale(transform: Transform, scale: [f32; 3]) -> Transform {
    Transform { scale: scale.into(), ..transform }
}

pub(crate) fn with_rotation(transform: Transform, pitch: f32, yaw: f32) -> Transform {
    Transform { rotation: Rotation::from_degrees(pitch, yaw, 0.0), ..transform }
}
