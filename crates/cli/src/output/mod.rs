//! The files that the commands write.

mod certificate;
mod evidence;
mod file;
mod invariant;
mod kind;

pub use self::evidence::{EvidenceOutputs, FinishedCheck};
pub use self::file::Output;
pub use self::invariant::simplify_for_summary;
pub use self::kind::{DIMACS_HEADER, FileKind, REDUCED_MODEL_COMMENT, is_trace_prefix};
