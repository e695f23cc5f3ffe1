//! The variants of PDR.

use latchproof_mining::find_latch_runs;
use latchproof_pdr::{Pdr, PdrOptions};

use super::mining::map_named_words;
use super::per_property_pdr::PerPropertyPdr;
use crate::options::SatKind;
use crate::portfolio::task::{EngineContext, EngineResult};
use crate::solver_factory::with_solver_factory;

pub(super) fn get_pdr_options(context: &EngineContext) -> PdrOptions {
    let (options, parameters) = (context.options(), &context.options().parameters);
    PdrOptions {
        seed: context.seed,
        ctg: options.techniques.ctg,
        cache_transitions: options.techniques.recall,
        max_depth: context.max_depth(),
        strategy: options.strategy.clone(),
        variable_activity_decay: parameters.variable_decay_percent as f32 / 100.0,
        obligation_activity_decay: parameters.obligation_decay_percent as f32 / 100.0,
        recursive_ctg_activity_threshold: parameters.recursive_ctg_activity as f32,
        shuffle_percent: parameters.shuffle_percent,
        min_query_budget: parameters.min_query_budget,
        max_cache_blocks: parameters.max_cache_blocks as usize,
        ..PdrOptions::default()
    }
}

fn create_with_options(context: &EngineContext, options: PdrOptions) -> EngineResult {
    with_solver_factory!(context.solver_config(SatKind::Kernel), |new_solver| {
        Ok(Box::new(Pdr::new(context.circuit.encoding(), options, &new_solver)))
    })
}

pub(crate) fn create_pdr(context: &EngineContext) -> EngineResult {
    create_with_options(context, get_pdr_options(context))
}

pub(crate) fn create_abstract_pdr(context: &EngineContext) -> EngineResult {
    create_with_options(context, PdrOptions { abstraction: true, ..get_pdr_options(context) })
}

pub(crate) fn create_internal_signal_pdr(context: &EngineContext) -> EngineResult {
    create_with_options(context, PdrOptions { internal_signals: true, ..get_pdr_options(context) })
}

pub(crate) fn create_word_level_pdr(context: &EngineContext) -> EngineResult {
    let mut words = map_named_words(context);
    if words.is_empty() {
        words = find_latch_runs(&context.circuit.circuit);
    }
    create_with_options(context, PdrOptions { words, ..get_pdr_options(context) })
}

pub(crate) fn create_per_property_pdr(context: &EngineContext) -> EngineResult {
    let (circuit, parameters) = (context.circuit.clone(), &context.options().parameters);
    with_solver_factory!(context.solver_config(SatKind::Kernel), |new_solver| {
        Ok(Box::new(PerPropertyPdr::new(circuit, get_pdr_options(context), parameters, new_solver)))
    })
}
