//! Safe wrappers for the parts of Dear ImGui's C API that its Rust binding lacks.
//!
//! Each function takes a [`Ui`], which proves that a context is current and a frame is in progress.
//! The calls require only that, valid strings, and valid pointers to locals.
#![expect(unsafe_code, reason = "docking and a few queries are only in the C API")]

use std::ffi::{CStr, CString};

use imgui::{Ui, WindowFlags, sys};

/// Returns the ID of the widget that is being pressed, dragged or edited, or 0.
pub(crate) fn get_active_item_id(_: &Ui) -> u32 {
    // SAFETY: a frame is in progress.
    unsafe { sys::igGetActiveID() }
}

/// Returns the ID of the last widget.
pub(crate) fn get_last_item_id(_: &Ui) -> u32 {
    // SAFETY: a frame is in progress.
    unsafe { sys::igGetItemID() }
}

/// Returns the ID that a widget with `label` gets in the current window and ID scope.
pub(crate) fn compute_item_id(_: &Ui, label: &str) -> u32 {
    let label = CString::new(label).unwrap_or_default();
    // SAFETY: a frame is in progress, and the label outlives the call.
    unsafe { sys::igGetID_Str(label.as_ptr()) }
}

/// The text of a number field that is being typed in.
pub(crate) struct TypedText {
    pub(crate) current: String,
    /// The text when typing began.
    pub(crate) initial: String,
}

/// Returns the text of the drag widget `id`, if it is being typed in.
pub(crate) fn get_typed_number_text(_: &Ui, id: u32) -> Option<TypedText> {
    // SAFETY: a frame is in progress, so the context is alive. While a widget is being typed in,
    // `InitialTextA` is a NUL-terminated string, as is `TextA` if `TextAIsValid` is set.
    unsafe {
        let state = &(*sys::igGetCurrentContext()).InputTextState;
        if id == 0 || state.ID != id || !sys::igTempInputIsActive(id) {
            return None;
        }
        let current = if state.TextAIsValid { &state.TextA } else { &state.InitialTextA };
        Some(TypedText {
            current: CStr::from_ptr(current.Data).to_string_lossy().into_owned(),
            initial: CStr::from_ptr(state.InitialTextA.Data).to_string_lossy().into_owned(),
        })
    }
}

/// Ends the current press, drag or text edit.
pub(crate) fn release_active_item(_: &Ui) {
    // SAFETY: a frame is in progress.
    unsafe { sys::igClearActiveID() }
}

/// Whether a modal dialog is open.
pub(crate) fn has_modal(_: &Ui) -> bool {
    // SAFETY: a frame is in progress, and the pointer is not dereferenced.
    unsafe { !sys::igGetTopMostPopupModal().is_null() }
}

/// Whether any menu, popup or dialog is open.
pub(crate) fn has_popup(_: &Ui) -> bool {
    // SAFETY: a frame is in progress; these flags make ImGui ignore the name.
    unsafe { sys::igIsPopupOpen_Str(c"".as_ptr(), sys::ImGuiPopupFlags_AnyPopup as i32) }
}

/// Closes every menu and popup that is not a dialog.
pub(crate) fn close_menus(_: &Ui) {
    // SAFETY: a frame is in progress.
    unsafe { sys::igClosePopupsExceptModals() }
}

/// Returns whether input events are queued. ImGui processes one change per key or button in a
/// frame.
pub(crate) fn has_queued_input(_: &Ui) -> bool {
    // SAFETY: a frame is in progress, so the current context is alive, and only this thread uses it.
    unsafe { (*sys::igGetCurrentContext()).InputEventsQueue.Size > 0 }
}

/// Places the next window with its `pivot`, from 0 to 1, at `position`, and gives it a width.
pub(crate) fn place_next_window(_: &Ui, position: [f32; 2], pivot: [f32; 2], width: f32) {
    // SAFETY: a frame is in progress.
    unsafe {
        sys::igSetNextWindowPos(position.into(), sys::ImGuiCond_Always as i32, pivot.into());
        sys::igSetNextWindowSize([width, 0.0].into(), sys::ImGuiCond_Always as i32);
    }
}

/// Brings the window `name` to the front of its dock node and gives it keyboard focus.
pub(crate) fn focus_window(_: &Ui, name: &str) {
    let name = CString::new(name).unwrap_or_default();
    // SAFETY: a frame is in progress, and the name outlives the call.
    unsafe { sys::igSetWindowFocus_Str(name.as_ptr()) }
}

/// Draws a bar along the bottom of the screen, and excludes it from the dock space.
pub(crate) fn draw_bottom_bar(ui: &Ui, content: impl FnOnce()) {
    let flags = (WindowFlags::NO_SCROLLBAR | WindowFlags::NO_SAVED_SETTINGS | WindowFlags::MENU_BAR)
        .bits() as i32;
    // SAFETY: a frame is in progress, and the window that this begins is ended below.
    let is_open = unsafe {
        sys::igBeginViewportSideBar(
            c"##status".as_ptr(),
            sys::igGetMainViewport(),
            sys::ImGuiDir_Down,
            ui.frame_height(),
            flags,
        )
    };
    if is_open {
        ui.menu_bar(content);
    }
    // SAFETY: it ends the window that was begun above, as ImGui requires whether it is open or not.
    unsafe { sys::igEnd() }
}

/// A region of the default layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DockArea {
    /// The left column, with the Hierarchy.
    Left,
    /// The centre, with the Viewport.
    Center,
    /// The right column, with the Inspector.
    Right,
    /// The bottom row, with the Assets panel.
    Bottom,
}

/// What to do with the dock space's existing layout.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum LayoutAction {
    #[default]
    Keep,
    /// Scales it to the screen. ImGui stores panel sizes in pixels, so those from a larger window
    /// would leave no space for the central node. Also docks the windows that it lacks.
    Fit,
    Reset,
}

/// Divides `size` between the children of each split under `node`, preserving their proportions.
///
/// # Safety
/// `node` must be a live dock node.
unsafe fn fit_splits(node: *mut sys::ImGuiDockNode, size: [f32; 2]) {
    // SAFETY: a live node has either no children or two live ones, and nothing else refers to them now.
    unsafe {
        let children = (*node).ChildNodes;
        let axis = usize::from((*node).SplitAxis == sys::ImGuiAxis_Y);
        if children.iter().any(|child| child.is_null()) {
            return;
        }
        let saved_sizes = children.map(|child| <[f32; 2]>::from((*child).SizeRef));
        let scale = size[axis] / (saved_sizes[0][axis] + saved_sizes[1][axis]).max(1.0);
        for (child, saved_size) in children.into_iter().zip(saved_sizes) {
            let mut child_size = size;
            child_size[axis] = (saved_size[axis] * scale).round().max(1.0);
            // Within 10% of the saved size, panel sizes are left unchanged.
            if (scale - 1.0).abs() > 0.1 {
                (*child).SizeRef = child_size.into();
            }
            fit_splits(child, child_size);
        }
    }
}

/// Returns the dock node id of the window `name`, which is 0 if it floats, or `None` if it has
/// neither been drawn nor been loaded from a saved layout.
fn find_dock_id(_: &Ui, name: &CStr) -> Option<sys::ImGuiID> {
    // SAFETY: a frame is in progress, and each pointer is null or read straight after its lookup.
    unsafe {
        let window = sys::igFindWindowByName(name.as_ptr()).as_ref();
        let settings = sys::igFindWindowSettings(sys::igImHashStr(name.as_ptr(), 0, 0)).as_ref();
        window.map(|window| window.DockId).or(settings.map(|settings| settings.DockId))
    }
}

/// Docks each window of `layout` that ImGui does not know yet with another window of its area, or
/// else in the central node of the dock space `root`.
fn dock_unknown_windows(
    ui: &Ui,
    root: sys::ImGuiID,
    layout: impl Iterator<Item = (&'static str, DockArea)> + Clone,
) {
    let windows = layout.filter_map(|(name, area)| Some((CString::new(name).ok()?, area)));
    for (name, area) in windows.clone().filter(|(name, _)| find_dock_id(ui, name).is_none()) {
        let neighbors = windows.clone().filter(|(_, other_area)| *other_area == area);
        let mut dock_ids = neighbors.filter_map(|(neighbor, _)| find_dock_id(ui, &neighbor));
        // SAFETY: a frame is in progress, each node pointer is null or read straight after its
        // lookup, and the name outlives the call.
        unsafe {
            let leaf = dock_ids.find_map(|id| {
                sys::igDockBuilderGetNode(id).as_ref().filter(|node| node.ChildNodes[0].is_null())
            });
            if let Some(node) = leaf.or_else(|| sys::igDockBuilderGetCentralNode(root).as_ref()) {
                sys::igDockBuilderDockWindow(name.as_ptr(), node.ID);
            }
        }
    }
}

/// Fills the screen with a dock space. If it is empty or `action` is `Reset`, builds `layout`, each
/// window's title and area, and returns `true`.
pub(crate) fn draw_dock_space(
    ui: &Ui,
    layout: impl Iterator<Item = (&'static str, DockArea)> + Clone,
    action: LayoutAction,
) -> bool {
    // In its first frame, ImGui has not yet taken the menu and status bars off the work area.
    let [width, height] = ui.io().display_size;
    let size = [width, height - 2.0 * ui.frame_height()].map(|side| side.max(1.0));
    // SAFETY: a frame is in progress. The viewport lives as long as the context, a node is read only
    // straight after it is looked up, and the strings and out-pointers outlive their calls.
    unsafe {
        let viewport = sys::igGetMainViewport();
        let flags = sys::ImGuiDockNodeFlags_NoCloseButton;
        let root = sys::igDockSpaceOverViewport(viewport, flags, std::ptr::null());
        let node = sys::igDockBuilderGetNode(root);
        if !(action == LayoutAction::Reset || node.is_null() || sys::ImGuiDockNode_IsEmpty(node)) {
            if action == LayoutAction::Fit {
                fit_splits(node, size);
                dock_unknown_windows(ui, root, layout);
            }
            return false;
        }
        // Emptying the old root instead would leave it pointing at a central node that was freed.
        sys::igDockBuilderRemoveNode(root);
        sys::igDockBuilderAddNode(root, flags | sys::ImGuiDockNodeFlags_DockSpace);
        sys::igDockBuilderSetNodeSize(root, size.into());
        let mut center = root;
        let mut split = |side, ratio| {
            sys::igDockBuilderSplitNode(center, side, ratio, std::ptr::null_mut(), &raw mut center)
        };
        let right = split(sys::ImGuiDir_Right, 0.24);
        let below = split(sys::ImGuiDir_Down, 0.31);
        let left = split(sys::ImGuiDir_Left, 0.22);
        for (name, area) in layout {
            let node = match area {
                DockArea::Left => left,
                DockArea::Center => center,
                DockArea::Right => right,
                DockArea::Bottom => below,
            };
            sys::igDockBuilderDockWindow(CString::new(name).unwrap_or_default().as_ptr(), node);
        }
        sys::igDockBuilderFinish(root);
        true
    }
}
