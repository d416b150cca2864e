//! [`StudioFixture`], a headless studio with a temporary project, and other shared test helpers.

use std::{
    fs,
    ops::{Deref, DerefMut},
    path::{Path, PathBuf},
};

use caffeine_assets::save_png;
use caffeine_ecs::{EntityId, EntityRef, Transform, World};
use caffeine_editor::{
    EditorContext, OpenProject, Studio,
    imgui::{Key, MouseButton},
    testing::Driver,
};
use caffeine_math::{Vec2, Vec3};
use caffeine_render::{Image, RenderDevice};
use caffeine_scene::{Project, SceneSerializer, builtin_registry};
use tempfile::TempDir;

pub(crate) const SCENE: &str = "Scenes/Main.caffeine.scene";
pub(crate) const RED: [u8; 4] = [255, 0, 0, 255];

/// A studio with the project `Game` open. It has a red 40×40 `Content/hero.png`.
pub(crate) struct StudioFixture {
    driver: Driver<Studio>,
    pub(crate) home: TempDir,
}

pub(crate) fn start_studio(
    device: &RenderDevice,
    home: &Path,
    project: Option<&Path>,
) -> Driver<Studio> {
    let mut studio = Studio::new(device, caffeine_scene::Game::new(), home.join("settings"), || {});
    studio.start(project);
    Driver::new(device, studio)
}

/// Returns scene text with `entities`, in which `#7` expands to a quoted id.
pub(crate) fn build_scene_text(entities: &str) -> String {
    let text = format!(r#"{{"formatVersion": 1, "entities": [{entities}]}}"#);
    (0..10).fold(text, |text, number| {
        text.replace(&format!("#{number}"), &format!("\"{}\"", EntityId::from_bits(number)))
    })
}

pub(crate) fn serialize_world(world: &World) -> String {
    String::from_utf8(SceneSerializer::new(&builtin_registry()).to_text(world).unwrap()).unwrap()
}

pub(crate) fn write_png(path: &Path, side: u32, pixel: [u8; 4]) {
    save_png(path, &Image::filled(side, side, pixel).unwrap()).unwrap();
}

impl StudioFixture {
    pub(crate) fn new(entities: &str) -> Self {
        Self::with_device(&RenderDevice::noop(), entities)
    }

    pub(crate) fn with_device(device: &RenderDevice, entities: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let project = Project::create(&home.path().join("Game")).unwrap();
        fs::write(project.start_scene_path(), build_scene_text(entities)).unwrap();
        write_png(&project.root().join("Content/hero.png"), 40, RED);
        Self { driver: start_studio(device, home.path(), Some(project.root())), home }
    }

    /// Drops the studio without saving, calls `while_closed` with the project directory, and starts
    /// a new studio.
    pub(crate) fn crash_and_reopen(self, while_closed: impl FnOnce(&Path)) -> Self {
        let root = self.resolve_path("");
        let Self { driver, home } = self;
        drop(driver);
        while_closed(&root);
        Self { driver: start_studio(&RenderDevice::noop(), home.path(), Some(&root)), home }
    }

    pub(crate) fn resolve_path(&self, project_path: &str) -> PathBuf {
        self.home.path().join("Game").join(project_path)
    }

    pub(crate) fn read_file(&self, project_path: &str) -> String {
        fs::read_to_string(self.resolve_path(project_path)).unwrap()
    }

    /// Writes a project file and refreshes the asset browser.
    pub(crate) fn add_file(&mut self, project_path: &str, content: impl AsRef<[u8]>) {
        fs::write(self.resolve_path(project_path), content).unwrap();
        self.click("Refresh");
    }

    pub(crate) fn project(&mut self) -> &mut OpenProject {
        self.driver.app.project().unwrap()
    }

    pub(crate) fn context(&mut self) -> &mut EditorContext {
        &mut self.project().editor.context
    }

    pub(crate) fn entity(&mut self, name: &str) -> EntityRef<'_> {
        self.project().world.entities().find(|entity| entity.name() == name).unwrap()
    }

    pub(crate) fn transform(&mut self, name: &str) -> Transform {
        *self.entity(name).transform()
    }

    pub(crate) fn get_selected_name(&mut self) -> Option<String> {
        let id = self.context().selection.primary()?;
        Some(self.project().world.entity(id).unwrap().name().into())
    }

    /// Formats the hierarchy, such as `A(B C) D`.
    pub(crate) fn format_hierarchy(&mut self) -> String {
        fn format_children(parent: EntityRef) -> String {
            let describe = |entity: EntityRef| match format_children(entity) {
                children if children.is_empty() => entity.name().to_owned(),
                children => format!("{}({children})", entity.name()),
            };
            parent.children().map(describe).collect::<Vec<_>>().join(" ")
        }
        format_children(self.project().world.scene())
    }

    /// Projects a world point to screen coordinates.
    pub(crate) fn world_to_screen(&mut self, x: f32, y: f32, z: f32) -> Vec2 {
        let corner = self.project().editor.viewport().area().min();
        corner + self.project().camera.active().project(Vec3::new(x, y, z)).unwrap()
    }

    pub(crate) fn drag_by(&mut self, label: &str, x: f32, y: f32) {
        let from = self.wait_for_rect(label).center();
        self.drag(from, from + Vec2::new(x, y));
    }

    pub(crate) fn click_sequence(&mut self, labels: &[&str]) {
        for &label in labels.iter() {
            self.click(label);
        }
    }

    pub(crate) fn right_click(&mut self, label: &str) {
        self.click_with(MouseButton::Right, 1, label);
    }

    pub(crate) fn double_click(&mut self, label: &str) {
        self.click_with(MouseButton::Left, 2, label);
    }

    pub(crate) fn press_ctrl(&mut self, key: Key) {
        self.press(&[Key::ModCtrl, key]);
    }

    /// Closes and reopens `panel`, which brings it to the front.
    pub(crate) fn focus_panel(&mut self, panel: &str) {
        self.click_sequence(&["View", panel, "View", panel]);
    }

    pub(crate) fn add_component(&mut self, search: &str) {
        self.click("Add Component");
        self.submit_text(search);
    }

    /// Runs a line of Lua in the Console.
    pub(crate) fn run_lua(&mut self, line: &str) {
        self.click("message");
        self.fill("Lua line", line);
    }

    pub(crate) fn submit_text(&mut self, text: &str) {
        self.type_text(text);
        self.press(&[Key::Enter]);
    }

    pub(crate) fn wait_for_log(&mut self, text: &str) {
        let is_logged = |driver: &mut Driver<Studio>| {
            driver
                .app
                .project()
                .unwrap()
                .editor
                .context
                .log
                .entries()
                .iter()
                .any(|entry| entry.text.contains(text))
        };
        self.wait_until(text, is_logged);
    }

    /// Waits until `predicate` accepts a pixel near the centre of the viewport's render target.
    pub(crate) fn wait_for_pixel(
        &mut self,
        device: &RenderDevice,
        predicate: impl Fn([u8; 4]) -> bool,
    ) {
        self.wait_until("the expected pixel", |driver| {
            let image = driver
                .app
                .project()
                .unwrap()
                .editor
                .viewport()
                .target()
                .unwrap()
                .read_back(device)
                .unwrap();
            predicate(image.pixel(image.width() / 2 + 3, image.height() / 2 + 3))
        });
    }
}

impl Deref for StudioFixture {
    type Target = Driver<Studio>;

    fn deref(&self) -> &Self::Target {
        &self.driver
    }
}

impl DerefMut for StudioFixture {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.driver
    }
}
