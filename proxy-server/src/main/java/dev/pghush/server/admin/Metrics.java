package dev.pghush.server.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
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
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Publishes the books, and Micrometer's meters for all else. It reads the books only when it is scraped. */
public final class Metrics {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final ZeroFirst zeroFirst = new ZeroFirst(System.nanoTime());
    private final Map<String, Timer> connects = new ConcurrentHashMap<>();
    private long reloadSuccesses;
    private long reloadFailures;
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

    /** Says where each scrape finds the routes. */
    public void show(Supplier<List<RouteFigures>> figures) {
        routes = figures;
    }

    /** Times the connections of the routes with these labels, and of no others. */
    public synchronized void timeConnects(Set<String> labels) {
        // The old ones go first, since Micrometer refuses one name with two sets of labels.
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
    public synchronized void reloaded(boolean success) {
        lastReloadSucceeded = success;
        if (success) {
            reloadSuccesses++;
        } else {
            reloadFailures++;
        }
    }

    /**
     * All metrics in Prometheus's text format.
     *
     * @param scraper who asks, if it is a Prometheus; see {@link ZeroFirst}
     */
    public synchronized LongText scrape(@Nullable String scraper) {
        if (!jvmBound) {
            jvmBound = true;
            bindJvm();
        }
        List<RouteFigures> figures = routes.get();
        String meters = registry.scrape() + Exposition.gauges(figures);
        Map<Exposition.Key, Count> present = new HashMap<>();
        for (RouteFigures route : figures) {
            route.books()
                    .totals()
                    .forEach((series, count) -> present.put(new Exposition.Key(route.label(), series), count));
            route.avoidedBytes()
                    .forEach((mute, bytes) -> count(present, route.label(), Measure.MUTE_AVOIDED, mute)
                            .add(0, bytes));
        }
        count(present, "", Measure.RELOADS, "success").add(reloadSuccesses, 0);
        count(present, "", Measure.RELOADS, "failure").add(reloadFailures, 0);
        Map<Exposition.Key, Count> shown =
                scraper == null ? present : zeroFirst.shown(present, scraper, System.nanoTime());
        Exposition counts = new Exposition(shown);
        // The text is made as it is sent, so its end is reached only if the scraper is still there.
        Stream<String> end = scraper == null ? Stream.empty() : Stream.of("").peek(last -> delivered(shown, scraper));
        return new LongText(
                Stream.concat(Stream.concat(Stream.of(meters), counts.lines()), end)
                        .iterator(),
                2L * meters.length() + counts.heldBytes());
    }

    private synchronized void delivered(Map<Exposition.Key, Count> figures, String scraper) {
        zeroFirst.delivered(figures, scraper);
    }

    private static Count count(Map<Exposition.Key, Count> counts, String route, Measure measure, String label) {
        return counts.computeIfAbsent(
                new Exposition.Key(route, new Series(measure, List.of(label))), key -> new Count());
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
                .tags(route.isEmpty() ? Tags.empty() : Tags.of("route", route))
                .serviceLevelObjectives(LongStream.of(1, 5, 25, 100, 500, 2500)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(registry);
    }
}
