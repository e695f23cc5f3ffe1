//! An [`Engine`] as a task: it imports what other tasks have found, runs a slice, and submits the outcome.

use std::sync::Arc;
use std::time::Instant;

use latchproof_bmc::MAX_DEPTH;
use latchproof_engine::{Engine, Event, Outcome, Stop, Work};

use super::interface::{SliceResult, Task, TaskInfo};
use crate::notice::Notice;
use crate::options::{EngineKind, Options, SatKind};
use crate::portfolio::driver::{submit_counterexample, submit_proof, submit_trivial_proofs};
use crate::portfolio::problem::SafetyProblem;
use crate::portfolio::session::{Context, Session};
use crate::portfolio::statistics::PhaseKind;
use crate::preprocess::PreprocessedCircuit;
use crate::solver_factory::SolverConfig;

/// An engine, or the reason why it does not support the circuit.
pub(crate) type EngineResult = Result<Box<dyn Engine>, String>;

/// Everything that the constructor of an engine may read. The engine may keep a clone.
#[derive(Clone)]
pub(crate) struct EngineContext {
    /// The model and the options.
    pub session: Arc<Session>,
    pub problem: Arc<SafetyProblem>,
    /// The circuit that the engine's outcomes refer to. To run an engine within another, as an abstraction refinement
    /// loop does, pass its constructor a clone of the context with this field replaced.
    pub circuit: Arc<PreprocessedCircuit>,
    pub seed: u64,
}

impl EngineContext {
    pub fn options(&self) -> &Options {
        &self.session.options
    }

    pub fn stop(&self) -> &Stop {
        &self.problem.objective.stop
    }

    pub fn max_depth(&self) -> usize {
        self.options().max_depth.unwrap_or(MAX_DEPTH)
    }

    /// The solver of `--sat`, or else `default_kind`.
    pub fn solver_config(&self, default_kind: SatKind) -> SolverConfig {
        SolverConfig { seed: self.seed, ..SolverConfig::new(self.options(), default_kind, self.stop()) }
    }

    /// Starts the registry entries `task_names` on `circuit`, beside the tasks of this problem. `circuit` must be
    /// derived from `self.circuit`, by `apply_reduction` or `add_proved_invariant`.
    pub fn pose_derived_problem(&self, circuit: PreprocessedCircuit, task_names: &'static [&'static str]) {
        let mut problem = SafetyProblem::new(self.problem.objective.clone(), circuit);
        problem.task_names = Some(task_names);
        self.session.queue.push(problem);
    }
}

/// An engine on one circuit, with how much of the shared results it has imported.
struct EngineInstance {
    engine: Box<dyn Engine>,
    circuit: Arc<PreprocessedCircuit>,
    imported_verdict_count: usize,
    imported_lemma_count: usize,
}

impl EngineInstance {
    /// Returns false if all properties of the problem are solved.
    fn import_shared_results(&mut self, problem: &SafetyProblem) -> bool {
        let objective = &problem.objective;
        // The depth is read first: it is safe only for the properties that are unsolved afterwards.
        let safe_depth = objective.safe_depth();
        let indices = objective.get_solved(self.imported_verdict_count);
        self.imported_verdict_count += indices.len();
        if self.imported_verdict_count == objective.properties.len() {
            return false;
        }
        indices.into_iter().for_each(|index| self.engine.retire(index));
        let lemmas = self.circuit.get_lemmas(self.imported_lemma_count);
        self.imported_lemma_count += lemmas.len();
        self.engine.learn_lemmas(&lemmas);
        if let Some(depth) = safe_depth {
            self.engine.learn_safe_depth(depth);
        }
        true
    }

    fn run(&mut self, context: Context, info: &TaskInfo, budget: Work) -> Outcome {
        let objective = &info.problem.objective;
        self.engine.run(budget, &mut |event| {
            match event {
                Event::Lemmas(ref lemmas) => self.circuit.publish_lemmas(lemmas),
                Event::SafeDepth(depth) if objective.record_safe_depth(depth) && objective.is_safety() => {
                    context.session.statistics.record_sample("safe depth", depth as u64);
                }
                _ => {}
            }
            (context.observer)(Notice::Progress { engine: info.engine, event: &event });
        })
    }

    /// The latches of the model that the engine's lemmas mention, each with its number of occurrences.
    fn get_latch_usage(&self) -> Vec<(usize, usize)> {
        let used = self.engine.latch_usage().into_iter().enumerate().filter(|&(_, count)| count > 0);
        used.filter_map(|(index, count)| Some((self.circuit.original_latch_index(index)?, count))).collect()
    }
}

pub(crate) struct EngineTask {
    info: TaskInfo,
    create_engine: Box<dyn Fn(&EngineContext) -> EngineResult>,
    /// Whether it stays on [`SafetyProblem::initial_circuit`] while there is one.
    uses_initial_circuit: bool,
    instance: Option<EngineInstance>,
    total_work: Work,
    /// The value of `total_work` from which the latch usage is recorded again. It doubles each time.
    next_usage_sample: Work,
}

impl EngineTask {
    pub fn new(info: TaskInfo, create_engine: impl Fn(&EngineContext) -> EngineResult + 'static) -> EngineTask {
        EngineTask {
            info,
            create_engine: Box::new(create_engine),
            uses_initial_circuit: false,
            instance: None,
            total_work: 0,
            next_usage_sample: 0,
        }
    }

    pub fn with_initial_circuit(self) -> EngineTask {
        EngineTask { uses_initial_circuit: true, ..self }
    }

    /// The engine for the problem's current circuit, which is created if need be. `None` ends the task.
    fn take_instance(&mut self, context: Context) -> Option<EngineInstance> {
        let (session, problem) = (context.session, &self.info.problem);
        let initial_circuit = problem.initial_circuit.clone().filter(|_| self.uses_initial_circuit);
        let circuit = initial_circuit.unwrap_or_else(|| problem.get_circuit());
        if self.info.is_primary && self.instance.is_none() && session.options.engine != EngineKind::Explicit {
            // If this is rejected, the engine still tries the properties, and a fault has been recorded.
            let _ = submit_trivial_proofs(&self.info.create_preprocess_submission(context), &circuit);
            if problem.objective.stop.is_requested() {
                return None;
            }
        }
        if let Some(instance) = self.instance.take().filter(|instance| Arc::ptr_eq(&instance.circuit, &circuit)) {
            return Some(instance);
        }
        let seed = session.options.seed.wrapping_add(self.info.seed_offset);
        let engine_context = EngineContext { session: session.clone(), problem: problem.clone(), circuit, seed };
        let engine = session.statistics.measure(PhaseKind::Encode, || (self.create_engine)(&engine_context));
        let engine = engine.map_err(|reason| session.results.record_exit_reason(reason)).ok()?;
        Some(EngineInstance {
            engine,
            circuit: engine_context.circuit,
            imported_verdict_count: 0,
            imported_lemma_count: 0,
        })
    }

    fn record_history(&mut self, session: &Session, instance: &EngineInstance) {
        let (statistics, is_safety) = (instance.engine.statistics(), self.info.problem.objective.is_safety());
        if is_safety && (self.info.is_primary || self.info.engine == "interpolation") {
            session.statistics.record_samples(&statistics);
        }
        if self.info.is_primary {
            session.statistics.record_primary_statistics(statistics);
            if is_safety && self.total_work >= self.next_usage_sample {
                self.next_usage_sample = 2 * self.total_work;
                session.statistics.record_latch_usage(instance.get_latch_usage());
            }
        }
    }

    /// Passes an outcome to the driver. A task whose evidence is rejected ends.
    fn submit_outcome(
        &self,
        context: Context,
        instance: &EngineInstance,
        outcome: Outcome,
        mut work: Work,
    ) -> SliceResult {
        let (session, circuit) = (context.session, &instance.circuit);
        let create_submission = || self.info.create_submission(context, instance.engine.statistics());
        let mut has_progressed = false;
        let should_continue = match outcome {
            Outcome::Paused => true,
            Outcome::Failed(trace) => {
                let replayed_node_count = (trace.inputs.len() * circuit.circuit.graph.node_count()) as Work;
                work += session.options.parameters.replay_work_per_node * replayed_node_count;
                let unsolved_count = self.info.problem.objective.unsolved_count();
                let is_accepted = submit_counterexample(&create_submission(), circuit, trace).is_ok();
                has_progressed = 8 * self.info.problem.objective.unsolved_count() < 7 * unsolved_count;
                is_accepted
            }
            Outcome::Proved { properties, invariant, depth } => {
                submit_proof(&create_submission(), circuit, properties, invariant, depth).is_ok()
            }
            Outcome::GaveUp(reason) => {
                // An auxiliary engine that has merely finished gives no reason.
                if !reason.is_empty() {
                    session.results.record_exit_reason(reason);
                }
                false
            }
        };
        SliceResult { has_progressed, ..SliceResult::new(work, should_continue.then(|| instance.engine.memory())) }
    }
}

impl Task for EngineTask {
    fn run_slice(&mut self, context: Context, budget: Work) -> SliceResult {
        let session = context.session;
        let Some(mut instance) = self.take_instance(context) else { return SliceResult::FINISHED };
        let (start_time, initial_work) = (Instant::now(), instance.engine.work());
        if !instance.import_shared_results(&self.info.problem) {
            return SliceResult::FINISHED;
        }
        let outcome = instance.run(context, &self.info, budget);
        let work = instance.engine.work() - initial_work;
        self.total_work += work;
        session.statistics.add_work(self.info.phase_kind(), start_time.elapsed(), work);
        self.record_history(session, &instance);
        let result = self.submit_outcome(context, &instance, outcome, work);
        self.instance = Some(instance);
        result
    }
}
