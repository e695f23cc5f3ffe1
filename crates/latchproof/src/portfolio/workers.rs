//! The threads that execute the scheduler's decisions.
//!
//! At most [`Options::threads`](crate::Options::threads) time slices run at once; those slots are the *workers*. An
//! engine cannot move between threads, so each started task stays on a *host* thread, and there are more hosts than
//! workers. Any free worker can thus take any runnable task. The host that completes a slice dispatches the next ones.
//! With one worker, the calling thread is the only host.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::Scope;

use latchproof_engine::Work;
use rustc_hash::FxHashMap;

use super::driver::{admit_group, submit_pending_lassos};
use super::memory_budget::MemoryReservation;
use super::problem::SafetyProblem;
use super::schedule::{TaskSpec, create_task_specs};
use super::scheduler::{ProblemId, Scheduler, Selection, TaskId};
use super::session::Context;
use super::statistics::PhaseKind;
use super::task::{SliceResult, Task, TaskStatus};
use crate::result::Fault;
use crate::sync::{catch_panic, lock};

/// Beyond this many hosts for each worker, tasks share hosts.
const MAX_HOSTS_PER_WORKER: usize = 32;

/// A request to a host to run one time slice.
struct Slice {
    selection: Selection,
    spec: Arc<TaskSpec>,
    budget: Work,
}

struct Host {
    sender: Sender<Slice>,
    task_count: usize,
}

struct TaskRecord {
    spec: Arc<TaskSpec>,
    host_index: Option<usize>,
}

#[derive(Default)]
struct State {
    scheduler: Scheduler,
    tasks: FxHashMap<TaskId, TaskRecord>,
    /// The scheduled problems that have not been cancelled.
    problems: BTreeMap<ProblemId, Arc<SafetyProblem>>,
    hosts: Vec<Host>,
    busy_worker_count: usize,
}

struct WorkerPool<'a> {
    context: Context<'a>,
    state: Mutex<State>,
}

/// Runs the queued problems until no task is left, the session is stopped, or the work limit is reached.
pub(super) fn run_workers(context: Context) {
    let (sender, receiver) = channel();
    let state = State { hosts: vec![Host { sender, task_count: 0 }], ..State::default() };
    let pool = WorkerPool { context, state: Mutex::new(state) };
    std::thread::scope(|scope| {
        pool.dispatch_slices(&mut pool.admit_groups(), scope);
        pool.run_host(receiver, scope);
    });
}

impl<'env> WorkerPool<'env> {
    fn log(&self, message: std::fmt::Arguments) {
        if let Some(observer) = &self.context.session.options.schedule_observer {
            // The caller may hold the state's lock, and the other hosts would wait forever if this thread unwound.
            let _ = catch_panic(|| (observer.0)(message));
        }
    }

    /// Schedules the new problems and cancels the stopped ones.
    fn update_problems(&self, state: &mut State) {
        let session = self.context.session;
        for problem in session.queue.poll_new_problems() {
            let specs = create_task_specs(&session.options, &problem);
            let (problem_id, task_ids) = state.scheduler.add_problem(specs.iter().map(|spec| spec.timing));
            let (properties, node_count) = (&problem.objective.properties, problem.initial_node_count);
            self.log(format_args!(
                "problem {}: {} properties from {}, {node_count} nodes, liveness method {:?}",
                problem_id.0,
                properties.len(),
                properties[0],
                problem.objective.get_liveness_method(),
            ));
            for (id, spec) in task_ids.into_iter().zip(specs) {
                self.log(format_args!(
                    "task {}: {} on problem {}, {:?}",
                    id.0, spec.info.name, problem_id.0, spec.timing
                ));
                state.tasks.insert(id, TaskRecord { spec: Arc::new(spec), host_index: None });
            }
            state.problems.insert(problem_id, problem);
        }
        state.problems.retain(|&id, problem| {
            let is_stopped = problem.objective.stop.is_requested();
            if is_stopped {
                self.log(format_args!("problem {}: cancelled", id.0));
                state.scheduler.cancel_problem(id);
            }
            !is_stopped && state.scheduler.contains_problem(id)
        });
    }

    /// Submits pending lassos, and admits waiting groups of properties: at once while there are few problems, and
    /// otherwise at intervals, so that hard properties cannot block the rest. Returns with the state locked.
    fn admit_groups(&self) -> MutexGuard<'_, State> {
        let (session, options) = (self.context.session, &self.context.session.options);
        let run_driver = |action: &mut dyn FnMut()| {
            if let Err(message) = catch_panic(action) {
                session.results.record_fault(Fault::Panicked { engine: "reduce", message });
            }
        };
        loop {
            run_driver(&mut || submit_pending_lassos(self.context));
            let mut state = lock(&self.state);
            self.update_problems(&mut state);
            let problem_limit = options.parameters.admitted_problem_count as usize + 3 * options.threads;
            let min_interval = match state.problems.len() {
                _ if session.stop.is_requested() || session.remaining_work() == 0 => Work::MAX,
                0 => 0,
                _ if !session.memory.has_headroom() => Work::MAX,
                count if count < problem_limit => 0,
                _ => options.slice.saturating_mul(options.parameters.admission_slices),
            };
            let mut group = session.queue.pop_group(session.statistics.total_work(), min_interval);
            if group.is_none() {
                return state;
            }
            drop(state);
            let mut admit = || group.take().into_iter().for_each(|group| admit_group(session, group));
            session.statistics.measure(PhaseKind::Preprocess, || run_driver(&mut admit));
        }
    }

    /// Gives a slice to every free worker. Shuts the hosts down if no slice is running afterwards.
    fn dispatch_slices<'scope>(&'scope self, state: &mut State, scope: &'scope Scope<'scope, '_>) {
        let (session, options) = (self.context.session, &self.context.session.options);
        let has_work_left = session.remaining_work() > 0;
        if !has_work_left {
            session.results.record_exit_reason("the work limit was reached");
        }
        while state.busy_worker_count < options.threads && has_work_left && !session.stop.is_requested() {
            let Some(selection) = state.scheduler.select_task() else { break };
            let TaskRecord { spec, host_index } = &state.tasks[&selection.task];
            let (spec, host_index) = (spec.clone(), *host_index);
            if host_index.is_none() && spec.info.problem.objective.stop.is_requested() {
                state.tasks.remove(&selection.task);
                state.scheduler.complete_slice(selection.task, 0, true);
                continue;
            }
            // Slices grow with the work done, so that short runs switch tasks early and long runs seldom.
            let (min_budget, parameters) = (options.slice.max(1), &options.parameters);
            let max_budget = min_budget.saturating_mul(parameters.max_slice_factor);
            let budget = (selection.work_done / parameters.slice_divisor).clamp(min_budget, max_budget);
            let Selection { task, work_done, virtual_runtime } = selection;
            self.log(format_args!(
                "task {}: run {} for {budget}; work done {work_done}, virtual runtime {virtual_runtime}",
                task.0, spec.info.name
            ));
            let host_index = host_index.unwrap_or_else(|| self.assign_host(state, task, scope));
            state.busy_worker_count += 1;
            state.hosts[host_index].sender.send(Slice { selection, spec, budget }).expect("a host outlives its sender");
        }
        if state.busy_worker_count == 0 {
            state.hosts.clear();
        }
    }

    /// Chooses a host without tasks, else a new one, else the one with the fewest tasks.
    fn assign_host<'scope>(&'scope self, state: &mut State, task: TaskId, scope: &'scope Scope<'scope, '_>) -> usize {
        let worker_count = self.context.session.options.threads;
        let least_loaded = (0..state.hosts.len()).min_by_key(|&index| state.hosts[index].task_count);
        let mut host_index = least_loaded.expect("the calling thread is a host");
        let can_spawn = worker_count > 1 && state.hosts.len() / MAX_HOSTS_PER_WORKER < worker_count;
        if state.hosts[host_index].task_count > 0 && can_spawn {
            let (sender, receiver) = channel();
            if std::thread::Builder::new().spawn_scoped(scope, move || self.run_host(receiver, scope)).is_ok() {
                host_index = state.hosts.len();
                state.hosts.push(Host { sender, task_count: 0 });
            }
        }
        state.hosts[host_index].task_count += 1;
        state.tasks.get_mut(&task).expect("a selected task has a record").host_index = Some(host_index);
        host_index
    }

    fn run_host<'scope>(&'scope self, receiver: Receiver<Slice>, scope: &'scope Scope<'scope, '_>) {
        let mut instances: FxHashMap<TaskId, TaskInstance> = FxHashMap::default();
        let session = self.context.session;
        for Slice { selection, spec, budget } in receiver {
            let id = selection.task;
            let create_instance = || TaskInstance { task: None, reservation: session.memory.register() };
            let result = instances.entry(id).or_insert_with(create_instance).run_slice(self.context, &spec, budget);
            let divisor = if result.has_progressed { session.options.parameters.progress_divisor } else { 1 };
            let is_finished = result.status == TaskStatus::Finished;
            if is_finished && !session.stop.is_requested() {
                self.log(format_args!("task {}: {} finished", id.0, spec.info.name));
                instances.remove(&id);
            }

            let mut state = lock(&self.state);
            state.scheduler.complete_slice(id, (selection.work_done + result.work.max(1)) / divisor, is_finished);
            if is_finished && let Some(TaskRecord { host_index: Some(index), .. }) = state.tasks.remove(&id) {
                state.hosts[index].task_count -= 1;
            }
            drop(state);
            let mut state = self.admit_groups();
            state.busy_worker_count -= 1;
            self.dispatch_slices(&mut state, scope);
        }
    }
}

/// A task on its host.
struct TaskInstance {
    task: Option<Box<dyn Task>>,
    reservation: MemoryReservation,
}

impl TaskInstance {
    /// Runs a slice, and applies the rules that end any task: cancellation, a panic, and the memory limit.
    fn run_slice(&mut self, context: Context, spec: &TaskSpec, budget: Work) -> SliceResult {
        let (session, problem) = (context.session, &spec.info.problem);
        drop(lock(&problem.objective.validation_lock));
        let is_cancelled = problem.objective.stop.is_requested()
            || (spec.ends_with_primary && problem.primary_task_exited.load(Ordering::Relaxed));
        let run = || {
            if is_cancelled {
                return SliceResult::FINISHED;
            }
            self.task = self.task.take().or_else(|| spec.create_task(session));
            self.task.as_mut().map_or(SliceResult::FINISHED, |task| task.run_slice(context, budget))
        };
        let mut result = catch_panic(run).unwrap_or_else(|message| {
            session.results.record_fault(Fault::Panicked { engine: spec.info.engine, message });
            SliceResult::FINISHED
        });
        if let TaskStatus::Paused { memory_bytes } = result.status
            && !session.memory.update_usage(&mut self.reservation, memory_bytes)
        {
            session.results.record_exit_reason("the memory limit was reached");
            result.status = TaskStatus::Finished;
        }
        if result.status == TaskStatus::Finished {
            session.memory.update_usage(&mut self.reservation, 0);
            problem.primary_task_exited.fetch_or(spec.info.is_primary, Ordering::Relaxed);
        }
        result
    }
}
