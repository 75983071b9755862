# frozen_string_literal: true

module UmpireSuite
  # Records which files were loaded and which lines of the watched ones ran, and writes that out at exit.
  #
  # A process has one `Coverage`. Ours notes each line once, and then costs nothing. When the project
  # starts its own, as SimpleCov does, ours gives way and reads theirs.
  module Lines
    UNMEASURED = "Ruby ran it before its line coverage began, as the main script, or through `eval`."
    RESTARTED = "It was loaded before the project started its own coverage. Start SimpleCov first."
    STOPPED = "The project stopped Ruby's line coverage before the tests ended."
    RELOADED = "It was loaded more than once, and Ruby keeps only the lines of the last time."

    # Put in front of `Coverage`'s own methods.
    module Sharing
      %i[start setup].each do |name|
        define_method(name) do |*arguments, **options|
          Lines.give_way
          options.empty? ? super(*arguments) : super(*arguments, **options)
        end
      end

      def running?
        !Lines.ours? && super
      end

      def result(*arguments, **options)
        raise "coverage measurement is not enabled" if Lines.ours?

        Lines.gather(stops: options.fetch(:stop, options.empty?))
        options.empty? ? super(*arguments) : super(*arguments, **options)
      end
    end

    # By the path that Ruby knows a file by.
    @loads = Hash.new(0)
    @absolute = {}
    # By the path from the workspace.
    @ran = {}
    @doubts = {}
    @stopped_at = {}
    @ours = false

    class << self
      #: () -> void
      def start
        @watched = UmpireSuite.listed("watched")
        TracePoint.new(:script_compiled) { |point| note(point.instruction_sequence, point.eval_script) }.enable
        measure unless @watched&.none? { |file, _| ruby?(file) }
        at_exit { write }
        [Kernel, Kernel.singleton_class, Process.singleton_class].each { |owner| write_before_exit(owner) }
      end

      #: () -> bool
      def ours?
        @ours
      end

      #: () -> void
      def give_way
        return unless @ours

        gather(stops: true)
        Coverage.result
        @ran.each_key { |file| @doubts[file] ||= RESTARTED }
      end

      #: (stops: bool) -> void
      def gather(stops:)
        Coverage.peek_result.each do |path, data|
          file = UmpireSuite.own(@absolute[path] || path)
          lines = lines_in(data) if file && watched?(file)
          next unless lines

          @ran[file] = @ran.fetch(file, []) | lines
          @stopped_at[file] ||= Session.rows if stops
        end
        @ours = false if stops
      rescue RuntimeError
        nil # Nothing is being measured.
      end

      #: () -> void
      def write
        gather(stops: false) if Object.const_defined?(:Coverage) && Coverage.is_a?(Sharing)
        loads = Hash.new(0)
        @loads.each { |path, count| loads[UmpireSuite.own(@absolute[path] || path)] = count }
        files = (loads.keys + [$PROGRAM_NAME, *$LOADED_FEATURES].map { |path| UmpireSuite.own(path) } + @ran.keys).compact.uniq
        return if files.empty?

        records = files.map { |file| watched?(file) ? record(file, loads[file]) : { file: file } }
        UmpireSuite.new_file(".lines").write(UmpireSuite.json({ language: "ruby", files: records }))
      rescue SystemCallError
        nil # The run is over, and this process outlived it.
      end

      private

      #: (String) -> bool
      def watched?(file)
        @watched.nil? || @watched.key?(file)
      end

      #: (String) -> bool
      def ruby?(file)
        file.match?(%r{\.(?:rb|rake|ru)\z|(?:\A|/)[^./]+\z})
      end

      #: () -> void
      def measure
        require "coverage"
        @ours = !Coverage.running?
        Coverage.start(oneshot_lines: true) if @ours
        Coverage.singleton_class.prepend(Sharing)
      end

      #: (RubyVM::InstructionSequence, String?) -> void
      def note(code, evaluated)
        path = code.path
        if evaluated
          @loads[path] += 0 if path.end_with?(".rb")
        else
          @loads[path] += 1
          @absolute[path] = code.absolute_path
        end
      end

      # `exit!` runs no `at_exit`, and forked workers end by it.
      #: (Module) -> void
      def write_before_exit(owner)
        leave = owner.instance_method(:exit!)
        owner.send(:remove_method, :exit!)
        owner.send(:define_method, :exit!) do |*status|
          Lines.write
        ensure
          leave.bind(self).call(*status)
        end
        owner.send(:private, :exit!) if owner == Kernel
      end

      # Nil if the project measures only branches or methods.
      #: (untyped) -> Array[Integer]?
      def lines_in(data)
        counts = data.is_a?(Hash) ? data[:lines] : data
        counts ? (1..counts.size).select { |line| counts[line - 1]&.positive? } : data[:oneshot_lines]
      end

      #: (String, Integer) -> Hash[Symbol, untyped]
      def record(file, loads)
        ran = @ran[file]
        unless ran
          # Bundler loads a gem's version before any hook. A file without methods or blocks has no more to run.
          is_done = loads.zero? && $LOADED_FEATURES.any? { |path| UmpireSuite.own(path) == file } &&
                    !UmpireSuite.read(WORKSPACE + file)&.match?(/\b(?:def|do)\b|\{/)
          return { file: file, unsure: (UNMEASURED unless is_done) }
        end

        unrun = executable(file) - ran
        doubt = @doubts[file] || (RELOADED if loads > 1) || (STOPPED if @stopped_at.fetch(file, Session.rows) != Session.rows)
        { file: file, ran: ran, unrun: unrun, unsure: (doubt unless unrun.empty?) }
      rescue SyntaxError, SystemCallError
        { file: file, unsure: "Ruby cannot compile it." }
      end

      #: (String) -> Array[Integer]
      def executable(file)
        verbose, $VERBOSE = $VERBOSE, nil
        pending = [RubyVM::InstructionSequence.compile(READ.call(WORKSPACE + file).force_encoding("UTF-8"))]
        lines = []
        while (code = pending.pop)
          code.trace_points.each { |line, event| lines << line if event == :line }
          code.each_child { |child| pending << child }
        end
        lines.uniq
      ensure
        $VERBOSE = verbose
      end
    end
  end
end
