//! Draws a world: the GPU device and its targets, cameras, and the [`SceneRenderer`], which draws
//! lit meshes together with the sprites of its [`BatchRenderer`].
//!
//! It does no file IO. The caller supplies textures as pixels and meshes as vertices, keyed by any
//! [`AssetId`](caffeine_ecs::AssetId).
//!
//! ```
//! use caffeine_ecs::{AssetId, Transform, World};
//! use caffeine_math::Color;
//! use caffeine_render::*;
//!
//! let device = RenderDevice::noop(); // `RenderDevice::new()?` really draws
//! let target = RenderTarget::new(&device, 1280, 720)?;
//! let mut renderer = BatchRenderer::new(&device);
//!
//! let red = AssetId::random();
//! renderer.set_texture(red, &SpriteTexture::new(&Image::filled(8, 8, [255, 0, 0, 255])?));
//! let mut world = World::new();
//! world.spawn((Transform::from_xyz(100.0, 0.0, 0.0), SpriteRenderer::new(red)));
//!
//! renderer.sync(&mut world);
//! renderer.set_camera(&Camera2D::new());
//! let stats = renderer.draw(&target, Color::BLACK)?;
//! assert_eq!((stats.sprites, stats.draw_calls), (1, 1));
//! # Ok::<(), RenderError>(())
//! ```

mod camera;
mod draw2d;
mod draw3d;
mod frame;
mod gpu;
mod overlay;
mod post;
mod spatial;
mod texture;
mod ui;

pub use camera::{
    Camera, Camera2D, Camera2DComponent, Camera3D, Camera3DComponent, SceneCamera,
    display::{Display, Scaling, ScreenFit},
    settings::{FrameSettings, ToneMapping},
    staging::Staging,
};
pub use draw2d::{
    anchor::Anchor,
    sprite::{Filter, Parallax, SpriteRenderer, YSort},
    text::{Font, FontMetadata, Text, TextAlign},
    tile::{
        Cell, CellRect, Chunk, Tile, TileCollision, TileGrid, TileLayer, TileLayers, TileMap,
        TileSet, TooManyCells,
    },
};
pub use draw3d::{
    instances::{RayCast, RayHit},
    light::{Light, LightKind},
    mesh::{
        AdvancedMaps, AlphaMode, BuiltinMesh, Material, Mesh, MeshPart, MeshRenderer, MipFilter,
        PreparedMesh, ScalarMap, ShadingModel, TextureChannel, TextureFilter, TextureMapping,
        TextureSampler, TextureWrap, Vertex,
    },
};
pub use frame::{
    batch_renderer::BatchRenderer,
    component_mirror::ComponentMirror,
    context::{FrameContext, FrameInfo},
    pass::{RenderPass, RenderStage},
    preview::MeshPreview,
    render_passes::RenderPasses,
    scene_renderer::SceneRenderer,
};
pub use gpu::{
    device::RenderDevice,
    error::RenderError,
    image::Image,
    pipeline::PassFormat,
    stats::DrawStats,
    surface::{WindowFrame, WindowSurface},
    target::RenderTarget,
};
pub use texture::{mesh_texture::MeshTexture, sprite_texture::SpriteTexture};
pub use ui::{Button, ButtonState};
pub use wgpu;

/// Adds every component of this crate to `registry`.
pub fn register_components(registry: &mut caffeine_ecs::Registry) {
    registry
        .register::<SpriteRenderer>()
        .register::<TileMap>()
        .register::<Text>()
        .register::<Anchor>()
        .register::<Button>()
        .register::<Parallax>()
        .register::<YSort>()
        .register::<Camera2DComponent>()
        .register::<MeshRenderer>()
        .register::<Material>()
        .register::<Light>()
        .register::<Camera3DComponent>();
}
