//! The editor and its panels embedded in a game, without a project.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use caffeine_assets::{AssetLoader, AssetManager, AssetType, FileError, LoadContext, SaveError};
use caffeine_ecs::{Component, Field, NameComponent, World};
use caffeine_editor::{imgui::Key, testing::Driver, *};
use caffeine_math::Vec2;
use caffeine_render::{FrameInfo, RenderDevice, RenderPass, RenderStage};

use crate::harness::{RED, write_png};

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Health {
    current: f32,
    maximum: f32,
}

#[derive(Field, Clone, Debug, Default, PartialEq)]
struct Item {
    label: String,
}

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Bag {
    items: Vec<Item>,
    prices: BTreeMap<String, u8>,
}

struct HostApp<P> {
    panel: P,
    world: World,
    camera: ViewportCamera,
    draw: fn(&mut Self, &Gui),
}

impl<P> App for HostApp<P> {
    fn draw_frame(&mut self, gui: &Gui) {
        (self.draw)(self, gui);
    }
}

fn start_host_app<P>(
    device: &RenderDevice,
    panel: P,
    draw: fn(&mut HostApp<P>, &Gui),
) -> Driver<HostApp<P>> {
    let mut world = World::new();
    world.spawn((
        NameComponent::new("Hero"),
        Health { current: 1.0, maximum: 9.0 },
        Bag::default(),
    ));
    Driver::new(device, HostApp { panel, world, camera: ViewportCamera::new(), draw })
}

#[test]
fn custom_components_and_drawers_support_edit_undo_and_save() {
    let directory = tempfile::tempdir().unwrap();
    let device = RenderDevice::noop();
    let mut editor =
        SceneEditor::new(&device, AssetManager::open(directory.path()).unwrap(), directory.path());
    editor.context.registry_mut().register::<Health>().register::<Bag>();
    editor.inspector().register_drawer(|gui, health: &mut Health| {
        if gui.button("Heal") {
            health.current = health.maximum;
        }
        gui.mark("Heal");
    });
    let mut ui = start_host_app(&device, editor, |game, gui| {
        game.panel.render(gui, &mut game.world, &mut game.camera)
    });
    for label in ["entity:Hero", "Heal", "Bag.items", "Bag.items"] {
        ui.click(label);
    }
    ui.fill("Bag.items.1.label", "Key");
    for label in ["Item 2 options", "Move Up", "Item 2 options", "Remove"] {
        ui.click(label);
    }
    ui.fill("Bag.prices", "key");
    ui.fill("Bag.prices.0", "7");

    let HostApp { panel: editor, world, .. } = &mut ui.app;
    let path = directory.path().join("level.caffeine.scene");
    editor.save_scene(world, &path).unwrap();
    let bag = Bag { items: vec![Item { label: "Key".into() }], prices: [("key".into(), 7)].into() };
    assert_eq!(
        world.query::<(&Health, &Bag)>().next(),
        Some((&Health { current: 9.0, maximum: 9.0 }, &bag))
    );
    for _ in 0..8 {
        ui.press(&[Key::ModCtrl, Key::Z]);
    }
    let HostApp { panel: editor, world, .. } = &mut ui.app;
    assert_eq!(
        (world.query::<&Health>().next().unwrap().current, editor.context.is_dirty()),
        (1.0, true)
    );
    editor.load_scene(world, &path).unwrap();
    assert_eq!(
        (world.query::<&Bag>().next(), editor.context.selection.primary()),
        (Some(&bag), None)
    );
}

#[test]
fn two_editors_on_one_scene_cannot_overwrite_each_other() {
    let directory = tempfile::tempdir().unwrap();
    let device = RenderDevice::noop();
    let path = directory.path().join("level.caffeine.scene");
    let [mut first, mut second] = [(); 2].map(|()| {
        (SceneEditor::new(&device, AssetManager::open(directory.path()).unwrap(), ""), World::new())
    });
    first.0.save_scene(&mut first.1, &path).unwrap();
    second.0.load_scene(&mut second.1, &path).unwrap();
    let ids = [first.1.spawn(()), second.1.spawn(())];
    first.0.save_scene(&mut first.1, &path).unwrap();
    assert!(matches!(second.0.save_scene(&mut second.1, &path), Err(SaveError::Conflict(_))));
    let saved = std::fs::read_to_string(path).unwrap();
    assert_eq!(ids.map(|id| saved.contains(&id.to_string())), [true, false]);
}

#[test]
fn each_panel_works_standalone() {
    let directory = tempfile::tempdir().unwrap();
    let device = RenderDevice::noop();
    write_png(&directory.path().join("hero.png"), 4, RED);
    let context = || EditorContext::new(&device, AssetManager::open(directory.path()).unwrap());

    let mut ui = start_host_app(&device, (HierarchyPanel::new(), context()), |game, gui| {
        game.panel.0.render(gui, &mut game.world, &mut game.panel.1)
    });
    ui.click("entity:Hero");
    ui.press(&[Key::Delete]);
    assert!(ui.app.world.is_empty() && ui.app.panel.1.is_dirty());
    drop(ui);

    let mut ui = start_host_app(&device, (InspectorPanel::new(), context()), |game, gui| {
        game.panel.0.render(gui, &mut game.world, &mut game.panel.1)
    });
    ui.app.panel.1.selection.set(ui.app.world.entities().map(|entity| entity.id()));
    ui.fill("Name", "Ada");
    assert_eq!(ui.app.world.entities().next().unwrap().name(), "Ada");
    drop(ui);

    assert_eq!(
        Config::default(),
        Config { width: 1280, height: 720, show_grid: true, grid_spacing: 64.0 }
    );
    let viewport = (SceneViewport::new(&device, Config::default()), context());
    let mut ui = start_host_app(&device, viewport, |game, gui| {
        game.panel.0.render(gui, &mut game.world, &mut game.camera, &mut game.panel.1)
    });
    assert!(!ui.app.panel.0.is_hovered());
    ui.move_to("viewport");
    assert!(ui.app.panel.0.is_hovered());
    drop(ui);

    let mut ui = start_host_app(&device, (ConsolePanel::new(), context(), 0), |game, gui| {
        let (console, context, panel_index) = &mut game.panel;
        let world = &mut game.world;
        match panel_index {
            0 => console.render(gui, world, context),
            1 => SettingsPanel::new().render(gui, world, context),
            2 => ProfilerPanel::new().render(gui, world, context, Default::default()),
            3 => HistoryPanel::new().render(gui, world, context),
            4 => AnimationPanel::new().render(gui, world, context),
            _ => TilePalette::new().render(gui, world, context),
        }
    });
    ui.fill("Lua line", "level:find('Hero').name = 'Ada'");
    assert_eq!(ui.app.world.entities().next().unwrap().name(), "Ada");
    let labels = [
        "environment.ambient",
        "Entities: 1",
        "step:Run Lua",
        "panel:Animation",
        "Create a Tile Map",
    ];
    for label in labels {
        ui.app.panel.2 += 1;
        ui.wait_for_rect(label);
    }
    drop(ui);

    let mut ui = start_host_app(
        &device,
        (AssetBrowser::new(Default::default()), context(), None),
        |game, gui| {
            game.panel.0.render(gui, &mut game.world, &mut game.panel.1);
            game.panel.2 = game.panel.0.dropped_asset().cloned().or(game.panel.2.take());
        },
    );
    ui.drag("asset:hero.png", Vec2::new(1400.0, 800.0));
    assert_eq!(
        (ui.app.panel.2.as_ref().unwrap().path.as_str(), ui.app.panel.0.dropped_asset()),
        ("hero.png", None)
    );
}

#[test]
fn the_editor_uses_the_asset_types_and_render_passes_of_its_game() {
    static WAS_PASS_QUERIED: AtomicBool = AtomicBool::new(false);

    struct ProbePass;

    impl RenderPass for ProbePass {
        fn name(&self) -> &'static str {
            "Probe"
        }

        fn stage(&self) -> RenderStage {
            RenderStage::Ui
        }

        fn is_active(&self, _: &FrameInfo) -> bool {
            WAS_PASS_QUERIED.store(true, Relaxed);
            true
        }
    }

    struct NoteLoader;

    impl AssetLoader for NoteLoader {
        const ASSET_TYPE: AssetType = AssetType::Custom("Note");
        type Output = String;

        fn load(context: &mut LoadContext) -> Result<String, FileError> {
            context.read_text()
        }
    }

    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("a.note"), "hello").unwrap();
    let device = RenderDevice::noop();
    let mut editor =
        SceneEditor::new(&device, AssetManager::open(directory.path()).unwrap(), directory.path());
    let mut game = caffeine_scene::Game::new();
    game.add_asset_type::<NoteLoader>(&[".note"]).add_render_pass(|_| ProbePass);
    editor.context.set_game(game);
    editor.context.assets.refresh();
    assert!(editor.context.assets.catalog().id_of(&"a.note".parse().unwrap()).is_some());
    let mut ui = start_host_app(&device, editor, |game, gui| {
        game.panel.render(gui, &mut game.world, &mut game.camera)
    });
    ui.click("entity:Hero");
    assert!(WAS_PASS_QUERIED.load(Relaxed));
}
