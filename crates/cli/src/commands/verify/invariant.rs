//! Verifying an invariant that is given as text, with a counterexample for each violated condition.

use anyhow::Result;
use latchproof::aig::{Node, PropertyId, Signal, Simulator};
use latchproof::engine::{Clause, Invariant, Trace};
use latchproof::notation::{Design, Text};
use latchproof::verify::{Condition, Rejection, Resources, check_condition};
use latchproof_report::{TableSize, Waveform, replace_control_characters};

use crate::console::{print_line, print_lines};

const TABLE_SIZE: TableSize = TableSize { row_count: 24, step_count: 12 };

/// Prints the result of each condition, and returns the first rejection.
pub fn validate_invariant(
    design: &Design,
    text: &Text,
    bad: &[Signal],
    resources: &Resources,
) -> Result<Result<(), Rejection>> {
    let (invariant, mut verdict) = (text.candidates.invariant(|_| true), Ok(()));
    for condition in Condition::ALL {
        let result = check_condition(&design.circuit, &invariant, bad, condition, resources);
        match &result {
            Ok(()) => print_line(format_args!("{}: yes", condition.success()))?,
            Err(Rejection::Invariant { steps, .. }) => {
                print_line(format_args!("{}: NO", condition.success()))?;
                let lines = explain_violation(design, text, bad, steps);
                print_lines(lines.iter().map(|line| format!("  {}", replace_control_characters(line))))?;
            }
            Err(_) => return Ok(result),
        }
        verdict = verdict.and(result);
    }
    Ok(verdict)
}

/// Names the first line that is false in `steps`, or else the reached bad state, and tabulates its cone.
fn explain_violation(design: &Design, text: &Text, bad: &[Signal], steps: &Trace) -> Vec<String> {
    let (circuit, graph) = (&design.circuit, &text.candidates.graph);
    let (mut values, mut false_claim, mut reached_bad) = (Simulator::new(graph), None, None);
    steps.replay(circuit, |step, circuit_values| {
        graph.leaves().for_each(|leaf| values.set(leaf, circuit_values.word(leaf.signal())));
        values.evaluate(graph);
        let is_false = |clause: &Clause| !clause.iter().any(|&signal| values.bit(signal));
        let find_false_claim = || text.candidates.claims.iter().position(|claim| claim.iter().any(is_false));
        false_claim = false_claim.or_else(|| Some((find_false_claim()?, step)));
        reached_bad = bad.iter().copied().find(|&signal| circuit_values.bit(signal));
    });
    let (heading, roots) = if let Some((claim_index, step)) = false_claim {
        let Invariant { graph, clauses, .. } = text.candidates.invariant(|index| index == claim_index);
        let (line, in_cone) = (&text.lines[claim_index], graph.cone(clauses.into_iter().flatten()));
        let support = graph.leaves().filter(|&leaf| in_cone[leaf]).map(Node::signal).collect();
        (format!("line {} is false in step {step} of these: {}", line.number, line.text), support)
    } else {
        let index = circuit.bad_signals().iter().position(|&signal| Some(signal) == reached_bad);
        let id = PropertyId::Bad(index.unwrap_or_default());
        let name = circuit.property_name(id).map(|name| format!(" {name}")).unwrap_or_default();
        (format!("every line is true in this state, in which {id}{name} fails"), Vec::from_iter(reached_bad))
    };
    [heading].into_iter().chain(Waveform::new(design, &roots, steps, None, TABLE_SIZE).format_lines()).collect()
}
