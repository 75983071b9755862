# frozen_string_literal: true

# What Umpire asked for, and the stream of events that answers it.
module UmpireSuite
  # Tests replace these.
  OPEN, READ, REALPATH = %i[new binread realpath].map { |name| File.method(name) }
  NAME = Module.instance_method(:name)
  UNIQUE = Random.method(:new_seed)

  FOLDER = ENV["UMPIRE_SUITE"]
  STARTED_IN = Dir.pwd
  # Set while a runner is at work. A runner that a test starts is that test's business.
  INSIDE = "UMPIRE_SUITE_INSIDE"
  # How much of a message is sent. An event must fit in the line that Umpire reads.
  MESSAGE_LIMIT = 20_000

  @real = {}

  class << self
    #: (Module) -> String?
    def name_of(owner)
      NAME.bind(owner).call
    end

    # Without a locale, paths and names come as bytes.
    #: (String) -> String
    def text(string)
      is_bytes = [Encoding::BINARY, Encoding::US_ASCII].include?(string.encoding)
      (is_bytes ? string.dup.force_encoding("UTF-8") : string.encode("UTF-8", invalid: :replace, undef: :replace)).scrub
    rescue EncodingError
      text(string.b)
    end

    #: (String) -> String?
    def read(file)
      text(READ.call(file))
    rescue SystemCallError
      nil
    end

    # Nil for what is no file, such as `-e`.
    #: (String) -> String?
    def real(path)
      @real.fetch(path) { @real[path] = text(REALPATH.call(text(path), text(STARTED_IN))) }
    rescue SystemCallError, ArgumentError
      @real[path] = nil
    end

    # Ruby's own files, installed gems wherever Bundler put them, and these hooks.
    #: (String) -> bool
    def library?(path)
      @libraries ||= begin
        own = defined?(RbConfig) ? RbConfig::CONFIG.values_at("rubylibprefix", "archdir", "vendordir", "sitedir") : []
        [*own.compact, File.dirname(__dir__)].map { |folder| "#{real(folder) || folder}/" }
      end
      path = text(path)
      path.start_with?(*@libraries) || path.match?(%r{/(?:\d+\.\d+\.\d+[^/]*|rubygems-integration/all)/(?:bundler/)?(?:gems|extensions)/})
    end

    # The path from the workspace, for a file of the project's.
    #: (String?) -> String?
    def own(path)
      file = real(path) if path && !library?(path)
      file.delete_prefix(WORKSPACE) if file&.start_with?(WORKSPACE) && !library?(file)
    end

    # Required files that are neither the project's nor a library's.
    #: () -> Array[String]
    def loaded_outside
      files = $LOADED_FEATURES.select { |path| path.end_with?(".rb") && !library?(path) && !own(path) }
      files.map { |path| real(path) }.compact
    end

    # The lines of a file in the run's folder, as the keys of a hash. Nil without the file.
    #: (String) -> Hash[String, true]?
    def listed(name)
      read("#{FOLDER}/#{name}")&.split("\n")&.to_h { |line| [line, true] }
    end

    #: (String) -> File
    def new_file(extension)
      OPEN.call("#{FOLDER}/#{UNIQUE.call.to_s(36)}#{extension}", "ab").tap { |file| file.sync = true }
    end

    #: (untyped) -> String
    def json(value)
      case value
      when Hash then "{#{value.map { |key, item| "#{json(key.to_s)}:#{json(item)}" }.join(",")}}"
      when Array then "[#{value.map { |item| json(item) }.join(",")}]"
      when String then %("#{text(value).gsub(/["\\\x00-\x1f]/) { |letter| format('\u%04x', letter.ord) }}")
      when nil then "null"
      else value.to_s
      end
    end

    # The project's files and lines in an error's trace, innermost first.
    #: (Exception) -> Array[[String, Integer]]
    def places(error)
      lines = Array(error.backtrace).map { |line| text(line.to_s) }
      lines = text(error.message).lines.first(1) + lines if error.is_a?(SyntaxError)
      lines.map { |line| line.match(/\A(.+?):(\d+)(?::|\z)/) }.compact
           .map { |found| [own(found[1]), found[2].to_i] }.select(&:first).uniq.first(30)
    end

    #: (Exception) -> String
    def describe_error(error)
      words = text(error.message.to_s)[0, MESSAGE_LIMIT].strip
      words = words.gsub(WORKSPACE, "") if error.is_a?(ScriptError)
      ["#{name_of(error.class)}: #{words}", *places(error).map { |file, line| "    at #{file}:#{line}" }].join("\n")
    rescue StandardError
      name_of(error.class).to_s
    end
  end

  WORKSPACE = "#{real(ENV["UMPIRE_SUITE_WORKSPACE"].to_s)}/".sub(%r{//\z}, "/")

  # `scope` is the file that brings the test in, and `file` the one that it is written in.
  Test = Struct.new(:scope, :file, :line, :path, :label) do
    #: () -> String
    def id
      [scope, *path].join("::")
    end
  end

  # One runner's work. Events are written as they happen, so an early exit leaves no `end`.
  class Session
    @rows = 0

    class << self
      # How many results this process has reported.
      attr_accessor :rows #: Integer

      #: () -> bool
      def nested?
        ENV.key?(INSIDE)
      end
    end

    #: (String) -> void
    def initialize(runner)
      @file = UmpireSuite.new_file(".events")
      @pid = Process.pid
      @wanted = UmpireSuite.listed("only") || {}
      @excused = UmpireSuite.listed("excused")
      @unloaded = {}
      @partial = @enough = false
      ENV[INSIDE] = runner
      emit("start", runner: runner)
    end

    # A test has failed, and that is all that Umpire wants to know.
    #: () -> bool
    def enough?
      @enough
    end

    #: () -> bool
    def load_errors?
      !@unloaded.empty?
    end

    #: () -> bool
    def may_leave_out?
      !@wanted.empty? || load_errors? || !@excused.nil?
    end

    # What to run of all that was loaded, or nil for all. The block gives the `Test` of each.
    # Every file is loaded even so, since one often relies on what another requires.
    #: [T] (Array[T]) { (T) -> Test } -> Array[T]?
    def choose(all)
      return if @wanted.empty? && !load_errors?

      whole = all.reject { |each| @unloaded[yield(each).scope] }
      chosen = whole.select { |each| @wanted[yield(each).id] }
      return whole if chosen.empty?

      @partial = true
      emit("partial")
      chosen
    end

    #: (Test, String, ?String?) -> void
    def row(test, outcome, message = nil)
      Session.rows += 1
      @enough = true if outcome == "failed" && @excused && !@excused[test.id]
      emit("row", **test.to_h, outcome: outcome, message: message)
    end

    # `scope` is the file whose tests are missing, or nil if any may be.
    #: (Exception, String?) -> void
    def load_error(error, scope)
      @unloaded[scope] = true
      message = UmpireSuite.describe_error(error)
      emit("loadError", scope: scope, place: UmpireSuite.places(error).first, kind: kind_of(error, message), message: message)
    end

    #: (complete: bool) -> void
    def close(complete:)
      return unless Process.pid == @pid

      # SimpleCov would hold a part of the suite to its minimum, and keep that figure as the last.
      SimpleCov.pid = nil if (@partial || @enough) && defined?(SimpleCov.pid)
      emit("loaded", files: UmpireSuite.loaded_outside)
      emit("end") if complete
      ENV.delete(INSIDE)
    end

    private

    #: (Exception, String) -> String
    def kind_of(error, message)
      case error
      when SyntaxError then "syntax"
      when LoadError, NameError then "missing"
      when ArgumentError then message.match?(/wrong number of arguments|unknown keyword/) ? "missing" : "other"
      else "other"
      end
    end

    #: (String, **untyped) -> void
    def emit(type, **fields)
      @file.write("#{UmpireSuite.json({ type: type, **fields })}\n")
    end
  end
end
