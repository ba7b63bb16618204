package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import dev.pghush.core.transport.ProxyServer;
import dev.pghush.rules.Rule;
import dev.pghush.rules.attribution.Attribution;
import dev.pghush.rules.attribution.Offender;
import dev.pghush.rules.attribution.Origin;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.Settings;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The content of the JSON routes. */
public final class Report {
    private static final double MONTH_SECONDS = 30 * 86_400;

    /** Less time than this would make a wild projection of one burst. */
    private static final double MIN_SECONDS = 60;

    private static final int SESSION_GROUPS = 20;

    private final ProxyServer proxy;
    private final Books books;
    private final Attribution attribution;
    private final Supplier<Settings> settings;
    private final long started = System.nanoTime();

    /** Starts the time over which costs are projected. */
    public Report(ProxyServer proxy, Books books, Attribution attribution, Supplier<Settings> settings) {
        this.proxy = proxy;
        this.books = books;
        this.attribution = attribution;
        this.settings = settings;
    }

    Map<String, Object> offenders(int limit) {
        long now = System.nanoTime();
        long upstream = books.total(Measure.UPSTREAM_RECEIVED).bytes();
        return object(
                "mode", Words.of(settings.get().rules().mode()),
                "attribution", settings.get().attribution(),
                "uptime_seconds", NANOSECONDS.toSeconds(now - started),
                "upstream_bytes", upstream,
                "notice_bytes", books.total(Measure.RECEIVED).bytes(),
                "cost_per_gb", settings.get().costPerGb(),
                "offenders",
                        attribution.offenders(now).stream()
                                .limit(limit)
                                .map(each -> offender(each, upstream, now))
                                .toList());
    }

    Map<String, Object> overview() {
        Map<Series, Count> totals = books.totals();
        Map<String, Long> kinds = new TreeMap<>();
        totals.forEach((series, count) -> {
            if (series.measure() == Measure.UPSTREAM_RECEIVED) {
                kinds.put(series.label("kind"), count.bytes());
            }
        });
        Settings current = settings.get();
        return object(
                "listen", proxy.address().toString(),
                "upstream", current.upstream().address().toString(),
                "uptime_millis", NANOSECONDS.toMillis(System.nanoTime() - started),
                "upstream_bytes", kinds,
                "delivered_bytes", sum(totals, Measure.DOWNSTREAM_SENT, null).bytes(),
                "suppressed_bytes", sum(totals, Measure.SUPPRESSED, null).bytes(),
                "suppressible_bytes", sum(totals, Measure.SUPPRESSIBLE, null).bytes(),
                "rules",
                        current.rules().rules().stream()
                                .map(rule -> rule(rule, totals))
                                .toList(),
                "sessions_open", proxy.sessions(),
                "sessions_limit", proxy.sessionLimit(),
                "sessions", sessions());
    }

    static Map<String, Object> line(Tail.Line line) {
        return object(
                "rule", line.rule(),
                "observed", line.observed(),
                "severity", line.severity().label(),
                "user", line.session().user(),
                "database", line.session().database(),
                "application", line.session().application(),
                "function", line.function(),
                "line", line.line(),
                "message", line.message());
    }

    private Map<String, Object> offender(Offender offender, long upstreamBytes, long now) {
        Origin origin = offender.origin();
        double monthlyGb = offender.bytes() / 1e9 * MONTH_SECONDS / Math.max(MIN_SECONDS, (now - started) / 1e9);
        return object(
                "template", origin.template().toString(),
                "function", origin.function(),
                "line", origin.line(),
                "caller", offender.sample().caller(),
                "severity", origin.severity().label(),
                "user", origin.user(),
                "database", origin.database(),
                "application", origin.application(),
                "statement", offender.sample().statement(),
                "notices", offender.notices(),
                "bytes", offender.bytes(),
                "suppressed_bytes", offender.suppressedBytes(),
                "suppressible_bytes", offender.suppressibleBytes(),
                "error_bytes", offender.errorBytes(),
                "context_share", share(offender.contextBytes(), offender.bytes()),
                "traffic_share", share(offender.bytes(), upstreamBytes),
                "recent_bytes_per_second", Math.round(offender.recentBytesPerSecond()),
                "first_seen", instant(offender.firstSeen(), now),
                "last_seen", instant(offender.lastSeen(), now),
                "projected_monthly_gb", monthlyGb,
                "projected_monthly_cost", monthlyGb * settings.get().costPerGb(),
                "suggested_rule", Suggestion.rule(offender));
    }

    private static Map<String, Object> rule(Rule rule, Map<Series, Count> totals) {
        return object(
                "name", rule.name(),
                "action", rule.action().toString(),
                "matched", sum(totals, Measure.RULE_MATCHES, rule.name()).events(),
                "suppressed_bytes", sum(totals, Measure.SUPPRESSED, rule.name()).bytes(),
                "suppressible_bytes",
                        sum(totals, Measure.SUPPRESSIBLE, rule.name()).bytes());
    }

    private List<Map<String, Object>> sessions() {
        return proxy.identities().stream()
                .collect(Collectors.groupingBy(
                        who -> List.of(who.user(), who.database(), who.application()), Collectors.counting()))
                .entrySet()
                .stream()
                .sorted(Map.Entry.<List<String>, Long>comparingByValue().reversed())
                .limit(SESSION_GROUPS)
                .map(group -> object(
                        "user",
                        group.getKey().get(0),
                        "database",
                        group.getKey().get(1),
                        "application",
                        group.getKey().get(2),
                        "count",
                        group.getValue()))
                .toList();
    }

    private static Count sum(Map<Series, Count> totals, Measure measure, @Nullable String rule) {
        Count sum = new Count();
        totals.forEach((series, count) -> {
            if (series.measure() == measure
                    && (rule == null || series.label("rule").equals(rule))) {
                sum.add(count.events(), count.bytes());
            }
        });
        return sum;
    }

    private static double share(long part, long whole) {
        return Math.min(1, (double) part / Math.max(1, whole));
    }

    private static String instant(long nanos, long now) {
        return Instant.now()
                .minusNanos(now - nanos)
                .truncatedTo(java.time.temporal.ChronoUnit.MILLIS)
                .toString();
    }

    /** A JSON object from names and values in turn. */
    private static Map<String, Object> object(Object... members) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < members.length; i += 2) {
            object.put((String) members[i], members[i + 1]);
        }
        return object;
    }
}
