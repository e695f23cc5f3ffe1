//! Reading the AIGER witness format.

use latchproof_aig::{Circuit, PropertyId, ReadError, Simulator};
use latchproof_engine::Trace;

/// A block of a trace file that claims a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The properties that are claimed to fail.
    pub properties: Vec<PropertyId>,
    /// The trace in which they fail.
    pub trace: Trace,
}

/// Reads the blocks with status 1. Lines that start with `c` are skipped. As in `aigsim`, an `x` is the
/// reset value in the first state, and otherwise 0.
pub fn read_traces(text: &str, model: &Circuit) -> Result<Vec<Claim>, ReadError> {
    let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.starts_with('c'));
    let mut claims = Vec::new();
    while let Some((number, status)) = lines.find(|(_, line)| !line.is_empty()) {
        if !matches!(status, "0" | "1" | "2") {
            return Err(ReadError::on_line(number, "a block of a trace starts with the status 0, 1 or 2"));
        }
        let mut block = Vec::new();
        loop {
            match lines.next() {
                Some((_, ".")) => break,
                Some(line) => block.push(line),
                None => return Err(ReadError::on_line(number, "the block that starts here has no closing `.`")),
            }
        }
        match block[..] {
            _ if status != "1" => {}
            [properties, state, ref steps @ ..] => {
                let properties = read_properties(properties)?;
                // SymbiYosys needs a state line that is not empty, even without latches.
                let initial = if model.latches.is_empty() && state.1 == "0" { Vec::new() } else { read_bits(state)? };
                let inputs = steps.iter().map(|&line| read_bits(line)).collect::<Result<_, _>>()?;
                let mut trace = Trace { initial, inputs };
                apply_reset_values(model, &mut trace, state.1);
                claims.push(Claim { properties, trace });
            }
            _ => {
                return Err(ReadError::on_line(
                    number,
                    "a failure needs a line of properties and a line for the first state",
                ));
            }
        }
    }
    Ok(claims)
}

/// Gives each latch that is `x` in `state_line` its reset value.
fn apply_reset_values(model: &Circuit, trace: &mut Trace, state_line: &str) {
    if !state_line.contains(['x', 'X']) {
        return;
    }
    let mut simulator = Simulator::new(&model.graph);
    simulator.set_all(model.graph.latches(), &trace.initial);
    simulator.set_all(model.graph.inputs(), trace.inputs.first().map_or(&[], Vec::as_slice));
    simulator.reset(model);
    for ((value, character), latch) in trace.initial.iter_mut().zip(state_line.chars()).zip(model.graph.latches()) {
        if matches!(character, 'x' | 'X') {
            *value = simulator.bit(latch.signal());
        }
    }
}

fn read_properties((number, line): (usize, &str)) -> Result<Vec<PropertyId>, ReadError> {
    let spaced = line.replace('b', " b").replace('j', " j");
    let properties: Result<Vec<PropertyId>, ()> = spaced.split_whitespace().map(str::parse).collect();
    let properties = properties.ok().filter(|properties| !properties.is_empty());
    properties.ok_or_else(|| ReadError::on_line(number, "expected properties, such as `b0` or `b0b3j1`"))
}

fn read_bits((number, line): (usize, &str)) -> Result<Vec<bool>, ReadError> {
    let read_bit = |character| match character {
        '0' | 'x' | 'X' => Ok(false),
        '1' => Ok(true),
        _ => Err(ReadError::on_line(number, format!("{character:?} is not 0, 1 or x"))),
    };
    line.chars().map(read_bit).collect()
}
