//! Flip-flops and latches.
//!
//! With one clock, a flip-flop is a state. With several, the clocks are inputs, and a flip-flop's value is
//! `edge ? sampled : stored`, where `sampled` is its D input and `stored` its own value, both of the previous step.
//! An asynchronous set, reset or load overrides the value in the same step.

use latchproof_btor::{NodeId, Sort};
use latchproof_notation::Clocking;

use super::{Translator, to_integer};
use crate::verilog::location::Location;
use crate::verilog::netlist::clocking::{Edge, Trigger};
use crate::verilog::netlist::{Bit, Cell, LATCH_CELLS, PAST_CELL};

/// What a state holds, from which it gets its name.
#[derive(Clone, Copy)]
pub enum StateRole {
    /// The value of the register with this cell index. With `is_overridden`, only where that node is false.
    Register { cell_index: usize, is_overridden: Option<NodeId> },
    /// The register's value in the previous step.
    Stored { cell_index: usize },
    /// The register's D input in the previous step.
    Sampled { cell_index: usize },
    /// `$past` of the node.
    Past(NodeId, Option<Location>),
    /// The node's value in the previous step.
    Previous(NodeId),
}

/// A flip-flop whose D input is still to be connected to `state`.
pub struct PendingRegister {
    cell_index: usize,
    state: NodeId,
}

impl Translator<'_> {
    /// Adds a state that starts at `initial_bits`, of which each that is not constant is free.
    pub(super) fn add_initialized_state(&mut self, initial_bits: &[Bit]) -> NodeId {
        let mut parts = Vec::new();
        for run in initial_bits.chunk_by(|low, high| low.as_constant().is_some() == high.as_constant().is_some()) {
            let state = self.builder.add_state(Sort::bit_vector(run.len() as u32), None);
            if run[0].as_constant().is_some() {
                let initial_value = self.builder.constant(run.len() as u32, to_integer(run));
                self.builder.set_init(state, initial_value);
            }
            parts.push(state);
        }
        let value = self.concatenate(&parts);
        if parts.len() > 1 {
            self.split_states.insert(value, parts);
        }
        value
    }

    /// Sets the next value of a result of [`Self::add_initialized_state`].
    pub(super) fn set_next_value(&mut self, state: NodeId, value: NodeId) {
        let Some(parts) = self.split_states.remove(&state) else { return self.builder.set_next(state, value) };
        let mut low = 0;
        for part in parts {
            let high = low + self.get_width(part) - 1;
            let slice = self.builder.slice(value, high, low);
            self.builder.set_next(part, slice);
            low = high + 1;
        }
    }

    /// The value of `value` in the previous step, and 0 in step 0.
    pub(super) fn get_previous_value(&mut self, value: NodeId) -> NodeId {
        if let Some(&state) = self.previous_values.get(&value) {
            return state;
        }
        let state = self.add_initialized_state(&vec![Bit::Constant(false); self.get_width(value) as usize]);
        self.builder.set_next(state, value);
        self.previous_values.insert(value, state);
        self.state_roles.push((state, StateRole::Previous(value)));
        state
    }

    /// Whether `trigger` is sampled: its edge is seen one step after the values that it reads.
    pub(super) fn is_sampled(&self, trigger: Trigger) -> bool {
        self.clocking == Clocking::Multiple && matches!(trigger, Trigger::Edge(_) | Trigger::Change(_))
    }

    /// The bit that is true in the steps in which `trigger` fires. No sampled edge occurs in step 0.
    pub(super) fn get_tick(&mut self, trigger: Trigger) -> NodeId {
        match trigger {
            Trigger::Edge(edge) if self.is_sampled(trigger) => {
                let clock = self.assemble_word(&[Bit::Net(edge.net)]);
                let inverse = self.builder.not(clock);
                let (is_active, is_inactive) = if edge.is_rising { (clock, inverse) } else { (inverse, clock) };
                let was_inactive = self.get_previous_value(is_inactive);
                self.builder.and(is_active, was_inactive)
            }
            Trigger::Change(net) => {
                let [rise, fall] = [true, false].map(|is_rising| self.get_tick(Trigger::Edge(Edge { net, is_rising })));
                self.builder.or(rise, fall)
            }
            _ => self.builder.constant(1, trigger != Trigger::Never),
        }
    }

    /// The bits of the control input `port`, inverted if it is active low.
    fn get_active_level(&mut self, cell: &Cell, port: &str) -> Option<NodeId> {
        let level = Some(cell.get_port(port)).filter(|bits| !bits.is_empty()).map(|bits| self.assemble_word(bits))?;
        Some(if cell.parameters.is_set(&format!("{port}_POLARITY")) { level } else { self.builder.not(level) })
    }

    /// Applies the asynchronous controls of `cell` to `value`. `is_output` is false for the value at a clock edge.
    fn apply_asynchronous_controls(&mut self, cell: &Cell, mut value: NodeId, is_output: bool) -> NodeId {
        if let Some(is_reset) = self.get_active_level(cell, "ARST") {
            let reset_value = self.assemble_word(&cell.parameters.get_bits("ARST_VALUE"));
            value = self.builder.ite(is_reset, reset_value, value);
        }
        if let Some(mut is_loading) = self.get_active_level(cell, "ALOAD") {
            let loaded_value = self.assemble_word(cell.get_port("AD"));
            // A simulator loads a variable value only at the edges of the control and of the clock.
            if is_output && self.builder.model().get_constant(loaded_value).is_none() {
                let was_loading = self.get_previous_value(is_loading);
                let was_idle = self.builder.not(was_loading);
                is_loading = self.builder.and(is_loading, was_idle);
            }
            value = self.builder.ite(is_loading, loaded_value, value);
        }
        if let (Some(set_mask), Some(clear_mask)) =
            (self.get_active_level(cell, "SET"), self.get_active_level(cell, "CLR"))
        {
            let (set_value, keep_mask) = (self.builder.or(value, set_mask), self.builder.not(clear_mask));
            value = self.builder.and(set_value, keep_mask);
        }
        value
    }

    /// Equal `$past` expressions share one register, which is free in step 0.
    fn translate_past(&mut self, cell: &Cell, trigger: Trigger) -> NodeId {
        let operand = self.assemble_word(cell.get_port("D"));
        if let Some(&value) = self.past_values.get(&(operand, trigger)) {
            return value;
        }
        let state = self.add_initialized_state(&vec![Bit::Unknown; cell.output.len()]);
        let (tick, is_sampled) = (self.get_tick(trigger), self.is_sampled(trigger));
        let captured = if is_sampled { self.get_previous_value(operand) } else { operand };
        let next = self.builder.ite(tick, captured, state);
        self.builder.set_next(state, next);
        let value = if is_sampled { next } else { state };
        self.state_roles.push((value, StateRole::Past(operand, cell.location)));
        self.past_values.insert((operand, trigger), value);
        value
    }

    /// The output of a flip-flop or latch.
    pub(super) fn translate_register(&mut self, cell_index: usize) -> NodeId {
        let cell = &self.netlist.cells[cell_index];
        let trigger = self.netlist.find_trigger(cell).unwrap_or(Trigger::Never);
        if cell.kind == PAST_CELL {
            return self.translate_past(cell, trigger);
        }
        let state = self.add_initialized_state(&self.netlist.get_initial_bits(cell));
        let mut value = state;
        if LATCH_CELLS.contains(&cell.kind) {
            let (is_transparent, data) = (self.get_active_level(cell, "EN"), self.assemble_word(cell.get_port("D")));
            value = is_transparent.map_or(state, |is_transparent| self.builder.ite(is_transparent, data, state));
        } else if self.is_sampled(trigger) {
            let sampled = self.add_initialized_state(&vec![Bit::Constant(false); cell.output.len()]);
            self.state_roles.push((sampled, StateRole::Sampled { cell_index }));
            self.pending_registers.push(PendingRegister { cell_index, state: sampled });
            let tick = self.get_tick(trigger);
            value = self.builder.ite(tick, sampled, state);
        }
        value = self.apply_asynchronous_controls(cell, value, true);
        if trigger == Trigger::Never || self.is_sampled(trigger) {
            self.set_next_value(state, value);
            self.state_roles.push((state, StateRole::Stored { cell_index }));
        } else {
            self.pending_registers.push(PendingRegister { cell_index, state });
            let is_overridden = self.get_active_level(cell, "ARST").or_else(|| self.get_active_level(cell, "ALOAD"));
            let role = match value == state || is_overridden.is_some() {
                true => StateRole::Register { cell_index, is_overridden: is_overridden.filter(|_| value != state) },
                false => StateRole::Stored { cell_index },
            };
            self.state_roles.push((state, role));
        }
        value
    }

    /// Builds the next-state functions, which may reach further registers and memories.
    pub(super) fn complete_state(&mut self) {
        loop {
            if let Some(PendingRegister { cell_index, state }) = self.pending_registers.pop() {
                let cell = &self.netlist.cells[cell_index];
                let [mut data, _] = ["D", "EN"].map(|port| self.evaluate_bits(cell.get_port(port)));
                if let Some(is_enabled) = self.get_active_level(cell, "EN") {
                    let current_value = self.get_cell_value(cell_index);
                    data = self.builder.ite(is_enabled, data, current_value);
                }
                let next = self.apply_asynchronous_controls(cell, data, false);
                self.set_next_value(state, next);
            } else if let Some(cell_index) = self.pending_memories.pop() {
                self.complete_memory(cell_index);
            } else {
                return;
            }
        }
    }
}
