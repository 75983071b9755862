# frozen_string_literal: true

# RUBYOPT makes every Ruby process load this. It requires no gem, not even `json`: Bundler would
# refuse the project's own version of a gem that is active already.

if ENV["UMPIRE_SUITE"] && !defined?(UmpireSuite) && RUBY_ENGINE == "ruby" && (RUBY_VERSION.split(".").map(&:to_i) <=> [2, 6]) >= 0
  require_relative "suite"
  require_relative "titles"
  require_relative "lines"
  require_relative "../minitest/hook"
  require_relative "../rspec/hook"

  module UmpireSuite
    # Bootsnap takes an edit of the same size, in the same second, for no edit.
    module FreshCode
      def load_iseq(_path); end
    end

    # Each is called once its class or module is defined, so that a process loads no runner of ours.
    patches = {
      "Bootsnap::CompileCache::ISeq::InstructionSequenceMixin" => ->(mixin) { mixin.prepend(FreshCode) },
      "Minitest::CompositeReporter" => MinitestHook.method(:patch),
      "Minitest::Spec::DSL" => MinitestHook.method(:patch_spec),
      "RSpec::Core::ExampleGroup" => ->(group) { group.singleton_class.prepend(RSpecHook::Groups) },
      "RSpec::Core::Runner" => RSpecHook.method(:patch)
    }
    TracePoint.new(:end) { |point| patches.delete(UmpireSuite.name_of(point.self))&.call(point.self) }.enable

    Lines.start if ENV["UMPIRE_SUITE_COVERAGE"] == "1"
    MinitestHook.watch_loading unless Session.nested?
  end
end
