//! The release manifest, and downloads that are checked against it.

use std::time::Duration;

use semver::Version;
use serde::Deserialize;
use serde::de::Error as _;
use ureq::http::Uri;

use super::{failed, sha256};
use crate::output::Failure;

const MAX_MANIFEST_BYTES: u64 = 4 << 20;
const MAX_PROGRAM_BYTES: u64 = 512 << 20;

#[derive(Deserialize)]
struct Manifest {
    releases: Vec<Release>,
}

#[derive(Deserialize)]
pub struct Release {
    #[serde(deserialize_with = "version")]
    pub version: Version,
    pub files: Vec<Download>,
}

#[derive(Deserialize)]
pub struct Download {
    /// Such as `linux-x86_64`.
    pub platform: String,
    /// The program's name, without `.exe`.
    pub name: String,
    /// Whole, or relative to the manifest's folder.
    url: String,
    sha256: String,
}

fn version<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Version, D::Error> {
    Version::parse(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}

pub struct Source<'a> {
    address: &'a str,
}

impl<'a> Source<'a> {
    /// The manifest vouches for the downloads, so it must itself arrive unaltered.
    pub fn new(address: &'a str) -> Result<Self, Failure> {
        if address.starts_with("https://") || is_loopback(address) {
            return Ok(Self { address });
        }
        Err(Failure::invalid_input(format!(
            "The release manifest's address must begin with https://, unlike {address}."
        )))
    }

    /// The given release, or else the newest that is no pre-release.
    pub fn release(&self, version: Option<&Version>) -> Result<Release, Failure> {
        let manifest: Manifest = serde_json::from_slice(&get(self.address, MAX_MANIFEST_BYTES, 15)?)
            .map_err(|error| failed(format!("{} is not a release manifest: {error}.", self.address)))?;
        let fits =
            |release: &Release| version.map_or(release.version.pre.is_empty(), |v| *v == release.version);
        let newest = manifest.releases.into_iter().filter(fits).max_by(|a, b| a.version.cmp(&b.version));
        let name = version.map(|version| format!(" {version}")).unwrap_or_default();
        newest.ok_or_else(|| failed(format!("{} lists no release{name}.", self.address)))
    }

    pub fn download(&self, file: &Download) -> Result<Vec<u8>, Failure> {
        let url = match self.address.rsplit_once('/') {
            Some((folder, _)) if !file.url.contains("://") => format!("{folder}/{}", file.url),
            _ => file.url.clone(),
        };
        let bytes = get(&url, MAX_PROGRAM_BYTES, 1800)?;
        if !sha256(&bytes).eq_ignore_ascii_case(&file.sha256) {
            return Err(failed(format!(
                "{url} does not have the SHA-256 that the manifest gives. Nothing was replaced."
            )));
        }
        Ok(bytes)
    }
}

fn is_loopback(url: &str) -> bool {
    url.parse::<Uri>().is_ok_and(|uri| matches!(uri.host(), Some("127.0.0.1" | "[::1]" | "localhost")))
}

fn get(url: &str, limit: u64, seconds: u64) -> Result<Vec<u8>, Failure> {
    let config = ureq::Agent::config_builder().timeout_global(Some(Duration::from_secs(seconds)));
    let config = if is_loopback(url) { config.proxy(None).max_redirects(0) } else { config.https_only(true) };
    let response = config.build().new_agent().get(url).call();
    let bytes =
        response.and_then(|response| response.into_body().into_with_config().limit(limit).read_to_vec());
    bytes.map_err(|error| failed(format!("Cannot fetch {url}: {error}.")))
}

#[cfg(test)]
mod tests {
    use super::Source;

    #[test]
    fn a_manifest_needs_https_unless_it_is_on_this_machine() {
        for address in ["https://releases.example/m.json", "http://127.0.0.1:8/m.json", "http://[::1]/m.json"]
        {
            assert!(Source::new(address).is_ok(), "{address}");
        }
        for address in ["http://releases.example/m.json", "http://127.0.0.1.example/m.json", "m.json"] {
            assert!(Source::new(address).is_err(), "{address}");
        }
    }
}
