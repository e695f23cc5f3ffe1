//! From the numbering of an ASCII file, with its gaps and its gates in any order, to a [`Graph`].

use rustc_hash::FxHashMap;

use super::ReadError;
use crate::circuit::topological_order;
use crate::{Circuit, Graph, Node, Reset, Signal};

/// The lines that define literals, in the file's own numbering and order.
#[derive(Default)]
pub(super) struct DefinitionLines {
    /// The inputs, then the latches.
    pub leaves: Vec<Signal>,
    /// Each gate's own literal and its operands.
    pub gates: Vec<[Signal; 3]>,
}

/// Builds the graph, and moves the signals of `circuit` from the file's numbering to the graph's.
pub(super) fn renumber(circuit: &mut Circuit, definitions: &DefinitionLines) -> Result<(), ReadError> {
    let DefinitionLines { leaves, gates } = definitions;
    let inputs = leaves.len() - circuit.latches.len();
    let first_column_line = 2 + leaves.len();
    let columns = circuit.outputs.len() + circuit.bad.len() + circuit.constraints.len();
    let first_justice_line = first_column_line + columns + circuit.justice.len();
    let first_gate_line = first_justice_line + circuit.justice.iter().flatten().count() + circuit.fairness.len();

    // An entry is a definition by its index: the constant, the leaves, the gates in file order.
    let first_gate_entry = 1 + leaves.len();
    let line_of = |entry: usize| entry.checked_sub(first_gate_entry).map_or(1 + entry, |gate| first_gate_line + gate);
    let mut entries = FxHashMap::from_iter([(Node::CONSTANT, 0)]);
    for (entry, defined) in (1..).zip(leaves.iter().chain(gates.iter().map(|[gate, ..]| gate))) {
        if let Some(earlier) = entries.insert(defined.node(), entry) {
            let cause = format!("literal {} is defined twice, first on line {}", defined.code(), line_of(earlier));
            return Err(ReadError::on_line(line_of(entry), cause));
        }
    }
    let entry_of = |signal: Signal, line: usize| {
        let undefined = || ReadError::on_line(line, format!("nothing defines literal {}", signal.code()));
        entries.get(&signal.node()).copied().ok_or_else(undefined)
    };

    let operands: Vec<[usize; 2]> = (first_gate_line..)
        .zip(gates)
        .map(|(line, &[_, left, right])| Ok([entry_of(left, line)?, entry_of(right, line)?]))
        .collect::<Result<_, ReadError>>()?;
    let order = topological_order(gates.len(), |gate| operands[gate].map(|entry| entry.checked_sub(first_gate_entry)))
        .map_err(|gate| {
            let cause = format!("gate {} is on a combinational cycle", gates[gate][0].code());
            ReadError::on_line(first_gate_line + gate, cause)
        })?;

    let mut graph = Graph::new(inputs, circuit.latches.len());
    let mut images: Vec<Signal> = (0..first_gate_entry + gates.len()).map(|entry| Node::new(entry).signal()).collect();
    for gate in order {
        let [left, right] = [0, 1].map(|side| images[operands[gate][side]] ^ gates[gate][1 + side].is_inverted());
        images[first_gate_entry + gate] = graph.push_gate(left, right);
    }

    let translate = |signal: &mut Signal, line: usize| {
        *signal = images[entry_of(*signal, line)?] ^ signal.is_inverted();
        Ok::<(), ReadError>(())
    };
    for (line, latch) in (2 + inputs..).zip(&mut circuit.latches) {
        translate(&mut latch.next, line)?;
        if let Reset::To(signal) = &mut latch.reset {
            translate(signal, line)?;
        }
    }
    let columns = circuit.outputs.iter_mut().chain(&mut circuit.bad).chain(&mut circuit.constraints);
    let liveness = circuit.justice.iter_mut().flatten().chain(&mut circuit.fairness);
    for (line, signal) in (first_column_line..).zip(columns).chain((first_justice_line..).zip(liveness)) {
        translate(signal, line)?;
    }
    if !graph.leaves().map(Node::signal).eq(leaves.iter().copied()) {
        circuit.file_literals = leaves.iter().map(|leaf| leaf.code()).collect();
    }
    circuit.graph = graph;
    Ok(())
}
