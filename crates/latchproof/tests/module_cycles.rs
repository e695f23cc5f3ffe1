//! No crate of the workspace has an import cycle between sibling modules.
//!
//! A module imports a sibling if any file under it has a `crate::` or `super::` path into that sibling, directly or
//! through a re-export of their parent. Items that the parent itself defines belong to no sibling.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

type ModulePath = Vec<String>;

/// Identifiers, `::`, and single characters, without line comments and unit tests.
fn tokenise(source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for line in source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines() {
        let mut rest = line.split("//").next().unwrap().trim_start();
        while let Some(first) = rest.chars().next() {
            let length = match rest.find(|character: char| !character.is_alphanumeric() && character != '_') {
                Some(0) if rest.starts_with("::") => 2,
                Some(0) => first.len_utf8(),
                length => length.unwrap_or(rest.len()),
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

/// Expands the path or `use` tree at the start of `tokens` into absolute paths. Returns the number of tokens read.
fn expand_tree(tokens: &[&str], mut prefix: ModulePath, paths: &mut Vec<ModulePath>) -> usize {
    let mut index = 0;
    loop {
        match tokens[index] {
            "{" => {
                while tokens[index] != "}" {
                    index += 1;
                    if !["}", ","].contains(&tokens[index]) {
                        index += expand_tree(&tokens[index..], prefix.clone(), paths);
                    }
                }
                return index + 1;
            }
            "crate" => prefix.clear(),
            "super" => drop(prefix.pop()),
            "self" => {}
            name => prefix.push(name.into()),
        }
        if tokens.get(index + 1) != Some(&"::") {
            paths.push(prefix);
            return index + if tokens.get(index + 1) == Some(&"as") { 3 } else { 1 };
        }
        index += 2;
    }
}

fn find_paths(module: &ModulePath, source: &str) -> Vec<ModulePath> {
    let (tokens, mut paths, mut index) = (tokenise(source), Vec::new(), 0);
    while index + 1 < tokens.len() {
        let is_path = ["crate", "super", "self"].contains(&tokens[index]) && tokens[index + 1] == "::";
        let is_import = index > 0 && tokens[index - 1] == "use" && tokens[index + 1] == "::";
        index += if is_path || is_import { expand_tree(&tokens[index..], module.clone(), &mut paths) } else { 1 };
    }
    paths
}

/// The modules that are on an import cycle, or between two cycles.
fn find_cyclic_modules(sources: &BTreeMap<ModulePath, String>) -> Vec<String> {
    let imports: BTreeMap<_, _> = sources.iter().map(|(module, source)| (module, find_paths(module, source))).collect();
    let mut edges = BTreeSet::new();
    for (&module, paths) in &imports {
        for mut path in paths {
            let get_shared_length = |path: &ModulePath| module.iter().zip(path).take_while(|(a, b)| a == b).count();
            let length = get_shared_length(path);
            if length < path.len() && !sources.contains_key(&path[..=length]) {
                let mut reexports = imports.get(&path[..length].to_vec()).into_iter().flatten();
                path = reexports.find(|reexport| reexport.last() == Some(&path[length])).unwrap_or(path);
            }
            let length = get_shared_length(path);
            if length < module.len().min(path.len()) && sources.contains_key(&path[..=length]) {
                edges.insert((module[..=length].join("::"), path[..=length].join("::")));
            }
        }
    }
    loop {
        let (importers, imported): (BTreeSet<String>, BTreeSet<String>) = edges.iter().cloned().unzip();
        if importers == imported {
            return edges.iter().map(|(from, to)| format!("{from} -> {to}")).collect();
        }
        edges.retain(|(from, to)| imported.contains(from) && importers.contains(to));
    }
}

fn read_sources(directory: &Path, module: &ModulePath, sources: &mut BTreeMap<ModulePath, String>) {
    for path in std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [module.clone(), vec![name.into()]].concat();
        if path.is_dir() {
            read_sources(&path, &child, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let is_root = ["lib", "main", "mod"].contains(&name);
            sources.insert(if is_root { module.clone() } else { child }, std::fs::read_to_string(&path).unwrap());
        }
    }
}

#[test]
fn no_crate_has_a_module_cycle() {
    let mut cycles = BTreeMap::new();
    for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()).unwrap() {
        let (directory, mut sources) = (entry.unwrap().path(), BTreeMap::new());
        read_sources(&directory.join("src"), &Vec::new(), &mut sources);
        cycles.insert(directory.file_name().unwrap().to_owned(), find_cyclic_modules(&sources));
    }
    cycles.retain(|_, edges| !edges.is_empty());
    assert!(cycles.is_empty(), "these imports form cycles: {cycles:#?}");
}

#[test]
fn a_cycle_through_a_reexport_and_a_submodule_is_found() {
    let find = |first_source: &str| {
        let files = [
            ("", "pub use crate::first::Item;"),
            ("first", first_source),
            ("second", ""),
            ("second inner", "use crate::{third::{self, Other as Alias}, Item};"),
            ("third", ""),
        ];
        let parse = |(path, source): (&str, &str)| (path.split_whitespace().map(String::from).collect(), source.into());
        find_cyclic_modules(&files.into_iter().map(parse).collect())
    };
    assert_eq!(find("fn call() { super::second::run() }"), ["first -> second", "second -> first"]);
    assert_eq!(find("use crate::third::Other; // crate::second::run"), [""; 0]);
}
