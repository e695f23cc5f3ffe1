//! Vectors with a typed index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The index type of a [`Table`]. It is derived from a densely numbered item, such as a node or a SAT variable.
pub trait TableKey: Copy {
    /// The number of keys that `item_count` items have. A variable has two literals, for example.
    fn count_keys(item_count: usize) -> usize {
        item_count
    }

    /// The index of this key's entry.
    fn to_index(self) -> usize;
}

/// A vector of `T` that only a `K` can index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<K, T>(Vec<T>, PhantomData<K>);

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Table(Vec::new(), PhantomData)
    }
}

impl<K: TableKey, T: Clone> Table<K, T> {
    /// A table for `item_count` items in which every entry is `value`.
    pub fn new(item_count: usize, value: T) -> Self {
        Table(vec![value; K::count_keys(item_count)], PhantomData)
    }

    /// Extends the table to `item_count` items, with `value` in the new entries. It never shrinks.
    pub fn grow(&mut self, item_count: usize, value: T) {
        if self.0.len() < K::count_keys(item_count) {
            self.0.resize(K::count_keys(item_count), value);
        }
    }

    /// The entry for `key`, or `None` if `key` is out of bounds.
    pub fn get(&self, key: K) -> Option<&T> {
        self.0.get(key.to_index())
    }

    /// All entries, in index order.
    pub fn values(&self) -> &[T] {
        &self.0
    }

    /// All entries, in index order.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<K: TableKey, T> Index<K> for Table<K, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, key: K) -> &T {
        &self.0[key.to_index()]
    }
}

impl<K: TableKey, T> IndexMut<K> for Table<K, T> {
    #[inline(always)]
    fn index_mut(&mut self, key: K) -> &mut T {
        &mut self.0[key.to_index()]
    }
}

#[cfg(test)]
mod tests {
    use crate::{Node, PerNode};

    #[test]
    fn grow_keeps_entries_and_never_shrinks() {
        let mut table = PerNode::new(2, 'a');
        table[Node::new(1)] = 'b';
        assert_eq!(table.get(Node::new(2)), None);
        table.grow(3, 'c');
        table.grow(1, 'd');
        assert_eq!(table.values(), ['a', 'b', 'c']);
    }
}
