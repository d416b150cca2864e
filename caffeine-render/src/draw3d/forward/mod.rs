//! The forward renderer for lit meshes: shadow maps first, then each instance once with all of its
//! lights.

mod lighting;
mod pipelines;
mod renderer;
mod shadows;

pub(crate) use self::renderer::{ForwardRenderer, MeshScene};
