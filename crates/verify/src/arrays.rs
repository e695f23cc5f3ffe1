//! The checker's own construction of an array abstraction.
//!
//! The description of the abstraction is untrusted: every description that is accepted here gives a model that
//! over-approximates the original. `docs/btor2.md` has the argument and the order of the leaves.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use latchproof_aig::{Circuit, Signal, Translation};
use latchproof_btor::{Abstraction, Builder, Model, Node, NodeId, Op, Prophecy, Sort, TrackedAddress, bit_blast};

use crate::rejection::Rejection;

/// The circuit of `model`, which is simplified, under `abstraction`.
pub fn rebuild_abstraction(model: &Model, abstraction: &Abstraction) -> Result<Arc<Circuit>, Rejection> {
    let large_sorts =
        model.nodes().map(|(_, node)| node.sort).filter(|sort| sort.bit_count() > abstraction.max_expanded_bits);
    let mut rebuilder = Rebuilder {
        model,
        abstracted_rows: large_sorts.filter_map(get_row_sort).collect(),
        builder: Builder::new(),
        values: HashMap::new(),
        oracles: HashMap::new(),
        indices: Vec::new(),
        cells: HashMap::new(),
    };
    let abstract_model = rebuilder.rebuild(&abstraction.addresses).map(|()| rebuilder.builder.finish());
    let abstract_model =
        abstract_model.ok_or_else(|| Rejection::Mismatch("the array abstraction does not fit the model".into()))?;
    Ok(bit_blast(&abstract_model).map_err(|error| Rejection::Mismatch(error.to_string()))?.circuit)
}

/// Whether structural hashing shows that two circuits have the same latches, properties and constraints, so that a
/// proof that is verified on one needs no second check on the other.
pub fn are_structurally_equal(first: &Circuit, second: &Circuit) -> bool {
    let count_leaves = |circuit: &Circuit| (circuit.graph.input_count(), circuit.graph.latch_count());
    if count_leaves(first) != count_leaves(second) {
        return false;
    }
    let mut builder = latchproof_aig::Builder::with_leaves_of(&first.graph);
    let [first, second] = [first, second].map(|circuit| {
        let mut translation = Translation::by_position(&circuit.graph, &circuit.graph);
        let mut copy = |signal: Signal| translation.copy(&circuit.graph, signal, &mut builder);
        let latches: Vec<_> =
            circuit.latches.iter().map(|latch| (copy(latch.next), latch.reset.map(&mut copy))).collect();
        let sections = [&circuit.bad, &circuit.constraints, &circuit.fairness].into_iter().chain(&circuit.justice);
        let sections: Vec<Vec<Signal>> =
            sections.map(|section| section.iter().copied().map(&mut copy).collect()).collect();
        (latches, sections)
    });
    first == second
}

/// The innermost array sort within `sort`.
fn get_row_sort(sort: Sort) -> Option<Sort> {
    Some(Sort::array(sort.index_widths().next_back()?, Sort::bit_vector(sort.width())))
}

struct Rebuilder<'a> {
    model: &'a Model,
    abstracted_rows: HashSet<Sort>,
    builder: Builder,
    /// The abstract node of each node that is not an abstracted array.
    values: HashMap<NodeId, NodeId>,
    /// The free input that an access yields at an untracked address.
    oracles: HashMap<NodeId, NodeId>,
    /// The value of each tracked address. It is the same in every step.
    indices: Vec<NodeId>,
    /// The word of an array node at the tracked address with this index.
    cells: HashMap<(NodeId, usize), NodeId>,
}

impl Rebuilder<'_> {
    fn is_abstracted(&self, id: NodeId) -> bool {
        get_row_sort(self.model.get_sort(id)).is_some_and(|row| self.abstracted_rows.contains(&row))
    }

    fn get_value(&self, id: NodeId) -> Option<NodeId> {
        self.values.get(&id).copied()
    }

    fn get_cell(&self, array: NodeId, address: usize) -> Option<NodeId> {
        self.cells.get(&(array, address)).copied()
    }

    /// Whether an array node has a cell for this address.
    fn is_tracked(&self, array: NodeId, address: usize) -> bool {
        let (sort, width) = (self.model.get_sort(array), self.builder.model().get_sort(self.indices[address]).width());
        self.is_abstracted(array) && !sort.element().is_array() && sort.index_width() == width
    }

    fn rebuild(&mut self, addresses: &[TrackedAddress]) -> Option<()> {
        let model = self.model;
        // Invariant of `frozen`: these nodes have the same value in every step.
        let mut frozen = HashSet::new();
        for (id, node) in model.nodes() {
            let is_frozen = match node.op {
                _ if self.is_abstracted(id) => continue,
                Op::Input(_) => false,
                Op::State(_) => model.get_state(id)?.next == Some(id),
                _ => node.operands().iter().all(|operand| frozen.contains(operand)),
            } && !node.sort.is_array();
            if is_frozen || node.operands().is_empty() {
                self.copy_node(id);
                frozen.extend(is_frozen.then_some(id));
            } else if node.operands().iter().any(|&operand| self.is_abstracted(operand)) {
                self.oracles.insert(id, self.builder.add_input(node.sort, None));
            }
        }
        let histories =
            addresses.iter().map(|address| self.add_address(address, &frozen)).collect::<Option<Vec<_>>>()?;
        for (id, node) in model.nodes() {
            if self.is_abstracted(id) {
                (0..addresses.len()).try_for_each(|address| self.define_cell(id, node, address))?;
            } else if self.oracles.contains_key(&id) {
                self.define_access(id, node)?;
            } else if !self.values.contains_key(&id) {
                self.copy_node(id);
            }
        }
        self.define_states()?;
        let values = &self.values;
        self.builder.model_mut().copy_statements(model, |id| values.get(&id).copied());
        for (address, (tracked, history)) in addresses.iter().zip(histories).enumerate() {
            if let TrackedAddress::Prophecy(prophecy) = tracked {
                self.guard_bad_states(prophecy, address, &history)?;
            }
        }
        Some(())
    }

    fn copy_node(&mut self, id: NodeId) {
        let value = self.builder.copy_node(self.model, id, |operand| self.values[&operand]);
        self.values.insert(id, value);
    }

    /// Adds the leaves of one tracked address, and returns its history bits.
    fn add_address(&mut self, tracked: &TrackedAddress, frozen: &HashSet<NodeId>) -> Option<Vec<NodeId>> {
        let (index, history_length) = match tracked {
            TrackedAddress::Constant { width, value } => (self.builder.constant(*width, value.clone()), 0),
            TrackedAddress::Frozen(node) => (self.get_value(*frozen.get(node)?)?, 0),
            TrackedAddress::Prophecy(Prophecy { access, trigger, delay }) => {
                self.oracles.get(access)?;
                let width = self.model.get_sort(self.model.node(*access).operands[0]).index_width();
                let variable = self.builder.add_state(Sort::bit_vector(width), None);
                self.builder.set_next(variable, variable);
                (variable, trigger.len().min(1) + delay)
            }
        };
        let history = (0..history_length).map(|_| self.builder.add_state(Sort::BOOLEAN, None)).collect();
        let address = self.indices.len();
        self.indices.push(index);
        for (array, node) in self.model.nodes() {
            let cell = match node.op {
                _ if !self.is_tracked(array, address) => continue,
                Op::State(_) => self.builder.add_state(node.sort.element(), None),
                Op::Input(_) | Op::Read => self.builder.add_input(node.sort.element(), None),
                _ => continue,
            };
            self.cells.insert((array, address), cell);
        }
        Some(history)
    }

    fn define_cell(&mut self, array: NodeId, node: &Node, address: usize) -> Option<()> {
        if !self.is_tracked(array, address) || self.cells.contains_key(&(array, address)) {
            return Some(());
        }
        let cell = match (node.op, node.operands()) {
            (Op::Fill(_), &[word]) => self.get_value(word)?,
            (Op::Ite, &[condition, then, otherwise]) => self.builder.ite(
                self.get_value(condition)?,
                self.get_cell(then, address)?,
                self.get_cell(otherwise, address)?,
            ),
            (Op::Write, &[previous, index, word]) => {
                let is_hit = self.builder.eq(self.get_value(index)?, self.indices[address]);
                self.builder.ite(is_hit, self.get_value(word)?, self.get_cell(previous, address)?)
            }
            _ => return None,
        };
        self.cells.insert((array, address), cell);
        Some(())
    }

    /// With the true value for its oracle and true cells, an access has its true value.
    fn define_access(&mut self, id: NodeId, node: &Node) -> Option<()> {
        let (mut value, &[array, second]) = (self.oracles[&id], node.operands()) else { return None };
        for address in (0..self.indices.len()).rev() {
            let Some(cell) = self.get_cell(array, address) else { continue };
            value = match node.op {
                Op::Read => {
                    let is_hit = self.builder.eq(self.get_value(second)?, self.indices[address]);
                    self.builder.ite(is_hit, cell, value)
                }
                Op::Eq => {
                    let agrees = self.builder.eq(cell, self.get_cell(second, address)?);
                    self.builder.and(agrees, value)
                }
                _ => return None,
            };
        }
        self.values.insert(id, value);
        Some(())
    }

    fn define_states(&mut self) -> Option<()> {
        for state in &self.model.states {
            // `None` stands for the state itself, and an address for its cell.
            for part in (0..self.indices.len()).map(Some).chain([None]) {
                let look_up =
                    |id: NodeId| part.map_or(self.values.get(&id), |address| self.cells.get(&(id, address))).copied();
                let Some(register) = look_up(state.node) else { continue };
                if let Some(init) = state.init {
                    self.builder.set_init(register, look_up(init)?);
                }
                if let Some(next) = state.next {
                    self.builder.set_next(register, look_up(next)?);
                }
            }
        }
        Some(())
    }

    /// The guard depends on the prophecy variable through at most one step, in which some value makes it true.
    fn guard_bad_states(&mut self, prophecy: &Prophecy, address: usize, history: &[NodeId]) -> Option<()> {
        let (access, true_bit) = (self.model.node(prophecy.access), self.builder.ones(1));
        let &[array, second] = access.operands() else { return None };
        let mut guard = match access.op {
            Op::Read => self.builder.eq(self.get_value(second)?, self.indices[address]),
            Op::Eq => {
                let agrees = self.builder.eq(self.get_cell(array, address)?, self.get_cell(second, address)?);
                let differs = self.builder.not(agrees);
                self.builder.or(self.get_value(prophecy.access)?, differs)
            }
            _ => return None,
        };
        for (stage, &register) in history.iter().enumerate() {
            let is_hold_stage = stage == 0 && !prophecy.trigger.is_empty();
            for &(node, expected) in prophecy.trigger.iter().filter(|_| is_hold_stage) {
                let condition = self.get_value(node)?;
                let operands = if expected { [condition, guard, register] } else { [condition, register, guard] };
                guard = self.builder.try_apply(Op::Ite, &operands).ok()?;
            }
            self.builder.set_init(register, true_bit);
            self.builder.set_next(register, guard);
            guard = if is_hold_stage { guard } else { register };
        }
        let mut properties = std::mem::take(&mut self.builder.model_mut().bad);
        properties.iter_mut().for_each(|bad| bad.node = self.builder.and(bad.node, guard));
        self.builder.model_mut().bad = properties;
        Some(())
    }
}
