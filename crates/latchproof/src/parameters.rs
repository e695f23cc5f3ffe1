//! The table of tuning parameters. The weights and delays of tasks are in the engine registry.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// A numeric parameter that [`Options::set`](crate::Options::set) accepts.
#[derive(Clone, Debug)]
pub struct ParameterInfo {
    /// The name, such as `memory.usable_percent`.
    pub name: String,
    /// The default value.
    pub default: u64,
    /// The valid values.
    pub range: RangeInclusive<u64>,
    /// What it controls, with its unit.
    pub description: String,
}

/// The largest value of a parameter. Products of two parameters fit in 128 bits with room to spare.
pub(crate) const MAX: u64 = 1 << 40;

macro_rules! parameters {
    ($($field:ident, $name:literal, $default:literal, $range:expr, $description:literal;)*) => {
        /// The values of the tuning parameters. Change them with [`Options::set`](crate::Options::set).
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Parameters {
            $(pub(crate) $field: u64,)*
            /// The `schedule.*` parameters that have been set, by name.
            pub(crate) schedule_overrides: BTreeMap<String, u64>,
        }

        impl Default for Parameters {
            fn default() -> Parameters {
                Parameters { $($field: $default,)* schedule_overrides: BTreeMap::new() }
            }
        }

        impl Parameters {
            pub(crate) fn list_fields() -> Vec<ParameterInfo> {
                vec![$(ParameterInfo {
                    name: $name.into(),
                    default: $default,
                    range: $range,
                    description: $description.into(),
                },)*]
            }

            /// Stores a value whose name and range have been validated.
            pub(crate) fn store(&mut self, name: &str, value: u64) {
                match name {
                    $($name => self.$field = value,)*
                    _ => drop(self.schedule_overrides.insert(name.into(), value)),
                }
            }
        }
    };
}

parameters! {
    max_slice_factor, "scheduler.max_slice", 150, 1..=MAX, "The longest time slice, as a multiple of the first";
    slice_divisor, "scheduler.slice_divisor", 4, 1..=MAX, "A task's time slice is its work so far divided by this";
    time_unit_per_node, "scheduler.unit_per_node", 4, 0..=1000, "The least work per node in the unit of delays and decays";
    progress_divisor, "scheduler.progress_divisor", 4, 1..=MAX, "Divides the work charged to a task that solves over 1/8 of the unsolved properties at once";
    replay_work_per_node, "scheduler.replay_work", 2, 0..=1000, "The work charged per node and step for validating a trace";
    admitted_problem_count, "scheduler.admitted_problems", 12, 1..=MAX, "Waiting properties are admitted while there are fewer problems than this plus three per worker";
    admission_slices, "scheduler.admission_slices", 20, 0..=MAX, "Beyond that, one group of properties is admitted after this many first time slices, if memory allows";
    min_cluster_nodes, "partition.min_nodes", 1_000, 1..=MAX, "The least number of nodes in the cone of a cluster of bad-state properties";
    usable_memory_percent, "memory.usable_percent", 60, 1..=100, "The part of the memory limit that the engines' estimates may sum to";
    min_pass_gain_percent, "reduce.min_gain", 1, 0..=100, "The percentage of latches or gates that a pass must remove for its result to be kept";
    restart_gain_percent, "reduce.restart_gain", 15, 0..=100, "The percentage by which the circuit must shrink to restart the engines";
    final_restart_gain_percent, "reduce.final_restart_gain", 3, 0..=100, "The same after the last pass";
    min_delay_chain, "reduce.min_delay_chain", 64, 1..=MAX, "The shortest chain of latches before a bad signal that is removed by retiming";
    reduce_grace_slices, "reduce.final_slices", 50, 0..=MAX, "The first time slices that preprocessing may still use after the primary task has ended";
    sweep_query_budget, "reduce.query_budget", 1_000_000, 1..=MAX, "The work limit of one SAT query in sweeping";
    max_internal_signal_nodes, "pdr.signals.max_nodes", 300_000, 0..=MAX, "The largest circuit for PDR over internal signals, which encodes it twice";
    variable_decay_percent, "pdr.variable_decay", 90, 1..=100, "The percentage of a state variable's activity that remains after each new lemma";
    obligation_decay_percent, "pdr.obligation_decay", 60, 1..=100, "The percentage of an obligation's activity that remains after each frame";
    recursive_ctg_activity, "pdr.recursive_ctg_activity", 40, 0..=1 << 20, "The obligation activity from which the predecessors of a CTG are blocked recursively";
    shuffle_percent, "pdr.shuffle", 10, 0..=100, "The percentage of generalisations that drop literals in random order";
    min_query_budget, "pdr.min_query_budget", 2_097_152, 1..=MAX, "The initial minimum work limit of a SAT query";
    max_cache_blocks, "pdr.cache_blocks", 64, 2..=1 << 20, "The capacity of the transition cache, in blocks of 512 transitions";
    per_property_budget, "pdr.per_property.budget", 300_000, 1..=MAX, "The work limit of the first PDR run on each property";
    per_property_growth, "pdr.per_property.growth", 4, 2..=1000, "The factor by which that limit grows in each round";
    slice_per_conflict, "bmc.tail.slice_per_conflict", 6_000, 1..=MAX, "Backward unrolling starts at a step with more conflicts than the first time slice divided by this";
    avy_blocking_percent, "interpolation.avy.blocking", 100, 0..=1_000_000, "The work of PDR's own blocking in Avy, as a percentage of the work of guidance";
    lookahead_stride, "bmc.lookahead.stride", 8, 1..=1 << 20, "The least number of steps by which lookahead BMC exceeds the safe depth";
    lookahead_mebibytes, "bmc.lookahead.memory", 64, 1..=1 << 20, "The size in MiB at which lookahead BMC stops unrolling";
    shortening_budget, "shorten.budget", 2_000_000, 0..=MAX, "The work that each engine may always spend on shortening its traces";
    lasso_shortening_budget, "shorten.lasso_budget", 30_000_000, 0..=MAX, "The work that may always be spent on shortening a lasso found by simulation";
    shortening_percent, "shorten.percent", 10, 0..=1_000_000, "The percentage of the search's work that may be spent on it in addition";
    unrolling_learnt_limit, "bmc.min_learnt_limit", 4_000, 1..=1 << 30, "The least limit on learnt clauses for BMC and k-induction with --sat kernel";
    max_constant_input_nodes, "simulation.constant_inputs.max_nodes", 1_000, 0..=MAX, "The largest circuit for simulation under constant inputs";
    k_liveness_growth, "liveness.k_growth", 4, 2..=64, "The factor by which k + 1 grows after each counterexample of k-liveness";
    max_lasso_extension, "liveness.max_lasso_extension", 4_096, 0..=1 << 24, "The most steps that are added to a lasso of a cone for the other latches to repeat";
    lasso_batch_work_per_node, "liveness.lasso_batch_work", 100, 0..=1 << 20, "The work per node of the model between two extensions of pending lassos";
    max_bdd_leaves, "bdd.max_leaves", 400, 0..=4_000, "The most inputs and latches of a circuit for BDD reachability";
    max_early_bdd_latches, "bdd.max_early_latches", 80, 0..=MAX, "The most latches for which it runs as the task bdd, and not as bdd.late";
    max_bdd_nodes, "bdd.max_nodes", 3_000_000, 0..=1 << 30, "The BDD nodes beyond which reachability gives up";
    rlive_setup_work_per_node, "liveness.rlive_setup_work", 100, 0..=100_000, "The work charged per node for posing one rlive query";
    stabiliser_query_budget, "liveness.stabilisers.query_budget", 100_000, 1..=MAX, "The work limit of one SAT query for a stabilising constraint";
    stabiliser_budget, "liveness.stabilisers.budget", 50_000_000, 0..=MAX, "The work limit of the search for one property's stabilising constraints";
    houdini_budget, "helpers.houdini_budget", 4_000_000_000, 0..=MAX, "The work limit of Houdini on helpers or on a cached invariant";
    helper_slices, "helpers.slices", 2_500, 0..=MAX, "The time slices for proving non-inductive helpers while a safety property is unsolved";
    unneeded_helper_slices, "helpers.final_slices", 100, 0..=MAX, "The same when no safety property is unsolved";
    max_helper_constraints, "helpers.max_constraints", 64, 0..=MAX, "The most proved clauses over gates or inputs that are added as constraints; beyond it none is";
    max_joint_induction_depth, "induction.joint.max_depth", 32, 0..=MAX, "The last step of the base case of k-induction on all assertions of a design";
    max_joint_induction_properties, "induction.joint.max_properties", 1_000, 0..=MAX, "A design with at most this many properties is not partitioned, so that induction sees them all";
    vacuity_step_count, "vacuity.steps", 16, 1..=100_000, "A proof is vacuous if no trace of this many steps satisfies the constraints";
    vacuity_budget, "vacuity.budget", 100_000_000, 0..=MAX, "The work limit of each vacuity check, to which 2,000 per node are added";
}
