//! The query traits, and how each query term fetches its column and row.
#![expect(unsafe_code, reason = "an iterator hands out `&mut` to many rows of several columns")]

use std::{
    any::{Any, TypeId},
    marker::PhantomData,
    ptr,
};

use legion::storage::ComponentStorage;

use super::{
    storage::ArchetypeChunk,
    table::{get_default_value, is_in_table, is_same_type},
};
use crate::{
    components::{NameComponent, Parent, Transform},
    id::EntityId,
    slot::Slot,
};

/// The terms that [`World::query_mut`](super::World::query_mut) accepts: `&T`, `&mut T`,
/// [`EntityId`], `Option<_>`, [`Without`], and tuples of up to eight of those.
pub trait Query: Fetch {}
impl<Q: Fetch> Query for Q {}

/// A [`Query`] without `&mut`, for [`World::query`](super::World::query).
pub trait ReadOnlyQuery: Query + ReadOnly {}
impl<Q: Fetch + ReadOnly> ReadOnlyQuery for Q {}

/// In a query, matches the entities that lack a `T`.
pub struct Without<T>(PhantomData<T>);

pub(super) use sealed::ColumnSource;
use sealed::{Fetch, ReadOnly};

mod sealed {
    use super::{ArchetypeChunk, EntityId, NameComponent, Parent, Slot, Transform, TypeId};

    /// The table columns and the archetype chunk that a query reads from.
    pub struct ColumnSource<'w> {
        pub(in crate::world) ids: *const EntityId,
        pub(in crate::world) transforms: *mut [Transform],
        pub(in crate::world) names: *mut [NameComponent],
        pub(in crate::world) parents: *const [Parent],
        /// `None` for the entities that are only in the table.
        pub(in crate::world) chunk: Option<ArchetypeChunk<'w>>,
    }

    pub trait Fetch {
        type Item<'w>;
        type Columns: Copy;

        /// Calls `visit` with each borrowed type, and whether the borrow is mutable.
        fn visit_borrows(visit: &mut impl FnMut(TypeId, bool));

        /// Returns a pointer to each column, or `None` if the entities of `source` cannot match.
        ///
        /// # Safety
        /// If the query borrows mutably, the caller has exclusive access to the world.
        unsafe fn columns(source: &ColumnSource) -> Option<Self::Columns>;

        /// Returns the item for one entity, or `None` if it does not match.
        ///
        /// # Safety
        /// `row` and `slot` identify one entity of the source that `columns` came from, the world
        /// stays borrowed for `'w`, and no mutable borrow is fetched twice.
        unsafe fn fetch<'w>(
            columns: Self::Columns,
            row: usize,
            slot: Slot,
        ) -> Option<Self::Item<'w>>;
    }

    pub trait ReadOnly {}
}

impl ColumnSource<'_> {
    fn table_column<T: 'static>(&self) -> Option<*mut [T]> {
        let columns: [&dyn Any; 3] = [&self.transforms, &self.names, &self.parents.cast_mut()];
        columns.into_iter().find_map(|column| column.downcast_ref().copied())
    }
}

#[inline(always)]
fn get_column_index<T: 'static>(row: usize, slot: Slot) -> usize {
    if is_in_table::<T>() { slot.index() } else { row }
}

impl<T> ReadOnly for &T {}
impl<T: Send + Sync + 'static> Fetch for &T {
    type Item<'w> = &'w T;
    type Columns = *const [T];

    fn visit_borrows(visit: &mut impl FnMut(TypeId, bool)) {
        visit(TypeId::of::<T>(), false);
    }

    unsafe fn columns(source: &ColumnSource) -> Option<*const [T]> {
        let stored = || source.chunk.as_ref()?.column::<T>().map(ptr::from_ref);
        source.table_column::<T>().map(<*mut [T]>::cast_const).or_else(stored)
    }

    #[inline(always)]
    unsafe fn fetch<'w>(column: *const [T], row: usize, slot: Slot) -> Option<&'w T> {
        if (is_same_type::<T, NameComponent>() || is_same_type::<T, Parent>())
            && slot.index() >= column.len()
        {
            return get_default_value();
        }
        // SAFETY: the transforms have a value for each slot and a legion column for each row, and
        // `QueryIter::new_mutable` rejects a query that also writes `T`.
        let component = unsafe { &*column.cast::<T>().add(get_column_index::<T>(row, slot)) };
        let is_root = (component as &dyn Any).downcast_ref() == Some(&Parent(EntityId::SCENE));
        (!is_root).then_some(component)
    }
}

impl<T: Send + Sync + 'static> Fetch for &mut T {
    type Item<'w> = &'w mut T;
    type Columns = *mut T;

    fn visit_borrows(visit: &mut impl FnMut(TypeId, bool)) {
        visit(TypeId::of::<T>(), true);
    }

    unsafe fn columns(source: &ColumnSource) -> Option<*mut T> {
        source.table_column::<T>().map(<*mut [T]>::cast).or_else(|| {
            let chunk = source.chunk.as_ref()?;
            // SAFETY: the caller has exclusive access to the world, and takes each chunk's column
            // once.
            let column = unsafe { chunk.storage::<T>()?.get_mut(chunk.archetype.index()) };
            Some(column?.into_slice().as_mut_ptr())
        })
    }

    #[inline(always)]
    unsafe fn fetch<'w>(column: *mut T, row: usize, slot: Slot) -> Option<&'w mut T> {
        // SAFETY: in bounds as for `&T`, and `QueryIter::new_mutable` resized the name column to
        // cover every slot. An entity occurs once, in one chunk, so no value is aliased.
        Some(unsafe { &mut *column.add(get_column_index::<T>(row, slot)) })
    }
}

impl ReadOnly for EntityId {}
impl Fetch for EntityId {
    type Item<'w> = Self;
    type Columns = *const Self;

    fn visit_borrows(_: &mut impl FnMut(TypeId, bool)) {}

    unsafe fn columns(source: &ColumnSource) -> Option<*const Self> {
        Some(source.ids)
    }

    #[inline(always)]
    unsafe fn fetch<'w>(ids: *const Self, _: usize, slot: Slot) -> Option<Self::Item<'w>> {
        // SAFETY: the table has an id for each slot, and no query writes it.
        Some(unsafe { *ids.add(slot.index()) })
    }
}

impl<Q: ReadOnly> ReadOnly for Option<Q> {}
impl<Q: Fetch> Fetch for Option<Q> {
    type Item<'w> = Option<Q::Item<'w>>;
    type Columns = Option<Q::Columns>;

    fn visit_borrows(visit: &mut impl FnMut(TypeId, bool)) {
        Q::visit_borrows(visit);
    }

    unsafe fn columns(source: &ColumnSource) -> Option<Self::Columns> {
        // SAFETY: the caller upholds the same contract.
        Some(unsafe { Q::columns(source) })
    }

    #[inline(always)]
    unsafe fn fetch<'w>(columns: Self::Columns, row: usize, slot: Slot) -> Option<Self::Item<'w>> {
        // SAFETY: the caller upholds the same contract.
        Some(columns.and_then(|columns| unsafe { Q::fetch(columns, row, slot) }))
    }
}

impl<T> ReadOnly for Without<T> {}
impl<T: Send + Sync + 'static> Fetch for Without<T> {
    type Item<'w> = ();
    type Columns = *const [Parent];

    fn visit_borrows(_: &mut impl FnMut(TypeId, bool)) {}

    unsafe fn columns(source: &ColumnSource) -> Option<Self::Columns> {
        let stored = source.chunk.as_ref().is_some_and(|chunk| chunk.storage::<T>().is_some());
        (is_same_type::<T, Parent>() || !(stored || is_in_table::<T>())).then_some(source.parents)
    }

    #[inline(always)]
    unsafe fn fetch<'w>(parents: Self::Columns, row: usize, slot: Slot) -> Option<Self::Item<'w>> {
        // SAFETY: these are the columns of `&Parent`, which no query writes.
        let has_parent = is_same_type::<T, Parent>()
            && unsafe { <&Parent>::fetch(parents, row, slot) }.is_some();
        (!has_parent).then_some(())
    }
}

macro_rules! impl_tuple_fetch {
    () => {};
    ($first:ident $first_column:ident $($rest:ident $rest_column:ident)*) => {
        impl_tuple_fetch!(@one $first $first_column $($rest $rest_column)*);
        impl_tuple_fetch!($($rest $rest_column)*);
    };
    (@one $($part:ident $column:ident)*) => {
        impl<$($part: ReadOnly),*> ReadOnly for ($($part,)*) {}
        impl<$($part: Fetch),*> Fetch for ($($part,)*) {
            type Item<'w> = ($($part::Item<'w>,)*);
            type Columns = ($($part::Columns,)*);

            fn visit_borrows(visit: &mut impl FnMut(TypeId, bool)) {
                $($part::visit_borrows(visit);)*
            }

            unsafe fn columns(source: &ColumnSource) -> Option<Self::Columns> {
                // SAFETY: the caller upholds the same contract.
                unsafe { Some(($($part::columns(source)?,)*)) }
            }

            #[inline(always)]
            unsafe fn fetch<'w>(columns: Self::Columns, row: usize, slot: Slot) -> Option<Self::Item<'w>> {
                let ($($column,)*) = columns;
                // SAFETY: the caller upholds the same contract.
                unsafe { Some(($($part::fetch($column, row, slot)?,)*)) }
            }
        }
    };
}
impl_tuple_fetch!(A a B b C c D d E e F f G g H h);
