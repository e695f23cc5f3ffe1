//! Running Yosys on the generated text, and mapping its messages back to the user's files.
//!
//! Yosys has no quoting that is safe for every path, so it runs in a private directory and sees no path of the user's.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use latchproof_system::{PrivateDirectory, ProcessLimits, run_guarded};

use super::location::{FileTable, Location, Result, SourceError};
use super::source::instrument::Reader;
use super::source::{CompilationUnit, GeneratedText};
use crate::options::LoadOptions;
use crate::verilog::lexer::{Token, TokenKind};

const INSTALLATION_HINT: &str = "A current one is in the OSS CAD Suite (github.com/YosysHQ/oss-cad-suite-build) and in \
conda-forge's package `yosys`";
/// The first Yosys 0.x in which `read_verilog` turns `$display` and assertions into the cells that are expected here.
const MIN_MINOR_VERSION: u32 = 40;
const SOURCE_NAME: &str = "latchproof-design.sv";
/// The working directory is this deep in the private one, so that a memory image's path can start with `..`.
const MAX_PARENT_COUNT: usize = 12;

const SLANG_OPTIONS: &str = "--no-proc --no-synthesis-define --no-default-translate-off-format --ignore-timing \
--compat vcs --allow-use-before-declare --allow-toplevel-iface-ports --unroll-limit 4194304 --max-constexpr-steps 100000000 \
--max-generate-steps 4194304 --threads 1 --diag-source=false -Wno-index-oob -Wno-range-oob -Wno-range-width-oob \
-Wno-unconnected-output-port -Wno-empty-output-connection";

/// What one successful run of Yosys gives.
pub struct YosysOutput {
    pub rtlil: String,
    pub warnings: Vec<SourceError>,
    pub memory_images: Vec<PathBuf>,
}

/// Why a run has failed.
pub enum YosysFailure {
    /// The reader refuses the design; the other reader may accept it.
    Refused(SourceError),
    /// This Yosys has no `read_slang`.
    ReaderMissing,
    Fatal(SourceError),
}

impl From<SourceError> for YosysFailure {
    fn from(error: SourceError) -> YosysFailure {
        YosysFailure::Fatal(error)
    }
}

pub fn describe_missing_reader() -> String {
    format!("this design needs a Yosys with `read_slang`. {INSTALLATION_HINT}")
}

/// The origin of the first `SOURCE_NAME:LINE` in `message`, and the rest of `message` after that position.
pub fn find_location<'m>(message: &'m str, text: &GeneratedText) -> Option<(Location, &'m str)> {
    let rest = message.split_once(SOURCE_NAME)?.1.strip_prefix(':')?;
    let line = rest.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()?;
    Some((
        text.get_location(line)?,
        rest.trim_start_matches(|next: char| next.is_ascii_digit() || ":.-".contains(next)),
    ))
}

/// The messages in `log` that have one of the `labels`, with the user's locations.
fn collect_messages(log: &str, labels: [&str; 2], text: &GeneratedText, files: &FileTable) -> Vec<SourceError> {
    let parse_line = |line: &str| {
        let mut message = labels.iter().find_map(|label| line.split_once(label))?.1.to_string();
        while let Some((location, rest)) = find_location(&message, text) {
            let before = message.split(SOURCE_NAME).next().unwrap_or_default();
            message = format!("{before}{}{rest}", files.format_location(location).replace(SOURCE_NAME, ""));
        }
        let location = find_location(line, text).map(|(location, _)| location);
        Some(SourceError::new(location, message.replace("`\\", "`").trim_end_matches(['.', '!'])))
    };
    log.lines().filter_map(parse_line).collect()
}

fn build_script(reader: Reader, top: &str, commands: &[String]) -> String {
    let top = format!("\\{top}");
    let read_verilog = format!("read_verilog -sv -formal -defer -noblackbox {SOURCE_NAME}");
    // `-noopt` keeps each `x` where it is, so that a wire has one value for all its readers.
    let lower_processes = "proc -noopt -norom";
    let steps = match reader {
        Reader::Slang => format!(
            "read_slang {SLANG_OPTIONS} --top {} {SOURCE_NAME}\nproc_clean\nproc_rmdead\nproc_prune\nproc_mux\nproc_clean",
            &top[1..]
        ),
        // Without buffers, `proc` would replace a net that has several drivers by one of them.
        Reader::Verilog => format!("{read_verilog}\nhierarchy -check -top {top}\ninsbuf\n{lower_processes}"),
        Reader::Script => format!(
            "{read_verilog}\n{}\nhierarchy -check\n{lower_processes}\nmemory_nordff\nmemory_narrow\nmemory_unpack\ndffunmap",
            commands.join("\n")
        ),
    };
    format!("{steps}\nwrite_rtlil latchproof-design.il\n")
}

/// The private working directory of Yosys, with links to the memory images that the design may read.
struct Workspace<'a> {
    _root: PrivateDirectory,
    directory: PathBuf,
    options: &'a LoadOptions,
    memory_images: Vec<PathBuf>,
}

impl<'a> Workspace<'a> {
    fn new(options: &'a LoadOptions) -> std::io::Result<Workspace<'a>> {
        let root = PrivateDirectory::new()?;
        let directory = root.path().join("d/".repeat(MAX_PARENT_COUNT));
        fs::create_dir_all(&directory)?;
        Ok(Workspace { _root: root, directory, options, memory_images: Vec::new() })
    }

    /// Makes the file `name` visible to Yosys, if it exists in the working directory or beside `source`.
    fn link_memory_image(&mut self, name: &str, source: &Path) -> Result<bool> {
        let candidates = [self.options.working_directory.join(name), source.with_file_name("").join(name)];
        let Some(path) = candidates.into_iter().find(|path| path.is_file()) else { return Ok(false) };
        let parent_count = Path::new(name).components().filter(|component| *component == Component::ParentDir).count();
        let (link, to_error) = (self.directory.join(name), |error| SourceError::new(None, format!("{name}: {error}")));
        let target = path.canonicalize().map_err(to_error)?;
        if parent_count > MAX_PARENT_COUNT {
            return Ok(false);
        }
        self.memory_images.push(path);
        match link.canonicalize() {
            Ok(linked) if linked == target => Ok(false),
            Ok(_) => Err(SourceError::new(None, format!("`{name}` names different files beside different sources"))),
            Err(_) => {
                link.parent()
                    .map_or(Ok(()), fs::create_dir_all)
                    .and_then(|()| std::os::unix::fs::symlink(target, link))
                    .map_err(to_error)?;
                Ok(true)
            }
        }
    }

    /// Runs the script, and returns whether it has succeeded, with the log.
    fn run_script(&self) -> Result<(bool, String)> {
        let mut command = Command::new("yosys");
        command.args(["-T", "-s", "latchproof-script.ys"]).current_dir(&self.directory);
        let limits = ProcessLimits {
            timeout: self.options.timeout,
            memory_bytes: self.options.memory_limit,
            ..ProcessLimits::default()
        };
        let output = run_guarded(command, limits).map_err(|error| {
            SourceError::new(None, format!("reading Verilog needs `yosys` on the PATH: {error}. {INSTALLATION_HINT}"))
        })?;
        match output.exceeded_limit {
            Some(reason) => Err(SourceError::new(None, format!("{} while Yosys was running", reason.as_str()))),
            None => Ok((output.status.success(), output.stdout + "\n" + &output.stderr)),
        }
    }
}

fn check_version(log: &str) -> Result<()> {
    let minor_version = log
        .split_once(" Yosys 0.")
        .and_then(|(_, rest)| rest.split(|next: char| !next.is_ascii_digit()).next()?.parse::<u32>().ok());
    match minor_version.filter(|&version| version < MIN_MINOR_VERSION) {
        Some(version) => Err(SourceError::new(
            None,
            format!("Yosys 0.{version} is too old; expected 0.{MIN_MINOR_VERSION} or later. {INSTALLATION_HINT}"),
        )),
        None => Ok(()),
    }
}

/// Elaborates `text`, which was generated from `unit` for `reader`.
pub fn elaborate(
    unit: &CompilationUnit,
    text: &GeneratedText,
    reader: Reader,
    options: &LoadOptions,
    files: &FileTable,
) -> std::result::Result<YosysOutput, YosysFailure> {
    let to_error = |error: std::io::Error| SourceError::new(None, format!("cannot use a temporary directory: {error}"));
    if unit.top.contains([';', '#', '"']) {
        return Err(SourceError::new(
            None,
            format!("the name `{}` of the top module cannot be passed to Yosys", unit.top),
        )
        .into());
    }
    let mut workspace = Workspace::new(options).map_err(to_error)?;
    let script = build_script(reader, &unit.top, &options.yosys_commands);
    fs::write(workspace.directory.join(SOURCE_NAME), &text.text).map_err(to_error)?;
    fs::write(workspace.directory.join("latchproof-script.ys"), script).map_err(to_error)?;
    let readers: Vec<&Token> = unit.tokens.iter().filter(|token| token.text.starts_with("$readmem")).collect();
    for literal in unit.tokens.iter().filter(|token| token.kind == TokenKind::String && !readers.is_empty()) {
        for origin in [literal].into_iter().chain(readers.iter().copied()).map(|token| files.get_path(token.location)) {
            let image_count = workspace.memory_images.len();
            workspace.link_memory_image(literal.text.trim_matches('"'), origin)?;
            if workspace.memory_images.len() > image_count {
                break;
            }
        }
    }
    loop {
        let (is_success, log) = workspace.run_script()?;
        check_version(&log)?;
        if is_success {
            let rtlil = fs::read(workspace.directory.join("latchproof-design.il")).map_err(to_error)?;
            let warnings = collect_messages(&log, [": warning: ", "Warning: "], text, files);
            let rtlil =
                String::from_utf8(rtlil).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
            return Ok(YosysOutput { rtlil, warnings, memory_images: workspace.memory_images });
        } else if log.contains("No such command: read_slang") {
            return Err(YosysFailure::ReaderMissing);
        }
        let errors = collect_messages(&log, ["error: ", "ERROR: "], text, files);
        // The name of a memory image may be computed, and then only an error reveals it.
        let mut has_new_image = false;
        for error in errors.iter().filter(|error| error.message.contains("open") && !readers.is_empty()) {
            let name = error.message.split(['\'', '`']).nth(1).unwrap_or_default();
            has_new_image |= workspace.link_memory_image(name, files.get_path(error.location.unwrap_or_default()))?;
        }
        if !has_new_image {
            let error = errors.into_iter().next();
            return Err(YosysFailure::Refused(error.unwrap_or_else(|| SourceError::new(None, "Yosys has crashed"))));
        }
    }
}
