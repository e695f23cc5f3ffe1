//! Writing AIGER 1.9.

use std::io::{self, Write};

use crate::{Circuit, Reset, Signal};

/// The two forms of an AIGER file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `aag`
    Ascii,
    /// `aig`
    Binary,
}

/// Writes a circuit with its symbols and comment. Give it a buffered writer.
pub fn write(circuit: &Circuit, format: Format, writer: &mut (impl Write + ?Sized)) -> io::Result<()> {
    let graph = &circuit.graph;
    write_header(circuit, format, writer)?;
    if format == Format::Ascii {
        write_column(graph.inputs().map(|input| input.signal()), writer)?;
    }
    for (node, latch) in graph.latches().zip(&circuit.latches) {
        if format == Format::Ascii {
            write!(writer, "{} ", node.signal().code())?;
        }
        match latch.reset {
            Reset::To(Signal::FALSE) => writeln!(writer, "{}", latch.next.code())?,
            reset => writeln!(writer, "{} {}", latch.next.code(), reset.signal().unwrap_or(node.signal()).code())?,
        }
    }
    write_column(circuit.outputs.iter().chain(&circuit.bad).chain(&circuit.constraints).copied(), writer)?;
    for set in &circuit.justice {
        writeln!(writer, "{}", set.len())?;
    }
    write_column(circuit.justice.iter().flatten().chain(&circuit.fairness).copied(), writer)?;
    for (gate, operands) in graph.gates() {
        let (gate, [left, right]) = (gate.signal().code(), operands.map(Signal::code));
        match format {
            Format::Ascii => writeln!(writer, "{gate} {left} {right}")?,
            Format::Binary => {
                [gate - left, left - right].into_iter().try_for_each(|delta| write_delta(delta, writer))?
            }
        }
    }
    for symbol in &circuit.symbols {
        writeln!(writer, "{}{} {}", char::from(symbol.kind.letter()), symbol.position, symbol.name)?;
    }
    if !circuit.comment.is_empty() {
        writer.write_all(b"c\n")?;
        writer.write_all(&circuit.comment)?;
    }
    Ok(())
}

fn write_header(circuit: &Circuit, format: Format, writer: &mut (impl Write + ?Sized)) -> io::Result<()> {
    let graph = &circuit.graph;
    let mut counts = vec![
        graph.node_count() - 1,
        graph.input_count(),
        graph.latch_count(),
        circuit.outputs.len(),
        graph.gate_count(),
    ];
    counts.extend([circuit.bad.len(), circuit.constraints.len(), circuit.justice.len(), circuit.fairness.len()]);
    // Without trailing zeros, readers of AIGER 1.0 accept what they can represent.
    while counts.len() > 5 && counts.last() == Some(&0) {
        counts.pop();
    }
    write!(writer, "{}", if format == Format::Ascii { "aag" } else { "aig" })?;
    counts.iter().try_for_each(|count| write!(writer, " {count}"))?;
    writeln!(writer)
}

fn write_column(mut signals: impl Iterator<Item = Signal>, writer: &mut (impl Write + ?Sized)) -> io::Result<()> {
    signals.try_for_each(|signal| writeln!(writer, "{}", signal.code()))
}

fn write_delta(mut delta: u32, writer: &mut (impl Write + ?Sized)) -> io::Result<()> {
    while delta >= 0x80 {
        writer.write_all(&[delta as u8 | 0x80])?;
        delta >>= 7;
    }
    writer.write_all(&[delta as u8])
}
