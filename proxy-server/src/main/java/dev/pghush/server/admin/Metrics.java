package dev.pghush.server.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import dev.pghush.core.internal.count.SeriesMeters;
import dev.pghush.rules.internal.text.Printable;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The process's meters. Those of the routes are brought up to date when they are scraped, and at no other time. */
public final class Metrics {
    /** A series of a route. {@code route} is empty for no such label. */
    private record Key(String route, Series series) {}

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final SeriesMeters<Key> counters = new SeriesMeters<>(registry, Key::series, key -> tags(key.route));
    private final MultiGauge sessions = MultiGauge.builder("pghush.sessions.active")
            .description("Open sessions")
            .register(registry);
    private final MultiGauge expiries = MultiGauge.builder("pghush.certificate.expiry.timestamp.seconds")
            .description("When the proxy's certificate expires")
            .register(registry);
    private final MultiGauge muteProblems = MultiGauge.builder("pghush.mute.problem")
            .description("A mute that does not hold, or is unproven")
            .register(registry);
    private final ZeroFirst<Key> zeroFirst = new ZeroFirst<>(System.nanoTime());
    private final Map<String, Timer> connects = new ConcurrentHashMap<>();
    private final Count reloadSuccesses = new Count();
    private final Count reloadFailures = new Count();
    private volatile boolean lastReloadSucceeded = true;
    private volatile Supplier<List<RouteFigures>> routes = List::of;
    private boolean jvmBound;

    /** Registers the meters that exist from the start. */
    public Metrics(String version) {
        // These two break Prometheus's naming rules. Under a CPU limit they would also mislead.
        registry.config()
                .meterFilter(MeterFilter.denyNameStartsWith("system."))
                .meterFilter(MeterFilter.denyNameStartsWith("process.cpu.time"));
        gauge(
                "pghush.config.last.reload.successful",
                "1 unless the latest reload failed",
                () -> lastReloadSucceeded ? 1 : 0);
        gauge("pghush.build.info", "The version, as a label", () -> 1, "version", version);
    }

    /** Adds a gauge. {@code labels} are names and values in turn. */
    public void gauge(String name, String description, Supplier<Number> value, String... labels) {
        Gauge.builder(name, value).description(description).tags(labels).register(registry);
    }

    /** Adds a counter of the whole process. One that an event loop counts is a {@link Measure}. */
    public void counter(String name, String description, LongSupplier value) {
        // Micrometer holds the object that it is given only weakly, so the function keeps the supplier.
        FunctionCounter.builder(name, this, self -> (double) value.getAsLong())
                .description(description)
                .register(registry);
    }

    /** Says where each scrape finds the routes. */
    public void show(Supplier<List<RouteFigures>> figures) {
        routes = figures;
    }

    /** Times the connections of the routes with these labels, and of no others. */
    public void timeConnects(Set<String> labels) {
        for (String gone : List.copyOf(connects.keySet())) {
            if (!labels.contains(gone)) {
                registry.remove(requireNonNull(connects.remove(gone)));
            }
        }
        labels.forEach(label -> connects.computeIfAbsent(label, this::connectTimer));
    }

    /** Records a connection to a route's upstream. */
    public void connected(String label, long nanos) {
        Timer timer = connects.get(label);
        if (timer != null) {
            timer.record(nanos, NANOSECONDS);
        }
    }

    /** Records a reload of the configuration. */
    public void reloaded(boolean success) {
        lastReloadSucceeded = success;
        (success ? reloadSuccesses : reloadFailures).add(1, 0);
    }

    /**
     * All metrics in Prometheus's text format.
     *
     * @param scraper who asks, if it is a Prometheus; see {@link ZeroFirst}
     * @param thread the one thread that calls this
     */
    Reply scrape(@Nullable String scraper, Executor thread) {
        if (!jvmBound) {
            jvmBound = true;
            bindJvm();
        }
        List<RouteFigures> figures = routes.get();
        showGauges(figures);
        counters.show(scraper == null ? counts(figures) : zeroFirst.shown(counts(figures), scraper, System.nanoTime()));
        Runnable receipt = scraper == null ? () -> {} : zeroFirst.receipt(scraper);
        return new Reply(
                HttpResponseStatus.OK,
                "text/plain; version=0.0.4; charset=utf-8",
                Body.compressed(registry::scrape),
                () -> thread.execute(receipt));
    }

    private void showGauges(List<RouteFigures> figures) {
        List<MultiGauge.Row<?>> open = new ArrayList<>();
        List<MultiGauge.Row<?>> certificates = new ArrayList<>();
        List<MultiGauge.Row<?>> problems = new ArrayList<>();
        for (RouteFigures route : figures) {
            Tags tags = tags(route.label());
            open.add(MultiGauge.Row.of(tags, route.sessions()));
            route.muteProblems()
                    .forEach(each -> problems.add(
                            MultiGauge.Row.of(tags.and("mute", Printable.of(each.mute()), "kind", each.kind()), 1)));
            route.expiries().forEach((side, time) -> certificates.add(MultiGauge.Row.of(tags.and("side", side), time)));
        }
        sessions.register(open, true);
        expiries.register(certificates, true);
        muteProblems.register(problems, true);
    }

    private Map<Key, Count> counts(List<RouteFigures> figures) {
        Map<Key, Count> counts = new HashMap<>();
        for (RouteFigures route : figures) {
            route.books()
                    .totals()
                    .forEach((series, count) -> add(counts, route.label(), series, count.events(), count.bytes()));
            route.statements()
                    .forEach((series, count) -> add(counts, route.label(), series, count.events(), count.bytes()));
            route.avoidedBytes()
                    .forEach((mute, bytes) ->
                            add(counts, route.label(), new Series(Measure.MUTE_AVOIDED, List.of(mute)), 0, bytes));
        }
        add(counts, "", new Series(Measure.RELOADS, List.of("success")), reloadSuccesses.events(), 0);
        add(counts, "", new Series(Measure.RELOADS, List.of("failure")), reloadFailures.events(), 0);
        return counts;
    }

    private static void add(Map<Key, Count> counts, String route, Series series, long events, long bytes) {
        counts.computeIfAbsent(new Key(route, printable(series)), key -> new Count())
                .add(events, bytes);
    }

    /** Labels hold users' text, and a scrape is often read in a terminal. */
    private static Series printable(Series series) {
        for (String value : series.values()) {
            // Nearly all are plain ASCII, for which a scrape need make no garbage.
            for (int i = 0; i < value.length(); i++) {
                if (value.charAt(i) < ' ' || value.charAt(i) > '~') {
                    return new Series(
                            series.measure(),
                            series.values().stream().map(Printable::of).toList());
                }
            }
        }
        return series;
    }

    private static Tags tags(String route) {
        return route.isEmpty() ? Tags.empty() : Tags.of("route", route);
    }

    /** This takes a while, so it waits for the first scrape rather than delay the start. */
    private void bindJvm() {
        List.of(
                        new JvmMemoryMetrics(),
                        new JvmGcMetrics(),
                        new JvmThreadMetrics(),
                        new UptimeMetrics(),
                        new ProcessorMetrics(),
                        new FileDescriptorMetrics())
                .forEach(binder -> binder.bindTo(registry));
        FunctionCounter.builder(
                        "process.cpu.seconds",
                        this,
                        self -> ProcessHandle.current()
                                        .info()
                                        .totalCpuDuration()
                                        .orElse(Duration.ZERO)
                                        .toMillis()
                                / 1e3)
                .description("CPU time that the process has used")
                .register(registry);
    }

    private Timer connectTimer(String route) {
        return Timer.builder("pghush.upstream.connect")
                .description("Time to connect to the upstream, with name lookup and TLS")
                .tags(tags(route))
                .serviceLevelObjectives(LongStream.of(1, 5, 25, 100, 500, 2500)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(registry);
    }
}
