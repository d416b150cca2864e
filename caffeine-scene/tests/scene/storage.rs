//! Tests for the Lua `storage` API, which persists a game's save data.

use std::{
    fs,
    path::{Path, PathBuf},
};

use caffeine_assets::{AssetReader, FileHistory};
use caffeine_ecs::World;
use caffeine_scene::{Game, Launch, Project, Simulation, export::export, open_assets};

use crate::script_fixture::ScriptFixture;

struct StorageFixture(ScriptFixture);

impl StorageFixture {
    fn new() -> Self {
        Self(ScriptFixture::new())
    }

    fn save_directory(&self) -> PathBuf {
        self.0.project.root().with_file_name("Saves")
    }

    fn save_path(&self) -> PathBuf {
        self.save_directory().join("save.json")
    }

    fn start(&self) -> Simulation {
        let launch = Launch { save_directory: Some(self.save_directory()), ..self.0.launch() };
        Simulation::new(launch, World::new()).unwrap()
    }

    /// Evaluates `line` in a new simulation, and returns the log.
    fn evaluate(&self, line: &str) -> Vec<String> {
        self.start().scripts().evaluate(line, None);
        self.0.take_log()
    }
}

#[test]
fn save_data_persists_across_runs() {
    let fixture = StorageFixture::new();
    let line = "local best = storage.load('best') or { runs = 0, list = { 1.5, 'a' } }
        best.runs = best.runs + 1 storage.save('best', best) print(best.runs, best.list[1])";
    assert_eq!([fixture.evaluate(line), fixture.evaluate(line)], [["1\t1.5"], ["2\t1.5"]]);
}

#[test]
fn vectors_colors_and_rects_round_trip() {
    let fixture = StorageFixture::new();
    fixture.evaluate("storage.save('it', { at = vec2(0.1, 2), all = { color(1, 0, 0), rect(1, 2, 3, 4), { 1, 2 } } })");
    let line = "local it = storage.load('it')
        print(it.at == vec2(0.1, 2), it.at.y, it.all[1].r, it.all[2].height, it.all[3].x)";
    assert_eq!(fixture.evaluate(line), ["true\t2.0\t1\t4\tnil"]);
}

#[test]
fn value_that_cannot_round_trip_is_rejected_and_keeps_old_value() {
    let fixture = StorageFixture::new();
    fixture.evaluate("storage.save('it', 7)");
    for (value, cause) in [
        (r"{ ['\xfe'] = 1, ['\xff'] = 2 }", "UTF-8"),
        ("string.pack('i4', -2)", "UTF-8"),
        ("gone", "an actor cannot be saved"),
        ("{ [{}] = 1 }", "keys must be strings, numbers"),
        ("{ [level:spawn_empty()] = 1 }", "an actor cannot be saved"),
    ] {
        let mut game = fixture.start();
        game.scripts().evaluate("gone = level:spawn_empty() gone:destroy()", None);
        game.tick(&[]);
        game.scripts().evaluate(&format!("storage.save('it', {value})"), None);
        let lines = fixture.0.take_log();
        assert_eq!(fixture.evaluate("storage.load('it')"), ["7"], "{value}");
        assert!(lines[0].contains(cause), "{lines:?}");
    }
}

#[test]
fn failed_write_is_retried_on_next_save_and_on_exit() {
    for is_saved_again in [true, false] {
        let fixture = StorageFixture::new();
        fs::write(fixture.save_directory(), "in the way").unwrap();
        let mut game = fixture.start();
        game.scripts().evaluate("storage.save('best', 7)", None);
        game.tick(&[]);
        assert_eq!(fixture.0.take_log().len(), 1);
        fs::remove_file(fixture.save_directory()).unwrap();
        if is_saved_again {
            game.scripts().evaluate("storage.save('best', 7)", None);
        } else {
            drop(game);
        }
        assert_eq!(fixture.evaluate("storage.load('best')"), ["7"]);
    }
}

#[test]
fn multiple_saves_are_coalesced_into_one_write() {
    let fixture = StorageFixture::new();
    let line = "for i = 1, 2000 do storage.save('level ' .. i, i) end";
    assert_eq!(fixture.evaluate(line), [""; 0]);
    assert_eq!(fixture.evaluate("storage.load('level 2000')"), ["2000"]);

    // Each write that fails is logged.
    let fixture = StorageFixture::new();
    fs::write(fixture.save_directory(), "in the way").unwrap();
    let mut game = fixture.start();
    game.scripts().evaluate(line, None);
    assert_eq!(fixture.0.take_log().len(), 1);
}

#[test]
fn size_limit_counts_only_current_data() {
    let fixture = StorageFixture::new();
    let line = "local big = ('x'):rep(1000):rep(9000)
        storage.save('a', big) storage.save('a', big .. 'x') print(pcall(storage.save, 'b', big))";
    let lines = fixture.evaluate(line);
    assert_eq!(lines, ["false\tsaved data may be at most 16 MiB"]);
}

#[test]
fn damaged_file_falls_back_to_backup_and_saving_continues() {
    for damaged_content in ["", "{", "\0\0\0\0", "{}", r#"{"formatVersion": 1, "values": 3}"#] {
        let fixture = StorageFixture::new();
        fixture.evaluate("storage.save('level', 7)");
        fixture.evaluate("storage.save('coins', 1)");
        let backup_path = fixture.save_path().with_added_extension("bak");
        let backup = fs::read(&backup_path).unwrap();
        fs::write(fixture.save_path(), damaged_content).unwrap();

        let lines = fixture.evaluate("storage.save('coins', storage.load('level') + 1)");
        assert!(matches!(&lines[..], [line] if line.contains("backup was loaded")), "{lines:?}");
        assert_eq!(
            fixture.evaluate("print(storage.load('level'), storage.load('coins'))"),
            ["7\t8"]
        );
        assert_eq!(fs::read(backup_path).unwrap(), backup);
    }
}

#[test]
fn damaged_file_without_backup_is_kept_in_history() {
    let fixture = StorageFixture::new();
    fs::create_dir(fixture.save_directory()).unwrap();
    fs::write(fixture.save_path(), "{ repairable").unwrap();
    assert!(fixture.evaluate("storage.save('a', 1)")[0].contains("no valid backup"));
    fixture.evaluate("storage.save('a', 2)");
    assert_eq!(fixture.evaluate("storage.load('a')"), ["2"]);
    let history = FileHistory::for_path(&fixture.save_path());
    let [version] = history.list_versions().unwrap().try_into().unwrap();
    assert_eq!(history.read_version(&version).unwrap(), b"{ repairable");
}

#[test]
fn newer_format_version_is_not_overwritten() {
    let fixture = StorageFixture::new();
    let mut running_game = fixture.start();
    running_game.scripts().evaluate("storage.save('a', 1)", None);
    let newer_content = r#"{"formatVersion": 99}"#;
    fs::write(fixture.save_path(), newer_content).unwrap();
    assert!(fixture.evaluate("storage.save('a', 2)")[0].contains("newer Caffeine"));
    running_game.scripts().evaluate("storage.save('a', 3)", None);
    drop(running_game);
    assert_eq!(fs::read_to_string(fixture.save_path()).unwrap(), newer_content);
}

#[test]
fn concurrent_games_keep_each_others_keys() {
    let fixture = StorageFixture::new();
    fixture.evaluate("storage.save('removed', 1) storage.save('slot', 1)");
    let mut first = fixture.start();
    let mut second = fixture.start();
    first.scripts().evaluate("storage.save('first', 1)", None);
    second.scripts().evaluate("storage.save('second', 2) storage.save('removed', nil)", None);
    first.scripts().evaluate("storage.save('first', 3)", None);
    second.scripts().evaluate("storage.save('slot', 2)", None);
    // This value equals the one that `first` has in memory, but not the one in the file.
    first.scripts().evaluate("storage.save('slot', 1)", None);
    drop((first, second));
    let line =
        "local get = storage.load print(get('first'), get('second'), get('removed'), get('slot'))";
    assert_eq!(fixture.evaluate(line), ["3\t2\tnil\t1"]);
}

#[test]
fn simultaneous_saves_lose_no_key() {
    let fixture = StorageFixture::new();
    let launch = Launch { save_directory: Some(fixture.save_directory()), ..fixture.0.launch() };
    std::thread::scope(|scope| {
        for first_index in [1, 11, 21] {
            let launch = launch.clone();
            scope.spawn(move || {
                let mut game = Simulation::new(launch, World::new()).unwrap();
                for index in first_index..first_index + 10 {
                    game.scripts().evaluate(&format!("storage.save('key{index}', 1)"), None);
                }
            });
        }
    });
    let line = "local sum = 0 for i = 1, 30 do sum = sum + storage.load('key' .. i) end print(sum)";
    assert_eq!(fixture.evaluate(line), ["30"]);
}

#[test]
fn sparse_and_mixed_tables_round_trip() {
    let fixture = StorageFixture::new();
    let compare = "local function is_equal(a, b)
          if type(a) ~= 'table' or type(b) ~= 'table' then return a == b end
          for key, value in pairs(a) do if not is_equal(value, b[key]) then return false end end
          for key in pairs(b) do if a[key] == nil then return false end end
          return #a == #b
        end";
    for value in [
        "{ [3] = 'sword' }",
        "{ 1, nil, 3, nil, nil, 6 }",
        "{ 'a', 'b', count = 2 }",
        "{ [1] = 'number', ['1'] = 'string', [0] = 0, [-5] = false, [math.maxinteger] = 1 }",
        "{ [true] = 1, [false] = 2, [1.5] = 3, [1e100] = 4, [vec2(0.1, 2)] = vec2(3, 4) }",
        "{ ['$vector'] = { 1, 2 } }",
        "{ ['$table'] = { { 1, 2 } }, ['$length'] = 1 }",
        "{ bag = { [2] = { [7] = {} } } }",
        "(function() local t = vec2(1, 2) for _ = 1, 32 do t = { [2] = t } end return t end)()",
    ] {
        assert_eq!(fixture.evaluate(&format!("storage.save('it', {value})")), [""; 0], "{value}");
        let line = format!("{compare} print(is_equal({value}, storage.load('it')))");
        assert_eq!(fixture.evaluate(&line), ["true"], "{value}");
    }
}

#[test]
fn table_key_of_version_1_stays_an_ordinary_key() {
    let fixture = StorageFixture::new();
    fs::create_dir(fixture.save_directory()).unwrap();
    let text = r#"{"formatVersion": 1, "values": {"it": [{"$table": [[1, 2]]}]}}"#;
    fs::write(fixture.save_path(), text).unwrap();
    let line = "print(storage.load('it')[1]['$table'][1][2]) storage.save('other', 1)";
    assert_eq!([fixture.evaluate(line), fixture.evaluate(line)], [["2"], ["2"]]);
}

#[test]
fn former_directory_is_read_until_first_save_and_never_written() {
    let fixture = StorageFixture::new();
    fixture.evaluate("storage.save('level', 7)");
    let former_content = fs::read(fixture.save_path()).unwrap();
    let new_directory = fixture.save_directory().with_file_name("New Saves");
    let evaluate = |line| {
        let launch = Launch {
            save_directory: Some(new_directory.clone()),
            former_save_directory: Some(fixture.save_directory()),
            ..fixture.0.launch()
        };
        Simulation::new(launch, World::new()).unwrap().scripts().evaluate(line, None);
        fixture.0.take_log()
    };
    assert_eq!(evaluate("print(storage.load('level')) storage.save('coins', 1)"), ["7"]);
    assert_eq!(evaluate("print(storage.load('level'), storage.load('coins'))"), ["7\t1"]);
    assert_eq!(fs::read(fixture.save_path()).unwrap(), former_content);
    fs::remove_file(new_directory.join("save.json")).unwrap();
    assert_eq!(evaluate("print(storage.load('level'))"), ["nil"]);
}

/// Returns the save directory and the former one for playing the project at `root`.
fn get_play_directories(root: &Path) -> [Option<PathBuf>; 2] {
    let mut project = Project::open(root).unwrap();
    let mut assets = open_assets(root).unwrap();
    assets.refresh();
    project.ensure_id().unwrap();
    let launch = project.launch(Game::new(), assets.reader());
    [launch.save_directory, launch.former_save_directory]
}

/// Like `get_play_directories`, for an export of the project.
fn get_export_directories(root: &Path) -> [Option<PathBuf>; 2] {
    let output_directory = tempfile::tempdir().unwrap();
    let player = output_directory.path().join("player");
    fs::write(&player, "player").unwrap();
    let project = Project::open(root).unwrap();
    let exported = export(&project, Game::new(), &player, output_directory.path(), &mut |_| {});
    let assets = AssetReader::open_data(&exported.unwrap().data).unwrap();
    let launch = Project::from_game_data(&assets).unwrap().launch(Game::new(), assets);
    [launch.save_directory, launch.former_save_directory]
}

#[test]
fn save_directory_depends_on_project_id_and_export_only() {
    let directory = tempfile::tempdir().unwrap();
    let [root, unrelated_root] = ["a/Game", "b/Game"].map(|path| directory.path().join(path));
    Project::create(&root).unwrap();
    Project::create(&unrelated_root).unwrap();
    let play_directories = get_play_directories(&root);
    let export_directories = get_export_directories(&root);
    assert!(matches!([&play_directories, &export_directories], [[Some(_), None], [Some(_), None]]));
    assert_ne!(play_directories, export_directories);
    assert_ne!(play_directories, get_play_directories(&unrelated_root));
    assert_ne!(export_directories, get_export_directories(&unrelated_root));

    let moved_root = directory.path().join("Moved");
    fs::rename(root, &moved_root).unwrap();
    let manifest_path = moved_root.join("Game.caffeineproject");
    let manifest = fs::read_to_string(&manifest_path).unwrap();
    fs::write(manifest_path, manifest.replace("\"Game\"", "\"Renamed\"")).unwrap();
    assert_eq!(get_play_directories(&moved_root), play_directories);
    assert_eq!(get_export_directories(&moved_root), export_directories);
}

#[test]
fn project_without_id_gets_one_and_inherits_its_saves() {
    let directory = tempfile::tempdir().unwrap();
    let [root, unrelated_root] = ["a", "b"].map(|name| {
        let root = directory.path().join(name);
        let project = Project::create(&root).unwrap();
        fs::write(project.manifest_path(), r#"{"formatVersion": 1, "name": "My-Cave"}"#).unwrap();
        fs::write(root.join("hero.lua"), "return {}").unwrap();
        root
    });
    let manifest_path = root.join("a.caffeineproject");
    let original_manifest = fs::read(&manifest_path).unwrap();
    let [export_directory, former_directory] = get_export_directories(&root);
    assert!(former_directory.as_ref().unwrap().ends_with("caffeine-games/My_Cave"));
    let play_directories = get_play_directories(&root);
    assert_eq!(play_directories[1], former_directory);
    assert_ne!(play_directories[0], export_directory);
    assert_ne!(play_directories[0], get_play_directories(&unrelated_root)[0]);

    // A clone of the same commit derives the same id, which then outlasts changes to the assets.
    fs::write(manifest_path, original_manifest).unwrap();
    assert_eq!(get_play_directories(&root), play_directories);
    fs::write(root.join("enemy.lua"), "return {}").unwrap();
    assert_eq!(get_play_directories(&root), play_directories);
}
