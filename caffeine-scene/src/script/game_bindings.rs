//! The Lua bindings that a [`Game`] and its plugins add.

use std::sync::Arc;

use caffeine_assets::FormatError;

use super::{
    LuaApi, ScriptRuntime,
    api_entry::{ApiEntry, ApiEntryKind},
    api_validation, bindings,
};
use crate::runtime::Game;

/// The section of the reference for bindings that do not start one.
const DEFAULT_SECTION: ApiEntry =
    ApiEntry { kind: ApiEntryKind::Section, signature: "Other", doc: "", is_bound: false };

#[derive(Clone, Default)]
struct GameBindings {
    binders: Vec<Binder>,
    entries: Vec<ApiEntry>,
}

type Binder = Arc<dyn Fn(&mut LuaApi) + Send + Sync>;

impl Game {
    /// Creates a game that runs Lua scripts, with the core bindings and no plugins.
    pub(crate) fn with_lua() -> Self {
        let mut game = Self::with_script_engine(ScriptRuntime::create_engine);
        game.add_lua_bindings(bindings::bind);
        game
    }

    /// Adds the functions, callbacks and sections that `bind` declares to the Lua API. It is called
    /// now and for each new Lua state, and must declare the same items each time.
    ///
    /// If [`validate_lua_api`](Self::validate_lua_api) rejects an item, no run of this game starts.
    pub fn add_lua_bindings(
        &mut self,
        bind: impl Fn(&mut LuaApi) + Send + Sync + 'static,
    ) -> &mut Self {
        let mut api = LuaApi::for_documentation();
        bind(&mut api);
        self.update_extension(|bindings: &mut GameBindings| {
            let is_section = |entry: &&ApiEntry| entry.kind == ApiEntryKind::Section;
            let last_section = bindings.entries.iter().rfind(is_section);
            if api.entries.first().is_some_and(|first| !is_section(&first))
                && last_section.is_none_or(|last| last.signature != DEFAULT_SECTION.signature)
            {
                bindings.entries.push(DEFAULT_SECTION);
            }
            bindings.entries.extend(api.entries);
            bindings.binders.push(Arc::new(bind));
        });
        self
    }

    /// Returns an error for the first Lua binding whose signature is malformed or whose name is
    /// already in use.
    pub fn validate_lua_api(&self) -> Result<(), FormatError> {
        api_validation::validate_entries(self.get_lua_entries(), self.registry())
    }

    /// Returns the items of the Lua API, in the order of the reference.
    pub(super) fn get_lua_entries(&self) -> &[ApiEntry] {
        self.get_extension().map_or(&[], |bindings: &GameBindings| &bindings.entries)
    }

    pub(super) fn bind_lua_api(&self, api: &mut LuaApi) {
        for bind in self.get_extension::<GameBindings>().iter().flat_map(|all| &all.binders) {
            bind(api);
        }
    }
}
