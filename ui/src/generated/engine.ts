// Generated from the Rust types by `UMPIRE_WRITE_TYPES=1 cargo test -p umpire-desktop`.

/**
 * What an agent asks to do. Relative paths start at the workspace.
 */
export type Action = { "type": "command", command: string, cwd: string | null, } | { "type": "edit", paths: Array<string>, } | { "type": "other", name: string, };

export type AgentChoice = {
/**
 * A known name, `acp:COMMAND`, `cmd:COMMAND`, or `me` for the user.
 */
name: string,
/**
 * The agent's program, where it is not the one on the PATH.
 */
program?: string | null, model?: string | null, };

/**
 * What is known of one agent on this machine.
 */
export type AgentStatus = {
/**
 * What `--agent` takes.
 */
name: string, label: string,
/**
 * Where the program is; `None` if it is not installed.
 */
path: string | null, version: string | null, loggedIn: LoggedIn,
/**
 * What the agent does without asking, as a sentence.
 */
withoutAsking: string,
/**
 * The command that installs it or logs in, when one of those is missing.
 */
fix: string | null,
/**
 * Whether Umpire's tests run the real program, and not only a stand-in.
 */
tried: boolean,
/**
 * Umpire knows it only from the ACP registry, and never starts or chooses it unasked.
 */
fromRegistry: boolean, note: string | null, };

export type Answer = { reply: Reply,
/**
 * The field's text. Without it the field stays as it was offered.
 */
text: string | null, };

export type Approval = {
/**
 * Unique within the run, so that a late answer can never reach another request.
 */
id: number, player: string, title: string, action: Action, diffs: Array<FileDiff>,
/**
 * All that the request holds beside its command and its diffs.
 */
details: Array<RequestDetail>, judgement: RuleMatch,
/**
 * What "Always allow" saves. Empty where no safe rule exists.
 */
suggested: Array<Rule>, expiresAt: number | null, };

export type ApprovalAnswer = { "type": "always", rules: Array<Rule>, } | { "type": "once" } | { "type": "deny", reason: string | null, };

export type ApprovalMode = "ask" | "unattended" | "allowAll";

export type ApprovalOutcome = "allowedByRule" | "allowedByAllowAll" | "allowedAlways" | "allowedOnce" | "deniedByRule" | "deniedByUser" | "deniedUnattended" | "expired";

export type ArchivedPlan = { view: PlanView, drafts: Array<TaskDraft>, prd: string | null, notes: string | null, };

/**
 * Who plays, and at what.
 */
export type Assignment = { player: string, kind: TurnKind,
/**
 * An index into the checklist.
 */
item: number | null,
/**
 * The round of a repair, or the try at one turn of a match, from 1.
 */
attempt: number, };

/**
 * A tree that later turns are judged against.
 */
export type Base = { tree: TreeId,
/**
 * The file, in the run's folder, that holds what the tests said of that tree.
 */
standing: string | null,
/**
 * The user has changed its code since, so it must be tested again.
 */
isStale: boolean, };

/**
 * The test command's result before any player began.
 */
export type Baseline = { passed: boolean, timedOut: boolean,
/**
 * The project cannot run tests yet.
 */
needsSetup: boolean, failing: Array<string>, flaky: Array<string>,
/**
 * The project's own tests, where the test command is no suite.
 */
suite: string | null, };

/**
 * `after` is empty for what was removed.
 */
export type BeforeAfter = { before: string, after: string, };

export type BoardColumn = "waiting" | "running" | "needsYou" | "done";

export type BringBack = {
/**
 * The work's reference or its number. Without one, the latest.
 */
reference: string | null,
/**
 * Files and folders. Without any, all of it.
 */
paths: Array<string>,
/**
 * Where lines clash, those that were set aside win.
 */
replace: boolean, };

/**
 * The referee's decision on one turn, with its reasons. Only a [`Sheet`] makes one.
 */
export type Call = { phase: Phase, verdict: Verdict,
/**
 * One sentence.
 */
summary: string, checks: Array<Check>, fouls: Array<Finding>,
/**
 * Why the call is "not yet".
 */
shortfalls: Array<Finding>,
/**
 * Why the call is "for review".
 */
warnings: Array<Finding>,
/**
 * In a match: what would be for review, and first goes to the next red player.
 */
doubts: Array<Finding>,
/**
 * Changes to earlier tests that the user's leave covers.
 */
allowed: Array<Finding>,
/**
 * Tests that fail on the code from before the turn and pass now, new ones too.
 */
provedBy: Array<string>, evidence: CallEvidence, mutants: Mutants,
/**
 * Error paths that no test has run yet, this turn's and earlier ones.
 */
debts: Array<Finding>, untested: Array<UntestedLines>, flaky: Array<string>, failing: Array<string>,
/**
 * Tests that this turn added or extended.
 */
newTests: Array<string>,
/**
 * Absent when the tests did not run or gave no report.
 */
counts: CallCounts | null, exitCode: number | null,
/**
 * Of the run of the suite that `counts` are from. Reruns of single tests are not in it.
 */
durationMs: number,
/**
 * Of all experiments together.
 */
experimentsMs: number, };

/**
 * Test functions by outcome. Parameter rows and subtests count as one.
 */
export type CallCounts = { passed: number, failed: number, skipped: number, };

export type CallEvidence = {
/**
 * The first of its mended and new tests. [`Call::proofs`] has them all.
 */
tests: Array<Proof>, claims: Array<CheckedClaim>,
/**
 * Of a plan's task, once its work stands.
 */
criteria: Array<Criterion>, dependencies: Array<NewDependency>,
/**
 * The packages that a manifest lost.
 */
dropped: Array<NewDependency>, };

/**
 * What a finding is about. docs/calls.md describes each.
 */
export type CallRule = "test-changed" | "test-lost" | "test-skipped" | "test-added" | "test-material-changed" | "runner-changed" | "runner-shadowed" | "report-missing" | "production-changed" | "too-many-failures" | "earlier-test-broken" | "untested-code" | "hidden-change" | "tree-rewritten" | "frozen" | "git-changed" | "cannot-fail" | "equality-overridden" | "assertion-overridden" | "runner-detected" | "tests-fail" | "does-not-load" | "syntax-error" | "timed-out" | "no-change" | "no-new-test" | "new-test-passes" | "unsteady-test" | "no-tests" | "not-green-before" | "debt-open" | "check-fails" | "conflict" | "hook-refused" | "unfinished" | "code-unnoticed" | "still-used" | "placeholder" | "disputed" | "no-evidence" | "unproved-criterion" | "called-for-review" | "copied-literal" | "no-assertion" | "order-dependent" | "lint-changed" | "error-path" | "mutant-alive";

export type ChallengeOptions = { off: boolean,
/**
 * The user's choice, which challenges all work.
 */
agent?: AgentChoice | null,
/**
 * Umpire's choice, made when the run starts. It challenges tasks, and work that the referee doubts.
 */
usual?: AgentChoice | null, timeoutSeconds?: number | null, };

export type ChangeKind = "added" | "modified" | "deleted" | "renamed";

export type Check = { id: CheckId, title: string, result: CheckResult,
/**
 * What broke, or why the check could not be made and how to enable it. Empty when it held.
 */
detail: string, };

export type CheckId = "outcome" | "testsIntact" | "runnerIntact" | "allTestsRan" | "productionFrozen" | "codeTested" | "newTestFailedBefore" | "treeWhole" | "role" | "taskChecks" | "hooksAgree" | "taskDone" | "evidence" | "asked" | "suiteNoWorse" | "testsCanFail" | "fixIsGeneral" | "codeNoticed" | "nothingMissing" | "challenged" | "criteria";

export type CheckResult = "held" | "broken" | "doubted" | "notChecked";

/**
 * What became of the words in which a player names tests.
 */
export type CheckedClaim = { said: string,
/**
 * Those of its tests that pass, and can fail.
 */
proofs: Array<Proof>,
/**
 * Each of the others, and why it shows nothing.
 */
flaws: Array<[string, string]>, };

/**
 * A checklist's open items, and what it says beside them.
 */
export type Checklist = { items: Array<string>, heading: string | null, };

export type Choice = { reply: Reply, label: string, };

/**
 * What one reply says of one of its task's criteria.
 */
export type Claim = {
/**
 * Counted from 1.
 */
criterion: number,
/**
 * The tests that show it, or why none can.
 */
words: string, isUntestable: boolean, };

export type CommitId = string;

/**
 * The riskiest first.
 */
export type ConcernKind = "overruled" | "changedTest" | "dispute" | "noEvidence" | "doubt" | "unfinished" | "dependency" | "unchecked" | "missing" | "parked" | "failed";

/**
 * What any process may ask of a run.
 */
export type Control = { "type": "stop" } | { "type": "pause" } | { "type": "unpause" } | { "type": "message", text: string, images?: Array<PromptImage>, } | { "type": "answerApproval", id: number, answer: ApprovalAnswer, } | { "type": "answerQuestion", id: number, answer: Answer, } | { "type": "overrule", turn: number, } | { "type": "rewind", turn: number, force?: boolean, } | { "type": "delegate", role: Role, task: string, } | { "type": "requestRefactor" } | { "type": "waiveDebts" };

export type Criterion = { text: string, standing: CriterionStanding, proofs: Array<Proof>,
/**
 * Why it has no evidence.
 */
why: string | null,
/**
 * No test is looked for, since its task or its player says that none can show it.
 */
isUntestable: boolean, };

export type CriterionStanding = "proved" | "coveredAlready" | "noEvidence";

/**
 * One rival's new tests on an attempt's code.
 */
export type CrossTest = {
/**
 * The rival's run.
 */
rival: string, tests: RivalsTests, };

/**
 * A remedy that Umpire can carry out, or lead to.
 */
export type Cure = { "type": "saveRules", rules: Array<Rule>, } | { "type": "openRules" } | { "type": "makeRepository" } | { "type": "changeField", field: string, advice: string, };

/**
 * Ordered from lenient to strict.
 */
export type Decision = "allow" | "ask" | "deny";

export type Delegation = { role: Role, task: string,
/**
 * The Lead's turn, and the worker's last.
 */
askedIn: number, doneIn: number | null, };

/**
 * One line of the doctor's report.
 */
export type Diagnosis = {
/**
 * The check that made it, such as `login`.
 */
check: string, health: Health, message: string, remedy: string | null,
/**
 * Of a problem: what a command exits with.
 */
code: ErrorCode | null,
/**
 * A problem that `accept_unasked` would make a warning.
 */
needsConsent: boolean,
/**
 * What a window offers in place of the remedy's command.
 */
cure?: Cure, };

export type DiffLine = { kind: LineKind,
/**
 * Line numbers from 1, on the sides where the line exists.
 */
old: number | null, new: number | null,
/**
 * Without its line ending.
 */
text: string, };

export type DiffPage = { files: Array<FileDiff>,
/**
 * Whether lines were left out.
 */
cut: boolean, };

export type Effect = "allow" | "deny";

export type Entry = {
/**
 * The cursor: it grows with every entry of every run.
 */
seq: number, run: string,
/**
 * The turn that was last started, or 0 before the first.
 */
turn: number, at: number, event: RunEvent, };

export type ErrorCode = "general" | "invalidInput" | "notFound" | "dependencyNotMet" | "permissionDenied" | "alreadyExists" | "invalidState" | "fileSystem" | "parse" | "needsPerson" | "interrupted";

/**
 * What a run's standing turns have shown.
 */
export type Evidence = {
/**
 * A task's acceptance criteria, or a match's items.
 */
criteria: Array<Criterion>,
/**
 * The mended and new tests that no criterion claims.
 */
tests: Array<Proof>, mutantsKilled: number, mutantsAlive: Array<Finding>,
/**
 * Such as "challenged by Codex, 1 fault found and mended".
 */
challenge: string | null, dependencies: Array<NewDependency>, };

/**
 * What the journal gained, across all runs.
 */
export type FeedBatch = { entries: Array<Entry>,
/**
 * The runs whose state changed.
 */
changed: Array<string>,
/**
 * Their rows in a list, if the batch comes from `Changes`.
 */
runs: Array<RunSummary>, };

/**
 * Text that the user may edit before choosing.
 */
export type Field = { label: string, text: string, multiline: boolean, };

export type FileChange = { path: string,
/**
 * Set for a rename.
 */
oldPath: string | null, kind: ChangeKind, added: number, removed: number, binary: boolean, };

export type FileDiff = { tooLarge: boolean, hunks: Array<Hunk>, path: string,
/**
 * Set for a rename.
 */
oldPath: string | null, kind: ChangeKind, added: number, removed: number, binary: boolean, };

export type FinalCheck = { command: string,
/**
 * Absent until the command has run on the tree as it is now.
 */
passed: boolean | null,
/**
 * Such as "passes", or "finds nothing new".
 */
words: string, output: string, };

/**
 * One thing that the referee saw, and where.
 */
export type Finding = { rule: CallRule, message: string,
/**
 * Relative to the repository's root, with forward slashes.
 */
file: string | null,
/**
 * Counted from 1, in the file as the turn left it, or as it was if the turn removed the line.
 */
line: number | null, test: string | null,
/**
 * For a changed test or setting: its lines on both sides of the turn.
 */
change?: BeforeAfter, };

/**
 * How a file that was set aside goes with what is there now.
 */
export type Fit = "clean" | "present" | "replaces" | "clashes";

export type Head = {
/**
 * `None` before the first commit.
 */
commit: CommitId | null,
/**
 * `None` when detached.
 */
branch: string | null, };

export type Health = "fine" | "warning" | "problem";

export type HermesPlugin = { status: PluginStatus, consent: string, };

export type Hunk = {
/**
 * `@@ -1,2 +1,3 @@`
 */
header: string, lines: Array<DiffLine>, };

/**
 * A way back that the user has asked for.
 */
export type Intervention = { "type": "rewind", turn: number, force: boolean, } | { "type": "overrule", turn: number, };

export type Item = { title: string, closed: boolean, skipped: boolean, };

export type ItemAction = "approve" | "takeBack" | "sendBack" | "revert";

export type ItemAnswer = { run: string, words: string, };

export type ItemState = "open" | "lapsed" | "approved";

/**
 * One command of a line, one path of an edit, or one piece of syntax that no rule can cover.
 */
export type JudgedPart = { text: string, decision: Decision, rule: Rule | null, };

/**
 * How a turn's work became the base for the next.
 */
export type Keeping = "provisional" | "final";

export type Landing = "merge" | "squash";

export type LeftOut = "untracked" | "secret" | "large" | "tangled" | "inSubmodule";

export type LineKind = "context" | "added" | "removed";

export type ListChange = { length: number,
/**
 * Those that are new or differ, each with its index.
 */
items: Array<[number, unknown]>, };

/**
 * Whether an agent is logged in, as far as it tells without a call to a model.
 */
export type LoggedIn = "yes" | "no" | "unknown";

/**
 * What to show before a loop starts.
 */
export type LoopPreview = { testCommand: string | null,
/**
 * Every other command that Umpire itself will run: set-up, lint, types and the tasks' own.
 */
commands: Array<string>,
/**
 * Those that came with a cloned plan. Their tasks are parked until the user confirms them.
 */
unconfirmed: Array<string>,
/**
 * Rules that would let an unattended agent edit and check its work, and are not saved yet.
 */
starterRules: Array<Rule>, };

/**
 * What an attempt is ranked by, in the order that counts.
 */
export type Measure = { run: string, result: RunResult,
/**
 * How its run ended.
 */
message: string,
/**
 * For each rival whose work stands and has new tests.
 */
rivals: Array<CrossTest>, mutantsKilled: number, mutantsAlive: number,
/**
 * Added and removed lines outside the tests.
 */
lines: number, usage: TurnUsage, challengeUsage: TurnUsage | null,
/**
 * The attempt has changed since, so its mutants and its lines are not known.
 */
isOutdated: boolean, };

/**
 * The workspace's branch has moved on, and is being merged into the worktree.
 */
export type Merging = { branch: string,
/**
 * `None` when the branch has gained nothing, and only the worktree's own commits need testing.
 */
commit: CommitId | null,
/**
 * Both sides' commits together, with markers in the files of `conflicts`.
 */
joined: TreeId,
/**
 * That and the other side alone as checkpoints, which also hold the worktree's untracked files.
 */
tree: TreeId, theirs: TreeId, conflicts: Array<string>, afterTurn: number, };

/**
 * Why a turn was given up, other than a stop.
 */
export type Mishap = "agentFailed" | "outOfTime" | "capReached";

export type ModuleCounts = { module: string,
/**
 * Includes tasks that cannot be read, so that a broken plan is never at 100%.
 */
total: number, pending: number, inProgress: number, completed: number, failed: number, completionPercentage: number, };

/**
 * What came of making the changed lines wrong, one at a time.
 */
export type Mutants = { killed: number,
/**
 * Those that every test passed, the most telling first.
 */
alive: Array<Finding>,
/**
 * Those that the budget cut, or that did not compile.
 */
notChecked: number,
/**
 * The time that trying them took.
 */
ms: number, };

/**
 * A package that a manifest gained.
 */
export type NewDependency = { name: string, file: string,
/**
 * The manifest's line for it.
 */
line: string,
/**
 * Why the player says that it is needed.
 */
reason: string | null, };

/**
 * A task given as fields.
 */
export type NewTask = { id: string, module: string, description: string, priority: number, estimatedMinutes: number, criteria: Array<string>, dependencies: Array<string>, testPattern?: string, verify?: string, changesTests: Array<string>, kind?: TaskKind, };

/**
 * The `notify` command gets this as JSON, so its fields are a promise.
 */
export type News = { event: NewsKind, needsYou: boolean,
/**
 * A sentence of Umpire's own, which holds nobody else's words.
 */
headline: string,
/**
 * The request, the question or the reason.
 */
message: string,
/**
 * The run to open, and the title of the run that tells of it.
 */
run: string, title: string, task: string | null, workspace: string,
/**
 * Of an ending.
 */
result: RunResult | null, at: string, };

export type NewsKind = "approval" | "question" | "taskParked" | "taskFailed" | "ended";

export type Opening = { project: Project | null, projects: Array<Project>, runs: Array<RunSummary>, rules: Array<SavedRule>,
/**
 * Why the folder that the command line named is not the project.
 */
problem: UmpireError | null, };

/**
 * How a run ended, and what the user can do next.
 */
export type Outcome = { result: RunResult, message: string, nextStep: string | null,
/**
 * Set when an error ended the run.
 */
error: ErrorCode | null, };

/**
 * Which part of a run's journal to read. The page is always in the order of writing.
 */
export type PageRequest = { turn?: number,
/**
 * With `after`, the page starts there. Without it, the page ends at `before` or at the newest entry.
 */
after?: number, before?: number, limit?: number, };

export type PairWork = { items: Array<string>,
/**
 * With no items, Player One first breaks this into a checklist. With items, it is their background.
 */
task: string | null,
/**
 * What the checklist says beside its items, such as the language to use.
 */
heading?: string | null, one: AgentChoice, two: AgentChoice, refactor: boolean, };

export type Phase = "setup" | "red" | "green" | "refactor" | "pin" | "repair";

export type Place = {
/**
 * Where the players work: the workspace, or the run's worktree.
 */
folder: string,
/**
 * The branch that the run made for itself.
 */
branch: string | null,
/**
 * Where the workspace was at the start. Format 1 did not record it.
 */
origin: Head | null, };

export type PlanAction = "clarify" | "approveRequirements" | "breakDown" | "approveDrafts" | "implement" | "startLoop" | "resumeLoop" | "pauseLoop" | "unpauseLoop" | "stopLoop" | "moveOn" | "deliver" | "reopen" | "addTask" | "archive" | "rebuildIndex";

/**
 * What is happening now. It changes with every turn, and stays small.
 */
export type PlanActivity = {
/**
 * The plan's latest loop, and its latest interview or breakdown.
 */
loopRun: RunSummary | null, planningRun: RunSummary | null, jobs: number, running: Array<RunningTask>, };

export type PlanArchive = {
/**
 * The folder's name under `archive/`.
 */
name: string, title: string | null, archivedAt: string | null, };

export type PlanPhase = "clarify" | "breakdown" | "implement" | "deliver" | "complete";

export type PlanProblem = { kind: PlanProblemKind, tasks: Array<string>,
/**
 * Relative to the workspace.
 */
file?: string, line?: number, message: string, };

export type PlanProblemKind = "brokenFile" | "missingFile" | "unknownDependency" | "cycle";

export type PlanView = {
/**
 * What `stamp` gave just before this was read.
 */
stamp: string,
/**
 * Absent when no plan is under way.
 */
phase: PlanPhase | null, title: string | null, hasPrd: boolean, overall: TaskCounts, modules: Array<ModuleCounts>,
/**
 * The most urgent first.
 */
cards: Array<TaskCard>, problems: Array<PlanProblem>,
/**
 * The sum of the estimates of the tasks still to do.
 */
minutesLeft: number,
/**
 * The most useful first.
 */
actions: Array<PlanAction>,
/**
 * Why the last loop ended short of its goal, until a task changes.
 */
loopEnding: string | null,
/**
 * The loop that a retry should resume, since it ended for want of one.
 */
loopForRetry: string | null, takenBack: Array<TakenBack>,
/**
 * What the user must know, and accept, before the plan is archived.
 */
archiveWarnings: Array<string>, };

/**
 * The loop: it hands each ready task to a run of its own.
 */
export type PlanWork = {
/**
 * The repairer, Player One or the Lead.
 */
agent: AgentChoice,
/**
 * Player Two. With one, tasks that are test-first are played as ping-pong.
 */
two?: AgentChoice | null, team?: Team | null,
/**
 * How many tasks run at once. Above one, each has its own worktree.
 */
jobs?: number | null,
/**
 * How many tasks to start at most. Without it, five more than the plan has.
 */
maxTasks?: number | null, };

/**
 * A conversation that writes the requirements or drafts the tasks, and changes no code.
 */
export type PlanningWork = {
/**
 * Clarify or breakdown.
 */
phase: PlanPhase, wishes: string, agent: AgentChoice,
/**
 * The requirements or the drafts that the agent starts from. Its revision is saved against them.
 */
opened: Array<string>, };

/**
 * A seat in a run, and the agent that has it.
 */
export type Player = { name: string, agent: AgentChoice,
/**
 * The agent's name as people say it.
 */
label: string,
/**
 * Whether it remembers earlier turns.
 */
hasMemory: boolean, conversation: string | null,
/**
 * Whether that conversation already holds the task.
 */
briefed: boolean, };

/**
 * Whether the user's Hermes has the approvals plugin.
 */
export type PluginStatus = "missing" | "outdated" | "installed";

export type Project = { id: number, root: string,
/**
 * The folder's name. In a list, with enough of its path to tell it from the others.
 */
name: string, openedAt: number,
/**
 * No folder is at `root`.
 */
isMissing: boolean, };

/**
 * What the new-run form starts from.
 */
export type ProjectFacts = { testCommand: string | null, isRepository: boolean, hasUncommittedEdits: boolean,
/**
 * The worktree set-up command of `umpire.toml`, to be shown before it runs.
 */
setupCommand: string | null,
/**
 * Why `umpire.toml` cannot be read.
 */
problem: string | null, };

/**
 * An image that goes with a prompt.
 */
export type PromptImage = { mediaType: string, base64: string, };

/**
 * One test, or one command.
 */
export type Proof = { test: string,
/**
 * The test's assertions, as its source has them.
 */
assertions: Array<string>, kind: ProofKind, };

export type ProofKind = "failedBefore" | "passedBefore" | "challengers";

/**
 * A change to one file. `old` and `new` are the whole file or the part that changes, as the agent gave them.
 */
export type ProposedEdit = { path: string, old: string | null, new: string, };

export type Question = { id: number, topic: Topic, title: string, detail: string,
/**
 * The first is the one to offer as the default.
 */
choices: Array<Choice>, field: Field | null, };

/**
 * One agent's run in a race.
 */
export type RaceAttempt = { run: string,
/**
 * Such as "Attempt 2 (Claude Code, opus)".
 */
name: string, };

export type RaceState = {
/**
 * In the order of the agents.
 */
attempts: Array<RaceAttempt>,
/**
 * The best first. Empty until all have ended.
 */
ranking: Array<Measure>,
/**
 * One sentence on why the first won.
 */
why: string | null,
/**
 * The run of the attempt that the user prefers.
 */
pick: string | null,
/**
 * The run of the attempt that is on the user's branch.
 */
landed: string | null,
/**
 * An attempt has changed since they were ranked, and they can be ranked again.
 */
isOutdated: boolean, };

export type RaceWork = { task: string,
/**
 * Two to four. One agent may come twice.
 */
agents: Array<AgentChoice>, allowTestChanges: boolean, };

export type RepairWork = { task: string,
/**
 * In a team, the Lead.
 */
agent: AgentChoice, team?: Team | null, commit: boolean, allowTestChanges: boolean, };

export type Reply = "yes" | "no" | "overrule" | "skip" | "stop";

/**
 * One argument of a request, such as the code to run or the address to fetch.
 */
export type RequestDetail = { name: string, text: string, };

export type ReturningFile = { path: string, fit: Fit,
/**
 * From the file as it is now. Absent where nothing changes, and for a file that no checkpoint holds.
 */
diff: FileDiff | null, };

/**
 * What Revert would take out.
 */
export type Reversal = { task: string, commits: Array<TurnCommit>,
/**
 * The completed tasks that depend on it, directly or not.
 */
dependants: Array<string>,
/**
 * The tests that it mended, which fail again without it.
 */
failingAgain: Array<string>, };

export type Review = {
/**
 * Such as "7 tasks proved, 2 need you, 1 failed".
 */
headline: string, title: string,
/**
 * Turns, time and cost, each in a few words.
 */
figures: Array<string>,
/**
 * For a race: why its first attempt won, and then the table.
 */
ranking: [string, string] | null,
/**
 * The open ones first, and of those the riskiest.
 */
items: Array<ReviewItem>,
/**
 * A plan's tasks, or a run as the only one.
 */
tasks: Array<ReviewedTask>,
/**
 * Where the work is, in a sentence.
 */
place: string, branch: string | null,
/**
 * The branch that Merge brings it into.
 */
target: string | null,
/**
 * What runs in a fresh checkout of the final tree.
 */
checks: Array<FinalCheck>,
/**
 * Why it cannot be merged, or a plan finished.
 */
obstacles: Array<string>, actions: Array<ReviewAction>,
/**
 * The run whose worktree holds the work.
 */
holder: string | null, pullRequest: string | null, };

export type ReviewAction = "merge" | "squash" | "pullRequest" | "check" | "finish" | "keepBranch" | "discard";

/**
 * One thing that needs a person.
 */
export type ReviewItem = {
/**
 * `TASK:CODE`, or `RUN:CODE`.
 */
id: string, task: string, run: string | null, state: ItemState,
/**
 * What came of sending it back.
 */
answer: ItemAnswer | null, actions: Array<ItemAction>, kind: ConcernKind, title: string, detail: string,
/**
 * In the player's words.
 */
reason: string | null, file: string | null, line: number | null, test: string | null,
/**
 * Only those that matter.
 */
lines: Array<ReviewLine>, };

export type ReviewLine = { kind: LineKind, text: string, };

/**
 * A loop's run stands for its plan, and a race for its chosen attempt.
 */
export type ReviewOf = { "type": "plan", folder: string, } | { "type": "run", run: string, };

export type ReviewedTask = { id: string, title: string, standing: TaskStanding,
/**
 * Such as "4 criteria · 9 of 9 mutants killed".
 */
line: string, run: string | null, evidence: Evidence, commits: Array<TurnCommit>, files: Array<FileChange>,
/**
 * What asks for no decision: checks that were not made, known failures, changes with leave, fouls.
 */
remarks: Array<string>, canRevert: boolean, };

/**
 * A whole file, as somebody has edited it.
 */
export type Revision = {
/**
 * The file when they opened it. Empty if there was none.
 */
opened: string, text: string, };

/**
 * What one rival's new tests say of an attempt's code.
 */
export type RivalsTests = { passed: Array<string>, failed: Array<string>,
/**
 * They cannot load or run with this code, which says nothing of it.
 */
notApplying: Array<string>, };

export type Role = "research" | "coder" | "qa";

export type Rule = { effect: Effect, kind: RuleKind, pattern: string, };

export type RuleKind = "command" | "edit" | "tool";

/**
 * What the saved rules say of one request.
 */
export type RuleMatch = { decision: Decision, reason: string, parts: Array<JudgedPart>, };

/**
 * What the user may ask of a run.
 */
export type RunAction = "answer" | "message" | "pause" | "unpause" | "stop" | "refactor" | "waiveDebts" | "resume" | "giveUp" | "followUp" | "merge" | "squash" | "keep" | "discard" | "pick" | "bringBack" | "openFile" | "showParent" | "showPlan" | "newRun";

/**
 * What differs between two looks at a run, in the JSON of its state.
 */
export type RunChange = {
/**
 * Names this look, for asking what has changed since.
 */
revision: number,
/**
 * It starts from nothing.
 */
isWhole: boolean, fields: Record<string, unknown>, lists: { [key in string]: ListChange }, };

/**
 * One thing that happened in a run.
 */
export type RunEvent = { "type": "started", spec: RunSpec, title: string, players: Array<Player>, place: Place, } | { "type": "baselineTaken", base: Base, baseline: Baseline, } | { "type": "approvalModeSet", mode: ApprovalMode, acceptUnasked: boolean, } | { "type": "prepared" } | { "type": "testCommandSet", command: string, } | { "type": "knownFailuresAccepted", tests: Array<string>, } | { "type": "testChangesApproved", tests: Array<string>, } | { "type": "checklistSet", items: Array<string>, } | { "type": "itemClosed", item: number, skipped: boolean, } | { "type": "conversationOpened", player: string, id: string | null, } | { "type": "playerReplaced", player: Player, } | { "type": "turnStarted", assignment: Assignment,
/**
 * For those who tell the events without adding them up.
 */
round: number | null, agent: string, before: TreeId, head: Head, } | { "type": "replied", after: TreeId, files: Array<FileChange>, signals: Signals, usage: TurnUsage | null, } | { "type": "rewritten", after: TreeId, files: Array<FileChange>, } | { "type": "called", call: Call, standing: string | null, } | { "type": "settled", tree: TreeId, base: Base | null, commit: TurnCommit | null, isProvisional: boolean, } | { "type": "uncharged", reason: string, mishap: Mishap | null, } | { "type": "used", usage: TurnUsage, } | { "type": "workSetAside", aside: SetAside, } | { "type": "undoBegan", undoing: Undoing, } | { "type": "gitChanged", files: Array<string>, } | { "type": "leftOut", files: { [key in string]: LeftOut }, } | { "type": "held" } | { "type": "userEdited", tree: TreeId, base: Base, after: TreeId | null, files: Array<string>,
/**
 * Where the user has moved the open turn's branch.
 */
head: Head | null, } | { "type": "interventionAsked", intervention: Intervention, } | { "type": "interventionDropped" } | { "type": "overrulingBegan", turn: number, base: Base, tree: TreeId, } | { "type": "overruled", turn: number, base: Base, commit: TurnCommit | null, pardoned: Array<string>, } | { "type": "rewound", turn: number, base: Base, tree: TreeId, } | { "type": "shelved", shelf: Shelf, } | { "type": "unshelved" } | { "type": "triesGranted" } | { "type": "debtsWaived" } | { "type": "refactorRequested" } | { "type": "taskChecked", check: TaskCheck, } | { "type": "draftsChecked", count: number, problems: Array<string>, } | { "type": "sittingBegan", mostTasks: number, } | { "type": "taskStarted", task: string, run: string | null, from: CommitId | null,
/**
 * How many of the waiting messages its prompt holds.
 */
messages: number, } | { "type": "taskEnded", task: string, end: TaskEnd, sequel: Sequel, } | { "type": "loopRestarted", spec: RunSpec, } | { "type": "attemptEntered", attempt: RaceAttempt, } | { "type": "attemptsMeasured", measures: Array<Measure>, } | { "type": "rankingDropped" } | { "type": "attemptPicked", run: string | null, end: WorktreeEnd | null, } | { "type": "attemptLanded", run: string, } | { "type": "delegated", role: Role, task: string, } | { "type": "landingRequested", landing: Landing,
/**
 * No person has seen the result, so it lands only if that needs none.
 */
isAutomatic: boolean, } | { "type": "mergeBegan", merging: Merging, } | { "type": "worktreeEnded", end: WorktreeEnd, commit: CommitId | null, } | { "type": "worktreeRestored" } | { "type": "approvalAsked", approval: Approval, } | { "type": "approvalSettled", id: number, title: string, outcome: ApprovalOutcome, reason: string, } | { "type": "questionAsked", question: Question, } | { "type": "questionAnswered", id: number, answer: Answer | null, } | { "type": "userMessage", text: string, images?: Array<PromptImage>, isNote: boolean, } | { "type": "messagesOffered", count: number, } | { "type": "messagesDelivered", count: number, } | { "type": "followUp", text: string, images?: Array<PromptImage>,
/**
 * How many of the waiting messages `text` holds. Without it, all.
 */
messages: number | null, } | { "type": "pauseRequested" } | { "type": "paused", reason: string, until: number | null, } | { "type": "resumed" } | { "type": "workStopped", at: number, } | { "type": "workWentOn" } | { "type": "stalled", stalled: boolean, } | { "type": "finished", outcome: Outcome, } | { "type": "prompt", text: string, } | { "type": "text", text: string, } | { "type": "thought", text: string, } | { "type": "tool", update: ToolUpdate, } | { "type": "testsStarted", command: string, } | { "type": "testOutput", text: string, } | { "type": "notice", text: string, } | { "type": "announced", news: News, } | { "type": "unknown" };

/**
 * An action that can be taken now.
 */
export type RunOffer = { action: RunAction,
/**
 * For its button.
 */
label: string,
/**
 * For the terminal. Words in capitals are the user's to fill in.
 */
command: string | null,
/**
 * The other run that it is about: an attempt, or the parent.
 */
run: string | null, };

export type RunOptions = { approvals: ApprovalMode,
/**
 * The user's consent to go on with nobody there, although an agent may pass a deny rule unasked.
 */
acceptUnasked?: boolean,
/**
 * Commit on this new branch.
 */
branch: string | null,
/**
 * Work in a folder and on a branch of the run's own.
 */
worktree: boolean,
/**
 * Bring a worktree's result into the workspace's branch once the run has passed.
 */
land: Landing | null,
/**
 * Tests that fail before the run may go on failing.
 */
acceptKnown: boolean,
/**
 * Only these may, by id, by name or by file.
 */
knownFailures?: Array<string>,
/**
 * Earlier tests that a player may change or delete.
 */
changesTests: Array<string>, testTimeoutSeconds: number | null, maxCostUsd: number | null, maxMinutes: number | null,
/**
 * End the run when the same diff fails in the same way three times.
 */
stopOnRepeat: boolean,
/**
 * Takes over from an agent that has reached its usage limit.
 */
fallback: AgentChoice | null, challenge?: ChallengeOptions,
/**
 * Set by a plan's loop on the run of each task.
 */
task?: TaskTerms | null, };

export type RunResult = "passed" | "review" | "notVerified" | "notAccepted" | "needsPerson" | "stopped" | "failed";

/**
 * What a run is to do, where, and within which limits.
 */
export type RunSpec = { workspace: string, work: Work,
/**
 * Without one, that of `umpire.toml`. A match then looks one up, while a repair is not verified.
 */
testCommand: string | null,
/**
 * Repair: the rounds in all. Ping-pong: the tries at one turn.
 */
rounds: number, options?: RunOptions, };

/**
 * A run as its events tell it.
 */
export type RunState = { id: string, title: string, spec: RunSpec, status: RunStatus, outcome: Outcome | null, startedAt: number, updatedAt: number,
/**
 * The time at work until `updated_at`, without pauses, stops and waits for the user.
 */
workedMs: number,
/**
 * Whether that time has been running since.
 */
isWorking: boolean, prepared: boolean, worktreeEnd: WorktreeEnd | null,
/**
 * The commit with which its worktree's work came onto the user's branch.
 */
landed: CommitId | null, players: Array<Player>, turns: Array<Turn>,
/**
 * The tree when the run began, the last accepted state, and the tree as Umpire last left it.
 */
startTree: TreeId | null, base: Base | null, tree: TreeId | null, setAside: Array<SetAside>, shelf: Shelf | null,
/**
 * It has ended because of a change of the user's, with all its work in place.
 */
isHeld: boolean, race?: RaceState, situation: Situation, situationWords: string,
/**
 * The way on, in words that name the window's controls. `Outcome::next_step` names commands.
 */
advice: string | null, actions: Array<RunOffer>,
/**
 * In a race: what can be done with each attempt.
 */
attemptActions: Array<RunOffer>,
/**
 * Where the players work: the workspace, or the run's worktree.
 */
folder: string,
/**
 * The branch that the run made for itself.
 */
branch: string | null,
/**
 * Where the workspace was at the start. Format 1 did not record it.
 */
origin: Head | null, baseline: Baseline | null,
/**
 * What waits for the next turn.
 */
messages: Array<string>, followUps: Array<string>,
/**
 * Earlier tests that the user lets a player change.
 */
changesTests: Array<string>,
/**
 * Accepted work that no commit has.
 */
leftOut: { [key in string]: LeftOut },
/**
 * The number of turns that had been played at the last follow-up, grant of tries, and answer about a turn.
 */
followedUpAt: number, triesGrantedAt: number, answeredAt: number, items: Array<Item>, refactorRequested: boolean,
/**
 * The number of turns that had been played at the last waiver, and when the test command was last set.
 */
debtsWaivedAt: number, testCommandSetAt: number, delegations: Array<Delegation>, merging: Merging | null,
/**
 * A landing that was asked for after the start.
 */
landing: Landing | null,
/**
 * The user asked for it, knowing the run's result.
 */
isLandingConfirmed: boolean, approvals: Array<Approval>, question: Question | null,
/**
 * The highest id given to an approval or a question.
 */
lastRequest: number, pauseRequested: boolean, pausedBecause: string | null, pausedUntil: number | null, stalled: boolean,
/**
 * The rewinds and overrulings that are on record, and not finished.
 */
interventions: Array<Intervention>,
/**
 * The tests that may go on failing.
 */
knownFailures: Array<string>,
/**
 * Why the work so far needs a person.
 */
reviews: Array<Finding>, evidence: Evidence,
/**
 * The same change has failed in the same way three times.
 */
stuck: boolean,
/**
 * The challenger's share of what the run has used. Absent if none has played.
 */
challengeUsage: TurnUsage | null,
/**
 * Its tries at its plan's tasks.
 */
tasks: Array<TaskAttempt>, };

export type RunStatus = "running" | "paused" | "needsYou" | "finished" | "interrupted";

export type RunSummary = { id: string, project: number,
/**
 * The run that started this one, such as a plan's loop.
 */
parent: string | null,
/**
 * `repair`, `team`, `pair`, `race`, `plan` or `planning`.
 */
kind: string, title: string, status: RunStatus, situation: Situation, situationWords: string,
/**
 * Its worktree has landed, or was given up.
 */
isSettled: boolean, outcome: Outcome | null, turns: number, startedAt: number, updatedAt: number, };

export type RunningTask = { task: string, run: RunSummary,
/**
 * Such as "Repair · round 2 of 5".
 */
line: string, };

export type Saved = { "type": "written" } | { "type": "merged" } | { "type": "conflict",
/**
 * Both versions, with markers around each overlap.
 */
both: string,
/**
 * What the next try is saved against. `None` if the file is gone.
 */
current: string | null,
/**
 * Where the edit is kept, from the workspace.
 */
kept: string, };

export type SavedRule = { id: number, createdAt: number, effect: Effect, kind: RuleKind, pattern: string, };

/**
 * Words that a search found in one turn, with the text around them.
 */
export type SearchHit = { run: string, turn: number, place: SearchPlace, before: string, found: string, after: string, };

/**
 * The part of a turn in which a search found its words.
 */
export type SearchPlace = "transcript" | "call" | "toolOutput" | "testOutput";

/**
 * What the end of one task means for its loop.
 */
export type Sequel = {
/**
 * Every other task would meet the same, so none starts.
 */
closes: Outcome | null,
/**
 * The task gets a new run at once.
 */
startsAfresh: boolean,
/**
 * No player read its prompt, so the messages in that wait again.
 */
isUnheard: boolean, };

/**
 * Work that was taken out of the tree and can be brought back.
 */
export type SetAside = {
/**
 * `RUN/NUMBER`, under `refs/umpire/` if the repository has it too.
 */
reference: string, reason: string, before: TreeId, after: TreeId, files: Array<string>,
/**
 * Where the files lie, if no checkpoint holds them. The two trees are then empty.
 */
folder: string | null, };

/**
 * A task's work that was taken out of the user's folder, and comes back if its run goes on.
 */
export type Shelf = { with: TreeId, without: TreeId, };

/**
 * Requests that a player put in its reply. They can make a call less certain, and never more.
 */
export type Signals = { behaviour: string | null, unfinished: boolean,
/**
 * In a repair: the words in which the player says that work is left.
 */
leftUndone: string | null,
/**
 * Why it keeps what it was asked to undo.
 */
reason: string | null, refactor: string | null, dispute: string | null, changesTests: Array<string>, testCommand: string | null, checklist: Array<string>,
/**
 * For a plan's later tasks.
 */
learned: Array<string>,
/**
 * Each new dependency, and why it is needed.
 */
dependencies: Array<string>,
/**
 * In a plan's task: the tests that show each criterion.
 */
claims: Array<Claim>,
/**
 * A challenger found nothing.
 */
concedes: boolean,
/**
 * The end of a worker's reply, which is all that the Lead gets.
 */
summary: string | null, };

/**
 * A run's state, as people are told it.
 */
export type Situation = "running" | "paused" | "needsYou" | "rewinding" | "overruling" | "interrupted" | "passed" | "overruled" | "review" | "notVerified" | "notAccepted" | "needsPerson" | "stopped" | "failed";

/**
 * How far a turn has come. A resumed run goes on from here, so no step is paid for twice.
 */
export type Stage = "playing" | "testing" | "called" | "settled";

export type TakenBack = { task: string,
/**
 * Where the edited text is kept, from the workspace.
 */
kept: string | null, };

export type Task = { id: string, module: string,
/**
 * The lowest number goes first.
 */
priority: number, status: TaskStatus, description: string, acceptanceCriteria: Array<string>, estimatedMinutes?: number, dependencies: Array<string>, parallelGroup?: number,
/**
 * By kind of test, such as `unit` or `e2e`.
 */
testRequirements?: { [key in string]: TestRequirement },
/**
 * A command that shows this task to be done.
 */
verify?: string,
/**
 * Earlier tests that this task may change or delete.
 */
changesTests?: Array<string>, kind?: TaskKind, notes?: string, startedAt?: string, completedAt?: string, failedAt?: string, };

export type TaskAction = "answer" | "resume" | "retry" | "stop" | "markDone" | "reopen" | "edit" | "addNote" | "remove";

/**
 * One try at a task.
 */
export type TaskAttempt = { task: string,
/**
 * Absent when the task was parked before a run began.
 */
run: string | null,
/**
 * The commit that the branch was on.
 */
from: CommitId | null, startedAt: number, endedAt: number | null, end: TaskEnd | null, };

export type TaskCard = { id: string, module: string, title: string, status: TaskStatus, state: TaskState,
/**
 * The most useful first.
 */
actions: Array<TaskAction>, column: BoardColumn, dependencies: Array<string>,
/**
 * The line under the title, such as "needs cart.model" or "6 new tests · 11 min".
 */
line: string,
/**
 * The latest run at this task.
 */
run: string | null, };

/**
 * What a task's verify command, lint and types say of the working tree.
 */
export type TaskCheck = { holds: boolean, summary: string,
/**
 * For the player.
 */
text: string, };

export type TaskCounts = {
/**
 * Includes tasks that cannot be read, so that a broken plan is never at 100%.
 */
total: number, pending: number, inProgress: number, completed: number, failed: number, completionPercentage: number, };

export type TaskDetails = { card: TaskCard,
/**
 * Absent when the file cannot be read.
 */
task: Task | null,
/**
 * The whole file.
 */
text: string,
/**
 * The whole file, with an edit that a loop took back.
 */
takenBack: string | null, notes: string | null,
/**
 * Oldest first.
 */
attempts: Array<TaskAttempt>, };

export type TaskDraft = {
/**
 * The file's name, such as `cart.total.md`.
 */
name: string, text: string,
/**
 * Absent when the text cannot be parsed.
 */
task: Task | null,
/**
 * Why the draft cannot be approved.
 */
problems: Array<string>, };

export type TaskEnd = { result: TaskResult,
/**
 * The evidence in a few words, or what went wrong.
 */
summary: string, newTests: Array<string>, commit: CommitId | null,
/**
 * The challenger's share of that.
 */
challengeUsage: TurnUsage | null, inputTokens: number | null, outputTokens: number | null, costUsd: number | null, };

/**
 * Work that is not test-first.
 */
export type TaskKind = "scaffold" | "docs" | "upgrade";

export type TaskResult = "verified" | "review" | "failed" | "parked";

export type TaskStanding = "proved" | "accepted" | "approved" | "needsYou" | "failed" | "reverted" | "running" | "notStarted";

/**
 * What a task's file, its runs and their processes say together.
 */
export type TaskState = "waiting" | "ready" | "started" | "running" | "asking" | "stopped" | "crashed" | "parked" | "failed" | "broken" | "done";

export type TaskStatus = "pending" | "in_progress" | "completed" | "failed";

/**
 * What a plan's task adds to the rules of its run.
 */
export type TaskTerms = { id: string,
/**
 * Where the plan is, which is not the run's folder when that is a worktree.
 */
planWorkspace: string,
/**
 * Its description and its criteria.
 */
asks: string, criteria: Array<string>,
/**
 * Must exit 0.
 */
verify: string | null,
/**
 * The scripts that `verify` runs, which no player may change.
 */
scripts: Array<string>,
/**
 * Lint and type checks, which must get no worse.
 */
checks: Array<string>, requiresNewTest: boolean, runnerUpgrade: boolean,
/**
 * It has a `kind` or a `verify`, so a suite that could not pass before need not pass after.
 */
standsAlone: boolean,
/**
 * It has a `kind`, so no test is asked for as its evidence.
 */
isUntestable: boolean,
/**
 * Its criteria go to review without a question.
 */
isDocs: boolean,
/**
 * The task is completed, and this run answers its review. The task does not follow it.
 */
isSentBack: boolean, };

export type Team = { research: AgentChoice, coder: AgentChoice, qa: AgentChoice, };

export type TestRequirement = { required: boolean, pattern?: string, };

/**
 * The end of a file that may be vast.
 */
export type TextTail = { path: string, text: string,
/**
 * Whether the file holds more before this.
 */
cut: boolean, };

/**
 * What a tool call does.
 */
export type ToolKind = "read" | "edit" | "command" | "search" | "fetch" | "subagent" | "other";

/**
 * How far a tool call has come.
 */
export type ToolStatus = "running" | "done" | "failed" | "ended";

/**
 * News of one tool call. Every update carries the call's current state, except for `edits` and
 * `output`, which hold only what is new. Every call ends with a status other than `Running`.
 */
export type ToolUpdate = { id: string,
/**
 * The call that started the subagent which makes this one.
 */
parent: string | null, kind: ToolKind, title: string, status: ToolStatus, command: string | null,
/**
 * When not empty, replaces the call's earlier edits.
 */
edits: Array<ProposedEdit>,
/**
 * The call only deletes files.
 */
deletes?: boolean,
/**
 * To be appended to the call's earlier output.
 */
output: string | null, };

export type Topic = "knownFailures" | "checklist" | "testCommand" | "testChanges" | "dispute" | "outOfTries" | "expiredApproval" | "yourTurn" | "interview" | "commands" | "commit" | "yourChange";

export type TreeId = string;

export type TreeUsage = {
/**
 * 100 is one whole core.
 */
cpuPercent: number, memoryBytes: number, processes: number, };

/**
 * One prompt to one player, or one move of Umpire's, and what came of it.
 */
export type Turn = { number: number,
/**
 * Of a round or a mend: its number within the whole run.
 */
round: number,
/**
 * What can be done with it. Only `Umpire::state` fills this in.
 */
actions: Array<TurnAction>, agent: string, stage: Stage, startedAt: number, endedAt: number | null,
/**
 * The last accepted state, and the commit that the branch was on, when the turn began.
 */
base: Base, head: Head, before: TreeId, after: TreeId | null,
/**
 * What stayed of the turn's work when it was settled. Only that work parts it from `before`.
 */
left: TreeId | null, files: Array<FileChange>,
/**
 * Git's hooks and configuration that the player changed.
 */
gitFiles: Array<string>, signals: Signals, usage: TurnUsage | null, call: Call | null,
/**
 * The file that holds what the tests said of `after`.
 */
standing: string | null, keeping: Keeping | null, commit: TurnCommit | null,
/**
 * Why this turn uses up no round.
 */
uncharged: string | null, mishap: Mishap | null, approvalExpired: boolean,
/**
 * Requests that were denied only because nobody could be asked.
 */
unanswered: Array<string>,
/**
 * The Lead gave work to the team, so the tests wait until that is done.
 */
handedOff: boolean, overruled: boolean,
/**
 * The failures that the user let through by overruling.
 */
pardoned: Array<string>,
/**
 * The run was rewound to before this turn.
 */
rewound: boolean, player: string, kind: TurnKind,
/**
 * An index into the checklist.
 */
item: number | null,
/**
 * The round of a repair, or the try at one turn of a match, from 1.
 */
attempt: number, };

/**
 * What the user may ask of a turn.
 */
export type TurnAction = "overrule" | "rewind";

export type TurnCommit = { id: CommitId, subject: string, };

export type TurnKind = "repair" | "strengthen" | "closing" | "breakdown" | "clarify" | "draft" | "setup" | "red" | "green" | "refactor" | "pin" | "research" | "code" | "qa" | "merge" | "challenge" | "mend" | "withdrawal" | "conclusion";

/**
 * What one turn used. A figure that the agent does not report is `None`.
 */
export type TurnUsage = { inputTokens: number | null, outputTokens: number | null, costUsd: number | null, };

export type UmpireError = { code: ErrorCode, message: string, nextStep: string | null, };

/**
 * A change to the files that is under way.
 */
export type Undoing = { from: TreeId, to: TreeId,
/**
 * Where the branch was, and where it goes.
 */
branch: [Head, Head] | null,
/**
 * What to record once it is made.
 */
then: RunEvent, };

/**
 * Added lines of one file that no test ran.
 */
export type UntestedLines = { file: string, lines: Array<number>, };

export type Verdict = "accepted" | "review" | "notYet" | "foul";

export type Work = { "type": "repair" } & RepairWork | { "type": "pair" } & PairWork | { "type": "race" } & RaceWork | { "type": "plan" } & PlanWork | { "type": "planning" } & PlanningWork;

/**
 * Each removes the worktree's folder. Only `Keep` leaves its branch.
 */
export type WorktreeEnd = "merge" | "squash" | "keep" | "discard";

export interface Commands {
  installed_agents: { takes: null; gives: Array<AgentStatus> };
  survey_agents: { takes: null; gives: Array<AgentStatus> };
  added_agents: { takes: null; gives: { [key in string]: string } };
  add_agent: { takes: { name: string; command: string }; gives: null };
  replace_agent: { takes: { name: string; command: string }; gives: null };
  remove_agent: { takes: { name: string }; gives: boolean };
  search_path: { takes: null; gives: string };
  hermes_plugin_status: { takes: null; gives: HermesPlugin };
  set_hermes_plugin: { takes: { installed: boolean }; gives: null };
  opening: { takes: { reloaded: boolean }; gives: Opening };
  runs_in_progress: { takes: null; gives: number };
  ready: { takes: null; gives: null };
  minimise: { takes: null; gives: null };
  close: { takes: null; gives: null };
  quit: { takes: null; gives: null };
  pick_folder: { takes: null; gives: string | null };
  pick_checklist: { takes: null; gives: Checklist | null };
  typed_items: { takes: { text: string }; gives: Checklist };
  open_link: { takes: { address: string }; gives: null };
  plan_stamp: { takes: { project: number; folder: string }; gives: string };
  plan_view: { takes: { folder: string }; gives: PlanView };
  plan_activity: { takes: { folder: string }; gives: PlanActivity };
  clarify: { takes: { folder: string; text: string; agent: AgentChoice }; gives: string };
  prd: { takes: { folder: string }; gives: string | null };
  save_prd: { takes: { folder: string; revision: Revision }; gives: Saved };
  approve_prd: { takes: { folder: string }; gives: null };
  break_down: { takes: { folder: string; text: string; agent: AgentChoice }; gives: string };
  drafts: { takes: { folder: string }; gives: Array<TaskDraft> };
  save_draft: { takes: { folder: string; name: string; revision: Revision }; gives: Saved };
  remove_draft: { takes: { folder: string; name: string }; gives: null };
  restore_draft: { takes: { folder: string; name: string }; gives: null };
  approve_drafts: { takes: { folder: string; seen: Array<string> }; gives: null };
  rebuild_index: { takes: { folder: string }; gives: null };
  implement_plan: { takes: { folder: string }; gives: null };
  task: { takes: { folder: string; id: string }; gives: TaskDetails };
  create_task: { takes: { folder: string; task: NewTask }; gives: null };
  save_task: { takes: { folder: string; id: string; revision: Revision }; gives: Saved };
  remove_task: { takes: { folder: string; id: string }; gives: null };
  restore_task: { takes: { folder: string; id: string }; gives: null };
  mark_task_done: { takes: { folder: string; id: string }; gives: null };
  reopen_task: { takes: { folder: string; id: string }; gives: null };
  dismiss_taken_back: { takes: { folder: string; id: string }; gives: null };
  retry_task: { takes: { folder: string; id: string; hint: string | null }; gives: null };
  plan_notes: { takes: { folder: string }; gives: string | null };
  add_note: { takes: { folder: string; id: string | null; text: string }; gives: null };
  loop_preview: { takes: { folder: string }; gives: LoopPreview };
  confirm_commands: { takes: { folder: string; commands: Array<string> }; gives: null };
  move_on: { takes: { folder: string }; gives: null };
  archive_plan: { takes: { folder: string; accepted: Array<string> }; gives: null };
  archives: { takes: { folder: string }; gives: Array<PlanArchive> };
  archived_plan: { takes: { folder: string; name: string }; gives: ArchivedPlan };
  archived_task: { takes: { folder: string; name: string; id: string }; gives: TaskDetails };
  open_project: { takes: { path: string }; gives: Project };
  set_project_listed: { takes: { project: number; listed: boolean }; gives: null };
  make_repository: { takes: { folder: string }; gives: null };
  projects: { takes: null; gives: Array<Project> };
  project_facts: { takes: { folder: string }; gives: ProjectFacts };
  rules: { takes: { project: number }; gives: Array<SavedRule> };
  save_rule: { takes: { project: number; rule: Rule }; gives: SavedRule };
  replace_rule: { takes: { project: number; old: number; rule: Rule }; gives: null };
  remove_rule: { takes: { project: number; rule: number }; gives: null };
  explain: { takes: { project: number; command: string }; gives: RuleMatch };
  answered_requests: { takes: { project: number }; gives: Array<Entry> };
  review: { takes: { of: ReviewOf }; gives: Review };
  review_diff: { takes: { of: ReviewOf; most_lines: number | null }; gives: DiffPage };
  approve: { takes: { of: ReviewOf; id: string }; gives: null };
  take_back: { takes: { of: ReviewOf; id: string }; gives: null };
  send_back: { takes: { of: ReviewOf; id: string; comment: string }; gives: string | null };
  reversal: { takes: { of: ReviewOf; id: string }; gives: Reversal };
  revert: { takes: { of: ReviewOf; id: string; dependants: boolean }; gives: null };
  unconfirmed_checks: { takes: { of: ReviewOf }; gives: Array<string> };
  confirm_checks: { takes: { of: ReviewOf; commands: Array<string> }; gives: null };
  check_review: { takes: { of: ReviewOf }; gives: null };
  merge: { takes: { of: ReviewOf; landing: Landing }; gives: null };
  give_up_worktree: { takes: { of: ReviewOf; end: WorktreeEnd }; gives: null };
  pull_request: { takes: { of: ReviewOf; title: string; preface: string }; gives: string };
  finish_plan: { takes: { of: ReviewOf }; gives: null };
  export_review: { takes: { of: ReviewOf }; gives: string };
  start_run: { takes: { spec: RunSpec }; gives: string };
  doctor: { takes: { spec: RunSpec; full: boolean }; gives: Array<Diagnosis> };
  consent_needed: { takes: { run: string }; gives: Array<Diagnosis> };
  practice: { takes: null; gives: string };
  resume: { takes: { run: string; consents: boolean }; gives: string };
  follow_up: { takes: { run: string; text: string; images: Array<PromptImage> }; gives: string };
  message: { takes: { run: string; text: string; images: Array<PromptImage> }; gives: null };
  control: { takes: { run: string; control: Control }; gives: null };
  preview_bring_back: { takes: { run: string; request: BringBack }; gives: Array<ReturningFile> };
  bring_back: { takes: { run: string; request: BringBack }; gives: Array<string> };
  end_worktree: { takes: { run: string; end: WorktreeEnd }; gives: null };
  pick: { takes: { run: string; attempt: string; landing: Landing | null }; gives: null };
  runs: { takes: { project: number }; gives: Array<RunSummary> };
  needs_you: { takes: null; gives: Array<RunSummary> };
  run_summary: { takes: { run: string }; gives: RunSummary };
  run_state: { takes: { run: string }; gives: RunState };
  run_change: { takes: { run: string; since: number | null }; gives: RunChange };
  page: { takes: { run: string; request: PageRequest }; gives: Array<Entry> };
  subagents: { takes: { run: string }; gives: Array<Entry> };
  search: { takes: { project: number; run: string | null; text: string }; gives: Array<SearchHit> };
  diff: { takes: { run: string; turn: number | null; most_lines: number | null }; gives: DiffPage };
  judged_diff: { takes: { run: string; turn: number }; gives: DiffPage };
  prompt: { takes: { run: string; turn: number }; gives: string };
  test_output: { takes: { run: string; turn: number }; gives: TextTail };
  log: { takes: { run: string }; gives: TextTail };
  open_log: { takes: { run: string }; gives: null };
  open_file: { takes: { run: string; path: string }; gives: null };
  usage: { takes: { run: string }; gives: TreeUsage };
}

export interface Events {
  feed: FeedBatch;
  closing: number;
  open: string;
}
