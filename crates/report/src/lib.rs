//! Renders the result of a check as text, JSON, HTML, waveforms and evidence files.
//!
//! This crate runs no solver and does not depend on how a result was found.

mod attempt;
mod causes;
mod certificate;
mod chart;
mod coverage;
mod diagnosis;
mod events;
mod html;
mod input;
mod invariant_summary;
mod json;
mod messages;
mod schema;
mod template;
mod text;
mod trace;
mod vcd;
mod waveform;

pub use crate::certificate::{Certificate, merge_safety_proofs};
pub use crate::chart::{Axis, Chart, Series, SeriesStyle};
pub use crate::events::{describe_event, event_to_json};
pub use crate::html::render_html;
pub use crate::input::{ReportInput, Simplifier};
pub use crate::json::build_check_record;
pub use crate::messages::{
    TASK_DEPTH_REASON, format_vacuity_warnings, has_reached_task_depth, pluralise, replace_control_characters,
    truncate_list,
};
pub use crate::schema::{CheckRecord, PropertyRecord, ReportedVerdict, TaskRecord};
pub use crate::template::render_template;
pub use crate::text::TextReporter;
pub use crate::trace::{format_trace_block, write_traces};
pub use crate::vcd::{VCD_HEADER, write_vcd};
pub use crate::waveform::{TableSize, Waveform};
