//! Finds the script properties that a scene sets but their script does not declare.

use std::{
    collections::BTreeMap,
    sync::{OnceLock, mpsc},
    thread,
    time::Duration,
};

use caffeine_assets::{AssetId, AssetReader, AssetType, FormatError};
use caffeine_ecs::World;
use foldhash::HashMap;

use crate::{
    components::scripts::Scripts, document::references::describe_entity, runtime::Game,
    script::read_property_names,
};

/// The longest that a script's top level may run. A loop inside one library call never returns.
const TOP_LEVEL_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) struct PropertyCheck<'a> {
    game: &'a Game,
    reader: &'a AssetReader,
    /// The names that each script declares, read on first use. `None` if its top level fails.
    declared_names: HashMap<AssetId, OnceLock<Option<Vec<String>>>>,
}

impl<'a> PropertyCheck<'a> {
    pub(super) fn new(game: &'a Game, reader: &'a AssetReader) -> Self {
        let catalog = reader.catalog();
        let scripts = catalog.entries().filter(|entry| entry.kind == AssetType::Script);
        let ids = scripts.flat_map(|entry| catalog.get_ids(&entry.path));
        Self { game, reader, declared_names: ids.map(|&id| (id, OnceLock::new())).collect() }
    }

    /// Returns one warning for each undeclared property in `world`, at the first entity that sets it.
    pub(super) fn find_undeclared(&self, world: &World) -> Vec<FormatError> {
        let mut users = BTreeMap::new();
        for entity in world.scene().subtree() {
            for script in entity.get::<Scripts>().iter().flat_map(|component| &component.scripts) {
                let Some(record) = script.script.and_then(|id| self.reader.catalog().record(id))
                else {
                    continue;
                };
                for name in
                    script.properties.keys().filter(|name| self.is_undeclared(record.id, name))
                {
                    users.entry((&record.path, name.clone())).or_insert((entity, 0)).1 += 1;
                }
            }
        }
        let warnings = users.into_iter().map(|((script, name), (entity, entity_count))| {
            let others = match entity_count {
                1 => String::new(),
                _ => format!(" and {} more", entity_count - 1),
            };
            FormatError::at(
                describe_entity(entity) + &others,
                format_args!(
                    "{script} does not declare the property {name:?}. If it was renamed, carry its \
                     values over in the Inspector"
                ),
            )
        });
        warnings.collect()
    }

    fn is_undeclared(&self, script: AssetId, name: &str) -> bool {
        let names = self.declared_names.get(&script);
        let names = names.and_then(|names| names.get_or_init(|| self.read_names(script)).as_ref());
        names.is_some_and(|names| !names.iter().any(|declared| declared == name))
    }

    fn read_names(&self, script: AssetId) -> Option<Vec<String>> {
        let (sender, receiver) = mpsc::channel();
        let game = self.game.clone();
        let reader = self.reader.clone();
        thread::spawn(move || sender.send(read_property_names(&game, &reader, script)).ok());
        receiver.recv_timeout(TOP_LEVEL_TIMEOUT).ok()?.ok()
    }
}
