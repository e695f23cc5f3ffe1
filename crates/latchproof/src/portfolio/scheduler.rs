//! Weighted fair scheduling of tasks on any number of workers, with work as the clock.
//!
//! A task's *virtual runtime* is its start time plus its work divided by its weight. A free worker runs a time slice of
//! the runnable task with the least virtual runtime. A task with a delay becomes runnable when every started task of its
//! problem has reached its start time, so the delay holds however many workers are free.

use std::collections::{BTreeMap, BTreeSet};

use latchproof_engine::Work;

pub(super) type VirtualTime = u128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TaskId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ProblemId(pub usize);

/// A task is selected only if no task of an earlier class is runnable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Priority {
    /// The task has been cancelled, and is selected once more so that it releases its memory.
    Cancelled,
    /// The task has a worker to itself.
    Dedicated,
    Normal,
    /// The task runs only on a worker that would otherwise be idle.
    Idle,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TaskTiming {
    /// The virtual time between the creation of the problem and the start of the task.
    pub delay: Work,
    /// At weight 100, virtual runtime advances as work does. It is at least 1.
    pub weight: u64,
    /// The work at which the task's average share has halved.
    pub decay: Option<Work>,
    pub priority: Priority,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum TaskState {
    Delayed,
    Runnable,
    Running,
}

struct TaskEntry {
    problem: ProblemId,
    timing: TaskTiming,
    start_time: VirtualTime,
    work_done: Work,
    state: TaskState,
}

impl TaskEntry {
    fn virtual_runtime(&self) -> VirtualTime {
        let work = VirtualTime::from(self.work_done);
        let decay_penalty = self.timing.decay.map_or(0, |decay| work * work / VirtualTime::from(decay));
        self.start_time + (work + decay_penalty) * 100 / VirtualTime::from(self.timing.weight)
    }

    fn queue_key(&self, id: TaskId) -> (Priority, VirtualTime, TaskId) {
        (self.timing.priority, self.virtual_runtime(), id)
    }
}

/// The decision to run a time slice of a task.
#[derive(Clone, Copy, Debug)]
pub(super) struct Selection {
    pub task: TaskId,
    pub work_done: Work,
    pub virtual_runtime: VirtualTime,
}

#[derive(Default)]
pub(super) struct Scheduler {
    tasks: BTreeMap<TaskId, TaskEntry>,
    tasks_by_problem: BTreeMap<ProblemId, Vec<TaskId>>,
    run_queue: BTreeSet<(Priority, VirtualTime, TaskId)>,
    /// The virtual runtime of the task that last completed a slice. The tasks of a new problem start from it, and so
    /// gain no priority over existing tasks.
    virtual_time: VirtualTime,
    task_count: usize,
    problem_count: usize,
}

impl Scheduler {
    /// Adds a problem, and returns its identifier and those of its tasks.
    pub fn add_problem(&mut self, timings: impl IntoIterator<Item = TaskTiming>) -> (ProblemId, Vec<TaskId>) {
        let (problem, mut ids) = (ProblemId(self.problem_count), Vec::new());
        self.problem_count += 1;
        for timing in timings {
            let (id, start_time) = (TaskId(self.task_count), self.virtual_time + VirtualTime::from(timing.delay));
            self.task_count += 1;
            self.tasks.insert(id, TaskEntry { problem, timing, start_time, work_done: 0, state: TaskState::Delayed });
            ids.push(id);
        }
        self.tasks_by_problem.insert(problem, ids.clone());
        self.release_delayed_tasks(problem);
        (problem, ids)
    }

    pub fn contains_problem(&self, problem: ProblemId) -> bool {
        self.tasks_by_problem.contains_key(&problem)
    }

    /// Makes the delayed tasks runnable whose start time the other tasks of the problem have reached.
    fn release_delayed_tasks(&mut self, problem: ProblemId) {
        let ids = &self.tasks_by_problem[&problem];
        if ids.is_empty() {
            self.tasks_by_problem.remove(&problem);
            return;
        }
        // Idle-priority tasks may never run, so they do not hold the clock back.
        let entries = ids.iter().map(|id| &self.tasks[id]).filter(|entry| entry.timing.priority != Priority::Idle);
        let clock = entries.map(TaskEntry::virtual_runtime).min().unwrap_or(VirtualTime::MAX);
        for &id in ids {
            let entry = self.tasks.get_mut(&id).expect("a problem lists only live tasks");
            if entry.state == TaskState::Delayed && entry.start_time <= clock {
                entry.state = TaskState::Runnable;
                self.run_queue.insert(entry.queue_key(id));
            }
        }
    }

    /// Marks the runnable task with the highest priority and the least virtual runtime as running.
    pub fn select_task(&mut self) -> Option<Selection> {
        let (_, virtual_runtime, task) = self.run_queue.pop_first()?;
        let entry = self.tasks.get_mut(&task).expect("the run queue holds only live tasks");
        entry.state = TaskState::Running;
        Some(Selection { task, work_done: entry.work_done, virtual_runtime })
    }

    /// Ends the slice of a running task, whose total work is now `work_done`.
    pub fn complete_slice(&mut self, id: TaskId, work_done: Work, is_finished: bool) {
        let entry = self.tasks.get_mut(&id).expect("a running task is live");
        debug_assert_eq!(entry.state, TaskState::Running);
        let problem = entry.problem;
        entry.work_done = work_done;
        if entry.timing.priority == Priority::Normal {
            self.virtual_time = entry.virtual_runtime();
        }
        if is_finished {
            self.tasks.remove(&id);
            self.tasks_by_problem.entry(problem).or_default().retain(|&other| other != id);
        } else {
            entry.state = TaskState::Runnable;
            self.run_queue.insert(entry.queue_key(id));
        }
        self.release_delayed_tasks(problem);
    }

    /// Moves every task of the problem to the front of the queue, where its worker will find it cancelled.
    pub fn cancel_problem(&mut self, problem: ProblemId) {
        for &id in self.tasks_by_problem.get(&problem).into_iter().flatten() {
            let entry = self.tasks.get_mut(&id).expect("a problem lists only live tasks");
            self.run_queue.remove(&entry.queue_key(id));
            entry.timing.priority = Priority::Cancelled;
            if entry.state != TaskState::Running {
                entry.state = TaskState::Runnable;
                self.run_queue.insert(entry.queue_key(id));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_timing(delay: Work, weight: u64) -> TaskTiming {
        TaskTiming { delay, weight, decay: None, priority: Priority::Normal }
    }

    #[test]
    fn work_is_shared_by_weight() {
        let mut scheduler = Scheduler::default();
        scheduler.add_problem([create_timing(0, 100), create_timing(0, 25)]);
        let mut slice_counts = [0; 2];
        for _ in 0..500 {
            let Selection { task, work_done, .. } = scheduler.select_task().unwrap();
            slice_counts[task.0] += 1;
            scheduler.complete_slice(task, work_done + 10, false);
        }
        assert_eq!(slice_counts, [400, 100]);
    }

    #[test]
    fn a_delay_holds_while_workers_are_free() {
        let mut scheduler = Scheduler::default();
        let (_, ids) = scheduler.add_problem([create_timing(0, 100), create_timing(30, 100)]);
        for work_done in [10, 20, 30] {
            assert_eq!(scheduler.select_task().unwrap().task, ids[0]);
            assert!(scheduler.select_task().is_none());
            scheduler.complete_slice(ids[0], work_done, false);
        }
        assert_eq!([(); 2].map(|()| scheduler.select_task().unwrap().task), ids[..]);
    }

    /// What the simulation knows of a task, independently of the scheduler.
    struct SimulatedTask {
        problem: ProblemId,
        timing: TaskTiming,
        work_done: Work,
        required_work: Work,
        is_cancelled: bool,
        /// The simulated time at which its current slice ends.
        running_until: Option<u64>,
    }

    fn is_runnable(task: &SimulatedTask, tasks: &BTreeMap<TaskId, SimulatedTask>) -> bool {
        let get_progress = |other: &SimulatedTask| other.timing.delay + other.work_done * 100 / other.timing.weight;
        let mut siblings =
            tasks.values().filter(|other| other.problem == task.problem && other.timing.priority != Priority::Idle);
        task.running_until.is_none()
            && (task.is_cancelled || siblings.all(|other| get_progress(other) >= task.timing.delay))
    }

    #[test]
    fn no_worker_is_idle_while_a_task_is_runnable() {
        for worker_count in 1..=64 {
            let mut random = fastrand::Rng::with_seed(worker_count as u64);
            let (mut scheduler, mut tasks) = (Scheduler::default(), BTreeMap::<TaskId, SimulatedTask>::new());
            let (mut now, mut remaining_problem_count, mut peak_busy_count) = (0, 50, 0);
            while remaining_problem_count > 0 || !tasks.is_empty() {
                while remaining_problem_count > 0 && (tasks.len() < 2 * worker_count || random.u8(..20) == 0) {
                    remaining_problem_count -= 1;
                    let timings = Vec::from_iter((0..random.usize(1..8)).map(|_| TaskTiming {
                        priority: [Priority::Dedicated, Priority::Normal, Priority::Normal, Priority::Idle]
                            [random.usize(..4)],
                        ..create_timing(random.u64(..3) * 40, random.u64(20..200))
                    }));
                    let (problem, ids) = scheduler.add_problem(timings.clone());
                    for (id, timing) in ids.into_iter().zip(timings) {
                        let (required_work, work_done) = (random.u64(1..200), 0);
                        tasks.insert(
                            id,
                            SimulatedTask {
                                problem,
                                timing,
                                work_done,
                                required_work,
                                is_cancelled: false,
                                running_until: None,
                            },
                        );
                    }
                }

                let mut busy_count = tasks.values().filter(|task| task.running_until.is_some()).count();
                while busy_count < worker_count
                    && let Some(Selection { task: id, .. }) = scheduler.select_task()
                {
                    assert!(is_runnable(&tasks[&id], &tasks), "{id:?} started early on {worker_count} workers");
                    tasks.get_mut(&id).unwrap().running_until = Some(now + random.u64(1..40));
                    busy_count += 1;
                }
                peak_busy_count = peak_busy_count.max(busy_count);
                assert!(busy_count == worker_count || !tasks.values().any(|task| is_runnable(task, &tasks)));

                let slice_ends = tasks.iter().filter_map(|(&id, task)| Some((task.running_until?, id)));
                let id;
                (now, id) = slice_ends.min().expect("some task is running");
                let task = tasks.get_mut(&id).unwrap();
                (task.running_until, task.work_done) = (None, task.work_done + random.u64(1..40));
                let (problem, is_finished) = (task.problem, task.is_cancelled || task.work_done >= task.required_work);
                scheduler.complete_slice(id, task.work_done, is_finished);
                if is_finished {
                    tasks.remove(&id);
                }
                if random.u8(..50) == 0 {
                    scheduler.cancel_problem(problem);
                    tasks.values_mut().filter(|task| task.problem == problem).for_each(|task| task.is_cancelled = true);
                }
            }
            assert_eq!(peak_busy_count, worker_count);
            assert!(scheduler.tasks.is_empty() && scheduler.tasks_by_problem.is_empty());
        }
    }
}
