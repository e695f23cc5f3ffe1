//! Justice properties, by strongly connected components.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use latchproof_engine::{Stop, Trace};

use crate::engine::reconstruct_run;
use crate::{ExplicitEngine, MAX_PAIRS, Model, StateInputPair};

/// Searches for a lasso that violates the justice `property`. The outer `None` means that the search was stopped or
/// exceeded [`MAX_PAIRS`].
///
/// A lasso exists exactly if some reachable strongly connected component has a cycle and satisfies each literal in some
/// pair.
pub fn find_lasso(model: &Model, property: usize, stop: &Stop) -> Option<Option<Trace>> {
    let reachable = ExplicitEngine::reachable(model);
    let mut visited = BTreeSet::new();
    for &first in reachable.keys().filter(|&&pair| model.satisfies_constraints(pair)) {
        if stop.is_requested() || reachable.len() > MAX_PAIRS {
            return None;
        }
        if visited.contains(&first) {
            continue;
        }
        let component = find_component(model, first);
        let find_witness = |&literal: &u32| component.iter().copied().find(|&pair| model.evaluate(pair)(literal));
        if let Some(witnesses) =
            model.justice[property].iter().map(find_witness).collect::<Option<Vec<StateInputPair>>>()
            && !component.is_empty()
        {
            let mut run = reconstruct_run(first, &reachable);
            for target in witnesses.into_iter().chain([first]) {
                run.extend(reconstruct_run(target, &search_forward(model, run[run.len() - 1])));
            }
            run.pop();
            return Some(Some(model.trace(&run)));
        }
        visited.extend(component);
    }
    Some(None)
}

/// The allowed pairs that follow `start` in one step or more, each with the one before it.
fn search_forward(model: &Model, start: StateInputPair) -> BTreeMap<StateInputPair, Option<StateInputPair>> {
    let mut before = BTreeMap::new();
    let mut queue = VecDeque::from([(start, None)]);
    while let Some((pair, as_predecessor)) = queue.pop_front() {
        for next in model.pairs(model.next_state(pair)).filter(|&next| model.satisfies_constraints(next)) {
            before.entry(next).or_insert_with(|| {
                queue.push_back((next, Some(next)));
                as_predecessor
            });
        }
    }
    before
}

/// The pairs that follow `first` and lead back to it; none if it is on no cycle.
fn find_component(model: &Model, first: StateInputPair) -> BTreeSet<StateInputPair> {
    let mut entering: BTreeMap<u32, Vec<StateInputPair>> = BTreeMap::new();
    search_forward(model, first)
        .into_keys()
        .for_each(|pair| entering.entry(model.next_state(pair)).or_default().push(pair));
    let (mut component, mut pending) = (BTreeSet::new(), vec![first]);
    while let Some(pair) = pending.pop() {
        let earlier = entering.remove(&pair.state).unwrap_or_default();
        component.extend(&earlier);
        pending.extend(earlier);
    }
    component
}
