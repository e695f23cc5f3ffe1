//! `latchproof info`

use anyhow::Result;
use latchproof::aig::{Circuit, Node, NodeKind, PropertyId, Reset, Signal, SymbolKind};
use latchproof::frontend::format_path;
use latchproof::notation::Word;
use latchproof_arrays::btor::Lowered;
use latchproof_report::{pluralise, replace_control_characters};

use crate::arguments::ModelArguments;
use crate::console::print_lines;
use crate::exit_status::ExitStatus;
use crate::model;

/// Cones are measured until their sizes add up to this, since they may all be as large as the circuit.
const MAX_NODE_VISITS: usize = 200_000_000;

/// The numbers of inputs, latches and gates among `nodes`.
pub fn format_sizes(circuit: &Circuit, nodes: impl IntoIterator<Item = Node>) -> String {
    let (mut input_count, mut latch_count, mut gate_count) = (0, 0, 0);
    for node in nodes {
        match circuit.graph.kind(node) {
            NodeKind::Constant => {}
            NodeKind::Input(_) => input_count += 1,
            NodeKind::Latch(_) => latch_count += 1,
            NodeKind::Gate(_) => gate_count += 1,
        }
    }
    let (inputs, latches) = (pluralise(input_count, "input", "inputs"), pluralise(latch_count, "latch", "latches"));
    format!("{inputs}, {latches}, {}", pluralise(gate_count, "gate", "gates"))
}

pub fn run(arguments: &ModelArguments) -> Result<ExitStatus> {
    let design = model::load_abstracted(arguments)?.design;
    let circuit = &design.circuit;
    let count_resets = |reset: Reset| circuit.latches.iter().filter(|latch| latch.reset == reset).count();
    let [zero, one, free] = [Reset::To(Signal::FALSE), Reset::To(Signal::TRUE), Reset::Free].map(count_resets);
    let [output_count, constraint_count, fairness_count] =
        [&circuit.outputs, &circuit.constraints, &circuit.fairness].map(Vec::len);
    let mut lines = vec![
        format!("{}: {}", format_path(&arguments.model), format_sizes(circuit, circuit.graph.nodes())),
        format!(
            "resets: {zero} to 0, {one} to 1, {free} free, {} to a signal",
            circuit.latches.len() - zero - one - free
        ),
        format!("outputs: {output_count}, constraints: {constraint_count}, fairness: {fairness_count}"),
        "properties, each with its cone of influence:".into(),
    ];
    let (mut last_visitors, mut visit_count) = (circuit.graph.table(None), 0);
    for id in circuit.properties() {
        let mut sizes = "not measured".into();
        if visit_count < MAX_NODE_VISITS {
            let cone = collect_cone(circuit, id, &mut last_visitors);
            visit_count += cone.len();
            sizes = format_sizes(circuit, cone);
        }
        let name = circuit.property_name(id).map(|name| format!(" {name}")).unwrap_or_default();
        let source = design.sources.get(&id).map(|source| format!(" ({source})")).unwrap_or_default();
        lines.push(format!("  {id}{name}{source}: {sizes}"));
    }
    let constraints = circuit.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Constraint);
    lines.extend(constraints.map(|symbol| format!("constraint c{}: {}", symbol.position, symbol.name)));
    lines.extend(design.lowered.iter().flat_map(|lowered| describe_memories(lowered)));
    lines.push(format!("names: {}", design.names.words().len()));
    lines.extend(design.names.words().iter().map(|word| describe_word(circuit, word)));
    print_lines(lines.iter().map(|line| replace_control_characters(line)))?;
    Ok(ExitStatus::Success)
}

/// The cone of influence of `property` and the constraints. `last_visitors` is shared between calls, so
/// that each takes time proportional to its cone.
fn collect_cone(
    circuit: &Circuit,
    property: PropertyId,
    last_visitors: &mut latchproof::aig::PerNode<Option<PropertyId>>,
) -> Vec<Node> {
    let mut pending = match property {
        PropertyId::Bad(index) => vec![circuit.bad_signals()[index]],
        PropertyId::Justice(index) => [circuit.justice[index].as_slice(), &circuit.fairness].concat(),
    };
    pending.extend(&circuit.constraints);
    let mut cone = Vec::new();
    while let Some(node) = pending.pop().map(Signal::node) {
        if last_visitors[node].replace(property) == Some(property) {
            continue;
        }
        cone.push(node);
        match circuit.graph.kind(node) {
            NodeKind::Gate(operands) => pending.extend(operands),
            NodeKind::Latch(index) => {
                pending.push(circuit.latches[index].next);
                pending.extend(circuit.latches[index].reset.signal());
            }
            NodeKind::Constant | NodeKind::Input(_) => {}
        }
    }
    cone
}

fn describe_memories(lowered: &Lowered) -> impl Iterator<Item = String> {
    let model = lowered.simplified();
    let memories = model.states.iter().enumerate().filter(|(_, state)| model.get_sort(state.node).is_array());
    memories.map(|(index, state)| {
        let (name, sort) = (state.name.clone().unwrap_or_else(|| format!("$s{index}")), model.get_sort(state.node));
        let treatment = if lowered.get_bits(state.node).is_empty() { "abstracted" } else { "expanded" };
        let word_size = pluralise(sort.width() as usize, "bit", "bits");
        format!("memory {name}: 2^{} words of {word_size}, {treatment}", sort.address_width())
    })
}

fn describe_word(circuit: &Circuit, word: &Word) -> String {
    let kind = match circuit.graph.kind(word.bits[0].signal.node()) {
        NodeKind::Input(_) => "input",
        NodeKind::Latch(_) => "register",
        NodeKind::Constant | NodeKind::Gate(_) => "output",
    };
    format!("  {}: {kind} of {}", word.name, pluralise(word.bits.len(), "bit", "bits"))
}
