package dev.pghush.server.run;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.rules.RuleSet;
import dev.pghush.server.config.ConfigException;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.Settings;
import dev.pghush.server.log.Logging;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds the settings and the secrets in force, and replaces them when their files change or on request. */
final class Reloader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);
    private static final int POLL_MILLIS = 500;

    private final ConfigSource source;
    private final Settings atStart;
    private final FileWatch configWatch;
    private final FileWatch secretsWatch;
    private final ScheduledExecutorService poller =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("pghush-reload", true));

    private volatile Settings settings;
    private volatile Secrets secrets;
    private Consumer<RuleSet> onRules = rules -> {};
    private Consumer<Boolean> onOutcome = success -> {};

    Reloader(ConfigSource source) throws ConfigException {
        this.source = source;
        configWatch = new FileWatch(Stream.ofNullable(source.file()).toList());
        atStart = settings = source.load();
        Logging.apply(atStart.logLevel(), atStart.logFormat());
        secretsWatch = new FileWatch(Secrets.files(atStart));
        secrets = Secrets.load(atStart);
    }

    /** The latest valid settings. Only their reloadable parts are in force. */
    Settings settings() {
        return settings;
    }

    Secrets secrets() {
        return secrets;
    }

    /** Starts to watch the files. {@code outcome} hears whether each reload of the configuration worked. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task ends with the poller.
    synchronized void start(Consumer<RuleSet> rules, Consumer<Boolean> outcome) {
        onRules = rules;
        onOutcome = outcome;
        if (source.file() != null || !Secrets.files(atStart).isEmpty()) {
            poller.scheduleWithFixedDelay(this::poll, POLL_MILLIS, POLL_MILLIS, MILLISECONDS);
        }
    }

    synchronized void reload() {
        reloadSettings();
        if (!Secrets.files(atStart).isEmpty()) {
            reloadSecrets();
        }
    }

    @Override
    public void close() {
        poller.shutdownNow();
    }

    private synchronized void poll() {
        try {
            if (configWatch.changed()) {
                reloadSettings();
            }
            if (secretsWatch.changed()) {
                reloadSecrets();
            }
        } catch (RuntimeException e) {
            LOG.error("A reload failed, and the old settings stay in force.", e);
            onOutcome.accept(false);
        }
    }

    private void reloadSettings() {
        configWatch.settle();
        try {
            Settings newer = source.reload();
            settings = newer;
            onRules.accept(newer.rules());
            Logging.apply(newer.logLevel(), newer.logFormat());
            LOG.info("Reloaded the configuration.");
            Announcement.rules(newer);
            List<String> stale = atStart.needRestart(newer);
            if (!stale.isEmpty()) {
                LOG.warn("These settings changed but need a restart: {}", String.join(", ", stale));
            }
            onOutcome.accept(true);
        } catch (ConfigException e) {
            e.problems()
                    .forEach(problem -> LOG.error("The reload failed, and the old rules stay in force: {}", problem));
            onOutcome.accept(false);
        }
    }

    private void reloadSecrets() {
        secretsWatch.settle();
        try {
            secrets = Secrets.load(atStart);
            LOG.info("Reloaded the certificates and the token. New connections use them.");
        } catch (ConfigException e) {
            LOG.error("The old certificates and token stay in use: {}", e.getMessage());
        }
    }
}
