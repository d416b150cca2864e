//! The Hierarchy panel: the entity tree, with its toolbar and context menu.

mod navigation;
mod row;
mod row_list;

use std::collections::HashSet;

use caffeine_ecs::{EntityId, World};
use imgui::MouseButton;
use lucide_icons::Icon;

use self::row_list::HierarchyRows;
use super::{Panel, PanelFrame, has_keyboard_focus};
use crate::{
    commands::{EntityTemplate, ids, panel_titles},
    context::{EditorContext, EditorRequest},
    gui::{DockArea, Gui, theme},
};

/// The tree of a world's entities.
pub struct HierarchyPanel {
    rows: HierarchyRows,
    search: String,
    should_focus_search: bool,
    /// Where a Shift-click's range starts.
    range_anchor: Option<EntityId>,
    /// The primary selection that was last scrolled to.
    revealed: Option<EntityId>,
    renaming: Option<RenameState>,
    /// The scene generation whose prefab instances were last collapsed.
    scene_generation: Option<u64>,
    /// The instances that were collapsed automatically. Any that the user expands stay expanded.
    auto_collapsed: HashSet<EntityId>,
}

struct RenameState {
    entity: EntityId,
    name: String,
    has_started: bool,
}

impl HierarchyPanel {
    /// The window title.
    pub const TITLE: &str = panel_titles::HIERARCHY;

    /// Creates the panel.
    pub fn new() -> Self {
        Self {
            rows: HierarchyRows::new(),
            search: String::new(),
            should_focus_search: false,
            range_anchor: None,
            revealed: None,
            renaming: None,
            scene_generation: None,
            auto_collapsed: HashSet::new(),
        }
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }

    fn rename_selection(&mut self, world: &World, context: &EditorContext) {
        let entity = context.selection.entities(world).next_back();
        self.renaming = entity.map(|entity| RenameState {
            entity: entity.id(),
            name: entity.name().into(),
            has_started: false,
        });
        self.revealed = None;
    }

    fn draw_toolbar(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        if gui.draw_icon_button(Icon::Plus, "Add an empty entity", false) {
            self.search.clear();
            context.create_from_template(world, EntityTemplate::Empty, "Entity", None);
        }
        gui.same_line_with_spacing(0.0, 0.0);
        if gui.draw_icon_button(Icon::ChevronDown, "Create…", false) {
            self.search.clear();
            gui.open_popup("create");
        }
        gui.popup("create", || context.draw_create_menu(gui, world, None));
        gui.same_line();
        let hint = format!("{} Search", Icon::Search.unicode());
        gui.draw_text_field(
            "Search the entities",
            &hint,
            &mut self.search,
            std::mem::take(&mut self.should_focus_search),
        );
        self.rows.set_search(&self.search);
    }

    fn draw_tree(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        self.collapse_prefab_instances(world, context);
        let primary = context.selection.primary();
        let revealed = std::mem::replace(&mut self.revealed, primary);
        let newly_selected = primary.filter(|_| revealed != primary);
        let newly_selected = newly_selected
            .and_then(|id| world.entity(id))
            .inspect(|&entity| self.rows.expand_ancestors(entity))
            .map(|entity| entity.slot());
        self.renaming.take_if(|renaming| Some(renaming.entity) != primary);
        // A search must not filter out the row whose name is being typed.
        let is_typing_name =
            self.renaming.is_some() && context.get_transaction_widget_id().is_some();
        if !(is_typing_name && self.rows.is_searching()) {
            self.rows.update(world);
        }
        if let Some(index) = newly_selected.and_then(|slot| self.rows.position(slot)) {
            gui.scroll_row_into_view(index);
        }

        let mut should_open_menu = false;
        gui.draw_visible_rows(self.rows.slots().len(), gui.frame_height(), |index| {
            should_open_menu |= self.draw_row(gui, world, context, index)
        });
        if world.is_empty() {
            gui.draw_hint("The scene is empty. Press + to add an entity, or drag an image or model into the viewport.");
        } else if self.rows.slots().is_empty() {
            gui.draw_hint("No entity has that in its name.");
        }
        // The space below the rows represents the scene root.
        let [width, height] = gui.content_region_avail();
        let is_clicked =
            gui.invisible_button("scene", [width.max(1.0), height.max(gui.frame_height())]);
        gui.mark("Hierarchy background");
        should_open_menu |= gui.is_item_clicked_with_button(MouseButton::Right);
        if is_clicked || gui.is_item_clicked_with_button(MouseButton::Right) {
            context.selection.set(None);
        }
        let area = gui.item_rect();
        row::accept_drop(gui, world, context, None, None, || {
            gui.draw_line(area.min(), area.corners()[1], theme::ACCENT, gui.px(2.0))
        });
        if should_open_menu {
            gui.open_popup("menu");
        }
        gui.popup("menu", || Self::draw_context_menu(gui, world, context));
    }

    /// Collapses the prefab instances of a newly opened scene, whose descendants would fill the
    /// list.
    fn collapse_prefab_instances(&mut self, world: &World, context: &EditorContext) {
        if self.scene_generation.replace(context.document.scene_generation)
            == Some(context.document.scene_generation)
        {
            return;
        }
        for entity in world.entities().filter(|entity| entity.children().next().is_some()) {
            let is_instance =
                context.prefab_link(entity).is_some_and(|link| link.root == entity.id());
            if is_instance && self.auto_collapsed.insert(entity.id()) {
                self.rows.set_expanded(entity.id(), false);
            }
        }
    }

    fn draw_context_menu(gui: &Gui, world: &mut World, context: &mut EditorContext) {
        let Some(id) = context.selection.primary() else {
            context.draw_create_menu(gui, world, None);
            gui.separator();
            return context.draw_command_items(gui, world, &[ids::PASTE]);
        };
        gui.draw_submenu("Create Child", || context.draw_create_menu(gui, world, Some(id)));
        gui.separator();
        context.draw_command_items(
            gui,
            world,
            &[ids::RENAME, ids::CUT, ids::COPY, ids::PASTE, ids::DUPLICATE, ids::DELETE],
        );
        gui.separator();
        context.draw_command_items(gui, world, &[ids::MAKE_PREFAB, ids::FRAME_SELECTION]);
    }
}

impl Panel for HierarchyPanel {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn default_dock_area(&self) -> DockArea {
        DockArea::Left
    }

    fn update(&mut self, _gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        let is_for_hierarchy = |request: &mut EditorRequest| {
            matches!(request, EditorRequest::RenameSelection | EditorRequest::FindEntity)
        };
        let requests: Vec<_> = context.requests.extract_if(.., is_for_hierarchy).collect();
        for request in requests {
            if request == EditorRequest::RenameSelection {
                self.rename_selection(world, context);
            } else {
                self.should_focus_search = true;
            }
        }
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        self.draw_toolbar(gui, world, context);
        gui.child_window("tree").build(|| self.draw_tree(gui, world, context));
        if has_keyboard_focus(gui) {
            // The global shortcut is not handled when the panel is drawn alone.
            self.should_focus_search |= context.commands.is_pressed(gui, ids::FIND_ENTITY);
            self.handle_navigation_keys(gui, world, context);
        }
    }
}

impl Default for HierarchyPanel {
    fn default() -> Self {
        Self::new()
    }
}
