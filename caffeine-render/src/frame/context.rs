//! What a pass can read about the frame and the view that it draws.

use caffeine_math::{Frustum, Mat4, Rect2D, Vec3};

use crate::{
    camera::{
        frame_views::{FrameViews, Space, ViewState},
        settings::FrameSettings,
        view::CameraView,
    },
    draw2d::sprite::QuadRenderer,
    draw3d::forward::{ForwardRenderer, MeshScene},
    gpu::{device::RenderDevice, pipeline::PassFormat, stats::DrawStats},
};

/// What is known about a frame before its attachments are chosen.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FrameInfo<'a> {
    /// The settings of the frame.
    pub settings: &'a FrameSettings,
    /// The width and height of the target, in pixels.
    pub target_size: [u32; 2],
    /// The number of views.
    pub view_count: usize,
    /// Whether any entity has a mesh, in view or not.
    pub has_meshes: bool,
}

impl FrameInfo<'_> {
    /// Over an opaque background every pixel is opaque, so alpha is free to hold the mask.
    pub(super) fn allows_tone_map_mask(&self) -> bool {
        self.settings.background.to_premultiplied_linear()[3] >= 1.0
    }
}

/// The frame, the current view and the attachments of the current stage.
pub struct FrameContext<'a> {
    pub(super) device: &'a RenderDevice,
    pub(super) info: FrameInfo<'a>,
    pub(super) view_index: usize,
    pub(super) view_state: ViewState,
    pub(super) views: FrameViews,
    pub(super) format: PassFormat,
    pub(super) scene_color: Option<&'a wgpu::TextureView>,
    pub(super) stats: DrawStats,
    pub(super) has_custom_transparent_pass: bool,
    pub(super) quads: &'a mut QuadRenderer,
    /// `None` if no entity has a mesh.
    pub(super) meshes: Option<MeshContent<'a>>,
}

/// The state that the built-in mesh passes share.
pub(super) struct MeshContent<'a> {
    pub(super) scene: &'a mut MeshScene,
    pub(super) forward: &'a mut ForwardRenderer,
}

impl<'a> FrameContext<'a> {
    /// Returns the device.
    pub fn device(&self) -> &'a RenderDevice {
        self.device
    }

    /// Returns the settings of the frame.
    pub fn settings(&self) -> &'a FrameSettings {
        self.info.settings
    }

    /// Returns the width and height in pixels of the target and of every attachment.
    pub fn target_size(&self) -> [u32; 2] {
        self.info.target_size
    }

    /// Returns the index of the current view.
    pub fn view_index(&self) -> usize {
        self.view_index
    }

    /// Returns whether the current view is the last of the frame.
    pub fn is_last_view(&self) -> bool {
        self.view_index + 1 == self.info.view_count
    }

    /// Returns the view's rectangle in target pixels from the top left. It may extend past the
    /// target.
    pub fn viewport(&self) -> Rect2D {
        self.world_view().viewport
    }

    /// Returns the camera's position.
    pub fn eye(&self) -> Vec3 {
        self.world_view().eye
    }

    /// Returns the camera's frustum in world space, for culling.
    pub fn frustum(&self) -> Frustum {
        self.world_view().frustum()
    }

    /// Returns the camera's view matrix.
    pub fn view_from_world(&self) -> Mat4 {
        self.world_view().view_from_world
    }

    /// Returns the camera's projection matrix. To draw, use
    /// [`target_from_world`](Self::target_from_world).
    pub fn clip_from_view(&self) -> Mat4 {
        self.world_view().clip_from_view
    }

    /// Returns the matrix for a vertex shader: from world space to the viewport's part of the
    /// target's clip space, with reversed depth.
    pub fn target_from_world(&self) -> Mat4 {
        self.views.target_from(Space::World)
    }

    /// Like [`target_from_world`](Self::target_from_world), for the HUD: from design pixels, with Y
    /// up and the origin at the viewport's top left, to the near plane. With a
    /// [`Staging`](crate::Staging), the origin is the centre of the game's screen.
    pub fn target_from_hud(&self) -> Mat4 {
        self.views.target_from(Space::Hud)
    }

    /// Returns the attachment formats and the sample count of the current stage. They can change
    /// between frames.
    pub fn format(&self) -> PassFormat {
        self.format
    }

    /// Returns the `Rgba16Float` result of the geometry stages or of the previous post pass. It is
    /// `None` before the post stage, and in a frame without an active post pass.
    pub fn scene_color(&self) -> Option<&'a wgpu::TextureView> {
        self.scene_color
    }

    /// Returns the counters that `draw` returns, for a pass to add its work to.
    pub fn stats_mut(&mut self) -> &mut DrawStats {
        &mut self.stats
    }

    pub(super) fn world_view(&self) -> &CameraView {
        self.views.view(Space::World)
    }
}
