package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Figures;
import dev.pghush.core.protocol.ClientEncoding;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.analyze.Analysis;
import dev.pghush.server.analyze.LogFiles;
import dev.pghush.server.config.ConfigEdit;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.Settings;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Offenders;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "analyze", description = "Show the biggest sources of notices in a server's logs.", sortOptions = false)
final class AnalyzeCommand extends Subcommand {
    @Parameters(
            paramLabel = "FILE",
            arity = "1..*",
            description = "stderr, csvlog or jsonlog, plain or gzipped. - is standard input.")
    List<String> files = new ArrayList<>();

    @Option(names = "--config", paramLabel = "FILE", description = "Say what this file's rules would have cut.")
    @Nullable
    Path config;

    @Option(names = "--route", paramLabel = "NAME", description = "Whose rules, if the file has several routes.")
    @Nullable
    String route;

    @Option(names = "--prefix", paramLabel = "P", description = "The log_line_prefix (default: found from the lines).")
    @Nullable
    String prefix;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "The encoding of lines that are not UTF-8 (default: ${DEFAULT-VALUE}).")
    String encoding = "WIN1252";

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Option(names = "--suggest", description = "Print rules for the floods, as a configuration file.")
    boolean suggest;

    @Option(names = "--limit", paramLabel = "N", description = "How many sources or rules (default: ${DEFAULT-VALUE}).")
    int limit = 15;

    @Override
    public Integer call() throws IOException, ConfigException {
        if (limit < 1) {
            throw wrongUsage("--limit is a whole number of 1 or more");
        } else if (json && suggest) {
            throw wrongUsage("give --json or --suggest, not both; the JSON has each source's suggested rule");
        }
        Settings settings = source(config).load();
        RouteSettings rules = route(settings.live(), route)
                .orElseThrow(() -> wrongUsage("the file has several routes; name one with --route"));
        Analysis analysis = new Analysis(settings, rules, prefix, charset());
        LogFiles logs = new LogFiles(files);
        try (Progress progress = new Progress(err(), logs.bytes())) {
            analysis.read(logs, progress);
        }
        analysis.warnings().forEach(warning -> err().println("pghush: " + Printable.of(warning)));
        if (analysis.unreadable()) {
            throw new IOException("found no entry of a PostgreSQL log");
        }
        Offenders report = analysis.offenders();

        if (json) {
            out().println(Json.text(report));
        } else if (suggest) {
            printRules(report);
        } else if (!report.offenders().isEmpty()) {
            printTable(analysis, report);
        }
        if (analysis.onlyWarnings() && analysis.remoteNotices().events() == 0) {
            (json || suggest ? err() : out())
                    .print((report.offenders().isEmpty() ? "" : "\n")
                            + noNotices(analysis, report.offenders().isEmpty() ? "" : " but warnings"));
        }
        return 0;
    }

    /** It takes PostgreSQL's names, and Java's too. */
    private Charset charset() {
        String name = encoding.toUpperCase(Locale.ROOT).replace("WINDOWS-", "WIN");
        Charset charset = ClientEncoding.named(name);
        // That is also the answer for a name that is unknown.
        if (charset.equals(ISO_8859_1) && !name.matches("LATIN1|ISO.8859.1")) {
            throw wrongUsage("--encoding: expected one of PostgreSQL's encodings, such as LATIN2, WIN1251 or EUC_KR");
        }
        return charset;
    }

    private void printRules(Offenders report) throws ConfigException {
        ConfigEdit file = config == null ? ConfigEdit.ofNewFile() : ConfigEdit.of(config);
        if (SuggestedRules.add(report, limit, file, err()).isEmpty()) {
            err().println("The log has no new flood, so no rule was added.");
        }
        out().print(file.text());
    }

    private void printTable(Analysis analysis, Offenders report) {
        Count notices = analysis.notices();
        out().printf(
                        "The log has %s%s.%nThey are %s of the log: %s of %s. On the wire they were %s, by an estimate.%n",
                        Figures.counted(notices.events(), "notice"),
                        analysis.start()
                                .map(start -> " in " + span(report.uptimeSeconds()) + " from "
                                        + start.truncatedTo(ChronoUnit.SECONDS))
                                .orElse(""),
                        TopTable.percent(notices.bytes(), analysis.logBytes()),
                        Figures.bytes(notices.bytes()),
                        Figures.bytes(analysis.logBytes()),
                        Figures.bytes(report.noticeBytes()));
        Count remote = analysis.remoteNotices();
        if (remote.events() > 0) {
            out().printf(
                            "%s came from other servers, through dblink or postgres_fdw, and pad the log by %s.%n",
                            Figures.counted(remote.events(), "notice"), Figures.bytes(remote.bytes()));
        }
        out().println();
        out().println(TopTable.of(
                report,
                limit,
                "IN LOG",
                site -> Figures.bytes(analysis.logBytes(site.largest().siteId()))));
        if (config != null) {
            out().println(cuts(analysis));
        }
        out().printf(
                        "BYTES are estimated for the wire. WOULD CUT is by %s.%n* Projected from the log's span of time, a minute at least, at %s a GB.%n",
                        config == null ? "the default rules" : "the rules of " + Printable.of(config.toString()),
                        report.costPerGb());
    }

    private static String cuts(Analysis analysis) {
        Table table = new Table("lrr", "RULE OR MUTE", "WOULD CUT NOTICES", "BYTES");
        analysis.cuts()
                .forEach((name, cut) ->
                        table.row(Printable.of(name), String.valueOf(cut.events()), Figures.bytes(cut.bytes())));
        return analysis.cuts().isEmpty() ? "No rule or mute would have cut anything.\n" : table.toString();
    }

    private static String noNotices(Analysis analysis, String but) {
        String role = analysis.someUser()
                .map(user -> '"' + Printable.of(user).replace("\"", "\"\"") + '"')
                .orElse("your_role");
        return """
                There are no notices%s in %s of log. By default PostgreSQL logs only warnings and worse.
                This logs the notices of one role, from its next session on:

                  ALTER ROLE %s SET log_min_messages = notice;

                Name the role that you suspect. A flood will then fill the log too, so RESET the setting when you have seen enough.
                """.formatted(but, Figures.bytes(analysis.logBytes()), role);
    }

    private static String span(long seconds) {
        return seconds < 600
                ? seconds + " s"
                : seconds < 3 * 3600 ? seconds / 60 + " min" : Math.round(seconds / 3600.0) + " h";
    }
}
