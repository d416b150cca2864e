//! Tests of the asset types that a game defines.

use caffeine_assets::{
    AssetCache, AssetLoader, AssetManager, AssetRegistry, AssetType, AssetTypes, FileChange,
    FileError, LoadContext,
};

use crate::support::*;

/// Loads text, in which `include PATH` is another dialogue and `quote PATH` is any file.
struct DialogueLoader;

impl AssetLoader for DialogueLoader {
    const ASSET_TYPE: AssetType = AssetType::Custom("Dialogue");
    type Output = String;

    fn load(context: &mut LoadContext) -> Result<String, FileError> {
        let text = context.read_text()?;
        match text.split_once(' ') {
            Some(("include", path)) => {
                let id = context.resolve_asset(&parse_path(path))?;
                context.load::<Self>(id)
            }
            Some(("quote", path)) => {
                Ok(String::from_utf8(context.read_file(&parse_path(path))?).unwrap())
            }
            Some((command, _)) => {
                Err(context.create_error(format_args!("unknown command {command}")))
            }
            None => Ok(text),
        }
    }
}

fn create_types(suffix: &str) -> AssetTypes {
    let mut types = AssetTypes::default();
    types.add::<DialogueLoader>(&[suffix]);
    types
}

fn scan_with_types(project: &ProjectDirectory) -> AssetManager {
    let mut assets = AssetManager::open(&project.root).unwrap();
    assets.set_asset_types(&create_types(".dialogue"));
    assert_eq!(assets.refresh(), []);
    assets
}

#[test]
fn a_custom_asset_keeps_its_id_across_moves() {
    let project = ProjectDirectory::new();
    project.write("a.Dialogue", "hello");
    assert_eq!(project.scan().catalog().id_of(&parse_path("a.Dialogue")), None);
    let id = get_asset_id(&scan_with_types(&project), "a.Dialogue");
    project.rename("a.Dialogue", "moved/b.dialogue");
    let assets = scan_with_types(&project);
    assert_eq!(get_asset_id(&assets, "moved/b.dialogue"), id);
    assert_eq!(assets.reader().load::<DialogueLoader>(id).unwrap(), "hello");
}

#[test]
fn a_program_without_the_type_keeps_the_record_and_can_move_the_file() {
    let project = ProjectDirectory::new();
    project.write("a.dialogue", "hello");
    let id = get_asset_id(&scan_with_types(&project), "a.dialogue");
    project.clear_cache();
    project.write("other.png", create_png(1));
    let mut assets = project.scan();
    assets.apply(FileChange::new_move(parse_path("a.dialogue"), parse_path("b.dialogue"))).unwrap();
    assert_eq!(assets.refresh(), []);
    let record = assets.catalog().get_available_record(id).unwrap();
    assert_eq!((record.kind, record.path.as_str()), (DialogueLoader::ASSET_TYPE, "b.dialogue"));
    assert_contains_all(project.read_text(AssetRegistry::PATH), &["\"Dialogue\"", "Version\": 2"]);
}

#[test]
fn a_custom_asset_reloads_when_a_dependency_changes() {
    let project = ProjectDirectory::new();
    project.write("a.dialogue", "include b.dialogue");
    project.write("b.dialogue", "one");
    project.write("c.txt", "two");
    let mut assets = scan_with_types(&project);
    let id = get_asset_id(&assets, "a.dialogue");
    assets.request::<DialogueLoader>(id);
    assert_eq!(wait_for_result::<DialogueLoader>(&mut assets).unwrap(), "one");
    project.write("b.dialogue", "quote c.txt");
    assert_eq!(wait_for_result::<DialogueLoader>(&mut assets).unwrap(), "two");
    project.write("c.txt", "three");
    assert_eq!(wait_for_result::<DialogueLoader>(&mut assets).unwrap(), "three");

    let description = create_types(".dialogue").describe(&assets.reader(), id).unwrap().unwrap();
    assert_eq!(description.files, ["a.dialogue", "b.dialogue", "c.txt"].map(parse_path).into());
    project.write("b.dialogue", "include a.dialogue");
    assert_fails(wait_for_result::<DialogueLoader>(&mut assets), &[".dialogue", "cycle"]);
}

#[test]
fn the_cache_keeps_the_last_good_version_and_reports_a_failure_once() {
    let project = ProjectDirectory::new();
    let mut cache = AssetCache::default();
    let mut errors = Vec::new();
    for (text, expected) in [("one", "one"), ("bad command", "one"), ("three", "three")] {
        project.write("a.dialogue", text);
        for _ in 0..2 {
            let assets = scan_with_types(&project);
            let id = get_asset_id(&assets, "a.dialogue");
            let loaded =
                cache.load::<DialogueLoader>(&assets.reader(), id, |error| errors.push(error));
            assert_eq!(*loaded.unwrap(), expected);
        }
    }
    assert_single_message(&errors, &["a.dialogue", "unknown command bad"]);
}

#[test]
#[should_panic = "must not be that of a built-in type"]
fn a_custom_type_cannot_take_a_builtin_suffix() {
    create_types(".png");
}
