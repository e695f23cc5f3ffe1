//! How a check is set up.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use latchproof_aig::{Circuit, PropertyId};
use latchproof_engine::{Candidates, Engine, LivenessProof, Stop, Work};
use latchproof_interpolation::InterpolantKind;
use latchproof_pdr::Strategy;
use latchproof_verify::Claim;

use crate::error::SetupError;
use crate::notice::ScheduleObserver;
use crate::parameters::Parameters;

/// What decides the properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EngineKind {
    /// All of the SAT-based engines together.
    #[default]
    Auto,
    /// Property directed reachability, with random simulation beside it.
    Pdr,
    /// Craig interpolation.
    Interpolation,
    /// Bounded model checking, which finds shortest traces.
    Bmc,
    /// k-induction.
    Induction,
    /// Sets of states, for tiny circuits.
    Explicit,
    /// Only those of [`Options::engines`].
    Custom,
}

impl EngineKind {
    /// The values of `--engine`.
    pub const NAMES: &[(&str, EngineKind)] = &[
        ("auto", EngineKind::Auto),
        ("pdr", EngineKind::Pdr),
        ("interpolation", EngineKind::Interpolation),
        ("bmc", EngineKind::Bmc),
        ("induction", EngineKind::Induction),
        ("explicit", EngineKind::Explicit),
    ];
}

/// Makes an engine for a reduced circuit. The engine should poll the token.
pub type NewEngine = dyn Fn(Arc<Circuit>, Stop) -> Box<dyn Engine> + Send + Sync;

/// An engine of your own. Its evidence is mapped back and checked like any other's.
#[derive(Clone)]
pub struct CustomEngine {
    /// Its name in results.
    pub name: &'static str,
    /// Called again each time the reductions have made the circuit smaller.
    pub new: Arc<NewEngine>,
}

impl fmt::Debug for CustomEngine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// Evidence from an earlier version of the circuit. None of it is trusted.
#[derive(Clone, Debug, Default)]
pub struct Earlier {
    /// An invariant. What is still inductive of it is used.
    pub invariant: Option<Arc<Candidates>>,
    /// Traces, which are replayed.
    pub traces: Vec<Claim>,
    /// Proofs of justice properties, each with the property's index. They are always verified before they are used.
    pub liveness: Vec<(usize, Arc<LivenessProof>)>,
}

/// A SAT solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SatKind {
    /// latchproof's circuit-based solver, for many small queries.
    Kernel,
    /// latchproof's CDCL solver, for the long queries of BMC.
    Marathon,
    /// varisat.
    Varisat,
    /// CaDiCaL.
    Cadical,
}

impl SatKind {
    /// The values of `--sat`.
    pub const NAMES: &[(&str, SatKind)] = &[
        ("kernel", SatKind::Kernel),
        ("marathon", SatKind::Marathon),
        ("varisat", SatKind::Varisat),
        ("cadical", SatKind::Cadical),
    ];

    /// Whether it produces resolution proofs, which interpolation needs.
    pub fn keeps_refutations(self) -> bool {
        matches!(self, SatKind::Varisat | SatKind::Cadical)
    }
}

/// The settings of a check.
#[derive(Clone, Debug)]
pub struct Options {
    /// What decides the properties.
    pub engine: EngineKind,
    /// The solver of every engine and reduction, instead of the fastest for each.
    pub sat: Option<SatKind>,
    /// Which interpolants to take.
    pub interpolant: InterpolantKind,
    /// The most steps before interpolation's split, at least 1.
    pub prefix: usize,
    /// The properties to check; all if empty.
    pub properties: Vec<PropertyId>,
    /// The threads to use. A run on one thread repeats exactly.
    pub threads: usize,
    /// The time after which unsolved properties are reported unknown.
    pub timeout: Option<Duration>,
    /// The bytes that the engines may hold together.
    pub memory: Option<usize>,
    /// The last step, frame or bound that an engine goes to.
    pub max_depth: Option<usize>,
    /// The work of all engines together after which unsolved properties are reported unknown.
    pub max_work: Option<Work>,
    /// The seed of every random choice.
    pub seed: u64,
    /// Whether evidence is checked before it is reported.
    pub verify: bool,
    /// The work in a task's first time slice. The whole schedule is in multiples of it, so tests make it small to
    /// interleave the engines on tiny circuits.
    pub slice: Work,
    /// Which techniques are in use.
    pub techniques: Techniques,
    /// Whether k-induction on all properties together gets most of the early work, as suits the assertions of a design.
    pub joint_induction: bool,
    /// Helper assertions. They are proved before they are used, and the report has the fate of each.
    pub helpers: Option<Arc<Candidates>>,
    /// Cached evidence for a warm start.
    pub earlier: Earlier,
    /// How PDR generalises cubes, instead of its own way.
    pub strategy: Option<Strategy>,
    /// Engines that run beside those of `engine`.
    pub engines: Vec<CustomEngine>,
    /// The tuning parameters; see [`Options::set`].
    pub parameters: Parameters,
    /// Receives each scheduling decision.
    pub schedule_observer: Option<ScheduleObserver>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            engine: EngineKind::Auto,
            sat: None,
            interpolant: InterpolantKind::default(),
            prefix: 1,
            properties: Vec::new(),
            threads: 1,
            timeout: None,
            memory: None,
            max_depth: None,
            max_work: None,
            seed: 0,
            verify: true,
            slice: 200_000,
            techniques: Techniques::default(),
            joint_induction: false,
            helpers: None,
            earlier: Earlier::default(),
            strategy: None,
            engines: Vec::new(),
            parameters: Parameters::default(),
            schedule_observer: None,
        }
    }
}

impl Options {
    /// The limit for the sum of the engines' estimates, which omit the circuit, spare capacity and growth within a slice.
    pub(crate) fn get_usable_memory(&self) -> Option<usize> {
        self.memory.map(|limit| limit / 100 * self.parameters.usable_memory_percent as usize)
    }

    /// Fails if the options contradict each other.
    pub fn validate(&self) -> Result<(), SetupError> {
        if self.engine == EngineKind::Explicit && self.sat.is_some() {
            return Err(SetupError::Options("the explicit engine uses no SAT solver"));
        }
        if self.engine == EngineKind::Interpolation && !self.sat.is_none_or(SatKind::keeps_refutations) {
            return Err(SetupError::Options("interpolation needs refutations, which only cadical and varisat keep"));
        }
        if self.prefix == 0 {
            return Err(SetupError::Options("the prefix needs at least one step"));
        }
        if self.threads == 0 {
            return Err(SetupError::Options("a check needs at least one thread"));
        }
        Ok(())
    }
}

macro_rules! techniques {
    ($($field:ident, $name:literal, $about:literal;)*) => {
        /// A switch for each technique, to measure what it is worth. All are on by default.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Techniques {
            $(#[doc = $about] pub $field: bool,)*
        }

        impl Default for Techniques {
            fn default() -> Techniques {
                Techniques { $($field: true,)* }
            }
        }

        impl Techniques {
            /// The name of each switch, and what it does.
            pub const ALL: &[(&str, &str)] = &[$(($name, $about),)*];

            /// The switch with this name.
            pub fn by_name(&mut self, name: &str) -> Option<&mut bool> {
                match name {
                    $($name => Some(&mut self.$field),)*
                    _ => None,
                }
            }
        }
    };
}

techniques! {
    first_step, "reduce.resets", "Simplify a design that resets itself in step 0";
    constants, "reduce.constants", "Remove constant latches and rewrite the logic locally";
    inductive_properties, "reduce.properties", "Remove the properties that are inductive as they stand";
    latch_correspondence, "reduce.latches", "Merge latches that are always equal";
    sweeping, "reduce.sweeping", "Merge gates that have the same function";
    signal_correspondence, "reduce.signals", "Merge gates that are equal in every reachable state";
    keep_lemmas, "reduce.keep_lemmas", "Map the proved lemmas into the reduced circuit when the engines restart";
    simulation, "simulation", "Look for failures and lassos by random simulation";
    tail, "bmc.tail", "Unroll backward from the bad state as well as forward from reset";
    lookahead, "bmc.lookahead", "With --engine auto, also search far beyond the depth that BMC has reached";
    shortening, "shorten", "Shorten traces and lassos within a small budget";
    avy, "interpolation.avy", "With --engine interpolation, also run Avy when McMillan's loop is slow";
    compaction, "interpolation.compaction", "Sweep large interpolants before they are used";
    stabilisers, "liveness.stabilisers", "Look for stabilising constraints";
    justice_cones, "liveness.cones", "Check a justice property in its cone of influence if that has at most half of the latches";
    walk, "liveness.walk", "Run rlive, a depth-first search for a lasso";
    ctg, "pdr.ctg", "Block counterexamples to generalisation";
    recall, "pdr.recall", "Answer queries from a cache of the transitions that earlier queries found";
    signals, "pdr.signals", "Run a PDR over internal signals when the first is slow";
    abstraction, "pdr.abstraction", "Run a second PDR with localisation when the first is slow";
    words, "pdr.words", "Run a PDR that copies each lemma to the other bits of its words when the first is slow";
    mining, "mining", "Mine word-level invariants";
    bdd, "bdd", "Compute the reachable states of a small circuit with BDDs";
}
