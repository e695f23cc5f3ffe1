//! The source layer: from files and options to one instrumented text for Yosys, with a map back to files and lines.

mod dialect;
pub mod file_list;
pub mod instrument;
mod outline;
mod preprocessor;

use std::path::{Path, PathBuf};

use latchproof_notation::nearest;
use rustc_hash::FxHashSet;

use self::outline::{Definition, Outline};
use self::preprocessor::Preprocessor;
use super::lexer::{self, Token, TokenKind};
use super::location::{FileTable, Location, Result, SourceError};
use crate::options::LoadOptions;
use crate::setup::ModuleParameter;

/// The system task that carries the expression of `--reset` to the instrumenter.
const RESET_TASK: &str = "$latchproof_reset";

/// The preprocessed sources, with the set-up options applied.
pub struct CompilationUnit {
    pub tokens: Vec<Token>,
    pub top: String,
    /// The location of the first `bind` directive.
    pub bind_location: Option<Location>,
    /// The modules that the elaborated design must contain.
    pub required_modules: FxHashSet<String>,
    /// The modules that a `bind` directive instantiates unconditionally.
    pub bound_modules: FxHashSet<String>,
    pub files_read: Vec<PathBuf>,
    pub warnings: Vec<SourceError>,
}

fn is_identifier(text: &str) -> bool {
    matches!(&lexer::tokenize_at(text, Location::default())[..], [token] if token.kind == TokenKind::Word && token.is(text))
}

fn split_assignment(text: &str) -> (&str, &str) {
    text.split_once('=').unwrap_or((text, ""))
}

/// Preprocesses `options.sources`, and the files of `options.library_directories` that define a missing module.
fn preprocess_sources(options: &LoadOptions, files: &mut FileTable) -> Result<(Vec<Token>, Vec<PathBuf>)> {
    if let Some(directory) = options.include_directories.iter().find(|directory| !directory.join(".").is_dir()) {
        return Err(SourceError::new(files.add_file(directory), "no such include directory"));
    }
    let mut directories = options.include_directories.clone();
    directories.push(options.working_directory.clone());
    directories.extend(options.sources.iter().map(|path| path.with_file_name("")));
    let mut preprocessor = Preprocessor::new(files, directories);
    preprocessor.define_macro("FORMAL", "1");
    preprocessor.define_macro("YOSYS", "1");
    for define in &options.defines {
        let (name, value) = split_assignment(define);
        if !is_identifier(name) || value.contains(char::is_control) || value.ends_with('\\') {
            return Err(SourceError::new(None, format!("-D {define}: expected NAME or NAME=VALUE, on one line")));
        }
        preprocessor.define_macro(name, value);
    }
    let (mut pending_paths, mut processed_paths) = (options.sources.clone(), Vec::new());
    while !pending_paths.is_empty() {
        for path in pending_paths.drain(..) {
            let canonical_path = path.canonicalize().unwrap_or_else(|_| path.clone());
            if !processed_paths.contains(&canonical_path) {
                processed_paths.push(canonical_path);
                preprocessor.process_file(&path)?;
            }
        }
        if !options.library_directories.is_empty() {
            let find_library_file = |name: &String| {
                let list_paths =
                    |directory: &PathBuf| ["sv", "v"].map(|extension| directory.join(format!("{name}.{extension}")));
                options.library_directories.iter().flat_map(list_paths).find(|path| path.is_file())
            };
            let is_new = |path: &PathBuf| path.canonicalize().is_ok_and(|path| !processed_paths.contains(&path));
            let undefined_types = Outline::new(&preprocessor.output)?.list_undefined_types();
            pending_paths.extend(undefined_types.iter().filter_map(find_library_file).filter(is_new));
        }
    }
    Ok((preprocessor.output, preprocessor.files_read))
}

/// The number of assertions, assumptions and covers in the preprocessed sources; 0 after an error.
pub fn count_statements(options: &LoadOptions) -> usize {
    let (tokens, _) = preprocess_sources(options, &mut FileTable::new(Path::new(""))).unwrap_or_default();
    tokens.iter().filter(|token| token.is_any(outline::ASSERTION_KEYWORDS)).count()
}

/// Tokenizes the expression `text`, which is given to `option`.
fn tokenize_option(option: &str, text: &str, files: &mut FileTable) -> Result<Vec<Token>> {
    let location = files.add_file(Path::new(option));
    let tokens = lexer::tokenize_at(&format!("({text})"), location);
    let is_expression = lexer::skip_group(&tokens, 0) == tokens.len() && !tokens.iter().any(|token| token.is(";"));
    match lexer::get_group_content(&tokens, 0) {
        content @ [_, ..] if is_expression => Ok(content.to_vec()),
        _ => Err(SourceError::new(location, "expected an expression")),
    }
}

impl CompilationUnit {
    pub fn new(options: &LoadOptions, files: &mut FileTable) -> Result<CompilationUnit> {
        let (mut tokens, files_read) = preprocess_sources(options, files)?;
        dialect::escape_declared_keywords(&mut tokens, files);
        dialect::disable_synthesis_attributes(&mut tokens);
        let outline = Outline::new(&tokens)?;
        let top =
            options.top.as_ref().map_or_else(|| outline.infer_top(), |top| outline.find_definition(top, "--top"))?;
        let parameters = top.list_parameters(&tokens);

        // Ordered by token index, so that they can be applied from the end. A later option wins.
        let mut edits = std::collections::BTreeMap::new();
        let mut assignments = Vec::new();
        for ModuleParameter { module, name, value, line_number } in &options.project_setup.parameters {
            let (option, location) = (format!("chparam {name}"), Location { file_index: 0, line: *line_number as u32 });
            let has_parameter = |module: &&Definition| {
                module.list_parameters(&tokens).iter().any(|of| of.name == *name && !of.is_local)
            };
            let mut modules = match module.as_deref() {
                Some(ModuleParameter::ALL_MODULES) => outline.definitions.iter().filter(has_parameter).collect(),
                Some(module) => vec![outline.find_definition(module, "chparam")?],
                None => Vec::new(),
            };
            modules.extend(modules.is_empty().then_some(top));
            assignments
                .extend(modules.into_iter().map(|module| (module, (&**name, &**value), option.clone(), location)));
        }
        assignments.extend(
            options.parameters.iter().map(|text| (top, split_assignment(text), format!("-G {text}"), top.location)),
        );
        for (module, (name, value), option, location) in assignments {
            let parameters = module.list_parameters(&tokens);
            let to_error = |cause: String| SourceError::new(location, format!("{option}: {cause}"));
            let parameter = parameters.iter().find(|parameter| parameter.name == name).ok_or_else(|| {
                let hint = nearest(name, parameters.iter().map(|parameter| parameter.name.as_str()));
                to_error(format!("the module `{}` has no parameter `{name}`{hint}", module.name))
            })?;
            if parameter.is_local {
                return Err(to_error(format!("`{name}` is a localparam, which cannot be overridden")));
            }
            let value = tokenize_option(&option, value, files)?;
            let replacement = [lexer::tokenize_at("=", value[0].location), value].concat();
            edits.insert(parameter.value_range.start, (parameter.value_range.end, replacement));
        }
        for name in &options.blackboxes {
            let definition = outline.find_definition(name, "--blackbox")?;
            if definition.name == top.name {
                return Err(SourceError::new(None, format!("--blackbox {name}: that is the top module")));
            }
            let start = definition.token_range.start;
            edits.insert(start, (start, lexer::tokenize_at("(* blackbox *)", definition.location)));
        }
        if let Some(reset) = &options.reset {
            let expression = tokenize_option(&format!("--reset {reset}"), reset, files)?;
            let item = format!("{RESET_TASK}({});", lexer::join_tokens(&expression));
            edits.insert(top.token_range.end, (top.token_range.end, lexer::tokenize_at(&item, expression[0].location)));
        }
        for (start, (end, replacement)) in edits.into_iter().rev() {
            tokens.splice(start..end, replacement);
        }

        let defined_names = options.defines.iter().map(|define| split_assignment(define).0);
        let warnings = defined_names
            .filter(|name| parameters.iter().any(|parameter| parameter.name == *name && !parameter.is_local))
            .filter(|name| !is_macro_used(name, &files_read))
            .map(|name| format!("-D {name}: `{name}` is a parameter and not a macro; set it with -G {name}=VALUE"))
            .map(|message| SourceError::new(top.location, message))
            .collect();
        let required_modules = outline.collect_required_modules(top, &options.blackboxes);
        let bind_location = outline.binds.first().map(|bind| bind.location);
        let bound_modules = outline.binds.iter().filter_map(|bind| bind.unconditional_type.clone()).collect();
        Ok(CompilationUnit {
            tokens,
            top: top.name.clone(),
            bind_location,
            required_modules,
            bound_modules,
            files_read,
            warnings,
        })
    }
}

/// Whether one of the files at `paths` expands or tests the macro `name`.
fn is_macro_used(name: &str, paths: &[PathBuf]) -> bool {
    paths.iter().filter_map(|path| crate::input::read_text(path).ok()).any(|text| {
        lexer::tokenize_at(&text, Location::default()).windows(2).any(|pair| {
            pair[1].text.strip_prefix('`') == Some(name)
                || (pair[0].is_any(&["`ifdef", "`ifndef", "`elsif"]) && pair[1].is(name))
        })
    })
}

/// The text that Yosys reads.
pub struct GeneratedText {
    pub text: String,
    /// The origin of each line of `text`.
    line_locations: Vec<Location>,
}

impl GeneratedText {
    pub fn new(tokens: &[Token]) -> GeneratedText {
        let (mut text, mut line_locations) = (String::new(), Vec::new());
        for token in tokens {
            if line_locations.last() != Some(&token.location) || token.kind == TokenKind::Directive {
                text.extend(line_locations.last().map(|_| '\n'));
                line_locations.push(token.location);
            } else if lexer::needs_space(&text, token) {
                text.push(' ');
            }
            text += &token.text;
            line_locations.extend(token.text.matches('\n').map(|_| token.location));
        }
        GeneratedText { text: text + "\n", line_locations }
    }

    /// The origin of line number `line` of the text, counted from 1.
    pub fn get_location(&self, line: usize) -> Option<Location> {
        self.line_locations.get(line.checked_sub(1)?).or(self.line_locations.last()).copied()
    }
}
