//! Uploaded meshes by asset id, with the fallback for missing ones.

use caffeine_ecs::AssetId;
use caffeine_math::{Aabb, Color};
use foldhash::HashMap;

use super::{BuiltinMesh, Material, MeshPart, MeshRenderer, PreparedMesh};
use crate::gpu::{device::RenderDevice, error::RenderError};

/// The GPU buffers of the built-in meshes and of those set on a renderer.
pub(crate) struct MeshCache {
    device: RenderDevice,
    /// `None` for a mesh that failed to load.
    meshes: HashMap<AssetId, Option<GpuMesh>>,
    missing_material: Material,
}

struct GpuMesh {
    mesh: PreparedMesh,
    parts_by_name: HashMap<String, usize>,
    /// `None` for a part without triangles.
    buffers: Vec<Option<PartBuffers>>,
}

struct PartBuffers {
    vertices: wgpu::Buffer,
    secondary_uvs: Option<wgpu::Buffer>,
    indices: wgpu::Buffer,
}

/// Describes the buffers that [`MeshCache::bind_to_pass`] has bound.
pub(crate) struct BoundPart {
    pub(crate) index_count: u32,
    /// Whether vertex buffer 1 holds secondary texture coordinates.
    pub(crate) has_secondary_uvs: bool,
}

/// Identifies one part of one mesh.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MeshPartId {
    pub(crate) mesh: AssetId,
    pub(crate) index: usize,
}

impl MeshCache {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        let upload = |shape: BuiltinMesh| {
            (shape.id(), GpuMesh::upload(device, &PreparedMesh::new(shape.to_mesh())).ok())
        };
        // Emissive, so that it is visible without lights.
        let magenta = Color::new(0.8, 0.0, 0.8, 1.0);
        Self {
            device: device.clone(),
            meshes: BuiltinMesh::ALL.into_iter().map(upload).collect(),
            missing_material: Material {
                base_color: magenta,
                emissive: magenta,
                ..Material::default()
            },
        }
    }

    /// Uploads a mesh. If it exceeds the adapter's buffer size, marks it missing and returns an
    /// error.
    pub(crate) fn set(&mut self, id: AssetId, mesh: &PreparedMesh) -> Result<(), RenderError> {
        self.set_missing(id);
        if let Some(gpu_mesh @ None) = self.meshes.get_mut(&id) {
            *gpu_mesh = Some(GpuMesh::upload(&self.device, mesh)?);
        }
        Ok(())
    }

    pub(crate) fn set_missing(&mut self, id: AssetId) {
        self.remove(id);
        self.meshes.entry(id).or_insert(None);
    }

    /// Removes a mesh, unless it is built in.
    pub(crate) fn remove(&mut self, id: AssetId) {
        if BuiltinMesh::from_id(id).is_none() {
            self.meshes.remove(&id);
        }
    }

    /// Returns whether `id` has been set or marked missing.
    pub(crate) fn contains(&self, id: AssetId) -> bool {
        self.meshes.contains_key(&id)
    }

    pub(crate) fn get_mesh(&self, id: AssetId) -> Option<&PreparedMesh> {
        Some(&self.get_gpu_mesh(id)?.mesh)
    }

    /// Returns the part, bounds and material to draw for `source`, or `None` if there is nothing to
    /// draw yet. A missing mesh or part resolves to a magenta cube, so that it stays visible and
    /// selectable.
    pub(crate) fn resolve<'a>(
        &'a self,
        renderer: &MeshRenderer,
        own_material: Option<&'a Material>,
    ) -> Option<(MeshPartId, Aabb, &'a Material)> {
        let id = renderer.mesh?;
        let found = self.meshes.get(&id)?.as_ref().and_then(|gpu_mesh| {
            let first = renderer.mesh_part.is_empty().then_some(0);
            Some((
                gpu_mesh,
                first.or_else(|| gpu_mesh.parts_by_name.get(&renderer.mesh_part).copied())?,
            ))
        });
        let Some((gpu_mesh, index)) = found else {
            let mesh = BuiltinMesh::Cube.id();
            let bounds = self.get_mesh(mesh)?.bounds()?;
            return Some((MeshPartId { mesh, index: 0 }, bounds, &self.missing_material));
        };
        let bounds = gpu_mesh.mesh.part_bounds(index)?;
        let material = own_material.unwrap_or(&gpu_mesh.mesh.mesh().parts[index].material);
        Some((MeshPartId { mesh: id, index }, bounds, material))
    }

    /// Binds the vertex and index buffers of `part` to `pass`.
    pub(crate) fn bind_to_pass(
        &self,
        pass: &mut wgpu::RenderPass,
        part: MeshPartId,
    ) -> Option<BoundPart> {
        let PartBuffers { vertices, secondary_uvs, indices } =
            self.get_gpu_mesh(part.mesh)?.buffers.get(part.index)?.as_ref()?;
        pass.set_vertex_buffer(0, vertices.slice(..));
        if let Some(secondary_uvs) = secondary_uvs {
            pass.set_vertex_buffer(1, secondary_uvs.slice(..));
        }
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        Some(BoundPart {
            index_count: (indices.size() / 4) as u32,
            has_secondary_uvs: secondary_uvs.is_some(),
        })
    }

    fn get_gpu_mesh(&self, id: AssetId) -> Option<&GpuMesh> {
        self.meshes.get(&id)?.as_ref()
    }
}

impl GpuMesh {
    fn upload(device: &RenderDevice, mesh: &PreparedMesh) -> Result<Self, RenderError> {
        let parts = &mesh.mesh().parts;
        let buffers = parts.iter().map(|part| {
            (!part.indices.is_empty()).then(|| PartBuffers::upload(device, part)).transpose()
        });
        let names = parts.iter().enumerate().rev().map(|(index, part)| (part.name.clone(), index));
        let buffers = buffers.collect::<Result<_, _>>()?;
        Ok(Self { mesh: mesh.clone(), parts_by_name: names.collect(), buffers })
    }
}

impl PartBuffers {
    fn upload(device: &RenderDevice, part: &MeshPart) -> Result<Self, RenderError> {
        let limit = device.wgpu().limits().max_buffer_size;
        let bytes = size_of_val(&part.vertices[..]).max(size_of_val(&part.indices[..])) as u64;
        if bytes > limit {
            return Err(RenderError::MeshTooLarge { part: part.name.clone(), bytes, limit });
        }
        Ok(Self {
            vertices: device.create_buffer_with_data(&part.vertices, wgpu::BufferUsages::VERTEX),
            secondary_uvs: (part.secondary_uvs.len() == part.vertices.len()).then(|| {
                device.create_buffer_with_data(&part.secondary_uvs, wgpu::BufferUsages::VERTEX)
            }),
            indices: device.create_buffer_with_data(&part.indices, wgpu::BufferUsages::INDEX),
        })
    }
}
