package dev.pghush.server.analyze;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What the reading has met, and what the user must be told of it. */
final class ReadCounts {
    enum Format {
        STDERR,
        CSVLOG,
        JSONLOG
    }

    long bytes;
    long entries;
    long firstTime = Long.MAX_VALUE;
    long lastTime = Timestamps.NONE;

    long oversized;
    long unendedLines;
    long otherEncodingLines;
    long unknownPrefixLines;
    final List<String> damagedFiles = new ArrayList<>();

    private long unreadLines;
    private String firstUnread = "";
    private long backgroundNotices;
    private final Set<Format> formatsWithNotices = EnumSet.noneOf(Format.class);

    private String file = "";
    private long lineNumber;

    void beginFile(String name) {
        file = name;
        lineNumber = 0;
    }

    void line(long lineBytes) {
        bytes += lineBytes;
        lineNumber++;
    }

    /** The number of the latest line in its file. */
    long lineNumber() {
        return lineNumber;
    }

    /** Counts lines that were not understood, from this one on. */
    void unread(long firstLine, int lines) {
        if (unreadLines == 0) {
            firstUnread = file + ":" + firstLine;
        }
        unreadLines += lines;
    }

    void entry(Entry entry, Format format) {
        entries++;
        long time = entry.head.time();
        if (time != Timestamps.NONE) {
            firstTime = Math.min(firstTime, time);
            lastTime = Math.max(lastTime, time);
        }
        if (entry.level.notice != null && entry.background) {
            backgroundNotices++;
        } else if (entry.level.notice != null && entry.head.time() != Timestamps.NONE) {
            formatsWithNotices.add(format);
        }
    }

    boolean timed() {
        return lastTime != Timestamps.NONE;
    }

    Duration span() {
        return Duration.ofNanos(timed() ? lastTime - firstTime : 0);
    }

    /** A sentence for each thing that can make the figures differ from the truth. */
    List<String> warnings(Charset otherEncoding) {
        List<String> warnings = new ArrayList<>();
        damagedFiles.forEach(
                name -> warnings.add(name + " is a cut or damaged gzip file, and was read up to that place."));
        if (unreadLines > 0) {
            warnings.add("Could not read %s, the first at %s: %s"
                    .formatted(Figures.counted(unreadLines, "line"), firstUnread, likelyCause()));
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
        if (formatsWithNotices.size() > 1) {
            warnings.add("There are notices in %s. If these files cover the same time, each notice is counted again."
                    .formatted(formatsWithNotices.stream()
                            .map(format -> format.name().toLowerCase(Locale.ROOT))
                            .collect(joining(" and "))));
        }
        if (entries > 0 && !timed()) {
            warnings.add("The log has no times, so rate limits see it as one instant, and nothing is projected.");
        }
        return warnings;
    }

    private String likelyCause() {
        if (2 * unknownPrefixLines > unreadLines) {
            return "their prefix is not understood. If they are PostgreSQL's, give its log_line_prefix with --prefix.";
        }
        return entries >= unreadLines
                ? "they are other programs' lines, or pieces of an entry that was cut."
                : "they are not stderr, csvlog or jsonlog as PostgreSQL writes them, or are in a language or an encoding that is not recognised.";
    }
}
