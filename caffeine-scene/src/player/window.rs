//! The player's window and its winit event loop.

use std::{
    error::Error,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use caffeine_assets::{AssetEvent, AssetManager, ProjectPath};
use caffeine_ecs::{AssetId, ChangeSet};
use caffeine_render::{WindowFrame, WindowSurface};
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::{KeyEvent, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    keyboard::{KeyCode, ModifiersState, PhysicalKey},
    window::{Fullscreen, Window, WindowId},
};

use super::{GameScreen, preload::find_referenced_prefabs};
use crate::runtime::{
    Controls, ExitReason, Gamepads, Launch, LogicThread, RunConfig, SyntheticKeyFilter,
};

/// The minimum frame duration. It limits the frame rate of a hidden window, and of drivers without
/// vsync.
const MIN_FRAME_DURATION: Duration = Duration::from_millis(4);

/// The parameters of a run that starts once the window exists.
pub(super) struct PendingRun {
    pub(super) launch: Launch,
    pub(super) scene: ProjectPath,
    pub(super) config: RunConfig,
}

/// Plays until the game ends or the window is closed. With `assets`, changed assets are reloaded.
pub(super) fn play_in_window(
    name: String,
    run: PendingRun,
    assets: Option<AssetManager>,
) -> Result<ExitReason, Box<dyn Error>> {
    let event_loop = EventLoop::new().map_err(
        |_| "there is no display to open a window on. Start it from a desktop, or pass --headless",
    )?;
    let mut player =
        PlayerApplication { name, pending_run: Some(run), assets, session: None, error: None };
    let loop_result = event_loop.run_app(&mut player);
    let exit_reason = player.session.map_or(ExitReason::Finished, |session| session.logic.stop());
    loop_result?;
    player.error.map_or(Ok(exit_reason), Err)
}

struct PlayerApplication {
    name: String,
    pending_run: Option<PendingRun>,
    assets: Option<AssetManager>,
    session: Option<PlayerSession>,
    error: Option<Box<dyn Error>>,
}

struct PlayerSession {
    logic: LogicThread<ChangeSet>,
    screen: GameScreen,
    controls: Controls,
    key_filter: SyntheticKeyFilter,
    gamepads: Gamepads,
    /// A frame that was acquired, but cannot be drawn until assets have loaded. It is declared
    /// before `surface`, so that it is dropped first.
    held_frame: Option<WindowFrame>,
    surface: WindowSurface,
    /// The number of the last scene that was received.
    scene_number: u64,
    /// Whether logic waits for the first picture of that scene.
    is_logic_held: bool,
    /// The prefabs that the scene references, which the logic thread sends once.
    referenced_prefabs: Option<mpsc::Receiver<Vec<AssetId>>>,
    window: Arc<Window>,
    modifiers: ModifiersState,
    is_fullscreen: bool,
    next_frame_time: Instant,
}

impl PlayerSession {
    fn start(
        event_loop: &ActiveEventLoop,
        name: &str,
        PendingRun { launch, scene, config }: PendingRun,
    ) -> Result<Self, Box<dyn Error>> {
        let settings = &launch.settings.window;
        let attributes = Window::default_attributes()
            .with_title(if settings.title.is_empty() { name } else { &settings.title })
            .with_inner_size(LogicalSize::new(settings.width, settings.height))
            .with_resizable(settings.resizable)
            .with_fullscreen(settings.fullscreen.then_some(Fullscreen::Borderless(None)));
        let window = Arc::new(event_loop.create_window(attributes)?);
        let surface = WindowSurface::new(Arc::clone(&window))?;
        let mut controls = Controls::new(launch.settings.input.clone());
        controls.set_window_size(window.inner_size().into());
        controls.set_scale_factor(window.scale_factor() as f32);
        let passes = launch.game.render_passes();
        let change_sink = passes.create_change_set();
        let screen = GameScreen::with_passes(
            surface.device(),
            passes,
            launch.assets.clone(),
            launch.log.clone(),
        );
        let is_fullscreen = settings.fullscreen;
        // Start paused, so that no sound plays before the first picture.
        let logic = LogicThread::start(
            launch,
            scene,
            change_sink,
            RunConfig { starts_paused: true, ..config },
        );
        Ok(Self {
            logic,
            screen,
            controls,
            key_filter: SyntheticKeyFilter::default(),
            gamepads: Gamepads::open(),
            held_frame: None,
            surface,
            scene_number: 0,
            is_logic_held: true,
            referenced_prefabs: None,
            window,
            modifiers: ModifiersState::empty(),
            is_fullscreen,
            next_frame_time: Instant::now(),
        })
    }

    fn handle_event(&mut self, event: &WindowEvent) {
        if !self.key_filter.accepts_event(event) {
            return;
        }
        match event {
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::KeyboardInput { event, .. } if self.is_fullscreen_shortcut(event) => {
                // Repeated presses do not toggle, and are not passed to the game either.
                if !event.repeat {
                    let is_fullscreen = self.window.fullscreen().is_none();
                    self.window
                        .set_fullscreen(is_fullscreen.then_some(Fullscreen::Borderless(None)));
                    self.logic.run(move |game| {
                        game.level_mut().settings.window.fullscreen = is_fullscreen
                    });
                }
            }
            event => self.controls.handle_event(event),
        }
        self.logic.send_input(self.controls.take_changes());
    }

    fn is_fullscreen_shortcut(&self, event: &KeyEvent) -> bool {
        let is_key = |key| event.physical_key == PhysicalKey::Code(key);
        event.state.is_pressed()
            && (is_key(KeyCode::F11) || (is_key(KeyCode::Enter) && self.modifiers.alt_key()))
    }

    fn draw_frame(&mut self) -> Result<(), Box<dyn Error>> {
        self.next_frame_time = Instant::now() + MIN_FRAME_DURATION;
        let size: [u32; 2] = self.window.inner_size().into();
        if !size.contains(&0) {
            self.controls.set_window_size(size);
        }
        let scale_factor = self.window.scale_factor() as f32;
        self.controls.set_scale_factor(scale_factor);
        self.screen.renderer.sprites_mut().set_scale_factor(scale_factor);
        let has_focus = self.window.has_focus();
        self.gamepads
            .poll(|control, value| self.controls.set(control, if has_focus { value } else { 0.0 }));
        self.logic.send_input(self.controls.take_changes());

        // Wait for vsync before receiving, so that the newest update is drawn.
        let frame = self.held_frame.take().or_else(|| self.surface.next_frame(size[0], size[1]));
        self.logic.receive(|update| self.screen.receive(update));
        if !self.load_assets() {
            // The window keeps its last picture, since a frame is presented only when it is dropped.
            self.held_frame = frame;
            return Ok(self.surface.device().check()?);
        }
        let requests_fullscreen = self.screen.camera_interpolator().view().is_fullscreen;
        if std::mem::replace(&mut self.is_fullscreen, requests_fullscreen) != requests_fullscreen {
            self.window.set_fullscreen(requests_fullscreen.then_some(Fullscreen::Borderless(None)));
        }
        if let Some(frame) = frame {
            self.screen.draw(
                frame.target(),
                self.screen.camera_interpolator().compute_interpolation_factor(Instant::now()),
            )?;
            self.window.pre_present_notify();
            frame.present();
        } else {
            self.surface.device().check()?;
        }
        if std::mem::take(&mut self.is_logic_held) {
            let scene_number = self.scene_number;
            self.logic.run(move |game| game.release_scene(scene_number));
            self.logic.set_paused(false);
        }
        Ok(())
    }

    /// Returns whether the latest update can be drawn. A new scene also starts preloading.
    fn load_assets(&mut self) -> bool {
        if let Some(prefabs) =
            self.referenced_prefabs.as_ref().and_then(|receiver| receiver.try_recv().ok())
        {
            self.referenced_prefabs = None;
            self.screen.uploader.preload(prefabs);
        }
        let is_ready = self.screen.poll_assets();
        let scene_number = self.screen.camera_interpolator().view().scene_number;
        if std::mem::replace(&mut self.scene_number, scene_number) != scene_number {
            self.is_logic_held = true;
            let (sender, receiver) = mpsc::channel();
            self.referenced_prefabs = Some(receiver);
            self.logic.run(move |game| {
                let level = game.level();
                let prefabs =
                    find_referenced_prefabs(&level.world, level.registry(), level.assets.catalog());
                sender.send(prefabs).ok();
            });
        }
        is_ready && scene_number > 0
    }

    fn poll_asset_changes(&mut self, assets: &mut AssetManager) {
        if !assets.is_watching() {
            assets.watch(|| {});
        }
        if assets.poll().iter().any(|event| matches!(event, AssetEvent::CatalogChanged)) {
            let reader = assets.reader();
            self.screen.set_assets(reader.clone());
            self.logic.run(move |game| game.set_assets(reader));
        }
    }
}

impl ApplicationHandler for PlayerApplication {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.pending_run.take().map(|run| PlayerSession::start(event_loop, &self.name, run)) {
            Some(Ok(session)) => self.session = Some(session),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(session) = &mut self.session else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested => {
                self.error = self.error.take().or(session.draw_frame().err())
            }
            event => session.handle_event(&event),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let session =
            self.session.as_mut().filter(|session| session.logic.get_exit_reason().is_none());
        let Some(session) = session.filter(|_| self.error.is_none()) else {
            return event_loop.exit();
        };
        if let Some(assets) = &mut self.assets {
            session.poll_asset_changes(assets);
        }
        if Instant::now() >= session.next_frame_time {
            session.next_frame_time = Instant::now() + MIN_FRAME_DURATION;
            session.window.request_redraw();
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(session.next_frame_time));
    }
}
