//! The component that attaches Lua scripts to an entity.

use std::collections::BTreeMap;

use caffeine_ecs::{AssetId, Component, Field, Value};

/// Lua scripts that run on this entity, in order.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Scripts {
    /// The attached scripts. Each runs in its own environment.
    pub scripts: Vec<Script>,
}

/// One script on one entity.
#[derive(Field, Clone, Debug, PartialEq)]
pub struct Script {
    /// The Lua file.
    #[field(asset = "Script")]
    pub script: Option<AssetId>,
    /// While this is off, its `on_tick` is skipped.
    pub enabled: bool,
    /// Overrides of the defaults in the script's `properties`.
    pub properties: BTreeMap<String, Value>,
}

impl Scripts {
    /// Creates a component with one enabled script that has its default properties.
    pub fn from_script(script: AssetId) -> Self {
        Self { scripts: vec![Script::new(script)] }
    }
}

impl Script {
    /// Creates an enabled script with its default properties.
    pub fn new(script: AssetId) -> Self {
        Self { script: Some(script), ..Self::default() }
    }
}

impl Default for Script {
    fn default() -> Self {
        Self { script: None, enabled: true, properties: BTreeMap::new() }
    }
}
