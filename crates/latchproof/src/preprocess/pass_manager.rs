//! The lists of passes, and running them in order.

use std::collections::VecDeque;
use std::sync::Arc;

use latchproof_aig::{Circuit, Signal};
use latchproof_engine::{Stop, Work};
use latchproof_reduce::{
    LinearPass, Pass, PassStatus, Sweep, SweepKind, SweepOptions, propagate_reset_values, remove_constants,
};

use super::circuit::PreprocessedCircuit;
use crate::options::{Options, SatKind, Techniques};
use crate::solver_factory::{SolverConfig, with_solver_factory};

struct PassDescriptor {
    is_enabled: fn(&Techniques) -> bool,
    create: fn(Arc<Circuit>, &Options, &Stop) -> Box<dyn Pass>,
}

/// The passes that take linear time. They run before any engine starts.
const LINEAR_PASSES: &[PassDescriptor] = &[
    PassDescriptor {
        is_enabled: |techniques| techniques.first_step,
        create: |circuit, _, _| Box::new(LinearPass { circuit, apply: propagate_reset_values }),
    },
    PassDescriptor {
        is_enabled: |techniques| techniques.constants,
        create: |circuit, _, _| Box::new(LinearPass { circuit, apply: |circuit| Some(remove_constants(circuit)) }),
    },
];

/// The passes that need a SAT solver. They run as a task beside the engines.
const SAT_PASSES: &[PassDescriptor] = &[
    PassDescriptor {
        is_enabled: |techniques| techniques.inductive_properties,
        create: |circuit, options, stop| create_sweep(circuit, SweepKind::Properties, options, stop),
    },
    PassDescriptor {
        is_enabled: |techniques| techniques.latch_correspondence,
        create: |circuit, options, stop| create_sweep(circuit, SweepKind::Latches, options, stop),
    },
    PassDescriptor {
        is_enabled: |techniques| techniques.sweeping,
        create: |circuit, options, stop| create_sweep(circuit, SweepKind::Combinational, options, stop),
    },
    PassDescriptor {
        is_enabled: |techniques| techniques.signal_correspondence,
        create: |circuit, options, stop| create_sweep(circuit, SweepKind::Sequential, options, stop),
    },
];

fn create_sweep(circuit: Arc<Circuit>, sweep_kind: SweepKind, options: &Options, stop: &Stop) -> Box<dyn Pass> {
    let sweep_options = SweepOptions { seed: options.seed, query_budget: options.parameters.sweep_query_budget };
    with_solver_factory!(SolverConfig::new(options, SatKind::Kernel, stop), |new_solver| {
        Box::new(Sweep::new(circuit, sweep_kind, sweep_options, new_solver))
    })
}

/// Runs the enabled linear passes on a circuit without reset functions.
pub(crate) fn apply_linear_passes(mut current: PreprocessedCircuit, options: &Options) -> PreprocessedCircuit {
    for descriptor in LINEAR_PASSES.iter().filter(|descriptor| (descriptor.is_enabled)(&options.techniques)) {
        let mut pass = (descriptor.create)(current.circuit.clone(), options, &Stop::default());
        if let PassStatus::Finished(Some(reduction)) = pass.run(Work::MAX) {
            current = current.apply_reduction(reduction);
        }
    }
    current
}

/// Runs the enabled SAT-based passes, in slices.
pub(crate) struct PassManager {
    /// The result of the finished passes. The engines may still be on an earlier circuit.
    pub current: Arc<PreprocessedCircuit>,
    pending_passes: VecDeque<&'static PassDescriptor>,
    running_pass: Option<Box<dyn Pass>>,
}

impl PassManager {
    pub fn new(current: Arc<PreprocessedCircuit>, options: &Options) -> PassManager {
        let enabled = SAT_PASSES.iter().filter(|descriptor| (descriptor.is_enabled)(&options.techniques));
        PassManager { current, pending_passes: enabled.collect(), running_pass: None }
    }

    pub fn is_finished(&self) -> bool {
        self.running_pass.is_none() && self.pending_passes.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.running_pass.as_ref().map_or(0, |pass| pass.memory())
    }

    /// Runs one pass for about `budget`, and returns the work spent.
    pub fn run(&mut self, budget: Work, options: &Options, stop: &Stop) -> Work {
        let circuit = self.current.circuit.clone();
        let create_next = || Some((self.pending_passes.pop_front()?.create)(circuit, options, stop));
        // The construction of a pass counts as work too.
        let initial_work = self.running_pass.as_ref().map_or(0, |pass| pass.work());
        let Some(mut pass) = self.running_pass.take().or_else(create_next) else { return 0 };
        let status = pass.run(budget);
        let work = pass.work() - initial_work;
        match status {
            PassStatus::Paused => self.running_pass = Some(pass),
            PassStatus::Finished(Some(reduction))
                if is_smaller(&reduction.circuit, &self.current.circuit, options.parameters.min_pass_gain_percent) =>
            {
                self.current = Arc::new(self.current.apply_reduction(reduction));
            }
            PassStatus::Finished(_) => {}
        }
        work
    }

    /// Whether the current circuit is enough smaller than `in_use` to outweigh the work that a restart discards.
    pub fn should_restart_engines(&self, in_use: &Circuit, options: &Options) -> bool {
        let parameters = &options.parameters;
        let percent =
            if self.is_finished() { parameters.final_restart_gain_percent } else { parameters.restart_gain_percent };
        is_smaller(&self.current.circuit, in_use, percent)
    }
}

/// Whether `new` has more than `percent` fewer latches or gates than `old`, or more bad signals that are constant 0.
fn is_smaller(new: &Circuit, old: &Circuit, percent: u64) -> bool {
    let count_trivial = |circuit: &Circuit| circuit.bad.iter().filter(|&&bad| bad == Signal::FALSE).count();
    let is_less = |new: usize, old: usize| 100 * (new as u64) < (100 - percent) * old as u64;
    is_less(new.latches.len(), old.latches.len())
        || is_less(new.graph.gate_count(), old.graph.gate_count())
        || count_trivial(new) > count_trivial(old)
}
