//! The test command for Python projects as they are really laid out.

use umpire_runners::test_command;

use crate::project::Project;

const MANAGE: &str = "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.settings')";
const TOX: &str =
    "[tox]\r\nenvlist = py{39,312}, lint-docs\r\n\r\n[testenv]\r\ndeps = pytest\r\n\r\ncommands = pytest\r\n";

#[test]
fn each_layout_gets_the_command_that_its_users_type() {
    let (venv, tox) = ((".venv/bin/python", ""), (".venv/bin/tox", ""));
    let site = "python3 manage.py test --noinput";
    let (one, all) =
        (".venv/bin/python -m tox -e py", ".venv/bin/python -m tox --skip-missing-interpreters true");
    let factors = TOX.replace(", lint-docs", "-django{42,52}");
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("manage.py", MANAGE)], site),
        (&[("manage.py", MANAGE), ("pyproject.toml", "[tool.ruff]")], site),
        (&[("manage.py", MANAGE), ("setup.cfg", "[tool:pytest]")], "pytest"),
        (&[("manage.py", "import flask"), ("requirements.txt", "pytest")], "pytest"),
        (&[("web/manage.py", MANAGE), venv], "cd web && ../.venv/bin/python manage.py test --noinput"),
        (
            &[("web/manage.py", MANAGE), ("web/pytest.ini", ""), ("web/uv.lock", "")],
            "cd web && uv run pytest",
        ),
        (&[("example/manage.py", MANAGE), ("pyproject.toml", "")], "pytest"),
        (&[("tox.ini", TOX), venv, tox], one),
        (&[("pyproject.toml", "[tool.tox.env_run_base]\ncommands = [['pytest']]"), venv, tox], one),
        (&[("tox.ini", &factors), venv, tox], all),
        (&[("tox.ini", "[testenv]\ndeps = a\n[testenv:unit]\ncommands = pytest"), venv, tox], all),
        (&[("tox.ini", TOX), venv, tox, (".venv/bin/pytest", "")], ".venv/bin/python -m pytest"),
        (&[("tox.ini", "[flake8]"), venv, tox], ".venv/bin/python -m unittest discover"),
        (&[("requirements/test.txt", "pytest")], "pytest"),
        (&[("setup.cfg", ""), ("tests/test_a.py", "")], "python3 -m unittest discover -s tests"),
        (&[("Pipfile", "pytest = '*'"), ("Pipfile.lock", "")], "pipenv run pytest"),
        (&[("requirements.txt", "mkdocs"), ("Cargo.toml", "")], "cargo test"),
        (&[("pyproject.toml", "[tool.ruff]"), ("go.mod", "")], "go test ./..."),
        (&[("pyproject.toml", ""), ("Cargo.toml", ""), ("tests/test_a.py", "")], "pytest"),
    ];
    for (files, command) in cases {
        assert_eq!(test_command(&Project::new(files).root).as_deref(), Some(*command), "{files:?}");
    }
}
