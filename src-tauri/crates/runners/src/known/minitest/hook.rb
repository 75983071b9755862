# frozen_string_literal: true

module UmpireSuite
  # Listens to the outermost run of Minitest.
  class MinitestHook
    # The files that did not load, each with its error.
    @unloaded = []
    # Where each class that `describe` made is written.
    @described = {}.compare_by_identity
    @started = false

    class << self
      attr_accessor :current #: MinitestHook?
      attr_reader :described #: Hash[Class, [String?, Integer?]]

      #: (Class) -> void
      def patch(reporter)
        reporter.prepend(Reporter)
        ::Minitest.singleton_class.prepend(Run)
      end

      #: (Module) -> void
      def patch_spec(language)
        language.prepend(Spec)
      end

      # An error in a test file ends the process before Minitest runs.
      #: () -> void
      def watch_loading
        is_loader = $PROGRAM_NAME == "-e" || $PROGRAM_NAME.end_with?("rake_test_loader.rb")
        TOPLEVEL_BINDING.receiver.singleton_class.prepend(Loader) if is_loader
        pid = Process.pid
        at_exit { report_unloaded($!) if Process.pid == pid && !@started }
      end

      # Whether the other test files can go on without this one.
      #: (Exception, String) -> bool
      def passes_over?(error, path)
        file = [path, "#{path}.rb"].map { |each| UmpireSuite.own(each) }.compact.first
        return false unless file&.match?(/test|spec/) && concerns?(error, file)

        warn("#{file} did not load. #{UmpireSuite.describe_error(error)}")
        @unloaded << [error, file]
        true
      end

      #: () -> Session
      def start_session
        @started = true
        Session.new("minitest").tap { |session| @unloaded.each { |error, file| session.load_error(error, file) } }
      end

      private

      # The code under test may fail to load before anything has required Minitest.
      #: (Exception, String?) -> bool
      def concerns?(error, file)
        return false if defined?(::RSpec::Core::Runner)
        return true if defined?(::Minitest::Test) && ::Minitest.class_variable_get(:@@installed_at_exit)
        return false if error.is_a?(SystemExit)

        files = [file, *UmpireSuite.places(error).map(&:first)].compact
        files.concat(Dir.glob("{test,spec}/*.rb", base: WORKSPACE).first(50)) if file&.start_with?("test/", "spec/")
        files.any? { |each| UmpireSuite.read(WORKSPACE + each)&.include?("minitest/") }
      end

      #: (Exception?) -> void
      def report_unloaded(error)
        is_fatal = error && !(error.is_a?(SystemExit) && error.success?) && concerns?(error, UmpireSuite.own($PROGRAM_NAME))
        return unless is_fatal || !@unloaded.empty?

        session = start_session
        session.load_error(error, nil) if is_fatal
        session.close(complete: true)
        exit(false) unless is_fatal
      end
    end
    self.current = nil

    # For the top level of Rake's loader and of `ruby -e`, which require one test file after another.
    module Loader
      private

      def require(path)
        super
      rescue StandardError, ScriptError => error
        is_outermost = caller_locations.map(&:path).grep_v(__FILE__).grep_v(/\A<internal:(?:array|dir)>/).all?($PROGRAM_NAME)
        raise unless is_outermost && MinitestHook.passes_over?(error, path.to_s)

        false
      end
    end

    module Run
      def run(*)
        return super if MinitestHook.current || Session.nested?

        begin
          hook = MinitestHook.current = MinitestHook.new
          passed = super
          returned = true
          passed && !hook.session.load_errors?
        ensure
          MinitestHook.current = nil
          hook&.finish(returned: returned)
        end
      end

      # Rails stops at the first failure by this option.
      def process_args(*)
        super.tap { |options| options.delete(:fail_fast) if MinitestHook.current&.starting? }
      end

      # The same method in Minitest 5 and 6. An interrupt leaves it, and Minitest then reports as usual.
      %i[__run run_all_suites].each do |name|
        define_method(name) do |reporter, *rest|
          super(reporter, *rest).tap { MinitestHook.current&.ran_all(reporter) }
        end
      end
    end

    module Reporter
      def start
        MinitestHook.current&.attach(self)
        super
      end

      def record(result)
        MinitestHook.current&.record(self, result)
        super
      end
    end

    module Spec
      def create(*)
        place = caller_locations(1, 8).find { |frame| UmpireSuite.own(frame.path) }
        super.tap { |group| MinitestHook.described[group] = [UmpireSuite.own(place&.path), place&.lineno] }
      end
    end

    attr_reader :session #: Session

    def initialize
      @session = MinitestHook.start_session
      @reporter = nil
      @ran_all = false
    end

    #: () -> bool
    def starting?
      @reporter.nil?
    end

    # Plugins have had their say by now, and Rails has loaded its tests.
    def attach(reporter)
      return unless starting?

      @reporter = reporter
      reporter.reporters.reject! { |each| UmpireSuite.name_of(each.class)&.end_with?("FailFastReporter") }
      @suites = ::Minitest::Runnable.runnables.group_by(&:name)
      choose
    end

    def record(reporter, result)
      return unless reporter.equal?(@reporter)

      test = test_of(suite_of(result), result.name.to_s)
      if result.passed?
        @session.row(test, "passed")
      elsif (failures = result.failures.grep_v(::Minitest::Skip)).empty?
        @session.row(test, "skipped", result.failure.message.to_s)
      else
        @session.row(test, "failed", failures.map { |failure| UmpireSuite.describe_error(failure.error) }.join("\n\n"))
      end
    end

    def ran_all(reporter)
      @ran_all = true if reporter.equal?(@reporter)
    end

    #: (returned: bool?) -> void
    def finish(returned:)
      @session.close(complete: returned && @ran_all && !@session.enough?)
    end

    private

    # Keeps the other tests from running, and every class that follows a failure which is enough.
    #: () -> void
    def choose
      return unless @session.may_leave_out?

      suites = @suites.values.flatten.select { |suite| suite <= ::Minitest::Test }
      all = suites.flat_map { |suite| suite.runnable_methods.map { |name| [suite, name.to_s] } }
      chosen = (@session.choose(all) { |suite, name| test_of(suite, name) } || all).group_by(&:first)
      session = @session
      suites.each do |suite|
        names = chosen.fetch(suite, []).map(&:last)
        narrowed = Module.new do
          define_method(:runnable_methods) do
            next super() unless equal?(suite)

            session.enough? ? [] : names
          end
        end
        suite.singleton_class.prepend(narrowed)
      end
    end

    # A result may come from another process, so it only names its class. Two `describe`s can share a name.
    #: (untyped) -> Class?
    def suite_of(result)
      return result.class unless result.respond_to?(:klass)

      named = @suites.fetch(result.klass, [])
      named.find { |suite| method_of(suite, result.name)&.source_location == result.source_location } || named.first
    end

    #: (Class?, String) -> UnboundMethod?
    def method_of(suite, name)
      suite.instance_method(name) if suite&.method_defined?(name)
    end

    #: (Class?, String) -> Test
    def test_of(suite, name)
      method = method_of(suite, name)
      source, line = method&.source_location
      file = UmpireSuite.own(source)
      shown = name.sub(/\Atest_\d{4,}_/, "")
      title = shown == "anonymous" ? Titles::UNTITLED : Titles.written(Titles::TEST, file, line, shown)
      # A module or a parent class may hold it.
      holder = UmpireSuite.name_of(method.owner) if method && method.owner != suite
      scope = (file_of(suite) if holder || !file) || file || source || "."
      path = [*path_of(suite), *holder&.split("::")&.last, title]
      is_computed = title != Titles::UNTITLED && !shown.tr(" ", "_").end_with?(title.tr(" ", "_").delete_prefix(":"))
      label = [(suite.name if path[0..-2].join.include?('#{')), (shown if is_computed)].compact.join(" ")
      Test.new(scope, file || scope, (line if file), path, label)
    end

    #: (Class?) -> Array[String]
    def path_of(suite)
      place = MinitestHook.described[suite]
      return (suite && UmpireSuite.name_of(suite)).to_s.split("::") unless place

      outer = suite.superclass
      # Any class that `describe` starts from may be a library's.
      is_nested = MinitestHook.described.key?(outer) || suite.name.start_with?("#{outer.name}::")
      [*(path_of(outer) if is_nested), Titles.written(Titles::GROUP, *place, suite.desc.to_s)]
    end

    #: (Class?) -> String?
    def file_of(suite)
      return MinitestHook.described[suite].first if MinitestHook.described.key?(suite)

      name = suite && UmpireSuite.name_of(suite)
      UmpireSuite.own(Object.const_source_location(name)&.first) if name && Object.respond_to?(:const_source_location)
    rescue NameError
      nil
    end
  end
end
