//! The tasks of a problem: the registry's entries for its profile, with the `schedule.*` parameters applied.

use std::sync::Arc;

use latchproof_engine::{LivenessMethod, Work};

use super::engine_registry::{Constructor, Profile, REGISTRY, Share, TaskDescriptor};
use super::engines::shortening::add_trace_shortening;
use super::problem::SafetyProblem;
use super::scheduler::{Priority, TaskTiming};
use super::session::Session;
use super::task::{EngineContext, EngineTask, Task, TaskInfo};
use crate::options::{EngineKind, Options};
use crate::parameters::{MAX, ParameterInfo};

/// A task that has not been constructed. Unlike the task, it can be sent between threads.
#[derive(Clone)]
pub(super) struct TaskSpec {
    pub info: TaskInfo,
    pub timing: TaskTiming,
    pub ends_with_primary: bool,
    is_replicable: bool,
    is_parallel: bool,
    constructor: Constructor,
}

impl TaskSpec {
    pub fn create_task(&self, session: &Session) -> Option<Box<dyn Task>> {
        let info = self.info.clone();
        match self.constructor {
            Constructor::Task(create) => create(session, info),
            Constructor::Engine(create) => Some(Box::new(EngineTask::new(info, move |context: &EngineContext| {
                Ok(add_trace_shortening(context, create(context)?))
            }))),
            Constructor::Custom(index) => Some(Box::new(EngineTask::new(info, move |context: &EngineContext| {
                Ok((context.options().engines[index].new)(context.circuit.circuit.clone(), context.stop().clone()))
            }))),
        }
    }
}

pub(crate) fn list_schedule_parameters() -> Vec<ParameterInfo> {
    let describe = |share: &Share| {
        [
            ("delay", share.delay, "The task's start time, in first time slices"),
            ("weight", share.weight, "Its share of the work; 0 disables it"),
            ("decay", share.decay, "The work, in first time slices, after which its share has halved; 0 for never"),
        ]
        .map(|(field, default, description)| ParameterInfo {
            name: format!("schedule.{}.{field}", share.name),
            default,
            range: 0..=MAX,
            description: description.into(),
        })
    };
    REGISTRY.iter().flat_map(|descriptor| descriptor.shares).flat_map(describe).collect()
}

fn apply_overrides(share: &Share, options: &Options) -> Share {
    let overrides = &options.parameters.schedule_overrides;
    if overrides.is_empty() {
        return *share;
    }
    let get =
        |field: &str, default| overrides.get(&format!("schedule.{}.{field}", share.name)).copied().unwrap_or(default);
    Share {
        delay: get("delay", share.delay),
        weight: get("weight", share.weight),
        decay: get("decay", share.decay),
        ..*share
    }
}

/// `None` if the selected engine cannot contribute to the problem.
fn select_profile(engine: EngineKind, method: Option<LivenessMethod>) -> Option<Profile> {
    Some(match (engine, method) {
        (EngineKind::Auto | EngineKind::Pdr, Some(LivenessMethod::Walk)) => Profile::Rlive,
        (EngineKind::Auto | EngineKind::Pdr, Some(LivenessMethod::Count(_))) => Profile::KLiveness,
        (EngineKind::Auto, Some(LivenessMethod::Loop)) => Profile::LivenessToSafety,
        (EngineKind::Auto, None) => Profile::Auto,
        (EngineKind::Pdr, _) => Profile::PdrOnly,
        (EngineKind::Bmc, Some(LivenessMethod::Count(_))) => return None,
        (EngineKind::Bmc, _) => Profile::BmcOnly,
        (EngineKind::Induction, _) => Profile::InductionOnly,
        (EngineKind::Interpolation, _) => Profile::InterpolationOnly,
        (EngineKind::Explicit, Some(LivenessMethod::Loop)) => Profile::ExplicitLasso,
        (EngineKind::Explicit, _) => Profile::ExplicitOnly,
        (EngineKind::Custom, _) => Profile::CustomOnly,
    })
}

fn select_share(
    descriptor: &TaskDescriptor,
    profile: Option<Profile>,
    options: &Options,
    problem: &SafetyProblem,
) -> Option<Share> {
    let share = match problem.task_names {
        Some(names) if names.contains(&descriptor.name) => {
            Share { delay: 0, ..apply_overrides(&descriptor.shares[0], options) }
        }
        Some(_) => return None,
        None => {
            let profile = profile?;
            apply_overrides(descriptor.shares.iter().find(|share| share.profiles.contains(&profile))?, options)
        }
    };
    (share.weight > 0 && (descriptor.is_enabled)(options, problem)).then_some(share)
}

/// The tasks of `problem`, the primary task first.
pub(super) fn create_task_specs(options: &Options, problem: &Arc<SafetyProblem>) -> Vec<TaskSpec> {
    let (parameters, node_count) = (&options.parameters, problem.initial_node_count as Work);
    let profile = select_profile(options.engine, problem.objective.get_liveness_method());
    // Constructing an engine takes work in proportion to the circuit.
    let time_unit = options.slice.max(parameters.time_unit_per_node * node_count).max(1);
    let setup_work =
        if profile == Some(Profile::Rlive) { parameters.rlive_setup_work_per_node * node_count } else { 0 };
    let create_spec = |descriptor: &TaskDescriptor, share: Share| TaskSpec {
        info: TaskInfo {
            problem: problem.clone(),
            name: descriptor.name,
            engine: descriptor.engine,
            seed_offset: 0,
            is_primary: false,
        },
        timing: TaskTiming {
            delay: share.delay.saturating_mul(time_unit).saturating_add(setup_work),
            weight: share.weight,
            decay: (share.decay > 0).then(|| share.decay.saturating_mul(time_unit)),
            priority: Priority::Normal,
        },
        ends_with_primary: descriptor.ends_with_primary,
        is_replicable: descriptor.is_replicable,
        is_parallel: descriptor.is_parallel,
        constructor: descriptor.constructor,
    };

    let select = |descriptor| Some(create_spec(descriptor, select_share(descriptor, profile, options, problem)?));
    let mut specs: Vec<TaskSpec> = REGISTRY.iter().filter_map(select).collect();
    for (index, custom) in options.engines.iter().enumerate().filter(|_| problem.task_names.is_none()) {
        let (name, constructor) = (custom.name, Constructor::Custom(index));
        let descriptor = TaskDescriptor { name, engine: name, constructor, ..super::engine_registry::DEFAULT };
        specs.push(create_spec(&descriptor, Share { name, profiles: &[], delay: 0, weight: 100, decay: 0 }));
    }
    specs.sort_by_key(|spec| spec.timing.delay > setup_work);
    if let Some(primary) = specs.first_mut().filter(|_| problem.task_names.is_none()) {
        primary.info.is_primary = true;
        if options.threads > 1 && profile.is_some() && problem.objective.is_safety() && options.properties.len() == 1 {
            primary.timing.priority = Priority::Dedicated;
        }
    }
    add_parallel_instances(&mut specs, options.threads.min(problem.objective.properties.len()));
    // rlive queries are short, and stay on one path only if one engine answers them all.
    if profile != Some(Profile::Rlive) {
        add_replicas(&mut specs, options.threads);
    }
    specs
}

/// Splits each parallel task into `instance_count` instances, which together have its weight.
fn add_parallel_instances(specs: &mut Vec<TaskSpec>, instance_count: usize) {
    for index in 0..specs.len() {
        if specs[index].is_parallel {
            specs[index].timing.weight = specs[index].timing.weight.div_ceil(instance_count as u64);
            specs.extend(vec![specs[index].clone(); instance_count - 1]);
        }
    }
}

/// Adds instances with other seeds until there is a task for every worker. The seed often changes PDR's time severalfold.
fn add_replicas(specs: &mut Vec<TaskSpec>, worker_count: usize) {
    let replicable = Vec::from_iter(specs.iter().filter(|spec| spec.is_replicable).cloned());
    // Preprocessing and other tasks end early, so every worker but one gets a replica.
    for (seed_offset, spec) in (1..worker_count as u64).zip(replicable.iter().cycle()) {
        let info = TaskInfo { seed_offset, is_primary: false, ..spec.info.clone() };
        specs.push(TaskSpec { info, timing: TaskTiming { priority: Priority::Idle, ..spec.timing }, ..spec.clone() });
    }
}
