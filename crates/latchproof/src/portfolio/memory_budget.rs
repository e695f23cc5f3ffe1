//! The memory estimates of the running tasks, against the limit.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::sync::lock;

/// One task's entry in a [`MemoryBudget`].
pub(crate) struct MemoryReservation {
    id: usize,
    bytes: usize,
}

#[derive(Default)]
struct State {
    /// `(bytes, id)` of each reservation that is not empty.
    reservations: BTreeSet<(usize, usize)>,
    total_bytes: usize,
    next_id: usize,
}

pub(crate) struct MemoryBudget {
    limit: Option<usize>,
    state: Mutex<State>,
}

impl MemoryBudget {
    pub fn new(limit: Option<usize>) -> MemoryBudget {
        MemoryBudget { limit, state: Mutex::default() }
    }

    pub fn register(&self) -> MemoryReservation {
        let mut state = lock(&self.state);
        state.next_id += 1;
        MemoryReservation { id: state.next_id, bytes: 0 }
    }

    /// Whether less than half of the limit is in use, so that more tasks may start.
    pub fn has_headroom(&self) -> bool {
        self.limit.is_none_or(|limit| lock(&self.state).total_bytes < limit / 2)
    }

    /// Records a task's usage. Returns false if the limit is exceeded and no other task uses more.
    pub fn update_usage(&self, reservation: &mut MemoryReservation, bytes: usize) -> bool {
        let mut state = lock(&self.state);
        state.reservations.remove(&(reservation.bytes, reservation.id));
        state.total_bytes = state.total_bytes - reservation.bytes + bytes;
        reservation.bytes = bytes;
        if bytes > 0 {
            state.reservations.insert((bytes, reservation.id));
        }
        self.limit.is_none_or(|limit| state.total_bytes <= limit)
            || state.reservations.last().is_some_and(|&(largest, _)| largest > bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_largest_reservation_is_refused() {
        let budget = MemoryBudget::new(Some(100));
        let (mut small, mut large) = (budget.register(), budget.register());
        assert!(budget.update_usage(&mut large, 70));
        assert!(budget.update_usage(&mut small, 40));
        assert!(!budget.update_usage(&mut large, 70));
        assert!(budget.update_usage(&mut large, 0));
        assert!(budget.update_usage(&mut small, 100));
        assert!(!budget.update_usage(&mut small, 101));
    }
}
