//! The window and event loop of a [`Studio`]. It redraws only during and shortly after activity.

use std::{
    error::Error,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use caffeine_assets::Log;
use caffeine_render::WindowSurface;
use caffeine_scene::{Game, SyntheticKeyFilter};
use imgui_winit_support::{HiDpiMode, WinitPlatform};
use winit::{
    application::ApplicationHandler,
    dpi::{LogicalSize, PhysicalPosition},
    event::{DeviceEvent, DeviceId, Event, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy},
    window::{CursorGrabMode, Window, WindowId},
};

use super::{Studio, keyboard, pacing::PacedInput};
use crate::{
    gui::{App, ImGuiIntegration, PhysicalKeys, theme},
    workspace::{SceneEditor, launcher::open_in_text_editor},
};

/// How long redrawing continues after the last event, so that tooltips appear and dialogs fade in.
const REDRAW_AFTER_EVENT: Duration = Duration::from_millis(700);
/// The minimum frame interval, for displays and drivers without vsync.
const MIN_FRAME_INTERVAL: Duration = Duration::from_millis(6);
/// The frame interval when no input or animation is pending.
const IDLE_FRAME_INTERVAL: Duration = Duration::from_millis(40);

/// Opens the studio's window and returns when it is closed.
pub(crate) fn run_window(
    game: Game,
    configure_editor: Box<dyn Fn(&mut SceneEditor)>,
    project: Option<PathBuf>,
) -> Result<(), Box<dyn Error>> {
    let event_loop = EventLoop::with_user_event().build().map_err(|_| {
        "there is no display to open a window on. Start it from a desktop, or set DISPLAY or WAYLAND_DISPLAY \
         (xvfb-run gives a virtual one). The commands that --help lists need no display"
    })?;
    let project_directories = directories::ProjectDirs::from("", "", "Caffeine")
        .ok_or("cannot locate the settings directory: the user has no home directory")?;
    let options = StartupOptions {
        game,
        configure_editor,
        project,
        settings_directory: project_directories.config_dir().to_owned(),
        proxy: event_loop.create_proxy(),
    };
    let mut application =
        StudioApplication { startup_options: Some(options), running: None, error: None };
    event_loop.run_app(&mut application)?;
    application.error.map_or(Ok(()), Err)
}

struct StartupOptions {
    game: Game,
    configure_editor: Box<dyn Fn(&mut SceneEditor)>,
    project: Option<PathBuf>,
    settings_directory: PathBuf,
    proxy: EventLoopProxy<()>,
}

struct StudioApplication {
    startup_options: Option<StartupOptions>,
    running: Option<StudioWindow>,
    error: Option<Box<dyn Error>>,
}

struct StudioWindow {
    studio: Studio,
    imgui: ImGuiIntegration,
    platform: WinitPlatform,
    surface: WindowSurface,
    window: Arc<Window>,
    title: String,
    dropped_files: Vec<PathBuf>,
    key_filter: SyntheticKeyFilter,
    input: PacedInput,
    last_frame: Instant,
    redraw_until: Instant,
    /// Whether input or an animation needs the next frame, which then uses the shorter interval.
    is_urgent: bool,
    is_typing: bool,
    /// While the mouse is captured: the position at capture, and the virtual position reported to
    /// ImGui.
    capture: Option<([f32; 2], [f32; 2])>,
}

impl StudioWindow {
    fn new(event_loop: &ActiveEventLoop, options: StartupOptions) -> Result<Self, Box<dyn Error>> {
        let screen = event_loop
            .primary_monitor()
            .map(|monitor| monitor.size().to_logical::<f64>(monitor.scale_factor()));
        let screen =
            screen.filter(|screen| screen.width > 0.0).unwrap_or(LogicalSize::new(1600.0, 1000.0));
        let size =
            LogicalSize::new((screen.width * 0.9).min(1600.0), (screen.height * 0.9).min(960.0));
        let attributes = Window::default_attributes()
            .with_title("Caffeine Studio")
            .with_inner_size(size)
            .with_min_inner_size(LogicalSize::new(480, 320));
        let window = Arc::new(event_loop.create_window(attributes)?);
        let surface = WindowSurface::new(Arc::clone(&window))?;
        let mut imgui = ImGuiIntegration::new(surface.device(), surface.format());
        let mut platform = WinitPlatform::new(imgui.context_mut());
        platform.attach_window(imgui.context_mut().io_mut(), &window, HiDpiMode::Locked(1.0));
        if let Ok(clipboard) = arboard::Clipboard::new() {
            imgui.context_mut().set_clipboard_backend(keyboard::SystemClipboard(clipboard));
        }
        let mut studio =
            Studio::new(surface.device(), options.game, options.settings_directory, move || {
                _ = options.proxy.send_event(())
            });
        studio.on_open(move |editor| {
            editor.browser().open_script = Some(open_in_text_editor);
            (options.configure_editor)(editor);
        });
        imgui.physical_keys = Some(PhysicalKeys::default());
        studio.start(options.project.as_deref());
        let now = Instant::now();
        Ok(Self {
            studio,
            imgui,
            platform,
            surface,
            window,
            title: String::new(),
            dropped_files: Vec::new(),
            key_filter: SyntheticKeyFilter::default(),
            input: PacedInput::default(),
            last_frame: now,
            redraw_until: now + REDRAW_AFTER_EVENT,
            is_urgent: true,
            is_typing: false,
            capture: None,
        })
    }

    fn schedule_redraw(&mut self) {
        self.redraw_until = Instant::now() + REDRAW_AFTER_EVENT;
        self.is_urgent = true;
    }

    fn handle_event(&mut self, event: WindowEvent) {
        self.schedule_redraw();
        if !self.key_filter.accepts_event(&event) {
            return;
        }
        if let Some(keys) = &mut self.imgui.physical_keys {
            keyboard::record_physical_key(keys, &event);
        }
        match event {
            WindowEvent::CloseRequested => {
                // A minimised window draws no frames, so it could neither confirm nor quit.
                self.window.set_minimized(false);
                self.studio.request_quit();
            }
            WindowEvent::DroppedFile(path) => self.dropped_files.push(path),
            WindowEvent::CursorMoved { .. } if self.capture.is_some() => {}
            event => self.input.events.push_back(event),
        }
    }

    fn forward_input(&mut self) {
        let io = self.imgui.context_mut().io_mut();
        let window_id = self.window.id();
        while let Some(event) = self.input.pop_ready_event(self.is_typing) {
            keyboard::handle_event(io, &event);
            let event = Event::WindowEvent { window_id, event };
            self.platform.handle_event::<()>(io, &self.window, &event);
        }
    }

    fn draw_frame(&mut self) -> Result<(), Box<dyn Error>> {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let size = self.window.inner_size();
        let Some(frame) = self.surface.next_frame(size.width, size.height) else {
            if self.surface.is_lost() {
                self.redraw_until = Instant::now() + REDRAW_AFTER_EVENT;
                self.is_urgent = false;
            }
            return Ok(self.surface.device().check()?);
        };
        if !self.dropped_files.is_empty() {
            self.studio.drop_files(std::mem::take(&mut self.dropped_files));
        }
        self.imgui.set_scale(self.window.scale_factor() as f32);
        self.studio.between_frames(&mut self.imgui);
        self.forward_input();

        let gui = self.imgui.begin_frame(frame.target().size(), elapsed);
        gui.get_background_draw_list()
            .add_rect([0.0; 2], gui.io().display_size, theme::BACKDROP)
            .filled(true)
            .build();
        self.studio.draw_frame(&gui);
        // Without a project there is no Console to show the messages.
        let console_log = self.studio.project().map(|project| project.editor.context.log.clone());
        console_log.unwrap_or_else(Log::terminal).receive_library_messages();
        self.platform.prepare_render(&gui, &self.window);
        let is_typing = gui.io().want_text_input;
        let hides_cursor = gui.mouse_cursor().is_none();
        let needs_redraw = gui.needs_another_frame();
        self.input.end_frame(&gui);
        self.imgui.end_frame(frame.target())?;
        self.window.pre_present_notify();
        frame.present();

        self.is_urgent = false;
        if needs_redraw || !self.input.events.is_empty() {
            self.schedule_redraw();
        }
        self.set_mouse_capture(hides_cursor);
        if std::mem::replace(&mut self.is_typing, is_typing) != is_typing {
            self.window.set_ime_allowed(is_typing);
        }
        if self.title != self.studio.title() {
            self.title = self.studio.title();
            self.window.set_title(&self.title);
        }
        Ok(())
    }

    fn set_mouse_capture(&mut self, should_capture: bool) {
        let io = self.imgui.context_mut().io_mut();
        if should_capture && self.capture.is_none() {
            let grab = |mode| self.window.set_cursor_grab(mode);
            self.capture = grab(CursorGrabMode::Locked)
                .or_else(|_| grab(CursorGrabMode::Confined))
                .ok()
                .map(|()| (io.mouse_pos, io.mouse_pos));
        } else if let Some(([x, y], _)) = self.capture.take_if(|_| !should_capture) {
            self.window.set_cursor_grab(CursorGrabMode::None).ok();
            self.window.set_cursor_position(PhysicalPosition::new(x, y)).ok();
            io.add_mouse_pos_event([x, y]);
        }
    }
}

impl ApplicationHandler for StudioApplication {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.startup_options.take().map(|options| StudioWindow::new(event_loop, options)) {
            Some(Ok(running)) => self.running = Some(running),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (&mut self.running, event) {
            (Some(running), WindowEvent::RedrawRequested) => {
                let add_recovery_hint = |error| {
                    format!(
                        "{error}. Unsaved work will be offered back when the project is next opened"
                    )
                    .into()
                };
                self.error =
                    running.draw_frame().err().map(add_recovery_hint).or(self.error.take());
            }
            (Some(running), event) => running.handle_event(event),
            (None, _) => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (
            Some(StudioWindow { capture: Some((_, position)), imgui, .. }),
            DeviceEvent::MouseMotion { delta },
        ) = (&mut self.running, event)
        {
            *position = [position[0] + delta.0 as f32, position[1] + delta.1 as f32];
            imgui.context_mut().io_mut().add_mouse_pos_event(*position);
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        if let Some(running) = &mut self.running {
            running.schedule_redraw();
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(running) = self
            .running
            .as_ref()
            .filter(|running| self.error.is_none() && !running.studio.has_quit())
        else {
            return event_loop.exit();
        };
        let next_frame_time = running.last_frame
            + if running.is_urgent { MIN_FRAME_INTERVAL } else { IDLE_FRAME_INTERVAL };
        let is_redrawing = running.last_frame < running.redraw_until;
        event_loop.set_control_flow(if is_redrawing && next_frame_time > Instant::now() {
            ControlFlow::WaitUntil(next_frame_time)
        } else {
            ControlFlow::Wait
        });
        if is_redrawing && event_loop.control_flow() == ControlFlow::Wait {
            running.window.request_redraw();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // Drop the surface and clipboard while the display connection is still open.
        if let Some(mut running) = self.running.take() {
            running.studio.between_frames(&mut running.imgui);
        }
    }
}
