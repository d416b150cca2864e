//! Editing aids that are drawn together with the scene.

pub(crate) mod ground_grid;
