package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.match.Match;
import dev.pghush.server.cli.Main;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.RuleTest;
import dev.pghush.server.config.Settings;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * What users of the last release rely on, written as one fact a line. This build may add facts, but must lose none of
 * those in {@code released/surface.txt}. Its own are written to {@code target/surface.txt}, for the next release.
 */
class ReleaseIT extends Rig {
    private static final Path RELEASED = Machine.checkout().resolve("proxy-lab/src/test/resources/released");
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"([^\"]*)\"");

    /** The labels whose values are words of pghush, which a query may name. */
    private static final Set<String> WORDS = Set.of("kind", "outcome", "reason", "result", "severity", "side");

    private final Set<String> facts = new TreeSet<>();

    @Test
    void allThatWasReleasedStillHolds() throws Exception {
        command(new CommandLine(Main.class).getCommandSpec());
        try (Stream<Path> files = Files.list(RELEASED)) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".conf")).toList()) {
                configuration(file);
            }
        }
        Hush proxy = proxyWithEveryMetric();
        proxy.admin().get("/metrics").lines().forEach(this::metric);
        json("/api/offenders ", JSON.std.anyFrom(proxy.admin().get("/api/offenders?limit=1")));
        Files.write(Machine.checkout().resolve("proxy-lab/target/surface.txt"), facts);

        List<String> released = Files.readAllLines(RELEASED.resolve("surface.txt"));
        assertThat(released).isNotEmpty();
        assertThat(released.stream().filter(fact -> !facts.contains(fact)))
                .as("what was released and no longer holds")
                .isEmpty();
    }

    @Test
    @Tag("system")
    void aScriptForTheLastReleasePrintsWhatItDid() throws Exception {
        assertThat(Child.run(
                        "bash",
                        RELEASED.resolve("script.sh").toString(),
                        ProxyProcess.launcher(Machine.checkout()).toString(),
                        String.valueOf(POSTGRES.port()),
                        String.valueOf(Machine.freePort()),
                        String.valueOf(Machine.freePort())))
                .isEqualTo(Files.readString(RELEASED.resolve("script.txt")));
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
        parts(name + "tests", settings.tests().stream().map(RuleTest::example).toList());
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

    /** Some series appear only with their first event, so this causes one of each kind. */
    private Hush proxyWithEveryMetric() throws Exception {
        Hush proxy =
                proxy(listenerTls(SERVER) + "upstream.tls { mode = require, " + SERVER.install(scratch, "own") + """
                 }
                mutes = [{ name = m, match.user = visitor }]
                rules = [
                  { name = watch, action = drop, mode = observe }
                  { name = cut, action = first, count = 1, replay-before-error = 1 }
                ]""");
        Sql.value(proxy.port(), "select 1", "sslmode=require", "user=visitor");
        Sql.value(proxy.port(), "select flood(100)", "sslmode=require");
        return proxy;
    }

    private void metric(String line) {
        if (line.startsWith("# TYPE pghush_")) {
            facts.add("metric " + line.substring("# TYPE ".length()).replace(" ", " is a "));
        } else if (line.startsWith("pghush_")) {
            String name = "metric " + line.split("[{ ]", 2)[0];
            facts.add(name);
            LABEL.matcher(line)
                    .results()
                    .forEach(label -> facts.add(name + " has " + label.group(1)
                            + (WORDS.contains(label.group(1)) ? " = " + label.group(2) : "")));
        }
    }

    private void json(String path, Object value) {
        if (value instanceof Map<?, ?> object) {
            object.forEach((name, member) -> json(path + "." + name, member));
        } else if (value instanceof List<?> items) {
            items.forEach(item -> json(path + "[]", item));
        } else {
            String type = value instanceof Number
                    ? "Number"
                    : value == null ? "null" : value.getClass().getSimpleName();
            facts.add("route " + path + " is a " + type);
        }
    }
}
