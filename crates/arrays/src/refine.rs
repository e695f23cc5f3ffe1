//! Refinement: which address to track so that a spurious counterexample is excluded.

use std::collections::BTreeSet;

use latchproof::aig::PropertyId;
use latchproof_btor::{Lowered, NodeId, Op, Prophecy, Sort, TrackedAddress};
use rustc_hash::FxHashMap;

use crate::concretise::Conflict;
use crate::run::{AbstractRun, TimedNode};

/// The maximum delay of a prophecy. An access that is older than this is not tied to the failure by a pipeline.
const MAX_DELAY: usize = 16;

/// The maximum number of conditions in a trigger.
const MAX_TRIGGER_LENGTH: usize = 16;

/// The maximum total size of the arrays that are expanded when refinement fails.
const MAX_FALLBACK_BITS: u64 = 1 << 19;

/// Up to this total size, expanding the arrays is faster than refining with prophecies.
const MAX_CHEAP_EXPANSION_BITS: u64 = 1 << 13;

fn count_array_bits(lowered: &Lowered) -> u64 {
    let nodes = lowered.simplified().nodes().map(|(_, node)| node);
    let arrays = nodes.filter(|node| node.sort.is_array() && matches!(node.op, Op::Input(_) | Op::State(_)));
    arrays.fold(0, |sum, node| sum.saturating_add(node.sort.bit_count()))
}

/// Whether the arrays are small enough for the engines to make progress when all are expanded.
pub fn is_expansion_affordable(lowered: &Lowered) -> bool {
    count_array_bits(lowered) <= MAX_FALLBACK_BITS
}

/// New addresses to track: frozen nodes that are the index of a conflicting read, or else one prophecy for the
/// latest conflict.
pub fn choose_addresses(run: &AbstractRun, property: PropertyId, conflicts: &[Conflict]) -> Vec<TrackedAddress> {
    let (model, abstraction) = (run.model(), run.lowered.abstraction());
    let get_access = |conflict: &Conflict| match *conflict {
        Conflict::Read(access) | Conflict::Disequality(access) => Some(access),
        Conflict::Equality(..) => None,
    };
    let mut accesses: Vec<TimedNode> = conflicts.iter().filter_map(get_access).collect();
    accesses.sort_unstable_by(|left, right| right.cmp(left));
    accesses.dedup();

    let is_new = |address: &TrackedAddress| !abstraction.addresses.contains(address);
    let frozen: Vec<TrackedAddress> =
        find_frozen_indices(run, &accesses).into_iter().map(TrackedAddress::Frozen).filter(is_new).collect();
    // A prophecy is about the step of a failure, and a lasso has none.
    let allows_prophecy =
        matches!(property, PropertyId::Bad(_)) && count_array_bits(run.lowered) > MAX_CHEAP_EXPANSION_BITS;
    if !frozen.is_empty() || !allows_prophecy {
        return frozen;
    }
    let is_tracked = |access: &TimedNode| {
        let node = model.node(access.node);
        node.op == Op::Read && !is_new(&TrackedAddress::Frozen(node.operands[1]))
    };
    let candidates = accesses.iter().filter(|access| !is_tracked(access));
    let mut prophecies = candidates.filter_map(|&access| create_prophecy(run, access).map(TrackedAddress::Prophecy));
    prophecies.find(|address| is_new(address) && abstraction.is_applicable(model, address)).into_iter().collect()
}

/// The frozen indices of the reads among `accesses`. For another index, a relevant frozen node with the same value
/// in this run: a scoreboard compares an index with its watched address, often some steps after the read.
fn find_frozen_indices(run: &AbstractRun, accesses: &[TimedNode]) -> BTreeSet<NodeId> {
    let (model, is_frozen) = (run.model(), run.model().mark_frozen_nodes());
    let get_key = |at: TimedNode| (model.get_sort(at.node), run.get_word(at));
    let is_relevant = |node| (0..run.step_count()).any(|step| run.is_relevant(TimedNode { step, node }));
    let variables =
        model.nodes().map(|(id, _)| id).filter(|&id| is_frozen[id.index()] && model.get_constant(id).is_none());
    // Of several nodes with one value, the earliest is inserted last.
    let by_value: FxHashMap<_, NodeId> = variables
        .filter(|&node| is_relevant(node))
        .rev()
        .map(|node| (get_key(TimedNode { step: 0, node }), node))
        .collect();
    let reads = accesses.iter().filter(|access| model.node(access.node).op == Op::Read);
    let indices = reads.map(|read| read.with_node(model.node(read.node).operands[1]));
    let find_frozen_node = |index: TimedNode| {
        if is_frozen[index.node.index()] { Some(index.node) } else { by_value.get(&get_key(index)).copied() }
    };
    indices.filter_map(find_frozen_node).collect()
}

/// A prophecy that selects `access` in this run. It has a trigger if that shortens the delay.
fn create_prophecy(run: &AbstractRun, access: TimedNode) -> Option<Prophecy> {
    let last_step = run.step_count() - 1;
    let untriggered = Prophecy { access: access.node, trigger: Vec::new(), delay: last_step - access.step };
    if untriggered.delay == 0 {
        return Some(untriggered);
    }
    let trigger = find_propagation_conditions(run, access);
    let is_triggered =
        |&step: &usize| trigger.iter().all(|&(node, value)| run.is_true(TimedNode { step, node }) == value);
    // The value of a read reaches a register one step later at the earliest, so the last step is not considered.
    let delay = (access.step + 1..last_step).find(is_triggered).map_or(1, |step| last_step + 1 - step);
    let prophecy = if trigger.is_empty() { untriggered } else { Prophecy { access: access.node, trigger, delay } };
    (prophecy.delay <= MAX_DELAY).then_some(prophecy)
}

/// The select and enable conditions on one path along which the value of `access` reaches a state or a root.
fn find_propagation_conditions(run: &AbstractRun, access: TimedNode) -> Vec<(NodeId, bool)> {
    let (mut current, mut conditions) = (access.node, Vec::new());
    for (id, node) in run.model().nodes().skip(access.node.index() + 1) {
        let at = access.with_node(id);
        if !run.is_relevant(at) || !run.list_justifying_operands(at).contains(&current) {
            continue;
        }
        let [a, b, _] = node.operands;
        let condition = match node.op {
            Op::Ite => Some(a),
            Op::And if node.sort == Sort::BOOLEAN && run.is_true(at) => Some(if a == current { b } else { a }),
            _ => None,
        };
        conditions.extend(condition.map(|condition| (condition, run.is_true(at.with_node(condition)))));
        current = id;
    }
    conditions.truncate(MAX_TRIGGER_LENGTH);
    conditions.sort_unstable();
    conditions.dedup();
    conditions
}
