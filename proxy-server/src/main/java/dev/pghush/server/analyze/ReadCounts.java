package dev.pghush.server.analyze;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import dev.pghush.core.policy.Hash;
import dev.pghush.rules.internal.text.Printable;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What the reading has met, and what the user must be told of it. */
final class ReadCounts {
    /** The analysis fails if more than this share of the server's log cannot be read. */
    private static final double MAX_UNREAD = 0.1;

    private static final int MAX_PROGRAMS = 1024;

    /** Fewer steps back in time than this say nothing of a log's order. */
    private static final int TELLING_STEPS = 3;

    /** Two files that share a shorter start than this need not be copies. */
    private static final int TELLING_START = 4096;

    /** An export in which more than this share of the lines come too late has lost the order of its entries' parts. */
    private static final double MAX_LATE = 0.01;

    enum Format {
        STDERR,
        CSVLOG,
        JSONLOG;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Why a line was not read. */
    enum Cause {
        PREFIX(
                "they are other programs' lines, or their prefix is not understood. If they are PostgreSQL's, give its log_line_prefix with --prefix."),
        JSON(
                "they look like JSON that is cut, or of a format that is not known. Take the server's lines out, as with jq -r .MEMBER."),
        CUT("syslog seems to have cut them at 8 kB. Turn syslog_split_messages on."),
        PIECE("they are other programs' lines, or pieces of an entry that was cut."),
        TEXT(
                "they are other programs' lines, or not stderr, csvlog or jsonlog in a language, an encoding and a wrapper that is known.");

        private final String sentence;

        Cause(String sentence) {
            this.sentence = sentence;
        }
    }

    /** The lines of one program that were not read. */
    private static final class Unread {
        final String first;
        final long[] bytes = new long[Cause.values().length];
        long lines;

        Unread(Line line) {
            first = line.file + ":" + line.number
                    + (line.program.isEmpty() ? "" : ", which " + Printable.of(line.program) + " wrote");
        }
    }

    /** The entries of one format. */
    private static final class Seen {
        long entries;
        long first = Long.MAX_VALUE;
        long last = Timestamps.NONE;
        boolean notices;

        boolean repeats(Seen other) {
            return first < other.last
                    && other.first < last
                    && 2 * Math.min(entries, other.entries) > Math.max(entries, other.entries);
        }
    }

    long bytes;
    long entries;
    long firstTime = Long.MAX_VALUE;
    long lastTime = Timestamps.NONE;

    long unendedLines;
    long otherEncodingLines;
    boolean newestFirst;

    /** What is known to be missing from the figures, though not how much. */
    final Set<String> losses = new LinkedHashSet<>();

    /** A guessed prefix that may have been read wrongly, and one with words that were not understood. */
    String doubtfulPrefix = "";

    String obscurePrefix = "";

    private long oversized;
    private long oversizedBytes;
    private long backgroundNotices;
    private long latestTime = Timestamps.NONE;
    private long stepsBack;
    private long stepsOn;
    private final Map<Format, Seen> formats = new EnumMap<>(Format.class);
    private final Set<Wrapper> wrappers = EnumSet.noneOf(Wrapper.class);
    private final Map<String, Unread> unread = new HashMap<>();

    /** The programs that have written entries. */
    private final Set<String> servers = new HashSet<>();

    /** The latest time of each writer in a cloud's export. */
    private final Map<String, Long> exportedUpTo = new HashMap<>();

    private long exportedLines;
    private long lateLines;

    /** The files by a hash of their first bytes. */
    private final Map<Long, String> beginnings = new HashMap<>();

    private String file = "";
    private long lineNumber;

    /** {@code start} is the file's first bytes, unpacked. */
    void beginFile(String name, String start) {
        String twin = start.length() < TELLING_START ? null : beginnings.putIfAbsent(Hash.add(Hash.EMPTY, start), name);
        if (twin != null) {
            losses.add("%s begins as %s does, so its entries count twice; give only one of them".formatted(name, twin));
        }
        file = name;
        lineNumber = 0;
    }

    /** Counts the next line of the file. */
    Line line(String text, long lineBytes) {
        bytes += lineBytes;
        return new Line(text, lineBytes, file, ++lineNumber);
    }

    /** Takes each line in the order in which it is read. */
    void inOrder(Line line) {
        if (line.wrapper.unordered() && line.time != Timestamps.NONE) {
            if (exportedUpTo.size() == MAX_PROGRAMS) {
                exportedUpTo.clear();
            }
            exportedLines++;
            lateLines += line.time < exportedUpTo.merge(line.program + line.writer, line.time, Math::max) ? 1 : 0;
        }
    }

    /** Notes that a line was part of an entry. */
    void understood(Line line) {
        if (line.wrapper != Wrapper.NONE) {
            wrappers.add(line.wrapper);
            if (servers.size() < MAX_PROGRAMS) {
                servers.add(line.program);
            }
        }
    }

    /** Whether a program is PostgreSQL, or is not known to be anything else. */
    boolean mayBeServer(String program) {
        return program.isEmpty() || servers.contains(program) || program.contains("postgres");
    }

    /** Counts lines that were not understood, from this one on. */
    void unread(Line first, int lines, long lineBytes, Cause cause) {
        // A line with a level and a strange prefix may be all that a server has written.
        boolean apart = cause != Cause.PREFIX && (unread.size() < MAX_PROGRAMS || unread.containsKey(first.program));
        Unread sum = unread.computeIfAbsent(apart ? first.program : "", program -> new Unread(first));
        sum.lines += lines;
        sum.bytes[cause.ordinal()] += lineBytes;
    }

    void oversized(long entryBytes) {
        oversized++;
        oversizedBytes += entryBytes;
    }

    void entry(Entry entry, Format format) {
        entries++;
        Seen seen = formats.computeIfAbsent(format, unseen -> new Seen());
        seen.entries++;
        long time = entry.head.time();
        if (time != Timestamps.NONE) {
            seen.first = Math.min(seen.first, time);
            seen.last = Math.max(seen.last, time);
            firstTime = Math.min(firstTime, time);
            lastTime = Math.max(lastTime, time);
            stepsBack += time < latestTime ? 1 : 0;
            stepsOn += time > latestTime ? 1 : 0;
            latestTime = time;
            seen.notices |= entry.level.notice != null && !entry.background;
        }
        backgroundNotices += entry.level.notice != null && entry.background ? 1 : 0;
    }

    boolean timed() {
        return lastTime != Timestamps.NONE;
    }

    Duration span() {
        return Duration.ofNanos(timed() ? lastTime - firstTime : 0);
    }

    /** What the log was taken for, such as {@code stderr in Docker's json-file}. */
    String format() {
        String within = wrappers.stream().map(wrapper -> wrapper.shown).collect(joining(" and "));
        return formats.keySet().stream().map(Format::toString).collect(joining(" and "))
                + (within.isEmpty() ? "" : " in " + within)
                + (newestFirst ? ", newest first" : "");
    }

    /** The bytes that may be the server's, and were not read. */
    long unreadBytes() {
        return oversizedBytes + unread(true).mapToLong(ReadCounts::bytes).sum();
    }

    /** The bytes that a wrapper gives to programs which have written no entry. */
    long otherProgramsBytes() {
        return unread(false).mapToLong(ReadCounts::bytes).sum();
    }

    /** Why the figures cannot be trusted, and what to do about it. */
    List<String> faults() {
        List<String> faults = new ArrayList<>(losses);
        long own = bytes - otherProgramsBytes();
        if (entries == 0 && bytes > 0) {
            faults.add("found no entry of a PostgreSQL log");
        } else if (unreadBytes() > MAX_UNREAD * own) {
            faults.add(String.format(
                    Locale.ROOT,
                    "%.1f%% of the log could not be read, so the figures may be far too low; give only the server's lines, or mend the cause above",
                    100.0 * unreadBytes() / own));
        }
        if (!doubtfulPrefix.isEmpty()) {
            faults.add(
                    "the lines' prefix has two readings: it may be '%s', or one of its names may hold a further field; give the server's log_line_prefix with --prefix"
                            .formatted(doubtfulPrefix));
        }
        if (lateLines > MAX_LATE * exportedLines) {
            faults.add(
                    "the export's records are out of order or repeated, so notices may be miscounted or get another's function;"
                            + " sort them, as with: jq -cs '[flatten[] | (.records // .events // [.])[]] | unique | sort_by(.timestamp // .time)[]' FILES | pghush analyze -");
        } else if (stepsBack >= TELLING_STEPS && stepsBack > 2 * stepsOn) {
            faults.add(
                    "the log's times run backward; turn it round with: tac FILE | pghush analyze -, or give gcloud --format=json");
        }
        formats.forEach((format, seen) -> formats.forEach((other, twin) -> {
            if (format.compareTo(other) < 0 && seen.repeats(twin)) {
                faults.add(
                        "the same time is there as %s and as %s, so its entries count twice; give the files of one format"
                                .formatted(format, other));
            }
        }));
        return faults;
    }

    /** A sentence for each thing that can make the figures differ from the truth. */
    List<String> warnings(Charset otherEncoding) {
        List<String> warnings = new ArrayList<>();
        unread(true)
                .max(Comparator.comparingLong(ReadCounts::bytes))
                .ifPresent(largest -> warnings.add("Could not read %s, the first at %s: %s"
                        .formatted(
                                Figures.counted(
                                        unread(true).mapToLong(sum -> sum.lines).sum(), "line"),
                                largest.first,
                                Stream.of(Cause.values())
                                        .max(Comparator.comparingLong(cause -> largest.bytes[cause.ordinal()]))
                                        .orElseThrow()
                                        .sentence)));
        if (!obscurePrefix.isEmpty()) {
            warnings.add(
                    "The prefix '%s' has words that are not understood. If they name users or databases, give it with --prefix."
                            .formatted(obscurePrefix));
        }
        if (otherEncodingLines > 0) {
            warnings.add("Read %s as %s, since they are not UTF-8. --encoding names another encoding."
                    .formatted(Figures.counted(otherEncodingLines, "line"), otherEncoding));
        }
        if (oversized > 0) {
            warnings.add("Skipped %d %s of more than %d MiB."
                    .formatted(oversized, oversized == 1 ? "entry" : "entries", Entry.MAX_BYTES >> 20));
        }
        if (unendedLines > 0) {
            warnings.add("A file stops in the middle of a line, so its last entry may be incomplete.");
        }
        if (backgroundNotices > 0) {
            warnings.add("Left out %s of background processes, which have no client to send them to."
                    .formatted(Figures.counted(backgroundNotices, "notice")));
        }
        List<String> withNotices = formats.entrySet().stream()
                .filter(format -> format.getValue().notices)
                .map(format -> format.getKey().toString())
                .toList();
        if (withNotices.size() > 1) {
            warnings.add("There are notices in %s. If these files cover the same time, each notice is counted again."
                    .formatted(String.join(" and ", withNotices)));
        }
        if (entries > 0 && !timed()) {
            warnings.add("The log has no times, so rate limits see it as one instant, and nothing is projected.");
        }
        return warnings;
    }

    /** Where nothing was read, no program can be told from the server. */
    private Stream<Unread> unread(boolean ofServers) {
        return unread.entrySet().stream()
                .filter(program -> (entries == 0 || mayBeServer(program.getKey())) == ofServers)
                .map(Map.Entry::getValue);
    }

    private static long bytes(Unread sum) {
        return Arrays.stream(sum.bytes).sum();
    }
}
