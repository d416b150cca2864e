//! Lights: the component, the retained store, clustered culling and shadow map views.

mod clusters;
mod component;
mod shadow_cache;
mod shadow_views;
mod store;

pub use self::component::{Light, LightKind};
pub(crate) use self::{
    clusters::{compute_cluster_masks, compute_depth_slabs_per_octave},
    shadow_cache::ShadowCache,
    shadow_views::{CASCADE_COUNT, Cascades, ShadowView, compute_local_views, count_local_views},
    store::{LightInstance, LightStore},
};
