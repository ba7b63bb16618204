package dev.pghush.server.cli;

import dev.pghush.rules.Example;
import dev.pghush.rules.Explanation;
import dev.pghush.rules.Mode;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.engine.Explainer;
import dev.pghush.rules.internal.site.SiteIds;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.Examples;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.RuleTest;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "explain",
        description = "Say which rule takes a notice, and why the earlier ones do not.",
        sortOptions = false)
final class ExplainCommand extends Subcommand {
    @Option(names = "--config", paramLabel = "FILE", description = "The rules (default: the default rules).")
    @Nullable
    Path config;

    @Option(names = "--severity", paramLabel = "S", description = "debug, log, info, notice (default) or warning.")
    @Nullable
    String severity;

    @Option(names = "--message", paramLabel = "TEXT", description = "The message.")
    @Nullable
    String message;

    @Option(names = "--sqlstate", paramLabel = "CODE", description = "The SQLSTATE.")
    @Nullable
    String sqlstate;

    @Option(names = "--detail", paramLabel = "TEXT", description = "The DETAIL.")
    @Nullable
    String detail;

    @Option(names = "--context", paramLabel = "TEXT", description = "The CONTEXT.")
    @Nullable
    String context;

    @Option(
            names = "--function",
            paramLabel = "NAME",
            description = "The innermost function, with or without its schema.")
    @Nullable
    String function;

    @Option(names = "--line", paramLabel = "N", description = "The line in it (default: 1).")
    @Nullable
    String line;

    @Option(names = "--site", paramLabel = "ID", description = "The id of its site, for rules that have match.site.")
    @Nullable
    String site;

    @Option(names = "--source", paramLabel = "WHO", description = "raise (default) or server.")
    @Nullable
    String source;

    @Option(names = "--size", paramLabel = "SIZE", description = "Its size on the wire (default: from its texts).")
    @Nullable
    String size;

    @Option(names = "--phase", paramLabel = "PHASE", description = "startup, statement (default) or idle.")
    @Nullable
    String phase;

    @Option(names = "--user", paramLabel = "NAME", description = "The session's user.")
    @Nullable
    String user;

    @Option(
            names = "--database",
            paramLabel = "NAME",
            description = "The session's database (default: the user's name).")
    @Nullable
    String database;

    @Option(names = "--application", paramLabel = "NAME", description = "The session's application name.")
    @Nullable
    String application;

    @Option(names = "--client", paramLabel = "IP", description = "The client's address (default: 127.0.0.1).")
    @Nullable
    String client;

    @Option(
            names = "--route",
            paramLabel = "NAME",
            description = "The session's route (default: the rules of the top level).")
    @Nullable
    String route;

    @Option(names = "--nth", paramLabel = "N", description = "Explain the Nth of a burst of such notices (default: 1).")
    int nth = 1;

    @Override
    public Integer call() throws ConfigException {
        if (nth < 1 || nth > RuleTest.MAX_NTH) {
            throw wrongUsage("--nth is a whole number from 1 to " + RuleTest.MAX_NTH);
        }
        LiveSettings settings = source(config).load().live();
        Optional<RouteSettings> chosen = route(settings, route);
        Map<String, String> options = new HashMap<>(givenOptions());
        chosen.ifPresent(each -> options.put("route", each.name()));
        Example example;
        OptionalLong siteId;
        try {
            example = Examples.fromOptions(options);
            siteId = site == null ? OptionalLong.empty() : OptionalLong.of(SiteIds.parse(site));
        } catch (ConfigException | IllegalArgumentException e) {
            throw wrongUsage(e.getMessage());
        }
        RuleSet rules = chosen.map(RouteSettings::rules).orElse(settings.rules());
        Explanation explanation = Explainer.explain(rules, example, siteId, nth);
        explanation.steps().forEach(step -> out().println(Printable.of(step.rule() + ": " + step.finding())));
        out().println("verdict: " + Words.of(explanation.outcome())
                + (explanation.rule() == null
                        ? ", since no rule takes it"
                        : ", by rule \"" + explanation.rule() + "\""));
        if (rules.mode() == Mode.OBSERVE) {
            out().println("The mode is observe, so this is only counted.");
            return 0;
        }

        rules.muteFor(example.identity())
                .filter(mute -> example.severity().mutedAt(mute.level()))
                .ifPresent(mute ->
                        out().println("But mute \"" + mute.name() + "\" keeps the server from sending it at all."));
        return 0;
    }
}
