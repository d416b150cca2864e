//! The commands of the Edit menu: history, clipboard, selection and entity creation.

use caffeine_ecs::{EntityRef, World};
use caffeine_scene::Edit;
use heck::ToSnakeCase;
use imgui::Key;

use super::{EntityTemplate, ids, panel_titles};
use crate::{
    context::{Command, EditorContext, EditorRequest, Shortcut, ShortcutScope},
    document::labels::format_undo_label,
    gui::Gui,
};

/// The panels that show entities.
const ENTITY_SCOPE: ShortcutScope =
    ShortcutScope::Panels(&[panel_titles::HIERARCHY, panel_titles::VIEWPORT]);

pub(super) fn list_edit_commands() -> Vec<Command> {
    let has_selection = |context: &EditorContext| !context.selection.is_empty();
    let create_request_command = |id: &str, label: &str, request: EditorRequest| {
        Command::new(id, label, move |_, _, context| context.requests.push(request.clone()))
    };
    vec![
        Command::new("edit.undo", "Undo", |_, world, context| context.undo(world))
            .in_menu("Edit", 10)
            .with_shortcut(Shortcut::ctrl(Key::Z))
            .with_key_repeat()
            .with_label_suffix(|context| context.history().undo_label())
            .enabled_when(|context| {
                !context.is_playing() && context.history().undo_label().is_some()
            }),
        Command::new("edit.redo", "Redo", |_, world, context| context.redo(world))
            .in_menu("Edit", 10)
            .with_shortcut(Shortcut::ctrl(Key::Z).with_shift())
            .with_shortcut(Shortcut::ctrl(Key::Y))
            .with_key_repeat()
            .with_label_suffix(|context| context.history().redo_label())
            .enabled_when(|context| {
                !context.is_playing() && context.history().redo_label().is_some()
            }),
        Command::new(ids::CUT, "Cut", cut_selection)
            .in_menu("Edit", 20)
            .with_shortcut(Shortcut::ctrl(Key::X))
            .with_scope(ENTITY_SCOPE)
            .enabled_when(has_selection),
        Command::new(ids::COPY, "Copy", |gui, world, context| {
            _ = copy_selection(gui, world, context)
        })
        .in_menu("Edit", 20)
        .with_shortcut(Shortcut::ctrl(Key::C))
        .with_scope(ENTITY_SCOPE)
        .enabled_when(has_selection),
        Command::new(ids::PASTE, "Paste", paste_entities)
            .in_menu("Edit", 20)
            .with_shortcut(Shortcut::ctrl(Key::V))
            .with_scope(ENTITY_SCOPE),
        Command::new(ids::DUPLICATE, "Duplicate", |_, world, context| {
            duplicate_selection(world, context)
        })
        .in_menu("Edit", 20)
        .with_shortcut(Shortcut::ctrl(Key::D))
        .with_scope(ENTITY_SCOPE)
        .enabled_when(has_selection),
        create_request_command(ids::RENAME, "Rename", EditorRequest::RenameSelection)
            .in_menu("Edit", 20)
            .with_shortcut(Shortcut::new(Key::F2))
            .with_scope(ENTITY_SCOPE)
            .enabled_when(has_selection),
        Command::new(ids::DELETE, "Delete", |_, world, context| {
            delete_selection(world, context, "Delete")
        })
        .in_menu("Edit", 20)
        .with_shortcut(Shortcut::new(Key::Delete))
        .with_scope(ENTITY_SCOPE)
        .enabled_when(has_selection),
        Command::new("edit.select_all", "Select All", |_, world, context| {
            context.selection.set(world.entities().map(EntityRef::id))
        })
        .in_menu("Edit", 30)
        .with_shortcut(Shortcut::ctrl(Key::A))
        .with_scope(ENTITY_SCOPE),
        create_request_command(ids::FIND_ENTITY, "Find Entity", EditorRequest::FindEntity)
            .in_menu("Edit", 30)
            .with_shortcut(Shortcut::ctrl(Key::F)),
        create_request_command(
            ids::FRAME_SELECTION,
            "Frame Selection",
            EditorRequest::FrameSelection,
        )
        .in_menu("View", 20)
        .with_shortcut(Shortcut::new(Key::F))
        .with_scope(ENTITY_SCOPE),
    ]
}

pub(super) fn list_create_commands() -> impl Iterator<Item = Command> {
    EntityTemplate::GROUPS.into_iter().zip((0..).step_by(10)).flat_map(|(templates, group)| {
        templates.iter().map(move |&template| {
            let name = template.name();
            Command::new(
                format!("create.{}", name.to_snake_case()),
                name,
                move |_, world, context| context.create_from_template(world, template, name, None),
            )
            .in_menu("Edit/Create", group)
            .with_palette_label(format!("Create {name}"))
        })
    })
}

fn cut_selection(gui: &Gui, world: &mut World, context: &mut EditorContext) {
    if copy_selection(gui, world, context) {
        delete_selection(world, context, "Cut");
    }
}

/// Copies the selection to the clipboard, and returns whether that succeeded.
fn copy_selection(gui: &Gui, world: &World, context: &EditorContext) -> bool {
    let text = context.serializer().copy_entities(world, &context.selection.collect_roots(world));
    context.log.ok_or_log(text).map(|text| gui.set_clipboard_text(text)).is_some()
}

fn paste_entities(gui: &Gui, world: &mut World, context: &mut EditorContext) {
    let primary = context.selection.entities(world).next_back();
    let parent = primary.and_then(EntityRef::parent).map(EntityRef::id);
    let text = gui.clipboard_text().unwrap_or_default();
    let result = Edit::paste(world, &context.serializer(), &text, parent)
        .map_err(|error| format!("Paste: cannot read entities from the clipboard: {error}"));
    if let Some((ids, edits)) = context.log.ok_or_log(result) {
        context.perform_and_select(world, "Paste", ids, edits);
    }
}

fn duplicate_selection(world: &mut World, context: &mut EditorContext) {
    let label = format_undo_label("Duplicate", &context.selection, world);
    let roots = context.selection.collect_roots(world);
    let (copies, edits) = Edit::duplicate_all(world, &context.registry, &roots);
    context.perform_and_select(world, &label, copies, edits);
}

/// Deletes the selection as an undo entry whose label starts with `verb`.
fn delete_selection(world: &mut World, context: &mut EditorContext, verb: &str) {
    let label = format_undo_label(verb, &context.selection, world);
    let roots = context.selection.collect_roots(world);
    let edits = roots.into_iter().map(|entity| Edit::Despawn { entity }).collect();
    context.perform_and_select(world, &label, Vec::new(), edits);
}
