//! Tells a secret from a setting, by its name and by its looks.

use std::path::Path;

const SECRET_ENDINGS: [&str; 8] =
    ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS"];
const SECRET_WORDS: &str = "PASS PAT AUTH AUTHORIZATION COOKIE DSN";
/// These would match the environment's own variables, such as `PWD`.
const SECRET_WORDS_IN_FILES: &str = "PW PWD SALT PEPPER PRIVATE MNEMONIC KEYS TOKENS SECRETS CREDS BEARER";
/// A name that ends in one of these says how a secret is used, as `AUTH_PROVIDER` does.
const SETTING_WORDS: &str = "URL URI ENDPOINT HOST DOMAIN ISSUER AUDIENCE SCOPE SCOPES MODE ENV PROVIDER TYPE METHOD \
    BACKEND DRIVER STRATEGY ALGORITHM NAME USER USERNAME HEADER PREFIX PATH FILE DIR ENABLED TTL EXPIRY IN \
    EXPIRATION LIFETIME TIMEOUT AGE LENGTH LIMIT MS SECONDS";
/// Stand-ins for a password, which as words are everywhere.
const EVERYDAY_VALUES: &str = "password postgres postgresql localhost 127.0.0.1 development production changeme \
    disabled required optional undefined database username rabbitmq keycloak wordpress";

/// What is secret in a variable of the environment.
pub(super) fn in_variable<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    if looks_secret(name) && !names_a_file(value) { Some(value) } else { url_password(value) }
}

/// What is secret in an entry of a `.env` file. People keep keys there under any name.
/// The entries of a sample are placeholders, unless they look real.
pub(super) fn in_entry<'a>(name: &str, value: &'a str, is_sample: bool) -> Vec<&'a str> {
    let upper = name.to_ascii_uppercase();
    let is_setting = words(&upper).last().is_some_and(|word| is_among(word, SETTING_WORDS));
    let is_named = looks_secret(name) || words(&upper).any(|word| is_among(word, SECRET_WORDS_IN_FILES));
    let mut found = Vec::from_iter(url_password(value));
    if value.contains("://") {
        // The rest of an address is worth reading.
        let parts = value.split(['/', '?', '&', '=', '@', ':', '#']).skip(3);
        found.extend(parts.filter(|part| !part.contains('.') && looks_random(part)));
        found.extend(url_parameters(value).filter(|(name, _)| looks_secret(name)).map(|(_, value)| value));
    }
    if is_named && !is_setting || !value.contains("://") && looks_random(value) {
        found.extend((!names_a_file(value)).then_some(value));
    }
    found.retain(|secret| {
        let is_everyday =
            is_among(&secret.to_lowercase(), EVERYDAY_VALUES) || secret.eq_ignore_ascii_case(name);
        !is_everyday && (!is_sample || looks_random(secret))
    });
    found
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    // Git passes the names of settings in GIT_CONFIG_KEY_0 and so on.
    !name.starts_with("GIT_CONFIG_KEY_")
        && words(&name).any(|word| {
            is_among(word, SECRET_WORDS) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
        })
}

/// Some word of it changes between letters and digits, or between cases, more often than a name does.
fn looks_random(value: &str) -> bool {
    words(value).any(|word| {
        let changes =
            |of: fn(&u8) -> bool| word.as_bytes().windows(2).filter(|two| of(&two[0]) != of(&two[1])).count();
        let (digits, cases) = (changes(u8::is_ascii_digit), changes(u8::is_ascii_uppercase));
        word.len() >= 8 && digits >= 3 || word.len() >= 16 && (digits >= 1 || cases * 5 >= word.len() * 2)
    })
}

fn names_a_file(value: &str) -> bool {
    Path::new(value).is_absolute() && Path::new(value).exists()
}

fn url_password(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

fn url_parameters(value: &str) -> impl Iterator<Item = (&str, &str)> {
    value.split(['?', '&', ';']).skip(1).filter_map(|parameter| parameter.split_once('='))
}
