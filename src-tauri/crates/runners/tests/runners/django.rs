use umpire_runners::LoadErrorKind::{Missing, Syntax};

use crate::{
    installed::tools,
    kept::{failures, kept_results},
    project::Project,
};

const MANAGE: &str = "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n\
    from django.core.management import execute_from_command_line\n\
    if __name__ == '__main__':\n    execute_from_command_line(sys.argv)\n";
const SETTINGS: &str = "SECRET_KEY = 'a'\nINSTALLED_APPS = ['shop']\n\
    DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n";
const MODELS: &str = "from django.db import models
class Buyer(models.Model):
    age = models.IntegerField()
    def is_adult(self):
        return self.age >= 18
    def unused(self):
        return 0
";
const TESTS: &str = "from django.test import TestCase
from shop.models import Buyer
class Ages(TestCase):
    def test_rows(self):
        for age in (18, 19):
            with self.subTest(age=age): self.assertTrue(Buyer.objects.create(age=age).is_adult())
class Broken(TestCase):
    def test_a(self): self.assertEqual(Buyer.objects.count(), 7)
    def test_b(self): pass
";
const ROWS: &str = "web/shop/tests.py::Ages::test_rows";

fn site() -> Project {
    Project::new(&[
        ("web/manage.py", MANAGE),
        ("web/settings.py", SETTINGS),
        ("web/shop/__init__.py", ""),
        ("web/shop/models.py", MODELS),
        ("web/shop/tests.py", TESTS),
    ])
}

fn python(arguments: &str) -> String {
    format!("cd web && '{}' {arguments}", tools().join("django-and-tox/bin/python").display())
}

#[test]
fn a_site_gives_the_same_results_and_lines_alone_in_parallel_and_through_pytest() {
    let project = site();
    for arguments in [
        "manage.py test --failfast",
        "manage.py test --parallel 2 --failfast",
        "-m pytest --ds settings shop/tests.py",
    ] {
        let seen = project.run(&python(arguments));
        let rows = format!("{ROWS} Passed x3");
        let broken = ["web/shop/tests.py::Broken::test_a Failed", "web/shop/tests.py::Broken::test_b Passed"];
        assert_eq!(seen.whole(), [&rows, broken[0], broken[1]], "{arguments}");
        assert!(seen.message("web/shop/tests.py::Broken::test_a").contains("0 != 7"), "{arguments}");
        assert_eq!(seen.unrun("web/shop/models.py"), [7], "{arguments}");
    }
}

#[test]
fn a_site_that_does_not_load_says_why_and_chosen_tests_load_only_their_files() {
    let project = site();
    project.write("web/shop/test_more.py", "from shop.models import Absent\n");
    let command = python("manage.py test --parallel 2");
    assert_eq!(project.run(&command).load_errors(), [("web/shop/test_more.py", Missing)]);
    assert_eq!(project.run_only(&command, ROWS).whole(), [format!("{ROWS} Passed x3")]);
    project.write("web/shop/models.py", "def (\n");
    assert_eq!(project.run(&command).load_errors(), [("*", Syntax)]);
}

#[test]
fn a_kept_site_sees_each_edit() {
    let edits = [(">= 18", ">= 19"), (">= 18", ">= 17")];
    let results = kept_results(&site(), &python("manage.py test"), &["web/shop/models.py"], &[ROWS], &edits);
    assert_eq!(failures(&results), [Some(1), Some(0)]);
}
