package dev.pghush.server.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The floods and the statements that a project has accepted. The file has no line numbers, so that it outlives an edit, and
 * no messages, users or databases. The floods of one function are told apart by their size alone.
 */
public final class Baseline {
    private static final int FLOODS_ONLY = 1;
    private static final int WITH_STATEMENTS = 2;

    private static final Pattern HEADER = Pattern.compile("pghush baseline (\\d{1,9})");
    private static final Pattern LINE = Pattern.compile("(.+): +(\\d{1,15}) notices, +(\\d{1,15}) bytes");

    /** A flood may grow to so many times its recorded size. */
    private static final int ALLOWED_GROWTH = 2;

    private static final Comparator<FloodingSite> LARGEST_FIRST = Comparator.comparingLong(FloodingSite::notices)
            .thenComparingLong(FloodingSite::bytes)
            .reversed();

    private final Map<String, List<FloodingSite>> accepted;

    /** Null in a file of version 1. */
    final @Nullable List<StatementCost> statements;

    /** Accepts these floods, and has no statements. */
    public Baseline(List<FloodingSite> floods) {
        this(floods, null);
    }

    Baseline(List<FloodingSite> floods, @Nullable List<StatementCost> statements) {
        accepted = byKey(floods);
        this.statements = statements;
    }

    /** The statements that a file has, to keep them when its floods are written anew. The rest of it may be damaged. */
    static @Nullable List<StatementCost> statementsIn(Path file) throws IOException {
        List<String> lines = Files.isRegularFile(file) ? lines(new String(Files.readAllBytes(file), UTF_8)) : List.of();
        return lines.contains("pghush baseline " + WITH_STATEMENTS)
                ? lines.stream()
                        .flatMap(line -> StatementCost.parse(line).stream())
                        .toList()
                : null;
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
        List<String> lines = lines(text);
        Matcher header = HEADER.matcher(lines.isEmpty() ? "" : lines.get(0));
        if (!header.matches()) {
            throw new IOException(
                    name + " is no baseline: its first line is not \"pghush baseline 1\" or \"pghush baseline 2\"");
        }
        int version = Integer.parseInt(header.group(1));
        if (version != FLOODS_ONLY && version != WITH_STATEMENTS) {
            throw new IOException(
                    name + " is a baseline of version " + version + ", and this pghush reads versions 1 and 2");
        }
        List<StatementCost> statements = new ArrayList<>();
        List<FloodingSite> floods = new ArrayList<>();
        for (int i = 1; i < lines.size(); i++) {
            Matcher line = LINE.matcher(lines.get(i));
            Optional<StatementCost> statement =
                    StatementCost.parse(lines.get(i)).filter(any -> version == WITH_STATEMENTS);
            if (statement.isPresent()) {
                statements.add(statement.get());
            } else if (line.matches()) {
                floods.add(new FloodingSite(
                        line.group(1), "", Long.parseLong(line.group(2)), Long.parseLong(line.group(3))));
            } else if (!lines.get(i).isEmpty() && !lines.get(i).startsWith("#")) {
                throw new IOException(
                        name + ":" + (i + 1)
                                + ": expected a line such as \"load_row notice: 5000 notices, 770000 bytes\"; --update-baseline writes the file anew");
            }
        }
        return new Baseline(floods, version == WITH_STATEMENTS ? statements : null);
    }

    /** A sentence for each statement that is new and large, or much grown. */
    List<String> objectionsTo(List<StatementCost> run) {
        Map<String, StatementCost> known = new LinkedHashMap<>();
        requireNonNullElse(statements, List.<StatementCost>of()).forEach(each -> known.put(each.id(), each));
        Map<String, Long> calls = run.stream().collect(toMap(StatementCost::id, StatementCost::calls));
        // Those that have lost most of their calls may have been replaced.
        List<StatementCost> gone = known.values().stream()
                .filter(each -> 2 * calls.getOrDefault(each.id(), 0L) < each.calls())
                .sorted(comparingLong(each -> -each.calls()))
                .collect(toCollection(ArrayList::new));
        List<String> objections = new ArrayList<>();
        for (StatementCost now : run) {
            StatementCost before = known.get(now.id());
            if (before == null) {
                before = gone.stream().filter(now::widens).findFirst().orElse(null);
                gone.remove(before);
            }
            now.objection(before).ifPresent(objections::add);
        }
        return objections;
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
        String floods = accepted.values().stream()
                .flatMap(List::stream)
                .map(flood -> flood.key() + ": " + rounded(flood.notices()) + " notices, " + rounded(flood.bytes())
                        + " bytes\n")
                .collect(joining());
        String comment =
                "\n# The floods that `pghush exec` accepts, up to twice these sizes. --update-baseline writes this file.\n";
        if (statements == null) {
            return "pghush baseline " + FLOODS_ONLY + comment + floods;
        }
        return "pghush baseline " + WITH_STATEMENTS + comment + floods
                + "# The statements that --traffic accepts, up to twice these bytes and below ten times these calls.\n"
                + statements.stream()
                        .sorted(comparing(StatementCost::sql).thenComparing(StatementCost::id))
                        .map(each -> each.line() + "\n")
                        .distinct()
                        .collect(joining());
    }

    /** Up to two digits, so that a small change in a test leaves the file as it is. */
    static long rounded(long number) {
        return new BigDecimal(number, new MathContext(2, RoundingMode.CEILING)).longValue();
    }

    private static List<String> lines(String text) {
        return text.replace("\ufeff", "").lines().map(String::strip).toList();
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
