package dev.pghush.server.metrics;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import dev.pghush.core.session.CloseReason;
import dev.pghush.server.log.Printable;
import io.micrometer.core.instrument.Counter;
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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** Publishes the books through Micrometer. Nothing on the data path calls it: it reads the books when it is scraped. */
public final class Metrics {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Books books;
    private final Timer connects;
    private final Counter reloadSuccesses;
    private final Counter reloadFailures;
    private final AtomicBoolean lastReloadSucceeded = new AtomicBoolean(true);
    private final Set<Series> registered = new HashSet<>();
    private Map<Series, Count> totals = Map.of();
    private boolean jvmBound;

    /** Registers the meters that exist from the start. */
    public Metrics(Books books, String version) {
        this.books = books;
        // These two break Prometheus's naming rules. Under a CPU limit they would also mislead.
        registry.config()
                .meterFilter(MeterFilter.denyNameStartsWith("system."))
                .meterFilter(MeterFilter.denyNameStartsWith("process.cpu.time"));
        connects = Timer.builder("pghush.upstream.connect")
                .description("Time to connect to the upstream, with name lookup and TLS")
                .serviceLevelObjectives(LongStream.of(1, 5, 25, 100, 500, 2500)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(registry);
        reloadSuccesses = reloads("success");
        reloadFailures = reloads("failure");
        gauge(
                "pghush.config.last.reload.successful",
                "1 unless the latest reload failed",
                () -> lastReloadSucceeded.get() ? 1 : 0);
        gauge("pghush.build.info", "The version, as a label", () -> 1, "version", version);
        // A counter that is born above zero hides its first increase from Prometheus.
        for (CloseReason reason : CloseReason.values()) {
            books.ledger().count(Measure.SESSIONS_CLOSED, reason.label());
        }
        books.ledger().count(Measure.UPSTREAM_FAILURES);
        books.ledger().count(Measure.CANCELS);
    }

    /** Adds a gauge. {@code labels} are names and values in turn. */
    public void gauge(String name, String description, Supplier<Number> value, String... labels) {
        Gauge.builder(name, value).description(description).tags(labels).register(registry);
    }

    /** Records a connection to the upstream. */
    public void connected(long nanos) {
        connects.record(nanos, NANOSECONDS);
    }

    /** Records a reload of the configuration. */
    public void reloaded(boolean success) {
        lastReloadSucceeded.set(success);
        (success ? reloadSuccesses : reloadFailures).increment();
    }

    /** All metrics in Prometheus's text format. */
    public synchronized String scrape() {
        if (!jvmBound) {
            jvmBound = true;
            bindJvm();
        }
        totals = books.totals();
        totals.keySet().stream().filter(registered::add).forEach(this::register);
        return registry.scrape();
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

    private void register(Series series) {
        switch (series.measure()) {
            case RECEIVED -> notices(series, "received", "that the upstream sent");
            case FORWARDED -> notices(series, "forwarded", "handed to clients, injected ones included");
            case SUPPRESSED -> notices(series, "suppressed", "that a rule kept from clients");
            case SUPPRESSIBLE -> notices(series, "suppressible", "that an observing rule would have kept from clients");
            case INJECTED -> notices(series, "injected", "that the proxy added");
            case FUNCTION ->
                counter(
                        series,
                        "function.notices.bytes",
                        "Bytes of notices by the function that raised them",
                        Count::bytes);
            case UPSTREAM_RECEIVED ->
                counter(series, "upstream.received.bytes", "Bytes from the upstream by kind of message", Count::bytes);
            case DOWNSTREAM_SENT -> counter(series, "downstream.sent.bytes", "Bytes handed to clients", Count::bytes);
            case DOWNSTREAM_RECEIVED ->
                counter(series, "downstream.received.bytes", "Bytes from clients", Count::bytes);
            case SESSIONS_CLOSED ->
                counter(
                        series,
                        "sessions.closed",
                        "Sessions that ended, and connections that were refused",
                        Count::events);
            case SESSIONS_MUTED ->
                counter(series, "sessions.muted", "Sessions that were given client_min_messages", Count::events);
            case CANCELS -> counter(series, "cancel.requests", "Cancel requests from clients", Count::events);
            case UPSTREAM_FAILURES ->
                counter(series, "upstream.connect.failures", "Sessions that found no working upstream", Count::events);
            case RULE_MATCHES -> counter(series, "rule.matches", "Notices that a rule matched", Count::events);
            case RULE_ERRORS -> counter(series, "rule.errors", "Exceptions inside rules", Count::events);
        }
    }

    private void notices(Series series, String name, String which) {
        counter(series, "notices." + name, "Notices " + which, Count::events);
        counter(series, "notices." + name + ".bytes", "Wire bytes of the notices " + which, Count::bytes);
    }

    private void counter(Series series, String name, String description, ToLongFunction<Count> value) {
        Tags tags = Tags.empty();
        for (String label : series.measure().labels()) {
            tags = tags.and(label, Printable.of(series.label(label)));
        }
        FunctionCounter.builder("pghush." + name, this, self ->
                        (double) value.applyAsLong(requireNonNull(self.totals.get(series))))
                .description(description)
                .tags(tags)
                .register(registry);
    }

    private Counter reloads(String result) {
        return Counter.builder("pghush.config.reloads")
                .description("Reloads of the configuration")
                .tag("result", result)
                .register(registry);
    }
}
