package dev.pghush.server.cli;

import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.server.run.Logging;
import dev.pghush.server.run.Pghush;
import java.io.IOException;
import java.nio.file.Path;
import java.security.Security;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "run", description = "Run the proxy. It needs no file.", sortOptions = false)
final class RunCommand extends Subcommand {
    private static final Logger LOG = LoggerFactory.getLogger(RunCommand.class);

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "The settings and rules. It is reloaded when it changes.")
    @Nullable
    Path config;

    @Option(
            names = "--upstream",
            paramLabel = "ADDR",
            description = "The PostgreSQL server, as an address or a URL (default: 127.0.0.1:5432).")
    @Nullable
    String upstream;

    @Option(names = "--listen", paramLabel = "ADDR", description = "Where clients connect (default: 127.0.0.1:6432).")
    @Nullable
    String listen;

    @Option(
            names = "--admin",
            paramLabel = "ADDR",
            description = "The page, metrics and probes (default: 127.0.0.1:9432).")
    @Nullable
    String admin;

    @Option(names = "--observe", description = "Change nothing, and count what would be suppressed.")
    boolean observe;

    @Override
    public Integer call() throws ConfigException, IOException {
        // Follow a failover in DNS within seconds, not within the JVM's half minute.
        Security.setProperty("networkaddress.cache.ttl", "5");
        Security.setProperty("networkaddress.cache.negative.ttl", "1");
        Thread main = Thread.currentThread();
        Semaphore stop = new Semaphore(0);
        AtomicInteger stopSignals = new AtomicInteger();
        CompletableFuture<Pghush> started = new CompletableFuture<>();
        for (String name : List.of("TERM", "INT")) {
            // The first signal drains. The second one does not wait.
            Signals.on(name, () -> {
                if (stopSignals.incrementAndGet() == 2) {
                    main.interrupt();
                }
                stop.release();
            });
        }
        Signals.on("HUP", () -> started.join().reload());
        for (String name : List.of("USR1", "USR2")) {
            // Other servers reopen their logs or upgrade on these, and a script written for them must cost no session.
            Signals.on(name, () -> LOG.info("SIG{} is ignored. SIGHUP reloads, and SIGTERM shuts down.", name));
        }
        try (Pghush pghush = new Pghush(source(config))) {
            started.complete(pghush);
            stop.acquire();
            pghush.drain();
            return 0;
        } catch (InterruptedException impatient) {
            return 0;
        } finally {
            Logging.flush();
        }
    }
}
