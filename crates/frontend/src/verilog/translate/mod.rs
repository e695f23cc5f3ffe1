//! From a flat netlist to a word-level model, with the meaning that `docs/verilog.md` defines.
//!
//! This file evaluates cells on demand. [`operators`] has the combinational cells, [`registers`] and [`memories`] the
//! state, [`statements`] the assertions, and [`signals`] the names.

mod memories;
mod operators;
mod registers;
mod signals;
mod statements;
mod universal;

use latchproof_btor::{BigUint, Builder, Model, NodeId, Sort};
use latchproof_notation::{Clocking, Elaboration};
use rustc_hash::FxHashMap;

use self::memories::MemoryState;
use self::registers::{PendingRegister, StateRole};
use super::location::{FileTable, Result, SourceError};
use super::netlist::clocking::{Edge, Trigger};
use super::netlist::{Bit, CONFLICT_CELL, Direction, Driver, FLIP_FLOP_CELLS, LATCH_CELLS, MEMORY_CELL, Net, Netlist};
use super::source::instrument::{MARKER_ATTRIBUTE, Marker};
use crate::options::LoadOptions;
use crate::setup::ProjectSetup;

struct Translator<'n> {
    netlist: &'n Netlist<'n>,
    markers: &'n [Marker],
    files: &'n FileTable,
    builder: Builder,
    clocking: Clocking,
    setup: &'n ProjectSetup,
    /// The clock, if the clocking is single and the design has one.
    single_clock: Option<Edge>,
    /// The state that is true in step 0 only.
    first_step: NodeId,
    /// The output of each cell that has been evaluated.
    cell_values: Vec<Option<NodeId>>,
    /// Whether each cell is on the stack of [`Self::evaluate_cell`].
    is_in_progress: Vec<bool>,
    /// The node and the bit offset of each free net that has been read.
    free_nets: FxHashMap<Net, (NodeId, u32)>,
    /// The registers whose next-state functions are still to be built.
    pending_registers: Vec<PendingRegister>,
    /// By the index of the memory's cell.
    memories: FxHashMap<usize, MemoryState>,
    pending_memories: Vec<usize>,
    /// The index of each memory in the netlist, by name.
    memory_indices: FxHashMap<&'n str, usize>,
    /// The states of a register that has an initial value for only some bits, by their concatenation.
    split_states: FxHashMap<NodeId, Vec<NodeId>>,
    /// The register behind `$past` of a node.
    past_values: FxHashMap<(NodeId, Trigger), NodeId>,
    /// The state that holds a node's value of the previous step.
    previous_values: FxHashMap<NodeId, NodeId>,
    warnings: Vec<SourceError>,
    state_roles: Vec<(NodeId, StateRole)>,
    /// Inputs that stand for what cannot be modelled. The design is refused if a statement depends on one.
    unmodelled_values: Vec<(NodeId, SourceError)>,
}

/// Translates `netlist`. The result's [`Elaboration`] lacks the top module's name and the warnings.
pub fn translate(
    netlist: &Netlist,
    markers: &[Marker],
    files: &FileTable,
    options: &LoadOptions,
) -> Result<(Model, Elaboration)> {
    let mut builder = Builder::new();
    let first_step = builder.add_state(Sort::BOOLEAN, Some(latchproof_notation::FIRST_STEP_NAME.into()));
    let (zero, one) = (builder.zero(1), builder.ones(1));
    builder.set_init(first_step, one);
    builder.set_next(first_step, zero);
    let single_clock = netlist.find_single_clock().ok().filter(|_| !options.project_setup.is_multiclock);
    let mut translator = Translator {
        netlist,
        markers,
        files,
        builder,
        clocking: if single_clock.is_some() { Clocking::Single } else { Clocking::Multiple },
        single_clock: single_clock.unwrap_or_default(),
        setup: &options.project_setup,
        first_step,
        cell_values: vec![None; netlist.cells.len()],
        is_in_progress: vec![false; netlist.cells.len()],
        free_nets: FxHashMap::default(),
        pending_registers: Vec::new(),
        memories: FxHashMap::default(),
        pending_memories: Vec::new(),
        memory_indices: netlist
            .memories
            .iter()
            .enumerate()
            .map(|(index, memory)| (memory.name.as_str(), index))
            .collect(),
        split_states: FxHashMap::default(),
        past_values: FxHashMap::default(),
        previous_values: FxHashMap::default(),
        state_roles: Vec::new(),
        unmodelled_values: Vec::new(),
        warnings: Vec::new(),
    };
    if let Some(Edge { net, is_rising }) = translator.single_clock {
        // Values are sampled just before the edge.
        translator.free_nets.insert(net, (if is_rising { zero } else { one }, 0));
    }
    for wire in netlist.wires.iter().filter(|wire| wire.direction == Some(Direction::Input)) {
        translator.evaluate_bits(&wire.bits);
    }
    let wire_values = translator.evaluate_declared_wires();
    let mut statements = translator.translate_statements(options)?;
    translator.complete_state();
    translator.expand_universal_signals()?;
    translator.check_unmodelled_values()?;
    translator.record_cut_dependencies(&mut statements);
    let signals = translator.name_signals(&wire_values);
    translator.warnings.dedup_by_key(|warning| warning.location);
    let warnings = translator.warnings.iter().map(|warning| files.to_diagnostic(warning).to_string()).collect();
    let elaboration =
        Elaboration { clocking: translator.clocking, signals, statements, warnings, ..Elaboration::default() };
    Ok((translator.builder.finish(), elaboration))
}

impl Translator<'_> {
    fn get_width(&self, node: NodeId) -> u32 {
        self.builder.model().get_sort(node).width()
    }

    fn add_free_value(&mut self, width: usize) -> NodeId {
        self.builder.add_input(Sort::bit_vector(width as u32), None)
    }

    fn add_unmodelled_value(&mut self, width: usize, error: SourceError) -> NodeId {
        let value = self.add_free_value(width);
        self.unmodelled_values.push((value, error));
        value
    }

    fn check_unmodelled_values(&self) -> Result<()> {
        for wire in self.netlist.wires.iter().filter(|wire| wire.attributes.get_text(MARKER_ATTRIBUTE).is_some()) {
            let marker = self.markers.get(wire.attributes.get_number(MARKER_ATTRIBUTE));
            let max_width = wire.nets.len() - 1;
            if matches!(marker, Some(Marker::FreeValue { is_unsized: true, .. }))
                && self.free_nets.contains_key(&wire.nets[max_width])
            {
                let message =
                    format!("a free value without a width is limited to {max_width} bits; write `$anyseq(WIDTH)`");
                return Err(SourceError::new(wire.location, message));
            }
        }
        let model = self.builder.model();
        let is_relevant = model.mark_cone_of_influence(model.list_roots());
        let relevant = self.unmodelled_values.iter().find(|(value, _)| is_relevant[value.index()]);
        relevant.map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    /// The word of `bits`, from the least significant. No bits give a single 0.
    fn evaluate_bits(&mut self, bits: &[Bit]) -> NodeId {
        for &bit in bits {
            if let Some((index, _)) = self.netlist.find_driving_cell(bit) {
                self.evaluate_cell(index);
            }
        }
        self.assemble_word(bits)
    }

    /// Evaluates the cell `root` after the cells that it reads, depth first and without recursion.
    fn evaluate_cell(&mut self, root: usize) {
        if self.cell_values[root].is_some() {
            return;
        }
        let (netlist, mut stack) = (self.netlist, vec![(root, false)]);
        while let Some((index, is_expanded)) = stack.pop() {
            if is_expanded {
                self.is_in_progress[index] = false;
                self.cell_values[index] = Some(self.translate_cell(index));
            } else if self.cell_values[index].is_none() && !std::mem::replace(&mut self.is_in_progress[index], true) {
                stack.push((index, true));
                for (fanin, _) in
                    netlist.cells[index].list_combinational_inputs().filter_map(|bit| netlist.find_driving_cell(bit))
                {
                    stack.extend((stack.last() != Some(&(fanin, false))).then_some((fanin, false)));
                }
            }
        }
    }

    fn translate_cell(&mut self, index: usize) -> NodeId {
        let cell = &self.netlist.cells[index];
        let value = match cell.kind {
            kind if FLIP_FLOP_CELLS.contains(&kind) || LATCH_CELLS.contains(&kind) => {
                Some(self.translate_register(index))
            }
            MEMORY_CELL => Some(self.translate_memory(index)),
            "$memrd" | "$memrd_v2" => self.translate_read_port(cell),
            "$initstate" => Some(self.first_step),
            _ => self.translate_operator(cell),
        };
        value.unwrap_or_else(|| {
            let message = match cell.kind {
                CONFLICT_CELL => format!("`{}` has several drivers", cell.name),
                kind => format!("the Yosys cell `{kind}` cannot be modelled"),
            };
            self.add_unmodelled_value(cell.output.len(), SourceError::new(cell.location, message))
        })
    }

    /// The output of a cell, which lacks one only if it is being evaluated and so reads itself.
    fn get_cell_value(&mut self, index: usize) -> NodeId {
        self.cell_values[index].unwrap_or_else(|| {
            let netlist = self.netlist;
            let is_on_stack =
                |&bit: &Bit| netlist.find_driving_cell(bit).is_some_and(|(cell, _)| self.is_in_progress[cell]);
            let is_driven_by_cell = |&bit: &Bit| netlist.find_driving_cell(bit).is_some_and(|(cell, _)| cell == index);
            let declared_wires = || netlist.wires.iter().filter(|wire| wire.is_declared);
            // Only the first few are named, since each search takes a pass over all wires.
            let wire = (self.unmodelled_values.len() < 1000).then(|| {
                let direct = declared_wires().find(|wire| wire.bits.iter().any(is_driven_by_cell));
                direct.or_else(|| declared_wires().find(|wire| wire.bits.iter().any(is_on_stack)))
            });
            let subject = wire.flatten().map_or(String::new(), |wire| format!(" through `{}`", wire.name));
            let location = netlist.cells[index].location.or(wire.flatten().and_then(|wire| wire.location));
            let error = SourceError::new(location, format!("a combinational loop{subject} cannot be modelled"));
            self.add_unmodelled_value(netlist.cells[index].output.len(), error)
        })
    }

    /// Creates one input, or one constant state, for `nets`.
    fn add_free_nets(&mut self, nets: &[Net]) {
        let owner = self.netlist.find_owner(nets[0]).map(|(wire, _)| wire);
        let name = owner.filter(|wire| wire.is_declared && wire.nets == nets).map(|wire| wire.name.clone());
        let sort = Sort::bit_vector(nets.len() as u32);
        let node = if *self.netlist.get_driver(nets[0]) == Driver::FreeConstant {
            let state = self.builder.add_state(sort, name);
            self.builder.set_next(state, state);
            state
        } else {
            self.builder.add_input(sort, name)
        };
        self.free_nets.extend(nets.iter().zip(0..).map(|(&net, offset)| (net, (node, offset))));
    }

    /// The word of `bits`, whose cells have been evaluated.
    fn assemble_word(&mut self, bits: &[Bit]) -> NodeId {
        let netlist = self.netlist;
        let (mut parts, mut rest) = (Vec::new(), bits);
        while let [first, ..] = *rest {
            let count_leading = |predicate: &dyn Fn(usize, Bit) -> bool| {
                (0..rest.len()).take_while(|&at| predicate(at, rest[at])).count()
            };
            let part = match (first, netlist.find_driving_cell(first)) {
                (Bit::Constant(_), _) => {
                    let width = count_leading(&|_, bit| bit.as_constant().is_some());
                    self.builder.constant(width as u32, to_integer(&rest[..width]))
                }
                (Bit::Unknown | Bit::HighImpedance, _) => self.add_free_value(count_leading(&|_, bit| bit == first)),
                (_, Some((index, offset))) => {
                    let width = count_leading(&|at, bit| netlist.find_driving_cell(bit) == Some((index, offset + at)));
                    let value = self.get_cell_value(index);
                    self.builder.slice(value, (offset + width - 1) as u32, offset as u32)
                }
                (Bit::Net(net), None) => {
                    let get_net = |bit: Bit| if let Bit::Net(net) = bit { Some(net) } else { None };
                    let Some(&(node, offset)) = self.free_nets.get(&net) else {
                        let continues_wire = |at: usize, next: Net| {
                            let is_same_wire =
                                netlist.find_owner(next).is_some_and(|(_, offset)| offset >= at) || at == 0;
                            next.index() == net.index() + at
                                && is_same_wire
                                && netlist.get_driver(next) == netlist.get_driver(net)
                        };
                        let width = count_leading(&|at, bit| {
                            get_net(bit)
                                .is_some_and(|next| continues_wire(at, next) && !self.free_nets.contains_key(&next))
                        });
                        self.add_free_nets(&Vec::from_iter(rest[..width].iter().copied().filter_map(get_net)));
                        continue;
                    };
                    let width = count_leading(&|at, bit| {
                        get_net(bit).and_then(|net| self.free_nets.get(&net)) == Some(&(node, offset + at as u32))
                    });
                    self.builder.slice(node, offset + width as u32 - 1, offset)
                }
            };
            rest = &rest[self.get_width(part) as usize..];
            parts.push(part);
        }
        self.concatenate(&parts)
    }

    /// Concatenates `parts`, from the least significant, as a balanced tree.
    fn concatenate(&mut self, parts: &[NodeId]) -> NodeId {
        match parts {
            [] => self.builder.zero(1),
            [only] => *only,
            _ => {
                let (low, high) = parts.split_at(parts.len() / 2);
                let (low, high) = (self.concatenate(low), self.concatenate(high));
                self.builder.concat(high, low)
            }
        }
    }
}

/// `bits` as an unsigned number, with each non-constant bit as 0.
fn to_integer(bits: &[Bit]) -> BigUint {
    BigUint::from_slice(&Vec::from_iter(bits.chunks(32).map(|digit| super::netlist::to_number(digit) as u32)))
}
