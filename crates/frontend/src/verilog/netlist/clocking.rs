//! Finding each cell's clock, and whether one step can stand for one edge of one clock.

use super::{
    Bit, Cell, DUAL_EDGE_CELL, Direction, Driver, FLIP_FLOP_CELLS, LATCH_CELLS, MEMORY_CELL, Net, Netlist,
    STATEMENT_CELLS,
};

/// The maximum number of buffers and inverters that are followed from a clock pin. Longer chains count as logic.
const MAX_CLOCK_TREE_DEPTH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub net: Net,
    pub is_rising: bool,
}

/// When a flip-flop, write port or statement is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trigger {
    Edge(Edge),
    /// At both edges of this net.
    Change(Net),
    /// In each step, on `$global_clock` or a `(* gclk *)` signal.
    GlobalClock,
    /// The clock is constant.
    Never,
}

/// If `cell` only buffers or inverts one bit at `offset`: that bit, and whether it is inverted.
fn find_forwarded_bit(cell: &Cell, offset: usize) -> Option<(Bit, bool)> {
    let is_scalar =
        |port: &str| cell.get_port(port).iter().skip(1).all(|&bit| bit == Bit::Constant(false)) && offset == 0;
    let get_bit = |port: &str| cell.get_port(port).get(offset).copied();
    let select_operand = |neutral: bool| match (get_bit("A")?, get_bit("B")?) {
        (bit, Bit::Constant(value)) | (Bit::Constant(value), bit) if value == neutral => Some((bit, false)),
        _ => None,
    };
    match cell.kind {
        "$not" => Some((get_bit("A")?, true)),
        "$pos" => Some((get_bit("A")?, false)),
        "$logic_not" if is_scalar("A") => Some((get_bit("A")?, true)),
        "$and" => select_operand(true),
        "$or" | "$xor" => select_operand(false),
        "$logic_and" | "$logic_or" if is_scalar("A") && is_scalar("B") => select_operand(cell.kind == "$logic_and"),
        "$mux" => Some((get_bit(if cell.get_port("S")[0].as_constant()? { "B" } else { "A" })?, false)),
        _ => None,
    }
}

impl Netlist<'_> {
    /// The trigger of `cell`; `None` if it has no clock.
    pub fn find_trigger(&self, cell: &Cell) -> Option<Trigger> {
        let (mut bit, mut is_rising) = match (cell.get_port("CLK"), cell.get_port("TRG")) {
            (&[clock], _) if FLIP_FLOP_CELLS.contains(&cell.kind) || cell.parameters.is_set("CLK_ENABLE") => {
                (clock, cell.parameters.is_set("CLK_POLARITY"))
            }
            (_, &[clock]) => (clock, cell.parameters.is_set("TRG_POLARITY")),
            _ => return FLIP_FLOP_CELLS.contains(&cell.kind).then_some(Trigger::GlobalClock),
        };
        for _ in 0..MAX_CLOCK_TREE_DEPTH {
            let forwarded =
                self.find_driving_cell(bit).and_then(|(index, offset)| find_forwarded_bit(&self.cells[index], offset));
            let Some((source, is_inverted)) = forwarded else { break };
            (bit, is_rising) = (source, is_rising != is_inverted);
        }
        Some(match bit {
            Bit::Net(net)
                if self.find_driving_cell(bit).is_some_and(|(index, _)| self.cells[index].kind == DUAL_EDGE_CELL) =>
            {
                Trigger::Change(net)
            }
            Bit::Net(net) if self.find_owner(net).is_some_and(|(wire, _)| wire.attributes.is_set("gclk")) => {
                Trigger::GlobalClock
            }
            Bit::Net(net) => Trigger::Edge(Edge { net, is_rising }),
            _ => Trigger::Never,
        })
    }

    /// Whether `predicate` holds for a bit that `roots` read through combinational cells and latches.
    fn any_in_cone(&self, roots: impl Iterator<Item = Bit>, predicate: impl Fn(Bit) -> bool) -> bool {
        let (mut is_visited, mut worklist) = (vec![false; self.cells.len()], Vec::from_iter(roots));
        while let Some(bit) = worklist.pop() {
            if predicate(bit) {
                return true;
            }
            if let Some((index, _)) = self.find_driving_cell(bit)
                && !std::mem::replace(&mut is_visited[index], true)
                && self.cells[index].kind != MEMORY_CELL
                && !FLIP_FLOP_CELLS.contains(&self.cells[index].kind)
            {
                worklist.extend(self.cells[index].list_combinational_inputs());
            }
        }
        false
    }

    /// Returns `Ok` if all state changes on one edge of one input that nothing reads as data, with that edge unless
    /// the design has no clock. A latch that nothing reads, such as a temporary of `always @*`, does not count.
    pub fn find_single_clock(&self) -> Result<Option<Edge>, NeedsClockInputs> {
        let is_sink = |cell: &&Cell| {
            FLIP_FLOP_CELLS.contains(&cell.kind)
                || STATEMENT_CELLS.contains(&cell.kind)
                || cell.kind.starts_with("$memwr")
        };
        let sinks = || self.cells.iter().filter(is_sink);
        let mut triggers =
            sinks().filter_map(|cell| self.find_trigger(cell)).filter(|&trigger| trigger != Trigger::Never);
        let clock = match triggers.next() {
            Some(first @ Trigger::Edge(edge)) if triggers.all(|trigger| trigger == first) => Some(edge),
            Some(_) => return Err(NeedsClockInputs),
            None => None,
        };
        let is_input = |net: Net| {
            *self.get_driver(net) == Driver::Free
                && self.find_owner(net).is_some_and(|(wire, _)| wire.direction == Some(Direction::Input))
        };
        let is_latch = |bit: Bit| {
            let cell = self.find_driving_cell(bit).map(|(index, _)| &self.cells[index]);
            cell.is_some_and(|cell| LATCH_CELLS.contains(&cell.kind) && cell.get_port("EN")[0].as_constant().is_none())
        };
        let is_clock = |bit: Bit| clock.is_some_and(|edge| bit == Bit::Net(edge.net));
        let data_ports = sinks().flat_map(|cell| &cell.ports).filter(|port| !matches!(port.0, "CLK" | "TRG"));
        let outputs =
            self.wires.iter().filter(|wire| wire.direction.is_some()).flat_map(|wire| wire.bits.iter().copied());
        let needs_clock_inputs = clock.is_some_and(|edge| !is_input(edge.net))
            || self
                .any_in_cone(data_ports.flat_map(|port| port.1.iter().copied()), |bit| is_latch(bit) || is_clock(bit))
            || self.any_in_cone(outputs, is_latch);
        if needs_clock_inputs { Err(NeedsClockInputs) } else { Ok(clock) }
    }
}

/// The design has several clocks or edges, a derived clock, a latch, or a clock that is read as data.
#[derive(Debug)]
pub struct NeedsClockInputs;
