//! Test fixture that renders a 2D scene through `SceneRenderer`, as the player does.

use caffeine_ecs::{AssetId, EntityId, Transform, World};
use caffeine_math::{Color, Rect2D, Vec2};
use caffeine_render::*;

pub(crate) const RED: [u8; 4] = [255, 0, 0, 255];
pub(crate) const GREEN: [u8; 4] = [0, 255, 0, 255];
pub(crate) const BLUE: [u8; 4] = [0, 0, 255, 255];
pub(crate) const BLACK: [u8; 4] = [0, 0, 0, 255];

pub(crate) struct RenderFixture2D {
    pub(crate) world: World,
    pub(crate) renderer: SceneRenderer,
    pub(crate) camera: Camera2D,
    pub(crate) background: Color,
    device: RenderDevice,
    target: RenderTarget,
}

pub(crate) fn make_transform(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

impl RenderFixture2D {
    pub(crate) fn new(width: u32, height: u32) -> Self {
        Self::with_device(crate::sprites::DEVICE.clone(), width, height)
    }

    /// Creates a fixture on the no-op device, for tests that read only `DrawStats` and bounds.
    pub(crate) fn with_noop_device() -> Self {
        Self::with_device(RenderDevice::noop(), 1280, 720)
    }

    fn with_device(device: RenderDevice, width: u32, height: u32) -> Self {
        let mut fixture = Self {
            world: World::with_seed(1),
            renderer: SceneRenderer::new(&device),
            camera: Camera2D::new(),
            background: Color::BLACK,
            target: RenderTarget::new(&device, width, height).unwrap(),
            device,
        };
        fixture.set_display(Display::default());
        fixture
    }

    pub(crate) fn set_display(&mut self, display: Display) {
        self.renderer.sprites_mut().set_display(display);
        self.camera.set_viewport(display.fit(self.target.size()).camera_viewport());
    }

    pub(crate) fn add_texture(&mut self, image: &Image) -> AssetId {
        let id = AssetId::random();
        self.renderer.sprites_mut().set_texture(id, &SpriteTexture::new(image));
        id
    }

    pub(crate) fn make_solid_sprite(
        &mut self,
        width: u32,
        height: u32,
        pixel: [u8; 4],
    ) -> SpriteRenderer {
        SpriteRenderer::new(self.add_texture(&Image::filled(width, height, pixel).unwrap()))
    }

    pub(crate) fn get_mut<T: Send + Sync + 'static>(&mut self, id: EntityId) -> &mut T {
        self.world.get_mut(id).unwrap()
    }

    pub(crate) fn draw(&mut self) -> DrawStats {
        self.renderer.sync(&mut self.world);
        self.renderer.set_camera(&self.camera);
        let settings = FrameSettings { background: self.background, ..Default::default() };
        self.renderer.draw(&self.target, &settings).unwrap()
    }

    pub(crate) fn take_screenshot(&mut self) -> Image {
        self.draw();
        self.target.read_back(&self.device).unwrap()
    }

    /// Returns the entity at the screen position (`x`, `y`) as of the last draw.
    pub(crate) fn pick(&self, x: f32, y: f32) -> Option<EntityId> {
        let slot = self.renderer.pick(self.camera.screen_to_ray(Vec2::new(x, y)))?;
        Some(self.world.entity_at(slot)?.id())
    }

    pub(crate) fn get_local_bounds(&mut self, id: EntityId) -> Rect2D {
        self.renderer.sync(&mut self.world);
        let slot = self.world.entity(id).unwrap().slot();
        self.renderer.sprites().local_bounds(slot).unwrap()
    }
}

/// Returns the bounds `[left, top, width, height]` of the pixels that satisfy `predicate`.
pub(crate) fn find_pixel_bounds(
    image: &Image,
    predicate: impl Fn([u8; 4]) -> bool,
) -> Option<[u32; 4]> {
    let coordinates = (0..image.height()).flat_map(|y| (0..image.width()).map(move |x| (x, y)));
    let matching = coordinates.filter(|&(x, y)| predicate(image.pixel(x, y)));
    let rect = Rect2D::from_points(matching.map(|(x, y)| Vec2::new(x as f32, y as f32)))?;
    Some([rect.x, rect.y, rect.width + 1.0, rect.height + 1.0].map(|value| value as u32))
}

pub(crate) fn find_color_bounds(image: &Image, pixel: [u8; 4]) -> Option<[u32; 4]> {
    find_pixel_bounds(image, |other| other == pixel)
}
