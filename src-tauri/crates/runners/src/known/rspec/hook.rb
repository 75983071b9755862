# frozen_string_literal: true

module UmpireSuite
  # Listens to the outermost run of RSpec.
  class RSpecHook
    class << self
      attr_accessor :current #: RSpecHook?

      #: (Class) -> void
      def patch(runner)
        runner.prepend(Runner)
        ::RSpec::Core::Configuration.prepend(Configuration)
        ::RSpec::Core::Reporter.prepend(Reporter)
      end

      # Nil for a run that a test started.
      #: (untyped) -> RSpecHook?
      def of(configuration)
        current if current&.configuration.equal?(configuration)
      end
    end
    self.current = nil

    module Runner
      def run(*)
        return super if RSpecHook.current || Session.nested?

        begin
          hook = RSpecHook.current = RSpecHook.new(@configuration, @world)
          status = super
        ensure
          RSpecHook.current = nil
          hook&.finish(returned: !status.nil?)
        end
      end

      def run_specs(*)
        RSpecHook.of(@configuration)&.listen
        super
      end

      private

      # The statuses are the user's, for `--only-failures`.
      def persist_example_statuses
        super unless RSpecHook.of(@configuration)
      end
    end

    module Configuration
      def load_spec_files
        super.tap { RSpecHook.of(self)&.choose }
      end

      private

      def load_file_handling_errors(method, file)
        hook = RSpecHook.of(self)
        hook&.loading = (UmpireSuite.own(file) if method == :load)
        super
      ensure
        hook&.loading = nil
      end
    end

    module Reporter
      def notify_non_example_exception(error, *)
        RSpecHook.of(@configuration)&.failed_outside(error)
        super
      end

      def fail_fast_limit_met?
        hook = RSpecHook.of(@configuration)
        hook ? hook.session.enough? : super
      end
    end

    module Groups
      def inherited(group)
        RSpecHook.current&.defined(group)
        super
      end
    end

    attr_reader :configuration, :session
    # The spec file that is being loaded.
    attr_writer :loading #: String?

    def initialize(configuration, world)
      @configuration = configuration
      @world = world
      @session = Session.new("rspec")
      @tests = {}.compare_by_identity
      @groups = {}.compare_by_identity
      @inclusions = {}.compare_by_identity
      @loading = nil
      @exited = false
    end

    def defined(group)
      @inclusions[group] = ::RSpec::Core::SharedExampleGroupInclusionStackFrame.current_backtrace
    end

    #: (Exception) -> void
    def failed_outside(error)
      @exited ||= error.is_a?(SystemExit) && error.success?
      @session.load_error(error, @loading) unless @exited
    end

    # RSpec runs nothing once a file fails to load. Here the other files run, and the exit code stays.
    #: () -> void
    def choose
      if @session.load_errors?
        @world.wants_to_quit = false
        @world.rspec_is_quitting = false if @world.respond_to?(:rspec_is_quitting=)
      end
      # Running an example can give it a description.
      all = @world.all_examples.each { |example| test_of(example) }
      chosen = @session.choose(all) { |example| test_of(example) } or return
      kept = chosen.each_with_object({}.compare_by_identity) { |example, set| set[example] = true }
      @world.all_example_groups.each { |group| group.examples.select! { |example| kept[example] } }
      @world.filtered_examples.clear
    end

    #: () -> void
    def listen
      @configuration.reporter.register_listener(self, :example_finished)
      @world.all_example_groups.each do |group|
        left_out = group.examples - group.filtered_examples
        left_out.each { |example| @session.row(test_of(example), "skipped", "A filter or a focus mark left it out.") }
      end
    end

    def example_finished(notification)
      test = test_of(notification.example)
      result = notification.example.execution_result
      if @configuration.dry_run?
        @session.row(test, "skipped", "This is a dry run.")
      elsif result.status == :pending
        @session.row(test, result.pending_exception ? "expectedFailure" : "skipped", result.pending_message&.to_s)
      elsif result.status == :failed
        errors = result.exception.respond_to?(:all_exceptions) ? result.exception.all_exceptions : [result.exception]
        @session.row(test, "failed", errors.first(10).map { |error| UmpireSuite.describe_error(error) }.join("\n\n"))
      else
        @session.row(test, "passed")
      end
    end

    #: (returned: bool) -> void
    def finish(returned:)
      is_explained = @session.load_errors? && !@session.enough? && !@exited
      @session.close(complete: returned && (!@world.wants_to_quit || is_explained))
    end

    private

    #: (untyped) -> Test
    def test_of(example)
      @tests[example] ||= begin
        metadata = example.metadata
        shown = metadata[:description].to_s
        file = UmpireSuite.own(metadata[:absolute_file_path])
        title = shown.empty? ? Titles::UNTITLED : Titles.written(Titles::TEST, file, metadata[:line_number], shown)
        scope = UmpireSuite.own(metadata[:rerun_file_path]) || file || metadata[:rerun_file_path].to_s
        computed = example.example_group.parent_groups.reverse.map { |group| titles_of(group).last }
        label = [*computed, (shown if shown != title)].compact.reject(&:empty?).join(" ")
        Test.new(scope, file || scope, (metadata[:line_number] if file), [*path_of(example), title], label)
      end
    end

    # As it is written, and as it came out if the source computes it.
    #: (untyped) -> [String, String?]
    def titles_of(group)
      @groups[group] ||= begin
        shown = UmpireSuite.text(group.description.to_s)
        file, line = group.metadata.values_at(:absolute_file_path, :line_number)
        title = Titles.written(Titles::GROUP, UmpireSuite.own(file), line, shown)
        [title, (shown unless shown.delete(" ").end_with?(title.delete(" ")))]
      end
    end

    # The groups around an example, and the shared examples that it is written in: `include_examples` makes no group.
    #: (untyped) -> Array[String]
    def path_of(example)
      steps = example.example_group.parent_groups.reverse.map { |group| [@inclusions[group].to_a, titles_of(group).first] }
      depth = 0
      [*steps, [example.metadata[:shared_group_inclusion_backtrace].to_a, nil]].each_with_object([]) do |(inclusions, title), path|
        name = inclusions.first.shared_group_name if inclusions.size > depth
        name &&= Titles.on_one_line(name.is_a?(Symbol) ? name.inspect : name.to_s)
        path.push(*(name unless name == path.last), *title)
        depth = inclusions.size
      end
    end
  end
end
