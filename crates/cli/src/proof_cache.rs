//! The directory of `--proofs`: proofs and traces that later runs start from.
//!
//! An entry is the invariant, the liveness proofs or the traces of one run. The current entries are
//! `MODEL.invariant`, `MODEL.liveness` and `MODEL.trace`, and all others are in `MODEL.earlier/`.
//! No entry is ever overwritten, so a run on some of the
//! properties, on an edited design or on another model of the same name loses nothing. Nothing is trusted:
//! the library replays every trace and proves every lemma before it uses them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use latchproof::aig::{self, Builder, Circuit, Format, Translation};
use latchproof::engine::{Candidates, Clause};
use latchproof::frontend::read_text;
use latchproof::notation::{Design, VERSION, declared_version, read_candidates};
use latchproof::verify::read_traces;
use latchproof::{Earlier, Proof, PropertyResult, Report, Verdict};
use latchproof_report::write_traces;
use latchproof_system::{ReservedPaths, write_atomically};
use xxhash_rust::xxh3::xxh3_64;

use crate::arrays::{apply_declared_abstraction, declare_abstraction};
use crate::console::print_warning;
use crate::liveness_entry::{format_liveness_entry, parse_liveness_entry};
use crate::search::has_failed;

/// The number of entries of each kind that are merged if none is complete for this circuit.
const MAX_MERGED_ENTRIES: usize = 16;
const TAG_PREFIX: &str = "latchproof cache entry";

#[derive(Clone, Copy)]
enum EntryKind {
    Invariant,
    Liveness,
    Trace,
}

impl EntryKind {
    fn extension(self) -> &'static str {
        match self {
            EntryKind::Invariant => "invariant",
            EntryKind::Liveness => "liveness",
            EntryKind::Trace => "trace",
        }
    }
}

/// The origin of an entry, which a comment in its first two lines records.
#[derive(Clone, Copy, Default, PartialEq)]
struct EntryTag {
    /// Of the model's path, as the user gave it.
    path_hash: u64,
    circuit_hash: u64,
    /// Whether its run solved every property of the circuit.
    is_complete: bool,
}

impl EntryTag {
    fn read(path: &Path) -> Option<EntryTag> {
        let line =
            BufReader::new(File::open(path).ok()?).lines().take(2).flatten().find(|line| line.contains(TAG_PREFIX))?;
        let [path_hash, circuit_hash, extent] =
            line.split_once(TAG_PREFIX)?.1.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let [path_hash, circuit_hash] = [path_hash, circuit_hash].map(|hash| u64::from_str_radix(hash, 16).ok());
        Some(EntryTag { path_hash: path_hash?, circuit_hash: circuit_hash?, is_complete: extent == "complete" })
    }

    fn format(self) -> String {
        let extent = if self.is_complete { "complete" } else { "partial" };
        format!("{TAG_PREFIX} {:016x} {:016x} {extent}", self.path_hash, self.circuit_hash)
    }
}

pub struct ProofCache {
    /// The directory joined with the model's file name.
    stem: PathBuf,
    path_hash: u64,
}

/// The hash also covers the names, which invariants are written in.
fn hash_circuit(circuit: &Circuit) -> u64 {
    let mut bytes = Vec::new();
    aig::write(circuit, Format::Binary, &mut bytes).expect("writing to a vector cannot fail");
    xxh3_64(&bytes)
}

/// An entry can only save time, so one that is damaged is ignored.
fn read_or_warn<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Option<T> {
    let result =
        read_text(path).map_err(Into::into).and_then(|text| parse(&text).with_context(|| path.display().to_string()));
    result.inspect_err(|error| print_warning(format_args!("ignoring {error:#}"))).ok()
}

impl ProofCache {
    /// Creates `directory` if necessary, and reserves the current entries of `model_path`.
    pub fn open(directory: &Path, model_path: &Path, reserved: &mut ReservedPaths) -> Result<ProofCache> {
        fs::create_dir_all(directory).with_context(|| format!("cannot write {}", directory.display()))?;
        let cache = ProofCache {
            stem: directory.join(model_path.file_name().unwrap_or("model".as_ref())),
            path_hash: xxh3_64(model_path.as_os_str().as_encoded_bytes()),
        };
        for path in
            [EntryKind::Invariant, EntryKind::Liveness, EntryKind::Trace].map(|kind| cache.get_current_path(kind))
        {
            reserved.reserve_output(&path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(cache)
    }

    fn get_current_path(&self, kind: EntryKind) -> PathBuf {
        self.stem.with_added_extension(kind.extension())
    }

    fn get_archive_directory(&self) -> PathBuf {
        self.stem.with_added_extension("earlier")
    }

    /// The entries with their tags, the most relevant first: by circuit, then by path, then by age.
    fn list_entries(&self, kind: EntryKind, circuit_hash: u64) -> Vec<(PathBuf, EntryTag)> {
        let archived =
            fs::read_dir(self.get_archive_directory()).into_iter().flatten().flatten().map(|entry| entry.path());
        let paths = [self.get_current_path(kind)].into_iter().chain(archived);
        let mut entries: Vec<(PathBuf, EntryTag)> = paths
            .filter(|path| path.extension().is_some_and(|extension| extension == kind.extension()) && path.is_file())
            .map(|path| (path.clone(), EntryTag::read(&path).unwrap_or_default()))
            .collect();
        entries.sort_by_cached_key(|(path, tag)| {
            let modified = fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
            let is_same_circuit = tag.circuit_hash == circuit_hash;
            std::cmp::Reverse((
                is_same_circuit && tag.is_complete,
                is_same_circuit,
                tag.path_hash == self.path_hash,
                modified,
            ))
        });
        entries
    }

    /// A complete entry for this circuit needs no others, and is verified in one check.
    fn select_entries(&self, kind: EntryKind, circuit_hash: u64) -> Vec<PathBuf> {
        let entries = self.list_entries(kind, circuit_hash);
        let is_sufficient = entries.first().is_some_and(|(_, tag)| tag.is_complete && tag.circuit_hash == circuit_hash);
        entries.into_iter().take(if is_sufficient { 1 } else { MAX_MERGED_ENTRIES }).map(|(path, _)| path).collect()
    }

    /// `design` with the array abstraction of the current entries, if they have one that fits.
    pub fn apply_stored_abstraction(&self, design: &Design) -> Option<Design> {
        design.get_abstracted()?;
        let read_entry = |kind| read_text(&self.get_current_path(kind)).ok();
        let mut texts = [EntryKind::Invariant, EntryKind::Trace].into_iter().filter_map(read_entry);
        texts.find_map(|text| apply_declared_abstraction(design, &text).ok()?)
    }

    pub fn load(&self, design: &Design) -> Result<Earlier> {
        let circuit_hash = hash_circuit(&design.circuit);
        let mut invariants = Vec::new();
        for path in self.select_entries(EntryKind::Invariant, circuit_hash) {
            let mut version = VERSION;
            let text = read_or_warn(&path, |text| {
                version = declared_version(text).unwrap_or(VERSION);
                Ok((version <= VERSION).then(|| read_candidates(text, design)).transpose()?)
            });
            let path = path.display();
            ensure!(
                version <= VERSION,
                "{path}: line 1: the text has version {version}; this latchproof knows only {VERSION}"
            );
            invariants.extend(text.flatten().map(|text| text.candidates));
        }
        let trace_paths = self.select_entries(EntryKind::Trace, circuit_hash);
        let traces =
            trace_paths.iter().filter_map(|path| read_or_warn(path, |text| Ok(read_traces(text, &design.circuit)?)));
        let liveness_paths = self.select_entries(EntryKind::Liveness, circuit_hash);
        let liveness = liveness_paths.iter().filter_map(|path| read_or_warn(path, parse_liveness_entry)).flatten();
        Ok(Earlier {
            invariant: merge_candidates(invariants).map(Arc::new),
            traces: traces.flatten().collect(),
            liveness: liveness.filter(|&(index, _)| index < design.circuit.justice.len()).collect(),
        })
    }

    /// Adds an entry of each kind for `report`, unless the cache has its content already.
    pub fn store<'a>(
        &self,
        design: &Design,
        report: &Report,
        get_invariant_lines: impl FnOnce() -> Option<&'a [String]>,
    ) -> Result<()> {
        let solved_count =
            report.properties.iter().filter(|result| !matches!(result.verdict, Verdict::Unknown(_))).count();
        let tag = EntryTag {
            path_hash: self.path_hash,
            circuit_hash: hash_circuit(&design.circuit),
            is_complete: solved_count == design.circuit.properties().count(),
        };
        let is_needed = |kind, is_relevant: fn(&PropertyResult) -> bool| {
            let mut results = report.properties.iter().filter(|result| is_relevant(result)).peekable();
            let has_complete_entry = || {
                let entries = self.list_entries(kind, tag.circuit_hash);
                entries.iter().any(|(_, other)| other.is_complete && other.circuit_hash == tag.circuit_hash)
            };
            results.peek().is_some()
                && (results.any(|result| result.engine != Some("stored")) || (tag.is_complete && !has_complete_entry()))
        };
        if is_needed(EntryKind::Trace, has_failed) {
            let mut content = format!("c {}\n", tag.format()).into_bytes();
            content.extend(declare_abstraction(design).iter().flat_map(|line| format!("c {line}\n").into_bytes()));
            write_traces(report, &mut content)?;
            self.add_entry(EntryKind::Trace, tag, &content)?;
        }
        if is_needed(EntryKind::Liveness, |result| matches!(result.verdict, Verdict::Proved(Proof::Liveness(_)))) {
            self.add_entry(EntryKind::Liveness, tag, format_liveness_entry(report, &tag.format()).as_bytes())?;
        }
        if is_needed(EntryKind::Invariant, |result| matches!(result.verdict, Verdict::Proved(Proof::Safety(_))))
            && let Some(lines) = get_invariant_lines()
        {
            let content = format!("version {VERSION}\n// {}\n{}\n", tag.format(), lines.join("\n"));
            self.add_entry(EntryKind::Invariant, tag, content.as_bytes())?;
        }
        Ok(())
    }

    /// A complete entry becomes the current one, and so does the first. Others go to the archive.
    fn add_entry(&self, kind: EntryKind, tag: EntryTag, content: &[u8]) -> Result<()> {
        let current_path = self.get_current_path(kind);
        let archive = |content: &[u8]| {
            let directory = self.get_archive_directory();
            fs::create_dir_all(&directory)?;
            let path = directory.join(format!("{:016x}.{}", xxh3_64(content), kind.extension()));
            write_atomically(&path, |file| file.write_all(content))
        };
        let update = || {
            // Other processes may share the directory. Not every file system supports locks.
            let directory = File::open(self.stem.with_file_name("."))?;
            let _ = directory.lock();
            if current_path.exists() {
                if !tag.is_complete {
                    return archive(content);
                }
                archive(&fs::read(&current_path)?)?;
            }
            write_atomically(&current_path, |file| file.write_all(content))
        };
        update().with_context(|| format!("cannot write {}", current_path.display()))
    }
}

/// The union of the claims of `parts`, without duplicates.
fn merge_candidates(mut parts: Vec<Candidates>) -> Option<Candidates> {
    if parts.len() <= 1 {
        return parts.pop();
    }
    let mut builder = Builder::with_leaves_of(&parts[0].graph);
    let (mut claims, mut seen_claims) = (Vec::new(), HashSet::new());
    for Candidates { graph, claims: part_claims, .. } in &parts {
        let mut translation = Translation::by_position(graph, graph);
        let mut copy_clause =
            |clause: &Clause| clause.iter().map(|&signal| translation.copy(graph, signal, &mut builder)).collect();
        let copies = part_claims.iter().map(|claim| claim.iter().map(&mut copy_clause).collect::<Vec<Clause>>());
        claims.extend(copies.filter(|claim| seen_claims.insert(claim.clone())));
    }
    Some(Candidates { graph: builder.finish(), claims, induction: parts.iter().map(|part| part.induction).max()? })
}
