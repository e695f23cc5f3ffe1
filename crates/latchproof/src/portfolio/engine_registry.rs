//! One descriptor for each kind of task. To add an engine, write its constructor in `engines/` and add an entry here.

use latchproof_interpolation::InterpolantKind;

use super::engines::{bdd, bmc, constant_inputs, explicit, interpolation, mining, pdr, simulation};
use super::problem::SafetyProblem;
use super::session::Session;
use super::task::{
    EngineContext, EngineResult, ExplicitSccSearch, JointInductionTask, LassoSimulationTask, PreprocessTask, Task,
    TaskInfo,
};
use crate::options::{Options, SatKind};

/// The combination of `--engine` and the kind of problem, which selects the tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Profile {
    /// `auto`, on bad-state properties.
    Auto,
    /// `auto`, on a liveness-to-safety problem.
    LivenessToSafety,
    /// `auto` or `pdr`, on a k-liveness problem. It can only prove, so it has no falsification engine.
    KLiveness,
    /// `auto` or `pdr`, on an rlive query.
    Rlive,
    PdrOnly,
    BmcOnly,
    InductionOnly,
    InterpolationOnly,
    ExplicitOnly,
    /// `explicit`, in place of a liveness-to-safety problem.
    ExplicitLasso,
    CustomOnly,
}

/// A task's share of the work in some profiles. Each number is the default of the parameter `schedule.NAME.FIELD`.
///
/// Delays and decays are in units of the first time slice, or of `scheduler.unit_per_node` per node if that is more.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub name: &'static str,
    pub profiles: &'static [Profile],
    /// The virtual time at which the task starts. The first task of a profile without a delay is its primary task.
    pub delay: u64,
    /// Its share relative to a task of weight 100. 0 disables it.
    pub weight: u64,
    /// The work after which its average share has halved; the share then continues to fall. 0 means no decay.
    pub decay: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Constructor {
    /// An engine. It is constructed again whenever preprocessing replaces the circuit.
    Engine(fn(&EngineContext) -> EngineResult),
    /// Any other task. `None` means that it does not apply to the problem.
    Task(fn(&Session, TaskInfo) -> Option<Box<dyn Task>>),
    /// The element of [`Options::engines`] with this index.
    Custom(usize),
}

pub(super) struct TaskDescriptor {
    /// The name in [`Report::tasks`](crate::Report::tasks) and in `pose_derived_problem`.
    pub name: &'static str,
    /// The name in results and in [`Report::phases`](crate::Report::phases).
    pub engine: &'static str,
    pub constructor: Constructor,
    pub is_enabled: fn(&Options, &SafetyProblem) -> bool,
    /// On a derived problem the first share applies, without its delay.
    pub shares: &'static [Share],
    /// Whether it never terminates by itself, and so must end when the primary task does.
    pub ends_with_primary: bool,
    /// Whether workers that would be idle run further instances of it with other seeds.
    pub is_replicable: bool,
    /// Whether it has an instance for every worker, which divide its work among themselves.
    pub is_parallel: bool,
}

pub(super) const DEFAULT: TaskDescriptor = TaskDescriptor {
    name: "",
    engine: "",
    constructor: Constructor::Task(|_, _| None),
    is_enabled: |_, _| true,
    shares: &[],
    ends_with_primary: false,
    is_replicable: false,
    is_parallel: false,
};

use Profile::*;

/// Among tasks with equal virtual runtime, the earlier entry runs first.
#[rustfmt::skip]
pub(super) const REGISTRY: &[TaskDescriptor] = &[
    TaskDescriptor {
        name: "pdr",
        engine: "pdr",
        constructor: Constructor::Engine(pdr::create_pdr),
        shares: &[
            Share { name: "pdr", profiles: &[Auto, PdrOnly, KLiveness, Rlive], delay: 0, weight: 100, decay: 0 },
            // This encoding doubles the latches, and PDR solves it early or not at all.
            Share { name: "l2s.pdr", profiles: &[LivenessToSafety], delay: 0, weight: 100, decay: 50 },
        ],
        is_replicable: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "bmc",
        engine: "bmc",
        constructor: Constructor::Engine(bmc::create_bmc),
        shares: &[
            Share { name: "bmc", profiles: &[Auto], delay: 1, weight: 42, decay: 0 },
            Share { name: "l2s.bmc", profiles: &[LivenessToSafety], delay: 1, weight: 60, decay: 2000 },
            Share { name: "only.bmc", profiles: &[BmcOnly], delay: 0, weight: 100, decay: 0 },
        ],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "bmc.lookahead",
        engine: "lookahead",
        constructor: Constructor::Engine(bmc::create_lookahead),
        is_enabled: |options, _| options.techniques.lookahead,
        // Not in `BmcOnly`, which guarantees the shortest trace.
        shares: &[Share { name: "bmc.lookahead", profiles: &[Auto], delay: 200, weight: 36, decay: 5000 }],
        ends_with_primary: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "pdr.per_property",
        engine: "pdr",
        constructor: Constructor::Engine(pdr::create_per_property_pdr),
        is_enabled: |_, problem| problem.objective.properties.len() > 1,
        shares: &[Share { name: "pdr.per_property", profiles: &[Auto, PdrOnly], delay: 5, weight: 200, decay: 0 }],
        is_parallel: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "pdr.abstraction",
        engine: "pdr",
        constructor: Constructor::Engine(pdr::create_abstract_pdr),
        is_enabled: |options, _| options.techniques.abstraction,
        shares: &[Share { name: "pdr.abstraction", profiles: &[Auto, PdrOnly], delay: 150, weight: 32, decay: 0 }],
        is_replicable: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "pdr.signals",
        engine: "pdr",
        constructor: Constructor::Engine(pdr::create_internal_signal_pdr),
        is_enabled: |options, problem| {
            options.techniques.signals && problem.initial_node_count as u64 <= options.parameters.max_internal_signal_nodes
        },
        shares: &[Share { name: "pdr.signals", profiles: &[Auto, PdrOnly], delay: 300, weight: 22, decay: 0 }],
        is_replicable: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "reduce",
        engine: "reduce",
        constructor: Constructor::Task(PreprocessTask::create),
        shares: &[
            Share { name: "reduce", profiles: &[Auto, PdrOnly, InductionOnly, InterpolationOnly, CustomOnly], delay: 3, weight: 100, decay: 1000 },
            Share { name: "l2s.reduce", profiles: &[LivenessToSafety], delay: 3, weight: 100, decay: 50 },
            Share { name: "k_liveness.reduce", profiles: &[KLiveness], delay: 3, weight: 100, decay: 100 },
            Share { name: "only.bmc.reduce", profiles: &[BmcOnly], delay: 3, weight: 30, decay: 200 },
        ],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "simulation",
        engine: "simulation",
        constructor: Constructor::Engine(simulation::create_simulation),
        is_enabled: |options, _| options.techniques.simulation,
        shares: &[Share { name: "simulation", profiles: &[Auto, PdrOnly], delay: 1, weight: 50, decay: 25 }],
        ends_with_primary: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "simulation.constant_inputs",
        engine: "simulation",
        constructor: Constructor::Engine(constant_inputs::create_constant_input_simulation),
        is_enabled: |options, problem| {
            options.techniques.simulation && problem.initial_node_count as u64 <= options.parameters.max_constant_input_nodes
        },
        shares: &[Share { name: "simulation.constant_inputs", profiles: &[Auto], delay: 30, weight: 60, decay: 2000 }],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "simulation.lassos",
        engine: "simulation",
        constructor: Constructor::Task(LassoSimulationTask::create),
        is_enabled: |options, _| options.techniques.simulation,
        // The delay lets BMC and PDR find a short lasso first; those of simulation are long.
        shares: &[Share { name: "l2s.simulation", profiles: &[LivenessToSafety], delay: 20, weight: 100, decay: 5000 }],
        ends_with_primary: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "induction",
        engine: "induction",
        constructor: Constructor::Engine(bmc::create_induction),
        shares: &[
            Share { name: "induction", profiles: &[Auto], delay: 10, weight: 32, decay: 200 },
            Share { name: "only.induction", profiles: &[InductionOnly], delay: 0, weight: 100, decay: 0 },
        ],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "induction.joint",
        engine: "induction",
        constructor: Constructor::Task(JointInductionTask::create),
        is_enabled: |options, problem| options.joint_induction && problem.objective.properties.len() > 1,
        shares: &[
            Share { name: "induction.joint", profiles: &[Auto], delay: 0, weight: 3000, decay: 300 },
            Share { name: "only.bmc.induction.joint", profiles: &[BmcOnly], delay: 3, weight: 30, decay: 0 },
        ],
        ends_with_primary: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "interpolation",
        engine: "interpolation",
        constructor: Constructor::Engine(interpolation::create_interpolation),
        is_enabled: |options, _| options.sat.is_none_or(SatKind::keeps_refutations),
        shares: &[
            Share { name: "interpolation", profiles: &[Auto], delay: 25, weight: 22, decay: 0 },
            Share { name: "only.interpolation", profiles: &[InterpolationOnly], delay: 0, weight: 100, decay: 0 },
        ],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "pdr.words",
        engine: "pdr",
        constructor: Constructor::Engine(pdr::create_word_level_pdr),
        is_enabled: |options, _| options.techniques.words,
        shares: &[Share { name: "pdr.words", profiles: &[Auto], delay: 1500, weight: 20, decay: 0 }],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "mining",
        engine: "mining",
        constructor: Constructor::Task(mining::create_task),
        is_enabled: |options, _| options.techniques.mining,
        shares: &[Share { name: "mining", profiles: &[Auto], delay: 100, weight: 400, decay: 1000 }],
        ends_with_primary: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "mined.pdr",
        engine: "pdr",
        constructor: Constructor::Engine(pdr::create_pdr),
        shares: &[Share { name: "mined.pdr", profiles: &[], delay: 0, weight: 30, decay: 1000 }],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "mined.induction",
        engine: "induction",
        constructor: Constructor::Engine(bmc::create_induction),
        shares: &[Share { name: "mined.induction", profiles: &[], delay: 0, weight: 15, decay: 50 }],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "bdd",
        engine: "bdd",
        constructor: Constructor::Engine(bdd::create_reachability),
        is_enabled: |options, problem| options.techniques.bdd && bdd::has_few_latches(options, problem),
        shares: &[Share { name: "bdd", profiles: &[Auto], delay: 100, weight: 200, decay: 0 }],
        ends_with_primary: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "bdd.late",
        engine: "bdd",
        constructor: Constructor::Engine(bdd::create_reachability),
        is_enabled: |options, problem| options.techniques.bdd && !bdd::has_few_latches(options, problem),
        shares: &[Share { name: "bdd.late", profiles: &[Auto], delay: 1500, weight: 300, decay: 0 }],
        ends_with_primary: true,
        ..DEFAULT
    },
    TaskDescriptor {
        name: "interpolation.avy",
        engine: "avy",
        constructor: Constructor::Engine(interpolation::create_avy),
        // The weakest interpolant is for following McMillan's loop by hand.
        is_enabled: |options, _| options.techniques.avy && options.interpolant != InterpolantKind::Weakest,
        shares: &[Share { name: "only.interpolation.avy", profiles: &[InterpolationOnly], delay: 20, weight: 300, decay: 0 }],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "explicit",
        engine: "explicit",
        constructor: Constructor::Engine(explicit::create_explicit),
        shares: &[Share { name: "only.explicit", profiles: &[ExplicitOnly], delay: 0, weight: 100, decay: 0 }],
        ..DEFAULT
    },
    TaskDescriptor {
        name: "explicit.scc",
        engine: "explicit",
        constructor: Constructor::Task(ExplicitSccSearch::create),
        shares: &[Share { name: "only.explicit.scc", profiles: &[ExplicitLasso], delay: 0, weight: 100, decay: 0 }],
        ..DEFAULT
    },
];
