//! Typed event queues for communication between systems.

use std::{
    any::{Any, TypeId},
    cell::RefCell,
};

/// Typed messages between systems. Every system, the sender included, reads each exactly once: later
/// in the same tick, or else in the next.
#[derive(Default)]
pub struct Events {
    queues: Vec<Box<dyn AnyEventQueue>>,
    /// The number of system runs so far. It is the timestamp of the events that are sent now.
    system_run_count: u64,
    /// The event types that have been read at least once.
    read_types: RefCell<Vec<TypeId>>,
}

/// The events of one type, oldest first, each with its timestamp.
struct EventQueue<E>(Vec<(u64, E)>);

trait AnyEventQueue: Any {
    fn remove_older_than(&mut self, timestamp: u64);
}

impl<E: 'static> AnyEventQueue for EventQueue<E> {
    fn remove_older_than(&mut self, timestamp: u64) {
        self.0.drain(..self.0.partition_point(|(sent_at, _)| *sent_at < timestamp));
    }
}

impl Events {
    /// Sends an event of any type.
    pub fn send<E: 'static>(&mut self, event: E) {
        let mut queues = self.queues.iter_mut().map(|queue| queue.as_mut() as &mut dyn Any);
        match queues.find_map(|queue| queue.downcast_mut::<EventQueue<E>>()) {
            Some(queue) => queue.0.push((self.system_run_count, event)),
            None => self.queues.push(Box::new(EventQueue(vec![(self.system_run_count, event)]))),
        }
    }

    /// Iterates in order over the events of type `E` sent since the running system last ran.
    /// Between ticks, iterates over those of the last tick.
    pub fn read<E: 'static>(&self) -> impl Iterator<Item = &E> {
        if !self.has_reader::<E>() {
            self.read_types.borrow_mut().push(TypeId::of::<E>());
        }
        let mut queues = self.queues.iter().map(|queue| queue.as_ref() as &dyn Any);
        let queue = queues.find_map(|queue| queue.downcast_ref::<EventQueue<E>>());
        let events = queue.into_iter().flat_map(|queue| &queue.0);
        events.take_while(|(sent_at, _)| *sent_at < self.system_run_count).map(|(_, event)| event)
    }

    /// Returns whether [`read`](Self::read) has been called for `E` in this run. A sender can skip
    /// the work of producing events that nothing reads.
    pub fn has_reader<E: 'static>(&self) -> bool {
        self.read_types.borrow().contains(&TypeId::of::<E>())
    }

    /// Advances the timestamp, and removes the events that all `system_count` systems have read.
    pub(super) fn end_system_run(&mut self, system_count: usize) {
        self.system_run_count += 1;
        let oldest = self.system_run_count.saturating_sub(system_count as u64);
        for queue in &mut self.queues {
            queue.remove_older_than(oldest);
        }
    }
}
