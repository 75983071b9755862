//! The user's own settings. They lie in the data folder, where no clone brings them.

use serde::Deserialize;

use crate::error::{Error, ErrorCode, Result};
use crate::home::Home;
use crate::text::read_text;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// A line for the shell, which gets each piece of news.
    pub notify: Option<String>,
}

impl Settings {
    /// The defaults, if there is no file.
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.settings();
        let text = match read_text(&path) {
            Err(error) if error.code == ErrorCode::NotFound => return Ok(Self::default()),
            text => text?,
        };
        // The error's own text would quote the line, which may hold a token.
        let settings: Self = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Error::new(ErrorCode::Parse, format!("{}, line {line}: {}.", path.display(), error.message()))
        })?;
        Ok(Self { notify: settings.notify.filter(|command| !command.trim().is_empty()) })
    }
}
