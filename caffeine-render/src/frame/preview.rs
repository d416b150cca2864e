//! Renders mesh thumbnails.

use caffeine_ecs::{AssetId, Transform, World};
use caffeine_math::{Aabb, Color, Rect2D, Vec3};

use super::scene_renderer::SceneRenderer;
use crate::{
    camera::{Camera3D, settings::FrameSettings},
    draw3d::mesh::{MeshRenderer, PreparedMesh},
    gpu::{device::RenderDevice, error::RenderError, target::RenderTarget},
    texture::mesh_texture::MeshTexture,
};

const PREVIEW_MESH_ID: AssetId = AssetId::from_bits(1);

/// Draws thumbnails of meshes. Reuse one instance, since creating its pipelines is slow.
pub struct MeshPreview {
    renderer: SceneRenderer,
}

impl MeshPreview {
    /// Creates a thumbnail renderer on `device`.
    pub fn new(device: &RenderDevice) -> Self {
        Self { renderer: SceneRenderer::new(device) }
    }

    /// Draws all parts of `mesh` into `target`, framed and lit, over a transparent background.
    /// `get_texture` supplies the material textures; where it returns `None`, the slot is
    /// untextured.
    pub fn draw(
        &mut self,
        mesh: &PreparedMesh,
        mut get_texture: impl FnMut(AssetId) -> Option<MeshTexture>,
        target: &RenderTarget,
    ) -> Result<(), RenderError> {
        // Normalise the mesh's size, so that one camera setup fits any mesh.
        let bounds = mesh.bounds().unwrap_or(Aabb::from_center(Vec3::zeros(), Vec3::zeros()));
        let scale = 1.0 / bounds.half_size().norm().max(1e-12);
        let position = -bounds.center() * scale;
        let transform = Transform { position, scale: Vec3::repeat(scale), ..Transform::default() };
        let mut world = World::new();
        for part in &mesh.mesh().parts {
            world.spawn((
                transform,
                MeshRenderer { mesh: Some(PREVIEW_MESH_ID), mesh_part: part.name.clone() },
            ));
        }
        let [width, height] = target.size();
        let mut camera = Camera3D::new();
        camera.set_viewport(Rect2D::new(0.0, 0.0, width as f32, height as f32));
        camera.set_fov(25.0);
        camera.turn(35.0, -25.0);
        camera.frame(Aabb::from_center(Vec3::zeros(), bounds.half_size() * scale));

        let renderer = &mut self.renderer;
        renderer.set_camera(&camera);
        renderer.sync(&mut world);
        renderer.set_mesh(PREVIEW_MESH_ID, mesh)?;
        let requested_textures = renderer.wanted_material_textures();
        for (id, texture) in
            requested_textures.iter().filter_map(|&id| Some((id, get_texture(id)?)))
        {
            renderer.set_material_texture(id, &texture);
        }
        let background = Color::new(0.0, 0.0, 0.0, 0.0);
        let settings =
            FrameSettings { background, ambient: 250.0, headlight: true, ..Default::default() };
        let result = renderer.draw(target, &settings);
        renderer.remove_mesh(PREVIEW_MESH_ID);
        for id in requested_textures {
            renderer.remove_material_texture(id);
        }
        result.map(drop)
    }
}
