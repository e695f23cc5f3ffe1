//! Tasks: the units of work that the scheduler interleaves.

mod engine_task;
mod interface;
mod joint_induction;
mod lasso_tasks;
mod preprocess_task;

pub(super) use self::engine_task::{EngineContext, EngineResult, EngineTask};
pub(super) use self::interface::{SliceResult, Task, TaskInfo, TaskStatus};
pub(super) use self::joint_induction::JointInductionTask;
pub(super) use self::lasso_tasks::{ExplicitSccSearch, LassoSimulationTask};
pub(super) use self::preprocess_task::PreprocessTask;
