//! Edits a component or any other record through a field table, and converts the changes to scene
//! edits.

use caffeine_ecs::{ComponentInfo, EntityId, FieldInfo, PathSegment, Record, Value, World};
use caffeine_scene::Edit;

use super::{
    fields::{FieldEditOutcome, FieldTable},
    overrides::{OverrideState, build_reset_edits},
    reference_fields::ReferencePicker,
    replicate_edits,
    selection_comparison::SelectionComparison,
};
use crate::{
    context::EditorContext,
    gui::{Gui, raw},
};

/// The state that field widgets keep between frames.
#[derive(Default)]
pub(in crate::panels) struct FieldForm {
    pub(super) picker: ReferencePicker,
    pub(super) comparison: SelectionComparison,
    pub(super) overrides: OverrideState,
    /// The id of the widget whose edit added a settings component to the scene. Its later edits
    /// replace that one, so each must add the component again.
    adding_widget_id: Option<u32>,
}

impl FieldForm {
    /// Draws the fields of `record`, except those named in `hidden`, which are not read. If one is
    /// edited, returns a modified copy and the index of that field.
    pub(in crate::panels) fn edit_copy<T: Record + Clone>(
        &mut self,
        gui: &Gui,
        world: &World,
        context: &mut EditorContext,
        name: &str,
        record: &T,
        hidden: &[&str],
    ) -> Option<(T, usize)> {
        let hide = |field: &FieldInfo| FieldInfo {
            hidden: field.hidden || hidden.contains(&field.name),
            ..*field
        };
        let infos: Vec<_> = record.fields().iter().map(hide).collect();
        let read = |(index, field): (usize, &FieldInfo)| {
            (field.name.into(), if field.hidden { Value::None } else { record.get(index) })
        };
        let mut values: Vec<_> = infos.iter().enumerate().map(read).collect();
        let entity = context.selection.entities(world).next_back().unwrap_or(world.scene());
        let scope = self.overrides.next_scope.take();
        let Self { picker, comparison: shared, .. } = self;
        let fields = FieldTable {
            gui,
            world,
            context,
            picker,
            comparison: shared,
            entity,
            scope: scope.as_ref(),
            outcome: FieldEditOutcome::default(),
        };
        let _id = gui.push_id(name);
        let mut copy = record.clone();
        let outcome = fields.draw(name, &infos, &mut values);
        if let Some(pending_action) = scope.zip(outcome.override_action) {
            self.overrides.pending_action = Some(pending_action);
        }
        let index = outcome.changed_index?;
        context.log.ok_or_log(copy.set(index, &values[index].1)).map(|()| (copy, index))
    }

    /// Draws a component of the scene entity or of the primary selection, and applies the user's
    /// edits.
    pub(in crate::panels) fn edit_component(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        id: EntityId,
        info: &ComponentInfo,
    ) {
        let Some(entity) = world.entity(id) else { return };
        // A world that was not loaded from a file may lack a settings component until it is first
        // edited.
        let stored = context.registry.read(entity, info.name);
        let is_stored = stored.is_some();
        let mut value = stored.unwrap_or_else(|| info.default_value());
        let Value::Map(entries) = &mut value else { return };
        let is_single_selection = context.selection.len() == 1;
        let scope = is_single_selection
            .then(|| self.overrides.get_scope(context, entity, info.name))
            .flatten();
        let Self { picker, comparison: shared, adding_widget_id: adding, overrides } = self;
        let fields = FieldTable {
            gui,
            world,
            context,
            picker,
            comparison: shared,
            entity,
            scope: scope.as_ref(),
            outcome: FieldEditOutcome::default(),
        };
        let outcome = fields.draw(info.name, info.fields, entries);
        if let Some(pending_action) = scope.zip(outcome.override_action) {
            overrides.pending_action = Some(pending_action);
        }
        let Some(index) = outcome.changed_index.filter(|_| is_stored || id == EntityId::SCENE)
        else {
            return;
        };
        let name = info.fields[index].name;
        let new_value = entries[index].1.clone();
        let is_whole_field_reset = outcome.reset_path.as_ref().is_some_and(|path| path.len() == 1);
        let widget = raw::get_active_item_id(gui);
        *adding = (!is_stored || *adding == Some(widget)).then_some(widget);
        let edit = match (outcome.element_index, &new_value) {
            _ if adding.is_some() => {
                Edit::SetComponent { entity: id, component: info.name.into(), value: Some(value) }
            }
            // Set only this element, so that each selected entity keeps its other elements.
            (Some(element_index), Value::Vector(elements))
                if !matches!(info.fields[index].kind, caffeine_ecs::Kind::Optional(_)) =>
            {
                let path = vec![PathSegment::Key(name.into()), PathSegment::Index(element_index)];
                Edit::SetField {
                    entity: id,
                    component: info.name.into(),
                    path,
                    value: Value::Float(elements[element_index]),
                }
            }
            _ => Edit::set_field(id, info.name, name, new_value),
        };
        let edits = if id == EntityId::SCENE || is_single_selection {
            vec![edit]
        } else if let Edit::SetField { value: new @ Value::List(_), .. } = &edit
            && let Some(old) = context.registry.read(entity, info.name)
            && let Some(old) = old.get(name).filter(|_| !is_whole_field_reset)
        {
            let repeat_change = |other| {
                Edit::repeat_field_change(other, &context.registry, info.name, name, old, new)
            };
            context.selection.entities(world).map(repeat_change).collect()
        } else {
            replicate_edits(&context.selection, &[edit])
        };
        let edits = match outcome.reset_path {
            Some(path) => build_reset_edits(world, context, info.name, &path, edits),
            None => edits,
        };
        context.preview(gui, world, &format!("Set {}", outcome.title), edits);
    }
}
