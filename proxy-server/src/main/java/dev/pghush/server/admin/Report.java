package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import dev.pghush.core.policy.Source;
import dev.pghush.core.transport.ProxyServer;
import dev.pghush.rules.attribution.Attribution;
import dev.pghush.rules.attribution.Offender;
import dev.pghush.rules.attribution.Origin;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.Settings;
import dev.pghush.server.internal.LongText;
import dev.pghush.server.log.Printable;
import java.time.Instant;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The content of the JSON routes. */
public final class Report {
    private static final double MONTH_SECONDS = 30 * 86_400;

    /** Less time than this would make a wild projection of one burst. */
    private static final double MIN_SECONDS = 60;

    private static final int SESSION_GROUPS = 20;

    /** What a reply holds for an offender or a rule. Most of its texts are shared with the tables. */
    private static final int ITEM_BYTES = 512;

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

    LongText offenders(int limit) {
        long now = System.nanoTime();
        long upstream = books.total(Measure.UPSTREAM_RECEIVED).bytes();
        List<Offender> all = attribution.offenders(now);
        List<Offender> largest = all.stream().limit(limit).toList();
        Suggestions suggestions = new Suggestions(all);
        Map<String, Object> head = object(
                "mode", Words.of(settings.get().rules().mode()),
                "attribution", settings.get().attribution(),
                "uptime_seconds", NANOSECONDS.toSeconds(now - started),
                "upstream_bytes", upstream,
                "notice_bytes", books.total(Measure.RECEIVED).bytes(),
                "cost_per_gb", settings.get().costPerGb());
        return withList(head, "offenders", largest, all.size(), each -> offender(each, suggestions, upstream, now));
    }

    LongText overview() {
        Map<Series, Count> totals = books.totals();
        Map<String, Long> kinds = new TreeMap<>();
        totals.forEach((series, count) -> {
            if (series.measure() == Measure.UPSTREAM_RECEIVED) {
                kinds.put(series.label("kind"), count.bytes());
            }
        });
        Settings current = settings.get();
        Map<String, Object> head = object(
                "listen", proxy.address().toString(),
                "upstream", current.upstream().address().toString(),
                "uptime_millis", NANOSECONDS.toMillis(System.nanoTime() - started),
                "upstream_bytes", kinds,
                "delivered_bytes", sum(totals, Measure.DOWNSTREAM_SENT),
                "suppressed_bytes", sum(totals, Measure.SUPPRESSED),
                "suppressible_bytes", sum(totals, Measure.SUPPRESSIBLE),
                "sessions_open", proxy.sessions(),
                "sessions_limit", proxy.sessionLimit(),
                "sessions", sessions());
        Map<String, Long> matched = byRule(totals, Measure.RULE_MATCHES, Count::events);
        Map<String, Long> suppressed = byRule(totals, Measure.SUPPRESSED, Count::bytes);
        Map<String, Long> suppressible = byRule(totals, Measure.SUPPRESSIBLE, Count::bytes);
        return withList(
                head,
                "rules",
                current.rules().rules(),
                current.rules().rules().size(),
                rule -> object(
                        "name", rule.name(),
                        "action", rule.action().toString(),
                        "matched", matched.getOrDefault(rule.name(), 0L),
                        "suppressed_bytes", suppressed.getOrDefault(rule.name(), 0L),
                        "suppressible_bytes", suppressible.getOrDefault(rule.name(), 0L)));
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

    private Map<String, Object> offender(Offender offender, Suggestions suggestions, long upstreamBytes, long now) {
        Origin origin = offender.origin();
        double monthlyGb = offender.bytes() / 1e9 * MONTH_SECONDS / Math.max(MIN_SECONDS, (now - started) / 1e9);
        return object(
                "template",
                origin.template().toString(),
                "site",
                origin.place(),
                "site_id",
                HexFormat.of().toHexDigits(origin.site()),
                "schema",
                origin.schema(),
                "function",
                origin.function(),
                "line",
                origin.line(),
                "source",
                offender.sample().source() == Source.SERVER ? "server" : "raise",
                "sqlstate",
                offender.sample().sqlState(),
                "caller",
                offender.sample().caller(),
                "severity",
                origin.severity().label(),
                "user",
                origin.user(),
                "database",
                origin.database(),
                "application",
                origin.application(),
                "statement",
                offender.sample().statement(),
                "notices",
                offender.notices(),
                "bytes",
                offender.bytes(),
                "suppressed_bytes",
                offender.suppressedBytes(),
                "suppressible_bytes",
                offender.suppressibleBytes(),
                "error_bytes",
                offender.errorBytes(),
                "context_share",
                share(offender.contextBytes(), offender.bytes()),
                "traffic_share",
                share(offender.bytes(), upstreamBytes),
                "recent_bytes_per_second",
                Math.round(offender.recentBytesPerSecond()),
                "first_seen",
                instant(offender.firstSeen(), now),
                "last_seen",
                instant(offender.lastSeen(), now),
                "projected_monthly_gb",
                monthlyGb,
                "projected_monthly_cost",
                monthlyGb * settings.get().costPerGb(),
                "flood",
                suggestions.flood(offender),
                "suggested_rule",
                suggestions.rule(offender));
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

    private static long sum(Map<Series, Count> totals, Measure measure) {
        return totals.entrySet().stream()
                .filter(total -> total.getKey().measure() == measure)
                .mapToLong(total -> total.getValue().bytes())
                .sum();
    }

    private static Map<String, Long> byRule(Map<Series, Count> totals, Measure measure, ToLongFunction<Count> value) {
        Map<String, Long> sums = new HashMap<>();
        totals.forEach((series, count) -> {
            if (series.measure() == measure) {
                sums.merge(series.label("rule"), value.applyAsLong(count), Long::sum);
            }
        });
        return sums;
    }

    /** A JSON object with a long list as its last member. Each item is written when its turn to be sent comes, and {@code held} items stay in memory until then. */
    private static <T> LongText withList(
            Map<String, Object> head, String name, List<T> items, int held, Function<T, Map<String, Object>> asObject) {
        String closed = Printable.json(head);
        String open = closed.substring(0, closed.length() - 1) + "," + Printable.quoted(name) + ":[";
        Stream<String> list = IntStream.range(0, items.size())
                .mapToObj(i -> (i == 0 ? "" : ",") + Printable.json(asObject.apply(items.get(i))));
        return new LongText(
                Stream.concat(Stream.concat(Stream.of(open), list), Stream.of("]}\n"))
                        .iterator(),
                2L * open.length() + (long) ITEM_BYTES * held);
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
