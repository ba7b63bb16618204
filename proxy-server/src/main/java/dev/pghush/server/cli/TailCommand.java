package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.count.Figures;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.admin.Tails;
import dev.pghush.server.report.InForce;
import dev.pghush.server.report.Missing;
import dev.pghush.server.report.Snapshot;
import dev.pghush.server.report.TailEvent;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "tail", description = "Show what is being suppressed now.")
final class TailCommand extends AdminCommand {
    private static final int TICK_MILLIS = 100;

    @Option(names = "--rule", paramLabel = "NAME", description = "Only what this rule suppresses.")
    @Nullable
    String rule;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (rule != null) {
            checkRule(rule);
        }
        try (Tails tails =
                new Tails(client(), rule == null ? "" : "rule=" + URLEncoder.encode(rule, UTF_8), this::print)) {
            List<Missing> missing = tails.connect(addresses()).join();
            if (!tails.connected()) {
                throw noAnswer(missing);
            }
            err().println(leftOut(missing) + "Waiting for suppressed notices. Ctrl-C quits.");
            for (long waited = TICK_MILLIS; !out().checkError(); waited += TICK_MILLIS) {
                Thread.sleep(TICK_MILLIS);
                if (!tails.connected()) {
                    throw new IOException("the proxy has closed the connection");
                } else if (waited % Tails.RETRY.toMillis() == 0) {
                    tails.connect(addresses())
                            .join()
                            .forEach(each -> print(new TailEvent.Gap(each.address(), each.reason())));
                }
            }
        }
        return 0;
    }

    private void checkRule(String name) throws IOException {
        List<InForce.Route> routes = fleet(Snapshot.Part.CONFIGURATION).snapshots().stream()
                .flatMap(each -> each.inForce().routes().stream())
                .toList();
        List<String> names = routes.stream()
                .flatMap(route -> route.rules().stream())
                .map(InForce.Rule::name)
                .distinct()
                .toList();
        if (!names.contains(name)
                && routes.stream().allMatch(route -> route.rules().size() == route.ruleCount())) {
            throw wrongUsage("the proxy has no rule \"" + name + "\"; " + Words.choices(name, names));
        }
    }

    private void print(TailEvent event) {
        if (event instanceof TailEvent.Line line) {
            out().println(describe(line));
        } else if (event instanceof TailEvent.Lost lost) {
            out().println("... " + Figures.counted(lost.lost(), "line") + " lost");
        } else if (event instanceof TailEvent.Gap gap) {
            err().println(leftOut(List.of(new Missing(gap.address(), gap.reason())))
                    .strip());
        }
    }

    /** One line for each notice, so that grep finds all of it. */
    private static String describe(TailEvent.Line line) {
        return Printable.of("[%s%s] %s %s %s: %s%s%s | pid %d, client %s%s"
                .formatted(
                        line.rule(),
                        line.observed() ? ", observed" : "",
                        who(line.user(), line.database(), line.application()),
                        line.site().isEmpty() ? "-" : line.site(),
                        line.severity().toUpperCase(Locale.ROOT),
                        line.message(),
                        line.detail().isEmpty() ? "" : " | DETAIL: " + line.detail(),
                        line.context().isEmpty() ? "" : " | CONTEXT: " + line.context(),
                        line.pid(),
                        line.client(),
                        line.route().equals(SessionIdentity.DEFAULT_ROUTE) ? "" : ", route " + line.route()));
    }
}
