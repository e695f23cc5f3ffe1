//! The abstract model that the engines check.
//!
//! Each tracked address has a *cell* for each array node: the word of that node at the address. A read takes the
//! cell of the first address that equals its index, and otherwise an *oracle* input. An equality of arrays is its
//! oracle and the equality of the cells. A bad state counts only if each prophecy variable has guessed right.
//!
//! The order of the leaves is part of the proof format. Inputs: the model's inputs and the oracles in node order,
//! then for each address the cells of array inputs and of rows. States: the model's, then for each address its
//! prophecy variable, history bits and cells.

use rustc_hash::FxHashMap;

use super::description::{Abstraction, Prophecy, TrackedAddress};
use crate::blast::get_leaf_name;
use crate::builder::Builder;
use crate::model::{Model, NodeId, Wire};
use crate::op::Op;
use crate::sort::Sort;

/// What an input or state of an abstract model stands for. Addresses are given by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum LeafOrigin {
    /// A node of the model: an input or state, or an access whose oracle this is.
    Node(NodeId),
    /// The word of an array node at a tracked address.
    Cell { array: NodeId, address: usize },
    /// A prophecy variable.
    Prophecy { address: usize },
    /// A bit that records whether a prophecy variable has guessed right.
    History { address: usize, stage: usize },
}

#[derive(Clone, Debug)]
pub(crate) struct AbstractModel {
    pub model: Model,
    /// By node index of the concrete model; `None` for an abstracted array.
    pub images: Vec<Option<NodeId>>,
    pub leaves: Vec<(LeafOrigin, NodeId)>,
}

/// The logic for one tracked address.
struct Tracker {
    index: NodeId,
    /// By array node of the concrete model.
    cells: FxHashMap<NodeId, NodeId>,
    history: Vec<NodeId>,
}

struct Abstractor<'a> {
    source: &'a Model,
    is_abstracted: Vec<bool>,
    names: FxHashMap<NodeId, String>,
    builder: Builder,
    images: Vec<Option<NodeId>>,
    oracles: FxHashMap<NodeId, NodeId>,
    trackers: Vec<Tracker>,
    leaves: Vec<(LeafOrigin, NodeId)>,
}

/// `source` is simplified, and each address of `abstraction` is applicable to it.
pub(crate) fn build_abstract_model(source: &Model, abstraction: &Abstraction) -> AbstractModel {
    let leaves = source.inputs.iter().map(|input| input.node).chain(source.states.iter().map(|state| state.node));
    let wire_names = source.list_named_nodes().map(|(name, node)| (node, name.to_owned()));
    let mut abstractor = Abstractor {
        source,
        is_abstracted: abstraction.mark_abstracted_nodes(source),
        names: wire_names.chain(leaves.map(|leaf| (leaf, get_leaf_name(source, leaf)))).collect(),
        builder: Builder::new(),
        images: vec![None; source.node_count()],
        oracles: FxHashMap::default(),
        trackers: Vec::new(),
        leaves: Vec::new(),
    };
    abstractor.add_leaves_and_frozen_nodes();
    abstraction.addresses.iter().for_each(|address| abstractor.add_tracker(address));
    source.nodes().for_each(|(id, _)| abstractor.translate_node(id));
    abstractor.connect_states();
    abstractor.add_statements(abstraction);
    AbstractModel { model: abstractor.builder.finish(), images: abstractor.images, leaves: abstractor.leaves }
}

impl Abstractor<'_> {
    fn get_image(&self, id: NodeId) -> NodeId {
        self.images[id.index()].expect("operands are translated first")
    }

    /// Whether the node is a read of a word from an abstracted array, or an equality of abstracted arrays.
    fn is_access(&self, id: NodeId) -> bool {
        let node = self.source.node(id);
        !node.sort.is_array() && node.operands().first().is_some_and(|array| self.is_abstracted[array.index()])
    }

    fn copy_node(&mut self, id: NodeId) -> NodeId {
        let images = &self.images;
        let image = self.builder.copy_node(self.source, id, |operand| images[operand.index()].expect("translated"));
        self.images[id.index()] = Some(image);
        image
    }

    fn add_leaf(&mut self, origin: LeafOrigin, is_state: bool, sort: Sort, name: String) -> NodeId {
        let add = if is_state { Builder::add_state } else { Builder::add_input };
        let leaf = add(&mut self.builder, sort, Some(name));
        self.leaves.push((origin, leaf));
        leaf
    }

    /// Frozen nodes go first, since any of them may be a tracked address.
    fn add_leaves_and_frozen_nodes(&mut self) {
        let is_frozen = self.source.mark_frozen_nodes();
        for (id, node) in self.source.nodes() {
            if self.is_access(id) {
                let oracle = self.add_leaf(LeafOrigin::Node(id), false, node.sort, format!("$oracle{}", id.index()));
                self.oracles.insert(id, oracle);
            } else if matches!(node.op, Op::Input(_) | Op::State(_)) && !self.is_abstracted[id.index()] {
                let (is_state, name) = (matches!(node.op, Op::State(_)), self.names[&id].clone());
                self.images[id.index()] = Some(self.add_leaf(LeafOrigin::Node(id), is_state, node.sort, name));
            } else if is_frozen[id.index()] {
                self.copy_node(id);
            }
        }
    }

    fn add_tracker(&mut self, tracked: &TrackedAddress) {
        let (address, mut history) = (self.trackers.len(), Vec::new());
        let mut name = format!("$address{address}");
        let index = match tracked {
            TrackedAddress::Constant { width, value } => {
                name = value.to_string();
                self.builder.constant(*width, value.clone())
            }
            TrackedAddress::Frozen(node) => {
                name = self.describe_index(*node).unwrap_or(name);
                self.get_image(*node)
            }
            TrackedAddress::Prophecy(prophecy) => {
                let width = self.source.get_sort(self.source.node(prophecy.access).operands[0]).index_width();
                let variable =
                    self.add_leaf(LeafOrigin::Prophecy { address }, true, Sort::bit_vector(width), name.clone());
                self.builder.set_next(variable, variable);
                for stage in 0..prophecy.delay + usize::from(!prophecy.trigger.is_empty()) {
                    let (origin, name) = (LeafOrigin::History { address, stage }, format!("$guessed{address}_{stage}"));
                    history.push(self.add_leaf(origin, true, Sort::BOOLEAN, name));
                }
                variable
            }
        };
        let mut tracker = Tracker { index, cells: FxHashMap::default(), history };
        for (array, node) in self.source.nodes() {
            if self.has_cell(array, index) && matches!(node.op, Op::Input(_) | Op::State(_) | Op::Read) {
                let array_name = self.names.get(&array).cloned().unwrap_or_else(|| format!("$row{}", array.index()));
                let (origin, is_state) = (LeafOrigin::Cell { array, address }, matches!(node.op, Op::State(_)));
                let cell = self.add_leaf(origin, is_state, node.sort.element(), format!("{array_name}[{name}]"));
                tracker.cells.insert(array, cell);
            }
        }
        self.trackers.push(tracker);
    }

    fn describe_index(&self, index: NodeId) -> Option<String> {
        self.source.get_constant(index).map(ToString::to_string).or_else(|| self.names.get(&index).cloned())
    }

    fn has_cell(&self, array: NodeId, index: NodeId) -> bool {
        let sort = self.source.get_sort(array);
        self.is_abstracted[array.index()]
            && sort.dimension_count() == 1
            && sort.index_width() == self.builder.model().get_sort(index).width()
    }

    fn translate_node(&mut self, id: NodeId) {
        if self.is_abstracted[id.index()] {
            (0..self.trackers.len()).for_each(|address| self.translate_cell(id, address));
        } else if self.is_access(id) {
            self.images[id.index()] = Some(self.translate_access(id));
        } else if self.images[id.index()].is_none() {
            self.copy_node(id);
        }
    }

    fn translate_cell(&mut self, array: NodeId, address: usize) {
        let (node, Tracker { index, cells, .. }) = (self.source.node(array), &self.trackers[address]);
        let [a, b, c] = node.operands;
        let cell = match node.op {
            _ if !self.has_cell(array, *index) => return,
            Op::Fill(_) => self.get_image(a),
            Op::Ite => self.builder.ite(self.get_image(a), cells[&b], cells[&c]),
            Op::Write => {
                let is_written = self.builder.eq(self.get_image(b), *index);
                self.builder.ite(is_written, self.get_image(c), cells[&a])
            }
            _ => return,
        };
        self.trackers[address].cells.insert(array, cell);
    }

    fn translate_access(&mut self, id: NodeId) -> NodeId {
        let (node, mut value) = (self.source.node(id), self.oracles[&id]);
        let [array, other, _] = node.operands;
        for tracker in self.trackers.iter().rev() {
            let Some(&cell) = tracker.cells.get(&array) else { continue };
            value = if node.op == Op::Read {
                let is_tracked = self.builder.eq(self.get_image(other), tracker.index);
                self.builder.ite(is_tracked, cell, value)
            } else {
                let are_cells_equal = self.builder.eq(cell, tracker.cells[&other]);
                self.builder.and(are_cells_equal, value)
            };
        }
        value
    }

    fn connect_states(&mut self) {
        for state in &self.source.states {
            let setters = [(state.init, Builder::set_init as fn(&mut _, _, _)), (state.next, Builder::set_next)];
            for (function, set) in setters.into_iter().filter_map(|(function, set)| Some((function?, set))) {
                if let Some(image) = self.images[state.node.index()] {
                    let value = self.get_image(function);
                    set(&mut self.builder, image, value);
                }
                for Tracker { cells, .. } in
                    self.trackers.iter().filter(|tracker| tracker.cells.contains_key(&state.node))
                {
                    set(&mut self.builder, cells[&state.node], cells[&function]);
                }
            }
        }
    }

    /// Whether the prophecy variable is right about the step that `prophecy` selects; true if there is no such step.
    fn build_guard(&mut self, prophecy: &Prophecy, address: usize) -> NodeId {
        let (tracker, access) = (&self.trackers[address], self.source.node(prophecy.access));
        let [array, other, _] = access.operands;
        let mut is_right = if access.op == Op::Read {
            self.builder.eq(self.get_image(other), tracker.index)
        } else {
            let cells_differ = self.builder.apply(Op::Neq, &[tracker.cells[&array], tracker.cells[&other]]);
            self.builder.or(self.get_image(prophecy.access), cells_differ)
        };
        let one = self.builder.ones(1);
        tracker.history.iter().for_each(|&bit| self.builder.set_init(bit, one));
        let mut history = tracker.history.iter().copied();
        if !prophecy.trigger.is_empty() {
            let was_right = history.next().expect("a trigger has a history bit");
            for &(node, value) in &prophecy.trigger {
                let (then, otherwise) = if value { (is_right, was_right) } else { (was_right, is_right) };
                is_right = self.builder.ite(self.get_image(node), then, otherwise);
            }
            self.builder.set_next(was_right, is_right);
        }
        for delayed in history {
            self.builder.set_next(delayed, is_right);
            is_right = delayed;
        }
        is_right
    }

    fn add_statements(&mut self, abstraction: &Abstraction) {
        let images = &self.images;
        self.builder.model_mut().copy_statements(self.source, |id| images[id.index()]);
        for (address, tracked) in abstraction.addresses.iter().enumerate() {
            let TrackedAddress::Prophecy(prophecy) = tracked else { continue };
            let guard = self.build_guard(prophecy, address);
            for index in 0..self.source.bad.len() {
                let guarded = self.builder.and(self.builder.model().bad[index].node, guard);
                self.builder.model_mut().bad[index].node = guarded;
            }
        }
        // A read is named as it is written in Verilog, for waveforms and helpers.
        for (id, node) in self.source.nodes().filter(|(_, node)| node.op == Op::Read) {
            let [array, index, _] = node.operands;
            if let (true, Some(array), Some(index)) =
                (self.is_access(id), self.names.get(&array), self.describe_index(index))
            {
                let wire = Wire { name: format!("{array}[{index}]"), node: self.get_image(id) };
                self.builder.model_mut().wires.push(wire);
            }
        }
    }
}
