//! Loading a model through the front end, and selecting the requested properties.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use latchproof::aig::{self, Circuit, PropertyId, Signal};
use latchproof::frontend::project::Task;
use latchproof::frontend::{self, LoadOptions, LoadedDesign};
use latchproof::notation::Design;
use latchproof_system::ReservedPaths;

use crate::arguments::ModelArguments;
use crate::console::print_warning;

pub fn load(arguments: &ModelArguments) -> Result<Design> {
    Ok(load_with_options(&arguments.model, &arguments.to_load_options())?.design)
}

/// As [`load`], with large arrays abstracted: the circuit may have spurious failures.
pub fn load_abstracted(arguments: &ModelArguments) -> Result<LoadedDesign> {
    load_with_options(&arguments.model, &LoadOptions { abstract_arrays: true, ..arguments.to_load_options() })
}

/// Loads the model at `path` and prints its warnings.
pub fn load_with_options(path: &Path, options: &LoadOptions) -> Result<LoadedDesign> {
    Ok(print_warnings(frontend::load(path, options)?))
}

/// As [`load_abstracted`], for a task that has been read.
pub fn load_task(task: &Task, arguments: &ModelArguments) -> Result<LoadedDesign> {
    Ok(print_warnings(frontend::load_task(
        task,
        &LoadOptions { abstract_arrays: true, ..arguments.to_load_options() },
    )?))
}

fn print_warnings(loaded: LoadedDesign) -> LoadedDesign {
    for warning in loaded.design.elaboration.iter().flat_map(|elaboration| &elaboration.warnings) {
        print_warning(warning);
    }
    loaded
}

/// Loads an AIGER or BTOR2 file for `hwmcc` and `sby`, which print no names and so ignore the maps beside it.
pub fn load_without_maps(path: &Path) -> Result<Design> {
    let bytes = frontend::read_bytes(path)?;
    let content = aig::unpack(&bytes).with_context(|| frontend::format_path(path))?;
    if latchproof_arrays::btor::is_btor2(&content) {
        return Ok(frontend::load_btor2(path, &content, &LoadOptions { abstract_arrays: true, ..Default::default() })?);
    }
    let circuit = aig::read(&content).with_context(|| frontend::format_path(path))?;
    Ok(Design::new(Circuit { symbols: Vec::new(), ..circuit }, Default::default()))
}

/// The input files that are known before loading. No output may replace them.
pub fn reserve_inputs(arguments: &ModelArguments) -> ReservedPaths {
    let mut reserved = ReservedPaths::default();
    reserved.add_inputs(frontend::list_named_inputs(&arguments.model, &arguments.to_load_options()));
    reserved
}

pub fn find_properties(design: &Design, path: &Path, requested_properties: &[String]) -> Result<Vec<PropertyId>> {
    let found: Result<Vec<Vec<PropertyId>>, String> =
        requested_properties.iter().map(|text| design.find_properties(text)).collect();
    Ok(found.map_err(|cause| anyhow!("{}: {cause}", frontend::format_path(path)))?.concat())
}

/// The signals of these bad-state properties or, given none, of all that are not covers.
pub fn bad_signals(design: &Design, path: &Path, properties: &[PropertyId]) -> Result<Vec<Signal>> {
    let is_assertion = |id: &PropertyId| matches!(id, PropertyId::Bad(_)) && !design.covers.contains(id);
    let properties = if properties.is_empty() {
        &Vec::from_iter(design.circuit.properties().filter(is_assertion))
    } else {
        properties
    };
    ensure!(
        !properties.is_empty(),
        "{}: nothing to check: the model has no bad-state property",
        frontend::format_path(path)
    );
    let signal = |property: &PropertyId| match *property {
        PropertyId::Bad(position) => Ok(design.circuit.bad_signals()[position]),
        PropertyId::Justice(_) => {
            bail!("{}: {property} is a justice property, and this needs a bad state", frontend::format_path(path))
        }
    };
    properties.iter().map(signal).collect()
}
