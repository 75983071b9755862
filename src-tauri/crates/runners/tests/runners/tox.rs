use crate::{
    installed::tools,
    kept::{failures, kept_results},
    project::Project,
};

/// uv installs, and the project has its own build backend, so that nothing is downloaded.
const SETTINGS: &str = "[tox]
envlist = py, absent, lint
skip_missing_interpreters = true
[testenv]
package = wheel
wheel_build_env = .pkg
setenv = PYTHONPATH = {toxinidir}/helpers
commands = python -m unittest discover -s tests
[testenv:{py,.pkg}]
allowlist_externals = uv
install_command = uv pip install --no-cache --python {envpython} {packages}
[testenv:absent]
basepython = python3.99
[testenv:lint]
skip_install = true
commands = python -m tabnanny src
";
const BACKEND: &str = r#"import zipfile
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{wheel_directory}/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.write("src/shop/__init__.py", "shop/__init__.py")
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: shop\nVersion: 1\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return "shop-1-py3-none-any.whl"
"#;
const MANIFEST: &str = "[project]\nname = 'shop'\nversion = '1'\n\
    [build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n";
const SHOP: &str = "src/shop/__init__.py";
const TESTS: &str = "import unittest, helper, shop\nclass T(unittest.TestCase):\n    \
    def test_a(self): assert shop.adult(18) and 'site-packages' in shop.__file__\n    \
    def test_b(self): shop.adult(None)\n";

#[test]
fn tests_in_an_environment_of_toxs_are_heard_and_traced_back_to_the_sources() {
    let project = Project::new(&[
        ("tox.ini", SETTINGS),
        ("pyproject.toml", MANIFEST),
        ("backend.py", BACKEND),
        ("helpers/helper.py", ""),
        (SHOP, "def adult(n):\n    return n >= 18\ndef unused():\n    return 0\n"),
        ("tests/test_shop.py", TESTS),
    ]);
    let tox = format!(
        "VIRTUALENV_NO_SEED=1 VIRTUALENV_OVERRIDE_APP_DATA=../data '{}'",
        tools().join("django-and-tox/bin/tox").display()
    );
    let seen = project.run(&tox);
    let (a, b) = ("tests/test_shop.py::T::test_a", "tests/test_shop.py::T::test_b");
    assert_eq!(seen.whole(), [format!("{a} Passed"), format!("{b} Failed")]);
    assert_eq!(seen.unrun(SHOP), [4]);
    assert!(seen.message(b).contains("\"src/shop/__init__.py\", line 2"), "{}", seen.message(b));
    assert!(seen.0.excerpt.contains("lint: OK") && seen.0.loaded_outside.is_empty());

    let edits = [(">= 18", ">= 19"), (">= 18", ">= 17")];
    let results = kept_results(&project, &format!("{tox} -e py"), &[SHOP], &[a], &edits);
    assert_eq!(failures(&results), [Some(1), Some(0)]);
}
