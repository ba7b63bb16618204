package dev.pghush.server.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The floods that a project has accepted. The file has no line numbers, so that it outlives an edit, and no messages,
 * users or databases. The floods of one function are told apart by their size alone.
 */
public final class Baseline {
    private static final int VERSION = 1;
    private static final Pattern HEADER = Pattern.compile("pghush baseline (\\d{1,9})");
    private static final Pattern LINE = Pattern.compile("(.+): +(\\d{1,15}) notices, +(\\d{1,15}) bytes");

    /** A flood may grow to so many times its recorded size. */
    private static final int ALLOWED_GROWTH = 2;

    private static final Comparator<FloodingSite> LARGEST_FIRST = Comparator.comparingLong(FloodingSite::notices)
            .thenComparingLong(FloodingSite::bytes)
            .reversed();

    private final Map<String, List<FloodingSite>> accepted;

    /** Accepts these floods. */
    public Baseline(List<FloodingSite> floods) {
        accepted = byKey(floods);
    }

    /** Reads a file. The message of a failure says what to do. */
    public static Baseline read(Path file) throws IOException {
        String text;
        try {
            text = new String(Files.readAllBytes(file), UTF_8);
        } catch (NoSuchFileException e) {
            throw new IOException("there is no baseline " + file + "; make it with --update-baseline", e);
        } catch (IOException e) {
            throw new IOException("cannot read the baseline " + file + " (" + e + ")", e);
        }
        return parse(text, file.toString());
    }

    /** Reads a file's text. */
    public static Baseline parse(String text, String name) throws IOException {
        List<String> lines =
                text.replace("\ufeff", "").lines().map(String::strip).toList();
        Matcher header = HEADER.matcher(lines.isEmpty() ? "" : lines.get(0));
        if (!header.matches()) {
            throw new IOException(name + " is no baseline: its first line is not \"pghush baseline " + VERSION + "\"");
        } else if (Integer.parseInt(header.group(1)) != VERSION) {
            throw new IOException(name + " is a baseline of version " + header.group(1)
                    + ", and this pghush reads version " + VERSION);
        }
        List<FloodingSite> floods = new ArrayList<>();
        for (int i = 1; i < lines.size(); i++) {
            Matcher line = LINE.matcher(lines.get(i));
            if (line.matches()) {
                floods.add(new FloodingSite(
                        line.group(1), "", Long.parseLong(line.group(2)), Long.parseLong(line.group(3))));
            } else if (!lines.get(i).isEmpty() && !lines.get(i).startsWith("#")) {
                throw new IOException(
                        name + ":" + (i + 1)
                                + ": expected a line such as \"load_row notice: 5000 notices, 770000 bytes\"; --update-baseline writes the file anew");
            }
        }
        return new Baseline(floods);
    }

    /** A sentence for each flood that is new or much grown. */
    public List<String> objections(List<FloodingSite> floods) {
        List<String> objections = new ArrayList<>();
        byKey(floods).forEach((key, now) -> {
            List<FloodingSite> before = accepted.getOrDefault(key, List.of());
            if (!before.isEmpty() && now.size() > before.size()) {
                objections.add("New flood: the baseline has %d of these %d: %s."
                        .formatted(
                                before.size(),
                                now.size(),
                                now.stream().map(Baseline::sent).collect(joining("; "))));
                return;
            }
            for (int rank = 0; rank < now.size(); rank++) {
                FloodingSite flood = now.get(rank);
                if (before.isEmpty()) {
                    objections.add("New flood: " + sent(flood) + ".");
                } else if (flood.notices() > ALLOWED_GROWTH * before.get(rank).notices()
                        || flood.bytes() > ALLOWED_GROWTH * before.get(rank).bytes()) {
                    objections.add(
                            "Grown flood: " + sent(flood) + ", and the baseline has " + size(before.get(rank)) + ".");
                }
            }
        });
        return objections;
    }

    /** How many of the accepted floods did not come. */
    public int gone(List<FloodingSite> floods) {
        Map<String, List<FloodingSite>> now = byKey(floods);
        return accepted.entrySet().stream()
                .mapToInt(before -> Math.max(
                        0,
                        before.getValue().size()
                                - now.getOrDefault(before.getKey(), List.of()).size()))
                .sum();
    }

    /** The file's text. */
    public String text() {
        return accepted.values().stream()
                .flatMap(List::stream)
                .map(flood -> flood.key() + ": " + rounded(flood.notices()) + " notices, " + rounded(flood.bytes())
                        + " bytes\n")
                .collect(joining(
                        "",
                        "pghush baseline " + VERSION
                                + "\n# The floods that `pghush exec` accepts, up to twice these sizes. --update-baseline writes this file.\n",
                        ""));
    }

    /** Up to two digits, so that a small change in a test leaves the file as it is. */
    private static long rounded(long number) {
        return new BigDecimal(number, new MathContext(2, RoundingMode.CEILING)).longValue();
    }

    private static Map<String, List<FloodingSite>> byKey(List<FloodingSite> floods) {
        return new TreeMap<>(floods.stream().sorted(LARGEST_FIRST).collect(groupingBy(FloodingSite::key)));
    }

    private static String sent(FloodingSite flood) {
        return flood.place() + " sent " + size(flood);
    }

    private static String size(FloodingSite flood) {
        return Figures.counted(flood.notices(), "notice") + " (" + Figures.bytes(flood.bytes()) + ")";
    }
}
