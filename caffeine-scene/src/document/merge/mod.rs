//! Three-way merging of scenes and of reflected values.

mod hierarchy;
mod lists;
mod overrides;
pub(crate) mod scenes;
pub(crate) mod stored_conflicts;
mod tiles;
pub(crate) mod values;
