package dev.pghush.server.analyze;

import dev.pghush.core.internal.tally.HeavyHitters;
import dev.pghush.core.policy.Hash;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.text.SqlText;
import dev.pghush.rules.text.Template;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Ranks all entries of a log by their bytes there, grouped by a wording that has none of their values. */
public final class RepeatedLines {
    private static final int CAPACITY = 2048;

    /** So much of a statement is enough for the start that is shown. */
    private static final int MAX_SQL = 4096;

    private static final int MAX_MESSAGE = 300;

    /** The server's languages quote in several ways. */
    private static final String QUOTES = "\"'«»„“”‘’「」";

    /** Only stderr has the place of an error in its message. */
    private static final Pattern POSITION = Pattern.compile(" at character \\d++$");

    private static final Pattern AUDIT = Pattern.compile("AUDIT: (\\w++),\\d*+,\\d*+,(\\w*+),([\\w ]*+)");

    /**
     * Entries that say the same.
     *
     * @param sqlstate empty if the log does not give it
     * @param errorBytes how many more bytes they may have taken before the table had room for them
     */
    public record Row(
            String kind,
            String level,
            String sqlstate,
            String wording,
            long count,
            long logBytes,
            long errorBytes,
            double logShare,
            double projectedMonthlyGb,
            double projectedMonthlyCost,
            String remedy) {}

    private static final class Tally extends HeavyHitters.Tally {
        final LineKind kind;
        final Level level;
        final String sqlState;
        final String wording;
        long count;

        Tally(LineKind kind, Level level, String sqlState, String wording) {
            this.kind = kind;
            this.level = level;
            this.sqlState = sqlState;
            this.wording = wording;
        }
    }

    private final HeavyHitters<Tally> table = new HeavyHitters<>(CAPACITY);

    RepeatedLines() {}

    void take(Entry entry) {
        String context = entry.get(EntryPart.CONTEXT);
        String place = context.substring(0, Math.min(MAX_MESSAGE, indexOrEnd(context, "\n")));
        // Behind a quote, these words are within some statement.
        int language = place.indexOf("PL/");
        boolean raised = language >= 0
                && firstQuote(place, language) == language
                && (!place.startsWith("PL/pgSQL", language) || place.contains("RAISE") || place.contains("ASSERT"));
        // An exception of PL/Python has its traceback ahead of its function.
        raised |= place.startsWith("Traceback");
        LineKind kind =
                LineKind.of(entry, raised && !entry.get(EntryPart.MESSAGE).startsWith("AUDIT: "));
        // A function can put any value anywhere into its message, so its line stands for it.
        String wording = raised && kind != LineKind.AUDIT ? place : wording(kind, entry.get(EntryPart.MESSAGE));
        String state = entry.get(EntryPart.SQLSTATE);
        state = state.length() == 5 && !state.equals("00000") ? state : "";
        long key = Hash.add(
                Hash.add(Hash.add(Hash.add(Hash.EMPTY, kind.ordinal()), entry.level.ordinal()), state), wording);
        Tally tally = table.find(key);
        if (tally == null) {
            tally = new Tally(kind, entry.level, state, wording);
            table.admit(key, tally);
        }
        tally.count++;
        table.add(tally, entry.bytes);
    }

    /** Those that came more than once, the largest first. */
    List<Row> rows(long logBytes, Duration span, double costPerGb) {
        return table.tallies().stream()
                .filter(tally -> tally.count > 1)
                .map(tally -> new Row(
                        tally.kind.name().toLowerCase(Locale.ROOT).replace('_', '-'),
                        tally.level.name(),
                        tally.sqlState,
                        tally.wording,
                        tally.count,
                        tally.bytes(),
                        tally.errorBytes(),
                        (double) tally.bytes() / logBytes,
                        SiteRow.monthlyGb(tally.bytes(), span),
                        SiteRow.monthlyGb(tally.bytes(), span) * costPerGb,
                        tally.kind.remedy))
                .sorted(Comparator.comparingLong((Row row) -> -row.logBytes()).thenComparing(Row::wording))
                .toList();
    }

    private static String wording(LineKind kind, String message) {
        return switch (kind) {
            case STATEMENT, SLOW_STATEMENT ->
                SqlText.withoutLiterals(kind.rest(message.substring(0, Math.min(message.length(), MAX_SQL))));
            case PLAN -> "duration: <n> ms  plan: ...";
            case AUDIT -> {
                Matcher audit = AUDIT.matcher(message);
                yield audit.lookingAt() && audit.end() < MAX_MESSAGE
                        ? "AUDIT: " + audit.group(1) + " " + audit.group(2) + " " + audit.group(3)
                        : "AUDIT: ...";
            }
            default -> withoutValues(message.substring(0, Math.min(MAX_MESSAGE, indexOrEnd(message, "\n"))), message);
        };
    }

    /**
     * The server puts a value in quotes or behind a colon. It does not escape the quotes within, so all from the first quote
     * to the last goes. If the message goes on past {@code start}, the last may not be there, and all behind the first goes.
     */
    private static String withoutValues(String start, String message) {
        String text = POSITION.matcher(start).replaceFirst("");
        int colon = Math.min(indexOrEnd(text, ": "), indexOrEnd(text, "："));
        int first = firstQuote(text, colon);
        if (first == colon) {
            return Template.of(text.substring(0, colon)) + (colon < text.length() ? ": ..." : "");
        }
        int last = text.length() - 1;
        while (QUOTES.indexOf(text.charAt(last)) < 0) {
            last--;
        }
        boolean whole = last > first && colon == text.length() && start.length() == message.length();
        return Template.of(text.substring(0, first)) + "\"...\"" + (whole ? Template.of(text.substring(last + 1)) : "");
    }

    private static int firstQuote(String text, int end) {
        int at = 0;
        while (at < end && QUOTES.indexOf(text.charAt(at)) < 0) {
            at++;
        }
        return at;
    }

    private static int indexOrEnd(String text, String mark) {
        int index = text.indexOf(mark);
        return index < 0 ? text.length() : index;
    }
}
