package dev.pghush.server.cli;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.Example;
import dev.pghush.server.config.ConfigEdit;
import dev.pghush.server.config.ConfigException;
import dev.pghush.server.config.Examples;
import dev.pghush.server.log.Printable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "suggest", description = "Print rules for the floods, as a configuration file.")
final class SuggestCommand extends AdminCommand {
    /** The application names of links between servers, whose notices only pad the caller's log. */
    private static final List<String> LINKS = List.of("dblink", "postgres_fdw");

    @Option(names = "--limit", paramLabel = "N", description = "How many rules (default: ${DEFAULT-VALUE}).")
    int limit = 5;

    @Option(names = "--config", paramLabel = "FILE", description = "Print this file with the rules on top of its own.")
    @Nullable
    Path config;

    @Option(names = "--write", description = "Save the file of --config instead of printing it.")
    boolean write;

    @Override
    public Integer call() throws IOException, ConfigException {
        if (limit < 1 || limit > 100) {
            throw wrongUsage("--limit is a whole number from 1 to 100");
        } else if (write && config == null) {
            throw wrongUsage("--write needs --config, the file to add the rules to");
        }
        ConfigEdit file = config == null ? ConfigEdit.ofNewFile() : ConfigEdit.of(config);
        List<Site> floods = new ArrayList<>();
        for (Site site : Site.of(Json.parse(offenders(Site.ALL_ROWS)))) {
            Json largest = site.largest();
            if (floods.size() < limit
                    && largest.text("flood").equals("true")
                    && !largest.text("suggested_rule").isEmpty()) {
                file.settledBy(example(largest))
                        .ifPresentOrElse(
                                rule -> err().printf(
                                                "%s floods, and is left to the file's rule \"%s\".%n",
                                                site.place(), rule),
                                () -> floods.add(site));
            }
        }
        List<ConfigEdit.Entry> added = new ArrayList<>(
                file.addRules(floods.stream().map(SuggestCommand::rule).toList()));
        added.addAll(file.addMutes(floods.stream().flatMap(SuggestCommand::mute).toList()));
        String nothing = "No new flood so far, so there is nothing to suggest.";
        if (write) {
            file.save();
            out().println(added.isEmpty() ? nothing : Printable.of("Added to " + config + ":"));
            added.forEach(entry -> out().println("  " + entry.hocon()));
        } else if (config == null) {
            out().println("# "
                    + (floods.isEmpty()
                            ? nothing
                            : "To add these to a file of yours: pghush suggest --config FILE --write"));
            out().print(file.text());
        } else {
            out().print(file.text());
        }
        return 0;
    }

    /** A notice such as the site sends, to try the file's rules on. */
    private static Example example(Json row) throws ConfigException {
        Map<String, String> options = new HashMap<>();
        List.of("severity", "user", "database", "application", "source").forEach(key -> options.put(key, row.raw(key)));
        options.put("message", row.raw("template").replaceAll("<n>|<hex>", "1"));
        if (!row.raw("sqlstate").isEmpty()) {
            options.put("sqlstate", row.raw("sqlstate"));
        }
        if (!row.raw("function").isEmpty()) {
            options.put("function", row.raw("site"));
        }
        return Examples.fromOptions(options);
    }

    /** The comment leaves the template out, since what has not varied yet can still be data. */
    private static ConfigEdit.Entry rule(Site site) {
        long bytes = site.whole("bytes");
        return new ConfigEdit.Entry(
                String.format(
                        Locale.ROOT,
                        "%s sent %s (%s), of which %s reached clients.%nProjected: %.1f GB a month, costing %.2f.",
                        site.place(),
                        Figures.counted(site.whole("notices"), "notice"),
                        Figures.bytes(bytes),
                        Figures.bytes(bytes - site.whole("suppressed_bytes")),
                        site.real("projected_monthly_gb"),
                        site.real("projected_monthly_cost")),
                site.largest().text("suggested_rule"));
    }

    private static Stream<ConfigEdit.Entry> mute(Site site) {
        // The server sends INFO at any level, and warnings are worth a log line.
        boolean mutable =
                List.of("debug", "log", "notice").contains(site.largest().text("severity"));
        if (!mutable || !LINKS.containsAll(site.values("application"))) {
            return Stream.empty();
        }
        String match = Stream.of("application", "user", "database")
                .map(key -> key + " = "
                        + site.values(key).stream().map(Printable::quoted).collect(joining(", ", "[", "]")))
                .collect(joining(", "));
        return Stream.of(new ConfigEdit.Entry(
                "Only links hear " + site.place() + ". The server makes them no notices at all, so none are counted.",
                "{ name = \"hush-links-%08x\", match { %s }, level = warning }".formatted(match.hashCode(), match)));
    }
}
