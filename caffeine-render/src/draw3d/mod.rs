//! 3D rendering: meshes, materials, instances, lights and shadows.

pub(crate) mod forward;
pub(crate) mod instances;
pub(crate) mod light;
pub(crate) mod mesh;
