//! Tests of a game's own asset types, in the tools and in a running game.

use std::time::{Duration, Instant};

use caffeine_assets::{AssetFacts, AssetLoader, AssetReader, AssetType, FileError, LoadContext};
use caffeine_ecs::{AssetId, Component, World};
use caffeine_scene::{
    AssetUsage, Game, Launch, RunConfig, SceneSerializer, Simulation, TickDriver, check,
    export::export, inspect, read_script_properties,
};

use crate::export::ProjectFixture;

/// Loads the text of the file whose path is the asset's content.
struct LinkLoader;

impl AssetLoader for LinkLoader {
    const ASSET_TYPE: AssetType = AssetType::Custom("Link");
    type Output = String;

    fn load(context: &mut LoadContext) -> Result<String, FileError> {
        let path = context.read_text()?.parse().map_err(|error| context.create_error(error))?;
        Ok(String::from_utf8(context.read_file(&path)?).unwrap())
    }

    fn describe(text: &String, facts: &mut AssetFacts) {
        facts.insert("length".into(), text.len().into());
    }
}

#[derive(Component, Clone, Default)]
struct Sign {
    #[field(asset = "Link")]
    link: Option<AssetId>,
}

fn create_game() -> Game {
    let mut game = Game::new();
    game.add_asset_type::<LinkLoader>(&[".link"]).register::<Sign>();
    game
}

/// Returns a project whose second scene references `a.link`, and that asset's id.
fn create_project() -> (ProjectFixture, AssetId) {
    let fixture = ProjectFixture::new();
    fixture.write("a.link", "a.txt");
    fixture.write("a.txt", "hello");
    let game = create_game();
    game.open_assets(fixture.project.root()).unwrap().refresh();
    let id = fixture.get_asset_id("a.link");
    let mut world = World::new();
    world.spawn((Sign { link: Some(id) },));
    fixture
        .write("b.caffeine.scene", SceneSerializer::new(game.registry()).to_text(&world).unwrap());
    (fixture, id)
}

#[test]
fn check_and_inspect_run_the_loader() {
    let (fixture, _) = create_project();
    let game = create_game();
    assert_eq!(check(&fixture.project, &game).unwrap(), []);
    let usage = AssetUsage::new(fixture.reader(), &"a.link".parse().unwrap());
    assert_eq!(usage.find_in_project(game.registry()).unwrap().len(), 1);
    assert_eq!(inspect(&fixture.path("a.link"), &game).unwrap().0, r#"{"type":"Link","length":5}"#);

    let outside = fixture.directory.path().join("b.link");
    std::fs::write(&outside, "b.link").unwrap();
    assert_eq!(inspect(&outside, &game).unwrap().0, r#"{"type":"Link","length":6}"#);

    fixture.write("a.link", "../a.txt");
    let diagnostics = check(&fixture.project, &game).unwrap();
    assert!(matches!(&diagnostics[..], [error] if error.to_string().contains("a.link")));
    assert_eq!(check(&fixture.project, game.registry()).unwrap(), [], "without the asset type");
}

#[test]
fn an_export_includes_the_asset_and_the_files_that_its_loader_reads() {
    let (fixture, id) = create_project();
    fixture.write("unused.txt", "");
    let directory = fixture.directory.path();
    let exported = export(
        &fixture.project,
        create_game(),
        &directory.join("player"),
        &directory.join("out"),
        &mut |_| (),
    );
    let reader = AssetReader::open_data(&exported.unwrap().data).unwrap();
    assert_eq!(reader.load::<LinkLoader>(id).unwrap(), "hello");
    assert!(reader.read(&"unused.txt".parse().unwrap()).is_err());
}

#[test]
fn a_level_caches_an_asset_until_it_changes() {
    let (fixture, id) = create_project();
    let mut game =
        Simulation::new(Launch::new(create_game(), fixture.reader()), World::new()).unwrap();
    assert_eq!(*game.level_mut().load_asset::<LinkLoader>(id).unwrap(), "hello");
    fixture.write("a.txt", "goodbye");
    assert_eq!(*game.level_mut().load_asset::<LinkLoader>(id).unwrap(), "hello");
    game.set_assets(fixture.reader());
    assert_eq!(*game.level_mut().load_asset::<LinkLoader>(id).unwrap(), "goodbye");
}

#[test]
fn a_script_property_can_have_a_custom_asset_type() {
    let (fixture, _) = create_project();
    fixture.write("a.lua", "return { properties = { link = property.asset('Link') } }");
    let script = fixture.get_asset_id("a.lua");
    let properties = read_script_properties(&create_game(), &fixture.reader(), script).unwrap();
    assert_eq!(properties[0].asset_type, Some("Link"));
}

#[test]
fn a_held_scene_ticks_only_after_its_release() {
    let (fixture, _) = create_project();
    let game = Simulation::new(Launch::new(create_game(), fixture.reader()), World::new()).unwrap();
    let config = RunConfig { holds_new_scenes: true, is_unthrottled: true, ..RunConfig::default() };
    let mut driver = TickDriver::new(game, config);
    let now = Instant::now();
    for scene_number in [1, 2] {
        assert!(!driver.tick_if_due(now) && driver.get_time_until_tick(now).is_none());
        driver.simulation_mut().release_scene(scene_number);
        assert_eq!(driver.get_time_until_tick(now), Some(Duration::ZERO));
        driver
            .simulation_mut()
            .level_mut()
            .load_scene("b.caffeine.scene".parse().unwrap())
            .unwrap();
        assert!(driver.tick_if_due(now));
    }
}
