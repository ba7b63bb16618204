package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.analyze.Analysis;
import dev.pghush.server.analyze.LogFiles;
import dev.pghush.server.config.ConfigEdit;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.Settings;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Report;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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
        Charset charset = Analysis.encoding(encoding)
                .orElseThrow(() -> wrongUsage(
                        "--encoding: expected one of PostgreSQL's encodings, such as LATIN2, WIN1251 or EUC_KR"));
        Analysis analysis = new Analysis(settings, rules, prefix, charset);
        LogFiles logs = new LogFiles(files);
        try (Progress progress = new Progress(err(), logs.bytes())) {
            analysis.read(logs, progress);
        }
        analysis.warnings().forEach(warning -> err().println("pghush: " + Printable.of(warning)));
        if (analysis.unreadable()) {
            throw new IOException("found no entry of a PostgreSQL log");
        }
        Report report = analysis.report();

        if (json) {
            out().println(Json.text(analysis.offenders()));
        } else if (suggest) {
            printRules(report);
        } else if (!report.sites().isEmpty()) {
            printTable(analysis, report);
        }
        String gap = report.sites().isEmpty() ? "" : "\n";
        analysis.advice().ifPresent(advice -> (json || suggest ? err() : out()).print(gap + advice));
        return 0;
    }

    private void printRules(Report report) throws ConfigException {
        ConfigEdit file = config == null ? ConfigEdit.ofNewFile() : ConfigEdit.of(config);
        if (SuggestedRules.add(report, limit, false, file, err()).isEmpty()) {
            err().println("The log has no new flood, so no rule was added.");
        }
        out().print(file.text());
    }

    private void printTable(Analysis analysis, Report report) {
        out().println(analysis.overview());
        out().println(TopTable.of(report, limit, "IN LOG", site -> Figures.bytes(analysis.logBytes(site.site()))));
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
