//! The hash that decides whether a stored result is still valid.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use latchproof_frontend::project::is_project;
use latchproof_frontend::{LoadOptions, list_named_inputs};
use xxhash_rust::xxh3::Xxh3;

use crate::models::Model;
use crate::tool::Tool;

/// In [`Record::inputs`](crate::Record::inputs), the directory of the model. It makes a result valid in a
/// copy of the suite exactly if the copied files are equal.
const MODEL_DIRECTORY: &str = "{model}/";

fn hash_file(path: &Path) -> io::Result<u128> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let (mut reader, mut hash) = (BufReader::with_capacity(1 << 16, File::open(path)?), Xxh3::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hash.digest128())
}

/// Computes the fingerprints of one suite run.
pub(crate) struct Fingerprinter<'a> {
    tool: &'a Tool,
    /// The settings, and the hashes of the programs.
    settings: String,
    yosys_hash: OnceLock<Option<u128>>,
}

impl<'a> Fingerprinter<'a> {
    /// `limits` describes the settings that are not part of `tool`.
    pub fn new(tool: &'a Tool, latchproof_program: &Path, limits: &str) -> Fingerprinter<'a> {
        let programs = if tool.is_latchproof() { vec![latchproof_program.into()] } else { tool.list_program_files() };
        let hashes: Vec<Option<u128>> = programs.iter().map(|path| hash_file(path).ok()).collect();
        Fingerprinter { tool, settings: format!("{tool:?} {limits} {hashes:?}"), yosys_hash: OnceLock::new() }
    }

    /// `None` if a file cannot be read, or was modified after `unmodified_since`: a run that started at
    /// that time may have read different content.
    pub fn compute(&self, model: &Model, inputs: &[String], unmodified_since: Option<SystemTime>) -> Option<String> {
        let mut hash = Xxh3::new();
        hash.update(self.settings.as_bytes());
        if (model.is_verilog() || is_project(&model.path)) && self.tool.is_latchproof() {
            let yosys_hash = self.yosys_hash.get_or_init(|| hash_file(&self.tool.find_program("yosys")?).ok());
            hash.update(&(*yosys_hash)?.to_le_bytes());
        }
        let resolve = |input: &String| match input.strip_prefix(MODEL_DIRECTORY) {
            Some(relative_path) => model.path.with_file_name("").join(relative_path),
            None => PathBuf::from(input),
        };
        for path in
            list_named_inputs(&model.path, &LoadOptions::default()).into_iter().chain(inputs.iter().map(resolve))
        {
            hash.update(&hash_file(&path).ok()?.to_le_bytes());
            let modified = fs::metadata(&path).and_then(|metadata| metadata.modified()).ok()?;
            if unmodified_since.is_some_and(|start| (start..=SystemTime::now()).contains(&modified)) {
                return None;
            }
        }
        Some(format!("{:032x}", hash.digest128()))
    }
}

/// Converts the `files` that a check has reported to [`Record::inputs`](crate::Record::inputs).
pub(crate) fn to_portable_inputs(model: &Model, files: &[String]) -> Vec<String> {
    let named_inputs = list_named_inputs(&model.path, &LoadOptions::default());
    let directory = model.path.with_file_name("");
    let to_portable = |file: &String| {
        let path = Path::new(file);
        if path.is_relative() {
            return file.clone();
        }
        let common_length =
            directory.components().zip(path.components()).take_while(|(left, right)| left == right).count();
        let parents = directory.components().skip(common_length).map(|_| Component::ParentDir);
        let relative_path: PathBuf = parents.chain(path.components().skip(common_length)).collect();
        format!("{MODEL_DIRECTORY}{}", relative_path.display())
    };
    let is_further_file = |file: &&String| named_inputs.iter().all(|path| path.to_string_lossy() != **file);
    files.iter().filter(is_further_file).map(to_portable).collect()
}
