//! From Verilog to a design. Yosys parses and elaborates; the meaning of the result is decided here.
//!
//! ```text
//! source -> yosys -> netlist -> translate -> word-level model -> circuit
//! ```

mod assumptions;
mod concurrent;
mod lexer;
mod location;
mod netlist;
mod source;
mod translate;
mod yosys;

use std::path::{Path, PathBuf};

use latchproof_btor::Model;
use latchproof_notation::{Design, Elaboration};

use self::location::{FileTable, Result, SourceError};
use self::netlist::{Bit, Driver, Netlist};
use self::source::instrument::{Reader, instrument};
use self::source::{CompilationUnit, GeneratedText, file_list};
pub use self::source::{count_statements, file_list::expand_variables};
use self::yosys::YosysFailure;
use crate::diagnostic::Diagnostic;
use crate::input::has_extension;
use crate::options::LoadOptions;

/// Further warnings are only counted.
const MAX_WARNING_COUNT: usize = 20;
/// Warnings about what the translation models exactly, or about the generated text.
const IRRELEVANT_WARNINGS: &[&str] = &[
    "latchproof$",
    "Latch inferred",
    "limited support for tri-state",
    "with list of registers",
    "high-impedance state",
    "Async reset value",
    "asynchronous load value missing",
];

/// A design, and the files that it was read from.
type Loaded = std::result::Result<(Design, Vec<PathBuf>), Diagnostic>;

struct Translation {
    model: Model,
    elaboration: Elaboration,
    warnings: Vec<SourceError>,
    memory_images: Vec<PathBuf>,
}

/// Loads the source file or file list at `path`.
pub fn load(path: &Path, options: &LoadOptions) -> Loaded {
    let (mut options, mut files_read) = (options.clone(), Vec::new());
    if has_extension(path, &["f"]) {
        // The command line comes last, so that it overrides the list.
        let (defines, parameters) = (std::mem::take(&mut options.defines), std::mem::take(&mut options.parameters));
        file_list::read_file_list(path, 0, &mut options, &mut files_read)?;
        options.defines.extend(defines);
        options.parameters.extend(parameters);
    } else {
        options.sources.push(path.into());
    }
    load_sources(path, &options).map(|(design, sources)| (design, [files_read, sources].concat()))
}

/// Loads `options.sources`. An error without a location is attributed to `path`.
pub fn load_sources(path: &Path, options: &LoadOptions) -> Loaded {
    let mut files = FileTable::new(path);
    files.staged_paths.clone_from(&options.project_setup.staged_paths);
    let (design, files_read) = build_design(options, &mut files).map_err(|error| files.to_diagnostic(&error))?;
    assumptions::check_first_step(&design)?;
    Ok((design, files_read))
}

fn build_design(options: &LoadOptions, files: &mut FileTable) -> Result<(Design, Vec<PathBuf>)> {
    let unit = CompilationUnit::new(options, files)?;
    let Translation { model, mut elaboration, warnings, memory_images } =
        translate_with_any_reader(&unit, options, files)?;
    elaboration.top = unit.top;
    for warning in unit.warnings.iter().chain(&warnings) {
        let text = files.to_diagnostic(warning).to_string();
        if !elaboration.warnings.contains(&text)
            && !IRRELEVANT_WARNINGS.iter().any(|part| warning.message.contains(part))
        {
            elaboration.warnings.push(text);
        }
        if elaboration.warnings.len() == MAX_WARNING_COUNT {
            elaboration.warnings.push(format!("warnings after the first {MAX_WARNING_COUNT} are omitted"));
            break;
        }
    }
    let lowered = options.lower_model(model).map_err(|error| SourceError::new(None, error))?;
    Ok((Design::from_elaboration(lowered, elaboration), [unit.files_read, memory_images].concat()))
}

/// `read_slang` knows more of the language, and `read_verilog` accepts more that is outside it. If both refuse the
/// design, the first one's reason is the more precise.
fn translate_with_any_reader(unit: &CompilationUnit, options: &LoadOptions, files: &FileTable) -> Result<Translation> {
    let get_error = |failure: YosysFailure| match failure {
        YosysFailure::Refused(error) | YosysFailure::Fatal(error) => error,
        YosysFailure::ReaderMissing => SourceError::new(None, yosys::describe_missing_reader()),
    };
    if !options.yosys_commands.is_empty() {
        return translate_with_reader(unit, Reader::Script, options, files).map_err(get_error);
    }
    match translate_with_reader(unit, Reader::Slang, options, files) {
        Err(YosysFailure::Refused(error)) => {
            let mut translation = translate_with_reader(unit, Reader::Verilog, options, files).map_err(|failure| {
                let is_reader_limit =
                    ["unsupported", "not supported", "[-W"].iter().any(|part| error.message.contains(part));
                let second_reason = format!("; read_verilog fails too: {}", files.to_diagnostic(&get_error(failure)));
                SourceError::new(
                    error.location,
                    error.message.clone() + if is_reader_limit { &second_reason } else { "" },
                )
            })?;
            let message =
                format!("{}; the design was read with Yosys's read_verilog, which allows that", error.message);
            translation.warnings.insert(0, SourceError { message, ..error });
            Ok(translation)
        }
        Err(YosysFailure::ReaderMissing) => {
            translate_with_reader(unit, Reader::Verilog, options, files).map_err(|failure| {
                let error = get_error(failure);
                SourceError {
                    message: format!("{}; if it is valid, {}", error.message, yosys::describe_missing_reader()),
                    ..error
                }
            })
        }
        result => result.map_err(get_error),
    }
}

fn translate_with_reader(
    unit: &CompilationUnit,
    reader: Reader,
    options: &LoadOptions,
    files: &FileTable,
) -> std::result::Result<Translation, YosysFailure> {
    let source = instrument(unit, reader)?;
    let text = GeneratedText::new(&source.tokens);
    let yosys::YosysOutput { rtlil, warnings, memory_images } = yosys::elaborate(unit, &text, reader, options, files)?;
    let modules = netlist::rtlil::parse_modules(&rtlil, |attribute| Some(yosys::find_location(attribute, &text)?.0))?;
    let netlist = netlist::build_netlist(&modules, &unit.top, &source.markers, &options.cutpoints)?;
    check_reader_warnings(&netlist, &warnings).map_err(YosysFailure::Refused)?;
    let (model, elaboration) = translate::translate(&netlist, &source.markers, files, options)?;
    Ok(Translation { model, elaboration, warnings, memory_images })
}

/// Refuses a netlist if a warning shows that the reader has changed the design's meaning.
fn check_reader_warnings(netlist: &Netlist, warnings: &[SourceError]) -> Result<()> {
    for SourceError { location, message } in warnings {
        if message.starts_with("high-impedance state") && netlist.has_tristate_bus {
            return Err(SourceError::new(
                *location,
                "`z` in this position cannot drive a shared net; use `enable ? value : 'z`",
            ));
        }
        // `read_verilog` declares a wire for a misspelt or hierarchical name.
        let Some(name) =
            message.strip_prefix("Identifier `").and_then(|rest| rest.strip_suffix("' is implicitly declared"))
        else {
            continue;
        };
        let is_undriven = |&bit: &Bit| matches!(bit, Bit::Net(net) if *netlist.get_driver(net) == Driver::None);
        let mut wires =
            netlist.wires.iter().filter(|wire| wire.name == name || wire.name.ends_with(&format!(".{name}")));
        if name.contains('.') || wires.clone().next().is_none() || wires.any(|wire| wire.bits.iter().any(is_undriven)) {
            return Err(SourceError::new(*location, format!("`{name}` is not declared")));
        }
    }
    Ok(())
}
