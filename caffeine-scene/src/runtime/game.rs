//! [`Game`], the components, systems and plugins that a run uses, and the [`Plugin`] trait.

use std::{
    any::{Any, TypeId},
    path::Path,
    sync::Arc,
};

use caffeine_assets::{AssetLoader, AssetManager, AssetTypes, FileError};
use caffeine_ecs::{Component, Registry};
use caffeine_render::{RenderDevice, RenderPass, RenderPasses};

use super::{
    Phase, System,
    script_engine::ScriptEngineFactory,
    system::{EngineSystem, ScheduledSystem, get_default_system_name},
};
use crate::project::open_assets;

/// The component types, systems and Lua bindings of a game, including the engine's built-in ones.
///
/// The studio and the player both take one, so a game's own two binaries are a few lines each.
///
/// ```
/// use caffeine_ecs::{Component, EntityId};
/// use caffeine_scene::{Game, Level, Phase};
///
/// #[derive(Component, Clone, Default)]
/// struct Health {
///     current: f32,
/// }
///
/// fn destroy_dead_entities(level: &mut Level) {
///     let query = level.world.query::<(EntityId, &Health)>();
///     let dead = query.filter(|(_, health)| health.current <= 0.0);
///     for id in dead.map(|(id, _)| id).collect::<Vec<_>>() {
///         level.destroy(id);
///     }
/// }
///
/// let mut game = Game::new();
/// game.register::<Health>().add_system(Phase::Update, || destroy_dead_entities);
/// ```
#[derive(Clone)]
pub struct Game {
    pub(crate) registry: Arc<Registry>,
    /// Sorted by phase, then in insertion order.
    systems: Vec<SystemEntry>,
    asset_types: AssetTypes,
    render_passes: RenderPasses,
    plugin_types: Vec<TypeId>,
    extensions: Vec<Arc<dyn Any + Send + Sync>>,
    pub(super) create_script_engine: ScriptEngineFactory,
    /// Whether a system that is not built in runs after physics.
    pub(crate) has_custom_late_system: bool,
}

#[derive(Clone)]
struct SystemEntry {
    name: &'static str,
    phase: Phase,
    factory: Arc<dyn Fn() -> Box<dyn EngineSystem> + Send + Sync>,
}

/// A feature that adds its components, settings, systems, asset types, render passes and Lua
/// bindings to a [`Game`].
///
/// ```
/// use caffeine_scene::{Game, Level, Phase, Plugin};
///
/// #[derive(Default)]
/// struct Score(u32);
///
/// struct ScorePlugin;
///
/// impl Plugin for ScorePlugin {
///     fn build(&self, game: &mut Game) {
///         game.add_named_system("Score", Phase::Update, || {
///             |level: &mut Level| level.resources.get_or_default::<Score>().0 += 1
///         });
///         game.add_lua_bindings(|api| {
///             api.bind_function("score.get(): integer", "The score.", |level, ()| {
///                 Ok(level.resources.get_or_default::<Score>().0)
///             });
///         });
///     }
/// }
///
/// Game::new().add_plugin(ScorePlugin).validate_lua_api()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Plugin: 'static {
    /// Adds the feature to `game`. It may add the plugins that it depends on.
    fn build(&self, game: &mut Game);
}

impl Game {
    /// Creates a game with no plugins.
    pub(crate) fn with_script_engine(create_script_engine: ScriptEngineFactory) -> Self {
        Self {
            registry: Registry::new().into(),
            systems: Vec::new(),
            asset_types: AssetTypes::default(),
            render_passes: RenderPasses::new(),
            plugin_types: Vec::new(),
            extensions: Vec::new(),
            create_script_engine,
            has_custom_late_system: false,
        }
    }

    /// Adds `plugin`, unless a plugin of type `P` has already been added.
    pub fn add_plugin<P: Plugin>(&mut self, plugin: P) -> &mut Self {
        if !self.plugin_types.contains(&TypeId::of::<P>()) {
            self.plugin_types.push(TypeId::of::<P>());
            plugin.build(self);
        }
        self
    }

    /// Registers component type `T` for serialization, the Inspector and Lua.
    pub fn register<T: Component>(&mut self) -> &mut Self {
        self.registry_mut().register::<T>();
        self
    }

    /// Registers `T` as a group of scene settings. Groups are saved in registration order.
    pub fn register_settings<T: Component>(&mut self) -> &mut Self {
        self.registry_mut().register_settings::<T>();
        self
    }

    /// Adds a system to `phase`, named after its function or type. `factory` is called on the logic
    /// thread at the start of each run, so the system need not be `Send` and keeps no state between
    /// runs.
    pub fn add_system<S: System + 'static>(
        &mut self,
        phase: Phase,
        factory: impl Fn() -> S + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_named_system(get_default_system_name::<S>(), phase, factory)
    }

    /// Like [`add_system`](Self::add_system), with the `name` of the system's profiling scope.
    pub fn add_named_system<S: System + 'static>(
        &mut self,
        name: &'static str,
        phase: Phase,
        factory: impl Fn() -> S + Send + Sync + 'static,
    ) -> &mut Self {
        self.has_custom_late_system |= phase >= Phase::Physics;
        self.add_engine_system(name, phase, factory)
    }

    pub(crate) fn add_engine_system<S: EngineSystem + 'static>(
        &mut self,
        name: &'static str,
        phase: Phase,
        factory: impl Fn() -> S + Send + Sync + 'static,
    ) -> &mut Self {
        let index = self.systems.partition_point(|entry| entry.phase <= phase);
        let entry = SystemEntry { name, phase, factory: Arc::new(move || Box::new(factory())) };
        self.systems.insert(index, entry);
        self
    }

    /// Adds the asset type that `L` loads, for the files whose names end in one of `suffixes`.
    ///
    /// # Panics
    ///
    /// If the name or a suffix is that of a built-in type. See [`AssetTypes::add`].
    pub fn add_asset_type<L: AssetLoader>(&mut self, suffixes: &[&str]) -> &mut Self {
        self.asset_types.add::<L>(suffixes);
        self
    }

    /// Adds a render pass to the player, screenshots and the editor's viewport. `factory` is called
    /// once for each renderer.
    pub fn add_render_pass<P: RenderPass>(
        &mut self,
        factory: impl Fn(&RenderDevice) -> P + Send + Sync + 'static,
    ) -> &mut Self {
        self.render_passes.add(factory);
        self
    }

    /// Returns the asset types that the game defines.
    pub fn asset_types(&self) -> &AssetTypes {
        &self.asset_types
    }

    /// Returns the factories of the game's render passes.
    pub fn render_passes(&self) -> &RenderPasses {
        &self.render_passes
    }

    /// Like [`open_assets`], with this game's asset types.
    pub fn open_assets(&self, root: &Path) -> Result<AssetManager, FileError> {
        let mut assets = open_assets(root)?;
        assets.set_asset_types(&self.asset_types);
        Ok(assets)
    }

    /// Iterates over the phase and name of each system, in execution order.
    pub fn list_systems(&self) -> impl Iterator<Item = (Phase, &'static str)> {
        self.systems.iter().map(|entry| (entry.phase, entry.name))
    }

    /// Returns the component registry.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Returns the component registry mutably.
    pub fn registry_mut(&mut self) -> &mut Registry {
        Arc::make_mut(&mut self.registry)
    }

    /// Returns the data of type `T` that a higher layer keeps in this game.
    pub(crate) fn get_extension<T: Any>(&self) -> Option<&T> {
        self.extensions.iter().find_map(|extension| extension.downcast_ref())
    }

    /// Calls `update` with the extension of type `T`, or with its default value, and stores it.
    /// Clones of this game keep the previous value.
    pub(crate) fn update_extension<T: Any + Clone + Default + Send + Sync>(
        &mut self,
        update: impl FnOnce(&mut T),
    ) {
        let index = self.extensions.iter().position(|extension| extension.is::<T>());
        let previous = index.and_then(|index| self.extensions.remove(index).downcast().ok());
        let mut extension: Arc<T> = previous.unwrap_or_default();
        update(Arc::make_mut(&mut extension));
        self.extensions.push(extension);
    }

    pub(super) fn create_systems(&self) -> Vec<ScheduledSystem> {
        let create = |entry: &SystemEntry| ScheduledSystem {
            name: entry.name,
            phase: entry.phase,
            system: (entry.factory)(),
        };
        self.systems.iter().map(create).collect()
    }
}

impl From<&Game> for Game {
    fn from(game: &Game) -> Self {
        game.clone()
    }
}
