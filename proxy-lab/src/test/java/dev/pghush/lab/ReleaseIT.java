package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Wire;
import dev.pghush.rules.Mute;
import dev.pghush.rules.Rule;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.match.Match;
import dev.pghush.server.cli.Main;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.RuleTest;
import dev.pghush.server.config.Settings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.RecordComponent;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * What users of a release rely on, written as one fact a line. This build may add facts, but must lose none of those in
 * {@code released/VERSION/surface.txt}. Its own are written to {@code target/surface-VERSION.txt}, for the next release.
 */
@Tag("any-server")
class ReleaseIT extends Rig {
    private static final Path RELEASED = Machine.checkout().resolve("proxy-lab/src/test/resources/released");
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"([^\"]*)\"");

    /** The labels whose values are words of pghush, which a query may name. */
    private static final Set<String> WORDS = Set.of("kind", "le", "outcome", "reason", "result", "severity", "side");

    /** With these a proxy has every kind of series, given the sessions of {@link #causeEveryMetric}. */
    private static final String RULES = """
            mutes = [{ name = m, match.user = visitor }, { name = sampled, match.application = link, sample = 2 }]
            rules = [
              { name = costly, match { user = postgres, message = "a.{0,900}failed[0-9]" }, action = pass }
              { name = watch, action = drop, mode = observe }
              { name = cut, action = first, count = 1, replay-before-error = 1 }
            ]
            """;

    private final Set<String> facts = new TreeSet<>();

    static Stream<String> releases() throws IOException {
        try (Stream<Path> entries = Files.list(RELEASED)) {
            return entries
                    .filter(Files::isDirectory)
                    .map(folder -> folder.getFileName().toString())
                    .toList()
                    .stream();
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void allThatWasReleasedStillHolds(String version) throws Exception {
        command(new CommandLine(Main.class).getCommandSpec());
        json(
                "output of analyze ",
                pghush("analyze", "--json", RELEASED + "/server.log").out());
        try (Stream<Path> files = Files.list(RELEASED.resolve(version))) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".conf")).toList()) {
                configuration(file);
            }
        }
        runningProxy();
        Path target = Files.createDirectories(Machine.checkout().resolve("proxy-lab/target"));
        Files.write(target.resolve("surface-" + version + ".txt"), facts);

        List<String> released = Files.readAllLines(RELEASED.resolve(version).resolve("surface.txt"));
        assertThat(released).isNotEmpty();
        assertThat(released.stream().filter(fact -> !holds(fact)))
                .as("what was released in %s and no longer holds", version)
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("releases")
    @Tag("system")
    void aScriptForAReleasePrintsWhatItDid(String version) throws Exception {
        Path folder = RELEASED.resolve(version);
        assertThat(Child.run(
                        "bash",
                        folder.resolve("script.sh").toString(),
                        ProxyProcess.launcher(Machine.checkout()).toString(),
                        String.valueOf(POSTGRES.port()),
                        String.valueOf(Machine.freePort()),
                        String.valueOf(Machine.freePort())))
                .isEqualTo(Files.readString(folder.resolve("script.txt")));
    }

    /** A command may come to require less than it did. */
    private boolean holds(String fact) {
        String[] parts = fact.split(" requires ", 2);
        return facts.contains(fact)
                || (parts.length == 2
                        && facts.stream()
                                .filter(today -> today.startsWith(parts[0] + " requires "))
                                .anyMatch(today -> words(fact).containsAll(words(today))));
    }

    private static List<String> words(String fact) {
        return List.of(fact.split("[\\[\\], ]+", -1));
    }

    private void command(CommandSpec command) {
        String name = "command " + command.qualifiedName();
        facts.add(name + " requires "
                + command.args().stream()
                        .filter(CommandLine.Model.ArgSpec::required)
                        .map(arg -> arg instanceof OptionSpec option ? option.longestName() : arg.paramLabel())
                        .toList());
        for (OptionSpec option : command.options()) {
            for (String flag : option.names()) {
                facts.add(name + " takes " + flag + (option.arity().max() > 0 ? " with a value" : " alone"));
            }
        }
        command.positionalParameters().forEach(each -> facts.add(name + " takes " + each.arity() + " arguments"));
        command.subcommands().values().forEach(each -> command(each.getCommandSpec()));
    }

    /** A file keeps its meaning if its own tests pass and each key is read as the same value, defaults included. */
    private void configuration(Path file) throws Exception {
        Printed check = pghush("check", "--config", file.toString());
        assertThat(check.status()).as(check.err()).isZero();
        String name = "file " + file.getFileName() + " ";
        Settings settings = new ConfigSource(file, Map.of(), Map.of()).load();
        settings.taken().forEach((key, value) -> {
            boolean unset = value.isEmpty() || value.equals("[]");
            // The default number of threads depends on the machine.
            boolean varies = key.equals("network.threads") && !file.endsWith("every-key.conf");
            if (!unset && !varies) {
                facts.add(name + key + " = " + value);
            }
        });
        // The default rules may improve. What a file expects of them is in its tests.
        if (Files.readString(file).contains("rules = [")) {
            parts(name + "rules", settings.rules().rules());
        }
        parts(name + "mutes", settings.rules().mutes());
        if (settings.live().routed()) {
            settings.live().routes().forEach(route -> route(name + "route " + route.name() + " ", route));
        }
        parts(name + "tests", settings.tests().stream().map(RuleTest::example).toList());
    }

    /** What a route sets or inherits. */
    private void route(String name, RouteSettings route) {
        facts.add(name + "listens on " + route.listen().address());
        facts.add(name + "shows " + route.listen().tls());
        facts.add(name + "leads to " + route.upstream().address());
        facts.add(name + "has the mode " + route.rules().mode());
        facts.add(name + "has the rules "
                + route.rules().rules().stream().map(Rule::name).toList());
        facts.add(name + "has the mutes "
                + route.rules().mutes().stream().map(Mute::name).toList());
    }

    /** Takes records apart, so that one that gains a component keeps its other facts. */
    private void parts(String path, Object value) throws ReflectiveOperationException {
        if (value instanceof List<?> items) {
            for (int i = 0; i < items.size(); i++) {
                parts(path + "[" + i + "]", items.get(i));
            }
        } else if (value instanceof Record && !(value instanceof Match)) {
            if (value instanceof Action) {
                facts.add(path + " = " + value.getClass().getSimpleName());
            }
            for (RecordComponent part : value.getClass().getRecordComponents()) {
                parts(path + "." + part.getName(), part.getAccessor().invoke(value));
            }
        } else {
            Object ordered = value instanceof Set<?> set
                    ? new TreeSet<>(set)
                    : value instanceof Map<?, ?> map ? new TreeMap<>(map) : value;
            facts.add((path + " = " + ordered).replace("\n", "\\n").strip());
        }
    }

    /** A list shows its members only when it has an entry, so this gives every list one. */
    private void runningProxy() throws Exception {
        String settings = listenerTls(SERVER) + "upstream.tls { mode = require, " + SERVER.install(scratch, "own")
                + " }\n" + RULES;
        Hush routed = proxy(settings + "routes = [{ name = a }]");
        causeEveryMetric(routed.port("a"));
        routed.admin().get("/metrics").lines().forEach(this::metric);

        settings += "admin.peers = " + own(new FakeServer(Wire::close)).port() + "\n";
        Hush proxy = proxy(settings);
        causeEveryMetric(proxy.port());
        proxy.admin().get("/metrics").lines().forEach(this::metric);

        // One setting waits for a restart, and then a reload fails.
        proxy.reconfigure(settings + "limits.keys = 5");
        proxy.reconfigure("mistake = true");
        try (Connection session = Sql.connect(proxy.port(), "sslmode=require");
                Statement statement = session.createStatement()) {
            tail(proxy, statement);
            String site = "?site=" + offenders(proxy).get(0).get("site_id");
            await("a flood").until(() -> proxy.admin().get("/api/floods").contains("\"ongoing\""));
            for (String path :
                    List.of("offenders", "source" + site, "sessions", "floods", "overview", "snapshot" + site)) {
                json("route /api/" + path.replace(site, "") + " ", proxy.admin().get("/api/" + path));
            }
        }
    }

    /** Some series appear only with their first event, so this causes one of each kind. */
    private static void causeEveryMetric(int port) throws SQLException {
        Sql.value(port, "select 1", "sslmode=require", "user=visitor");
        Sql.value(port, "select flood(100)", "sslmode=require");
        Sql.value(port, "select say('notice', repeat('a', 20000) || 'failed')", "sslmode=require");
        for (int i = 0; i < 2; i++) {
            Sql.value(
                    port, "select flood(100)", "sslmode=require", "ApplicationName=link", "assumeMinServerVersion=14");
        }
    }

    /** Reads a tail until it has had a line, a loss and a replica that is missing. */
    private void tail(Hush proxy, Statement session) throws Exception {
        URLConnection request =
                URI.create(proxy.admin().url("/api/tail")).toURL().openConnection();
        request.setReadTimeout(30_000);
        try (BufferedReader events = new BufferedReader(new InputStreamReader(request.getInputStream(), UTF_8))) {
            session.execute("do $$ begin perform flood(20000); end $$");
            Set<String> awaited = new HashSet<>(Set.of("message", "lost", "missing"));
            String event = "message";
            while (!awaited.isEmpty()) {
                String line = events.readLine();
                assertThat(line).as("the events %s", awaited).isNotNull();
                if (line.startsWith("event: ")) {
                    event = line.substring("event: ".length());
                } else if (line.startsWith("data: ")) {
                    json("route /api/tail " + event + " ", line.substring("data: ".length()));
                    awaited.remove(event);
                    event = "message";
                }
            }
        }
    }

    private void metric(String line) {
        if (line.startsWith("# TYPE pghush_")) {
            facts.add("metric " + line.substring("# TYPE ".length()).replace(" ", " is a "));
        } else if (line.startsWith("pghush_")) {
            String name = "metric " + line.split("[{ ]", 2)[0];
            facts.add(name);
            // One more label would make it another series.
            facts.add(name + " has just "
                    + LABEL.matcher(line)
                            .results()
                            .map(label -> label.group(1))
                            .sorted()
                            .toList());
            LABEL.matcher(line).results().forEach(label -> {
                facts.add(name + " has " + label.group(1));
                if (WORDS.contains(label.group(1))) {
                    facts.add(name + " has " + label.group(1) + " = " + label.group(2));
                }
            });
        }
    }

    private void json(String path, String text) throws IOException {
        members(path, JSON.std.anyFrom(text));
    }

    private void members(String path, Object value) {
        if (value instanceof Map<?, ?> object) {
            object.forEach((name, member) -> members(path + "." + name, member));
        } else if (value instanceof List<?> items) {
            items.forEach(item -> members(path + "[]", item));
        } else {
            String type = value instanceof Number
                    ? "Number"
                    : value == null ? "null" : value.getClass().getSimpleName();
            facts.add(path + " is a " + type);
        }
    }
}
