//! Declarations of ports, nets and variables.

use super::{DIMENSIONS_ATTRIBUTE, Instrumenter, Marker, Reader};
use crate::verilog::lexer::{self, Token, TokenKind};

impl Instrumenter<'_> {
    /// Records the names among `declarators`, and emits a [`Marker::Array`] for each unpacked array, since
    /// `read_slang` flattens those.
    pub(super) fn record_declarators(&mut self, declarators: &[Token]) {
        if !self.is_in_module {
            return;
        }
        let item_declarations = std::mem::take(&mut self.declarations);
        for declarator in lexer::split_top_level(declarators, &[","]) {
            let declarator = lexer::split_top_level(declarator, &["="])[0];
            let groups: Vec<&Token> = lexer::top_level_indices(declarator).map(|index| &declarator[index]).collect();
            let dimension_count = groups.iter().rev().take_while(|token| token.is("[")).count();
            let [kind @ .., name] = &groups[..groups.len() - dimension_count] else { continue };
            self.signal_names.extend((name.kind == TokenKind::Word).then(|| name.text.clone()));
            let is_interface_port = kind.iter().any(|token| token.is_any(&[".", "interface"]));
            if dimension_count > 0 && name.kind == TokenKind::Word && !is_interface_port {
                self.array_names.insert(name.text.clone());
                if self.reader != Reader::Slang {
                    continue;
                }
                let format_bounds = |dimension| format!("$left({0}, {dimension}), $right({0}, {dimension})", name.text);
                let bounds: Vec<String> = (1..=dimension_count).map(format_bounds).collect();
                let attribute = format!(", {DIMENSIONS_ATTRIBUTE} = {{{}}}", bounds.join(", "));
                self.declare_marker(Marker::Array(name.name().into()), &attribute, "", name.location);
            }
        }
        self.output.extend(std::mem::replace(&mut self.declarations, item_declarations));
    }
}
