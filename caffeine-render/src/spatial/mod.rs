//! Data structures for culling, sorting and allocating instances.

pub(crate) mod bvh;
pub(crate) mod instance_allocator;
pub(crate) mod loose_grid;
pub(crate) mod radix_sort;
