//! Sprites and a camera that follows one of them, on `caffeine-math`, `caffeine-ecs`,
//! `caffeine-render` and winit alone.

use std::{error::Error, sync::Arc, time::Instant};

use caffeine_ecs::{AssetId, EntityId, Transform, World};
use caffeine_math::{Color, Rect2D, Vec3};
use caffeine_render::{
    BatchRenderer, Camera2D, Image, SpriteRenderer, SpriteTexture, WindowSurface,
};
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowId},
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Game {
    world: World,
    hero: EntityId,
    camera: Camera2D,
    renderer: BatchRenderer,
    surface: WindowSurface,
    window: Arc<Window>,
    start: Instant,
    time: f32,
}

impl Game {
    fn new(event_loop: &ActiveEventLoop) -> Result<Self> {
        let window =
            Arc::new(event_loop.create_window(Window::default_attributes().with_title("Sprites"))?);
        let surface = WindowSurface::new(Arc::clone(&window))?;
        let (mut renderer, square) = (BatchRenderer::new(surface.device()), AssetId::random());
        renderer.set_texture(square, &SpriteTexture::new(&Image::filled(32, 32, [255; 4])?));

        let mut world = World::new();
        let tinted = |color| SpriteRenderer { color, ..SpriteRenderer::new(square) };
        for (x, y) in (-50..50).flat_map(|x| (-50..50).map(move |y| (x as f32, y as f32))) {
            let color = Color::new(0.2, 0.4 + x / 150.0, 0.5 + y / 150.0, 1.0);
            world.spawn((Transform::from_xyz(x * 48.0, y * 48.0, 0.0), tinted(color)));
        }
        let hero = world.spawn((tinted(Color::new(1.0, 0.7, 0.2, 1.0)),));
        let mut camera = Camera2D::new();
        camera.follow(hero, 0.05);
        Ok(Self {
            world,
            hero,
            camera,
            renderer,
            surface,
            window,
            start: Instant::now(),
            time: 0.0,
        })
    }

    fn frame(&mut self) -> Result<()> {
        let last = std::mem::replace(&mut self.time, self.start.elapsed().as_secs_f32());
        let position = Vec3::new(self.time.cos() * 500.0, (self.time * 2.0).sin() * 250.0, 1.0);
        self.world.insert(self.hero, Transform { position, ..Transform::default() })?;

        let size = self.window.inner_size();
        self.camera.set_viewport(Rect2D::new(0.0, 0.0, size.width as f32, size.height as f32));
        self.camera.update(self.time - last, &self.world);
        self.renderer.sync(&mut self.world);
        self.renderer.set_camera(&self.camera);
        if let Some(frame) = self.surface.next_frame(size.width, size.height) {
            self.renderer.draw(frame.target(), Color::BLACK)?;
            frame.present();
        }
        self.window.request_redraw();
        Ok(())
    }
}

struct App(Option<Result<Game>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.0.get_or_insert_with(|| Game::new(event_loop)).is_err() {
            event_loop.exit();
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let (WindowEvent::RedrawRequested, Some(Ok(game))) = (&event, &mut self.0)
            && let Err(error) = game.frame()
        {
            self.0 = Some(Err(error));
        }
        if event == WindowEvent::CloseRequested || matches!(self.0, Some(Err(_))) {
            event_loop.exit();
        }
    }
}

fn main() -> Result<()> {
    let mut app = App(None);
    EventLoop::new()?.run_app(&mut app)?;
    app.0.transpose().map(drop)
}
