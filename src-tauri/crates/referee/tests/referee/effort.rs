//! How often the tests run for a call.

use umpire_referee::{Allowances, Phase, Verdict};

use crate::project::Project;

/// `test_counted` leaves a mark for each run of the whole suite.
async fn counting_project(pause: u32) -> Project {
    let project = Project::new().await;
    project.write("calc.py", "def double(n):\n    return 0\n");
    let counted = format!(
        "import os, time\n\n\ndef test_counted():\n    time.sleep({pause})\n    assert open(os.environ['OUTSIDE'] + '/runs', 'a').write('.')\n"
    );
    project.write("test_counted.py", &counted);
    project
}

const RED: &str = "import calc\n\n\ndef test_double():\n    assert calc.double(4) == 8\n";

fn whole_runs(project: &Project) -> u64 {
    project.outside("runs").metadata().unwrap().len()
}

#[tokio::test]
async fn a_slow_suite_runs_whole_once_for_each_accepted_turn() {
    let project = counting_project(5).await;
    let referee = project.referee("python -m pytest -q").await;
    let none = Allowances::default();
    project.baseline(&referee).await;
    let start = project.baseline(&referee).await;
    assert_eq!(whole_runs(&project), 1, "the baseline is remembered by its tree");

    project.write("test_calc.py", RED);
    let red = project.call(&referee, Phase::Red, &start, &none).await;
    assert_eq!((red.call.verdict(), whole_runs(&project)), (Verdict::Accepted, 2));

    project.write("calc.py", "def double(n):\n    return n\n");
    let wrong = project.call(&referee, Phase::Green, &red.facts, &none).await;
    assert_eq!(
        (wrong.call.verdict(), whole_runs(&project)),
        (Verdict::NotYet, 2),
        "the failing test goes first"
    );

    project.write("calc.py", "def double(n):\n    return n * 2\n");
    let green = project.call(&referee, Phase::Green, &red.facts, &none).await;
    assert_eq!((green.call.verdict(), whole_runs(&project)), (Verdict::Accepted, 3));
}

#[tokio::test]
async fn a_slow_suite_is_spared_when_a_test_near_the_change_breaks_but_not_when_it_only_needs_company() {
    let project = counting_project(5).await;
    let calc = "RATES = []\n\n\ndef double(n):\n    return n * 2\n\n\ndef rate():\n    return RATES[0]\n";
    project.write("calc.py", calc);
    project.write("shop.py", "import calc\n\n\ndef pair(price):\n    return calc.double(price)\n");
    project.write("test_shop.py", "import shop\n\n\ndef test_pair():\n    assert shop.pair(4) == 8\n");
    project.write("test_a.py", "import calc\n\n\ndef test_fills():\n    vars(calc)['RATES'].append(3)\n");
    project.write("test_b.py", "import calc\n\n\ndef test_rate():\n    assert calc.rate() == 3\n");
    let referee = project.referee("python -m pytest -q").await;
    let (start, none) = (project.baseline(&referee).await, Allowances::default());

    project.write("calc.py", &calc.replace("n * 2", "n * 3"));
    let broken = project.call(&referee, Phase::Refactor, &start, &none).await.call;
    assert_eq!((broken.verdict(), whole_runs(&project)), (Verdict::NotYet, 1));
    assert_eq!(broken.failing, ["test_shop.py::test_pair"]);

    project.write("calc.py", &calc.replace("RATES[0]", "RATES[-1]"));
    let sound = project.call(&referee, Phase::Refactor, &start, &none).await.call;
    assert_eq!((sound.verdict(), whole_runs(&project)), (Verdict::Accepted, 2));
}

#[cfg(unix)]
#[tokio::test]
async fn the_experiments_of_a_call_share_one_start_of_the_runner() {
    let project = Project::new().await;
    project.write("calc.py", "def double(n):\n    return 0\n");
    project.write("test_other.py", "def test_sum():\n    assert sum([1, 2]) == 3\n");
    let referee = project.referee("printf . >> \"$OUTSIDE/runs\"; python -m pytest -q").await;
    let start = project.baseline(&referee).await;

    project.write("test_calc.py", RED);
    project.write("calc.py", "def double(n):\n    if n > 1000:\n        return n + n\n    return n * 2\n");
    let before = whole_runs(&project);
    let call = project.call(&referee, Phase::Repair, &start, &Allowances::default()).await.call;
    assert_eq!((call.verdict(), call.proved_by.len(), call.mutants.killed), (Verdict::Accepted, 1, 1));
    assert_eq!((call.mutants.alive.len(), call.mutants.not_checked), (2, 0));
    assert_eq!(whole_runs(&project) - before, 2, "the turn's own run, and the kept runner");
}
