//! Refusing a design whose assumptions allow no first step, in which every assertion would be proved.

use latchproof_aig::{Circuit, NodeKind, Signal};
use latchproof_engine::{Stop, Work};
use latchproof_notation::{Design, Statement};
use latchproof_sat::{CnfSolverAdapter, GateDefinitions, Literal, Query, SolveResult, Solver, VariableOrigin};

use crate::diagnostic::Diagnostic;

/// The work budget of each query. Past it the design is accepted, and the check's vacuity test takes over.
const QUERY_BUDGET: Work = 20_000_000;

/// The literal of each constraint in step 0.
fn encode_constraints(circuit: &Circuit, definitions: &mut GateDefinitions) -> Vec<Literal> {
    let is_relevant = circuit.cone_of_influence(circuit.constraints.iter().copied());
    let mut literals = circuit.graph.table(Literal::FALSE);
    let get_literal =
        |literals: &latchproof_aig::PerNode<Literal>, signal: Signal| literals[signal.node()] ^ signal.is_inverted();
    for node in circuit.reset_order().unwrap_or_default().into_iter().filter(|&node| is_relevant[node]) {
        let initial_value = if let NodeKind::Latch(index) = circuit.graph.kind(node) {
            circuit.latches[index].reset.signal()
        } else {
            None
        };
        literals[node] = match (circuit.graph.kind(node), initial_value) {
            (NodeKind::Constant, _) => Literal::FALSE,
            (NodeKind::Gate(operands), _) => {
                definitions.add_and(operands.map(|operand| get_literal(&literals, operand)))
            }
            (_, Some(signal)) => get_literal(&literals, signal),
            (_, None) => definitions.add_free(false, VariableOrigin::default()),
        };
    }
    circuit.constraints.iter().map(|&signal| get_literal(&literals, signal)).collect()
}

/// The indices of a minimal set of constraints that is unsatisfiable in step 0, if there is one.
fn find_conflict(circuit: &Circuit) -> Option<Vec<usize>> {
    let mut definitions = GateDefinitions::default();
    let literals = encode_constraints(circuit, &mut definitions);
    let mut solver = CnfSolverAdapter::cdcl(Stop::default());
    let mut find_core = |indices: Vec<usize>| {
        let assumptions: Vec<Literal> = indices.iter().map(|&index| literals[index]).collect();
        let result =
            solver.solve(&definitions, &Query { budget: QUERY_BUDGET, ..Query::new("first step", &assumptions) });
        (result == SolveResult::Unsatisfiable)
            .then(|| Vec::from_iter(indices.into_iter().filter(|&index| solver.in_core(literals[index]))))
    };
    let mut core = find_core((0..literals.len()).collect())?;
    for candidate in core.clone() {
        if core.contains(&candidate) {
            core = find_core(core.iter().copied().filter(|&index| index != candidate).collect()).unwrap_or(core);
        }
    }
    Some(core)
}

/// Fails, naming the assumptions that conflict, if no values satisfy all of them in step 0.
pub fn check_first_step(design: &Design) -> Result<(), Diagnostic> {
    let conflict = (!design.circuit.constraints.is_empty()).then(|| find_conflict(&design.circuit)).flatten();
    let Some((conflict, elaboration)) = conflict.zip(design.elaboration.as_ref()) else { return Ok(()) };
    let is_in_conflict =
        |statement: &&Statement| statement.constraint_indices.iter().any(|index| conflict.contains(index));
    let statements: Vec<&Statement> = elaboration.statements.iter().filter(is_in_conflict).collect();
    let descriptions: Vec<String> = statements.iter().map(|statement| statement.describe()).collect();
    let cause = if statements.len() == 1 { "is false in every initial state" } else { "conflict" };
    let source = statements.first().and_then(|statement| statement.source.as_deref()).unwrap_or_default();
    let (file, line) = source.rsplit_once(':').map_or((source, None), |(file, line)| (file, line.parse().ok()));
    let message = format!("the assumptions allow no first step: {} {cause}", descriptions.join(" and "));
    Err(Diagnostic { file: Some(file.into()), line, message })
}
