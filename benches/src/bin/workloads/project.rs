//! Times whole-project operations: saving, opening, playing and exporting a scene of prefab
//! instances.

use caffeine_assets::save_png;
use caffeine_ecs::{NameComponent, Parent, Replica, World};
use caffeine_math::Vec3;
use caffeine_render::{Image, SpriteRenderer};
use caffeine_scene::{
    Edit, Game, Launch, LogicThread, Project, RunConfig, SCRIPT_TEMPLATE, SceneSerializer, Scripts,
    StartScene, clone_world_for_play, export::export, open_assets,
};

use crate::{WorkloadResult, measure_time};

/// Each instance is a scripted sprite with two children.
pub(crate) fn run(count: u32) -> WorkloadResult<String> {
    let directory = tempfile::tempdir()?;
    let game = Game::new();
    let project = Project::create(&directory.path().join("Game"))?;
    save_png(&project.root().join("hero.png"), &Image::filled(32, 32, [255; 4])?)?;
    std::fs::write(project.root().join("hero.lua"), SCRIPT_TEMPLATE)?;
    let mut assets = open_assets(project.root())?;
    let mut get_asset_id = |path: &str| -> WorkloadResult<_> {
        assets.refresh();
        Ok(assets
            .catalog()
            .id_of(&path.parse()?)
            .ok_or_else(|| format!("{path} has no asset id"))?)
    };
    let mut prefab = World::new();
    let sprite = SpriteRenderer::new(get_asset_id("hero.png")?);
    let root = prefab.spawn((
        NameComponent::new("Hero"),
        sprite,
        Scripts::from_script(get_asset_id("hero.lua")?),
    ));
    for _ in 0..2 {
        prefab.spawn((NameComponent::new("Hand"), sprite, Parent(root)));
    }
    SceneSerializer::new(game.registry())
        .save(&prefab, &project.root().join("Hero.caffeine.prefab"))?;
    let prefab = get_asset_id("Hero.caffeine.prefab")?;

    let reader = assets.reader();
    let mut world = World::new();
    let serializer = SceneSerializer::new(game.registry()).with_reader(&reader);
    for i in 0..count {
        let (_, edit) =
            Edit::instantiate_prefab(&mut world, &serializer, prefab, Vec3::x() * i as f32, None)?;
        edit.apply(&mut world, game.registry())?;
    }
    let (saved, save_ms) = measure_time(|| serializer.save(&world, &project.start_scene_path()));
    let (scene, open_ms) =
        measure_time(|| saved.and_then(|()| serializer.read(&project.start_scene())));
    let world = scene?.world;
    let mut mirror = World::new();

    let (logic, play_ms) = measure_time(|| {
        let start = StartScene::Snapshot(
            clone_world_for_play(&world, game.registry()).into(),
            project.start_scene(),
        );
        let launch = Launch::new(game.clone(), reader.clone());
        let logic =
            LogicThread::start(launch, start, Replica::new(game.registry()), RunConfig::default());
        logic.wait_and_receive(|update| update.changes.apply(&mut mirror));
        logic
    });
    let (_, stop_ms) = measure_time(|| logic.stop());
    assert_eq!(mirror.len(), world.len());

    let player = std::env::current_exe()?;
    let output_directory = directory.path().join("out");
    let (exported, export_ms) =
        measure_time(|| export(&project, game.registry(), &player, &output_directory, &mut |_| {}));
    exported?;
    Ok(format!(
        r#""save_ms":{save_ms:.1},"open_ms":{open_ms:.1},"play_ms":{play_ms:.1},"stop_ms":{stop_ms:.1},"export_ms":{export_ms:.1}"#
    ))
}
