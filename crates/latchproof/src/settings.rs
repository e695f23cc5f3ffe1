//! Setting techniques and parameters by name, as `--set NAME=VALUE` does.

use crate::options::{Options, Techniques};
use crate::parameters::{ParameterInfo, Parameters};
use crate::portfolio::list_schedule_parameters;

/// Every numeric parameter. The switches are in [`Techniques::ALL`].
pub fn list_parameters() -> Vec<ParameterInfo> {
    [Parameters::list_fields(), list_schedule_parameters()].concat()
}

/// Why [`Options::set`] rejected a setting.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    /// No technique or parameter has this name.
    #[error("no technique or parameter is named {0:?}")]
    UnknownName(String),
    /// The value is malformed or out of range.
    #[error("{name} is {value:?}; expected {expected}")]
    InvalidValue {
        /// The name of the setting.
        name: String,
        /// The rejected value.
        value: String,
        /// The valid values, in words.
        expected: String,
    },
}

impl Options {
    /// Sets a switch of [`Techniques::ALL`] to `on` or `off`, or a parameter of [`list_parameters`] to an integer.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        let reject = |expected: String| SettingError::InvalidValue { name: name.into(), value: value.into(), expected };
        if let Some(is_enabled) = Techniques::by_name(&mut self.techniques, name) {
            *is_enabled = match value {
                "on" => true,
                "off" => false,
                _ => return Err(reject("on or off".into())),
            };
            return Ok(());
        }
        let parameter = list_parameters().into_iter().find(|parameter| parameter.name == name);
        let range = parameter.ok_or_else(|| SettingError::UnknownName(name.into()))?.range;
        let number = value.parse().ok().filter(|number| range.contains(number));
        let number = number.ok_or_else(|| reject(format!("an integer from {} to {}", range.start(), range.end())))?;
        self.parameters.store(name, number);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unique_and_defaults_are_in_range() {
        let mut names = std::collections::BTreeSet::from_iter(Techniques::ALL.iter().map(|(name, _)| name.to_string()));
        for parameter in list_parameters() {
            assert!(parameter.range.contains(&parameter.default), "{parameter:?}");
            assert!(names.insert(parameter.name.clone()), "{parameter:?}");
        }
    }

    #[test]
    fn set_validates_name_and_value() {
        let mut options = Options::default();
        assert_eq!(options.set("memory.usable_percent", "80"), Ok(()));
        assert_eq!(options.set("pdr.ctg", "off"), Ok(()));
        assert_eq!((options.parameters.usable_memory_percent, options.techniques.ctg), (80, false));
        let error = options.set("memory.usable_percent", "101").unwrap_err();
        assert_eq!(error.to_string(), r#"memory.usable_percent is "101"; expected an integer from 1 to 100"#);
        assert!(matches!(options.set("pdr.ctg", "1"), Err(SettingError::InvalidValue { .. })));
        assert_eq!(options.set("pdr.gtc", "off"), Err(SettingError::UnknownName("pdr.gtc".into())));
    }
}
