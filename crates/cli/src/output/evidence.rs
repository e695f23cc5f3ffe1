//! The evidence files of one check.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use latchproof::aig::PropertyId;
use latchproof::notation::{Design, Line, VERSION, write_assertions};
use latchproof::verify::Resources;
use latchproof::{Report, Verdict};
use latchproof_report::{self as report, ReportInput};
use latchproof_system::ReservedPaths;

use super::certificate::{SUBMODEL_INFIX, write_certificate};
use super::file::{Output, SiblingOutputs};
use super::invariant::InvariantText;
use super::kind::FileKind;
use crate::arguments::OutputArguments;
use crate::console::print_warning;
use crate::limits::LimitMonitor;
use crate::proof_cache::ProofCache;

/// Everything that the evidence is derived from.
pub struct FinishedCheck {
    pub model_name: String,
    pub design: Arc<Design>,
    pub report: Report,
    pub helpers: Vec<Line>,
    /// `None` with `--no-verify`.
    pub verification: Option<Resources>,
}

impl FinishedCheck {
    pub fn to_report_input(&self) -> ReportInput<'_> {
        ReportInput { model: &self.model_name, design: &self.design, report: &self.report, helpers: &self.helpers }
    }
}

/// The requested outputs. The calls are [`reserve`](Self::reserve), [`load_design`](Self::load_design) and
/// [`write`](Self::write), in this order.
pub struct EvidenceOutputs {
    /// In the order of writing: the cheapest and most valuable first, since a limit may stop it.
    outputs: Vec<Output>,
    siblings: SiblingOutputs,
    reserved: ReservedPaths,
}

impl EvidenceOutputs {
    /// Validates the paths. `reserved` has the inputs that are known before loading.
    pub fn reserve(arguments: &OutputArguments, mut reserved: ReservedPaths) -> Result<EvidenceOutputs> {
        let invariant_kind = arguments.invariant.as_deref().map_or(FileKind::Invariant, FileKind::for_invariant);
        let mut outputs = Vec::new();
        for (path, kind) in [
            (&arguments.trace, FileKind::Trace),
            (&arguments.certificate, FileKind::Certificate),
            (&arguments.invariant, invariant_kind),
            (&arguments.html, FileKind::Html),
            (&arguments.vcd, FileKind::Waveform),
            (&arguments.events, FileKind::Events),
        ] {
            outputs.extend(Output::reserve_optional(path, kind, &mut reserved)?);
        }
        Ok(EvidenceOutputs { outputs, siblings: SiblingOutputs::default(), reserved })
    }

    /// Retires the previous outputs and calls `load`, which returns the design, the files that it has read
    /// and a value of its own. If the input is bad, the previous outputs are restored.
    pub fn load_design<T>(
        &mut self,
        load: impl FnOnce() -> Result<(Arc<Design>, Vec<PathBuf>, T)>,
    ) -> Result<(Arc<Design>, Vec<PathBuf>, T)> {
        let loaded = self.retire_before_loading().and_then(|()| load()).and_then(|(design, files_read, value)| {
            self.reserved.add_inputs(&files_read);
            self.outputs.iter().try_for_each(|output| output.confirm(&design, &self.reserved))?;
            self.outputs.iter_mut().try_for_each(|output| output.retire(&self.reserved))?;
            Ok((design, files_read, value))
        });
        match &loaded {
            Ok(_) => {}
            Err(error) if error.is::<latchproof_system::StopReason>() => {
                for output in self
                    .outputs
                    .iter()
                    .filter(|output| !output.is_retirable_before_loading() && output.path().is_file())
                {
                    print_warning(format_args!("{} is not from this run, and is unchanged", output.path().display()));
                }
            }
            Err(_) => {
                self.outputs.iter_mut().try_for_each(Output::restore)?;
                self.siblings.restore_all()?;
            }
        }
        loaded
    }

    fn retire_before_loading(&mut self) -> Result<()> {
        for output in self.outputs.iter_mut().filter(|output| !output.is_stream()) {
            if output.is_retirable_before_loading() {
                output.retire(&self.reserved)?;
            }
            let (sibling_paths, kind) = match output.kind() {
                FileKind::Certificate => (vec![output.build_sibling_path(SUBMODEL_INFIX)], FileKind::Submodel),
                FileKind::Waveform => (find_numbered_waveforms(output), FileKind::Waveform),
                _ => continue,
            };
            sibling_paths
                .into_iter()
                .try_for_each(|path| self.siblings.retire_stale(path, kind, &mut self.reserved))?;
        }
        Ok(())
    }

    /// Opens `--events`, the one file that grows during the check.
    pub fn open_event_log(&mut self) -> Result<Option<File>> {
        let index = self.outputs.iter().position(|output| output.kind() == FileKind::Events);
        index.map(|index| self.outputs.remove(index).open_log()).transpose()
    }

    /// Writes the outputs and updates the `cache`. An error in one file does not prevent the others.
    ///
    /// Invariants are minimised within the limits of `search_monitor`. When a limit of `grace_monitor` is
    /// reached, the remaining files are skipped with a warning. Returns whether none was skipped.
    pub fn write(
        mut self,
        check: Arc<FinishedCheck>,
        cache: Option<Arc<ProofCache>>,
        search_monitor: &LimitMonitor,
        grace_monitor: &LimitMonitor,
    ) -> Result<bool> {
        if self.outputs.is_empty() && cache.is_none() {
            return Ok(true);
        }
        let mut names: Vec<String> = self.outputs.iter().map(|output| output.path().display().to_string()).collect();
        names.extend(cache.as_ref().map(|_| "the proof cache".into()));
        let results = Arc::new(Mutex::new(Vec::new()));
        let (task_results, search_monitor) = (results.clone(), search_monitor.clone());
        let completion = grace_monitor.run(move || {
            let record_result = |result| task_results.lock().expect("no holder of the lock panics").push(result);
            let invariant_text = std::cell::OnceCell::new();
            let get_invariant_text = || {
                invariant_text
                    .get_or_init(|| InvariantText::new(&check.design, &check.report, &search_monitor))
                    .as_ref()
            };
            for mut output in std::mem::take(&mut self.outputs) {
                record_result(self.write_output(&mut output, &check, &get_invariant_text));
            }
            if let Some(cache) = cache {
                let get_lines = || get_invariant_text().map(|text| text.lines.as_slice());
                record_result(cache.store(&check.design, &check.report, get_lines));
            }
        });
        let results = std::mem::take(&mut *results.lock().expect("no holder of the lock panics"));
        if let Err(reason) = completion {
            print_warning(format_args!("not written, because {reason}: {}", names[results.len()..].join(", ")));
        }
        results.into_iter().collect::<Result<()>>().map(|()| completion.is_ok())
    }

    fn write_output<'a>(
        &mut self,
        output: &mut Output,
        check: &FinishedCheck,
        get_invariant_text: &dyn Fn() -> Option<&'a InvariantText>,
    ) -> Result<()> {
        let FinishedCheck { design, report, verification, .. } = check;
        match output.kind() {
            FileKind::Trace if report.properties.iter().any(crate::search::has_failed) => {
                output.write(|file| crate::arrays::write_failures(design, report, file))
            }
            FileKind::Certificate => write_certificate(
                output,
                &mut self.siblings,
                &mut self.reserved,
                (design, report),
                verification.as_ref(),
            ),
            kind @ (FileKind::Invariant | FileKind::Assertions) => {
                let Some(text) = get_invariant_text() else { return Ok(()) };
                verification.iter().try_for_each(|resources| text.verify(design, resources))?;
                let lines =
                    if kind == FileKind::Assertions { &write_assertions(&text.invariant, design) } else { &text.lines };
                let content = lines.join("\n") + "\n";
                // An invariant such as the single name `ready` needs a header to be recognised by a later run.
                let is_recognisable = kind.matches(output.path(), content.as_bytes());
                output.write_bytes(if is_recognisable { content } else { format!("version {VERSION}\n{content}") })
            }
            FileKind::Html => {
                let lines = get_invariant_text().map_or(&[][..], |text| &text.lines);
                output.write_bytes(report::render_html(check.to_report_input(), lines, &|_| {
                    get_invariant_text().map(|text| text.invariant.clone())
                }))
            }
            FileKind::Waveform => self.write_waveforms(output, design, report),
            _ => Ok(()),
        }
    }

    /// A single failure is written to `output` itself, and each of several to a file named after its property.
    fn write_waveforms(&mut self, output: &mut Output, design: &Design, report: &Report) -> Result<()> {
        let failures = report.properties.iter().filter_map(|result| match &result.verdict {
            Verdict::Failed(failure) => Some((result.id, failure)),
            _ => None,
        });
        let is_numbered = failures.clone().count() > 1 && !output.is_stream();
        for (property, failure) in failures {
            let write_content = |file: &mut dyn std::io::Write| report::write_vcd(design, property, failure, file);
            if is_numbered {
                let path = output.build_sibling_path(&property.to_string());
                self.siblings.take(&path, FileKind::Waveform, &mut self.reserved)?.write(write_content)?;
            } else {
                output.write(write_content)?;
            }
        }
        Ok(())
    }
}

/// The existing files such as `out.b0.vcd` for the output `out.vcd`.
fn find_numbered_waveforms(output: &Output) -> Vec<PathBuf> {
    let directory = output.path().with_file_name(".");
    let to_numbered_path = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let mut properties =
            name.to_string_lossy().rsplit('.').take(2).flat_map(str::parse).collect::<Vec<PropertyId>>();
        Some(output.build_sibling_path(&properties.pop()?.to_string())).filter(|path| path.file_name() == Some(&name))
    };
    fs::read_dir(directory).into_iter().flatten().flatten().filter_map(to_numbered_path).collect()
}
