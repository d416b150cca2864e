//! The entity hierarchy, as doubly linked lists of siblings indexed by slot.

use std::iter::successors;

use crate::slot::{Slot, SlotSet};

/// Parent, child and sibling links between slots. No operation recurses, so any depth is safe.
///
/// The scene's slot is the parent of the roots. It is never a child or a sibling, so in those links
/// it is the null value.
#[derive(Default)]
pub(super) struct EntityTree {
    /// Stored separately from the other links, because propagation reads only these.
    parents: Vec<Slot>,
    links: Vec<Links>,
    with_children: SlotSet,
    with_parent: SlotSet,
    /// Parents whose children do not occupy consecutive slots in order. The children of any other
    /// parent can be marked a word at a time, without following links.
    non_contiguous: SlotSet,
}

#[derive(Clone, Copy)]
struct Links {
    first_child: Slot,
    last_child: Slot,
    previous: Slot,
    next: Slot,
}

const NONE: Slot = Slot::SCENE;
const UNLINKED: Links = Links { first_child: NONE, last_child: NONE, previous: NONE, next: NONE };

#[inline]
fn to_option(slot: Slot) -> Option<Slot> {
    (slot != NONE).then_some(slot)
}

impl EntityTree {
    pub(super) fn push_row(&mut self) {
        self.parents.push(NONE);
        self.links.push(UNLINKED);
    }

    pub(super) fn reserve(&mut self, rows: usize) {
        self.parents.reserve(rows);
        self.links.reserve(rows);
    }

    /// Resets the links of a slot whose entire subtree is being removed.
    pub(super) fn clear_row(&mut self, slot: Slot) {
        self.parents[slot.index()] = NONE;
        self.links[slot.index()] = UNLINKED;
        self.with_children.remove(slot);
        self.with_parent.remove(slot);
        self.non_contiguous.remove(slot);
    }

    #[inline]
    pub(super) fn parents(&self) -> &[Slot] {
        &self.parents
    }

    /// The slots that are not roots.
    #[inline]
    pub(super) fn with_parent(&self) -> &SlotSet {
        &self.with_parent
    }

    #[inline]
    pub(super) fn parent(&self, slot: Slot) -> Option<Slot> {
        to_option(self.parents[slot.index()])
    }

    #[inline]
    pub(super) fn first_child(&self, slot: Slot) -> Option<Slot> {
        to_option(self.links[slot.index()].first_child)
    }

    #[inline]
    pub(super) fn last_child(&self, slot: Slot) -> Option<Slot> {
        to_option(self.links[slot.index()].last_child)
    }

    #[inline]
    pub(super) fn next_sibling(&self, slot: Slot) -> Option<Slot> {
        to_option(self.links[slot.index()].next)
    }

    #[inline]
    pub(super) fn previous_sibling(&self, slot: Slot) -> Option<Slot> {
        to_option(self.links[slot.index()].previous)
    }

    #[inline]
    pub(super) fn children(&self, slot: Slot) -> impl Iterator<Item = Slot> + '_ {
        successors(self.first_child(slot), |&child| self.next_sibling(child))
    }

    /// Iterates over `slot` and its ancestors, up to the root.
    pub(super) fn ancestors_inclusive(&self, slot: Slot) -> impl Iterator<Item = Slot> + '_ {
        successors(to_option(slot), |&slot| self.parent(slot))
    }

    /// Iterates over `root` and its descendants in pre-order.
    pub(super) fn subtree(&self, root: Slot) -> impl Iterator<Item = Slot> + '_ {
        successors(Some(root), move |&slot| {
            self.first_child(slot).or_else(|| {
                let mut ancestors =
                    self.ancestors_inclusive(slot).take_while(|&ancestor| ancestor != root);
                ancestors.find_map(|ancestor| self.next_sibling(ancestor))
            })
        })
    }

    /// Whether `slot` is `root` or a descendant of it. A subtree's size is at least its depth, so
    /// the ancestor walk stops when the subtree iterator ends; that keeps building any tree near
    /// linear.
    pub(super) fn is_in_subtree(&self, slot: Slot, root: Slot) -> bool {
        self.ancestors_inclusive(slot).zip(self.subtree(root)).any(|(ancestor, _)| ancestor == root)
    }

    /// Links the unlinked `slot` among the children of `parent`: ahead of `before`, or else last.
    #[inline]
    pub(super) fn link(&mut self, slot: Slot, parent: Slot, before: Option<Slot>) {
        let previous = match before {
            Some(next) => self.links[next.index()].previous,
            None => self.links[parent.index()].last_child,
        };
        if before.is_some() || to_option(previous).is_some_and(|previous| previous.0 + 1 != slot.0)
        {
            self.non_contiguous.insert(parent);
        }
        self.parents[slot.index()] = parent;
        self.link_siblings(parent, previous, slot);
        self.link_siblings(parent, slot, before.unwrap_or(NONE));
        self.with_children.insert(parent);
        self.with_parent.set(slot, parent != NONE);
    }

    #[inline]
    pub(super) fn unlink(&mut self, slot: Slot) {
        let parent = self.parents[slot.index()];
        let links = self.links[slot.index()];
        self.link_siblings(parent, links.previous, links.next);
        if self.first_child(parent).is_none() {
            self.with_children.remove(parent);
            self.non_contiguous.remove(parent);
        } else if links.previous != NONE && links.next != NONE {
            self.non_contiguous.insert(parent);
        }
    }

    /// Makes `next` follow `previous` among the children of `parent`.
    #[inline]
    fn link_siblings(&mut self, parent: Slot, previous: Slot, next: Slot) {
        match to_option(previous) {
            Some(previous) => self.links[previous.index()].next = next,
            None => self.links[parent.index()].first_child = next,
        }
        match to_option(next) {
            Some(next) => self.links[next.index()].previous = previous,
            None => self.links[parent.index()].last_child = previous,
        }
    }

    /// Adds the descendants of every member to `set`, visiting each slot once. `stack` is scratch
    /// space.
    pub(super) fn add_descendants(&self, set: &mut SlotSet, stack: &mut Vec<Slot>) {
        stack.extend(set.iter_masked(|word| self.with_children.word(word)));
        while let Some(parent) = stack.pop() {
            let Links { first_child, last_child, .. } = self.links[parent.index()];
            if !self.non_contiguous.contains(parent) {
                set.insert_run(first_child, last_child, &self.with_children, stack);
                continue;
            }
            for child in self.children(parent) {
                if set.insert(child) && self.first_child(child).is_some() {
                    stack.push(child);
                }
            }
        }
    }
}
