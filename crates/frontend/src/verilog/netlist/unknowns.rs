//! Whether a simulator could give a signal the value `x` or `z`, which `===` and `$isunknown` would observe.

use super::{Bit, CONFLICT_CELL, Cell, Direction, Driver, FLIP_FLOP_CELLS, LATCH_CELLS, MEMORY_CELL, Netlist};

/// The cell types that can give `x` for defined inputs.
const PARTIAL_CELLS: &[&str] = &["$div", "$mod", "$pow", "$shiftx", CONFLICT_CELL, MEMORY_CELL];

impl Netlist<'_> {
    /// The initial value of each output bit of the register `cell`.
    pub fn get_initial_bits(&self, cell: &Cell) -> Vec<Bit> {
        let mut initial_bits = Vec::with_capacity(cell.output.len());
        let owners: Vec<_> = cell.output.iter().map(|&net| self.find_owner(net)).collect();
        for run in owners.chunk_by(|low, high| low.zip(*high).is_some_and(|(low, high)| std::ptr::eq(low.0, high.0))) {
            let bits = run[0].map(|(wire, _)| wire.attributes.get_bits("init")).unwrap_or_default();
            let offsets = run.iter().map(|owner| owner.map_or(usize::MAX, |(_, offset)| offset));
            initial_bits.extend(offsets.map(|offset| bits.get(offset).copied().unwrap_or(Bit::Unknown)));
        }
        initial_bits
    }

    /// Whether `bits` depend, in any number of steps, only on the top module's inputs and on initialised registers.
    pub fn is_always_defined(&self, bits: &[Bit]) -> bool {
        let (mut is_visited, mut worklist) = (vec![false; self.cells.len()], bits.to_vec());
        while let Some(bit) = worklist.pop() {
            let is_defined = match (bit, self.find_driving_cell(bit)) {
                (_, Some((index, _))) if std::mem::replace(&mut is_visited[index], true) => true,
                (_, Some((index, _))) => {
                    let cell = &self.cells[index];
                    worklist.extend(
                        cell.ports.iter().flat_map(|port| &port.1).chain(&cell.parameters.get_bits("ARST_VALUE")),
                    );
                    let is_register = FLIP_FLOP_CELLS.contains(&cell.kind) || LATCH_CELLS.contains(&cell.kind);
                    let is_initialized = || self.get_initial_bits(cell).iter().all(|bit| bit.as_constant().is_some());
                    !PARTIAL_CELLS.contains(&cell.kind) && (!is_register || is_initialized())
                }
                (Bit::Net(net), None) => {
                    *self.get_driver(net) == Driver::Free
                        && self.find_owner(net).is_some_and(|(wire, _)| wire.direction == Some(Direction::Input))
                }
                _ => bit.as_constant().is_some(),
            };
            if !is_defined {
                return false;
            }
        }
        true
    }
}
