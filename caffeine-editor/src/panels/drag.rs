//! Drag and drop of entities and assets between panels.

use caffeine_assets::{AssetId, AssetType, Catalog, ContentHash, ProjectPath};
use caffeine_ecs::EntityId;
use imgui::DragDropFlags;

use crate::gui::Gui;

const ENTITY_PAYLOAD_TYPE: &str = "entity";
const MAP_PAYLOAD_TYPE: &str = "map";

/// A payload that is being dragged over a drop target.
#[derive(Clone, Copy)]
pub(super) struct DragPayload<T> {
    pub(super) item: T,
    /// Whether it was dropped in this frame.
    pub(super) is_dropped: bool,
}

/// Makes the last widget a drag source for the entity `id`.
pub(super) fn begin_entity_drag(gui: &Gui, id: EntityId, name: impl FnOnce() -> String) {
    if let Some(_tooltip) = gui.drag_drop_source_config(ENTITY_PAYLOAD_TYPE).begin_payload(id) {
        gui.text(name());
    }
}

/// Makes the last widget a drag source for the asset `id`, and returns whether it is being dragged.
pub(super) fn begin_asset_drag(
    gui: &Gui,
    id: AssetId,
    kind: AssetType,
    tooltip: impl FnOnce(),
) -> bool {
    gui.drag_drop_source_config(kind.name()).begin_payload(id).map(|_tooltip| tooltip()).is_some()
}

/// Makes the last widget a drag source for a Tiled map, which has no asset id.
pub(super) fn begin_map_drag(gui: &Gui, path: &ProjectPath) {
    if let Some(_tooltip) =
        gui.drag_drop_source_config(MAP_PAYLOAD_TYPE).begin_payload(hash_path(path))
    {
        gui.text(path.name());
    }
}

/// Returns the Tiled map that was dropped on the last widget.
pub(super) fn accept_map_drop(gui: &Gui, catalog: &Catalog) -> Option<ProjectPath> {
    let key = accept_payload(gui, MAP_PAYLOAD_TYPE, DragDropFlags::empty())
        .filter(|payload| payload.is_dropped)?
        .item;
    let maps = catalog.entries().filter(|entry| entry.kind == AssetType::TiledMap);
    maps.map(|entry| &entry.path).find(|path| hash_path(path) == key).cloned()
}

/// Returns the payload for `path`: its hash, since ImGui payloads are plain data of a fixed size.
fn hash_path(path: &ProjectPath) -> ContentHash {
    ContentHash::from_bytes(path.as_str().as_bytes())
}

/// Returns the entity being dragged over the last widget. The caller draws the drop indicator.
pub(super) fn accept_entity_payload(gui: &Gui) -> Option<DragPayload<EntityId>> {
    accept_payload(gui, ENTITY_PAYLOAD_TYPE, DragDropFlags::ACCEPT_NO_DRAW_DEFAULT_RECT)
}

/// Returns the entity that was dropped on the last widget.
pub(super) fn accept_entity_drop(gui: &Gui) -> Option<EntityId> {
    accept_payload(gui, ENTITY_PAYLOAD_TYPE, DragDropFlags::empty())
        .filter(|payload| payload.is_dropped)
        .map(|payload| payload.item)
}

/// Returns the asset that was dropped on the last widget, if `accepts` returns true for its type.
pub(super) fn accept_asset_drop(gui: &Gui, accepts: impl Fn(AssetType) -> bool) -> Option<AssetId> {
    use AssetType::{Audio, Font, Mesh, Prefab, Script, Texture};
    let kinds =
        [Texture, Mesh, Script, Prefab, Audio, Font].into_iter().filter(|&kind| accepts(kind));
    kinds
        .filter_map(|kind| accept_payload(gui, kind.name(), DragDropFlags::empty()))
        .find(|payload| payload.is_dropped)
        .map(|payload| payload.item)
}

fn accept_payload<T: Copy + 'static>(
    gui: &Gui,
    kind: &str,
    flags: DragDropFlags,
) -> Option<DragPayload<T>> {
    let payload = gui
        .drag_drop_target()?
        .accept_payload(kind, flags | DragDropFlags::ACCEPT_BEFORE_DELIVERY)?
        .ok()?;
    Some(DragPayload { item: payload.data, is_dropped: payload.delivery })
}
