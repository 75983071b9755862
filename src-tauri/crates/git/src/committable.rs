//! The part of a change that may enter the repository: the player's lines, and nothing private.

use std::collections::{BTreeMap, HashMap, HashSet};

use umpire_process::Secrets;

use umpire_lock_files::is_lock_file;

use crate::{
    Repo, Result, TreeId, Winner,
    changes::{Blob, Change},
    command::text,
};

/// A larger new file is left out of commits.
pub const NEW_FILE_LIMIT: usize = 10 << 20;
/// No key file is larger.
const KEY_FILE_LIMIT: usize = 256 << 10;
/// Shorter text is alike by chance.
const SHORTEST_LINE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, ts_rs::TS)]
#[serde(rename_all = "camelCase")]
pub enum LeftOut {
    /// It was there before the change, and no commit has it.
    Untracked,
    Secret,
    Large,
    /// The change cannot be parted from uncommitted lines that were there before it.
    Tangled,
    InSubmodule,
}

#[derive(Debug, Clone)]
pub struct Committable {
    pub tree: TreeId,
    pub left_out: BTreeMap<String, LeftOut>,
}

impl Repo {
    /// The committed tree `onto`, with what may be committed of the change from `before` to `after`.
    pub async fn committable(&self, onto: &TreeId, before: &TreeId, after: &TreeId) -> Result<Committable> {
        let (incoming, uncommitted) =
            tokio::try_join!(self.raw_changes(before, after), self.raw_changes(before, onto))?;
        let untracked = uncommitted.iter().filter(|change| change.new.is_none());
        let untracked: HashSet<_> = untracked.map(|change| text(&change.path)).collect();
        let (mut changes, tangled) =
            self.weave_changes(uncommitted.clone(), incoming.clone(), Winner::Incoming).await?;

        let added: Vec<_> = changes.iter().filter(|change| change.old.is_none()).collect();
        let ignored = self.ignored_among(added.iter().map(|change| change.path.as_slice()).collect()).await?;
        let mut left_out = self.unfit_among(&added, &incoming, &uncommitted).await?;
        // A run of the tests may have made an untracked lock file, so it is nobody's own.
        for path in tangled.into_iter().filter(|path| !(untracked.contains(path) && is_lock_file(path))) {
            let why = if untracked.contains(&path) { LeftOut::Untracked } else { LeftOut::Tangled };
            left_out.insert(path, why);
        }
        left_out.retain(|path, _| !ignored.contains(path.as_bytes()));
        changes
            .retain(|change| !ignored.contains(&change.path) && !left_out.contains_key(&text(&change.path)));
        let is_whole = onto == before && changes.len() == incoming.len();
        let tree = if is_whole { after.clone() } else { self.with_changes(onto, &changes).await? };
        Ok(Committable { tree, left_out })
    }

    /// `uncommitted` leads from the user's files to the committed ones.
    async fn unfit_among(
        &self,
        added: &[&Change],
        all: &[Change],
        uncommitted: &[Change],
    ) -> Result<BTreeMap<String, LeftOut>> {
        if added.is_empty() {
            return Ok(BTreeMap::new());
        }
        let id = |blob: &Option<Blob>| blob.as_ref().map(|blob| blob.id.clone()).unwrap_or_default();
        let why_private =
            |source: &Change| if source.new.is_none() { LeftOut::Untracked } else { LeftOut::Tangled };
        let private: HashMap<_, _> =
            uncommitted.iter().map(|change| (id(&change.old), why_private(change))).collect();
        let gone: HashMap<_, _> = all
            .iter()
            .filter(|change| change.new.is_none())
            .map(|change| (&change.path, id(&change.old)))
            .collect();
        // A file that was moved and then changed is known by the user's lines in it.
        let moved: Vec<_> = uncommitted.iter().filter(|change| gone.contains_key(&change.path)).collect();
        let sides = self
            .short_texts(moved.iter().flat_map(|change| [id(&change.old), id(&change.new)]).collect())
            .await?;
        let users_lines: Vec<_> =
            sides.chunks(2).map(|pair| &lines(&pair[0].1) - &lines(&pair[1].1)).collect();

        let (secrets, gone): (_, HashSet<_>) =
            (Secrets::from_env().watching(&self.workspace()), gone.into_values().collect());
        let texts = self.short_texts(added.iter().map(|change| id(&change.new)).collect()).await?;
        let judged = added.iter().zip(&texts).filter_map(|(change, (size, content))| {
            let (path, id, own) = (text(&change.path), id(&change.new), lines(content));
            let source = moved
                .iter()
                .zip(&users_lines)
                .find(|(_, users)| users.intersection(&own).count() * 2 > users.len());
            let why = match private
                .get(&id)
                .filter(|_| *size >= SHORTEST_LINE)
                .copied()
                .or(source.map(|(source, _)| why_private(source)))
            {
                Some(why) => why,
                // It is as public as it was.
                None if gone.contains(&id) => return None,
                None if *size > NEW_FILE_LIMIT => LeftOut::Large,
                None if looks_secret(&path, content) || secrets.mask(content) != *content => LeftOut::Secret,
                None => return None,
            };
            Some((path, why))
        });
        Ok(judged.collect())
    }

    /// Each object's size and, unless it is long, its text.
    async fn short_texts(&self, ids: Vec<String>) -> Result<Vec<(usize, String)>> {
        let sizes = self.object_sizes(ids.clone()).await?;
        let short = ids
            .into_iter()
            .zip(&sizes)
            .map(|(id, size)| if *size <= KEY_FILE_LIMIT { id } else { String::new() });
        let contents = self.read_objects("blob", short.collect::<Vec<_>>()).await?;
        Ok(sizes
            .into_iter()
            .zip(contents)
            .map(|(size, content)| (size, text(&content.unwrap_or_default())))
            .collect())
    }
}

fn lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE).collect()
}

fn looks_secret(path: &str, content: &str) -> bool {
    const NAMES: [&str; 7] =
        [".netrc", "_netrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd", ".dev.vars"];
    const KEY_STORES: [&str; 7] = ["p12", "pfx", "jks", "keystore", "kdbx", "ppk", "tfstate"];
    const SETTINGS: [&str; 8] = ["", "json", "yml", "yaml", "toml", "ini", "txt", "cfg"];
    const SAMPLES: [&str; 6] = ["example", "sample", "template", "dist", "defaults", "schema"];
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_sample = name.split(['.', '-', '_']).any(|word| SAMPLES.contains(&word));
    let by_name = ending == "env"
        || name.starts_with(".env.")
        || NAMES.contains(&name.as_str())
        || KEY_STORES.contains(&ending)
        || SETTINGS.contains(&ending)
            && ["credentials", "secrets", "secret"].contains(&stem.trim_start_matches('.'))
        || stem.starts_with("client_secret") && ending == "json"
        || [".npmrc", ".yarnrc.yml"].contains(&name.as_str())
            && content.lines().any(|line| line.to_lowercase().contains("authtoken") && !line.contains('$'));
    // Code that only names the header holds no key.
    let opens_key = |line: &str| {
        let value = line.trim_start_matches(['\u{feff}', ' ']).trim_start_matches("\"private_key\":");
        let is_data = value.starts_with("-----") || ending == "json";
        is_data
            && value.trim_start_matches([' ', '"']).starts_with("-----BEGIN ")
            && value.contains("PRIVATE KEY")
    };
    by_name && !is_sample || content.lines().any(opens_key)
}

#[cfg(test)]
mod tests {
    use super::looks_secret;

    #[test]
    fn secrets_are_told_from_samples_and_from_code_about_them() {
        let header = "-----BEGIN OPENSSH PRIVATE KEY-----";
        let account = format!("{{\n  \"private_key\": \"{header}\\nAAAA\"\n}}");
        for (path, content, is_secret) in [
            ("api/.ENV", "", true),
            (".env.production", "", true),
            ("prod.env", "", true),
            ("config/Credentials.json", "", true),
            ("deploy", &format!("\u{feff}{header}\r\nAAAA\r\n"), true),
            ("account.json", &account, true),
            (".npmrc", "//host/:_authToken=abc", true),
            (".npmrc", "//host/:_authToken=${TOKEN}", false),
            (".env.example", "KEY=", false),
            ("src/env.ts", "", false),
            ("secrets.py", "", false),
            ("ca.pem", "-----BEGIN CERTIFICATE-----", false),
            ("scan.py", &format!("HEADERS = [\n    \"{header}\",\n]"), false),
        ] {
            assert_eq!(looks_secret(path, content), is_secret, "{path}");
        }
    }
}
