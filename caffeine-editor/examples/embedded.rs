//! The editor inside a game's own ImGui frame, over the world that the game is running. F1 hides it.
//!
//! `cargo run --example embedded -- ASSET_FOLDER`

use std::{error::Error, sync::Arc, time::Instant};

use caffeine_assets::AssetManager;
use caffeine_ecs::{NameComponent, Transform, World};
use caffeine_editor::{ImGuiIntegration, SceneEditor, ViewportCamera, imgui::Key};
use caffeine_math::{Color, Quat, Vec3};
use caffeine_render::{BatchRenderer, SpriteRenderer, WindowSurface};
use imgui_winit_support::{HiDpiMode, WinitPlatform};
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalSize,
    event::{Event, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowId},
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Spinning;

struct Game {
    world: World,
    renderer: BatchRenderer,
    editor: SceneEditor,
    editor_camera: ViewportCamera,
    shows_editor: bool,
    imgui: ImGuiIntegration,
    platform: WinitPlatform,
    surface: WindowSurface,
    window: Arc<Window>,
    last_frame: Instant,
}

impl Game {
    fn new(event_loop: &ActiveEventLoop) -> Result<Self> {
        let directory = std::env::args_os().nth(1).ok_or("name a folder of assets")?;
        let attributes = Window::default_attributes().with_inner_size(PhysicalSize::new(1280, 720));
        let window = Arc::new(event_loop.create_window(attributes)?);
        let surface = WindowSurface::new(Arc::clone(&window))?;
        let mut imgui = ImGuiIntegration::new(surface.device(), surface.format());
        let mut platform = WinitPlatform::new(imgui.context_mut());
        platform.attach_window(imgui.context_mut().io_mut(), &window, HiDpiMode::Locked(1.0));

        let mut world = World::new();
        world.spawn((NameComponent::new("Spinner"), SpriteRenderer::default(), Spinning));
        Ok(Self {
            world,
            renderer: BatchRenderer::new(surface.device()),
            editor: SceneEditor::new(surface.device(), AssetManager::open(&directory)?, &directory),
            editor_camera: ViewportCamera::new(),
            shows_editor: true,
            imgui,
            platform,
            surface,
            window,
            last_frame: Instant::now(),
        })
    }

    fn frame(&mut self) -> Result<()> {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        for (transform, _) in self.world.query_mut::<(&mut Transform, &Spinning)>() {
            transform.rotate(Quat::from_axis_angle(&Vec3::z_axis(), elapsed.as_secs_f32()));
        }
        self.window.request_redraw();
        let PhysicalSize { width, height } = self.window.inner_size();
        let Some(frame) = self.surface.next_frame(width, height) else { return Ok(()) };
        self.renderer.sync(&mut self.world);
        self.renderer.draw(frame.target(), Color::BLACK)?;

        let gui = self.imgui.begin_frame([width, height], elapsed);
        self.shows_editor ^= gui.is_key_pressed(Key::F1);
        if self.shows_editor {
            self.editor.render(&gui, &mut self.world, &mut self.editor_camera);
        }
        self.imgui.end_frame(frame.target())?;
        frame.present();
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

    fn window_event(
        &mut self,
        event_loop: &ActiveEventLoop,
        window_id: WindowId,
        event: WindowEvent,
    ) {
        let Some(Ok(game)) = &mut self.0 else { return };
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::RedrawRequested => {
                if let Err(error) = game.frame() {
                    self.0 = Some(Err(error));
                    event_loop.exit();
                }
            }
            event => {
                let (io, event) =
                    (game.imgui.context_mut().io_mut(), Event::WindowEvent { window_id, event });
                game.platform.handle_event::<()>(io, &game.window, &event);
            }
        }
    }
}

fn main() -> Result<()> {
    let mut app = App(None);
    EventLoop::new()?.run_app(&mut app)?;
    app.0.transpose().map(drop)
}
