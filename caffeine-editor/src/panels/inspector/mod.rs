//! The Inspector panel, which edits the components of the selected entities.

mod builtin;
mod fields;
mod form;
mod overrides;
mod prefab_bar;
mod reference_fields;
mod scripts;
mod selection_comparison;
mod values;
mod widgets;

use std::{any::TypeId, collections::HashMap};

use caffeine_ecs::{Component, ComponentInfo, EntityId, EntityRef, Transform, Value, World};
use caffeine_scene::Edit;

use imgui::{StyleColor, TreeNodeFlags};
use lucide_icons::Icon;

pub(super) use self::{form::FieldForm, widgets::draw_combo};
use self::{overrides::build_reset_edits, prefab_bar::draw_prefab_bar};
use super::{Panel, PanelFrame, drag, format_title};
use crate::{
    commands::{
        NEW_SCRIPT_LABEL,
        actions::{get_entity_icon, is_attachable},
    },
    context::{EditorContext, EditorRequest},
    document::selection::Selection,
    gui::{DockArea, Gui, theme},
};

type ComponentDrawer = Box<dyn FnMut(&Gui, EntityRef) -> Vec<Edit>>;

/// Shows the selection's components, with a widget for each registered field. With several entities
/// selected, it shows their common components, and edits apply to all of them.
pub struct InspectorPanel {
    drawers: HashMap<TypeId, ComponentDrawer>,
    form: FieldForm,
}

impl InspectorPanel {
    /// The window title.
    pub const TITLE: &str = "Inspector";

    /// Creates the panel.
    pub fn new() -> Self {
        Self { drawers: HashMap::new(), form: FieldForm::default() }
    }

    /// Registers custom widgets for the component `T`. `draw` modifies a copy, and the difference
    /// is undone and saved like any other edit.
    pub fn register_drawer<T: Component>(&mut self, mut draw: impl FnMut(&Gui, &mut T) + 'static) {
        let drawer = move |gui: &Gui, entity: EntityRef| {
            let Some(component) = entity.get::<T>() else { return Vec::new() };
            let mut copy = component.clone();
            draw(gui, &mut copy);
            Edit::diff_components(entity.id(), component, &copy)
        };
        self.drawers.insert(TypeId::of::<T>(), Box::new(drawer));
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }

    fn is_common_component(&self, world: &World, primary: EntityId, info: &ComponentInfo) -> bool {
        self.form.comparison.is_common_component(info.name)
            && world.entity(primary).is_some_and(|entity| info.get(entity).is_some())
    }

    fn draw_component(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        id: EntityId,
        info: &ComponentInfo,
    ) {
        let _component = gui.push_id(info.name);
        let title = format_title(info.name);
        let selection = context.selection.clone();
        let build_edits = |value: Option<Value>| {
            selection
                .iter()
                .map(|entity| Edit::SetComponent {
                    entity,
                    component: info.name.into(),
                    value: value.clone(),
                })
                .collect()
        };
        let is_expanded = draw_header(gui, &title, info.doc, || {
            builtin::draw_extra_menu_items(gui, world, context, info);
            if gui.draw_simple_menu_item("Reset") {
                let defaults = build_edits(Some(info.default_value()));
                let edits = build_reset_edits(world, context, info.name, &[], defaults);
                context.perform(world, &format!("Reset {title}"), edits);
            }
            if gui.draw_menu_item("Remove", "", info.type_id != TypeId::of::<Transform>(), false) {
                context.perform(world, &format!("Remove {title}"), build_edits(None));
            }
        });
        let Some(entity) = world.entity(id).filter(|_| is_expanded) else { return };
        match self.drawers.get_mut(&info.type_id).map(|drawer| drawer(gui, entity)) {
            Some(edits) if edits.is_empty() => {}
            Some(edits) => context.preview(
                gui,
                world,
                &format!("Edit {title}"),
                replicate_edits(&selection, &edits),
            ),
            None if self.form.edit_summary(gui, world, context, id, info) => {}
            None => self.form.edit_component(gui, world, context, id, info),
        }
        self.form.perform_override_action(world, context);
    }

    fn draw_add_component_menu(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        id: EntityId,
    ) {
        gui.dummy([0.0, gui.px(4.0)]);
        if gui.draw_button_with_width("Add Component", -f32::MIN_POSITIVE) {
            gui.open_popup("add");
        }
        let Some(_popup) = gui.begin_popup("add") else { return };
        let is_confirmed = self.form.picker.draw_search_field(gui);
        let registry = context.registry.clone();
        let mut components = builtin::list_visible_components(&registry);
        // Search results list the most common components first. The unfiltered list is sorted by
        // name.
        if self.form.picker.is_search_empty() {
            components.sort_by_key(|info| info.name);
        }
        let absent =
            components.into_iter().filter(|info| !self.is_common_component(world, id, info));
        let mut chosen = None;
        for (index, info) in
            absent.filter(|info| self.form.picker.matches(&format_title(info.name))).enumerate()
        {
            if gui.draw_simple_menu_item(&format_title(info.name)) || (is_confirmed && index == 0) {
                chosen = Some(info);
            }
            gui.draw_tooltip(info.doc);
        }
        gui.separator();
        let label = NEW_SCRIPT_LABEL;
        if gui.draw_simple_menu_item(label)
            || (is_confirmed && chosen.is_none() && self.form.picker.matches(label))
        {
            context.requests.push(EditorRequest::NewScript(Some(id)));
            gui.close_current_popup();
        }
        let Some(info) = chosen else { return };
        let edits = context
            .selection
            .entities(world)
            .filter(|&entity| info.get(entity).is_none())
            .flat_map(|entity| builtin::build_add_edits(entity, info, context))
            .collect();
        context.perform(world, &format!("Add {}", format_title(info.name)), edits);
        gui.close_current_popup();
    }
}

impl Panel for InspectorPanel {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn default_dock_area(&self) -> DockArea {
        DockArea::Right
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        let Some(id) = context.selection.primary() else {
            return gui
                .draw_hint("Select an entity in the Hierarchy or the Viewport to edit it here.");
        };
        // A widget that is being typed in must not carry its text over to another entity.
        let _entity = gui.push_id(id.to_string());
        self.form.comparison.update(world, context);
        draw_name_field(gui, world, context, id);
        let registry = context.registry.clone();
        let is_single_selection = context.selection.len() == 1;
        if is_single_selection {
            draw_prefab_bar(gui, world, context, id);
        }
        for info in builtin::list_visible_components(&registry) {
            if self.is_common_component(world, id, info) {
                self.draw_component(gui, world, context, id, info);
            }
        }
        if is_single_selection {
            draw_unknown_components(gui, world, context, id);
        }
        self.draw_add_component_menu(gui, world, context, id);
        gui.invisible_button("rest", gui.content_region_avail().map(|side| side.max(1.0)));
        gui.mark("Inspector background");
        if let Some(asset) = drag::accept_asset_drop(gui, is_attachable) {
            context.attach_asset(world, asset, id);
        }
    }
}

impl Default for InspectorPanel {
    fn default() -> Self {
        Self::new()
    }
}

fn draw_name_field(gui: &Gui, world: &mut World, context: &mut EditorContext, id: EntityId) {
    let Some(entity) = world.entity(id) else { return };
    gui.dummy([gui.frame_height(); 2]);
    gui.draw_icon(get_entity_icon(entity), gui.item_rect().center(), theme::ACCENT);
    gui.same_line();
    if context.selection.len() > 1 {
        gui.align_text_to_frame_padding();
        return gui
            .draw_paragraph(theme::TEXT, format_args!("{} entities", context.selection.len()));
    }
    let mut name = entity.name().to_owned();
    gui.draw_text_field("Name", "Name", &mut name, false);
    if gui.is_item_edited() && name != entity.name() {
        context.preview(gui, world, "Rename", vec![Edit::Rename { entity: id, name }]);
    }
}

/// Draws a component's collapsing header and its `menu`. Returns whether it is expanded.
pub(super) fn draw_header(gui: &Gui, title: &str, doc: &str, menu: impl FnOnce()) -> bool {
    gui.dummy([0.0, gui.px(1.0)]);
    let fill = gui.push_style_color(StyleColor::Header, theme::RAISED);
    // ImGui's own arrow is heavier than every other icon.
    let hidden = gui.push_style_color(StyleColor::Text, theme::TRANSPARENT);
    let is_expanded = gui.collapsing_header(
        "##header",
        TreeNodeFlags::DEFAULT_OPEN | TreeNodeFlags::ALLOW_ITEM_OVERLAP,
    );
    drop((hidden, fill));
    gui.draw_row_content(
        if is_expanded { Icon::ChevronDown } else { Icon::ChevronRight },
        title,
        gui.item_rect(),
        false,
        theme::TEXT,
    );
    gui.draw_tooltip(doc);
    let is_right_clicked = gui.is_item_clicked_with_button(imgui::MouseButton::Right);
    gui.same_line_at_right(gui.frame_height());
    if gui.draw_icon_button(Icon::EllipsisVertical, &format!("{title} options"), false)
        || is_right_clicked
    {
        gui.open_popup("options");
    }
    gui.popup("options", menu);
    is_expanded
}

/// Returns a copy of the field `edits` for each entity in `selection`.
fn replicate_edits(selection: &Selection, edits: &[Edit]) -> Vec<Edit> {
    let retarget = |id: EntityId, mut edit: Edit| {
        if let Edit::SetField { entity, .. } = &mut edit {
            *entity = id;
        }
        edit
    };
    selection
        .iter()
        .flat_map(|id| edits.iter().map(move |edit| retarget(id, edit.clone())))
        .collect()
}

fn draw_unknown_components(
    gui: &Gui,
    world: &mut World,
    context: &mut EditorContext,
    id: EntityId,
) {
    let Some(entity) = world.entity(id) else { return };
    let unknown = context
        .registry
        .iter_unknown_components(entity)
        .filter(|(name, field, _)| field.is_none() && !name.is_empty());
    let names: Vec<String> = unknown.map(|(name, ..)| name.to_owned()).collect();
    for (index, name) in names.into_iter().enumerate() {
        let _component = gui.push_id_usize(index);
        let remove = || {
            if gui.draw_simple_menu_item("Remove") {
                let edit =
                    Edit::SetComponent { entity: id, component: name.clone().into(), value: None };
                context.perform(world, &format!("Remove {name}"), vec![edit]);
            }
        };
        if draw_header(gui, "Unknown component", "", remove) {
            gui.draw_paragraph(
                theme::DIM,
                format_args!("This editor does not know {name:?}. It is kept, and saved as it is."),
            );
        }
    }
}
