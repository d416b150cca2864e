//! The editor camera, and its mouse and keyboard navigation.

use caffeine_math::{Aabb, Rect2D, Vec2, Vec3};
use caffeine_render::{Camera, Camera2D, Camera3D};
use caffeine_scene::EditorCamera;
use imgui::{Key, MouseButton};

use crate::gui::Gui;

const DEGREES_PER_PIXEL: f32 = 0.25;
/// The zoom exponent per wheel notch. Four notches double the zoom, so they reach exact powers of
/// two.
const ZOOM_PER_NOTCH: f32 = 0.25;
const ZOOM_RANGE: [f32; 2] = [1.0 / 1024.0, 256.0];
const DISTANCE_RANGE: [f32; 2] = [0.02, 100_000.0];

/// The viewport's editor camera. It has a 2D and a 3D camera, and each keeps its own state.
#[derive(Clone, Debug)]
pub struct ViewportCamera {
    /// The 2D camera.
    pub camera_2d: Camera2D,
    /// The 3D camera.
    pub camera_3d: Camera3D,
    /// Whether `camera_3d` is active, rather than `camera_2d`.
    pub is_3d: bool,
}

/// The kind of drag that moves the camera.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NavigationMode {
    Pan,
    Orbit,
    Fly,
}

impl ViewportCamera {
    /// Creates the default camera of a new scene.
    pub fn new() -> Self {
        Self::from_saved(&EditorCamera::default())
    }

    /// Restores the camera that a scene was saved with.
    pub fn from_saved(saved: &EditorCamera) -> Self {
        let mut camera =
            Self { camera_2d: Camera2D::new(), camera_3d: Camera3D::new(), is_3d: saved.is_3d };
        camera.camera_2d.set_position(saved.position);
        camera.camera_2d.set_zoom(saved.zoom);
        camera.set_orbit(saved.pivot, saved.yaw, saved.pitch, saved.distance);
        camera
    }

    /// Returns the state that a scene saves. Values are rounded, so that an unmoved camera saves
    /// identically.
    pub fn to_saved(&self) -> EditorCamera {
        let camera = &self.camera_3d;
        let round = |number: f32| (number * 1e3).round() / 1e3;
        EditorCamera {
            position: self.camera_2d.position(),
            zoom: self.camera_2d.zoom(),
            is_3d: self.is_3d,
            pivot: camera.pivot().map(round),
            yaw: round(camera.yaw()),
            pitch: round(camera.pitch()),
            distance: round(camera.distance()),
        }
    }

    /// Returns the active camera.
    pub fn active(&self) -> &dyn Camera {
        if self.is_3d { &self.camera_3d } else { &self.camera_2d }
    }

    /// Returns the world point at the centre of the view, rounded to pixels in 2D or to 0.1 m in
    /// 3D.
    pub(super) fn focus_point(&self) -> Vec3 {
        if self.is_3d {
            self.camera_3d.pivot().map(|coordinate| (coordinate * 10.0).round() / 10.0)
        } else {
            self.camera_2d.position().map(f32::round).push(0.0)
        }
    }

    pub(super) fn set_size(&mut self, size: Vec2) {
        let viewport = Rect2D::from_corners(Vec2::zeros(), size);
        self.camera_2d.set_viewport(viewport);
        self.camera_3d.set_viewport(viewport);
    }

    /// Moves and zooms the camera so that all of `bounds` is visible.
    pub(super) fn frame_bounds(&mut self, bounds: Aabb) {
        if self.is_3d {
            let is_point = bounds.size().amax() < 1e-4;
            self.camera_3d.frame(if is_point {
                Aabb { min: bounds.min.add_scalar(-1.0), max: bounds.max.add_scalar(1.0) }
            } else {
                bounds
            });
            self.set_orbit(
                self.camera_3d.pivot(),
                self.camera_3d.yaw(),
                self.camera_3d.pitch(),
                self.camera_3d.distance(),
            );
        } else {
            self.camera_2d.set_position(bounds.center().xy().map(f32::round));
            let fit_zoom =
                self.camera_2d.viewport().size().component_div(&bounds.size().xy()).min() * 0.8;
            if fit_zoom.is_finite() {
                self.camera_2d.set_zoom(fit_zoom.log2().floor().exp2().clamp(ZOOM_RANGE[0], 8.0));
            }
        }
    }

    /// Switches to 2D, and centres the camera on `point` unless it is already visible.
    pub(super) fn reveal_point(&mut self, point: Vec2) {
        self.is_3d = false;
        if !self.camera_2d.viewport().contains(self.camera_2d.world_to_screen(point)) {
            self.camera_2d.set_position(point);
        }
    }

    /// Sets the 3D camera's `yaw` and `pitch` in degrees, keeping its pivot and distance.
    pub(super) fn set_view_angles(&mut self, yaw: f32, pitch: f32) {
        self.set_orbit(self.camera_3d.pivot(), yaw, pitch, self.camera_3d.distance());
    }

    /// Zooms by `notches` of the mouse wheel: in 2D about `cursor`, and in 3D towards the pivot.
    pub(super) fn zoom_by(&mut self, notches: f32, cursor: Vec2) {
        if self.is_3d {
            let distance = self.camera_3d.distance() * (-notches * ZOOM_PER_NOTCH).exp2();
            return self.set_orbit(
                self.camera_3d.pivot(),
                self.camera_3d.yaw(),
                self.camera_3d.pitch(),
                distance,
            );
        }
        let anchor = self.camera_2d.screen_to_world(cursor);
        let steps = (self.camera_2d.zoom().log2() / ZOOM_PER_NOTCH * 64.0).round() / 64.0 + notches;
        self.camera_2d
            .set_zoom((steps * ZOOM_PER_NOTCH).exp2().clamp(ZOOM_RANGE[0], ZOOM_RANGE[1]));
        self.camera_2d.set_position(
            self.camera_2d.position() + anchor - self.camera_2d.screen_to_world(cursor),
        );
    }

    /// Returns the navigation mode that the held buttons and keys select.
    pub(super) fn select_navigation_mode(&self, gui: &Gui) -> Option<NavigationMode> {
        let is_middle = gui.is_mouse_down(MouseButton::Middle);
        let is_alt = gui.io().key_alt;
        let is_left = gui.is_mouse_down(MouseButton::Left);
        match self.is_3d {
            true if is_middle => {
                Some(if is_alt { NavigationMode::Pan } else { NavigationMode::Fly })
            }
            true => (is_left && is_alt).then_some(NavigationMode::Orbit),
            false => (is_middle || (is_left && (is_alt || gui.is_key_down(Key::Space))))
                .then_some(NavigationMode::Pan),
        }
    }

    pub(super) fn navigate(&mut self, gui: &Gui, navigation: NavigationMode) {
        let mouse_delta = Vec2::from(gui.io().mouse_delta);
        let angle_delta = -mouse_delta * DEGREES_PER_PIXEL / gui.px(100.0) * 100.0;
        match navigation {
            NavigationMode::Pan if self.is_3d => {
                let step = mouse_delta * self.camera_3d.units_per_pixel(self.camera_3d.pivot());
                self.camera_3d.set_position(
                    self.camera_3d.position()
                        + self.camera_3d.rotation() * Vec3::new(-step.x, step.y, 0.0),
                );
            }
            NavigationMode::Pan if mouse_delta != Vec2::zeros() => {
                self.camera_2d.set_position(
                    self.camera_2d
                        .screen_to_world(self.camera_2d.viewport().center() - mouse_delta),
                );
            }
            NavigationMode::Pan => {}
            NavigationMode::Orbit => self.camera_3d.orbit(angle_delta.x, angle_delta.y),
            NavigationMode::Fly => {
                // A window captures the mouse while its cursor is hidden.
                gui.set_mouse_cursor(None);
                self.camera_3d.turn(angle_delta.x, angle_delta.y);
                let axis = |plus, minus| {
                    f32::from(gui.is_key_down(plus)) - f32::from(gui.is_key_down(minus))
                };
                let speed =
                    self.camera_3d.distance().max(2.0) * if gui.io().key_shift { 2.5 } else { 0.7 };
                let step = speed * gui.io().delta_time.min(0.1);
                self.camera_3d.fly(
                    axis(Key::D, Key::A) * step,
                    axis(Key::Space, Key::LeftCtrl) * step,
                    axis(Key::W, Key::S) * step,
                );
            }
        }
    }

    /// Sets the 3D camera's orbit. The depth range scales with `distance`, to suit both tiny and
    /// huge scenes.
    fn set_orbit(&mut self, pivot: Vec3, yaw: f32, pitch: f32, distance: f32) {
        let distance = distance.clamp(DISTANCE_RANGE[0], DISTANCE_RANGE[1]);
        self.camera_3d.set_orbit(pivot, yaw, pitch, distance);
        self.camera_3d.set_near_far(distance / 100.0, (distance * 100.0).max(200.0));
    }
}

impl Default for ViewportCamera {
    fn default() -> Self {
        Self::new()
    }
}
