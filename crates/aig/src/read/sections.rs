//! The sections after the header, in the order of the file.

use super::ReadError;
use super::cursor::{Cursor, quote};
use super::header::Header;
use super::renumber::{DefinitionLines, renumber};
use crate::{Circuit, Format, Graph, Latch, Node, NodeKind, Reset, Signal, Symbol, SymbolKind};

struct Reader<'file> {
    cursor: Cursor<'file>,
    header: Header,
}

pub(super) fn read_circuit(file: &[u8]) -> Result<Circuit, ReadError> {
    let mut cursor = Cursor::new(file);
    let header = Header::read(&mut cursor)?;
    let mut reader = Reader { cursor, header };
    let mut circuit = Circuit::default();
    let mut definitions = DefinitionLines::default();
    let is_ascii = reader.header.format == Format::Ascii;

    if is_ascii {
        definitions.leaves = reader.read_rows(reader.header.inputs, "inputs", |reader, line| {
            reader.parse_defined_literal(reader.parse_exactly::<1>(line, "an input")?[0], "an input")
        })?;
    }
    circuit.latches = reader.read_latches(&mut definitions.leaves)?;
    circuit.outputs = reader.read_column(reader.header.outputs, "outputs")?;
    circuit.bad = reader.read_column(reader.header.bad, "bad properties")?;
    circuit.constraints = reader.read_column(reader.header.constraints, "constraints")?;
    let sizes = reader.read_rows(reader.header.justice, "justice sizes", |reader, line| {
        Ok(reader.parse_exactly::<1>(line, "a justice size")?[0])
    })?;
    for size in sizes {
        circuit.justice.push(reader.read_column(size, "literals of a justice property")?);
    }
    circuit.fairness = reader.read_column(reader.header.fairness, "fairness literals")?;
    if is_ascii {
        definitions.gates = reader.read_rows(reader.header.gates, "gates", |reader, line| {
            let [gate, left, right] = reader.parse_exactly(line, "a gate")?;
            Ok([
                reader.parse_defined_literal(gate, "a gate")?,
                reader.parse_literal(left)?,
                reader.parse_literal(right)?,
            ])
        })?;
        reader.header.check_size()?;
        renumber(&mut circuit, &definitions)?;
    } else {
        circuit.graph = reader.read_binary_gates()?;
    }
    check_resets(&circuit, if is_ascii { 2 + circuit.graph.input_count() } else { 2 })?;
    reader.read_symbols_and_comment(&mut circuit)?;
    Ok(circuit)
}

impl Reader<'_> {
    fn create_eof_error(&self, read_count: u64, count: u64, description: &str) -> ReadError {
        self.cursor.error(format!("the file ends after {read_count} of {count} {description}"))
    }

    fn read_rows<T>(
        &mut self,
        count: u64,
        description: &str,
        mut parse: impl FnMut(&Self, &[u8]) -> Result<T, ReadError>,
    ) -> Result<Vec<T>, ReadError> {
        (0..count)
            .map(|read_count| match self.cursor.read_line() {
                Some(line) => parse(self, line),
                None => Err(self.create_eof_error(read_count, count, description)),
            })
            .collect()
    }

    fn read_column(&mut self, count: u64, description: &str) -> Result<Vec<Signal>, ReadError> {
        let entry = format!("each of the {description}");
        self.read_rows(count, description, |reader, line| {
            reader.parse_literal(reader.parse_exactly::<1>(line, &entry)?[0])
        })
    }

    fn parse_exactly<const N: usize>(&self, line: &[u8], description: &str) -> Result<[u64; N], ReadError> {
        match self.cursor.parse_numbers(line)? {
            (numbers, found) if found == N => Ok(numbers),
            (_, found) => Err(self.cursor.error(format!("the line has {found} numbers, but {description} needs {N}"))),
        }
    }

    fn parse_literal(&self, number: u64) -> Result<Signal, ReadError> {
        let (max_variable, largest) = (self.header.max_variable, 2 * self.header.max_variable + 1);
        if number > largest {
            let cause = format!("literal {number} is above {largest}, the largest that M = {max_variable} allows");
            return Err(self.cursor.error(cause));
        }
        Ok(Signal::from_code(number as u32))
    }

    fn parse_defined_literal(&self, number: u64, description: &str) -> Result<Signal, ReadError> {
        match self.parse_literal(number)? {
            signal if signal.is_constant() => {
                Err(self.cursor.error(format!("{description} is defined by the constant literal {number}")))
            }
            signal if signal.is_inverted() => {
                Err(self.cursor.error(format!("{description} is defined by the odd literal {number}")))
            }
            signal => Ok(signal),
        }
    }

    fn read_latches(&mut self, leaves: &mut Vec<Signal>) -> Result<Vec<Latch>, ReadError> {
        let is_ascii = self.header.format == Format::Ascii;
        let mut implied = 2 * self.header.inputs;
        self.read_rows(self.header.latches, "latches", |reader, line| {
            let ([first, second, third], found) = reader.cursor.parse_numbers(line)?;
            let min_count = 1 + usize::from(is_ascii);
            if found != min_count && found != min_count + 1 {
                let cause = format!("the line has {found} numbers, but a latch needs {min_count} or {}", min_count + 1);
                return Err(reader.cursor.error(cause));
            }
            implied += 2;
            let [own, next, reset] = if is_ascii { [first, second, third] } else { [implied, first, second] };
            if is_ascii {
                leaves.push(reader.parse_defined_literal(own, "a latch")?);
            }
            let reset = if reset == own { Reset::Free } else { Reset::To(reader.parse_literal(reset)?) };
            Ok(Latch { next: reader.parse_literal(next)?, reset })
        })
    }

    fn read_binary_gates(&mut self) -> Result<Graph, ReadError> {
        let mut graph = Graph::new(self.header.inputs as usize, self.header.latches as usize);
        for read_count in 0..self.header.gates {
            let gate = 2 * graph.node_count() as u64;
            let (Some(first), Some(second)) = (self.cursor.read_delta()?, self.cursor.read_delta()?) else {
                return Err(self.create_eof_error(read_count, self.header.gates, "binary gates"));
            };
            if first == 0 {
                return Err(self.cursor.error(format!("gate {gate} reads itself, a combinational cycle")));
            }
            if first + second > gate {
                let cause = format!("the deltas {first} and {second} of gate {gate} give a negative literal");
                return Err(self.cursor.error(cause));
            }
            let [left, right] = [gate - first, gate - first - second].map(|code| Signal::from_code(code as u32));
            graph.push_gate(left, right);
        }
        Ok(graph)
    }

    fn read_symbols_and_comment(&mut self, circuit: &mut Circuit) -> Result<(), ReadError> {
        while let Some(line) = self.cursor.read_line() {
            let line = line.trim_ascii_end();
            match line {
                [] => {}
                // ABC puts binary data straight after the `c`.
                [b'c', rest @ ..] if !rest.first().is_some_and(u8::is_ascii_digit) => {
                    circuit.comment = self.cursor.rest().to_vec();
                    break;
                }
                _ => circuit.symbols.push(self.parse_symbol(line)?),
            }
        }
        circuit.symbols.sort_by_key(|symbol| (symbol.kind, symbol.position));
        circuit.symbols.dedup_by_key(|symbol| (symbol.kind, symbol.position));
        Ok(())
    }

    fn parse_symbol(&self, line: &[u8]) -> Result<Symbol, ReadError> {
        let kind = SymbolKind::ALL.into_iter().find(|kind| kind.letter() == line[0]).ok_or_else(|| {
            let cause =
                format!("{} is neither a symbol nor a comment; are the header's counts too small?", quote(line));
            self.cursor.error(cause)
        })?;
        let (label, name) = line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
        let index = self.cursor.parse_number(&label[1..])?;
        let Header { inputs, latches, outputs, bad, constraints, justice, fairness, .. } = self.header;
        let count = [inputs, latches, outputs, bad, constraints, justice, fairness][kind as usize];
        if index >= count {
            return Err(self.cursor.error(format!("symbol {} is out of range: its section has {count}", quote(label))));
        }
        Ok(Symbol {
            kind,
            position: index as usize,
            name: String::from_utf8_lossy(name.trim_ascii_start()).into_owned(),
        })
    }
}

fn check_resets(circuit: &Circuit, first_latch_line: usize) -> Result<(), ReadError> {
    if !circuit.has_reset_functions() {
        return Ok(());
    }
    // The search starts from the latches, and gates alone form no cycle. It may still close at a gate.
    let Err(on_cycle) = circuit.reset_order() else { return Ok(()) };
    let index = match circuit.graph.kind(on_cycle) {
        NodeKind::Latch(index) => index,
        _ => find_latch_on_cycle(circuit, on_cycle),
    };
    Err(ReadError::on_line(first_latch_line + index, format!("the reset of latch l{index} is cyclic")))
}

/// A latch whose reset leads back to `gate`, which is known to be on a cycle of resets.
fn find_latch_on_cycle(circuit: &Circuit, gate: Node) -> usize {
    let mut reads_gate = circuit.graph.table(false);
    reads_gate[gate] = true;
    for (node, operands) in circuit.graph.gates() {
        reads_gate[node] |= operands.iter().any(|operand| reads_gate[operand.node()]);
    }
    let leads_back = |latch: &Latch| latch.reset.signal().is_some_and(|signal| reads_gate[signal.node()]);
    circuit.latches.iter().position(leads_back).unwrap_or_default()
}
