package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.analyze.Analysis;
import dev.pghush.server.analyze.LogFiles;
import dev.pghush.server.analyze.RepeatedLines;
import dev.pghush.server.config.ConfigEdit;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.Settings;
import dev.pghush.server.report.Report;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "analyze",
        description = "Show the sites that raise the most notices in a server's logs, and what else fills them.",
        sortOptions = false)
final class AnalyzeCommand extends Subcommand {
    @Parameters(
            paramLabel = "FILE",
            arity = "1..*",
            description =
                    "A log or a folder of logs: plain, compressed, or from syslog, a container or a cloud. - is standard input.")
    List<String> files = new ArrayList<>();

    @Option(names = "--all", description = "Also rank all other repeated lines, by their bytes in the log.")
    boolean all;

    @Option(
            names = "--log-cost-per-gb",
            paramLabel = "PRICE",
            description = "What a GB of log costs, for --all (default: ${DEFAULT-VALUE}).")
    double logCostPerGb = 0.5;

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

    @Option(names = "--limit", paramLabel = "N", description = "How many rows or rules (default: ${DEFAULT-VALUE}).")
    int limit = 15;

    @Override
    public Integer call() throws IOException, ConfigException {
        if (limit < 1) {
            throw wrongUsage("--limit is a whole number of 1 or more");
        } else if (json && suggest) {
            throw wrongUsage("give --json or --suggest, not both; the JSON has each site's suggested rule");
        } else if (all && suggest) {
            throw wrongUsage("give --all or --suggest, not both; rules cut only notices");
        } else if (!Double.isFinite(logCostPerGb) || logCostPerGb < 0) {
            throw wrongUsage("--log-cost-per-gb is a number of 0 or more");
        }
        Settings settings = source(config).load();
        RouteSettings rules = route(settings.live(), route)
                .orElseThrow(() -> wrongUsage("the file has several routes; name one with --route"));
        Charset charset = Analysis.encoding(encoding)
                .orElseThrow(() -> wrongUsage(
                        "--encoding: expected one of PostgreSQL's encodings, such as LATIN2, WIN1251 or EUC_KR"));
        Analysis analysis = new Analysis(settings, rules, prefix, charset);
        LogFiles logs = new LogFiles(files);
        try (Progress progress = new Progress(err(), logs.bytes())) {
            analysis.read(logs, all, progress);
        }
        analysis.warnings().forEach(warning -> err().println("pghush: " + Printable.of(warning)));
        List<String> faults = analysis.faults();
        if (json && analysis.showable()) {
            out().println(analysis.json(logCostPerGb));
        } else if (suggest && faults.isEmpty()) {
            printRules(analysis.report());
        } else if (!suggest && analysis.showable()) {
            printTables(analysis, analysis.report());
        }
        if (faults.isEmpty()) {
            analysis.advice().ifPresent(advice -> (json || suggest ? err() : out()).print("\n" + advice));
        }
        out().flush();
        faults.forEach(fault -> err().println("pghush: " + Printable.of(fault)));
        return faults.isEmpty() ? 0 : 1;
    }

    private void printTables(Analysis analysis, Report report) {
        out().println(analysis.reading());
        if (!report.sites().isEmpty()) {
            printNotices(analysis, report);
        }
        if (all) {
            printRepeatedLines(analysis, report);
        }
    }

    private void printRepeatedLines(Analysis analysis, Report report) {
        List<RepeatedLines.Row> rows =
                analysis.repeatedLines(logCostPerGb).stream().limit(limit).toList();
        if (rows.isEmpty()) {
            out().println("\nNo line is repeated.");
            return;
        }
        Table table = new Table("lrrrrr", "REPEATED LINE", "COUNT", "IN LOG", "SHARE", "GB/MONTH**", "COST**");
        long rest = analysis.logBytes();
        for (RepeatedLines.Row row : rows) {
            table.row(Stream.concat(
                            Stream.of(
                                    Printable.of((row.kind() + " " + row.sqlstate()).strip()),
                                    String.valueOf(row.count()),
                                    (row.errorBytes() > 0 ? "at least " : "") + Figures.bytes(row.logBytes()),
                                    TopTable.percent(row.logBytes(), analysis.logBytes())),
                            TopTable.monthly(row.projectedMonthlyGb(), logCostPerGb))
                    .toArray(String[]::new));
            table.remark(Printable.of(row.level() + ": " + row.wording()));
            table.remark(row.remedy());
            rest -= row.logBytes();
        }
        out().printf(
                        "%n%s%nAll other lines take %s.%n** %s%n",
                        table,
                        Figures.bytes(rest),
                        rows.get(0).projectedMonthlyGb() > 0
                                ? "Projected from %d s of log, at %s a GB of log."
                                        .formatted(report.span().toSeconds(), logCostPerGb)
                                : TopTable.projection(report));
    }

    private void printRules(Report report) throws ConfigException {
        ConfigEdit file = config == null ? ConfigEdit.ofNewFile() : ConfigEdit.of(config);
        if (SuggestedRules.add(report, limit, false, file, err()).isEmpty()) {
            err().println("The log has no new flood, so no rule was added.");
        }
        out().print(file.text());
    }

    private void printNotices(Analysis analysis, Report report) {
        out().println(analysis.overview());
        out().println(TopTable.of(report, limit, "IN LOG", site -> Figures.bytes(analysis.logBytes(site))));
        if (config != null) {
            out().println(cuts(analysis));
        }
        out().printf(
                        "BYTES are estimated for the wire. WOULD CUT is by %s.%n%s%n",
                        config == null ? "the default rules" : "the rules of " + Printable.of(config.toString()),
                        TopTable.footnotes(report));
    }

    private static String cuts(Analysis analysis) {
        Table table = new Table("lrr", "RULE OR MUTE", "WOULD CUT NOTICES", "BYTES");
        analysis.cuts()
                .forEach((name, cut) ->
                        table.row(Printable.of(name), String.valueOf(cut.events()), Figures.bytes(cut.bytes())));
        return analysis.cuts().isEmpty() ? "No rule or mute would have cut anything.\n" : table.toString();
    }
}
