//! The query iterator, which joins legion's archetype columns with the world's table.
#![expect(unsafe_code, reason = "an iterator hands out `&mut` to many rows of several columns")]

use std::{any::TypeId, borrow::Cow, ptr};

use super::{
    World,
    fetch::{ColumnSource, Query, ReadOnlyQuery},
    storage::ArchetypeChunks,
    table::EntityTable,
    tracker::ChangeTracker,
};
use crate::{
    components::{NameComponent, Parent, Transform},
    slot::{Slot, SlotSet},
};

/// The iterator of [`World::query`] and [`World::query_mut`].
pub struct QueryIter<'w, Q: Query> {
    /// The current chunk's columns. They are outside `state` so that the compiler can keep them in
    /// registers.
    columns: Option<Q::Columns>,
    slots: *const Slot,
    rows: std::ops::Range<usize>,
    state: Box<QueryState<'w>>,
}

struct QueryState<'w> {
    source: ColumnSource<'w>,
    chunks: ArchetypeChunks<'w>,
    /// The current chunk's slots. Initially, the slots of the matching entities that are not in
    /// legion.
    slots: Cow<'w, [Slot]>,
    started: bool,
    /// Where a mutable query records its writes: the dirty transform set, and the tracker.
    write_tracking: Option<(&'w mut SlotSet, &'w mut ChangeTracker)>,
}

impl<'w, Q: Query> QueryIter<'w, Q> {
    pub(super) fn new_read_only(world: &'w World) -> Self
    where
        Q: ReadOnlyQuery,
    {
        let EntityTable { ids, transform_storage: poses, names, parents, alive, .. } = &world.table;
        let transforms = ptr::from_ref(&poses.locals[..]).cast_mut();
        let names = ptr::from_ref(&names[..]).cast_mut();
        let source = ColumnSource {
            ids: ids.as_ptr(),
            transforms,
            names,
            parents: &parents[..],
            chunk: None,
        };
        Self::new(source, &world.storage, alive, None)
    }

    pub(super) fn new_mutable(world: &'w mut World) -> Self {
        Q::visit_borrows(&mut |id, mutable| {
            let mut borrow_count = 0;
            Q::visit_borrows(&mut |other, _| borrow_count += usize::from(other == id));
            let allowed = !mutable || (borrow_count == 1 && id != TypeId::of::<Parent>());
            let query = std::any::type_name::<Q>();
            assert!(
                allowed,
                "invalid query {query}: it has `&mut Parent`, or borrows a type twice, once mutably"
            );
            if mutable && id == TypeId::of::<NameComponent>() {
                world.table.resize_name_column(world.table.ids.len());
            }
        });
        let EntityTable { ids, transform_storage: poses, names, parents, alive, .. } =
            &mut world.table;
        let transforms = ptr::from_mut(&mut poses.locals[..]);
        let names = ptr::from_mut(&mut names[..]);
        let source = ColumnSource {
            ids: ids.as_ptr(),
            transforms,
            names,
            parents: &parents[..],
            chunk: None,
        };
        Self::new(source, &world.storage, alive, Some((&mut poses.dirty, &mut world.tracker)))
    }

    fn new(
        source: ColumnSource<'w>,
        storage: &'w super::ArchetypeStorage,
        alive: &SlotSet,
        write_tracking: Option<(&'w mut SlotSet, &'w mut ChangeTracker)>,
    ) -> Self {
        let mut slots = Vec::new();
        // SAFETY: a query that borrows mutably comes only from `new_mutable`, which holds `&mut
        // World`.
        if unsafe { Q::columns(&source) }.is_some() {
            let mut stored = SlotSet::default();
            stored.extend(storage.chunks().flat_map(|chunk| chunk.slots).copied());
            slots.extend(alive.iter_masked(|word| !stored.word(word)));
        }
        let state = QueryState {
            source,
            chunks: storage.chunks(),
            slots: slots.into(),
            started: false,
            write_tracking,
        };
        Self { columns: None, slots: ptr::null(), rows: 0..0, state: Box::new(state) }
    }
}

impl QueryState<'_> {
    /// Advances to the next matching chunk, and marks its mutably borrowed components as changed.
    #[inline(never)]
    fn advance<Q: Query>(&mut self) -> Option<(Q::Columns, &[Slot])> {
        loop {
            if std::mem::replace(&mut self.started, true) {
                let chunk = self.chunks.next()?;
                self.slots = chunk.slots.into();
                self.source.chunk = Some(chunk);
            }
            // SAFETY: as in `QueryIter::new`.
            let Some(columns) = (unsafe { Q::columns(&self.source) }) else { continue };
            if let Some((dirty, tracker)) = &mut self.write_tracking {
                Q::visit_borrows(&mut |id, mutable| {
                    if mutable && id == TypeId::of::<Transform>() {
                        dirty.extend(self.slots.iter().copied());
                    }
                    if mutable {
                        tracker.record_writes(id, &self.slots);
                    }
                });
            }
            return Some((columns, &self.slots));
        }
    }
}

impl<'w, Q: Query> Iterator for QueryIter<'w, Q> {
    type Item = Q::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Q::Item<'w>> {
        loop {
            let Some(row) = self.rows.next() else {
                let (columns, slots) = self.state.advance::<Q>()?;
                (self.columns, self.slots, self.rows) =
                    (Some(columns), slots.as_ptr(), 0..slots.len());
                continue;
            };
            // SAFETY: `rows` is the unvisited range of the slots that `state` keeps alive,
            // `columns` belongs to the same chunk, and the world is borrowed for `'w`.
            if let Some(item) = unsafe { Q::fetch(self.columns?, row, *self.slots.add(row)) } {
                return Some(item);
            }
        }
    }
}
