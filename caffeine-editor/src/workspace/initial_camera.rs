//! Chooses the viewport camera when a scene opens.

use caffeine_assets::PREFAB_SUFFIX;
use caffeine_ecs::World;
use caffeine_render::{MeshRenderer, SceneCamera};
use caffeine_scene::EditorCamera;

use super::SceneEditor;
use crate::context::EditorRequest;

impl SceneEditor {
    /// Restores the scene's saved camera. Without one, a prefab or 3D scene is framed, since the
    /// default view might show none of it.
    pub(super) fn restore_saved_camera(&mut self, world: &World) {
        let mut view: EditorCamera = world.scene().get().copied().unwrap_or_default();
        if view == EditorCamera::default() {
            let path = self.context.scene_path().map(|path| path.to_string_lossy().to_lowercase());
            let is_prefab = path.is_some_and(|path| path.ends_with(PREFAB_SUFFIX));
            view.is_3d = SceneCamera::preview(world, Default::default()).active_2d().is_none()
                || is_prefab && world.query::<&MeshRenderer>().next().is_some();
            self.context
                .requests
                .extend((is_prefab || view.is_3d).then_some(EditorRequest::FrameOnceLoaded));
        }
        self.saved_camera = Some(view);
        self.should_restore_camera = true;
    }
}
