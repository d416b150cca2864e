//! The editor's registered panels, with their visibility, docking and focus.

use std::{any::Any, cell::Cell, collections::BTreeMap, rc::Rc};

use caffeine_ecs::profile;

use crate::{
    context::{Command, EditorRequest, RegistrationError, check_name},
    gui::{
        DockArea, Gui,
        raw::{self, LayoutAction},
    },
    panels::{Panel, PanelFrame},
};

#[derive(Default)]
pub(crate) struct PanelSet {
    /// In registration order.
    entries: Vec<PanelEntry>,
    /// The visibility from the user's settings, by title, for panels that are added later.
    saved_visibility: BTreeMap<String, bool>,
    layout_action: LayoutAction,
    /// Windows to bring to the front, one each frame.
    focus_queue: Vec<&'static str>,
}

struct PanelEntry {
    panel: Box<dyn Panel>,
    title: &'static str,
    area: DockArea,
    /// Shared with the panel's View menu command.
    is_visible: Rc<Cell<bool>>,
}

impl PanelSet {
    /// Adds `panel`, if `add_command` accepts the command that shows and hides it.
    pub(super) fn add(
        &mut self,
        panel: Box<dyn Panel>,
        add_command: impl FnOnce(Command) -> Result<(), RegistrationError>,
    ) -> Result<(), RegistrationError> {
        let title = panel.title();
        check_name("add_panel: the title", title)?;
        if self.get_visibility(title).is_some() {
            return Err(RegistrationError::DuplicatePanel(title));
        }
        let is_visible = Rc::new(Cell::new(self.saved_visibility.get(title) != Some(&false)));
        add_command(create_toggle_command(title, &is_visible))?;
        self.entries.push(PanelEntry { title, area: panel.default_dock_area(), panel, is_visible });
        if self.layout_action == LayoutAction::Keep {
            self.layout_action = LayoutAction::Fit;
        }
        Ok(())
    }

    pub(super) fn get_mut<P: Panel>(&mut self) -> Option<&mut P> {
        self.entries.iter_mut().find_map(|entry| (&mut *entry.panel as &mut dyn Any).downcast_mut())
    }

    pub(super) fn get_visibility(&self, title: &str) -> Option<&Cell<bool>> {
        self.entries.iter().find(|entry| entry.title == title).map(|entry| &*entry.is_visible)
    }

    /// Iterates over each panel's title and whether it is visible.
    pub(crate) fn iter_visibility(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.entries.iter().map(|entry| (entry.title, entry.is_visible.get()))
    }

    /// Applies `visibility`, by title, to the current panels and to any that are added later.
    pub(crate) fn restore_visibility(&mut self, visibility: BTreeMap<String, bool>) {
        for entry in &self.entries {
            if let Some(&is_visible) = visibility.get(entry.title) {
                entry.is_visible.set(is_visible);
            }
        }
        self.saved_visibility = visibility;
    }

    /// Shows the panel `title`, and brings it to the front.
    pub(super) fn focus(&mut self, title: &'static str) {
        if let Some(is_visible) = self.get_visibility(title) {
            is_visible.set(true);
            self.focus_queue.push(title);
        }
    }

    /// Shows every panel in its default dock area.
    pub(super) fn reset_layout(&mut self) {
        for entry in &self.entries {
            entry.is_visible.set(true);
        }
        self.layout_action = LayoutAction::Reset;
    }

    pub(super) fn update_layout(&mut self, gui: &Gui) {
        if !self.focus_queue.is_empty() && !raw::has_modal(gui) {
            raw::release_active_item(gui);
            raw::focus_window(gui, self.focus_queue.remove(0));
            gui.request_redraw();
        }
        let layout = self.entries.iter().map(|entry| (entry.title, entry.area));
        if raw::draw_dock_space(gui, layout.clone(), std::mem::take(&mut self.layout_action)) {
            // The first panel of each area is its active tab. The empty title delays them by one
            // frame, until the windows are docked.
            let active_tabs = [DockArea::Right, DockArea::Bottom, DockArea::Center]
                .into_iter()
                .filter_map(|area| Some(layout.clone().find(|&(_, other)| other == area)?.0));
            self.focus_queue.splice(..0, std::iter::once("").chain(active_tabs));
            gui.request_redraw();
        }
    }

    /// Draws the panels. Those in the centre come last, so that the viewport shows this frame's
    /// edits.
    pub(super) fn draw(&mut self, gui: &Gui, mut frame: PanelFrame) {
        for is_center in [false, true] {
            for entry in self
                .entries
                .iter_mut()
                .filter(|entry| (entry.area == DockArea::Center) == is_center)
            {
                let _scope = profile::scope(entry.title);
                let was_visible = entry.is_visible.get();
                let mut is_visible = was_visible;
                frame.run_panel(gui, &mut *entry.panel, Some(&mut is_visible));
                // Otherwise the value stays, since the panel may have run its own toggle command.
                if is_visible != was_visible {
                    entry.is_visible.set(is_visible);
                }
            }
        }
    }
}

fn create_toggle_command(title: &'static str, is_visible: &Rc<Cell<bool>>) -> Command {
    let is_checked = Rc::clone(is_visible);
    let is_visible = Rc::clone(is_visible);
    Command::new(format!("view.panel.{title}"), title, move |_, _, context| {
        if !is_visible.take() {
            context.requests.push(EditorRequest::FocusPanel(title));
        }
    })
    .in_menu("View", 10)
    .with_palette_label(format!("Show or Hide {title}"))
    .checked_when(move |_| is_checked.get())
}
