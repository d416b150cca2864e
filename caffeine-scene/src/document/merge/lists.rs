//! Merges lists whose items have an identity: the items one by one, and then their order.

use caffeine_ecs::Value;
use foldhash::{HashMap, HashSet};

use super::values::{Sides, ValueMerger};
use crate::document::{
    conflict::{BASE, ConflictKind, OURS, THEIRS},
    patch::{
        are_sides_equivalent, encode_texts,
        items::{
            Item, KeyGenerator, align_items, index_items, list_items, list_keys, sort_set_items,
        },
    },
};

/// Two items that both sides added with the same name are distinct if one of these fields differs:
/// a tile set's texture, or an animation event's frame.
const DISTINGUISHING_FIELDS: [&str; 2] = ["texture", "frame"];

/// The items of `[base, ours, theirs]`, in which the versions of one item have the same key.
pub(super) type AlignedLists<'v> = [Vec<Item<'v>>; 3];

/// Returns `None` unless each side of `field` is a list of items that have an identity.
pub(super) fn align_lists<'v>(
    field: &str,
    [base, ours, theirs]: Sides<'v>,
) -> Option<AlignedLists<'v>> {
    let base = base.map_or(Some(Vec::new()), |base| list_items(field, base))?;
    let ours = align_items(field, &base, ours?)?;
    let mut theirs = align_items(field, &base, theirs?)?;
    let mut generator = KeyGenerator::default();
    generator.used.extend([&base, &ours, &theirs].into_iter().flat_map(|items| list_keys(items)));
    let base_index = index_items(&base);
    let our_index = index_items(&ours);
    for (key, theirs) in theirs.iter_mut().filter(|(key, _)| !base_index.contains_key(key.as_str()))
    {
        let is_distinct = |ours: &&Value| {
            DISTINGUISHING_FIELDS
                .iter()
                .any(|field| !are_sides_equivalent(ours.get(field), theirs.get(field)))
        };
        if our_index.get(key.as_str()).is_some_and(is_distinct) {
            *key = generator.generate_key(key.clone());
        }
    }
    drop((base_index, our_index));
    Some([base, ours, theirs])
}

impl ValueMerger {
    /// Returns `None` if the items have no identity.
    pub(super) fn merge_list(&mut self, sides: Sides) -> Option<Value> {
        let lists = align_lists(self.path.last()?, sides)?;
        let items = self.merge_items(&lists, &HashSet::default());
        Some(Value::List(items.into_iter().map(|(_, item)| item).collect()))
    }

    /// Returns the merged items with their keys in `lists`. Removing an item whose key is in
    /// `required_keys` is a conflict, even if the other side did not modify it.
    pub(super) fn merge_items(
        &mut self,
        lists: &AlignedLists,
        required_keys: &HashSet<String>,
    ) -> Vec<(String, Value)> {
        let field = self.path.last().cloned().unwrap_or_default();
        let indices = lists.each_ref().map(|items| index_items(items));
        let first_conflict = self.conflicts.len();
        let mut merged = HashMap::default();
        let only_theirs =
            lists[THEIRS].iter().filter(|(key, _)| !indices[OURS].contains_key(key.as_str()));
        for (key, _) in lists[OURS].iter().chain(only_theirs) {
            let sides = indices.each_ref().map(|index| index.get(key.as_str()).copied());
            let item = self.with_key(key, |merger| {
                if !required_keys.contains(key) {
                    return merger.merge_value(sides);
                }
                merger.add_conflict(ConflictKind::Value, sides);
                sides[OURS].or(sides[THEIRS]).cloned()
            });
            merged.extend(item.map(|item| (key.as_str(), item)));
        }

        let (mut order, their_order) = merge_orders(lists, |key| merged.contains_key(key));
        sort_set_items(&field, &mut order, |key| *key);
        let list = Value::List(order.iter().filter_map(|key| merged.remove(key)).collect());

        // A conflict's path must have the item's key in the merged list, where it may be renamed.
        let merged_keys = list_keys(&list_items(&field, &list).unwrap_or_default());
        let merged_keys: HashMap<&str, String> = order.iter().copied().zip(merged_keys).collect();
        let depth = self.path.len();
        for value in
            self.conflicts[first_conflict..].iter_mut().flat_map(|conflict| &mut conflict.values)
        {
            if let Some(key) = merged_keys.get(value.path[depth].as_str()) {
                value.path[depth].clone_from(key);
            }
        }
        if let Some(their_order) = their_order {
            let base_order = lists[BASE].iter().map(|(key, _)| key.as_str()).collect();
            let orders = [&base_order, &order, &their_order].map(|order: &Vec<&str>| {
                let keys = order.iter().filter_map(|key| merged_keys.get(key).cloned());
                encode_texts(&keys.collect::<Vec<_>>())
            });
            self.add_conflict(ConflictKind::Order, orders.each_ref().map(Some));
        }
        let Value::List(items) = list else { return Vec::new() };
        order.into_iter().map(String::from).zip(items).collect()
    }
}

/// Returns the merged order of the keys for which `is_kept` returns `true`. If both sides reordered
/// them differently, it follows ours, and the second result is the order that follows theirs.
fn merge_orders<'k>(
    lists: &'k AlignedLists,
    is_kept: impl Fn(&str) -> bool,
) -> (Vec<&'k str>, Option<Vec<&'k str>>) {
    let orders: [Vec<&str>; 3] = lists.each_ref().map(|items| {
        items.iter().map(|(key, _)| key.as_str()).filter(|key| is_kept(key)).collect()
    });
    let key_sets: [HashSet<&str>; 3] =
        orders.each_ref().map(|order| order.iter().copied().collect());
    let is_shared = |key: &str| key_sets[OURS].contains(key) && key_sets[THEIRS].contains(key);

    // An item that only one side has follows the shared item that precedes it there.
    let mut followers = HashMap::<Option<&str>, Vec<&str>>::default();
    for order in &orders[OURS..] {
        let mut previous = None;
        for &key in order {
            if is_shared(key) {
                previous = Some(key);
            } else {
                followers.entry(previous).or_default().push(key);
            }
        }
    }
    let follow_side = |side: usize| -> Vec<&'k str> {
        let shared = orders[side].iter().copied().filter(|key| is_shared(key)).map(Some);
        let with_followers = std::iter::once(None).chain(shared).flat_map(|key| {
            key.into_iter().chain(followers.get(&key).into_iter().flatten().copied())
        });
        with_followers.collect()
    };

    let is_compared =
        |key: &str| is_shared(key) && (lists[BASE].is_empty() || key_sets[BASE].contains(key));
    let [base, ours, theirs]: [Vec<&str>; 3] = orders
        .each_ref()
        .map(|order| order.iter().copied().filter(|key| is_compared(key)).collect());
    if ours == theirs || theirs == base {
        (follow_side(OURS), None)
    } else if ours == base {
        (follow_side(THEIRS), None)
    } else {
        (follow_side(OURS), Some(follow_side(THEIRS)))
    }
}
