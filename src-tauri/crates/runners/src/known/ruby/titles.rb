# frozen_string_literal: true

module UmpireSuite
  # Names tests and groups by their titles as they stand in the source. What a loop makes is then one
  # test with a row for each round, and the referee finds each test by its name.
  module Titles
    # All such tests of a group are rows of one. What they say of themselves depends on how they end.
    UNTITLED = "(anonymous)"

    QUOTED = /"(?:[^"\\#]|\\.|#\{(?:[^{}]|\{[^{}]*\})*\}|#)*+"|'(?:[^'\\]|\\.)*+'/.freeze
    TITLE = /(?:\s*\(\s*|\s+)(?!do\b)(:?(?:#{QUOTED})|[\w:@][^\s,{"']*?)(?:\s*,\s*(#{QUOTED}))?\s*\)?\s*(?:,|\bdo\b|\{|$)/.freeze
    START = /(?:^|[{|;]|\bdo\s)\s*(?:(?:::)?RSpec\.)?/.freeze
    GROUP = /#{START}(?:[fx]?(?:describe|context|feature)|example_group|its|it_behaves_like|it_should_behave_like)#{TITLE}/.freeze
    TEST = /#{START}(?:[fx]?(?:it|specify|example|scenario)|focus|skip|pending|test|define_method)#{TITLE}/.freeze

    @sources = {}

    class << self
      # `shown` is the title that the runner has, which stands in where the line does not tell.
      #: (Regexp, String?, Integer?, String) -> String
      def written(pattern, file, line, shown)
        found = pattern.match(source_line(file, line))
        found ? found.captures.compact.map { |part| unquoted(part) }.join(" ") : on_one_line(shown)
      end

      #: (String) -> String
      def on_one_line(title)
        UmpireSuite.text(title).gsub(/[\r\n]/, "\r" => '\r', "\n" => '\n')
      end

      private

      #: (String?, Integer?) -> String
      def source_line(file, line)
        return "" unless file && line&.positive?

        lines = @sources[file] ||= UmpireSuite.read(WORKSPACE + file).to_s.delete_prefix("\uFEFF").lines
        lines[line - 1].to_s
      end

      #: (String) -> String
      def unquoted(part)
        quoted = part.match(/\A(:?)["'](.*).\z/)
        quoted ? quoted[1] + quoted[2].gsub(/\\(["'])/, '\1') : part.delete("()")
      end
    end
  end
end
