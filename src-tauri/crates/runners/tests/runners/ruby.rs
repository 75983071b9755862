use umpire_runners::{LoadErrorKind, TestId, test_command};

use crate::project::Project;

const CALC: (&str, &str) = (
    "lib/calc.rb",
    "module Calc\n  def self.add(a, b)\n    if a == 99\n      return 0\n    end\n    a + b\n  end\nend\n",
);
const ADDS: &str = "require 'calc'\nRSpec.describe(Calc) { it('adds') { expect(Calc.add(1, 2)).to eq 3 } }\n";
const RAKEFILE: (&str, &str) =
    ("Rakefile", "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n");

const SPEC: &str = r##"require "calc"
require_relative "shared"
RSpec.configure { |config| config.example_status_persistence_file_path = "statuses" }
RSpec.describe Calc, "#add" do
  subject { Calc.add(1, 2) }
  it { is_expected.to eq 4 }
  it { is_expected.to eq 3 }
  it_behaves_like "a sum"
  context 'it\'s é' do
    include_examples "a sum"
  end
  [1, 2].each do |n|
    it "adds #{n}", :slow do
      expect(Calc.add(n, 0)).to eq(n)
    end
  end
  xit("skips") { }
  it("waits") { pending "later"; raise "no" }
  it("starts a run") { expect(system("ruby -rminitest/autorun -e 'describe(1) { it { } }'")).to be true }
end
"##;
const SHARED: &str = "RSpec.shared_examples 'a sum' do\n  it('is whole') { }\n  context 'twice' do\n    it('is even') { }\n  end\nend\n";

const TEST: &str = r##"require "minitest/autorun"
require "calc"
module Shared
  def test_shared; end
end
class CalcTest < Minitest::Test
  include Shared
  def self.test(name, &block)
    define_method("test_#{name.tr(" ", "_")}", &block)
  end
  def test_add
    assert_equal 4, Calc.add(1, 2)
  end
  test "as in Rails" do
    skip
  end
  [1, 2].each { |n| define_method("test_row_#{n}") { assert n } }
end
describe Calc do
  describe "é" do
    it("adds") { _(Calc.add(1, 2)).must_equal 3 }
    it "has no body"
  end
end
"##;

#[test]
fn rspec_names_examples_as_they_are_written_and_runs_on_after_a_failure() {
    let project = Project::new(&[
        CALC,
        ("Gemfile", "gem 'rspec'\ngem 'minitest'\n"),
        (".rspec", "--fail-fast --format documentation\n"),
        ("spec/calc_spec.rb", &format!("\u{feff}{}", SPEC.replace('\n', "\r\n"))),
        ("spec/shared.rb", SHARED),
    ]);
    let seen = project.run(&test_command(&project.root).unwrap());
    let names: Vec<_> =
        seen.whole().iter().map(|test| test.replace("spec/calc_spec.rb::Calc #add::", "")).collect();
    assert_eq!(
        names,
        [
            "(anonymous) Failed x2",
            "a sum::is whole Passed",
            "a sum::twice::is even Passed",
            "adds #{n} Passed x2",
            "it's é::a sum::is whole Passed",
            "it's é::a sum::twice::is even Passed",
            "skips Skipped",
            "starts a run Passed",
            "waits ExpectedFailure",
        ]
    );
    assert!(seen.0.excerpt.contains("behaves like a sum"));
    assert_eq!(
        seen.place("spec/calc_spec.rb::Calc #add::a sum::is whole"),
        (Some("spec/shared.rb"), Some(2))
    );
    let failure = &seen.report().failures().next().unwrap().rows[0];
    assert!(failure.gist().unwrap().ends_with("expected: 4\ngot: 3\n(compared using ==)"));
    assert_eq!(failure.failed_at("spec/calc_spec.rb"), [6]);
    assert_eq!(seen.unrun("lib/calc.rb"), [4]);

    let id = "spec/calc_spec.rb::Calc #add::adds #{n}";
    let narrowed = project.run_only("RUBYOPT=-W0 rspec", id);
    assert_eq!(narrowed.whole(), [format!("{id} Passed x2")]);
    assert!(narrowed.0.partial && !project.root.join("statuses").exists());
}

#[test]
fn minitest_is_heard_behind_bundler_and_rake() {
    let gemfile = ("Gemfile", "gem 'rake'\ngem 'minitest'\n");
    let project = Project::new(&[CALC, RAKEFILE, gemfile, ("test/calc_test.rb", TEST)]);
    let seen = project.run(&test_command(&project.root).unwrap());
    let names: Vec<_> = seen.whole().iter().map(|test| test.replace("test/calc_test.rb::", "")).collect();
    assert_eq!(
        names,
        [
            "Calc::é::adds Passed",
            "Calc::é::has no body Skipped",
            "CalcTest::Shared::test_shared Passed",
            "CalcTest::as in Rails Skipped",
            "CalcTest::test_add Failed",
            "CalcTest::test_row_#{n} Passed x2",
        ]
    );
    assert_eq!(seen.unrun("lib/calc.rb"), [4]);

    let narrowed = project.run_with("ruby -Ilib test/calc_test.rb", |request| {
        request.only = vec![TestId("test/calc_test.rb::Calc::é::adds".into())];
        request.watched = Some(vec![]);
    });
    assert_eq!(narrowed.whole(), ["test/calc_test.rb::Calc::é::adds Passed"]);
    assert!(narrowed.0.partial && narrowed.0.coverage.unwrap().files["lib/calc.rb"].is_empty());
}

#[test]
fn a_ruby_file_that_does_not_load_hides_only_its_own_tests() {
    let broken = ["require 'shapes'", "def (", "raise 'no'"];
    let kinds = [LoadErrorKind::Missing, LoadErrorKind::Syntax, LoadErrorKind::Other];
    let minitest = "require 'minitest/autorun'\ndescribe('a') { it('b') { } }\n";
    for (folder, sound, command) in [("spec", ADDS, "rspec"), ("test", minitest, "rake test")] {
        let files = ["a", "b", "c", "d"].map(|name| format!("{folder}/{name}_{folder}.rb"));
        let project = Project::new(&[CALC, RAKEFILE, (&files[3], sound)]);
        files.iter().zip(broken).for_each(|(file, text)| project.write(file, &format!("\n{text}\n")));
        let seen = project.run(command);
        assert_eq!(seen.load_errors(), files.iter().map(String::as_str).zip(kinds).collect::<Vec<_>>());
        assert_eq!((seen.report().load_errors[0].line, seen.tests().len()), (Some(2), 1));
        assert_ne!(seen.0.ending, umpire_runners::Ending::Exited(0));
    }
    let project = Project::new(&[("a_test.rb", "require 'shapes'\nrequire 'minitest/autorun'\n")]);
    assert_eq!(project.run("ruby a_test.rb").load_errors(), [("*", LoadErrorKind::Missing)]);
}

#[test]
fn an_exit_in_a_ruby_test_leaves_the_report_incomplete() {
    let project = Project::new(&[
        ("spec/a_spec.rb", "describe('a') { it('b') { exit } }\n"),
        ("a_test.rb", "require 'minitest/autorun'\ndescribe('a') { it('b') { exit!(0) } }\n"),
    ]);
    for command in ["rspec", "ruby a_test.rb"] {
        let seen = project.run(command);
        assert!(!seen.report().complete && seen.tests().is_empty());
    }
}

#[test]
fn lines_are_shared_with_simplecov_unless_it_starts_late() {
    let start = "require 'simplecov'\nSimpleCov.start { enable_coverage :branch; formatter SimpleCov::Formatter::SimpleFormatter }\n";
    let project = Project::new(&[CALC, ("spec/calc_spec.rb", &format!("{start}{ADDS}"))]);
    assert_eq!(project.run("rspec").unrun("lib/calc.rb"), [4]);
    let own = std::fs::read_to_string(project.root.join("coverage/.resultset.json")).unwrap();
    assert!(own.contains("lib/calc.rb") && own.contains(":then"), "{own}");

    project.write("spec/calc_spec.rb", &format!("require 'calc'\n{start}{ADDS}"));
    let coverage = project.run("rspec").0.coverage.unwrap();
    assert!(coverage.unsure["lib/calc.rb"].contains("Start SimpleCov first"));
}

#[test]
fn lines_count_in_a_child_and_are_not_trusted_after_a_reload() {
    let child = "Process.wait(fork { Calc.add(99, 1); exit! })\nsystem({ 'RUBYLIB' => 'lib' }, 'ruby -e \"require %(calc); Calc.add(1, 1)\"') or abort\n";
    let project = Project::new(&[CALC, ("a.rb", &format!("require './lib/calc'\n{child}"))]);
    assert_eq!(project.run("ruby a.rb").unrun("lib/calc.rb"), [0; 0]);
    project.write("a.rb", "require './lib/calc'\nCoverage.result rescue nil\nCalc.add(1, 1)\n");
    assert_eq!(project.run("ruby a.rb").unrun("lib/calc.rb"), [4]);
    project.write("a.rb", "load 'lib/calc.rb'\nCalc.add(1, 1)\nload 'lib/calc.rb'\n");
    assert!(project.run("ruby a.rb").0.coverage.unwrap().unsure["lib/calc.rb"].contains("more than once"));
}

#[test]
fn the_command_of_a_ruby_project_follows_from_its_files() {
    let by_hand =
        "ruby -Ilib -Itest -e \"Dir['./test/**/{*_test,test_*}.rb'].sort.each { |file| require file }\"";
    let specs = [("Rakefile", "Rake::TestTask.new(:spec)"), ("spec/a_spec.rb", "")];
    type Files<'a> = &'a [(&'a str, &'a str)];
    let projects: [(Files, Option<&str>); 8] = [
        (&[("Gemfile", ""), ("spec/a_spec.rb", "")], Some("bundle exec rspec")),
        (&[("a.gemspec", ""), (".rspec", "")], Some("rspec")),
        (&[("spec/a_spec.rb", "")], Some("rspec")),
        (&specs, Some("rake spec")),
        (&[("Gemfile", ""), ("Rakefile", "Minitest::TestTask.create\r\n")], Some("bundle exec rake test")),
        (&[("Gemfile", ""), ("bin/rails", ""), ("test/test_helper.rb", "")], Some("bin/rails test")),
        (&[("a.gemspec", ""), ("test/unit/a_test.rb", "")], Some(by_hand)),
        (&[("Gemfile", "gem 'jekyll'"), ("Rakefile", "# Rake::TestTask.new")], None),
    ];
    for (files, command) in projects {
        assert_eq!(test_command(&Project::new(files).root).as_deref(), command, "{files:?}");
    }
    let project = Project::new(&[CALC, ("test/calc_test.rb", TEST)]);
    assert_eq!(project.run(by_hand).whole().len(), 6);
}
