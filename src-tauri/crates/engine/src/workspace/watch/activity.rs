//! What a player was doing at any time of its turn, going by the tool calls that it reported. No I/O.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use umpire_agents::ToolKind;

use super::stamp::Period;
use crate::model::Millis;

/// A request that takes longer waits for a person, and the calls behind it wait too.
const QUICK_ANSWER: Millis = 1000;
/// A call can be reported after it has begun. That matters for a file that it names, and for a command
/// that sweeps through files at once. Other programs take longer to start.
const LATE_FOR_ITS_FILE: Millis = 500;
pub(super) const LATE_FOR_A_SWEEP: Millis = 150;
/// An edit that was announced may still be made by a player whose turn has died.
const LAST_EDIT: Millis = 2000;

/// Git's commands that can discard uncommitted work, and the others that change the index.
pub(super) const DISCARDING: [&str; 6] = ["clean", "checkout", "restore", "reset", "stash", "switch"];
pub(super) const STAGING: [&str; 4] = ["add", "rm", "mv", "commit"];

pub(super) fn runs_git(command: &str, verbs: &[&str]) -> bool {
    let has_verb = |part: &str| {
        part.split_whitespace().skip_while(|word| !word.ends_with("git")).any(|word| verbs.contains(&word))
    };
    command.split([';', '&', '|', '\n']).any(has_verb)
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Deed {
    pub kind: ToolKind,
    pub command: Option<String>,
    /// From the working tree's root, or absolute if they lie outside it.
    pub paths: BTreeSet<String>,
}

/// Whether the player made a change to what all worktrees share. Git does not say.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Blame {
    No,
    Maybe,
    Yes,
}

impl Blame {
    /// Beside a worktree the user, hooks and other jobs use git too, so an unknown command proves nothing.
    pub fn of(deeds: &[Deed], is_in_worktree: bool, does_it: impl Fn(&str) -> bool) -> Self {
        let blame = |deed: &Deed| match &deed.command {
            Some(command) if !does_it(command) => Self::No,
            None if is_in_worktree && !deed.is_limited() => Self::Maybe,
            _ => Self::Yes,
        };
        deeds.iter().map(blame).max().unwrap_or(Self::No)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Sighting {
    /// It may have begun as early as `from`.
    Call {
        id: String,
        parent: Option<String>,
        deed: Deed,
        is_over: bool,
        from: Millis,
        at: Millis,
    },
    /// Requests are numbered in their order, from 0.
    Asked {
        deed: Deed,
        at: Millis,
    },
    Answered {
        request: usize,
        is_allowed: bool,
        at: Millis,
    },
    Ended {
        at: Millis,
        by_crash: bool,
    },
}

#[derive(Default)]
struct Call {
    /// `None` for one that was allowed, and has not been reported.
    id: Option<String>,
    parent: Option<String>,
    deed: Deed,
    /// `None` while it waits for its permission.
    from: Option<Millis>,
    to: Option<Millis>,
    was_asked: bool,
    has_reported_children: bool,
}

struct Request {
    deed: Deed,
    /// The call that it is taken to be about.
    call: Option<usize>,
    asked_at: Millis,
    answered_at: Option<Millis>,
}

pub(super) struct Activity {
    calls: Vec<Call>,
    requests: Vec<Request>,
    /// The earliest start of a call that is reported only once it is over.
    idle_since: Millis,
}

impl Activity {
    /// A player that `reports` nothing counts as one command that lasts the whole turn.
    pub fn new(start: Millis, reports: bool) -> Self {
        let whole_turn = (!reports).then(|| Call { from: Some(start), ..Call::default() });
        Self { calls: Vec::from_iter(whole_turn), requests: Vec::new(), idle_since: start }
    }

    pub fn request_count(&self) -> usize {
        self.requests.len()
    }

    /// Returns whether that was news.
    pub fn take(&mut self, sighting: Sighting) -> bool {
        match sighting {
            Sighting::Call { id, parent, deed, is_over, from, at } => {
                let known =
                    self.calls.iter().rposition(|call| call.to.is_none() && call.id.as_ref() == Some(&id));
                let from = if is_over { self.idle_since.min(from) } else { from };
                let index = known.unwrap_or_else(|| self.begin(id, parent, from));
                let is_news = self.calls[index].deed.absorb(deed) || known.is_none() || is_over;
                if is_over {
                    self.end(index, at);
                }
                return is_news;
            }
            Sighting::Asked { deed, at } => self.hold(deed, at),
            Sighting::Answered { request, is_allowed, at } => self.release(request, is_allowed, at),
            Sighting::Ended { at, by_crash } => {
                for call in self.calls.iter_mut().filter(|call| call.to.is_none()) {
                    call.to = Some(at + if by_crash && call.deed.is_limited() { LAST_EDIT } else { 0 });
                }
            }
        }
        true
    }

    fn begin(&mut self, id: String, parent: Option<String>, from: Millis) -> usize {
        for call in self.calls.iter_mut().filter(|call| parent.is_some() && call.id == parent) {
            call.has_reported_children = true;
        }
        self.calls.push(Call { id: Some(id), parent, from: Some(from), ..Call::default() });
        self.calls.len() - 1
    }

    fn end(&mut self, index: usize, at: Millis) {
        self.calls[index].to = Some(at);
        for unreported in self.calls.iter_mut().filter(|call| call.id.is_none() && call.was_asked) {
            unreported.to.get_or_insert(at);
        }
        if self.calls[index].writes() {
            self.idle_since = at;
        }
    }

    fn hold(&mut self, deed: Deed, at: Millis) {
        let is_open =
            |call: &Call| call.to.is_none() && call.from.is_some() && !call.was_asked && call.writes();
        let same = self.calls.iter().position(|call| is_open(call) && call.deed.is(&deed));
        if let Some(call) = same.map(|index| &mut self.calls[index]) {
            (call.from, call.was_asked) = (None, true);
        }
        let call = same.or_else(|| self.calls.iter().rposition(is_open));
        self.requests.push(Request { deed, call, asked_at: at, answered_at: None });
    }

    fn release(&mut self, request: usize, is_allowed: bool, at: Millis) {
        let Some(request) = self.requests.get_mut(request) else { return };
        (request.answered_at, self.idle_since) = (Some(at), at);
        if !is_allowed {
            return;
        }
        match request.call.map(|index| &mut self.calls[index]).filter(|call| call.to.is_none()) {
            Some(call) => {
                call.from.get_or_insert(at);
                call.deed.paths.extend(request.deed.paths.clone());
            }
            None => self.calls.push(Call {
                deed: request.deed.clone(),
                from: Some(at),
                was_asked: true,
                ..Call::default()
            }),
        }
    }

    /// Whether a change to `path` in that period is the player's.
    pub fn covers(&self, path: &str, period: &Period) -> bool {
        self.covering(path, period).next().is_some()
    }

    /// What can have made that change.
    pub fn deeds_behind(&self, path: &str, period: &Period) -> Vec<Deed> {
        self.covering(path, period).map(|call| call.deed.clone()).collect()
    }

    fn covering(&self, path: &str, period: &Period) -> impl Iterator<Item = &Call> {
        let is_covering = move |(index, call): &(usize, &Call)| {
            let Some(mut from) = call.from.filter(|_| call.reaches(path)) else { return false };
            let mut to = call.to.unwrap_or(Millis::MAX);
            from -= match () {
                () if call.was_asked => 0,
                () if call.deed.is_limited() || call.deed.names(path) => LATE_FOR_ITS_FILE,
                () if call.deed.sweeps() => LATE_FOR_A_SWEEP,
                () => 0,
            };
            if call.deed.names(path) && call.deed.goes_on_in_the_background() {
                to = Millis::MAX;
            }
            let shared = from.max(*period.start())..=to.min(*period.end());
            !shared.is_empty() && !self.was_queued(*index, &shared)
        };
        self.calls.iter().enumerate().filter(is_covering).map(|(_, call)| call)
    }

    /// Agents announce several calls at once, and make none of them while the first waits for the user.
    fn was_queued(&self, index: usize, period: &Period) -> bool {
        let call = &self.calls[index];
        self.requests.iter().any(|request| {
            let answered = request.answered_at.unwrap_or(Millis::MAX);
            request.call.is_some_and(|first| first <= index && self.calls[first].parent == call.parent)
                && call.to.is_none_or(|to| to >= answered || request.answered_at.is_none())
                && request.asked_at + QUICK_ANSWER <= *period.start()
                && *period.end() < answered
        })
    }

    /// Whether a command of the player's may be writing to any file now.
    pub fn is_busy(&self, now: Millis) -> bool {
        self.covers("", &(now..=now))
    }

    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.calls.iter().filter(|call| call.from.is_some()).filter_map(|call| call.deed.command.as_deref())
    }
}

impl Call {
    fn writes(&self) -> bool {
        let only_reads = matches!(self.deed.kind, ToolKind::Read | ToolKind::Search | ToolKind::Fetch);
        !self.has_reported_children && (self.deed.command.is_some() || !only_reads)
    }

    fn reaches(&self, path: &str) -> bool {
        let is_within = |edited: &String| {
            path.strip_prefix(edited).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.writes() && (!self.deed.is_limited() || self.deed.paths.iter().any(is_within))
    }
}

impl Deed {
    /// Returns whether it has learnt anything.
    fn absorb(&mut self, later: Self) -> bool {
        let known = self.clone();
        (self.kind, self.command) = (later.kind, later.command.or(self.command.take()));
        self.paths.extend(later.paths);
        *self != known
    }

    fn is(&self, other: &Self) -> bool {
        self.command.is_some() && self.command == other.command || !self.paths.is_disjoint(&other.paths)
    }

    fn is_limited(&self) -> bool {
        self.kind == ToolKind::Edit && !self.paths.is_empty()
    }

    fn names(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().filter(|name| !name.is_empty());
        self.command.as_ref().zip(name).is_some_and(|(command, name)| command.contains(name))
    }

    fn sweeps(&self) -> bool {
        let Some(command) = &self.command else { return true };
        let is_quick = |word: &str| {
            ["rm", "mv", "cp", "find", "sh", "bash", "make", "for"].contains(&word)
                || word.starts_with("./")
                || word.contains('*')
        };
        command.split_whitespace().any(is_quick)
            || runs_git(command, &DISCARDING)
            || runs_git(command, &STAGING)
            || runs_git(command, &["config", "apply"])
    }

    fn goes_on_in_the_background(&self) -> bool {
        let joined = ["&&", ">&", "&>"];
        self.command.iter().any(|command| {
            joined.iter().fold(command.clone(), |rest, sign| rest.replace(sign, "")).contains('&')
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(text: &str) -> Deed {
        Deed { kind: ToolKind::Command, command: Some(text.into()), ..Deed::default() }
    }

    fn edit(path: &str) -> Deed {
        Deed { kind: ToolKind::Edit, paths: [path.into()].into(), ..Deed::default() }
    }

    fn of_kind(kind: ToolKind) -> Deed {
        Deed { kind, ..Deed::default() }
    }

    /// An id such as `a/b` is call `b` of subagent `a`.
    fn call(id: &str, deed: Deed, is_over: bool, at: Millis) -> Sighting {
        let parent = id.split_once('/').map(|(parent, _)| parent.into());
        Sighting::Call { id: id.into(), parent, deed, is_over, from: at, at }
    }

    fn span(id: &str, deed: Deed, from: Millis, to: Millis) -> [Sighting; 2] {
        [call(id, deed.clone(), false, from), call(id, deed, true, to)]
    }

    fn answered(is_allowed: bool, at: Millis) -> Sighting {
        Sighting::Answered { request: 0, is_allowed, at }
    }

    /// The whole seconds at which a change to `path` is the player's.
    fn players_seconds(path: &str, sightings: impl IntoIterator<Item = Sighting>) -> Vec<Millis> {
        let mut activity = Activity::new(0, true);
        for sighting in sightings.into_iter().chain([Sighting::Ended { at: 9500, by_crash: false }]) {
            activity.take(sighting);
        }
        (0..10).filter(|second| activity.covers(path, &(second * 1000..=second * 1000))).collect()
    }

    #[test]
    fn a_command_covers_every_file_and_an_edit_its_own() {
        let turn = [
            span("a", command("make"), 500, 2500),
            span("b", edit("src"), 3600, 4500),
            span("c", of_kind(ToolKind::Read), 5500, 7500),
        ];
        assert_eq!(players_seconds("TODO.md", turn.concat()), [1, 2]);
        assert_eq!(players_seconds("src/a.ts", turn.concat()), [1, 2, 4]);
        assert_eq!(players_seconds("src.ts", turn.concat()), [1, 2]);
    }

    #[test]
    fn a_change_just_before_a_report_is_the_players_only_if_the_call_can_have_made_it_by_then() {
        for (text, expected) in
            [("npm test", &[][..]), ("sed -i s/a/b/ src/x.js", &[1]), ("git checkout .", &[1])]
        {
            assert_eq!(players_seconds("src/x.js", span("a", command(text), 1050, 1100)), expected, "{text}");
        }
    }

    #[test]
    fn nothing_runs_while_the_user_is_asked() {
        let turn = |is_allowed| {
            [
                call("a", command("make"), false, 500),
                call("b", command("ls"), false, 500),
                Sighting::Asked { deed: command("make"), at: 600 },
                answered(is_allowed, 5500),
                call("a", command("make"), true, 6500),
                call("b", command("ls"), true, 7500),
            ]
        };
        assert_eq!(players_seconds("mine", turn(true)), [1, 6, 7]);
        assert_eq!(
            players_seconds(
                "mine",
                turn(false)[..5]
                    .iter()
                    .filter(|seen| !matches!(seen, Sighting::Call { id, .. } if id == "b"))
                    .cloned()
            ),
            [0; 0]
        );
    }

    #[test]
    fn a_call_that_ends_during_a_request_was_not_waiting() {
        let [start, end] = span("b", command("build"), 500, 3500);
        let turn = [
            call("a", edit("x"), false, 400),
            start,
            Sighting::Asked { deed: edit("x"), at: 600 },
            end,
            answered(true, 5500),
        ];
        assert_eq!(players_seconds("built", turn), [1, 2, 3]);
    }

    #[test]
    fn a_call_that_is_reported_late_began_at_its_permission_or_after_the_last() {
        let asked = [
            Sighting::Asked { deed: command("make"), at: 500 },
            answered(true, 2500),
            call("a", command("make"), true, 4500),
        ];
        assert_eq!(players_seconds("x", asked.clone()), [3, 4]);
        assert_eq!(
            players_seconds("x", asked.into_iter().chain([call("b", command("ls"), true, 6500)])),
            [3, 4, 5, 6]
        );
    }

    #[test]
    fn a_subagent_counts_as_a_command_unless_it_reports_its_own_calls() {
        let [start, end] = span("a", of_kind(ToolKind::Subagent), 500, 4500);
        assert_eq!(players_seconds("x", [start.clone(), end.clone()]), [1, 2, 3, 4]);
        assert_eq!(
            players_seconds("x", [&[start][..], &span("a/b", command("ls"), 1500, 2500), &[end]].concat()),
            [2]
        );
    }

    #[test]
    fn a_command_in_the_background_goes_on_covering_the_files_that_it_names() {
        let turn = |text| span("a", command(text), 7600, 7700);
        assert_eq!(players_seconds("src/gen.js", turn("(sleep 1; touch src/gen.js) &")), [8, 9]);
        assert_eq!(players_seconds("TODO.md", turn("(sleep 1; touch src/gen.js) &")), [0; 0]);
        assert_eq!(players_seconds("src/gen.js", turn("cd src && cat gen.js 2>&1")), [0; 0]);
    }
}
