//! A UI test driver that runs an editor through real ImGui input, with no window and a simulated
//! clock.
//!
//! Widgets are found by label. The label of a button or menu item is its text, that of an icon
//! button its tooltip, and that of a field its saved path, such as `Transform.position.x`. Rows and
//! handles have a prefix: `entity:Hero`, `asset:hero.png`, `folder:Content`, `tab:Console`,
//! `gizmo:X`. A game labels its own widgets with [`Gui::mark`](crate::Gui::mark).

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use caffeine_math::{Rect2D, Vec2};
use caffeine_render::{Image, RenderDevice, RenderError, RenderTarget};
use imgui::{Io, Key, MouseButton};

use crate::gui::{App, ImGuiIntegration};

/// Serializes drivers, since ImGui allows one context at a time.
static CONTEXT_LOCK: Mutex<()> = Mutex::new(());

const FRAME_DURATION: Duration = Duration::from_micros(16_667);
/// The time after which `wait_until` panics.
const WAIT_TIMEOUT: Duration = Duration::from_secs(30);

/// Runs an [`App`] frame by frame, and clicks, drags and types in it.
///
/// # Panics
/// Its methods panic when a label does not appear or a frame fails, which is how a test fails.
pub struct Driver<A> {
    /// The application under test.
    pub app: A,
    imgui: ImGuiIntegration,
    device: RenderDevice,
    target: RenderTarget,
    is_busy: bool,
    slowest_frame: Duration,
    _context_guard: MutexGuard<'static, ()>,
}

/// A mouse target: a widget's label, or a screen position.
pub trait PointerTarget {
    /// Returns the screen position, waiting for the widget to appear if necessary.
    fn locate<A: App>(&self, driver: &mut Driver<A>) -> Vec2;
}

impl PointerTarget for &str {
    fn locate<A: App>(&self, driver: &mut Driver<A>) -> Vec2 {
        driver.wait_for_rect(self).center()
    }
}

impl PointerTarget for Vec2 {
    fn locate<A: App>(&self, _: &mut Driver<A>) -> Vec2 {
        *self
    }
}

impl<A: App> Driver<A> {
    /// Starts `app` on a 1600×900 screen, and waits until it is idle.
    pub fn new(device: &RenderDevice, app: A) -> Self {
        let _context_guard = CONTEXT_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let mut imgui = ImGuiIntegration::new(device, RenderTarget::FORMAT);
        imgui.widget_records = Some(Default::default());
        let target = RenderTarget::new(device, 1600, 900)
            .expect("every adapter supports a 1600×900 render target");
        let mut driver = Self {
            app,
            imgui,
            device: device.clone(),
            target,
            is_busy: false,
            slowest_frame: Duration::ZERO,
            _context_guard,
        };
        driver.wait_until_idle();
        driver
    }

    /// Resizes the screen, and waits until the app is idle.
    pub fn resize(&mut self, width: u32, height: u32) -> Result<(), RenderError> {
        self.target = RenderTarget::new(&self.device, width, height)?;
        self.wait_until_idle();
        Ok(())
    }

    /// Sets the display's physical pixels per logical pixel, and waits until the app is idle.
    pub fn set_scale(&mut self, scale: f32) {
        self.imgui.set_scale(scale);
        self.wait_until_idle();
    }

    /// Runs one frame.
    pub fn run_frame(&mut self) {
        self.advance(FRAME_DURATION);
    }

    /// Runs one frame, `elapsed` after the last.
    pub fn advance(&mut self, elapsed: Duration) {
        self.try_advance(elapsed).expect("cannot render the frame");
    }

    /// Like [`advance`](Self::advance), but returns a rendering error instead of panicking.
    pub fn try_advance(&mut self, elapsed: Duration) -> Result<(), RenderError> {
        let start = Instant::now();
        self.app.between_frames(&mut self.imgui);
        let gui = self.imgui.begin_frame(self.target.size(), elapsed);
        self.app.draw_frame(&gui);
        self.is_busy = gui.has_pending_work() && !gui.is_any_mouse_down();
        self.imgui.end_frame(&self.target)?;
        self.slowest_frame = self.slowest_frame.max(start.elapsed());
        Ok(())
    }

    /// Returns the duration of the slowest frame since the last call, for benchmarks.
    pub fn take_slowest_frame(&mut self) -> Duration {
        std::mem::take(&mut self.slowest_frame)
    }

    /// Runs frames until all input is processed and background work has finished.
    pub fn wait_until_idle(&mut self) {
        let mut idle_frame_count = 0;
        self.wait_until("the editor to become idle", |driver| {
            idle_frame_count = if driver.is_busy { 0 } else { idle_frame_count + 1 };
            idle_frame_count > 3
        });
    }

    /// Runs frames until `is_done` returns `true`. On timeout, panics with `description`.
    pub fn wait_until(&mut self, description: &str, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        for frame_count in 0.. {
            if is_done(self) {
                return;
            }
            assert!(
                start.elapsed() < WAIT_TIMEOUT,
                "timed out waiting for {description}; the visible labels are {:?}",
                self.labels()
            );
            std::thread::sleep(Duration::from_millis(if frame_count < 20 { 0 } else { 2 }));
            self.run_frame();
        }
    }

    /// The labels on the screen, in the order that they were drawn.
    pub fn labels(&self) -> Vec<String> {
        self.imgui
            .widget_records
            .iter()
            .flat_map(|items| {
                items.borrow().iter().map(|item| item.label.clone()).collect::<Vec<_>>()
            })
            .collect()
    }

    /// Returns the rectangle of the topmost visible widget with exactly this `label`.
    pub fn find(&self, label: &str) -> Option<Rect2D> {
        self.imgui
            .widget_records
            .as_ref()?
            .borrow()
            .iter()
            .rfind(|item| item.label == label)
            .map(|item| item.rect)
    }

    /// Whether any label on the screen contains `text`.
    pub fn shows_text(&self, text: &str) -> bool {
        self.labels().iter().any(|label| label.contains(text))
    }

    /// Waits for the widget `label`, and returns its rectangle.
    pub fn wait_for_rect(&mut self, label: &str) -> Rect2D {
        self.wait_until(label, |driver| driver.find(label).is_some());
        self.find(label).unwrap_or_default()
    }

    /// Moves the mouse.
    pub fn move_to(&mut self, target: impl PointerTarget) {
        let position = target.locate(self);
        self.send_input(|io| io.add_mouse_pos_event(position.into()));
    }

    /// Presses or releases a mouse button.
    pub fn set_button(&mut self, button: MouseButton, is_down: bool) {
        self.send_input(|io| io.add_mouse_button_event(button, is_down));
    }

    /// Presses or releases `key`. Modifiers are `Key::ModCtrl`, `Key::ModShift` and so on.
    pub fn set_key(&mut self, key: Key, is_down: bool) {
        self.send_input(|io| io.add_key_event(key, is_down));
    }

    /// Scrolls the mouse wheel by `notches`.
    pub fn scroll(&mut self, notches: f32) {
        self.send_input(|io| io.add_mouse_wheel_event([0.0, notches]));
    }

    /// Clicks with the left button.
    pub fn click(&mut self, target: impl PointerTarget) {
        self.click_with(MouseButton::Left, 1, target);
    }

    /// Clicks `target` with `button`, `click_count` times in quick succession.
    pub fn click_with(
        &mut self,
        button: MouseButton,
        click_count: usize,
        target: impl PointerTarget,
    ) {
        self.move_to(target);
        // Exceed the double-click time, so that this does not combine with an earlier click.
        self.advance(Duration::from_millis(350));
        for step in 0..click_count * 2 {
            self.set_button(button, step % 2 == 0);
        }
        self.wait_until_idle();
    }

    /// Drags with the left button.
    pub fn drag(&mut self, from: impl PointerTarget, to: impl PointerTarget) {
        self.begin_drag(MouseButton::Left, from, to);
        self.set_button(MouseButton::Left, false);
        self.wait_until_idle();
    }

    /// Presses `button` at `from` and moves to `to`, without releasing it.
    pub fn begin_drag(
        &mut self,
        button: MouseButton,
        from: impl PointerTarget,
        to: impl PointerTarget,
    ) {
        let (from, to) = (from.locate(self), to.locate(self));
        self.move_to(from);
        self.advance(Duration::from_millis(350));
        self.set_button(button, true);
        for step in 1..=4 {
            self.move_to(from.lerp(&to, step as f32 / 4.0));
        }
    }

    /// Moves to `target` and releases `button` in one frame, as a fast drag ends.
    pub fn end_drag(&mut self, button: MouseButton, target: impl PointerTarget) {
        let position = target.locate(self);
        self.send_input(|io| {
            io.add_mouse_pos_event(position.into());
            io.add_mouse_button_event(button, false);
        });
        self.wait_until_idle();
    }

    /// Presses keys in order, then releases them.
    pub fn press(&mut self, keys: &[Key]) {
        for &key in keys {
            self.set_key(key, true);
        }
        for &key in keys.iter().rev() {
            self.set_key(key, false);
        }
        self.wait_until_idle();
    }

    /// Types `text` into the focused widget.
    pub fn type_text(&mut self, text: &str) {
        self.send_input(|io| {
            for character in text.chars() {
                io.add_input_character(character);
            }
        });
    }

    /// Clicks a field, which selects its text, types over it, and presses Enter.
    pub fn fill(&mut self, label: &str, text: &str) {
        self.click(label);
        self.press(&[Key::ModCtrl, Key::A]);
        self.type_text(text);
        self.press(&[Key::Enter]);
    }

    /// Reads back the last rendered frame. It requires a real adapter.
    pub fn screenshot(&self) -> Result<Image, RenderError> {
        self.target.read_back(&self.device)
    }

    fn send_input(&mut self, send_events: impl FnOnce(&mut Io)) {
        send_events(self.imgui.context_mut().io_mut());
        self.run_frame();
        self.run_frame();
    }
}
