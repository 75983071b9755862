//! Which lines of Python ran, however the file was loaded and whatever else watches it.

use umpire_runners::{Coverage, Ending};

use crate::project::{Project, Seen};

const CALC: (&str, &str) =
    ("calc.py", "def a():\n    return 1\ndef b():\n    return 1\ndef c():\n    return 1\n");

fn watching(project: &Project, command: &str, files: &[&str]) -> Seen {
    let watched = Some(files.iter().map(|file| file.to_string()).collect());
    let seen = project.run_with(command, |request| request.watched = watched);
    assert_eq!(seen.0.ending, Ending::Exited(0));
    seen
}

fn coverage(seen: &Seen) -> &Coverage {
    seen.0.coverage.as_ref().unwrap()
}

#[test]
fn only_watched_files_have_lines_and_stored_bytecode_changes_nothing() {
    let tests = "import sys, calc\ndef test():\n    assert calc.a() and calc.b() and sys.gettrace() is None\n\
        def helper():\n    assert False\n";
    let project = Project::new(&[CALC, ("test_a.py", tests)]);
    let baseline = watching(&project, "pytest", &[]);
    let listed: Vec<_> =
        coverage(&baseline).files.iter().map(|(file, lines)| (&file[..], lines.len())).collect();
    assert_eq!(listed, [("calc.py", 0), ("test_a.py", 0)]);
    for _ in 0..2 {
        let seen = watching(&project, "pytest", &["calc.py", "test_a.py", "README.md"]);
        assert_eq!((seen.unrun("calc.py"), seen.unrun("test_a.py")), (vec![6], vec![5]));
        assert!(coverage(&seen).unsure.is_empty());
    }
}

#[test]
fn the_projects_own_coverage_and_umpires_do_not_disturb_each_other() {
    let project = Project::new(&[
        CALC,
        ("whole.py", "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"),
        (
            "test_a.py",
            "import calc, whole\ndef test():\n    assert calc.a() == whole.sign(1) == -whole.sign(-1)\n",
        ),
        (".coveragerc", "[run]\nbranch = True\nomit = calc.py\n[report]\nfail_under = 100\n"),
    ]);
    for command in ["pytest --cov=.", "coverage run -m pytest && coverage report"] {
        let seen = watching(&project, command, &["calc.py", "whole.py"]);
        assert_eq!((seen.unrun("calc.py"), seen.unrun("whole.py")), (vec![4, 6], vec![]), "{command}");
    }
}

#[test]
fn lines_count_in_threads_and_in_children_that_are_killed() {
    let main = "import multiprocessing, threading, calc\nif __name__ == '__main__':\n    \
        threading.Thread(target=calc.a).start()\n    \
        with multiprocessing.get_context('spawn').Pool(1) as pool:\n        pool.apply(calc.b)\n";
    let seen = watching(&Project::new(&[CALC, ("main.py", main)]), "python main.py", &["calc.py", "main.py"]);
    assert_eq!((seen.unrun("calc.py"), seen.unrun("main.py")), (vec![6], vec![]));
}

#[test]
fn a_watched_file_behaves_as_it_does_alone() {
    let script = r#"'''Doc.'''
from __future__ import annotations
import marshal, sys, types; from steps import Steps
def kept(x: Absent):
    '''Its own.'''
    y = (
        x)
    return 1 / y
Steps().runcall(kept, 1)
assert Steps.lines == {6, 7, 8}, Steps.lines
assert (__doc__, kept.__doc__, __name__) == ('Doc.', 'Its own.', '__main__')
assert types.FunctionType(marshal.loads(marshal.dumps(kept.__code__)), {})(2) == 0.5
exec(compile('def inherits(x: Absent): pass', 'made', 'exec'))
if sys.argv[1:]:
    kept(0)
"#;
    let debugger = "import bdb\nclass Steps(bdb.Bdb):\n    lines = set()\n    def user_line(self, frame):\n        \
        if frame.f_code.co_name == 'kept': self.lines.add(frame.f_lineno)\n";
    let project = Project::new(&[("script.py", script), ("steps.py", debugger)]);
    assert_eq!(watching(&project, "python script.py", &["script.py"]).unrun("script.py"), [15]);
    let failed = project.run("python script.py fail").0;
    let places = failed.excerpt.lines().filter_map(|line| Some(line.split_once("\", line ")?.1));
    assert_eq!(places.collect::<Vec<_>>(), ["15, in <module>", "8, in kept"]);
    assert_eq!(failed.ending, Ending::Exited(1));
}

#[test]
fn a_borrowed_name_excuses_no_line() {
    let code = "def jit(f):\n    return f\n@jit\ndef fast(TYPE_CHECKING):\n    if TYPE_CHECKING:\n        return 1\n";
    let project =
        Project::new(&[("calc.py", code), ("app/six.py", "a = 1\n"), ("env/site-packages/six.py", "")]);
    let code = "import calc, sys; sys.path.insert(0, 'env/site-packages'); import six; calc.fast(0)";
    let seen = watching(&project, &format!("python -c \"{code}\""), &["calc.py", "app/six.py"]);
    assert_eq!((coverage(&seen).unsure.len(), seen.unrun("calc.py")), (0, vec![6]));
}

#[test]
fn lines_that_cannot_be_seen_are_not_called_unrun() {
    let compiled = "from compiler import jit\n@jit\ndef fast():\n    return 1\n";
    let compiler = ("compiler.py", "def jit(function):\n    return lambda: 1\n");
    let project =
        Project::new(&[("fast.py", compiled), compiler, CALC, ("env/site-packages/calc.py", "a = int\n")]);
    let code = "import fast, sys; sys.path.insert(0, 'env/site-packages'); import calc; fast.fast()";
    let seen = watching(&project, &format!("python -c \"{code}\""), &["calc.py", "fast.py"]);
    let unsure = &coverage(&seen).unsure;
    assert!(
        unsure["fast.py"].contains("decorator") && unsure["calc.py"].contains("installed copy"),
        "{unsure:?}"
    );

    let hidden = "import os, sys, types; calc = sys.modules['calc'] = types.ModuleType('calc'); \
        calc.__file__ = os.path.abspath('calc.py'); exec(open('calc.py').read(), vars(calc))";
    let seen = watching(&project, &format!("python -c \"{hidden}\""), &["calc.py"]);
    assert!(coverage(&seen).unsure["calc.py"].contains("hides its lines"));
}
