//! The driver for justice properties. The algorithms are in the liveness crate.

use std::sync::Arc;

use latchproof_aig::PropertyId;
use latchproof_engine::{LivenessMethod, Trace};
use latchproof_liveness::{
    ConeLasso, ExtendedLasso, JusticeCone, JusticeProperty, KLiveness, LivenessSearch, LivenessToSafety, RliveSearch,
    SearchStep, StabiliserLimits, extend_lassos, find_stabilisers,
};
use latchproof_verify::{Rejection, check_lasso};

use super::submission::Submission;
use crate::options::{EngineKind, SatKind};
use crate::portfolio::problem::{JusticeGoal, Objective, ProblemKind, SafetyProblem};
use crate::portfolio::problem_queue::{PendingLasso, PropertyGroup};
use crate::portfolio::result_store::ResultSource;
use crate::portfolio::session::{Context, Session};
use crate::preprocess::{PreprocessedCircuit, apply_linear_passes};
use crate::solver_factory::{SolverConfig, with_solver_factory};

pub(super) fn enqueue_groups(session: &Session) {
    let options = &session.options;
    // A lasso that is extended from a cone may be longer than the shortest, or than the depth limit.
    let use_cone = options.techniques.justice_cones
        && options.max_depth.is_none()
        && !matches!(options.engine, EngineKind::Explicit | EngineKind::Bmc)
        && !session.model.has_reset_functions();
    for &property in options.properties.iter().filter(|&&property| !session.results.is_solved(property)) {
        if let PropertyId::Justice(index) = property {
            session.queue.push_group(PropertyGroup::Justice { index, use_cone });
        }
    }
}

pub(super) fn start_searches(session: &Session, index: usize, use_cone: bool) {
    let options = &session.options;
    let is_small = |cone: &JusticeCone| 2 * cone.circuit.latches.len() <= session.model.latches.len();
    let cone = use_cone.then(|| JusticeCone::new(&session.model, index)).filter(is_small).map(Arc::new);
    let mut property = match &cone {
        Some(cone) => JusticeProperty { model: cone.circuit.clone(), index: 0, stabilisers: Vec::new() },
        None => JusticeProperty { model: session.model.clone(), index, stabilisers: Vec::new() },
    };
    if options.techniques.stabilisers && options.engine != EngineKind::Explicit {
        let limits = StabiliserLimits {
            query_budget: options.parameters.stabiliser_query_budget,
            total_budget: options.parameters.stabiliser_budget,
        };
        property.stabilisers =
            with_solver_factory!(SolverConfig::new(options, SatKind::Kernel, &session.stop), |new_solver| {
                find_stabilisers(&property.model, property.index, new_solver(), limits)
            });
    }
    let (property, goal) = (Arc::new(property), JusticeGoal { index, cone, stop: session.stop.child() });
    enqueue_problem(session, Arc::new(LivenessToSafety(property.clone())), &goal);
    let growth = options.parameters.k_liveness_growth as usize;
    enqueue_problem(session, Arc::new(KLiveness::new(property.clone(), growth)), &goal);
    if options.techniques.walk && matches!(options.engine, EngineKind::Auto | EngineKind::Pdr) {
        enqueue_problem(session, Arc::new(RliveSearch::new(property)), &goal);
    }
}

fn enqueue_problem(session: &Session, search: Arc<dyn LivenessSearch>, goal: &JusticeGoal) {
    let mut circuit = PreprocessedCircuit::new(Arc::new(search.build_circuit()));
    // The reference engine relies on no preprocessing.
    if session.options.engine != EngineKind::Explicit {
        circuit = circuit.remove_reset_functions().extract_cone(&[0]);
        // The constants that the linear passes find in an rlive query hold only from its initial state, and would
        // restrict the shoal to states with those values.
        if search.encoding().method != LivenessMethod::Walk {
            circuit = apply_linear_passes(circuit, &session.options);
        }
    }
    let kind = ProblemKind::Liveness { search, goal: goal.clone() };
    let objective = Objective::new(kind, vec![PropertyId::Justice(goal.index)], goal.stop.child());
    session.queue.push(SafetyProblem::new(Arc::new(objective), circuit));
}

/// Acts on the conclusion that a search has drawn from the answer to its problem.
pub(super) fn apply_step(submission: &Submission, step: SearchStep, depth: usize) -> Result<(), Rejection> {
    let (session, objective) = (submission.context.session, submission.objective);
    let ProblemKind::Liveness { goal, .. } = &objective.kind else {
        unreachable!("only liveness problems have a search")
    };
    match (step, &goal.cone) {
        (SearchStep::Continue(search), _) => {
            if objective.try_claim_successor() {
                submission.reconstruct(|| enqueue_problem(session, search, goal));
                objective.stop.request();
            }
            return Ok(());
        }
        (SearchStep::Proof(proof), cone) => {
            let proof = cone.as_ref().map(|cone| cone.reconstruct_proof(&session.model, &proof)).unwrap_or(proof);
            submission.validate(&[0], |validator| validator.validate_liveness_proof(goal.index, proof, depth))?;
        }
        (SearchStep::Lasso(lasso), None) => {
            submission.validate(&[0], |validator| validator.validate_lasso(&[goal.index], lasso))?;
        }
        (SearchStep::Lasso(trace), Some(cone)) => {
            let loop_start = check_lasso(&cone.circuit, &trace, 0).map_err(|rejection| submission.reject(rejection))?;
            let lasso = ConeLasso { cone: cone.clone(), trace, loop_start };
            session.queue.push_lasso(PendingLasso { lasso, source: submission.source.clone() });
        }
    }
    goal.stop.request();
    Ok(())
}

/// Submits a lasso that an engine has found directly in the circuit of the search's [`JusticeProperty`].
pub(crate) fn submit_lasso(submission: &Submission, lasso: Trace) -> Result<(), Rejection> {
    apply_step(submission, SearchStep::Lasso(lasso), 0)
}

/// Extends the pending lassos of cones to the model and validates them. That costs as much as the model, so while groups
/// are waiting it is done only after a proportional amount of other work.
pub(crate) fn submit_pending_lassos(context: Context) {
    let (session, parameters) = (context.session, &context.session.options.parameters);
    let min_interval = parameters.lasso_batch_work_per_node * session.model.graph.node_count() as u64;
    let mut pending = session.queue.take_lassos(session.statistics.total_work(), min_interval);
    // Each lasso of the model has one source, so those of one engine are merged.
    while let Some(engine) = pending.first().map(|first| first.source.engine) {
        let batch = pending.extract_if(.., |other| other.source.engine == engine);
        let (lassos, sources): (Vec<ConeLasso>, Vec<ResultSource>) =
            batch.map(|entry| (entry.lasso, entry.source)).unzip();
        for ExtendedLasso { members, trace } in
            extend_lassos(&session.model, &lassos, parameters.max_lasso_extension as usize)
        {
            let indices = Vec::from_iter(members.iter().map(|&member| lassos[member].cone.property_index));
            let submit =
                |trace| context.try_submit(&sources[members[0]], |validator| validator.validate_lasso(&indices, trace));
            match trace.map(submit) {
                Some(Ok(())) => continue,
                Some(Err(rejection)) => context.record_rejection(engine, &rejection),
                None => {}
            }
            // The latches outside the cone may repeat under other inputs.
            indices
                .into_iter()
                .for_each(|index| session.queue.push_group(PropertyGroup::Justice { index, use_cone: false }));
        }
        context.stop_if_all_solved();
    }
}
