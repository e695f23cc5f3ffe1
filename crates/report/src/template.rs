//! Templates for HTML, SVG and XML.

use minijinja::Environment;
use minijinja::value::Serde;

/// Renders a built-in `template`. Every value is XML-escaped.
pub fn render_template(template: &str, values: &serde_json::Value) -> String {
    let text = Environment::new().render_named_str("template.xml", template, Serde(values));
    // XML 1.0 cannot represent these characters, even as references.
    let is_forbidden = |character: char| {
        (character.is_control() && !matches!(character, '\n' | '\t')) || matches!(character, '\u{fffe}' | '\u{ffff}')
    };
    text.expect("the template is valid").replace(is_forbidden, "\u{fffd}") + "\n"
}
