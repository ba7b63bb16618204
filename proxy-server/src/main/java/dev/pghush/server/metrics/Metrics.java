package dev.pghush.server.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Measure;
import dev.pghush.core.session.CloseReason;
import dev.pghush.server.internal.LongText;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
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
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Publishes the books, and Micrometer's meters for all else. It reads the books only when it is scraped. */
public final class Metrics {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Books books;
    private final Timer connects;
    private final Counter reloadSuccesses;
    private final Counter reloadFailures;
    private final AtomicBoolean lastReloadSucceeded = new AtomicBoolean(true);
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
    public synchronized LongText scrape() {
        if (!jvmBound) {
            jvmBound = true;
            bindJvm();
        }
        String meters = registry.scrape();
        Exposition counts = new Exposition(books.totals());
        return new LongText(
                Stream.concat(Stream.of(meters), counts.lines()).iterator(), 2L * meters.length() + counts.heldBytes());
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

    private Counter reloads(String result) {
        return Counter.builder("pghush.config.reloads")
                .description("Reloads of the configuration")
                .tag("result", result)
                .register(registry);
    }
}
