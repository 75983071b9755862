use umpire_rules::Decision::{Allow, Ask, Deny};
use umpire_rules::MAX_COMMAND_BYTES;

use crate::{allow, assert_all, deny};

#[test]
fn deny_wins_over_any_allow() {
    let rules = [allow("git *"), allow("git push"), allow("git status; git push"), deny("git push *")];
    assert_all(&rules, Deny, &["git push", "git status; git push", "git push origin main"]);
    assert_all(&rules, Allow, &["git status", "git commit -m 'git push'", "git stash push"]);
}

#[test]
fn a_denied_command_is_found_wherever_it_stands() {
    assert_all(
        &[deny("git push *")],
        Deny,
        &[
            "echo $(git push)",
            "echo \"`git push`\"",
            "cat <(git push)",
            "X=$(git push) make",
            "echo ${X:-$(git push)}",
            "cat <<E\n$(git push)\nE",
            "cat <<E\n`git push`\nE",
            "cat <<E && git push\nx\nE",
            "make > $(git push)",
            "if true; then git push; fi",
            "for x in 1; do git push; done",
            "f() { git push; }",
            "make &\n(git push)",
            "git >/dev/null push",
            "git push > log",
            "make\n\\git push",
            "git push 'open",
            "git pu\\\nsh",
        ],
    );
}

#[test]
fn a_denied_command_is_found_behind_wrappers_paths_and_prefixes() {
    assert_all(
        &[deny("git push *")],
        Deny,
        &[
            "CI=1 git push",
            "/usr/bin/git push",
            "GIT.EXE push",
            "g'i't \"push\"",
            "$'git' push",
            "env -i A=1 git push",
            "sudo -u me nice -n 5 git push",
            "timeout 5 git push",
            "time git push",
            "command git push",
            "exec git push",
            "echo main | xargs git push origin",
            "find . -exec git push \\;",
            "git -C src --no-pager push",
        ],
    );
}

#[test]
fn a_denied_command_is_found_in_text_handed_to_a_shell() {
    assert_all(
        &[deny("git push *")],
        Deny,
        &[
            "bash -lc 'make; git push'",
            "sudo sh -c 'git push'",
            "bash -o pipefail -c \"git push $R\"",
            "eval git push",
            "eval 'make && git push'",
            "env -S 'git push'",
            "echo 'git push' | sh",
            "bash <<'E'\ngit push\nE",
            "powershell -Command \"if ($true) { git push }\"",
            "cmd /c \"make & git push\"",
            "cmd /c git push %R%",
        ],
    );
}

#[test]
fn a_mention_of_a_denied_command_is_not_denied() {
    assert_all(
        &[deny("git push *"), deny("rm *")],
        Ask,
        &[
            "echo git push",
            "grep -r 'rm -rf' .",
            "git pushy",
            "rmdir x",
            "bash check.sh rm",
            "cat > a <<'E'\n`rm x`\nE",
        ],
    );
}

#[test]
fn a_star_in_the_middle_covers_any_words() {
    let rules = [allow("git *"), deny("git push * --force *")];
    assert_all(&rules, Deny, &["git push --force", "git push origin main --force -q"]);
    assert_all(&rules, Allow, &["git push origin main"]);
}

#[test]
fn a_line_too_large_to_check_cannot_slip_past_a_deny_rule() {
    let padded = format!("rm x #{}", " x".repeat(MAX_COMMAND_BYTES));
    let nested = format!("{}rm x{}", "echo $(".repeat(100), ")".repeat(100));
    let repeated = format!("{}make", "eval ".repeat(10_000));
    assert_all(&[deny("rm *")], Deny, &[&padded, &nested, &repeated]);
}
