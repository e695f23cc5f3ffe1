//! `latchproof cnf`

use std::io::{self, Write};

use anyhow::{Context, Result};
use latchproof::Unrolled;
use latchproof::aig::{MAX_NODES, Signal};
use latchproof::frontend::format_path;
use latchproof::notation::{Design, Names};

use crate::arguments::CnfArguments;
use crate::console::write_stdout;
use crate::exit_status::ExitStatus;
use crate::model;
use crate::output::{DIMACS_HEADER, FileKind, Output};

pub fn run(arguments: &CnfArguments) -> Result<ExitStatus> {
    let path = &arguments.design.model;
    let mut reserved = model::reserve_inputs(&arguments.design);
    let mut output = Output::reserve_optional(&arguments.output, FileKind::Dimacs, &mut reserved)?;
    let design = model::load(&arguments.design)?;
    let bad = model::bad_signals(&design, path, &model::find_properties(&design, path, &arguments.property)?)?;
    output.iter_mut().try_for_each(|output| output.retire(&reserved))?;
    let unrolled = latchproof::unroll(&design.circuit, &bad, arguments.depth as usize, MAX_NODES)
        .with_context(|| format!("{}: the unrolling exceeds the limit of {MAX_NODES} nodes", format_path(path)))?;
    let write_content = |writer: &mut dyn Write| write_dimacs(&design, &unrolled, writer);
    match output {
        Some(mut output) => output.write(write_content)?,
        None => write_stdout(write_content)?,
    }
    Ok(ExitStatus::Success)
}

/// The variable of a node is its index plus 1, so variable 1 is the constant.
fn write_dimacs(design: &Design, unrolled: &Unrolled, writer: &mut dyn Write) -> io::Result<()> {
    let Unrolled { graph, origins, fails } = unrolled;
    let to_literal = |signal: Signal| (signal.node().index() as i64 + 1) * if signal.is_inverted() { -1 } else { 1 };
    writeln!(writer, "{DIMACS_HEADER} a variable, its step, its input or latch, and the name of that.")?;
    for (input, &(step, leaf)) in graph.inputs().zip(origins) {
        let leaf_id = Names::default().register(&design.circuit.graph, leaf);
        let name = design.names.home(leaf).map(|(word, bit)| {
            let word = &design.names.words()[word];
            format!(" {}{}{}", if bit.signal.is_inverted() { "!" } else { "" }, word.name, word.selector(&[bit]))
        });
        writeln!(writer, "c map {} {step} {leaf_id}{}", to_literal(input.signal()), name.unwrap_or_default())?;
    }
    let in_cone = graph.cone([*fails]);
    let gates: Vec<_> = graph.gates().filter(|&(gate, _)| in_cone[gate]).collect();
    writeln!(writer, "p cnf {} {}\n-1 0\n{} 0", graph.node_count(), 2 + 3 * gates.len(), to_literal(*fails))?;
    gates.into_iter().try_for_each(|(gate, [left, right])| {
        let [gate, left, right] = [gate.signal(), left, right].map(to_literal);
        writeln!(writer, "{} {left} 0\n{} {right} 0\n{gate} {} {} 0", -gate, -gate, -left, -right)
    })
}
