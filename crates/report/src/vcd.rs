//! A failure as a value change dump, for waveform viewers.

use std::io::{self, Write};

use latchproof::Failure;
use latchproof::aig::{PropertyId, Signal};
use latchproof::notation::{Bit, Design, SignalKind};
use vcd::{IdCode, ReferenceIndex, TimescaleUnit, VarType, Writer};

/// The first bytes of every dump.
pub const VCD_HEADER: &str = "$version\n    latchproof";
const TIME_PER_STEP: u64 = 10;
/// If the model has more bad-state properties, a dump has only the failed one.
const MAX_ASSERTION_COUNT: usize = 1000;

struct Variable {
    /// Its scopes, and then its name.
    path: Vec<String>,
    bits: Vec<Bit>,
    /// The declared left and right index, unless it is a scalar.
    range: Option<[i64; 2]>,
    /// Whether it is the design's one clock, which gets its active edge in the middle of each step.
    is_clock: bool,
}

/// A VCD identifier has no whitespace, and only keywords start with `$`.
fn to_identifier(name: &str) -> String {
    let identifier = name.replace(|character: char| character.is_whitespace() || character.is_control(), "_");
    if identifier.is_empty() || identifier.starts_with('$') { format!("\\{identifier}") } else { identifier }
}

fn collect_variables(design: &Design, property: PropertyId) -> Vec<Variable> {
    let (circuit, names) = (&design.circuit, &design.names);
    let new_scalar = |scope: &str, name: &str, signal: Signal| Variable {
        path: vec![scope.into(), to_identifier(name)],
        bits: vec![Bit { index: 0, signal, initial: None }],
        range: None,
        is_clock: false,
    };
    let mut variables = Vec::new();
    for word in names.words() {
        // A dot within `$past(u.count)` is not a scope.
        let parts = word.name.splitn(if word.name.starts_with('$') { 1 } else { usize::MAX }, '.');
        let path: Vec<String> = ["top"].into_iter().chain(parts).map(to_identifier).collect();
        let is_scalar = matches!(word.bits[..], [only] if word.to_declared_index(only.index) == 0);
        let is_clock = word.declaration.as_ref().is_some_and(|declaration| declaration.kind == SignalKind::Clock);
        variables.extend(word.runs().map(|bits| {
            let range =
                (!is_scalar).then(|| [bits[bits.len() - 1], bits[0]].map(|bit| word.to_declared_index(bit.index)));
            Variable { path: path.clone(), bits: bits.to_vec(), range, is_clock }
        }));
    }
    let unnamed = circuit.graph.leaves().filter(|&leaf| names.home(leaf).is_none());
    variables.extend(unnamed.map(|leaf| new_scalar("unnamed", &names.register(&circuit.graph, leaf), leaf.signal())));
    for id in circuit.properties().filter(|&id| id == property || circuit.bad_signals().len() <= MAX_ASSERTION_COUNT) {
        let name = circuit.property_name(id).map_or(id.to_string(), String::from);
        match id {
            PropertyId::Bad(index) if design.covers.contains(&id) => {
                variables.push(new_scalar("covers", &name, circuit.bad_signals()[index]))
            }
            PropertyId::Bad(index) => variables.push(new_scalar("assertions", &name, !circuit.bad_signals()[index])),
            PropertyId::Justice(index) if id == property => {
                let acceptance_signals = circuit.justice[index].iter().chain(&circuit.fairness).enumerate();
                variables.extend(
                    acceptance_signals
                        .map(|(number, &signal)| new_scalar("justice", &format!("{name}_{number}"), signal)),
                );
            }
            PropertyId::Justice(_) => {}
        }
    }
    variables.sort_by(|left, right| left.path.cmp(&right.path));
    variables
}

fn declare_variables(writer: &mut Writer<&mut dyn Write>, variables: &[Variable]) -> io::Result<Vec<IdCode>> {
    let (mut open_scopes, mut codes): (&[String], _) = (&[], Vec::new());
    for Variable { path, bits, range, .. } in variables {
        let (name, scopes) = path.split_last().expect("a path has a name");
        let common_depth = open_scopes.iter().zip(scopes).take_while(|(left, right)| left == right).count();
        open_scopes[common_depth..].iter().try_for_each(|_| writer.upscope())?;
        scopes[common_depth..].iter().try_for_each(|scope| writer.add_module(scope))?;
        open_scopes = scopes;
        let range = range.map(|[left, right]| ReferenceIndex::Range(left as i32, right as i32));
        codes.push(writer.add_var(VarType::Wire, bits.len() as u32, name, range)?);
    }
    open_scopes.iter().try_for_each(|_| writer.upscope())?;
    Ok(codes)
}

/// Writes every signal of the design in each step of a property's failure. An assertion is 1 while it holds.
pub fn write_vcd(design: &Design, property: PropertyId, failure: &Failure, file: &mut dyn Write) -> io::Result<()> {
    let (mut writer, variables, trace) = (Writer::new(file), collect_variables(design, property), failure.trace());
    writer.version(concat!("latchproof ", env!("CARGO_PKG_VERSION")))?;
    writer.timescale(1, TimescaleUnit::NS)?;
    let codes = declare_variables(&mut writer, &variables)?;
    writer.add_module("trace")?;
    let number = writer.add_var(VarType::Integer, u32::BITS, "step", None)?;
    let in_loop =
        failure.loop_start.map(|start| writer.add_wire(1, "in_loop").map(|code| (code, start))).transpose()?;
    writer.upscope()?;
    writer.enddefinitions()?;

    let mut previous_values: Vec<Vec<bool>> = vec![Vec::new(); variables.len()];
    let mut write_step = |step: usize, values: &latchproof::aig::Simulator| {
        writer.timestamp(TIME_PER_STEP * step as u64)?;
        writer.change_vector(number, (0..u32::BITS).rev().map(|bit| (step >> bit & 1 == 1).into()))?;
        in_loop.iter().try_for_each(|&(code, start)| writer.change_scalar(code, step >= start))?;
        for ((variable, &code), previous) in variables.iter().zip(&codes).zip(&mut previous_values) {
            let get_current_bits = || variable.bits.iter().rev().map(|bit| bit.value(values));
            if !get_current_bits().eq(previous.iter().copied()) {
                previous.splice(.., get_current_bits());
                match previous[..] {
                    [only] => writer.change_scalar(code, only)?,
                    _ => writer.change_vector(code, previous.iter().map(|&bit| bit.into()))?,
                }
            }
        }
        let clocks =
            variables.iter().zip(&codes).zip(&mut previous_values).filter(|((variable, _), _)| variable.is_clock);
        for (index, ((_, &code), value)) in clocks.enumerate() {
            if index == 0 {
                writer.timestamp(TIME_PER_STEP * step as u64 + TIME_PER_STEP / 2)?;
            }
            value[0] = !value[0];
            writer.change_scalar(code, value[0])?;
        }
        Ok(())
    };
    let mut write_result: io::Result<()> = Ok(());
    trace.replay(&design.circuit, |step, values| {
        if write_result.is_ok() {
            write_result = write_step(step, values);
        }
    });
    write_result.and_then(|()| writer.timestamp(TIME_PER_STEP * trace.inputs.len() as u64))
}
