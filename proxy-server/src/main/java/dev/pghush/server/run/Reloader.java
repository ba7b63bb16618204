package dev.pghush.server.run;

import static java.util.Objects.requireNonNull;

import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RuleTest;
import dev.pghush.server.config.Settings;
import dev.pghush.server.config.StartupSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds the settings and the secrets in force, and replaces them when their files change or on request. */
final class Reloader {
    /** Puts settings in force, all of them or none. */
    interface Applier {
        void apply(LiveSettings settings, Secrets secrets) throws IOException, ConfigException;
    }

    /**
     * What is in force.
     *
     * @param pending what the file asks for and only a restart applies
     * @param problems why the latest reload failed; empty if it did not
     */
    record State(
            LiveSettings settings, Secrets secrets, List<StartupSettings.Pending> pending, List<String> problems) {}

    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);

    private final ConfigSource source;
    private final StartupSettings startup;
    private final FileWatch configWatch;

    private volatile State state;
    private List<RuleTest> tests;
    private FileWatch secretsWatch;

    /** The latest valid settings, if they could not be put in force. A secret that comes late may yet let them. */
    private @Nullable Settings refused;

    /** The mistakes in the file, or the reason why its settings were refused. */
    private List<String> fileProblems = List.of();

    private Applier applier = (settings, secrets) -> {};
    private Consumer<Boolean> onOutcome = success -> {};
    private boolean stopped;

    Reloader(ConfigSource source) throws ConfigException {
        this.source = source;
        configWatch = new FileWatch(Stream.ofNullable(source.file()).toList());
        Settings atStart = source.load();
        startup = atStart.startup();
        tests = atStart.tests();
        LiveSettings live = atStart.live();
        Logging.apply(live.logLevel(), live.logFormat());
        secretsWatch = new FileWatch(Secrets.files(live).distinct().toList());
        state = new State(live, Secrets.load(live), List.of(), List.of());
    }

    StartupSettings startup() {
        return startup;
    }

    boolean hasFile() {
        return source.file() != null;
    }

    State state() {
        return state;
    }

    /** Puts the first settings in force. From now on {@code outcome} hears whether each reload worked. */
    synchronized void start(Applier with, Consumer<Boolean> outcome) throws IOException, ConfigException {
        applier = with;
        onOutcome = outcome;
        applier.apply(state.settings, state.secrets);
    }

    synchronized void announceRules() {
        Announcement.rules(state.settings, tests);
    }

    /** Keeps what is in force for good. */
    synchronized void stop() {
        stopped = true;
    }

    /** Reloads if a file has changed. It is to be called about twice a second. */
    synchronized void poll() {
        if (configWatch.changed()) {
            reload();
        } else if (secretsWatch.changed() && !stopped) {
            attempt(refused);
        }
    }

    synchronized void reload() {
        if (stopped) {
            return;
        }
        configWatch.settle();
        try {
            attempt(source.reload());
        } catch (ConfigException e) {
            fileProblems = e.problems();
            attempt(null);
        }
    }

    /** Tries newer settings. Without any, or if they fail, renewed secrets still apply to the settings in force. */
    private void attempt(@Nullable Settings newer) {
        Stream<Path> newFiles = newer == null ? Stream.empty() : Secrets.files(newer.live());
        secretsWatch = new FileWatch(Stream.concat(Secrets.files(state.settings), newFiles)
                .distinct()
                .toList());
        if (newer != null) {
            fileProblems = apply(newer.live(), startup.pending(newer.startup()));
        }
        boolean taken = newer != null && fileProblems.isEmpty();
        refused = taken ? null : newer;
        List<String> problems = new ArrayList<>(fileProblems);
        if (!taken) {
            problems.addAll(apply(state.settings, state.pending));
        }
        boolean flawless = report(problems);
        if (taken) {
            LOG.info("Reloaded the configuration.");
            tests = requireNonNull(newer).tests();
            announceRules();
            Announcement.pending(state.pending);
        } else if (flawless) {
            LOG.info("Reloaded the certificates and the token. New connections use them.");
        }
    }

    /** Tells the log, the page and the metrics of these problems and of those with the secrets. It returns whether there are none. */
    private boolean report(List<String> ofSettings) {
        List<String> ofSecrets = state.secrets.problems();
        ofSettings.forEach(problem -> LOG.error("The reload failed, and the old rules stay in force: {}", problem));
        ofSecrets.forEach(problem -> LOG.error("The old certificates and token stay in use: {}", problem));
        List<String> all = Stream.concat(ofSettings.stream(), ofSecrets.stream())
                .distinct()
                .toList();
        state = new State(state.settings, state.secrets, state.pending, all);
        onOutcome.accept(all.isEmpty());
        return all.isEmpty();
    }

    /** Returns why the settings could not be put in force, or nothing. */
    private List<String> apply(LiveSettings settings, List<StartupSettings.Pending> pending) {
        try {
            Secrets secrets = state.secrets.reload(settings);
            applier.apply(settings, secrets);
            state = new State(settings, secrets, pending, state.problems);
            Logging.apply(settings.logLevel(), settings.logFormat());
            return List.of();
        } catch (ConfigException e) {
            return e.problems();
        } catch (IOException e) {
            return List.of(String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            LOG.error("A reload failed unexpectedly.", e);
            return List.of("internal error; see the proxy's log");
        }
    }
}
