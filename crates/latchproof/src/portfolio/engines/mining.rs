//! Invariant mining. If its invariant does not prove the properties, other engines continue from it.

use latchproof_aig::{NodeKind, Signal};
use latchproof_engine::Invariant;
use latchproof_mining::{Miner, MinerOptions, Word, find_named_words};

use crate::options::SatKind;
use crate::portfolio::session::Session;
use crate::portfolio::task::{EngineContext, EngineResult, EngineTask, Task, TaskInfo};
use crate::solver_factory::with_solver_factory;

/// The model's named words, over the latches of the preprocessed circuit. A bit that has been removed is 0.
pub(super) fn map_named_words(context: &EngineContext) -> Vec<Word> {
    let graph = &context.circuit.circuit.graph;
    let is_state = |signal: &Signal| signal.is_constant() || matches!(graph.kind(signal.node()), NodeKind::Latch(_));
    let map_bit = |bit: Signal| match bit.is_constant() {
        true => bit,
        false => context.circuit.map_leaf_forward(bit).filter(is_state).unwrap_or(Signal::FALSE),
    };
    find_named_words(&context.session.model).into_iter().map(|word| word.into_iter().map(map_bit).collect()).collect()
}

/// Sweeping would merge the bits of different words, and add its own equalities to the invariant that the user reads.
pub(crate) fn create_task(_: &Session, info: TaskInfo) -> Option<Box<dyn Task>> {
    Some(Box::new(EngineTask::new(info, create_miner).with_initial_circuit()))
}

fn create_miner(context: &EngineContext) -> EngineResult {
    let owned_context = context.clone();
    let strengthen = move |invariant: Invariant| {
        let max_constraint_count = owned_context.options().parameters.max_helper_constraints as usize;
        let circuit = owned_context.circuit.add_proved_invariant(&invariant, max_constraint_count);
        owned_context.pose_derived_problem(circuit, &["mined.pdr", "mined.induction"]);
    };
    let options = MinerOptions {
        words: map_named_words(context),
        seed: context.seed,
        stop: context.stop().clone(),
        on_invariant: Box::new(strengthen),
    };
    with_solver_factory!(context.solver_config(SatKind::Kernel), |new_solver| {
        with_solver_factory!(context.solver_config(SatKind::Marathon), |new_long_solver| {
            Ok(Box::new(Miner::new(context.circuit.circuit.clone(), options, new_solver, new_long_solver)))
        })
    })
}
