//! Commands whose actions need more than the context, and are queued for their owner to run.

use std::{cell::RefCell, rc::Rc};

use crate::context::Command;

pub(crate) struct ActionQueue<A>(Rc<RefCell<Vec<A>>>);

impl<A: Copy + 'static> ActionQueue<A> {
    pub(crate) fn new() -> Self {
        Self(Rc::default())
    }

    /// Creates a command that appends `action` to this queue.
    pub(crate) fn create_command(&self, id: &str, label: &str, action: A) -> Command {
        let actions = Rc::clone(&self.0);
        Command::new(id, label, move |_, _, _| actions.borrow_mut().push(action))
    }

    pub(crate) fn take_actions(&self) -> Vec<A> {
        self.0.take()
    }
}
