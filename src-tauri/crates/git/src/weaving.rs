//! Carries a change from one tree over to another that someone else has changed meanwhile.

use std::collections::HashMap;

use crate::{
    DIFF_FILE_LIMIT, Repo, Result, TreeId,
    changes::{Blob, Change},
    command::text,
    trees::name_clashes,
    weave::{Winner, single_changes, weave},
};

#[derive(Debug, Clone)]
pub struct Woven {
    pub tree: TreeId,
    /// Files in which the two changes could not be told apart, so that the winner's lines stayed.
    pub tangled: Vec<String>,
}

impl Repo {
    /// `tree`, with the change from `from` to `to`. It never holds conflict markers.
    pub async fn weave(&self, tree: &TreeId, from: &TreeId, to: &TreeId, winner: Winner) -> Result<Woven> {
        if tree == from || tree == to || from == to {
            return Ok(Woven { tree: if tree == from { to } else { tree }.clone(), tangled: Vec::new() });
        }
        let (current, incoming) = tokio::try_join!(self.raw_changes(from, tree), self.raw_changes(from, to))?;
        let (changes, tangled) = self.weave_changes(current, incoming, winner).await?;
        Ok(Woven { tree: self.with_changes(tree, &changes).await?, tangled })
    }

    /// Both lists start from one tree. The result starts from where `current` ends.
    pub(crate) async fn weave_changes(
        &self,
        current: Vec<Change>,
        incoming: Vec<Change>,
        winner: Winner,
    ) -> Result<(Vec<Change>, Vec<String>)> {
        let clashes = name_clashes(&current, &incoming);
        let current: HashMap<_, _> = current.into_iter().map(|change| (change.path, change.new)).collect();
        let (mut changes, mut tangled) = (Vec::new(), Vec::new());
        for change in incoming {
            let old = current.get(&change.path).unwrap_or(&change.old).clone();
            let (new, is_tangled) = match () {
                () if clashes.contains(&change.path) => (winner.pick(&old, &change.new), true),
                () if old == change.old || old == change.new => (change.new, false),
                () => self.weave_file(&old, &change, winner).await?,
            };
            tangled.extend(is_tangled.then(|| text(&change.path)));
            changes.extend((old != new).then_some(Change { path: change.path, old, new }));
        }
        Ok((changes, tangled))
    }

    async fn weave_file(
        &self,
        current: &Option<Blob>,
        incoming: &Change,
        winner: Winner,
    ) -> Result<(Option<Blob>, bool)> {
        let whole = Ok((winner.pick(current, &incoming.new), true));
        let (Some(now), Some(common)) = (current, &incoming.old) else { return whole };
        if incoming.new.is_none() && winner == Winner::Incoming {
            return whole;
        }
        let Some([ours, base, theirs]) = self.texts([current, &incoming.old, &incoming.new]).await? else {
            return whole;
        };
        let woven = weave(&ours, &base, &theirs, winner);
        if incoming.new.is_none() && woven.bytes.is_empty() {
            return Ok((None, false));
        }
        let mode = incoming.new.as_ref().filter(|new| new.mode != common.mode).unwrap_or(now).mode.clone();
        Ok((Some(Blob { mode, id: self.store_bytes(woven.bytes).await? }), woven.is_tangled))
    }

    /// One tree for each run of lines in which `path` differs: `from`, with only that run as in `to`.
    /// `None` unless the file is text on both sides and has at most `most` such runs.
    pub async fn single_changes(
        &self,
        from: &TreeId,
        to: &TreeId,
        path: &str,
        most: usize,
    ) -> Result<Option<Vec<TreeId>>> {
        let changes = self.raw_changes(from, to).await?;
        let Some(change) = changes.into_iter().find(|change| change.path == path.as_bytes()) else {
            return Ok(None);
        };
        let (Some(old), Some(_), Some([before, after])) =
            (&change.old, &change.new, self.texts([&change.old, &change.new]).await?)
        else {
            return Ok(None);
        };
        let Some(versions) = single_changes(&before, &after, most) else { return Ok(None) };
        let mut trees = Vec::new();
        for version in versions {
            let new = Some(Blob { mode: old.mode.clone(), id: self.store_bytes(version).await? });
            trees.push(self.with_changes(from, &[Change { new, ..change.clone() }]).await?);
        }
        Ok(Some(trees))
    }

    /// An absent file is empty. `None` if any has no lines to go by.
    async fn texts<const N: usize>(&self, blobs: [&Option<Blob>; N]) -> Result<Option<[Vec<u8>; N]>> {
        let ids = blobs.map(|blob| blob.as_ref().map(|blob| blob.id.clone()).unwrap_or_default());
        if !blobs.into_iter().flatten().all(Blob::is_file)
            || self.object_sizes(ids.clone()).await?.iter().any(|size| *size > DIFF_FILE_LIMIT)
        {
            return Ok(None);
        }
        let texts: Vec<_> =
            self.read_objects("blob", ids).await?.into_iter().map(Option::unwrap_or_default).collect();
        Ok(texts.try_into().ok().filter(|texts: &[Vec<u8>; N]| !texts.iter().any(|text| text.contains(&0))))
    }
}

impl Winner {
    fn pick(self, current: &Option<Blob>, incoming: &Option<Blob>) -> Option<Blob> {
        if self == Self::Current { current } else { incoming }.clone()
    }
}
