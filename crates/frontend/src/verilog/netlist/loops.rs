//! Removing false combinational loops, such as `carry[4:1] = g | p & carry[3:0]`, by splitting cells into bits.

use super::{Bit, Cell, Driver, Netlist, resize_bits, to_number};

/// Marks the cells that lie on a combinational cycle of cells, or between two.
fn mark_cyclic_cells(netlist: &Netlist) -> Vec<bool> {
    let cell_count = netlist.cells.len();
    let (mut fanins, mut fanouts) = (vec![Vec::new(); cell_count], vec![Vec::new(); cell_count]);
    for (index, cell) in netlist.cells.iter().enumerate() {
        fanins[index]
            .extend(cell.list_combinational_inputs().filter_map(|bit| Some(netlist.find_driving_cell(bit)?.0)));
        fanins[index].dedup();
        fanins[index].iter().for_each(|&fanin| fanouts[fanin].push(index));
    }
    // Kahn's algorithm removes what no cycle reaches, and in reverse what reaches no cycle.
    let mut is_cyclic = vec![true; cell_count];
    for (predecessors, successors) in [(&fanins, &fanouts), (&fanouts, &fanins)] {
        let mut degrees: Vec<usize> = predecessors.iter().map(Vec::len).collect();
        let mut worklist: Vec<usize> = (0..cell_count).filter(|&index| degrees[index] == 0).collect();
        while let Some(index) = worklist.pop() {
            is_cyclic[index] = false;
            for &successor in &successors[index] {
                degrees[successor] -= 1;
                worklist.extend((degrees[successor] == 0).then_some(successor));
            }
        }
    }
    is_cyclic
}

/// A cell whose most significant output bit is bit `offset` of `cell`, without the inputs that it does not need.
/// The result's `output` has the right length, and is still to be connected.
fn narrow_cell<'a>(cell: &Cell<'a>, offset: usize) -> Option<Cell<'a>> {
    let width = cell.output.len();
    let is_signed = cell.parameters.is_set("A_SIGNED");
    let extend = |port: &str| resize_bits(cell.get_port(port), width.max(cell.get_port(port).len()), is_signed);
    let map_ports = |map: &dyn Fn(&str, &[Bit]) -> Vec<Bit>| {
        cell.ports.iter().map(|(port, bits)| (*port, map(port, bits))).collect()
    };
    let (kind, output_width, ports) = match cell.kind {
        "$not" | "$pos" | "$and" | "$or" | "$xor" | "$xnor" | "$bwmux" => {
            (cell.kind, 1, map_ports(&|port, _| vec![extend(port)[offset]]))
        }
        "$add" | "$sub" | "$neg" => (cell.kind, offset + 1, map_ports(&|port, _| extend(port)[..=offset].to_vec())),
        "$mux" | "$pmux" | "$bmux" => {
            let select_column = |bits: &[Bit]| bits.iter().copied().skip(offset).step_by(width).collect();
            (cell.kind, 1, map_ports(&|port, bits| if port == "S" { bits.to_vec() } else { select_column(bits) }))
        }
        "$shl" | "$sshl" | "$shr" | "$sshr" => {
            let is_small_constant =
                |(index, bit): (usize, &Bit)| bit.as_constant().is_some_and(|is_set| index < 32 || !is_set);
            let amount = Some(cell.get_port("B"))
                .filter(|bits| bits.iter().enumerate().all(is_small_constant))
                .map(to_number)?;
            let value = extend("A");
            let source = if cell.kind.ends_with('l') { offset.checked_sub(amount) } else { Some(offset + amount) };
            let fill = if cell.kind == "$sshr" && is_signed { value[value.len() - 1] } else { Bit::Constant(false) };
            ("$pos", 1, vec![("A", vec![source.and_then(|source| value.get(source).copied()).unwrap_or(fill)])])
        }
        _ => return None,
    };
    Some(Cell {
        kind,
        ports,
        output: vec![cell.output[offset]; output_width],
        location: cell.location,
        ..Cell::default()
    })
}

/// Replaces each cell on a cycle by one cell for each output bit, where its type allows that.
pub fn split_cells_in_loops(netlist: &mut Netlist) {
    let is_cyclic = mark_cyclic_cells(netlist);
    let mut replacements: Vec<Vec<Driver>> = vec![Vec::new(); is_cyclic.len()];
    for index in (0..is_cyclic.len()).filter(|&index| is_cyclic[index]) {
        for offset in 0..netlist.cells[index].output.len() {
            let Some(cell) = narrow_cell(&netlist.cells[index], offset) else { break };
            replacements[index].push(Driver::Cell { index: netlist.cells.len(), offset: cell.output.len() as u32 - 1 });
            netlist.cells.push(cell);
        }
    }
    for driver in &mut netlist.drivers {
        if let Driver::Cell { index, offset } = *driver
            && let Some(replacement) = replacements[index].get(offset as usize)
        {
            *driver = replacement.clone();
        }
    }
}
