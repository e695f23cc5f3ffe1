//! Watch lists: for each literal, the clauses to visit when it becomes false.
//!
//! All lists share one pool, in variable order, so that each step of an unrolling is contiguous in memory. A list
//! starts with the short (binary and ternary) clauses that contain its literal, followed by the long clauses that watch
//! it.

use super::clauses::ClauseRef;
use crate::{Literal, PerLiteral};

/// For a short clause, its other two literals; a binary clause is padded with `Literal::FALSE`. For a long clause, a
/// blocker and the [`ClauseRef`].
pub(super) type Watch = [Literal; 2];

/// Offsets into the pool. `limit` is the end of the list's capacity.
#[derive(Clone, Copy, Default)]
pub(super) struct WatchList {
    pub start: u32,
    pub first_long: u32,
    pub end: u32,
    limit: u32,
}

#[derive(Default)]
pub(super) struct Watches {
    pub lists: PerLiteral<WatchList>,
    pub pool: Vec<Watch>,
}

impl Watches {
    pub fn grow(&mut self, variable_count: usize) {
        self.lists.grow(variable_count, WatchList::default());
    }

    #[inline(always)]
    pub fn push_long(&mut self, watched: Literal, blocker: Literal, clause: ClauseRef) {
        self.push(watched, [blocker, Literal(clause.0)]);
    }

    pub fn push_short(&mut self, literal: Literal, others: Watch) {
        self.push(literal, others);
        let list = &mut self.lists[literal];
        self.pool.swap(list.first_long as usize, list.end as usize - 1);
        list.first_long += 1;
    }

    #[inline(always)]
    fn push(&mut self, literal: Literal, entry: Watch) {
        let list = &mut self.lists[literal];
        if list.end == list.limit {
            move_to_end(&mut self.pool, list);
        }
        self.pool[list.end as usize] = entry;
        list.end += 1;
    }

    /// Compacts the pool. Keeps the short clauses that satisfy `is_kept`, and removes all long watches but reserves
    /// capacity for them.
    pub fn retain_short(&mut self, is_kept: impl Fn(Literal, Watch) -> bool) {
        let old = std::mem::take(&mut self.pool);
        self.pool.reserve(old.len());
        for (literal, list) in (0..).map(Literal).zip(self.lists.values_mut()) {
            let start = get_end_index(&self.pool);
            let short = &old[list.start as usize..list.first_long as usize];
            self.pool.extend(short.iter().filter(|&&others| is_kept(literal, others)));
            let (end, long) = (get_end_index(&self.pool), (list.end - list.first_long) as usize);
            self.pool.resize(self.pool.len() + long + long / 2 + 1, Watch::default());
            *list = WatchList { start, first_long: end, end, limit: get_end_index(&self.pool) };
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.pool.as_slice())
    }
}

#[cold]
fn move_to_end(pool: &mut Vec<Watch>, list: &mut WatchList) {
    let (start, length) = (get_end_index(pool), list.end - list.start);
    pool.extend_from_within(list.start as usize..list.end as usize);
    pool.resize(pool.len() + length as usize + 4, Watch::default());
    let limit = get_end_index(pool);
    *list = WatchList { start, first_long: start + (list.first_long - list.start), end: start + length, limit };
}

fn get_end_index(pool: &[Watch]) -> u32 {
    u32::try_from(pool.len()).expect("the watches take less than 32 GiB")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::create_proptest_config())]

        #[test]
        fn short_watches_precede_long_ones_after_reallocation(pushes in prop::collection::vec((0..4u32, any::<bool>()), 0..60)) {
            let mut watches = Watches::default();
            watches.grow(2);
            for (id, &(literal, is_short)) in (0..).zip(&pushes) {
                if is_short {
                    watches.push_short(Literal(literal), [Literal::FALSE, Literal(id)]);
                } else {
                    watches.push_long(Literal(literal), Literal::FALSE, ClauseRef(id));
                }
            }
            for (literal, list) in (0..).zip(watches.lists.values()) {
                for (range, is_short) in [(list.start..list.first_long, true), (list.first_long..list.end, false)] {
                    let mut actual = Vec::from_iter(range.map(|index| watches.pool[index as usize][1].index()));
                    actual.sort_unstable();
                    prop_assert_eq!(actual, Vec::from_iter((0..pushes.len()).filter(|&id| pushes[id] == (literal, is_short))));
                }
            }
        }
    }
}
